import { AsyncLocalStorage } from 'node:async_hooks';
import { TxwireError } from '../model/errors.ts';

const current = new AsyncLocalStorage<{ owner: Nesting | undefined }>();

/**
 * A store with a single writer serves nothing else while a transaction is open, so a call to the bus from inside one
 * would wait for itself. This turns that hang into an error. Other stores pay nothing for it.
 */
export class Nesting {
  readonly #singleWriter: boolean;

  constructor(singleWriter: boolean) {
    this.#singleWriter = singleWriter;
  }

  inside<T>(work: () => Promise<T>): Promise<T> {
    if (!this.#singleWriter) return work();
    const transaction: { owner: Nesting | undefined } = { owner: this };
    return current.run(transaction, work).finally(() => {
      transaction.owner = undefined;
    });
  }

  check(call: string): void {
    if (current.getStore()?.owner !== this) return;
    throw new TxwireError(
      'NESTED_TRANSACTION',
      `${call} was called inside a transaction, and this store runs one at a time. Use tx.send, or make the call after the transaction.`,
    );
  }
}
