import type { HeldRow } from '../../ports/store-held.ts';
import { isOwnVersion, newVersion, notesOf } from '../../storage/held-row.ts';
import { Job } from '../../support/job.ts';
import type { Outcomes } from '../outcomes.ts';
import type { Scheduler } from '../scheduler.ts';
import { type Site, Work } from '../work.ts';
import type { Holder } from './holder.ts';
import type { Loader } from './loader.ts';
import { sealIn } from './review.ts';

export interface RunnerParts {
  readonly scheduler: Scheduler;
  readonly outcomes: Outcomes;
  readonly holder: Holder;
  readonly loader: Loader;
}

/** How far down a key's chain one lease reaches. */
const DEPTH = 32;
const MOST_ROWS = 512;
/** Deaths after which a transaction is held as failed. The first may have been a neighbour's doing. */
const MAX_CRASHES = 3;

/** Takes held rows that can run, whichever replica put them there. */
export class Runner {
  readonly #site: Site;
  readonly #parts: RunnerParts;
  readonly #job: Job;
  readonly #renewer: Job;
  readonly #off: () => void;
  readonly #leased = new Set<Work>();
  #limit: number;
  #leasedAt = 0;
  /** More rows were due than there was room for. */
  #more = false;

  constructor(site: Site, parts: RunnerParts) {
    const { context, plan } = site;
    this.#site = site;
    this.#parts = parts;
    this.#limit = this.#least;
    this.#job = new Job(context, () => this.#run());
    this.#renewer = new Job(context, () => this.#renew());
    this.#off = context.poller.on(
      { when: 'held', scope: plan.scope, call: this.#job.wake },
      { when: 'tick', call: () => this.#leased.size > 0 && this.#renewer.wake() },
    );
    this.#job.wake();
  }

  get #least(): number {
    return this.#site.plan.batchSize > 0 ? MOST_ROWS : Math.min(MOST_ROWS, 2 * this.#site.plan.concurrency);
  }

  wakeAt(dueAt: number): void {
    const { runtime, timing } = this.#site.context;
    const delayMs = dueAt - runtime.now();
    if (delayMs <= 0) this.#job.wake();
    else if (delayMs < 5 * timing.pollMs) this.#job.wakeIn(delayMs);
  }

  /** Some transactions in hand have finished. */
  settled(wokeWaiters: boolean): void {
    if (wokeWaiters || this.#more) this.#job.wake();
  }

  /** Takes no more rows. Leases are still renewed. */
  pause(): Promise<void> {
    return this.#job.stop();
  }

  stop(): Promise<void> {
    this.#off();
    return this.#renewer.stop();
  }

  async #run(): Promise<void> {
    const { context, plan } = this.#site;
    const { store, runtime, timing } = context;
    const now = runtime.now();
    const inHand = this.#inHand();
    const blocked = inHand.filter(({ state }) => state === 'blocked');
    // A long chain that fell due all at once goes back to wait in the store.
    for (const work of blocked.slice(MOST_ROWS)) this.#parts.outcomes.putAside(work);
    if (inHand.length - blocked.length > this.#limit / 2) {
      this.#more = true;
      return;
    }
    // A replica takes about what it can finish in a moment, and leaves the rest to the others.
    if (this.#more)
      this.#limit =
        runtime.elapsed() - this.#leasedAt < 250
          ? Math.min(MOST_ROWS, 2 * this.#limit)
          : Math.max(this.#least, this.#limit >> 1);
    const version = newVersion(context);
    const rows = await store.lease({
      scope: plan.scope,
      now,
      until: now + timing.leaseMs,
      version,
      limit: this.#limit,
      depth: DEPTH,
    });
    this.#more = rows.length >= this.#limit;
    this.#leasedAt = runtime.elapsed();
    const works = rows.flatMap((row) => this.#workOf(row, version) ?? []);
    try {
      await this.#parts.loader.loadAhead(works, inHand);
    } catch (error) {
      for (const work of works) this.#parts.outcomes.hold(work, { reason: 'waiting', waitMs: 0 });
      throw error;
    }
    if (this.#more) this.#job.wake();
  }

  #inHand(): Work[] {
    for (const work of this.#leased) if (work.state === 'gone') this.#leased.delete(work);
    return [...this.#leased];
  }

  #workOf(row: HeldRow, version: string): Work | undefined {
    const { scheduler, holder, outcomes } = this.#parts;
    const { runtime } = this.#site.context;
    const notes = notesOf(row);
    if (!notes.whole) {
      holder.review(row.transaction, true);
      return undefined;
    }
    const seal = sealIn(row) ?? { count: row.parts, stream: row.stream ?? undefined, number: row.number ?? undefined };
    const work = new Work(row.transaction, row.sender, seal, notes, runtime.elapsed());
    work.row = { ...row, version };
    const twin = scheduler.get(work.id) ?? holder.leased(work.id, row.version);
    if (twin?.row) {
      // Its lease lapsed, or an operator changed it, while this very process had it.
      twin.row = work.row;
      Object.assign(twin.notes, { skipped: notes.skipped, overruled: notes.overruled, applied: notes.applied });
      return undefined;
    }
    if (twin) {
      holder.hold(work, { reason: 'waiting', waitMs: 100 });
      return undefined;
    }
    scheduler.add(work);
    this.#leased.add(work);
    const abandoned = row.leased && !isOwnVersion(this.#site.context, row.version);
    if (notes.running && abandoned) {
      notes.crashes = (notes.crashes ?? 0) + 1;
      if (notes.crashes > 1) notes.attempts = (notes.attempts ?? 0) + 1;
    }
    const wasRunning = abandoned && (notes.running || notes.started) === true;
    notes.running = notes.started = undefined;
    const willRun = !work.discarded && (this.#site.plan.processor.takesExpired || !work.isExpired(runtime.now()));
    work.suspect = willRun && (wasRunning || notes.crashes !== undefined);
    // A process has died with it in hand, so it may be what kills the next one.
    work.watched = work.suspect || (willRun && (abandoned || notes.redelivered === true));
    if (willRun && notes.applied) {
      outcomes.hold(work, { reason: 'torn', error: notes.applied });
      return undefined;
    }
    const spent = (notes.crashes ?? 0) > 1 && (notes.attempts ?? 0) >= this.#site.plan.maxAttempts;
    if (!work.suspect || !(spent || (notes.crashes ?? 0) >= MAX_CRASHES)) return work;
    outcomes.hold(work, { reason: 'failed', error: 'The process died each time that its handler ran.' });
    return undefined;
  }

  async #renew(): Promise<void> {
    const { store, runtime, timing } = this.#site.context;
    const dueAt = runtime.now() + timing.leaseMs;
    const renew = this.#inHand().map(({ row }) => {
      const { scope, transaction, version } = row as HeldRow;
      return { scope, transaction, version, dueAt };
    });
    if (renew.length > 0) await store.write({ renew });
  }
}
