import type { Fragment } from '../model/wire/fragment.ts';
import type { Span } from '../ports/store-rows.ts';
import type { HeldWrite } from '../ports/store-writes.ts';
import { won } from '../storage/records.ts';
import { covers, taken } from '../storage/spans.ts';
import { Job } from '../support/job.ts';
import type { SubscriptionContext } from './context.ts';
import { labelsOf } from './gate/blockers.ts';
import type { Scheduler } from './scheduler.ts';
import { progressOf } from './selection.ts';
import type { Transaction } from './transaction.ts';

/** While handlers are busy, one write waits this long to cover more of their commits. */
const GATHER_MS = 15;
const GATHER_MOST = 256;
/** How long this process trusts what it remembers of the ranges. A restored database may know less. */
const MEMORY_MS = 2000;

/** The commits that one write covers. */
class Batch {
  readonly transactions: Transaction[] = [];
  /** The ids of those that may not be durable yet. */
  readonly lazy: string[] = [];
  end: (durable: boolean) => void = () => {};
  readonly ended = new Promise<boolean>((resolve) => {
    this.end = resolve;
  });
}

/**
 * The step between a commit and its acknowledgement. One durable write flushes many lazy commits, marks their numbers and
 * removes their held rows. A crash before it only causes redeliveries, which the ledger refuses.
 */
export class Settler {
  readonly #context: SubscriptionContext;
  readonly #scheduler: Scheduler;
  readonly #onSettled: (labels: readonly string[]) => void;
  readonly #job: Job;
  #waiting = new Batch();
  /** It stays until its write has an outcome. */
  #writing: Batch | undefined;
  #known: Span[] = [];
  #knownUntil = 0;

  /** `onSettled` is given what held rows may call the settled transactions that they wait for. */
  constructor(context: SubscriptionContext, scheduler: Scheduler, onSettled: (labels: readonly string[]) => void) {
    this.#context = context;
    this.#scheduler = scheduler;
    this.#onSettled = onSettled;
    this.#job = new Job(context, () => this.#run());
  }

  get idle(): boolean {
    return !this.#writing && this.#waiting.transactions.length === 0;
  }

  /**
   * For transactions whose ids are in the ledger. Resolves to true once that is durable, or to false if the server may have
   * lost them, and they have been queued again.
   */
  settle(transactions: readonly Transaction[], durable: boolean): Promise<boolean> {
    const batch = this.#waiting;
    const first = batch.transactions.length === 0;
    for (const transaction of transactions) {
      this.#scheduler.committed(transaction);
      batch.transactions.push(transaction);
      if (!durable) batch.lazy.push(transaction.id);
    }
    if (first || batch.transactions.length >= Math.min(GATHER_MOST, this.#scheduler.size)) this.#schedule();
    return batch.ended;
  }

  /** Spares a claim for each copy that comes by a second path. */
  knowsTaken(fragment: Fragment): boolean {
    return covers(this.#known, fragment) && this.#context.runtime.elapsed() < this.#knownUntil;
  }

  remember(taken: readonly Span[]): void {
    if (taken.length === 0) return;
    const now = this.#context.runtime.elapsed();
    if (now >= this.#knownUntil) [this.#known, this.#knownUntil] = [[], now + MEMORY_MS];
    for (const span of taken.slice(-16)) {
      const index = this.#known.findIndex(
        ({ stream, from, to }) => stream === span.stream && span.from <= to + 1 && from <= span.to + 1,
      );
      const [joined = span] = index < 0 ? [] : this.#known.splice(index, 1);
      this.#known.push({
        stream: span.stream,
        from: Math.min(span.from, joined.from),
        to: Math.max(span.to, joined.to),
      });
    }
    this.#known = this.#known.slice(-16);
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  #schedule(): void {
    const { source, order } = this.#context.subscription;
    const { length, 0: first } = this.#waiting.transactions;
    if (!first || this.#writing) return;
    // When everything in hand has committed, waiting gathers nothing, and may hold up the broker, held successors or `intake`.
    const awaited = length >= this.#scheduler.size && (source === 'app' || length >= 16 || first.row);
    if (length >= GATHER_MOST || awaited || order === 'serial') this.#job.wake();
    else this.#job.gather(GATHER_MS);
  }

  async #run(): Promise<void> {
    const { store, subscription } = this.#context;
    const { namespace, order } = subscription;
    if (this.idle) return;
    if (!this.#writing) [this.#writing, this.#waiting] = [this.#waiting, new Batch()];
    const { transactions, lazy, end } = this.#writing;
    const ranges = taken(
      namespace,
      transactions.map(({ commitRecord }) => commitRecord),
    );
    // Another replica may have staged some parts of another copy.
    const stored = transactions.filter(({ row, commitRecord }) => row || commitRecord.count > 1);
    const held = stored.map(({ id }): HeldWrite => ({ op: 'delete', namespace, transaction: id }));
    const records = stored.flatMap(({ row, notes }) =>
      row && notes.inSteps ? progressOf(this.#context, namespace).delete(row.id) : [],
    );
    const expectRecorded = lazy.length > 0 ? { namespace, ids: lazy } : undefined;
    const durable = await won(store.write({ expectRecorded, records, ranges, held }));
    this.#writing = undefined;
    if (durable) {
      this.remember(ranges);
      for (const transaction of transactions) this.#scheduler.remove(transaction);
      const leaders = transactions.filter((transaction) => this.#mayLead(transaction));
      this.#onSettled(
        leaders.flatMap(({ id, commitRecord }) => (order === 'serial' ? labelsOf(id, commitRecord) : id)),
      );
    }
    // The server crashed and lost some of these commits. Claiming them all again finds out which.
    else this.#scheduler.reopen(transactions);
    end(durable);
    this.#schedule();
  }

  #mayLead({ row, messages, commitRecord }: Transaction): boolean {
    if (row || this.#context.subscription.order !== 'keys') return true;
    return messages?.some(({ message }) => message.key !== undefined || (message.plain && commitRecord.stream)) ?? true;
  }
}
