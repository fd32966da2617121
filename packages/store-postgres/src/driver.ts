import { type Driver, hasMethods } from '@txwire/sql';
import type { ClientBase, PoolClient, QueryConfig } from 'pg';

export const driver: Driver<PoolClient> = {
  store: 'postgres',
  handle: 'a pg client',
  recognise: (handle) =>
    hasMethods<ClientBase>(handle, 'query', 'connect', 'on')
      ? async (sql, values) => (await handle.query(sql, [...values])).rows
      : undefined,
  pooled: (client) => client,
  standIn: (onStatement) =>
    ({
      async query(query: string | QueryConfig) {
        onStatement(typeof query === 'string' ? query : query.text);
        return { command: 'SELECT', rowCount: 0, fields: [], rows: [] };
      },
    }) as unknown as PoolClient,
  isolationOf: async (client) => (await client.query('show transaction_isolation')).rows[0].transaction_isolation,
  settings: {
    search_path: `translate(current_setting('search_path'), '" ', '')`,
    role: `current_setting('role')`,
    // One zone has several names, so its offsets in January and July stand for it.
    'the time zone': `to_char(to_timestamp(1767225600), 'OF') || to_char(to_timestamp(1782864000), 'OF')`,
    'the isolation level': `current_setting('default_transaction_isolation')`,
  },
  kyselyDialect: 'PostgresDialect',
  drizzleModule: 'drizzle-orm/node-postgres',
  knexClient: 'pg',
  typeormTypes: ['postgres'],
  prisma: {
    adapterName: '@prisma/adapter-pg',
    adapterClass: 'PrismaPg',
    eagerPool: false,
    lend: (client, skips) => ({
      query: async (config: QueryConfig, values: unknown[]) =>
        skips(config.text) ? { fields: [], rows: [] } : client.query(config, values),
    }),
    error: (code, message) => Object.assign(new Error(message), { code, severity: 'ERROR' }),
  },
};
