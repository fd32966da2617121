import type { Reason } from '../../model/reasons.ts';
import type { Predecessor } from '../../model/wire/fragment.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { type Notes, notesOf } from '../../storage/held-row.ts';
import { fallDue, wake } from '../../storage/leases.ts';
import { Job } from '../../support/job.ts';
import type { SubscriptionContext } from '../context.ts';
import { blocks, labelsOf } from '../gate/blockers.ts';
import type { StreamWatcher } from '../hooks.ts';
import { isWanted, takes } from '../types/takers.ts';

type Needs = Pick<
  SubscriptionContext,
  'poller' | 'report' | 'runtime' | 'store' | 'subscription' | 'timing' | 'typeRecord'
>;

/** The other reasons fall due at an expiry, which is a time of day and not a wait. */
const TIMED: readonly Reason[] = ['waiting', 'discarded', 'retrying', 'incomplete', 'staged'];
const CLOCKS_DIFFER_MS = 2000;
const PAGE = 500;
/** Polls between sweeps: while there are waiters, and while none are known. */
const BUSY_POLLS = 2;
const QUIET_POLLS = 10;
/** After each page it rests for this many times as long as the page took, up to `QUIET_POLLS`. */
const REST = 30;

/**
 * Wakes waiters whose blocker has gone. That is nearly always done as the blocker goes; this finds what a process left
 * undone when it died, what waited for a number that has since been waived, and what waited for a replica like this one. It also brings forward the due times
 * that were stored before the wall clock was set back.
 */
export class Sweeper {
  readonly #context: Needs;
  readonly #watcher: StreamWatcher | undefined;
  readonly #wake: (predecessors: readonly Predecessor[]) => Promise<unknown>;
  readonly #onDue: () => void;
  readonly #job: Job;
  #after: string | undefined;
  #nextAt = 0;
  #notBefore = 0;
  readonly #wasSetBack: () => boolean;

  /** `wake` wakes the waiters of those predecessors that no longer block. */
  constructor(
    context: Needs,
    watcher: StreamWatcher | undefined,
    wake: (predecessors: readonly Predecessor[]) => Promise<unknown>,
    onDue: () => void,
  ) {
    this.#context = context;
    this.#watcher = watcher;
    this.#wake = wake;
    this.#onDue = onDue;
    this.#wasSetBack = context.poller.clock.watchSteps();
    this.#job = new Job(context, () => this.#run());
  }

  /** Call this at each poll. */
  tick(): void {
    if (this.#wasSetBack()) [this.#after, this.#nextAt] = [undefined, 0];
    if (this.#context.runtime.elapsed() >= Math.max(this.#nextAt, this.#notBefore)) this.#job.wake();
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
    const { store, runtime, timing, subscription } = this.#context;
    const startedAt = runtime.elapsed();
    const rows = await store.scan('held', {
      namespace: subscription.namespace,
      reasons: [...TIMED, 'unhandled'],
      after: this.#after,
      limit: PAGE,
    });
    await this.#bringForward(rows.filter(({ reason }) => reason !== 'unhandled'));
    await this.#adopt(rows);
    const waiters = rows.filter(({ reason }) => reason === 'waiting' || reason === 'discarded');
    const waiting = new Set(waiters.filter(blocks).flatMap((row) => labelsOf(row.transaction, row)));
    const awaited: Predecessor[] = [];
    for (const row of waiters) {
      const blocker = row.blockedBy && !row.leased && !waiting.has(row.blockedBy) && notesOf(row).blocker;
      if (!blocker) continue;
      awaited.push(blocker);
      // After a restart, this is all that says that its stream is being waited for.
      if (blocker.kind !== 'line') this.#watcher?.mention(blocker, row.stream ?? undefined);
    }
    await this.#wake(awaited);
    const now = runtime.elapsed();
    this.#after = rows.length === PAGE ? rows.at(-1)?.id : undefined;
    this.#notBefore = now + Math.min(REST * (now - startedAt), QUIET_POLLS * timing.pollMs);
    this.#nextAt = this.#after ? now : now + (rows.length > 0 ? BUSY_POLLS : QUIET_POLLS) * timing.pollMs;
  }

  /** Wakes the rows that were held as `unhandled` for a type that this replica takes, or that is now to be ignored. */
  async #adopt(rows: readonly HeldRow[]): Promise<void> {
    const { store, runtime, subscription, typeRecord } = this.#context;
    const { declaration } = subscription;
    const mayRun = ({ type }: Notes): boolean =>
      !declaration || takes(declaration, type) || !isWanted(typeRecord.value.declarations, type);
    const own = rows.filter((row) => row.reason === 'unhandled' && !row.leased && mayRun(notesOf(row)));
    await wake(store, own, runtime.now());
    if (own.length > 0) this.#onDue();
  }

  /** A row that is due further off than its whole wait starts that wait again. */
  async #bringForward(rows: readonly HeldRow[]): Promise<void> {
    const { store, runtime } = this.#context;
    const now = runtime.now();
    const late = rows.flatMap((row) => {
      if ((row.dueAt ?? 0) <= now + CLOCKS_DIFFER_MS) return [];
      const dueAt = now + this.#waitMs(row);
      return (row.dueAt ?? 0) > dueAt + CLOCKS_DIFFER_MS ? { ...row, dueAt } : [];
    });
    if (late.length === 0) return;
    await store.write({ held: late.map((row) => fallDue(row, row.dueAt)) });
  }

  #waitMs(row: HeldRow): number {
    const { leaseMs, tornMs, stagedMs } = this.#context.timing;
    if (row.leased) return leaseMs;
    const { whole, waitMs } = notesOf(row);
    if (!whole) return row.reason === 'staged' ? stagedMs : tornMs;
    // Rows of the first release have no `waitMs`. Of those, only a retry can be meant to wait long.
    return waitMs ?? (row.reason === 'retrying' ? Number.POSITIVE_INFINITY : 0);
  }
}
