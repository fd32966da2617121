import { TxwireError } from '@txwire/core/adapter';
import type { Database } from 'better-sqlite3';

interface Migration {
  /** Whether the release before it cannot run on it. */
  readonly breaking: boolean;
  readonly sql: string;
}

/**
 * Migration N is at index N - 1. Never edit one that was released. Large columns come last, so reads can skip them.
 * The column `scope` holds a namespace, `shelf` the name of a record table, and `seal` a commit record.
 */
const MIGRATIONS: readonly Migration[] = [
  {
    breaking: true,
    sql: `
  create table txwire_flushes (count integer not null) strict;
  insert into txwire_flushes values (0);

  create table txwire_outbox (
    position integer primary key autoincrement,
    sender text not null,
    due_at integer not null,
    destination text not null,
    created_at integer not null,
    messages integer not null,
    payload text not null
  ) strict;
  create index txwire_outbox_due on txwire_outbox (sender, due_at);

  create table txwire_records (
    shelf text not null,
    scope text not null,
    key text not null,
    version text not null,
    due_at integer,
    size integer not null,
    value text not null
  ) strict;
  create unique index txwire_records_key on txwire_records (shelf, scope, key);
  create index txwire_records_due on txwire_records (shelf, scope, due_at, key) where due_at is not null;

  create table txwire_ledger (
    scope text not null,
    id text not null,
    stream text,
    number integer,
    keep_until integer not null,
    primary key (scope, id)
  ) strict, without rowid;
  create index txwire_ledger_lapse on txwire_ledger (keep_until);

  create table txwire_ranges (
    scope text not null,
    stream text not null,
    kind text not null,
    high integer not null,
    low integer not null,
    primary key (scope, stream, kind, high)
  ) strict, without rowid;

  create table txwire_held (
    id text not null unique,
    scope text not null,
    transaction_id text not null,
    destination text not null,
    sender text not null,
    created_at integer not null,
    parts integer not null,
    bytes integer not null,
    version text not null,
    reason text not null,
    due_at integer,
    leased integer not null,
    blocked_by text,
    stream text,
    number integer,
    error text,
    seal text,
    keys text not null,
    detail text not null
  ) strict;
  create unique index txwire_held_transaction on txwire_held (scope, transaction_id);
  create index txwire_held_scope on txwire_held (scope, id);
  create index txwire_held_due on txwire_held (scope, due_at, id) where due_at is not null;
  create index txwire_held_blocked on txwire_held (scope, blocked_by, leased, id) where blocked_by is not null;
  create index txwire_held_tally on txwire_held (reason, scope, destination, created_at, parts, bytes);
  create index txwire_held_number on txwire_held (scope, stream, number) where stream is not null;

  create table txwire_parts (held_id text not null, position integer not null, payload text not null) strict;
  create unique index txwire_parts_position on txwire_parts (held_id, position);
  `,
  },
];

const EXACT_CAUSE = `update txwire_held set cause = scope || ' ' || reason || ' ' || destination || ' ' ||
  substr(iif(reason = 'waiting', sender || keys, coalesce(error, '')), 1, 300)`;

/**
 * Not a migration, since the first release refuses any newer schema, and can run on this. It gives its rows no cause, so they
 * get one from their exact error. A cause always changes with the reason.
 */
const CAUSES = `
  alter table txwire_held add cause text not null default '';
  ${EXACT_CAUSE};
  create index txwire_held_reason on txwire_held (reason, id);
  create index txwire_held_cause on txwire_held (reason, cause, id);
  create trigger txwire_held_inserted after insert on txwire_held when new.cause = ''
    begin ${EXACT_CAUSE} where id = new.id; end;
  create trigger txwire_held_changed after update of reason on txwire_held when new.reason <> old.reason and new.cause = old.cause
    begin ${EXACT_CAUSE} where id = new.id; end;`;

const hasCauses = (db: Database): boolean =>
  db.prepare(`select 1 from sqlite_schema where name = 'txwire_held_cause'`).get() !== undefined;

/** Brings the schema up to date. Takes the write lock only if there is something to do. */
export function migrate(db: Database): void {
  if (appliedMigrations(db) >= MIGRATIONS.length && hasCauses(db)) return;
  db.transaction(() => {
    db.exec('create table if not exists txwire_migrations (number integer primary key) strict');
    // Another process may have migrated before this one got the lock.
    const applied = appliedMigrations(db);
    for (const [index, { breaking, sql }] of MIGRATIONS.slice(applied).entries()) {
      db.exec(sql);
      const columns = breaking ? '(number) values (?)' : '(number, breaking) values (?, 0)';
      db.prepare(`insert into txwire_migrations ${columns}`).run(applied + index + 1);
    }
    if (!hasCauses(db)) db.exec(CAUSES);
  }).immediate();
}

function appliedMigrations(db: Database): number {
  if (!db.prepare(`select 1 from sqlite_schema where name = 'txwire_migrations'`).get()) return 0;
  const applied = db.prepare('select coalesce(max(number), 0) from txwire_migrations').pluck().get() as number;
  const newer = db.prepare('select * from txwire_migrations where number > ?').all(MIGRATIONS.length);
  // A migration that older releases can run on has `breaking = 0`. The first such one must add that column.
  if (newer.some((migration) => Object(migration).breaking !== 0)) {
    throw new TxwireError(
      'SCHEMA_MISMATCH',
      `${db.name} has txwire schema ${applied}, and this release knows only up to ${MIGRATIONS.length}. Upgrade @txwire/store-sqlite.`,
    );
  }
  return applied;
}
