import { type Driver, hasMethods } from '@txwire/sql';
import type { Connection, QueryOptions } from 'mysql2';
import type { PoolConnection } from 'mysql2/promise';
import { lendToPrisma } from './prisma-connection.ts';

/** The server does not tell the level of an open transaction, so each session notes it here, by `tx.db`'s connection. */
export const isolationLevels = new WeakMap<object, string>();

export const driver: Driver<PoolConnection> = {
  store: 'mysql',
  handle: 'a mysql2 connection',
  recognise(handle) {
    // A promise wrapper keeps the callback form in one of these.
    const inner = Object(handle).connection ?? Object(handle).pool ?? handle;
    if (!hasMethods<Connection>(inner, 'query', 'execute', 'promise')) return undefined;
    return (sql, values) =>
      new Promise((resolve, reject) => {
        const done = (error: unknown, rows: unknown): void => (error ? reject(error) : resolve(rows as unknown[]));
        if (values.length > 0) inner.execute({ sql, nestTables: false, values: [...values] }, done);
        else inner.query({ sql, nestTables: false }, done);
      });
  },
  pooled: (client) => client.connection,
  standIn(onStatement) {
    const note = (query: string | QueryOptions): void => onStatement(typeof query === 'string' ? query : query.sql);
    const connection = {
      query(query: string | QueryOptions, ...rest: unknown[]) {
        note(query);
        Object(rest.at(-1))(null, []);
      },
      release() {},
    };
    return { connection, query: async (query: QueryOptions) => [note(query) ?? [], []] } as unknown as PoolConnection;
  },
  isolationOf: async (client) => isolationLevels.get(client.connection) as string,
  settings: {
    'the database': `coalesce(hex(database()), '')`,
    sql_mode: '@@sql_mode',
    // One zone has several names, so its times in January and July stand for it.
    'the time zone': 'concat(from_unixtime(1767225600), from_unixtime(1782864000))',
    // MySQL reads only the first of these, and MariaDB only the second.
    'the isolation level': '/*!80000 @@transaction_isolation */ /*M! @@tx_isolation */',
  },
  kyselyDialect: 'MysqlDialect',
  drizzleModule: 'drizzle-orm/mysql2',
  knexClient: 'mysql2',
  typeormTypes: ['mysql', 'mariadb'],
  prisma: {
    adapterName: '@prisma/adapter-mariadb',
    adapterClass: 'PrismaMariaDb',
    eagerPool: true,
    lend: lendToPrisma,
    error: (code, message) => Object.assign(new Error(message), { errno: Number(code), sqlState: '' }),
  },
};
