import { refuseUnknown } from '@txwire/core/adapter';
import { checkSqlOptions, demand, LEAST_CONNECTIONS, type SqlOptions, type SqlSettings } from '@txwire/sql';
import type { Pool } from 'mysql2';
import type { PoolConnection } from 'mysql2/promise';

export interface MysqlOptions<Db> extends SqlOptions<Db, PoolConnection> {
  /** The names of txwire's tables and procedures start with this and an underscore. Default `txwire`. */
  readonly prefix?: string | undefined;
  /**
   * Lets `tx.db` call stored procedures. Each transaction is then an XA transaction, which the server lets no procedure
   * end, and takes up to three more round trips. Default `false`.
   */
  readonly procedures?: boolean | undefined;
}

export interface Settings extends SqlSettings {
  readonly prefix: string;
  readonly procedures: boolean;
}

export function checkPrefix(call: string, prefix: unknown = 'txwire'): string {
  const valid = typeof prefix === 'string' && /^[a-z][a-z0-9_]{0,47}$/.test(prefix);
  demand(valid, call, '"prefix" must be 1 to 48 small letters, digits or underscores, and start with a letter');
  return prefix;
}

export function checkOptions(options: MysqlOptions<unknown>): Settings {
  refuseUnknown(options, ['prefix', 'procedures', 'migrate', 'orm', 'isolation', 'timeoutMs'], 'mysql');
  const { procedures = false } = options;
  demand(typeof procedures === 'boolean', 'mysql', '"procedures" must be true or false');
  return { ...checkSqlOptions('mysql', options), prefix: checkPrefix('mysql', options.prefix), procedures };
}

/** Gives the URL, or the callback form of the pool. */
export function checkSource(source: unknown): string | Pool {
  if (typeof source === 'string') {
    const valid = /^(mysql|mariadb):\/\//.test(source) && URL.canParse(source) && new URL(source).pathname.length > 1;
    demand(valid, 'mysql', 'the URL must have the form mysql://USER:PASSWORD@HOST/DATABASE');
    return source;
  }
  const pool = Object(Object(source).pool ?? source);
  demand(pool.getConnection && pool.promise && pool.config, 'mysql', 'pass a URL or a mysql2 pool');
  const limit = pool.config.connectionLimit;
  const rule = `the pool's "connectionLimit" is ${limit}, and must be at least ${LEAST_CONNECTIONS}`;
  demand(limit === 0 || limit >= LEAST_CONNECTIONS, 'mysql', rule);
  return pool;
}
