import { namespaces } from '../model/names.ts';
import type { RateLimit } from '../model/options.ts';
import { keyLabel } from '../storage/held-row.ts';
import { Records, untilWon } from '../storage/records.ts';
import { ensure, sum, upTo } from '../support/collections.ts';
import { Semaphore } from '../support/semaphore.ts';
import type { SubscriptionContext } from './context.ts';
import type { Transaction } from './transaction.ts';
import { takes } from './types/takers.ts';

type Needs = Pick<SubscriptionContext, 'runtime' | 'store' | 'subscription'>;

/** When calls were last allowed, and for how many messages. Oldest first. */
type Log = [at: number, messages: number][];

/** Permits that are close in time share an entry, so that a log stays short. */
const ENTRIES = 50;
/** A handler starts a little after its permit, so each permit counts for up to this much longer. */
const MARGIN_MS = 50;

/** Keeps a subscription's handlers within `rateLimit`, with a log in the store that all replicas write. */
export class RateLimiter {
  readonly #context: Needs;
  readonly #limit: RateLimit;
  readonly #records: Records<Log>;
  /** Workers of one process would only lose races to each other. */
  readonly #turn = new Semaphore(1);

  constructor(context: Needs, limit: RateLimit) {
    this.#context = context;
    this.#limit = limit;
    this.#records = new Records(context.runtime, 'state', namespaces.rates);
  }

  /** Takes permits for those that may start now, and resolves to how long each of the others must wait. */
  async admit(transactions: readonly Transaction[]): Promise<Map<Transaction, number>> {
    const costs = new Map(transactions.map((transaction) => [transaction, this.#costOf(transaction)]));
    const release = await this.#turn.acquire();
    return untilWon(() => this.#take(costs)).finally(release);
  }

  async #take(costs: ReadonlyMap<Transaction, ReadonlyMap<string, number>>): Promise<Map<Transaction, number>> {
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
    for (const [transaction, cost] of costs) {
      let waitMs = 0;
      for (const [key, messages] of cost) {
        const log = changed.get(key) ?? logOf(key);
        // A transaction of more than `max` messages runs once the whole window is free.
        const excess = sum(log, ([, count]) => count) + Math.min(messages, max) - max;
        const last = excess > 0 ? upTo(log, excess, ([, count]) => count).at(-1) : undefined;
        if (last) waitMs = Math.max(waitMs, last[0] + windowMs - now);
      }
      if (waitMs > 0) waits.set(transaction, waitMs);
      else
        for (const [key, messages] of cost)
          this.#enter(
            ensure(changed, key, () => logOf(key)),
            now,
            messages,
          );
    }
    const records = [...changed].map(([key, log]) => this.#records.replace(key, found.get(key), log, now + windowMs));
    if (records.length > 0) await store.write({ records });
    return waits;
  }

  #enter(log: Log, now: number, messages: number): void {
    const slot = (at: number): number => Math.floor((at * ENTRIES) / this.#limit.perMs);
    const [at, count] = log.at(-1) ?? [Number.NEGATIVE_INFINITY, 0];
    if (slot(at) === slot(now)) log.splice(-1, 1, [Math.max(at, now), count + messages]);
    else log.push([now, messages]);
  }

  /** How many messages it adds to each log. One that is too large for memory counts in full for each of its keys. */
  #costOf(transaction: Transaction): Map<string, number> {
    const { namespace, declaration } = this.#context.subscription;
    const cost = new Map<string, number>();
    if (transaction.discarded || transaction.isCarried || transaction.notes.givingUp) return cost;
    const add = (key: string | undefined, messages: number): void => {
      const name = this.#limit.byKey && key !== undefined ? `${namespace} (key) ${keyLabel(key)}` : namespace;
      cost.set(name, (cost.get(name) ?? 0) + messages);
    };
    for (const { messages, row, commitRecord } of [transaction, ...(transaction.companions ?? [])]) {
      const keys = this.#limit.byKey && row?.keys.length ? row.keys : [undefined];
      if (!messages) for (const key of keys) add(key, commitRecord.count);
      else
        for (const { message } of messages) if (!declaration || takes(declaration, message.type)) add(message.key, 1);
    }
    return cost;
  }
}
