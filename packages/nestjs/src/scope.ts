import { AsyncLocalStorage } from 'node:async_hooks';
import { type Bus, type Tx, TxwireError } from '@txwire/core';

/** An open transaction, as the code that runs inside it finds it. */
export interface Scope {
  readonly bus: Bus;
  readonly db: unknown;
  tx(): Tx | Promise<Tx>;
  /** Timers and unawaited work still find the scope after its callback has finished or failed. */
  state: 'open' | 'finished' | 'failed';
}

export const scopes = new AsyncLocalStorage<Scope>();

/** Runs `work` in the scope, which ends with it. */
export async function runIn<T>(scope: Scope, work: () => T): Promise<Awaited<T>> {
  try {
    const result = await scopes.run(scope, work);
    scope.state = 'finished';
    return result;
  } catch (error) {
    scope.state = 'failed';
    throw error;
  }
}

/**
 * Runs `work` in a transaction that the app opened. The bus joins it at the first send, so one that sends nothing costs
 * nothing, and stays joined until `work` ends, so receivers get all of its sends as one transaction.
 */
export async function joiningOnDemand<T>(bus: Bus, db: unknown, work: () => Promise<T>): Promise<T> {
  let opening: Promise<Tx> | undefined;
  let joined: Promise<unknown> | undefined;
  const tx = (): Promise<Tx> => {
    if (scope.state !== 'open')
      throw new TxwireError('TRANSACTION_CLOSED', 'The transaction has ended. Await each send inside it.');
    opening ??= new Promise((resolve, reject) => {
      joined = bus.join(db, (open) => {
        resolve(open);
        return working;
      });
      joined.catch(reject);
    });
    return opening;
  };
  const scope: Scope = { bus, db, tx, state: 'open' };
  const working = runIn(scope, work);
  // The join must have ended, either way, before the app commits or rolls back.
  await working.catch(() => undefined);
  await joined?.catch(() => undefined);
  const result = await working;
  await joined;
  return result;
}
