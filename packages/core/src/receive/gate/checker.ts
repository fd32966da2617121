import type { Predecessor } from '../../model/wire/fragment.ts';
import { Job } from '../../support/job.ts';
import { gatherSiblings } from '../boundaries/siblings.ts';
import type { SubscriptionContext } from '../context.ts';
import type { Holder } from '../held/holder.ts';
import type { Scheduler } from '../scheduler.ts';
import type { Outcome, Transaction } from '../transaction.ts';
import { findBlockers, labelOf } from './blockers.ts';
import { Order, siblingsOf } from './order.ts';

type Needs = Pick<
  SubscriptionContext,
  'lines' | 'registration' | 'report' | 'retention' | 'runtime' | 'store' | 'subscription' | 'typeRecord'
>;

export interface CheckerParts {
  readonly scheduler: Scheduler;
  readonly holder: Holder;
  readonly order: Order;
  hold(transaction: Transaction, outcome: Outcome): void;
}

/** How long a transaction waits in memory for its siblings, or for another replica to record the first message of a line. */
const LINGER_MS = 20;

/** Asks the store about predecessors and siblings that are not in hand, and then queues a transaction or holds it. */
export class Checker {
  readonly #context: Needs;
  readonly #parts: CheckerParts;
  readonly #job: Job;
  readonly #lingerer: Job;
  #unchecked: Transaction[] = [];
  #lingering: Transaction[] = [];

  constructor(context: Needs, parts: CheckerParts) {
    this.#context = context;
    this.#parts = parts;
    this.#job = new Job(context, () => this.#run());
    this.#lingerer = new Job(context, async () => {
      const before = context.runtime.elapsed() - LINGER_MS;
      const young = this.#lingering.findIndex(({ arrivedAt }) => arrivedAt > before);
      for (const transaction of this.#lingering.splice(0, young < 0 ? this.#lingering.length : young))
        this.check(transaction);
      if (young >= 0) this.#lingerer.gather(LINGER_MS / 2);
    });
  }

  /** For one that has just come. Nearly all are queued at once, and their claims find out about their predecessors. */
  admit(transaction: Transaction): void {
    const { scheduler } = this.#parts;
    const inDoubt = (predecessor: Predecessor): boolean =>
      predecessor.type !== undefined &&
      !scheduler.has(predecessor) &&
      !this.#context.lines.hasSeen(predecessor.stream ?? '', predecessor.type);
    const gathers = transaction.commitRecord.siblings && !this.#followsSibling(transaction);
    if (!gathers && !transaction.after.some(inDoubt)) {
      scheduler.queue(transaction);
      return;
    }
    this.#lingering.push(transaction);
    this.#lingerer.gather(LINGER_MS);
  }

  check(transaction: Transaction): void {
    this.#unchecked.push(transaction);
    this.#job.wakeIn(0);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#lingerer.stop(), this.#job.stop()]);
  }

  #followsSibling({ after }: Transaction): boolean {
    return after.some((predecessor) => predecessor.kind === 'earlier' && this.#parts.scheduler.has(predecessor));
  }

  async #run(): Promise<void> {
    const { scheduler, holder, order, hold } = this.#parts;
    const transactions = [...this.#unchecked];
    const awaited = new Map(transactions.map((transaction) => [transaction, this.#awaited(transaction)]));
    const blockers = await findBlockers(this.#context, [...awaited.values()].flat(), (id) => holder.has(id));
    const held = new Map<Transaction, Outcome>();
    const gathering: Transaction[] = [];
    const again = new Set<Transaction>();
    for (const transaction of transactions) {
      Order.clear(transaction, blockers);
      const elsewhere = this.#awaited(transaction);
      const blocker = elsewhere.find(blockers.blocks);
      const asked = new Set(awaited.get(transaction)?.map(labelOf));
      if (blocker) held.set(transaction, { reason: 'waiting', blocker });
      // A later sibling has left this process meanwhile, and the claim would not notice.
      else if (elsewhere.some((each) => each.kind === 'later' && !asked.has(labelOf(each)))) again.add(transaction);
      else if (transaction.mustGather && !this.#followsSibling(transaction)) gathering.push(transaction);
    }
    const named = new Map(gathering.map((transaction) => [transaction, transaction.after.length]));
    for (const [transaction, outcome] of await gatherSiblings(this.#context, scheduler, order, gathering))
      held.set(transaction, outcome);

    this.#unchecked = this.#unchecked.slice(transactions.length);
    for (const transaction of transactions) {
      if (held.has(transaction)) continue;
      // Its siblings have brought predecessors of their own.
      const hasMore = transaction.after.length > (named.get(transaction) ?? Number.POSITIVE_INFINITY);
      if (hasMore || again.has(transaction)) this.check(transaction);
      else scheduler.queue(transaction);
    }
    // Last, so that those which wait for these have been queued behind them and go into the store with them.
    for (const [transaction, outcome] of held) hold(transaction, outcome);
  }

  /** What it waits for that is not in hand. */
  #awaited(transaction: Transaction): Predecessor[] {
    const later = transaction.mustGather ? siblingsOf(transaction, 'later') : [];
    return [...transaction.after, ...later].filter((predecessor) => !this.#parts.scheduler.has(predecessor));
  }
}
