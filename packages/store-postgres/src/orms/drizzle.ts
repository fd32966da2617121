import { demand } from '../errors.ts';
import { classOf, type Orm, type Recognise, type Wrap } from './orm.ts';
import { isPg, recognisePg } from './pg.ts';
import { expectShape, promptly, rehearse } from './shape.ts';

export interface DrizzleLike<Tx> {
  transaction(work: (transaction: Tx) => Promise<unknown>): Promise<unknown>;
}

/** Makes `tx.db` a Drizzle transaction with the schema, casing and logger of `db`, from `drizzle-orm/node-postgres`. */
export function drizzle<Tx>(db: DrizzleLike<Tx>): Orm<Tx> {
  const { dialect, session } = Object(db);
  demand(isPg(session?.client), 'drizzle', 'pass a database from drizzle-orm/node-postgres');
  return {
    async openForTxwire() {
      const sample = (await promptly(
        'Drizzle',
        db.transaction(async (transaction) => transaction),
      )) as Tx;
      const Transaction = classOf(sample);
      const Session = classOf(session);
      const { schema, options } = session;
      const wrap: Wrap<Tx> = (client) =>
        new Transaction(dialect, new Session(client, dialect, schema, options), schema);
      return rehearse('Drizzle', wrap, (transaction, { client }) => {
        const made = Object(transaction);
        expectShape(
          made.session.client === client,
          'Drizzle',
          'its transaction does not use the client that it is given',
        );
        const isAlike =
          made.dialect === dialect &&
          made.session.options === options &&
          made.nestedIndex === 0 &&
          String(Object.keys(made.query)) === String(Object.keys(Object(sample).query));
        expectShape(isAlike, 'Drizzle', 'its transaction does not take the schema and settings that it is given');
      });
    },
  };
}

export const recogniseDrizzle: Recognise = (handle) => recognisePg(Object(handle).session?.client);
