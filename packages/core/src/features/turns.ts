import type { Context } from '../environment/context.ts';
import { RetryLater } from '../model/errors.ts';
import { namespaces } from '../model/names.ts';
import type { OpenTransaction } from '../send/open-transaction.ts';
import { Records } from '../storage/records.ts';

/** A transaction takes a turn once it has lost this many races in one process. */
const FREE_LOSSES = 5;
/** A turn lasts twice as long as the attempt that lost, and this much more. */
const MARGIN_MS = 5000;
const MOST_LOSERS = 10_000;

interface Turn {
  readonly holder: string;
  readonly until: number;
}

/** No record has such a key, since each begins with the name of a bus. */
export const turnKeyOf = (key: string): string => ` ${key}`;

/**
 * Lets a slow transaction win against quick ones. When it keeps losing, it notes in the store that it is its turn at the records
 * that it read, and others wait until it commits or the turn lapses. Only versions keep records right, so a turn may be lost.
 */
export class Turns {
  readonly #context: Context;
  readonly #records: Records<Turn>;
  readonly #losses = new Map<string, number>();
  readonly #attempts = new WeakMap<OpenTransaction, string[]>();

  constructor(context: Context) {
    this.#context = context;
    this.#records = new Records(context.runtime, 'requests', namespaces.extensions);
  }

  /** Throws if it is another's turn at this record. `stored` is the record's turn, as the store has it. */
  enter(open: OpenTransaction, holder: string, key: string, stored: string | undefined): void {
    const turnKey = turnKeyOf(key);
    const turn: Turn | undefined = stored === undefined ? undefined : JSON.parse(stored);
    if (turn?.holder === holder) open.add({ records: [this.#records.delete(turnKey)] });
    else if (turn && turn.until > this.#context.runtime.now())
      throw Object.assign(new RetryLater({ afterMs: 0 }), {
        message: `It waits for transaction ${turn.holder}, which kept losing races for "${key}".`,
      });
    (this.#attempts.get(open) ?? this.#watch(open, holder)).push(turnKey);
  }

  #watch(open: OpenTransaction, holder: string): string[] {
    const { runtime, store } = this.#context;
    const startedAt = runtime.elapsed();
    const keys: string[] = [];
    this.#attempts.set(open, keys);
    open.onCommit(() => this.#losses.delete(holder));
    open.onOvertaken = async () => {
      const losses = (this.#losses.get(holder) ?? 0) + 1;
      this.#losses.set(holder, losses);
      if (this.#losses.size > MOST_LOSERS) this.#losses.delete(this.#losses.keys().next().value as string);
      if (losses < FREE_LOSSES) return;
      const until = runtime.now() + Math.ceil(2 * (runtime.elapsed() - startedAt)) + MARGIN_MS;
      // One write takes them all, so that two transactions do not each have a turn that the other waits for.
      await store.write({
        records: keys.sort().map((key) => this.#records.put(key, { holder, until }, { dueAt: until })),
      });
    };
    return keys;
  }
}
