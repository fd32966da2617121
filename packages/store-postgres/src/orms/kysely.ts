import { Semaphore } from '@txwire/core/adapter';
import { demand } from '../errors.ts';
import { classOf, hasMethods, type Orm, type Recognise } from './orm.ts';

type Consumer = (connection: object) => Promise<unknown>;

interface Internals {
  readonly introspection: object;
  executeQuery(query: object): Promise<{ rows: unknown[] }>;
  getExecutor(): {
    provideConnection(consumer: Consumer): Promise<unknown>;
    withConnectionProvider(provider: { provideConnection(consumer: Consumer): Promise<unknown> }): object;
  };
}

export interface KyselyLike<Tx> {
  transaction(): { execute(work: (transaction: Tx) => Promise<unknown>): Promise<unknown> };
}

function isKysely(value: unknown): value is Internals {
  return hasMethods<Internals>(value, 'getExecutor', 'executeQuery');
}

/** Makes `tx.db` a Kysely `Transaction` with the plugins of `db`, which must use `PostgresDialect`. */
export function kysely<Tx>(db: KyselyLike<Tx>): Orm<Tx> {
  demand(isKysely(db), 'kysely', 'pass a Kysely instance');
  return {
    async openForTxwire() {
      const executor = db.getExecutor();
      const Transaction = classOf((await db.transaction().execute(async (transaction) => transaction)) as Tx);
      const Connection = classOf(await executor.provideConnection(async (connection) => connection));
      const Introspector = classOf(db.introspection);
      const dialect = { createIntrospector: (on: unknown) => new Introspector(on) };
      return (client) => {
        const connection = new Connection(client, {}) as object;
        // As in Kysely's own transactions, queries take turns.
        const turn = new Semaphore(1);
        const provideConnection = async (consumer: Consumer) => {
          const done = await turn.acquire();
          return consumer(connection).finally(done);
        };
        const own = executor.withConnectionProvider({ provideConnection });
        return new Transaction({ config: {}, driver: {}, dialect, executor: own });
      };
    },
  };
}

export const recogniseKysely: Recognise = (handle) => {
  if (!isKysely(handle)) return undefined;
  return async (sql, parameters) => {
    const query = { kind: 'RawNode', sqlFragments: [sql], parameters: [] };
    return (await handle.executeQuery({ sql, parameters, query, queryId: { queryId: 'txwire' } })).rows;
  };
};
