import { describeError, TxwireError, within } from '@txwire/core/adapter';
import type { Driver, Wrap } from './orm.ts';

/** No ORM documents a way to adopt a transaction that another has begun. These releases have the parts that txwire uses. */
const VERSIONS = {
  Drizzle: '0.45',
  Knex: '3.3',
  Kysely: '0.28 and 0.29',
  Prisma: '7.10',
  TypeORM: '0.3 and 1.1',
} as const;

export type OrmName = keyof typeof VERSIONS;

const START_TIMEOUT_MS = 30_000;

export function expectShape(holds: unknown, orm: OrmName, fault: string): asserts holds {
  if (!holds) throw misshapen(orm, fault);
}

function misshapen(orm: OrmName, fault: string, options?: ErrorOptions): TxwireError {
  const message = `txwire cannot make tx.db from this ${orm}: ${fault}. It works with ${orm} ${VERSIONS[orm]}`;
  return new TxwireError('UNSUPPORTED', message, options);
}

/** Bounds a step of opening the store that waits for the ORM, and perhaps for a connection of its pool. */
export function promptly<T>(orm: OrmName, step: Promise<T>): Promise<T> {
  return within(START_TIMEOUT_MS, step, () => {
    throw new TxwireError('STORE_UNAVAILABLE', `${orm} gave no transaction within ${START_TIMEOUT_MS} ms`);
  });
}

/** A client with no server behind it, and the SQL that it has been given. */
export interface StandIn<Client> {
  readonly client: Client;
  readonly statements: readonly string[];
}

/**
 * Makes one `tx.db` around a stand-in, for `check` to look at. An ORM whose parts have changed could otherwise run a
 * handler's queries on a connection of its own, where they would commit alone.
 */
export async function rehearse<Db, Client>(
  driver: Driver<Client>,
  orm: OrmName,
  wrap: Wrap<Db, Client>,
  check: (db: Db, standIn: StandIn<Client>) => unknown,
): Promise<Wrap<Db, Client>> {
  const statements: string[] = [];
  const endings: (() => void)[] = [];
  const client = driver.standIn((sql) => statements.push(sql));
  const run = async (): Promise<unknown> =>
    check(await wrap(client, (end) => endings.push(end)), { client, statements });
  try {
    await promptly(orm, run());
    return wrap;
  } catch (error) {
    throw error instanceof TxwireError ? error : misshapen(orm, describeError(error), { cause: error });
  } finally {
    for (const end of endings) end();
  }
}
