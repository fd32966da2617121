import { type Fragment, type Predecessor, type Tombstone, weightOf } from '../../model/wire/fragment.ts';
import type { ReadFragment } from '../../model/wire/read.ts';
import type { Notes } from '../../storage/held-row.ts';
import { waitersOf, wake } from '../../storage/leases.ts';
import { type Staging, stage } from '../../storage/parts.ts';
import { untilWon } from '../../storage/records.ts';
import { ensure, sum } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import type { SubscriptionContext } from '../context.ts';
import { findBlockers, labelOf } from '../gate/blockers.ts';
import type { AheadBound } from '../hooks.ts';
import type { Receipt } from '../receipt.ts';
import type { Outcome, Transaction } from '../transaction.ts';
import { type News, Review } from './review.ts';
import { fragmentOf, stagingOf } from './staging.ts';

interface Pending extends News {
  readonly receipts: Receipt[];
  /** For the row, if there turns out to be none. */
  first?: { readonly sender: string; readonly notes: Notes };
}

/** A write copies its parts several times in the heap, so one takes about this much. */
const WRITE_WEIGHT = 4 * 1024 * 1024;

const fragmentWeight = ({ letters }: Fragment): number => sum(letters, weightOf);

/** Each group but the last fills a write, so no write names a transaction twice. */
function* inGroups(fragments: readonly Fragment[]): Generator<Fragment[]> {
  let [group, weight] = [[] as Fragment[], 0];
  for (const fragment of fragments) {
    group.push(fragment);
    weight += fragmentWeight(fragment);
    if (weight < WRITE_WEIGHT) continue;
    yield group;
    [group, weight] = [[], 0];
  }
  if (group.length > 0) yield group;
}

/**
 * Puts into the store whatever cannot be handled now, and only then acknowledges it. Nothing waits unacknowledged and
 * nothing is requeued: on these brokers the first deadlocks, and the second loses messages.
 */
export class Holder {
  readonly #context: SubscriptionContext;
  readonly #onDue: (dueAt: number) => void;
  readonly #staged: AheadBound;
  readonly #job: Job;
  #waiting = new Map<string, Pending>();
  #writing = new Map<string, Pending>();

  constructor(context: SubscriptionContext, onDue: (dueAt: number) => void) {
    this.#context = context;
    this.#onDue = onDue;
    this.#staged = context.hooks.boundAhead(context);
    this.#job = new Job(context, () => this.#run());
  }

  get idle(): boolean {
    return this.#waiting.size + this.#writing.size === 0;
  }

  has(id: string): boolean {
    return this.#waiting.has(id) || this.#writing.has(id);
  }

  /** The transaction that this process leased under that version, if its outcome is still to be written. */
  leased(id: string, version: string): Transaction | undefined {
    return [this.#waiting, this.#writing]
      .map((news) => news.get(id)?.held?.transaction)
      .find((transaction) => transaction?.row?.version === version);
  }

  *fragments(): Generator<Fragment> {
    for (const { fragments } of [...this.#writing.values(), ...this.#waiting.values()]) yield* fragments;
  }

  stage({ fragment, sender, content, parent }: ReadFragment, receipt: Receipt): void {
    const pending = this.#pending(fragment.id);
    pending.fragments.push(fragment);
    pending.receipts.push(receipt);
    pending.first ??= {
      sender,
      notes: {
        path: receipt.path,
        type: fragment.letters[0]?.type,
        content,
        parent,
        redelivered: receipt.delivery.redelivered || undefined,
      },
    };
  }

  hold(transaction: Transaction, outcome: Outcome): void {
    const pending = this.#pending(transaction.id);
    if (transaction.row || !pending.held?.transaction.row) pending.held = { transaction, outcome };
    pending.receipts.push(...transaction.receipts.splice(0));
    // After a torn commit, another replica may have taken its row for that of a duplicate, and deleted it.
    if (transaction.row && !(outcome.unclaim && transaction.messages)) return;
    pending.fragments.push(fragmentOf(transaction));
    pending.first ??= { sender: transaction.sender, notes: transaction.notes };
  }

  /** Looks at a row whose parts were staged some other way, or whose time is up. */
  review(id: string, overdue = false): void {
    this.#pending(id).overdue ||= overdue;
  }

  rollBack(id: string, receipt: Receipt): void {
    const pending = this.#pending(id);
    pending.rolledBack = true;
    pending.receipts.push(receipt);
  }

  discard(tombstone: Tombstone, sender: string, receipt: Receipt): void {
    const { id, stream, number } = tombstone;
    this.stage({ fragment: { id, stream, number, letters: [] }, sender }, receipt);
    this.#pending(id).tombstone = tombstone;
  }

  async stop(): Promise<void> {
    await Promise.all([this.#job.stop(), this.#staged.stop()]);
  }

  #pending(id: string): Pending {
    this.#job.wakeIn(0);
    return ensure(this.#waiting, id, () => ({ fragments: [], receipts: [] }));
  }

  async #run(): Promise<void> {
    // A batch that failed is written again before anything newer. Every step of it can be repeated.
    if (this.#writing.size === 0) [this.#writing, this.#waiting] = [this.#waiting, this.#writing];
    const news = this.#writing;
    if (news.size === 0) return;
    await this.#stage(news.values());
    // Two replicas can each bring one of the last two parts, so rows are judged only after those have committed.
    const review = await untilWon(async () => {
      const attempt = new Review(this.#context);
      await attempt.run(news);
      return attempt;
    });
    // A predecessor and its waiter can each miss the other's commit. Whichever looks after committing sees both.
    await this.wakeWaiters(
      [...news.values()].flatMap(({ held }) => held?.outcome.blocker ?? []),
      review.released,
    );
    this.#writing = new Map();
    for (const { receipts } of news.values()) for (const receipt of receipts) receipt.settle();
    for (const dueAt of review.dueTimes) this.#onDue(dueAt);
    if (this.#waiting.size > 0) this.#job.wake();
  }

  async #stage(batch: Iterable<Pending>): Promise<void> {
    const { store } = this.#context;
    let stagings: Staging[] = [];
    let weight = 0;
    for (const { fragments, first } of batch) {
      const admitted = fragments.some(({ uncommitted }) => uncommitted)
        ? await this.#staged.admit(fragments)
        : fragments;
      if (!first) continue;
      for (const group of inGroups(admitted)) {
        stagings.push(stagingOf(this.#context, first.sender, group, first.notes));
        weight += sum(group, fragmentWeight);
        if (weight < WRITE_WEIGHT) continue;
        await stage(store, stagings);
        [stagings, weight] = [[], 0];
      }
    }
    if (stagings.length > 0) await stage(store, stagings);
  }

  /** Wakes the waiters of those predecessors that no longer block, and of the `released` labels. */
  async wakeWaiters(awaited: readonly Predecessor[], released: readonly string[] = []): Promise<void> {
    const { store, runtime, subscription } = this.#context;
    const blockers = await findBlockers(this.#context, awaited, (id) => this.#waiting.has(id));
    const labels = [...released, ...awaited.filter((predecessor) => !blockers.blocks(predecessor)).map(labelOf)];
    const waiters = await waitersOf(store, subscription.namespace, labels);
    if (waiters.length === 0) return;
    const dueAt = runtime.now();
    await wake(store, waiters, dueAt);
    this.#onDue(dueAt);
  }
}
