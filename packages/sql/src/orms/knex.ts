import { demand, transactionClosed } from '../errors.ts';
import { requireIsolation } from './isolation.ts';
import {
  type AskStore,
  type Driver,
  type Execute,
  type Orm,
  type Recognise,
  throughConnection,
  type Wrap,
} from './orm.ts';
import { requireSameSettings } from './settings.ts';
import { expectShape, promptly, rehearse } from './shape.ts';

export interface KnexLike<Tx> {
  transactionProvider(config?: object): () => Promise<Tx>;
}

/** Makes `tx.db` a Knex transaction with the configuration of `db`. */
export function knex<Tx, Client>(driver: Driver<Client>, db: KnexLike<Tx>): Orm<Tx, Client> {
  demand(
    Object(db).client?.driverName === driver.knexClient,
    'knex',
    `pass a Knex instance with client: '${driver.knexClient}'`,
  );
  const searchPath = searchPathOf(db);
  const wrap: Wrap<Tx, Client> = async (client) => {
    if (searchPath) await driver.recognise(client)?.(`set local search_path to ${searchPath}`, []);
    return checkNested(driver, await db.transactionProvider({ connection: lend(driver.pooled(client)) })(), client);
  };
  return {
    store: driver.store,
    async openForTxwire(askStore) {
      await checkHook(driver, db, askStore);
      return rehearse(driver, 'Knex', wrap, async (transaction, { client }) => {
        const made = Object(transaction);
        const connection = await made.client.acquireConnection();
        const isLent = connection.lentFrom === driver.pooled(client);
        if (!isLent) await made.rollback();
        expectShape(isLent, 'Knex', 'its transaction ignores the connection that it is given');
        expectShape(/^begin;?$/i.test(connection.skipped), 'Knex', 'its transaction does not start with a bare BEGIN');
      });
    },
  };
}

async function checkHook(driver: Driver<unknown>, db: object, askStore: AskStore): Promise<void> {
  const { client } = Object(db);
  if (!client.config.pool?.afterCreate) return;
  const orm = { call: 'knex', hook: 'afterCreate', carried: client.searchPath && 'search_path' };
  const connection = await promptly('Knex', client.acquireConnection());
  const execute = driver.recognise(connection) as Execute;
  await promptly(
    'Knex',
    requireSameSettings(driver, orm, (sql) => execute(sql, []), askStore),
  ).finally(() => client.releaseConnection(connection));
}

/** Knex sets it only on the connections that it makes, and only where the database has such a thing. */
function searchPathOf(db: object): string {
  const schemas: string[] = [Object(db).client.searchPath ?? []].flat();
  return schemas.map((schema) => `"${schema.replaceAll('"', '""')}"`).join(', ');
}

/** Knex starts with a BEGIN, which has already been done. */
function lend(client: object): object {
  const connection = {
    lentFrom: client,
    skipped: undefined as string | undefined,
    // Knex reads one of these from its connections, to cancel a query that has timed out.
    processID: Reflect.get(client, 'processID'),
    threadId: Reflect.get(client, 'threadId'),
    query(...args: unknown[]) {
      if (connection.skipped !== undefined) return Reflect.apply(Object(client).query, client, args);
      const { text, sql } = Object(args[0]);
      connection.skipped = String(text ?? sql);
      Object(args.at(-1))(null, { command: 'BEGIN', rows: [] });
    },
  };
  return connection;
}

/** Makes a transaction, and those nested in it, check the isolation level that a nested one asks for. */
function checkNested<Tx, Client>(driver: Driver<Client>, transaction: Tx, client: Client): Tx {
  const maker = Object(transaction).client;
  const nest = maker?.transaction;
  expectShape(nest, 'Knex', 'its transaction has no client that nests others');
  maker.transaction = (work: (inner: Tx) => unknown, config?: { isolationLevel?: string }, ...rest: unknown[]) => {
    const start = () => nest.call(maker, (inner: Tx) => work(checkNested(driver, inner, client)), config, ...rest);
    return config?.isolationLevel
      ? requireIsolation(driver, client, 'knex', config.isolationLevel).then(start)
      : start();
  };
  return transaction;
}

export const recogniseKnex: Recognise = (driver, handle) => {
  const transaction = Object(handle);
  if (!transaction.isTransaction || transaction.client?.driverName !== driver.knexClient) return undefined;
  return throughConnection(driver, () => {
    if (transaction.isCompleted()) throw transactionClosed();
    return transaction.client.acquireConnection();
  });
};
