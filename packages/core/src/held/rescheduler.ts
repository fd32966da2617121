import type { HeldRow } from '../ports/store-held.ts';
import type { Site } from '../receive/work.ts';
import { paged } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { untilWon } from '../support/records.ts';
import { amend, type Reason } from './row.ts';

/** The other reasons fall due at an expiry, which is a time of day and not a wait. */
const TIMED: readonly Reason[] = ['retrying', 'waiting', 'incomplete', 'staged', 'discarded'];
const SMALLEST_STEP_MS = 2000;
const PAGE = 500;

/** Due times are stored by the wall clock. When that is set back, this moves them back with it, so that waits keep their length. */
export class Rescheduler {
  readonly #site: Site;
  readonly #onMoved: () => void;
  readonly #job: Job;
  /** Steps that are still to be made up for: the time that the clock had reached, and how far back it went. */
  readonly #steps: { from: number; byMs: number }[] = [];
  #last: { now: number; elapsed: number };
  #started = false;

  constructor(site: Site, onMoved: () => void) {
    const { runtime } = site.context;
    this.#site = site;
    this.#onMoved = onMoved;
    this.#last = { now: runtime.now(), elapsed: runtime.elapsed() };
    this.#job = new Job(site.context, () => this.#run());
  }

  /** Call this at each poll. */
  tick(): void {
    const { runtime, timing } = this.#site.context;
    const [last, now, elapsed] = [this.#last, runtime.now(), runtime.elapsed()];
    const byMs = last.now + (elapsed - last.elapsed) - now;
    this.#last = { now, elapsed };
    // Rows that were already due, or whose lease was about to be renewed, lie a little before that time.
    if (byMs >= SMALLEST_STEP_MS) this.#steps.push({ from: Math.max(now, last.now - byMs / 2 - timing.pollMs), byMs });
    if (this.#steps.length > 0 || !this.#started) this.#job.wake();
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  async #run(): Promise<void> {
    const { store, runtime } = this.#site.context;
    const filter = { scope: this.#site.plan.scope, reasons: TIMED };
    if (!this.#started) {
      // A row from the future shows a step that came before this process did.
      const [newest] = await store.heldList(filter, { limit: 1, newestFirst: true });
      const byMs = (newest?.createdAt ?? 0) - runtime.now();
      if (byMs >= SMALLEST_STEP_MS && this.#steps.length === 0)
        this.#steps.push({ from: runtime.now() + byMs / 2, byMs });
      this.#started = true;
    }
    for (let [step] = this.#steps; step; [step] = this.#steps) {
      for await (const page of paged<HeldRow>(PAGE, (last, limit) =>
        store.heldList(filter, { after: last?.id, limit }),
      ))
        await this.#move(page, step);
      this.#steps.shift();
    }
  }

  async #move(page: readonly HeldRow[], { from, byMs }: { from: number; byMs: number }): Promise<void> {
    const { context, plan } = this.#site;
    const isLate = ({ dueAt }: HeldRow): boolean => dueAt !== null && dueAt >= from;
    const ids = page.filter(isLate).map(({ transaction }) => transaction);
    if (ids.length === 0) return;
    await untilWon(async () => {
      const rows = (await context.store.held(plan.scope, ids))
        .filter((row) => isLate(row) && TIMED.includes(row.reason as Reason))
        .map((row) => ({ ...row, dueAt: (row.dueAt as number) - byMs }));
      await context.store.write({
        amend: rows.filter(({ leased }) => !leased).map((row) => amend(context, row, {})),
        renew: rows.filter(({ leased }) => leased),
      });
    });
    this.#onMoved();
  }
}
