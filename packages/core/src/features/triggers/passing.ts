import type { Context } from '../../environment/context.ts';
import { digest, scopes } from '../../model/names.ts';
import { type Letter, messageId, type Seal } from '../../model/wire/slice.ts';
import type { Reads } from '../../ports/store.ts';
import type { Writes } from '../../ports/store-rows.ts';
import type { Call } from '../../receive/call.ts';
import { Hold, type Placed, type Processor, type Work } from '../../receive/work.ts';
import { keysOf, newRow, partsOf } from '../../storage/held-row.ts';
import { Records, won } from '../../storage/records.ts';
import { Job } from '../../support/job.ts';
import { frontsOf, knownAfter } from './catalog.ts';

const SWEEP_MS = 600_000;
const SWEEP_PAGE = 500;

/**
 * Hands what no rule consumed to the application's subscription, as held rows that are due at once.
 *
 * The predecessors that the sender named may have been consumed, discarded or have expired, and would leave holes in a
 * key's chain. So the chain is made anew, from a record of the last transaction that was passed on for each key.
 */
export class Passing {
  readonly scope: string;
  readonly #context: Context;
  readonly #destination: string;
  readonly #latest: Records<string>;
  readonly #sweeper: Job;
  readonly #off: () => void;
  readonly #onPassed: () => void;
  /** On the monotonic clock. */
  #handoverAt: number | undefined;

  constructor(context: Context, destination: string, wake: (scope: string) => void) {
    this.#onPassed = () => wake(this.scope);
    this.#context = context;
    this.#destination = destination;
    this.scope = scopes.passed(destination);
    this.#latest = new Records(context.runtime, 'keys', this.scope);
    this.#sweeper = new Job(context, () => this.#sweep());
    this.#off = context.poller.on({ when: 'due', shelf: 'keys', scope: this.scope, call: this.#sweeper.wake });
  }

  /** For the trigger service, which has a destination only while it has triggers. Call it before consuming. */
  async takeOver(): Promise<void> {
    const front = await frontsOf(this.#context).get(this.#context.store, this.#destination);
    this.#handoverAt = front ? knownAfter(this.#context, front.value) : 0;
  }

  /** A replica of the application that still reads the broker would handle a key's next message before this one. */
  awaitHandover(work: Work): void {
    const { runtime } = this.#context;
    const leftMs = (this.#handoverAt ?? 0) - runtime.elapsed();
    if (leftMs <= 0) return;
    if (
      work.letters &&
      chainsOf(
        work,
        work.letters.map(({ letter }) => letter),
      ).length === 0
    )
      return;
    throw new Hold({ reason: 'waiting', waitMs: leftMs, error: 'New triggers are taking over from the application.' });
  }

  /** Passes everything on, and runs no rule. */
  readonly all: Processor = {
    run: async (works, call) => {
      const [work] = works as [Work];
      const pages: Placed[][] = [];
      for await (const page of call.letters(work)) pages.push(page);
      await this.pass(call, work, pages.flat());
    },
  };

  /** Adds the handing over to the call's commit. */
  async pass(call: Call, work: Work, passed: readonly Placed[]): Promise<void> {
    if (passed.length === 0) return;
    call.scope.writes = await this.#writes(call.reads, work, passed);
    call.scope.afterCommit = this.#onPassed;
  }

  async #writes(reads: Reads, work: Work, passed: readonly Placed[]): Promise<Writes> {
    const { id, sender } = work;
    const now = this.#context.runtime.now();
    const renumbered = passed.length !== work.seal.count;
    const letters = passed.map(
      ({ letter, position }): Letter => ({
        ...letter,
        id: letter.id ?? (renumbered ? messageId(id, position, work.seal.count) : undefined),
        after: undefined,
        fault: undefined,
      }),
    );
    const chains = chainsOf(work, letters);
    // After a slow action the last trigger may be gone, and the application may be reading the broker again.
    if (chains.length > 0 && this.#handoverAt !== undefined) {
      const front = await frontsOf(this.#context).get(reads, this.#destination);
      if (!front?.value.active) throw new Hold({ reason: 'waiting', waitMs: this.#context.timing.pollMs });
    }
    const previous = new Set([...(await this.#latest.getMany(reads, chains)).values()].map(({ value }) => value));
    const expiresAt = work.overrules('expired') ? undefined : work.seal.expiresAt;
    const seal: Seal = { count: letters.length, expiresAt, after: [...previous].map((id) => ({ id })) };
    const identity = { scope: this.scope, transaction: id, destination: this.#destination, sender };
    const row = newRow(this.#context, identity, 'waiting', { whole: true, expiresAt });
    return {
      stage: [
        { row: { ...row, dueAt: now, keys: keysOf(letters), seal: JSON.stringify(seal) }, parts: partsOf({ letters }) },
      ],
      records: chains.map((chain) => this.#latest.put(chain, id, { dueAt: now + SWEEP_MS })),
    };
  }

  stop(): Promise<void> {
    this.#off();
    return this.#sweeper.stop();
  }

  /** Forgets the keys whose last transaction the application has finished. */
  async #sweep(): Promise<void> {
    const { store, runtime } = this.#context;
    const due = await this.#latest.due(store, runtime.now(), SWEEP_PAGE);
    if (due.length === 0) return;
    const rows = await store.held(this.scope, [...new Set(due.map(({ value }) => value))]);
    const held = new Set(rows.map(({ transaction }) => transaction));
    const records = due.map(({ key, value, version }) =>
      held.has(value) ? this.#latest.touch(key, runtime.now() + SWEEP_MS, version) : this.#latest.delete(key, version),
    );
    await won(store.write({ records }));
    if (due.length === SWEEP_PAGE) this.#sweeper.wake();
  }
}

/** The orders that a transaction is part of: each of its keys, or the whole stream of a plain producer that numbers. */
function chainsOf({ sender, seal }: Work, letters: readonly Letter[]): string[] {
  if (!seal.stream) return [];
  const chains = letters.flatMap(({ key, plain }) => (plain ? `${seal.stream}` : key ? `${sender} ${key}` : []));
  return [...new Set(chains)].map(digest);
}
