import { refuseUnknown } from '@txwire/core/adapter';
import { checkPrefix } from '../options.ts';

export interface Migration {
  /** Whether the release before it cannot run on the result. */
  readonly breaking: boolean;
  /** DDL commits by itself, so a crash can come between any two. Each must be safe to run again. */
  readonly statements: readonly string[];
}

// Text is kept as bytes, since even the `_bin` collations ignore trailing spaces.
const NAME = 'varbinary(1024)';

const table = (name: string, columns: string): string =>
  `create table if not exists @_${name} (\n  ${columns}\n) engine = InnoDB row_format = dynamic`;

const procedure = (name: string, parameters: string, body: string): string =>
  `create procedure if not exists @_${name}(${parameters})\nsql security invoker\nbegin\n  ${body}\nend`;

const FIRST = [
  table('migrations', 'version int primary key, breaking boolean not null'),
  table(
    'outbox',
    `position bigint auto_increment primary key, sender ${NAME} not null, destination ${NAME} not null,
  payload longblob not null, due_at bigint not null, created_at bigint not null, messages bigint not null,
  bytes bigint not null, key due (sender, due_at, position)`,
  ),
  table(
    'records',
    `kind varbinary(16), namespace ${NAME}, name ${NAME}, version ${NAME} not null, value longblob not null,
  due_at bigint, size bigint not null, primary key (kind, namespace, name), key due (kind, namespace, due_at, name)`,
  ),
  table(
    'ledger',
    `namespace ${NAME}, id ${NAME}, stream ${NAME}, number bigint, keep_until bigint not null,
  primary key (namespace, id), key due (keep_until)`,
  ),
  table(
    'ranges',
    `namespace ${NAME}, stream ${NAME}, kind varbinary(16), low bigint not null, high bigint,
  primary key (namespace, stream, kind, high)`,
  ),
  table(
    'held',
    `namespace ${NAME}, transaction_id ${NAME}, id ${NAME} not null, destination ${NAME} not null,
  sender ${NAME} not null, created_at bigint not null, version ${NAME} not null, reason varbinary(255) not null,
  error longblob, due_at bigint, leased boolean not null, blocked_by ${NAME}, key_list longblob not null,
  stream ${NAME}, number bigint, commit_record longblob, detail longblob not null, parts bigint not null,
  cause varbinary(16) not null, bytes bigint not null, primary key (namespace, transaction_id), key id (id), key due (namespace, due_at, id),
  key blocked (namespace, blocked_by), key numbered (namespace, stream, number), key reason (reason, id),
  key cause (reason, cause, id), key tally (reason, namespace, destination, created_at, parts, bytes)`,
  ),
  table(
    'parts',
    `held_id ${NAME}, position bigint, payload longblob not null, bytes bigint not null, primary key (held_id, position)`,
  ),
  table(
    'pieces',
    `handle varbinary(64), position int, piece longblob not null, kind varbinary(16) not null,
  namespace ${NAME} not null, name ${NAME} not null, number bigint not null, primary key (handle, position)`,
  ),
  table('locks', 'slot int primary key, turns bigint not null'),
  table(
    'marks',
    `connection bigint unsigned, slot int, owner varbinary(36) not null, mark bigint not null, previous bigint not null,
  used_at bigint not null, primary key (connection, slot)`,
  ),
  // These two save round trips. `_idle` is for how many seconds the server lets the connection say nothing.
  procedure(
    'begin',
    '_idle int',
    `set session wait_timeout = _idle;
  set transaction isolation level read committed;
  start transaction;`,
  ),
  procedure(
    'commit',
    '_idle int',
    `commit and no chain no release;
  set session wait_timeout = _idle;`,
  ),
  // Starts a transaction, unless one is open or it can chain one to a commit, and claims one id. Whatever goes wrong
  // with the claim comes back as a row, so that it is not taken for a failure of that commit.
  procedure(
    'claim',
    `_start varbinary(8), _idle int, _namespace ${NAME}, _id ${NAME}, _stream ${NAME}, _number bigint, _keep_until bigint`,
    `declare _patience bigint default @@session.innodb_lock_wait_timeout;
  declare _errno int;
  declare _message text;
  if _start = 'chain' then commit and chain no release; elseif _start = 'start' then start transaction; end if;
  begin
    declare exit handler for sqlexception get diagnostics condition 1 _errno = mysql_errno, _message = message_text;
    set session innodb_lock_wait_timeout = 1, session wait_timeout = _idle;
    insert into @_ledger values (_namespace, _id, _stream, _number, _keep_until);
  end;
  set session innodb_lock_wait_timeout = _patience;
  if _errno is not null then select _errno, _message; end if;`,
  ),
  procedure(
    'send',
    `_sender ${NAME}, _destination ${NAME}, _payload longblob, _due_at bigint, _created_at bigint, _messages bigint`,
    `insert into @_outbox values (null, _sender, _destination, _payload, _due_at, _created_at, _messages, length(_payload));
  commit and no chain no release;`,
  ),
  // Sets a mark, and signals the one that it replaced if that is unexpected: not every ORM can read a procedure's rows.
  // Outside a transaction a savepoint does not last, so its release fails.
  procedure(
    'mark',
    '_slot int, _owner varbinary(36), _mark bigint, _expected bigint',
    `declare _previous bigint;
  declare _message varchar(64);
  begin
    declare exit handler for 1305 signal sqlstate '45000' set message_text = 'txwire is outside a transaction';
    savepoint txwire_probe;
    release savepoint txwire_probe;
  end;
  set @txwire_insert_id = last_insert_id();
  if _slot is not null then
    insert into @_marks values (connection_id(), _slot, _owner, _mark, -1, unix_timestamp()) on duplicate key update
      previous = if(owner = _owner, mark, -1), owner = _owner, mark = _mark, used_at = unix_timestamp();
    select previous into _previous from @_marks where connection = connection_id() and slot = _slot for update;
  end if;
  if _previous <> _expected then
    set _message = concat('txwire is back at mark ', _previous);
    signal sqlstate '45000' set message_text = _message;
  end if;`,
  ),
];

/** Never edit one that has been released. To change a procedure, add one with a new name. */
export const MIGRATIONS: readonly Migration[] = [{ breaking: true, statements: FIRST }];

/** What brings a schema of this version up to date. A version is recorded only when all its statements have run. */
export function statementsAfter(version: number): string[] {
  return MIGRATIONS.flatMap(({ breaking, statements }, index) =>
    index < version
      ? []
      : [
          ...statements,
          `insert into @_migrations values (${index + 1}, ${breaking}) on duplicate key update version = version`,
          'commit',
        ],
  );
}

export interface SchemaSqlOptions {
  /** Default `txwire`. */
  readonly prefix?: string | undefined;
}

/** The statements that create txwire's tables and procedures or bring them up to date. They are safe to run again. */
export function schemaStatements(options: SchemaSqlOptions = {}): string[] {
  refuseUnknown(options, ['prefix'], 'schemaSql');
  const prefix = checkPrefix('schemaSql', options.prefix);
  return statementsAfter(0).map((statement) => statement.replaceAll('@_', `${prefix}_`));
}

/** `schemaStatements` as a script for the `mysql` or `mariadb` command, for apps that may not run DDL themselves. */
export function schemaSql(options: SchemaSqlOptions = {}): string {
  return `delimiter //\n${schemaStatements(options).join(' //\n\n')} //\ndelimiter ;\n`;
}
