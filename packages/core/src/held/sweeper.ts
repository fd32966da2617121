import { blocks, labelsOf } from '../gate/blockers.ts';
import type { Watcher } from '../gate/watcher.ts';
import type { Site } from '../receive/work.ts';
import { Job } from '../support/job.ts';
import type { Predecessor } from '../wire/slice.ts';
import { notesOf } from './row.ts';

const PAGE = 500;
/** Polls between sweeps: while there are waiters, and while none are known. */
const BUSY_POLLS = 2;
const QUIET_POLLS = 10;
/** However many rows there are, it leaves the store alone for this many times as long as a page took. */
const REST = 30;

/**
 * Wakes waiters whose blocker has gone. That is nearly always done as the blocker goes; this finds what a process left
 * undone when it died, and what waited for a number that has since been waived.
 */
export class Sweeper {
  readonly #site: Site;
  readonly #watcher: Watcher | undefined;
  readonly #wake: (predecessors: readonly Predecessor[]) => Promise<unknown>;
  readonly #job: Job;
  #after: string | undefined;
  #nextAt = 0;
  #notBefore = 0;

  /** `wake` wakes the waiters of those predecessors that no longer block. */
  constructor(
    site: Site,
    watcher: Watcher | undefined,
    wake: (predecessors: readonly Predecessor[]) => Promise<unknown>,
  ) {
    this.#site = site;
    this.#watcher = watcher;
    this.#wake = wake;
    this.#job = new Job(site.context, () => this.#run());
  }

  /** Call this at each poll. */
  tick(): void {
    if (this.#site.context.runtime.elapsed() >= Math.max(this.#nextAt, this.#notBefore)) this.#job.wake();
  }

  /** Something may have been released without a word to its waiters. */
  soon(): void {
    this.#nextAt = 0;
    this.tick();
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  async #run(): Promise<void> {
    const { context, plan } = this.#site;
    const { store, runtime, timing } = context;
    const startedAt = runtime.elapsed();
    const rows = await store.heldList(
      { scope: plan.scope, reasons: ['waiting', 'discarded'] },
      { after: this.#after, limit: PAGE },
    );
    const waiting = new Set(rows.filter(blocks).flatMap((row) => labelsOf(row.transaction, row)));
    const awaited: Predecessor[] = [];
    for (const row of rows) {
      const blocker = row.blockedBy && !row.leased && !waiting.has(row.blockedBy) && notesOf(row).blocker;
      if (!blocker) continue;
      awaited.push(blocker);
      // After a restart, this is all that says that its stream is being waited for.
      this.#watcher?.mention(blocker, row.stream ?? undefined);
    }
    await this.#wake(awaited);
    const now = runtime.elapsed();
    this.#after = rows.length === PAGE ? rows.at(-1)?.id : undefined;
    this.#notBefore = now + Math.min(REST * (now - startedAt), QUIET_POLLS * timing.pollMs);
    this.#nextAt = this.#after ? now : now + (rows.length > 0 ? BUSY_POLLS : QUIET_POLLS) * timing.pollMs;
  }
}
