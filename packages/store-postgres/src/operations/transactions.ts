import { REPLACED_STATE } from '../errors.ts';
import { call } from '../sql/call.ts';
import { routine } from '../sql/routine.ts';

const RAISE_REPLACED = `raise exception 'the transaction had already ended' using errcode = '${REPLACED_STATE}';`;

/** Makes this transaction's COMMIT wait for the disk. Any value but `off` already does, and is kept. */
export const COMMIT_SYNCHRONOUSLY = `
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;`;

/**
 * Serialises the writers of a namespace's held rows and ranges. With that, they cannot deadlock, and the rows that one
 * statement finds are still there for the next. Replicas of the previous release rely on the same lock.
 */
export const lockNamespaces = routine({
  name: 'lock_scopes',
  takes: { scopes: 'text[]' },
  settings: [],
  declare: '_lock bigint;',
  body: `
    if current_setting('transaction_isolation') <> 'read committed' then
      raise exception 'held rows and ranges can be written only under READ COMMITTED';
    end if;
    for _lock in select hashtextextended('@.' || scope, 0) from unnest(_scopes) scope order by 1 loop
      perform pg_advisory_xact_lock(_lock);
    end loop;`,
});

/**
 * Makes the coming COMMIT wait for the log, and so for every commit before it. PostgreSQL waits only if the
 * transaction logged a change, so this makes one. Backends use different rows, so they rarely wait for each other.
 */
export const forceFlush = routine({
  name: 'force_flush',
  takes: {},
  settings: [],
  body: `${COMMIT_SYNCHRONOUSLY}
    insert into @.flushes as f values (pg_backend_pid() % 1024, 1)
    on conflict (slot) do update set count = f.count + 1;`,
});

/** `COMMIT_SYNCHRONOUSLY` as a column, which costs a transaction less than a routine does. */
export const SYNCHRONOUSLY = call(
  `select case when current_setting('synchronous_commit') = 'off' then set_config('synchronous_commit', 'on', true) end`,
);

/** The advisory lock that a transaction holds once `join` has written in it. The first number spells "txwr". */
const JOINED_LOCK = `${0x74787772}, (_transaction::bigint % ${2 ** 31})::integer`;

/** Raises an error unless the connection is still in this transaction. */
export const stillIn = routine({
  name: 'still_in',
  takes: { transaction: 'text' },
  returns: 'boolean',
  settings: [],
  body: `
    if pg_current_xact_id()::text <> _transaction then ${RAISE_REPLACED} end if;
    perform pg_advisory_xact_lock(${JOINED_LOCK});
    return true;`,
});

/** Waits for a joined transaction to end. The server frees its locks only once its commit is visible. */
export const awaitEnd = routine({
  name: 'await_end',
  takes: { transaction: 'text', withinMs: 'bigint' },
  returns: 'json',
  settings: ['lock_timeout = 1'],
  body: `
    perform set_config('lock_timeout', _withinMs::text, true);
    perform pg_advisory_xact_lock_shared(${JOINED_LOCK});
    return 'true';
    exception when lock_not_available then return 'false';`,
});

export const transactionRoutines = [lockNamespaces, forceFlush, stillIn, awaitEnd];
