import { observeLatency } from '../environment/counters.ts';
import { describeError, hasCode, PermanentError } from '../model/errors.ts';
import type { Predecessor } from '../model/wire/slice.ts';
import { inCleanContext } from '../support/clean-context.ts';
import { Job } from '../support/job.ts';
import { backoff, raceDelayMs, sleep } from '../support/time.ts';
import type { Breaker } from './breaker.ts';
import { findBlockers, labelOf } from './gate/blockers.ts';
import type { Verdict } from './gate/gate.ts';
import type { Holder } from './held/holder.ts';
import type { Scheduler } from './scheduler.ts';
import type { Settler } from './settler.ts';
import { countDuplicate, Detour, eventOf, Hold, type Outcome, type Site, type Work } from './work.ts';

const MAX_BACKOFF_MS = 300_000;
/** A transaction that loses this many races in a row is taken to have failed. A batch is split much sooner. */
const MOST_RACES = 50;
const MOST_BATCH_RACES = 3;

export interface OutcomeParts {
  readonly scheduler: Scheduler;
  readonly holder: Holder;
  readonly settler: Settler;
  readonly breaker: Breaker;
}

/** Decides what happens next to a transaction in hand, from how its claim or its attempt went. */
export class Outcomes {
  readonly #site: Site;
  readonly #scheduler: Scheduler;
  readonly #holder: Holder;
  readonly #settler: Settler;
  readonly #breaker: Breaker;
  readonly #checker: Job;
  #unchecked: Work[] = [];
  /** Steps in progress outside any transaction. */
  detours = 0;

  constructor(site: Site, { scheduler, holder, settler, breaker }: OutcomeParts) {
    this.#site = site;
    this.#scheduler = scheduler;
    this.#holder = holder;
    this.#settler = settler;
    this.#breaker = breaker;
    this.#checker = new Job(site.context, () => this.#checkPredecessors());
  }

  /** Asks the store about its predecessors, and then queues it or holds it. */
  check(work: Work): void {
    this.#unchecked.push(work);
    this.#checker.wakeIn(0);
  }

  refused(work: Work, verdict: Exclude<Verdict, 'start' | 'discard'>): void {
    if (verdict === 'gap') this.check(work);
    else if (verdict === 'expired')
      this.hold(work, { reason: 'expired', error: `It expired at ${timeText(work.seal.expiresAt)}.` });
    else if (verdict === 'maybe-duplicate') {
      this.hold(work, {
        reason: 'maybe-duplicate',
        error: 'It has no id, was redelivered, and equals a message that was already handled.',
      });
    } else {
      if (verdict !== 'stale') countDuplicate(this.#site, work, work.seal.count);
      if (verdict === 'duplicate') this.#settler.add(work, false);
      else this.#letGo(work, verdict);
    }
  }

  busy(works: readonly Work[]): void {
    const { events, timing } = this.#site.context;
    const [work] = works;
    if (!work || works.length > 1) {
      this.#split(works);
      return;
    }
    events.emit('busy', eventOf(this.#site, work));
    // The other worker may yet roll back or die, so this copy is kept until that is known.
    this.hold(work, {
      reason: 'waiting',
      error: 'Another worker has it open.',
      waitMs: Math.ceil(timing.pollMs / 2),
    });
  }

  committed(works: readonly Work[], handled: number, durable: boolean): void {
    const { context, plan } = this.#site;
    const { name } = plan.destination;
    const counts = context.counters.of(name);
    const now = context.runtime.now();
    counts.handled += handled;
    for (const work of works) {
      const { sentAt } = work;
      if (sentAt !== undefined) observeLatency(counts, now - sentAt);
      if (work.notes.path && !work.discarded) context.counters.path(name, work.notes.path).first += work.seal.count;
      if (handled > 0) this.#breaker.succeeded(work);
      this.#settler.add(work, durable);
    }
  }

  /** Only some of the handler's work committed. `claimed` lists the ids that the claim had inserted. */
  torn(works: readonly Work[], cause: Error, claimed: readonly string[]): void {
    const error = describeError(cause);
    for (const [index, work] of works.entries()) {
      work.notes.applied = error;
      this.hold(work, { reason: 'torn', error, unclaim: index === 0 ? claimed : [] });
    }
  }

  /** The store refused the attempt because of a concurrent transaction. That is nobody's fault, so it soon runs again. */
  lostRace(works: readonly Work[], error: unknown): void {
    const { runtime } = this.#site.context;
    const [first] = works as [Work];
    if (++first.races > (works.length > 1 ? MOST_BATCH_RACES : MOST_RACES)) {
      first.races = 0;
      this.failed(works, error);
      return;
    }
    this.detours++;
    void sleep(raceDelayMs(first.races, runtime), undefined, runtime).then(() => {
      this.detours--;
      this.requeue(works);
    });
  }

  /** One of their held rows is no longer this process's to run. */
  changedHands(works: readonly Work[]): void {
    if (works.length > 1) this.#split(works);
    else this.refused(works[0] as Work, 'stale');
  }

  /** The attempt rolled back, and the store was there to say so. */
  failed(works: readonly Work[], error: unknown): void {
    if (works.length > 1) this.#split(works);
    else if (error instanceof Hold) this.hold(works[0] as Work, error.outcome);
    else if (error instanceof Detour) this.#detour(works[0] as Work, error);
    else this.#spendAttempt(works[0] as Work, error);
  }

  requeue(works: readonly Work[]): void {
    for (const work of works) this.#scheduler.queue(work);
  }

  /** Holds it, and with it everything in hand that waits for it. */
  hold(work: Work, outcome: Outcome): void {
    if (work.state === 'gone') return;
    if (outcome.reason === 'expired') this.#scheduler.remove(work);
    const evicted = outcome.reason === 'expired' ? [] : this.#scheduler.evict(work);
    this.#holder.hold(work, outcome);
    for (const { follower, leader } of evicted) {
      this.#holder.hold(follower, {
        reason: 'waiting',
        blocker: blockerFor(follower, leader),
      });
    }
  }

  /** Moves one that waits for another in hand, with its own followers, to wait in the store. */
  putAside(work: Work): void {
    const [leader] = work.state === 'blocked' ? (work.waitingFor ?? []) : [];
    if (leader) this.hold(work, { reason: 'waiting', blocker: blockerFor(work, leader) });
  }

  stop(): Promise<void> {
    return this.#checker.stop();
  }

  #letGo(work: Work, verdict: 'copy' | 'stale'): void {
    this.#scheduler.remove(work);
    // A copy with no number was refused for a held row, which may be incomplete and need these very parts.
    if (verdict === 'copy' && !work.seal.stream && work.seal.count > 1)
      this.#holder.hold(work, { reason: 'waiting', waitMs: 0 });
    else work.acknowledge();
  }

