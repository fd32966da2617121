import { namespaces } from '../model/names.ts';
import type { RateLimit } from '../model/options.ts';
import { keyLabel } from '../storage/held-row.ts';
import { Records, untilWon } from '../storage/records.ts';
import { ensure, sum, upTo } from '../support/collections.ts';
import { Semaphore } from '../support/semaphore.ts';
import type { SubscriptionContext } from './context.ts';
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
  /** How long each transaction that got none must wait. */
  readonly waits: ReadonlyMap<Transaction, number>;
  use(messages: readonly Positioned[]): void;
  /** Whoever asks for permits after this call finds them free. */
  returnUnused(): void;
}

/** Keeps a subscription's handlers within `rateLimit`, with a log in the store that all replicas write. */
export class RateLimiter {
  readonly #context: Needs;
  readonly #limit: RateLimit;
  readonly #records: Records<Log>;
  /** Workers of one process would only lose races to each other. */
  readonly #turn = new Semaphore(1);
  readonly #onReturn: () => void;

  constructor(context: Needs, limit: RateLimit, onReturn: () => void) {
    this.#onReturn = onReturn;
    this.#context = context;
    this.#limit = limit;
    this.#records = new Records(context.runtime, 'state', namespaces.rates);
  }

  /** Takes permits for those that may start now. */
  admit(transactions: readonly Transaction[]): Promise<Permits> {
    const costs = new Map(transactions.map((transaction) => [transaction, this.#costOf(transaction)]));
    return this.#inTurn(() => this.#take(costs));
  }

  async #inTurn<T>(readAndWrite: () => Promise<T>): Promise<T> {
    const release = await this.#turn.acquire();
    return untilWon(readAndWrite).finally(release);
  }

  async #take(costs: ReadonlyMap<Transaction, ReadonlyMap<string, number>>): Promise<Permits> {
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
    const unused = new Map<string, number>();
    for (const [transaction, cost] of costs) {
      let waitMs = 0;
      for (const [key, messages] of cost) {
        const log = changed.get(key) ?? logOf(key);
        // A transaction of more than `max` messages runs once the whole window is free.
        const excess = sum(log, ([, count]) => count) + Math.min(messages, max) - max;
        const last = excess > 0 ? upTo(log, excess, ([, count]) => count).at(-1) : undefined;
        const mayReturn = Math.abs(now - (log.at(-1)?.[0] ?? 0)) < RETURN_MS;
        if (last) waitMs = Math.max(waitMs, Math.min(last[0] + windowMs - now, mayReturn ? RETURN_MS : windowMs * 2));
      }
      if (waitMs > 0) waits.set(transaction, waitMs);
      else
        for (const [key, messages] of cost) {
          const log = ensure(changed, key, () => logOf(key));
          this.#enter(log, now, messages);
          increase(unused, key, messages);
        }
    }
    const records = [...changed].map(([key, log]) => this.#records.replace(key, found.get(key), log, now + windowMs));
    if (records.length > 0) await store.write({ records });
    return {
      waits,
      use: (messages) => {
        for (const { message } of messages) increase(unused, this.#logFor(message.key), -1);
      },
      returnUnused: () => {
        const left = new Map([...unused].filter(([, count]) => count > 0));
        unused.clear();
        // If the store fails, they stay spent, which keeps within the limit.
        if (left.size > 0) this.#inTurn(() => this.#giveBack(left, now)).then(this.#onReturn, () => undefined);
      },
    };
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
