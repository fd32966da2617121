import { demand } from '../errors.ts';
import { classOf, type Driver, type Orm, type Recognise, type Wrap } from './orm.ts';
import { expectShape, promptly, rehearse } from './shape.ts';

export interface DrizzleLike<Tx> {
  transaction(work: (transaction: Tx) => Promise<unknown>): Promise<unknown>;
}

/** Makes `tx.db` a Drizzle transaction with the schema, casing and logger of `db`. */
export function drizzle<Tx, Client>(driver: Driver<Client>, db: DrizzleLike<Tx>): Orm<Tx, Client> {
  const { dialect, session } = Object(db);
  demand(driver.recognise(session?.client), 'drizzle', `pass a database from ${driver.drizzleModule}`);
  return {
    store: driver.store,
    async openForTxwire() {
      const sample = (await promptly(
        'Drizzle',
        db.transaction(async (transaction) => transaction),
      )) as Tx;
      const Transaction = classOf(sample);
      const Session = classOf(session);
      const { schema, options, mode } = session;
      const wrap: Wrap<Tx, Client> = (client) =>
        new Transaction(dialect, new Session(client, dialect, schema, options), schema, 0, mode);
      return rehearse(driver, 'Drizzle', wrap, (transaction, { client }) => {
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

export const recogniseDrizzle: Recognise = (driver, handle) => driver.recognise(Object(handle).session?.client);