  #split(works: readonly Work[]): void {
    for (const work of works) work.alone = true;
    this.requeue(works);
  }

  async #detour(work: Work, { step }: Detour): Promise<void> {
    this.detours++;
    try {
      await inCleanContext(step);
      this.#scheduler.queue(work);
    } catch (error) {
      const { context } = this.#site;
      const outage = hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN');
      this.failed([work], outage ? new Hold({ reason: 'waiting', waitMs: context.timing.pollMs }) : error);
    } finally {
      this.detours--;
    }
  }

  #spendAttempt(work: Work, error: unknown): void {
    const { context, plan } = this.#site;
    const attempts = (work.notes.attempts ?? 0) + 1;
    const text = describeError(error);
    work.notes.crashes = undefined;
    work.notes.type = work.type || undefined;
    context.counters.of(plan.destination.name).failures++;
    const permanent = error instanceof PermanentError;
    const outageWaitMs = permanent ? undefined : this.#breaker.failed(work, text);
    if (outageWaitMs === undefined) work.notes.attempts = attempts;
    const final = permanent || (outageWaitMs === undefined && attempts >= plan.maxAttempts);
    const waitMs = final ? undefined : (outageWaitMs ?? this.#backoffMs(attempts));
    this.hold(work, { reason: final ? 'failed' : 'retrying', error: text, waitMs });
  }

  #backoffMs(attempts: number): number {
    const { context, plan } = this.#site;
    if (typeof plan.backoffMs === 'number')
      return backoff(attempts, plan.backoffMs, Math.max(plan.backoffMs, MAX_BACKOFF_MS), context.runtime);
    try {
      const delayMs = Math.ceil(plan.backoffMs(attempts));
      if (Number.isSafeInteger(delayMs) && delayMs >= 0) return delayMs;
      throw new Error(`backoffMs must return 0 or more, and returned ${delayMs}.`);
    } catch (error) {
      context.report(error);
      return context.timing.pollMs;
    }
  }

  async #checkPredecessors(): Promise<void> {
    const works = [...this.#unchecked];
    const elsewhere = works.flatMap(({ after }) => after.filter((predecessor) => !this.#scheduler.find(predecessor)));
    const { blocking, cleared } = await findBlockers(this.#site, elsewhere, (id) => this.#holder.has(id));
    this.#unchecked = this.#unchecked.slice(works.length);
    const blocked: [Work, Predecessor][] = [];
    for (const work of works) {
      if (cleared.size > 0) work.after = work.after.filter((predecessor) => !cleared.has(labelOf(predecessor)));
      const blocker = work.after.find(
        (predecessor) => blocking.has(labelOf(predecessor)) && !this.#scheduler.find(predecessor),
      );
      if (blocker) blocked.push([work, blocker]);
      else this.#scheduler.queue(work);
    }
    // Last, so that those which wait for these have been queued behind them and go into the store with them.
    for (const [work, blocker] of blocked) this.hold(work, { reason: 'waiting', blocker });
  }
}

/** The predecessor by which `follower` knows `leader`. */
function blockerFor(follower: Work, leader: Work): Predecessor | undefined {
  return follower.after.find(({ id, stream, number }) =>
    id ? id === leader.id : stream === leader.seal.stream && number === leader.seal.number,
  );
}

const timeText = (time: number | undefined): string => new Date(time ?? 0).toISOString();
