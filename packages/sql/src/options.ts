import { ISOLATION_LEVELS, type IsolationLevel } from '@txwire/core/adapter';
import { demand } from './errors.ts';
import type { Orm } from './orms/orm.ts';

export interface SqlOptions<Db, Client> {
  /** `auto`, the default, creates or upgrades the schema at start. `verify` only checks it, and runs no DDL. */
  readonly migrate?: 'auto' | 'verify' | undefined;
  /** Makes `tx.db` a transaction of the app's ORM, as in `orm: kysely(db)`. By default it is the driver's connection. */
  readonly orm?: Orm<Db, Client> | undefined;
  /** The level of handlers and other transactions that ask for none. Default: the database's. */
  readonly isolation?: IsolationLevel | undefined;
  /**
   * How long to wait for a connection, or for any answer to one of txwire's own statements. It does not limit the
   * app's statements. Default 15,000.
   */
  readonly timeoutMs?: number | undefined;
}

export interface SqlSettings {
  readonly migrate: 'auto' | 'verify';
  readonly isolation: IsolationLevel | undefined;
  readonly timeoutMs: number;
}

/** Checks the options that every SQL store takes. `call` is the name of the store's function. */
export function checkSqlOptions<Client>(call: string, options: SqlOptions<unknown, Client>): SqlSettings {
  const { migrate = 'auto', timeoutMs = 15_000, orm, isolation } = options;
  demand(
    isolation === undefined || ISOLATION_LEVELS.includes(isolation),
    call,
    `"isolation" must be one of '${ISOLATION_LEVELS.join("', '")}'`,
  );
  demand(migrate === 'auto' || migrate === 'verify', call, `"migrate" must be 'auto' or 'verify'`);
  demand(
    Number.isInteger(timeoutMs) && timeoutMs >= 100 && timeoutMs < 2 ** 31,
    call,
    '"timeoutMs" must be a whole number from 100 to 2,147,483,647',
  );
  demand(
    orm === undefined || (typeof orm?.openForTxwire === 'function' && (orm.store ?? call) === call),
    call,
    '"orm" must be the result of kysely(), drizzle(), knex(), typeorm() or prisma() from this package',
  );
  return { migrate, isolation, timeoutMs };
}
