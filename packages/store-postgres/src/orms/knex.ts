import type { PoolClient } from 'pg';
import { demand, transactionClosed } from '../errors.ts';
import { requireIsolation } from './isolation.ts';
import type { Orm, Recognise, Wrap } from './orm.ts';
import { throughClient } from './pg.ts';
import { expectShape, rehearse } from './shape.ts';

export interface KnexLike<Tx> {
  transactionProvider(config?: object): () => Promise<Tx>;
}

/** Makes `tx.db` a Knex transaction with the configuration of `db`, which must use the `pg` client. */
export function knex<Tx>(db: KnexLike<Tx>): Orm<Tx> {
  demand(Object(db).client?.driverName === 'pg', 'knex', `pass a Knex instance with client: 'pg'`);
  const wrap: Wrap<Tx> = async (client) =>
    checkNested(await db.transactionProvider({ connection: lend(client) })(), client);
  return {
    openForTxwire: () =>
      rehearse('Knex', wrap, async (transaction, { client }) => {
        const made = Object(transaction);
        const connection = await made.client.acquireConnection();
        if (connection.lentFrom !== client) await made.rollback();
        expectShape(connection.lentFrom === client, 'Knex', 'its transaction ignores the connection that it is given');
        expectShape(/^begin;?$/i.test(connection.skipped), 'Knex', 'its transaction does not start with a bare BEGIN');
      }),
  };
}

/** Knex starts with a BEGIN, which has already been done. */
function lend(client: PoolClient): object {
  const connection = {
    lentFrom: client,
    skipped: undefined as string | undefined,
    // Knex reads this from its connections, to cancel a query that has timed out.
    processID: Reflect.get(client, 'processID'),
    query(...args: [{ text: string }, (error: null, result: object) => void]) {
      if (connection.skipped !== undefined) return Reflect.apply(client.query, client, args);
      connection.skipped = String(args[0].text);
      args[1](null, { command: 'BEGIN', rows: [] });
    },
  };
  return connection;
}

/** Makes a transaction, and those nested in it, check the isolation level that a nested one asks for. */
function checkNested<Tx>(transaction: Tx, client: PoolClient): Tx {
  const maker = Object(transaction).client;
  const nest = maker?.transaction;
  expectShape(nest, 'Knex', 'its transaction has no client that nests others');
  maker.transaction = (work: (inner: Tx) => unknown, config?: { isolationLevel?: string }, ...rest: unknown[]) => {
    const start = () => nest.call(maker, (inner: Tx) => work(checkNested(inner, client)), config, ...rest);
    return config?.isolationLevel ? requireIsolation(client, 'knex', config.isolationLevel).then(start) : start();
  };
  return transaction;
}

export const recogniseKnex: Recognise = (handle) => {
  const transaction = Object(handle);
  if (!transaction.isTransaction || transaction.client?.driverName !== 'pg') return undefined;
  return throughClient(() => {
    if (transaction.isCompleted()) throw transactionClosed();
    return transaction.client.acquireConnection();
  });
};
