const TEXT = 'text collate "C"';

/** Vacuums after so many dead rows however large the table is, because they gather where every scan starts. */
function vacuumAfter(deadRows: number): string {
  return `autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = ${deadRows},
      autovacuum_vacuum_cost_delay = 1, vacuum_index_cleanup = on, vacuum_truncate = off`;
}

const CHURNING = vacuumAfter(2000);
const LONG_LIVED = 'autovacuum_vacuum_scale_factor = 0.02, vacuum_index_cleanup = on';

/** The default method, pglz, is slower than the disk that it saves. */
function compressQuickly(table: string, column: string): string {
  return `
    begin
      alter table @.${table} alter ${column} set compression lz4;
    exception when feature_not_supported then
      alter table @.${table} alter ${column} set storage external;
    end;`;
}

function recordTable(name: string, options: string): string {
  return `
    create table @.${name} (
      scope ${TEXT}, key ${TEXT}, version text not null, due_at bigint, size bigint not null, value text not null,
      primary key (scope, key)
    ) with (${options});
    create index ${name}_due on @.${name} (scope, due_at, key) where due_at is not null;
    ${compressQuickly(name, 'value')}`;
}

/** The first release gives its held rows no cause, so they get one from their exact error. */
function exactCause(row: string): string {
  return `left(encode(sha256(convert_to(concat_ws(chr(10), ${row}.scope, ${row}.destination, ${row}.reason,
      case when ${row}.reason = 'waiting' then concat(${row}.sender, chr(10), ${row}.keys::json ->> 0) else coalesce(${row}.error, '') end
    ), 'UTF8')), 'hex'), 16)`;
}

export interface Migration {
  /** PL/pgSQL. */
  readonly sql: string;
  /** Whether the releases before it must refuse to start. If not, a deploy can be rolled back. */
  readonly breaking: boolean;
}

/**
 * Migration n is item n - 1. A released one never changes. The routines are replaced after any migration, so a change to
 * one of them needs a new item here, even an empty one. Older replicas go on calling them, so one whose parameters change
 * their meaning needs a new name, and one that is no longer used is left in the databases that have it.
 */
export const MIGRATIONS: readonly Migration[] = [
  {
    breaking: true,
    sql: `
    create table @.outbox (
      serial bigint generated always as identity, due_at bigint, created_at bigint not null,
      messages integer not null, sender ${TEXT}, destination ${TEXT} not null, payload text not null,
      primary key (sender, due_at, serial)
    ) with (${CHURNING});
    ${compressQuickly('outbox', 'payload')}

    create table @.ledger (
      keep_until bigint not null, number bigint, id ${TEXT}, scope ${TEXT}, stream text,
      primary key (id, scope)
    ) with (${LONG_LIVED});
    create index ledger_keep_until on @.ledger (keep_until);

    create table @.ranges (
      scope ${TEXT}, stream ${TEXT}, kind ${TEXT}, low bigint not null, high bigint,
      primary key (scope, stream, kind, high)
    ) with (${CHURNING});

    create table @.held (
      id ${TEXT} primary key, scope ${TEXT} not null, transaction ${TEXT} not null,
      destination ${TEXT} not null, sender ${TEXT} not null, reason ${TEXT} not null, created_at bigint not null,
      parts integer not null default 0, bytes bigint not null default 0, due_at bigint, leased boolean not null,
      blocked_by ${TEXT}, stream ${TEXT}, number bigint, version text not null,
      keys ${TEXT} not null, error ${TEXT}, seal text, detail text not null
    ) with (${CHURNING});
    -- All are partial, so that a query can use only the index that was made for it.
    create unique index held_transaction on @.held (scope, transaction) where transaction is not null;
    create index held_due on @.held (scope, due_at, id) where due_at is not null;
    create index held_blocked on @.held (scope, blocked_by, id) where blocked_by is not null and not leased;
    create index held_number on @.held (scope, stream, number) where stream is not null;

    create table @.parts (
      held_id ${TEXT}, position bigint, payload text not null,
      primary key (held_id, position)
    ) with (${CHURNING});
    ${compressQuickly('parts', 'payload')}
    ${recordTable('sent', LONG_LIVED)}
    ${recordTable('dispatch', CHURNING)}
    ${recordTable('keys', LONG_LIVED)}
    ${recordTable('requests', LONG_LIVED)}
    ${recordTable('state', CHURNING)}

    create table @.flushes (slot integer primary key, count bigint not null) with (fillfactor = 50);
    create unlogged table @.runs (id text primary key);`,
  },
  // Leaves room for a row's next version on its own page.
  { breaking: true, sql: 'alter table @.keys set (fillfactor = 50);' },
  // The releases before it refuse any newer schema, and do not make the routines that they need in a new one.
  {
    breaking: true,
    sql: `
    alter table @.migrations add breaking boolean not null default true;
    alter table @.held add cause ${TEXT} not null default '';
    update @.held set cause = ${exactCause('held')};
    create function @.give_cause() returns trigger language plpgsql as $give$
      begin new.cause := ${exactCause('new')}; return new; end $give$;
    create trigger inserted before insert on @.held for each row when (new.cause = '') execute function @.give_cause();
    -- A cause always changes with the reason.
    create trigger changed before update of reason on @.held for each row
      when (new.reason <> old.reason and new.cause = old.cause) execute function @.give_cause();
    create index held_cause on @.held (reason, cause, id) include (scope, destination, created_at, parts, bytes);
    -- Its equal entries are kept as one, so groups are counted from it three times as fast.
    create index held_group on @.held (reason, cause);`,
  },
];
