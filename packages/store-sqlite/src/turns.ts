import { Semaphore, TxwireError, within } from '@txwire/core/adapter';

/** One holder at a time, first come first served, and nobody waits for longer than `timeoutMs`. */
export class Turns {
  readonly #semaphore = new Semaphore(1);
  readonly #timeoutMs: number;

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  /** Resolves to the function that ends the turn. */
  take(): Promise<() => void> {
    const turn = this.#semaphore.acquire();
    return within(this.#timeoutMs, turn, () => {
      void turn.then((end) => end());
      throw new TxwireError(
        'STORE_UNAVAILABLE',
        `Other transactions of this process kept the SQLite store busy for more than timeoutMs (${this.#timeoutMs}).`,
      );
    });
  }
}
