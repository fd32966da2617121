import type { Runtime } from '../ports/runtime.ts';
import { ensure } from '../support/collections.ts';
import { backoff } from '../support/time.ts';
import type { Transaction } from './transaction.ts';

/** So many failures in a row, of so many different transactions, are an outage and no fault of the messages. */
const FAILURES = 20;
const TRANSACTIONS = 5;
const FIRST_PROBE_MS = 50;
const LONGEST_PROBE_MS = 1000;
/** The longest that a transaction waits in the store before it is looked at again, while an outage lasts. */
const LONGEST_WAIT_MS = 30_000;
const MOST_TYPES = 1000;
/** How far into the backlog to look for another type, when the only one that has been seen is failing. */
const LOOK_AHEAD = 500;

/** The failures since the last success. */
class Streak {
  readonly transactions = new Set<string>();
  failures = 0;
  error = '';
  /** When it became an outage. */
  since: number | undefined;
  /** How many transactions have been moved from the broker to the store without a call. */
  putOff = 0;
  probes = 0;
  nextProbeAt = 0;
}

/**
 * Waits out an outage of something that handlers depend on. While it lasts, a handler is called only now and then, as a
 * probe, and its failures spend no attempts. The first success ends it.
 *
 * If only some types fail, their transactions wait in the store, out of the others' way. If all do, the subscription
 * rests between probes, which leaves its backlog in the broker.
 */
export class Breaker {
  readonly #runtime: Runtime;
  readonly #outageMs: number;
  readonly #onProbeDue: () => void;
  readonly #byType = new Map<string, Streak>();
  /** Every type that a handler has been called for. */
  readonly #types = new Set<string>();
  /** The failures of all types together, and which types those were. */
  #overall: Streak | undefined;
  readonly #failingTypes = new Set<string>();
  #cancelProbe: (() => void) | undefined;

  constructor(runtime: Runtime, outageMs: number, onProbeDue: () => void) {
    this.#runtime = runtime;
    this.#outageMs = outageMs;
    this.#onProbeDue = onProbeDue;
  }

  /** Whether any type is in an outage. */
  get tripped(): boolean {
    return this.outage !== undefined;
  }

  /** The last error, while an outage lasts. */
  get outage(): string | undefined {
    if (this.#byType.size === 0) return undefined;
    return [this.#overall, ...this.#byType.values()].find((streak) => this.#isOutage(streak))?.error;
  }

  /** Whether everything fails. One named type does not show that at once, since others may be queued behind it. */
  get probing(): boolean {
    const failing = this.#failingTypes;
    if (!this.#isOutage(this.#overall) || failing.size < this.#types.size) return false;
    return failing.size > 1 || failing.has('') || this.#overall.putOff >= LOOK_AHEAD;
  }

  /** Whether nothing is to start until the next probe is due. */
  get resting(): boolean {
    return this.#cancelProbe !== undefined && this.probing;
  }

  /** Returns those that may run now, and passes the others to `putOff`. */
  admit(
    transactions: Transaction[],
    putOff: (transaction: Transaction, waitMs: number, error: string) => void,
  ): Transaction[] {
    if (this.#byType.size === 0) return transactions;
    if (this.probing) {
      this.#cancelProbe = this.#runtime.after(this.#probeIn(this.#overall as Streak), () => {
        this.#cancelProbe = undefined;
        this.#onProbeDue();
      });
      return transactions;
    }
    return transactions.filter((transaction) => {
      const streak = this.#byType.get(transaction.type);
      if (!this.#isOutage(streak) || transaction.discarded) return true;
      const now = this.#runtime.elapsed();
      const probe = now >= streak.nextProbeAt;
      if (probe) streak.nextProbeAt = now + this.#probeIn(streak);
      else putOff(transaction, this.#waitMs(streak), `Its type keeps failing: ${streak.error}`);
      if (!probe && !transaction.row && this.#overall) this.#overall.putOff++;
      return probe;
    });
  }

  succeeded({ type }: Transaction): void {
    this.#know(type);
    if (this.#byType.size === 0) return;
    this.#byType.delete(type);
    this.#overall = undefined;
    this.#failingTypes.clear();
    this.stop();
    this.#onProbeDue();
  }

  /** If the failure is part of an outage, returns how long the transaction is to wait. */
  failed({ id, type }: Transaction, error: string): number | undefined {
    if (this.#outageMs === 0 || !this.#know(type)) return undefined;
    this.#failingTypes.add(type);
    this.#overall ??= new Streak();
    const streaks = [ensure(this.#byType, type, () => new Streak()), this.#overall];
    for (const streak of streaks) {
      streak.error = error;
      if (streak.transactions.size < TRANSACTIONS) streak.transactions.add(id);
      if (++streak.failures >= FAILURES && streak.transactions.size === TRANSACTIONS)
        streak.since ??= this.#runtime.elapsed();
    }
    const outage = streaks.find((streak) => this.#isOutage(streak));
    return outage && this.#waitMs(outage);
  }

  stop(): void {
    this.#cancelProbe?.();
    this.#cancelProbe = undefined;
  }

  #know(type: string): boolean {
    if (this.#types.size < MOST_TYPES) this.#types.add(type);
    return this.#types.has(type);
  }

  #isOutage(streak: Streak | undefined): streak is Streak & { since: number } {
    return streak?.since !== undefined && this.#runtime.elapsed() - streak.since < this.#outageMs;
  }

  #probeIn(streak: Streak): number {
    return backoff(++streak.probes, FIRST_PROBE_MS, LONGEST_PROBE_MS, this.#runtime);
  }

  /** A part of the outage so far, so that a short one is soon forgotten and a long one costs the store little. */
  #waitMs({ since }: { since: number }): number {
    const waitMs = Math.min(LONGEST_WAIT_MS, LONGEST_PROBE_MS + (this.#runtime.elapsed() - since) / 4);
    return Math.ceil(waitMs * (1 - this.#runtime.random() / 2));
  }
}
