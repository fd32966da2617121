import { demand } from '../errors.ts';
import { classOf, type Orm, type Recognise } from './orm.ts';
import { isPg, recognisePg } from './pg.ts';

export interface DrizzleLike<Tx> {
  transaction(work: (transaction: Tx) => Promise<unknown>): Promise<unknown>;
}

/** Makes `tx.db` a Drizzle transaction with the schema, casing and logger of `db`, from `drizzle-orm/node-postgres`. */
export function drizzle<Tx>(db: DrizzleLike<Tx>): Orm<Tx> {
  const { dialect, session } = Object(db);
  demand(isPg(session?.client), 'drizzle', 'pass a database from drizzle-orm/node-postgres');
  return {
    async openForTxwire() {
      const Transaction = classOf((await db.transaction(async (transaction) => transaction)) as Tx);
      const Session = classOf(session);
      const { schema, options } = session;
      return (client) => new Transaction(dialect, new Session(client, dialect, schema, options), schema);
    },
  };
}

export const recogniseDrizzle: Recognise = (handle) => recognisePg(Object(handle).session?.client);
