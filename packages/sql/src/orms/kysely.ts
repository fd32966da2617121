import { Semaphore } from '@txwire/core/adapter';
import { demand } from '../errors.ts';
import { classOf, type Driver, type Execute, hasMethods, type Orm, type Recognise, type Wrap } from './orm.ts';
import { requireSameSettings } from './settings.ts';
import { expectShape, promptly, rehearse } from './shape.ts';

type Consumer = (connection: object) => Promise<unknown>;

interface Internals {
  readonly introspection: object;
  withoutPlugins(): Internals;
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

/** Makes `tx.db` a Kysely `Transaction` with the plugins of `db`. */
export function kysely<Tx, Client>(driver: Driver<Client>, db: KyselyLike<Tx>): Orm<Tx, Client> {
  demand(isKysely(db), 'kysely', 'pass a Kysely instance');
  return {
    store: driver.store,
    async openForTxwire(askStore) {
      const executor = db.getExecutor();
      const canLend = hasMethods<typeof executor>(executor, 'provideConnection', 'withConnectionProvider');
      expectShape(canLend, 'Kysely', 'its executor cannot be given a connection');
      const itself = async <T>(value: T): Promise<T> => value;
      const Transaction = classOf((await promptly('Kysely', db.transaction().execute(itself))) as Tx);
      const Connection = classOf(await promptly('Kysely', executor.provideConnection(itself)));
      const Introspector = classOf(db.introspection);
      const dialect = { createIntrospector: (on: unknown) => new Introspector(on) };
      const wrap: Wrap<Tx, Client> = (client) => {
        const connection = new Connection(driver.pooled(client), {}) as object;
        // As in Kysely's own transactions, queries take turns.
        const turn = new Semaphore(1);
        const provideConnection = async (consumer: Consumer) => {
          const done = await turn.acquire();
          return consumer(connection).finally(done);
        };
        const own = executor.withConnectionProvider({ provideConnection });
        return new Transaction({ config: {}, driver: {}, dialect, executor: own });
      };
      await rehearse(driver, 'Kysely', wrap, async (transaction, { statements }) => {
        await (transaction as Internals).withoutPlugins().executeQuery(compiled('select 1', []));
        const fault = `its queries do not go to the client that it is given, as those of ${driver.kyselyDialect} do`;
        expectShape(String(statements) === 'select 1', 'Kysely', fault);
      });
      const compare: Consumer = (connection) =>
        requireSameSettings(
          driver,
          { call: 'kysely', hook: 'onCreateConnection' },
          async (sql) => (await (connection as Internals).executeQuery(compiled(sql, []))).rows,
          askStore,
        );
      await promptly('Kysely', executor.provideConnection(compare));
      return wrap;
    },
  };
}

export const recogniseKysely: Recognise = (_, handle) => {
  if (!isKysely(handle)) return undefined;
  const execute: Execute = async (sql, parameters) => (await handle.executeQuery(compiled(sql, parameters))).rows;
  return Object.assign(execute, { onlyQueries: true });
};

function compiled(sql: string, parameters: readonly unknown[]): object {
  const query = { kind: 'RawNode', sqlFragments: [sql], parameters: [] };
  return { sql, parameters, query, queryId: { queryId: 'txwire' } };
}
