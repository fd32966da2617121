import { sleep } from '@txwire/core/adapter';

const YIELD_EVERY_MS = 5;
const REST_EVERY_MS = 100;
/** Long enough for a waiter, which tries every millisecond, to find the lock free. */
const REST_MS = 3;

/**
 * Spaces out back-to-back transactions. better-sqlite3 is synchronous, so they would otherwise keep the event loop from
 * its I/O; and SQLite's lock has no queue, so they would keep other connections out for good.
 */
export class Pacer {
  #endedAt = Number.NEGATIVE_INFINITY;
  #restedAt = 0;
  #yieldedAt = 0;

  /** The pause that is owed before the next transaction, if any. */
  pause(): Promise<void> | undefined {
    const now = performance.now();
    if (now - this.#endedAt >= REST_MS) {
      this.#restedAt = now;
      this.#yieldedAt = now;
    } else if (now - this.#restedAt >= REST_EVERY_MS) {
      this.#restedAt = now;
      return sleep(REST_MS);
    } else if (now - this.#yieldedAt >= YIELD_EVERY_MS) {
      this.#yieldedAt = now;
      return sleep(0);
    }
    return undefined;
  }

  ended(): void {
    this.#endedAt = performance.now();
  }
}
