import { namespaces } from '../model/names.ts';
import type { RateLimit } from '../model/options.ts';
import { keyLabel } from '../storage/held-row.ts';
import { Records, untilWon } from '../storage/records.ts';
import { ensure, sum, upTo } from '../support/collections.ts';
import { Semaphore } from '../support/semaphore.ts';
import type { SubscriptionContext } from './context.ts';
import type { Outcomes } from './outcomes.ts';
import type { Positioned, Transaction } from './transaction.ts';
import { takes } from './types/takers.ts';

type Needs = Pick<SubscriptionContext, 'runtime' | 'store' | 'subscription'>;

/** When calls were last allowed, and for how many messages. Oldest first. */
type Log = [at: number, messages: number][];

/** Permits that are close in time share an entry, so that a log stays short. */
const ENTRIES = 50;
/** A handler starts a little after its permit, so each permit counts for up to this much longer. */
const MARGIN_MS = 50;
/** A permit this new may yet be returned by another replica, so whoever it keeps waiting asks again that soon. */
const RETURN_MS = 100;

/** What one attempt may start. They are taken before its claim, which is what shows that a message is a duplicate or must wait. */
export interface Permits {
  /** Those that may start now. */
  readonly transactions: Transaction[];
  use(messages: readonly Positioned[]): void;
  /** Whoever asks for permits after this call finds them free. */
  returnUnused(): void;
}

/** What one write to the logs has allowed. */
interface Taken {
  readonly at: number;
  /** How many messages it added to each log. */
  readonly counts: Map<string, number>;
  /** How long each transaction that got no permit must wait. */
  readonly waits: ReadonlyMap<Transaction, number>;
}

/** Keeps a subscription's handlers within `rateLimit`, with a log in the store that all replicas write. */
export class RateLimiter {
  readonly #context: Needs;
  readonly #limit: RateLimit;
  readonly #records: Records<Log>;
  /** Workers of one process would only lose races to each other. */
  readonly #turn = new Semaphore(1);
  readonly #outcomes: Outcomes;
  readonly #onRested: () => void;
  #cancelRest: (() => void) | undefined;
  #stopped = false;

  constructor(context: Needs, limit: RateLimit, outcomes: Outcomes, onRested: () => void) {
    this.#outcomes = outcomes;
    this.#onRested = onRested;
    this.#context = context;
    this.#limit = limit;
    this.#records = new Records(context.runtime, 'state', namespaces.rates);
  }

  /** Whether the one limit for all keys is reached, so that nothing should start. */
  get resting(): boolean {
    return this.#cancelRest !== undefined;
  }

