import type { Arrival } from '../../model/wire/read.ts';
import type { Predecessor, Slice, Void } from '../../model/wire/slice.ts';
import { weightOf } from '../../model/wire/slice.ts';
import type { Staging } from '../../ports/store-held.ts';
import type { Notes } from '../../storage/held-row.ts';
import { untilWon } from '../../storage/records.ts';
import { ensure, sum } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { findBlockers, labelOf } from '../gate/blockers.ts';
import type { Outcome, Receipt, Site, Work } from '../work.ts';
import { type Case, Review } from './review.ts';
import { StagedBytes } from './staged-bytes.ts';
import { sliceOf, stagingOf } from './staging.ts';

interface Pending extends Case {
  readonly receipts: Receipt[];
  /** For the row, if there turns out to be none. */
  first?: { readonly sender: string; readonly notes: Notes };
}

/** A write copies its parts several times in the heap, so one takes about this much. */
const WRITE_WEIGHT = 4 * 1024 * 1024;

const sliceWeight = ({ letters }: Slice): number => sum(letters, weightOf);

/** Each group but the last fills a write, so no write names a transaction twice. */
function* inGroups(slices: readonly Slice[]): Generator<Slice[]> {
  let [group, weight] = [[] as Slice[], 0];
  for (const slice of slices) {
    group.push(slice);
    weight += sliceWeight(slice);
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
  readonly #site: Site;
  readonly #onDue: (dueAt: number) => void;
  readonly #staged: StagedBytes;
  readonly #job: Job;
  #waiting = new Map<string, Pending>();
  #writing = new Map<string, Pending>();

  constructor(site: Site, onDue: (dueAt: number) => void) {
    this.#site = site;
    this.#onDue = onDue;
    this.#staged = new StagedBytes(site);
    this.#job = new Job(site.context, () => this.#run());
  }

  get idle(): boolean {
    return this.#waiting.size + this.#writing.size === 0;
  }

  has(id: string): boolean {
    return this.#waiting.has(id) || this.#writing.has(id);
  }

  /** The transaction that this process leased under that version, if its outcome is still to be written. */
  leased(id: string, version: string): Work | undefined {
    return [this.#waiting, this.#writing]
      .map((cases) => cases.get(id)?.held?.work)
      .find((work) => work?.row?.version === version);
  }

  *slices(): Generator<Slice> {
    for (const { slices } of [...this.#writing.values(), ...this.#waiting.values()]) yield* slices;
  }

  stage({ slice, sender, content, parent }: Arrival, receipt: Receipt): void {
    const pending = this.#pending(slice.id);
    pending.slices.push(slice);
    pending.receipts.push(receipt);
    pending.first ??= {
      sender,
      notes: { path: receipt.path, content, parent, redelivered: receipt.delivery.redelivered || undefined },
    };
  }

  hold(work: Work, outcome: Outcome): void {
    const pending = this.#pending(work.id);
    if (work.row || !pending.held?.work.row) pending.held = { work, outcome };
    pending.receipts.push(...work.receipts.splice(0));
    if (work.row) return;
    pending.slices.push(sliceOf(work));
    pending.first ??= { sender: work.sender, notes: work.notes };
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

  discard(voided: Void, sender: string, receipt: Receipt): void {
    const { id, stream, number } = voided;
    this.stage({ slice: { id, stream, number, letters: [] }, sender }, receipt);
    this.#pending(id).voided = voided;
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  #pending(id: string): Pending {
    this.#job.wakeIn(0);
    return ensure(this.#waiting, id, () => ({ slices: [], receipts: [] }));
  }

  async #run(): Promise<void> {
    // A batch that failed is written again before anything newer. Every step of it can be repeated.
    if (this.#writing.size === 0) [this.#writing, this.#waiting] = [this.#waiting, this.#writing];
    const cases = this.#writing;
    if (cases.size === 0) return;
    let stage: Staging[] = [];
    let weight = 0;
    for (const { slices, first } of cases.values()) {
      const admitted = slices.some(({ uncommitted }) => uncommitted) ? await this.#staged.admit(slices) : slices;
      if (!first) continue;
      for (const group of inGroups(admitted)) {
        stage.push(stagingOf(this.#site, first.sender, group, first.notes));
        weight += sum(group, sliceWeight);
        if (weight < WRITE_WEIGHT) continue;
        await this.#site.context.store.write({ stage });
        [stage, weight] = [[], 0];
      }
    }
    if (stage.length > 0) await this.#site.context.store.write({ stage });
    // Two replicas can each bring one of the last two parts, so rows are judged only after those have committed.
    const review = await untilWon(async () => {
      const attempt = new Review(this.#site);
      await attempt.run(cases);
      return attempt;
    });
    // A predecessor and its waiter can each miss the other's commit. Whichever looks after committing sees both.
    await this.wakeWaiters(
      [...cases.values()].flatMap(({ held }) => held?.outcome.blocker ?? []),
      review.released,
    );
    this.#writing = new Map();
    for (const { receipts } of cases.values()) for (const receipt of receipts) receipt.settle();
    for (const dueAt of review.dueTimes) this.#onDue(dueAt);
    if (this.#waiting.size > 0) this.#job.wake();
  }

  /** Wakes the waiters of those predecessors that no longer block, and of the `released` labels. */
  async wakeWaiters(awaited: readonly Predecessor[], released: readonly string[] = []): Promise<void> {
    const { context, plan } = this.#site;
    const blockers = await findBlockers(this.#site, awaited, (id) => this.#waiting.has(id));
    const blockedBy = [...released, ...awaited.map(labelOf).filter((label) => !blockers.blocking.has(label))];
    if (blockedBy.length === 0) return;
    const dueAt = context.runtime.now();
    await context.store.write({ wake: [{ scope: plan.scope, blockedBy, dueAt }] });
    this.#onDue(dueAt);
  }
}
