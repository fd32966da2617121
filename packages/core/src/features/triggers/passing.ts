import type { Context } from '../../environment/context.ts';
import { digest, namespaces } from '../../model/names.ts';
import { type CommitRecord, messageId, type StoredMessage } from '../../model/wire/fragment.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { Writes } from '../../ports/store-writes.ts';
import type { Attempt } from '../../receive/attempt.ts';
import type { Processor } from '../../receive/context.ts';
import type { Page } from '../../receive/selection.ts';
import { Hold, type Positioned, type Transaction } from '../../receive/transaction.ts';
import { keysOf, newRow } from '../../storage/held-row.ts';
import { merging, partsOf } from '../../storage/parts.ts';
import { Records, won } from '../../storage/records.ts';
import { Job } from '../../support/job.ts';
import { isAwaited } from '../requests/incoming.ts';
import { frontsOf, knownAfter } from './catalog.ts';

type Needs = Pick<Context, 'events' | 'poller' | 'replica' | 'report' | 'runtime' | 'store' | 'timing'>;

const SWEEP_MS = 600_000;
const SWEEP_PAGE = 500;

/**
 * Hands what no rule consumed to the application's subscription, as held rows that are due at once.
 *
 * The predecessors that the sender named may have been consumed, discarded or have expired, and would leave holes in a
 * key's chain. So the chain is made anew, from a record of the last transaction that was passed on for each key.
 */
export class Passing {
  readonly namespace: string;
  readonly #context: Needs;
  readonly #destination: string;
  readonly #latest: Records<string>;
  readonly #sweeper: Job;
  readonly #off: () => void;
  readonly #onPassed: () => void;
  /** On the monotonic clock. */
  #handoverAt: number | undefined;

  constructor(context: Needs, destination: string, wake: (namespace: string) => void) {
    this.#onPassed = () => wake(this.namespace);
    this.#context = context;
    this.#destination = destination;
    this.namespace = namespaces.passed(destination);
    this.#latest = new Records(context.runtime, 'keys', this.namespace);
    this.#sweeper = new Job(context, () => this.#sweep());
    this.#off = context.poller.on({ when: 'due', rows: this.#latest, call: this.#sweeper.wake });
  }

  /** For the trigger service, which has a destination only while it has triggers. Call it before consuming. */
  async takeOver(): Promise<void> {
    const front = await frontsOf(this.#context).get(this.#context.store, this.#destination);
    this.#handoverAt = front ? knownAfter(this.#context, front.value) : 0;
  }

  /** A replica of the application that still reads the broker would handle a key's next message before this one. */
  awaitHandover(transaction: Transaction): void {
    const { runtime } = this.#context;
    const leftMs = (this.#handoverAt ?? 0) - runtime.elapsed();
    if (leftMs <= 0) return;
    if (
      transaction.messages &&
      chainsOf(
        transaction,
        transaction.messages.map(({ message }) => message),
      ).length === 0
    )
      return;
    throw new Hold({ reason: 'waiting', waitMs: leftMs, error: 'New triggers are taking over from the application.' });
  }

  /** Passes everything on, and runs no rule. */
  readonly all: Processor = {
    takesExpired: isAwaited,
    run: async (transactions, attempt) => {
      const [transaction] = transactions as [Transaction];
      const pages: Page[] = [];
      for await (const page of attempt.pages(transaction)) pages.push(page);
      await this.pass(attempt, transaction, pages.flat());
    },
  };

  /** Adds the handing over to the call's commit. */
  async pass(attempt: Attempt, transaction: Transaction, passed: readonly Positioned[]): Promise<void> {
    if (passed.length === 0) return;
    attempt.open.add(await this.#writes(attempt.reads, transaction, passed));
    attempt.open.onCommit(this.#onPassed);
  }

  async #writes(reads: Reads, transaction: Transaction, passed: readonly Positioned[]): Promise<Writes> {
    const { id, sender } = transaction;
    const now = this.#context.runtime.now();
    const renumbered = passed.length !== transaction.count;
    const letters = passed.map(
      ({ message, position }): StoredMessage => ({
        ...message,
        id: message.id ?? (renumbered ? messageId(id, position, transaction.commitRecord.count) : undefined),
        after: undefined,
        across: undefined,
        place: undefined,
        fault: undefined,
      }),
    );
    const chains = chainsOf(transaction, letters);
    // After a slow action the last trigger may be gone, and the application may be reading the broker again.
    if (chains.length > 0 && this.#handoverAt !== undefined) {
      const front = await frontsOf(this.#context).get(reads, this.#destination);
      if (!front?.value.active) throw new Hold({ reason: 'waiting', waitMs: this.#context.timing.pollMs });
    }
    const previous = new Set([...(await this.#latest.getMany(reads, chains)).values()].map(({ value }) => value));
    const expiresAt = transaction.overrules('expired') ? undefined : transaction.commitRecord.expiresAt;
    const commitRecord: CommitRecord = { count: letters.length, expiresAt, after: [...previous].map((id) => ({ id })) };
    const identity = { namespace: this.namespace, transaction: id, destination: this.#destination, sender };
    const row = newRow(this.#context, identity, 'waiting', { whole: true });
    const whole = { ...row, dueAt: now, keys: keysOf(letters), commitRecord: JSON.stringify(commitRecord) };
    return {
      ...(await merging(reads, [{ row: whole, parts: partsOf({ letters }) }])),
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
    const rows = await store.get('held', this.namespace, [...new Set(due.map(({ value }) => value))]);
    const held = new Set(rows.map(({ transaction }) => transaction));
    const records = due.map(({ key, value, version }) =>
      held.has(value) ? this.#latest.touch(key, runtime.now() + SWEEP_MS, version) : this.#latest.delete(key, version),
    );
    await won(store.write({ records }));
    if (due.length === SWEEP_PAGE) this.#sweeper.wake();
  }
}

/** The orders that a transaction is part of: each of its keys, or the whole stream of a plain producer that numbers. */
function chainsOf({ sender, commitRecord }: Transaction, messages: readonly StoredMessage[]): string[] {
  if (!commitRecord.stream) return [];
  const chains = messages.flatMap(({ key, plain }) =>
    plain ? `${commitRecord.stream}` : key ? `${sender} ${key}` : [],
  );
  return [...new Set(chains)].map(digest);
}