  /** Takes permits for those that may start now, and puts the others off. */
  async admit(transactions: readonly Transaction[]): Promise<Permits> {
    const costs = new Map(transactions.map((transaction) => [transaction, this.#costOf(transaction)]));
    const { at, counts: unused, waits } = await this.#inTurn(() => this.#take(costs));
    this.#putOff(waits);
    return {
      transactions: transactions.filter((transaction) => !waits.has(transaction)),
      use: (messages) => {
        for (const { message } of messages) increase(unused, this.#logFor(message.key), -1);
      },
      returnUnused: () => {
        const left = new Map([...unused].filter(([, count]) => count > 0));
        unused.clear();
        // If the store fails, they stay spent, which keeps within the limit.
        if (left.size > 0) this.#inTurn(() => this.#giveBack(left, at)).then(this.#endRest, () => undefined);
      },
    };
  }

  stop(): void {
    this.#stopped = true;
    this.#cancelRest?.();
  }

  /** A key that is over its limit waits in the store. One limit for all rests the workers, and leaves the backlog in the broker. */
  #putOff(waits: Taken['waits']): void {
    if (this.#limit.byKey) {
      for (const [transaction, waitMs] of waits)
        this.#outcomes.hold(transaction, { reason: 'waiting', waitMs, error: 'Its key is over the rate limit.' });
    } else if (waits.size > 0) {
      this.#rest(Math.min(...waits.values()));
      this.#outcomes.requeue([...waits.keys()]);
    }
  }

  #rest(waitMs: number): void {
    if (!this.#stopped) this.#cancelRest ??= this.#context.runtime.after(Math.min(waitMs, 2 ** 30), this.#endRest);
  }

  readonly #endRest = (): void => {
    if (!this.#cancelRest) return;
    this.#cancelRest();
    this.#cancelRest = undefined;
    this.#onRested();
  };

  async #inTurn<T>(readAndWrite: () => Promise<T>): Promise<T> {
    const release = await this.#turn.acquire();
    return untilWon(readAndWrite).finally(release);
  }

  async #take(costs: ReadonlyMap<Transaction, ReadonlyMap<string, number>>): Promise<Taken> {
    const { store, runtime } = this.#context;
    const { max, perMs } = this.#limit;
    const found = await this.#records.getMany(store, [
      ...new Set([...costs.values()].flatMap((cost) => [...cost.keys()])),
    ]);
    const now = runtime.now();
    const windowMs = perMs + Math.min(MARGIN_MS, Math.ceil(perMs / 20));
    // An entry that is far ahead is from before the clock was set back.
    const logOf = (key: string): Log => (found.get(key)?.value ?? []).filter(([at]) => Math.abs(now - at) < windowMs);
    const changed = new Map<string, Log>();
    const waits = new Map<Transaction, number>();
    const counts = new Map<string, number>();
    for (const [transaction, cost] of costs) {
      let waitMs = 0;
      for (const [key, messages] of cost) {
        const log = changed.get(key) ?? logOf(key);
        // A transaction of more than `max` messages runs once the whole window is free.
        const excess = sum(log, ([, count]) => count) + Math.min(messages, max) - max;
        const last = excess > 0 ? upTo(log, excess, ([, count]) => count).at(-1) : undefined;
        if (!last) continue;
        const freeInMs = last[0] + windowMs - now;
        const mayReturn = Math.abs(now - (log.at(-1)?.[0] ?? 0)) < RETURN_MS;
        waitMs = Math.max(waitMs, mayReturn ? Math.min(freeInMs, RETURN_MS) : freeInMs);
      }
      if (waitMs > 0) waits.set(transaction, waitMs);
      else
        for (const [key, messages] of cost) {
          const log = ensure(changed, key, () => logOf(key));
          this.#enter(log, now, messages);
          increase(counts, key, messages);
        }
    }
    const records = [...changed].map(([key, log]) => this.#records.replace(key, found.get(key), log, now + windowMs));
    if (records.length > 0) await store.write({ records });
    return { at: now, counts, waits };
  }

  async #giveBack(permits: ReadonlyMap<string, number>, takenAt: number): Promise<void> {
    const { store } = this.#context;
    const records = [...(await this.#records.getMany(store, [...permits.keys()])).values()].map((found) => {
      const entry = found.value.findLast(([at]) => this.#slot(at) === this.#slot(takenAt));
      if (entry) entry[1] = Math.max(0, entry[1] - (permits.get(found.key) as number));
      const log = found.value.filter(([, count]) => count > 0);
      return this.#records.replace(found.key, found, log, found.dueAt);
    });
    await store.write({ records });
  }

  #slot(at: number): number {
    return Math.floor((at * ENTRIES) / this.#limit.perMs);
  }

  #logFor(key: string | undefined): string {
    const { namespace } = this.#context.subscription;
    return this.#limit.byKey && key !== undefined ? `${namespace} (key) ${keyLabel(key)}` : namespace;
  }

  #enter(log: Log, now: number, messages: number): void {
    const [at, count] = log.at(-1) ?? [Number.NEGATIVE_INFINITY, 0];
    if (this.#slot(at) === this.#slot(now)) log.splice(-1, 1, [Math.max(at, now), count + messages]);
    else log.push([now, messages]);
  }

  /** How many messages it adds to each log. One that is too large for memory counts in full for each of its keys. */
  #costOf(transaction: Transaction): Map<string, number> {
    const { declaration } = this.#context.subscription;
    const cost = new Map<string, number>();
    if (transaction.discarded || transaction.isCarried || transaction.notes.givingUp) return cost;
    const add = (key: string | undefined, messages: number): void => increase(cost, this.#logFor(key), messages);
    for (const { messages, row, commitRecord } of [transaction, ...(transaction.companions ?? [])]) {
      const keys = this.#limit.byKey && row?.keys.length ? row.keys : [undefined];
      if (!messages) for (const key of keys) add(key, commitRecord.count);
      else
        for (const { message } of messages) if (!declaration || takes(declaration, message.type)) add(message.key, 1);
    }
    return cost;
  }
}

function increase(counts: Map<string, number>, key: string, by: number): void {
  counts.set(key, (counts.get(key) ?? 0) + by);
}
