import type { PoolClient } from 'pg';
import { demand, transactionClosed } from '../errors.ts';
import type { Orm, Recognise } from './orm.ts';
import { throughClient } from './pg.ts';

export interface KnexLike<Tx> {
  transactionProvider(config?: object): () => Promise<Tx>;
}

/** Makes `tx.db` a Knex transaction with the configuration of `db`, which must use the `pg` client. */
export function knex<Tx>(db: KnexLike<Tx>): Orm<Tx> {
  demand(Object(db).client?.driverName === 'pg', 'knex', `pass a Knex instance with client: 'pg'`);
  return { openForTxwire: () => (client) => db.transactionProvider({ connection: lend(client) })() };
}

/** Knex starts with a BEGIN, which has already been done. */
function lend(client: PoolClient): object {
  let begun = false;
  return {
    processID: Reflect.get(client, 'processID'),
    query(...args: [unknown, (error: null, result: object) => void]) {
      if (begun) return Reflect.apply(client.query, client, args);
      begun = true;
      args[1](null, { command: 'BEGIN', rows: [] });
    },
  };
}

export const recogniseKnex: Recognise = (handle) => {
  const transaction = Object(handle);
  if (!transaction.isTransaction || transaction.client?.driverName !== 'pg') return undefined;
  return throughClient(() => {
    if (transaction.isCompleted()) throw transactionClosed();
    return transaction.client.acquireConnection();
  });
};
