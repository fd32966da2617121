import { notInTransaction } from './errors.ts';
import { recogniseDrizzle } from './orms/drizzle.ts';
import { recogniseKnex } from './orms/knex.ts';
import { recogniseKysely } from './orms/kysely.ts';
import type { Driver, Execute } from './orms/orm.ts';
import { recognisePrisma } from './orms/prisma-join.ts';
import { recogniseTypeorm } from './orms/typeorm.ts';

const RECOGNISERS = [recogniseKysely, recogniseDrizzle, recogniseKnex, recogniseTypeorm, recognisePrisma];

/** The app's handle on a transaction of its own, whether the driver's or an ORM's. */
export class AppHandle {
  readonly execute: Execute;
  /** Marks that are on their way, or whose answers came a moment ago. */
  #fresh = 0;

  constructor(driver: Driver<unknown>, handle: unknown) {
    this.execute = executorOf(driver, handle);
  }

  /** The app cannot have made a savepoint since a fresh mark: its statement would be answered in a later turn of the event loop. */
  get moved(): boolean {
    return this.#fresh === 0;
  }

  /** Runs a statement that sets a mark. With `overtakable`, the app is not waiting for it, and it must keep its place. */
  mark(sql: string, overtakable: boolean): Promise<readonly unknown[]> {
    const gathered = overtakable ? this.execute.ahead : undefined;
    const answer = (gathered ?? this.execute)(sql, []);
    // A tick that a microtask asks for comes after all the microtasks, and before any I/O.
    const expire = (): void => process.nextTick(() => this.#fresh--);
    this.#fresh++;
    void (gathered ? Promise.resolve() : answer).then(expire, expire);
    return answer;
  }
}

function executorOf(driver: Driver<unknown>, handle: unknown): Execute {
  let execute = driver.recognise(handle);
  for (const recognise of RECOGNISERS) execute ??= recognise(driver, handle);
  if (execute) return execute;
  throw notInTransaction(
    `pass ${driver.handle} after BEGIN, or an open transaction of Kysely, Drizzle, Knex, TypeORM or Prisma`,
  );
}

/** Kysely and Prisma refuse a finished transaction themselves. */
export function hasEnded(error: unknown): boolean {
  const { code, message } = Object(error);
  return code === 'TRANSACTION_CLOSED' || code === 'P2028' || /^Transaction is (already|being) /.test(message);
}
