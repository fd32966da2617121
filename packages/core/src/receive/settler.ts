import type { Slice } from '../model/wire/slice.ts';
import type { Span } from '../ports/store-rows.ts';
import { won } from '../storage/records.ts';
import { covers, spansOf } from '../storage/spans.ts';
import { Job } from '../support/job.ts';
import { labelsOf } from './gate/blockers.ts';
import type { Scheduler } from './scheduler.ts';
import type { Site, Work } from './work.ts';

/** While handlers are busy, one write waits this long to cover more of their commits. */
const GATHER_MS = 15;
const GATHER_MOST = 256;
/** How long this process trusts what it remembers of the ranges. A restored database may know less. */
const MEMORY_MS = 2000;

/**
 * The step between a commit and its acknowledgement. One durable write flushes many lazy commits, marks their numbers,
 * removes their held rows and wakes their waiters. A crash before it only causes redeliveries, which the ledger refuses.
 */
export class Settler {
  readonly #site: Site;
  readonly #scheduler: Scheduler;
  readonly #onSettled: (wokeWaiters: boolean) => void;
  readonly #job: Job;
  #waiting: { work: Work; durable: boolean }[] = [];
  #known: Span[] = [];
  #knownUntil = 0;

  constructor(site: Site, scheduler: Scheduler, onSettled: (wokeWaiters: boolean) => void) {
    this.#site = site;
    this.#scheduler = scheduler;
    this.#onSettled = onSettled;
    this.#job = new Job(site.context, () => this.#run());
  }

  get idle(): boolean {
    return this.#waiting.length === 0;
  }

  /** For a transaction whose id is in the ledger. */
  add(work: Work, durable: boolean): void {
    this.#scheduler.committed(work);
    const waiting = this.#waiting.push({ work, durable });
    if (waiting === 1 || waiting >= GATHER_MOST || waiting >= this.#scheduler.size) this.#schedule();
  }

  /** Spares a claim for each copy that comes by a second path. */
  knowsTaken(slice: Slice): boolean {
    return covers(this.#known, slice) && this.#site.context.runtime.elapsed() < this.#knownUntil;
  }

  remember(taken: readonly Span[]): void {
    const now = this.#site.context.runtime.elapsed();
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
    const waiting = this.#waiting.length;
    if (waiting === 0) return;
    // With nothing else in hand, more may be waiting for this very write: a full window, held successors, or the app's loop.
    const awaited =
      waiting >= this.#scheduler.size &&
      (this.#site.plan.source === 'app' || waiting >= 16 || this.#waiting[0]?.work.row);
    if (waiting >= GATHER_MOST || awaited || this.#site.plan.order === 'serial') this.#job.wake();
    else this.#job.gather(GATHER_MS);
  }

  async #run(): Promise<void> {
    const { context, plan } = this.#site;
    const { scope } = plan;
    const batch = [...this.#waiting];
    if (batch.length === 0) return;
    const works = batch.map(({ work }) => work);
    const ids = batch.filter(({ durable }) => !durable).map(({ work }) => work.id);
    const spans = spansOf(works.map(({ seal }) => seal));
    const blockedBy = works
      .filter((work) => this.#mayLead(work))
      .flatMap(({ id, seal }) => (plan.order === 'serial' ? labelsOf(id, seal) : id));
    const settled = await won(
      context.store.write({
        expectRecorded: ids.length > 0 ? { scope, ids } : undefined,
        ranges: spans.map((span) => ({ ...span, scope, kind: 'taken' })),
        // Another replica may have staged some parts of another copy.
        remove: works.filter(({ row, seal }) => row || seal.count > 1).map(({ id }) => ({ scope, transaction: id })),
        wake: blockedBy.length > 0 ? [{ scope, blockedBy, dueAt: context.runtime.now() }] : [],
      }),
    );
    this.#waiting = this.#waiting.slice(batch.length);

    if (!settled) {
      // The server crashed and lost some of these commits. Claiming them all again finds out which.
      for (const work of works) work.state = 'taken';
      for (const work of works) this.#scheduler.queue(work);
      this.#schedule();
      return;
    }
    this.remember(spans);
    for (const work of works) {
      this.#scheduler.remove(work);
      work.acknowledge();
    }
    this.#schedule();
    this.#onSettled(blockedBy.length > 0);
  }

  #mayLead({ row, letters, seal }: Work): boolean {
    if (row || this.#site.plan.order !== 'keys') return true;
    return letters?.some(({ letter }) => letter.key !== undefined || (letter.plain && seal.stream)) ?? true;
  }
}
