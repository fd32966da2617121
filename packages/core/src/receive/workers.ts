import type { Allowance } from '../environment/sessions.ts';
import { describeError } from '../model/errors.ts';
import type { Session } from '../ports/store.ts';
import { Roster } from '../support/roster.ts';
import { backoff, sleep } from '../support/time.ts';
import { Attempt, type AttemptParts, type Ending } from './attempt.ts';
import type { Breaker } from './breaker.ts';
import type { Loader } from './held/loader.ts';
import { recordStart } from './held/starts.ts';
import type { Outcomes } from './outcomes.ts';
import type { Scheduler } from './scheduler.ts';
import type { Settler } from './settler.ts';
import { Timeouts } from './timeouts.ts';
import type { Site, Work } from './work.ts';

/** What a worker runs next. */
interface Turn {
  readonly works: Work[];
  /** It follows the worker's previous transaction. Its claim goes out with that commit, and stands only if that does. */
  readonly successor?: true;
}

/** How long a worker keeps a session that others may be waiting for. */
const TURN_MS = 250;
const LASTING_OUTAGE = 4;

export interface WorkerParts {
  readonly scheduler: Scheduler;
  readonly outcomes: Outcomes;
  readonly settler: Settler;
  readonly loader: Loader;
  readonly breaker: Breaker;
}

/** Runs a subscription's attempts on up to `concurrency` sessions. */
export class Workers {
  readonly #site: Site;
  readonly #parts: WorkerParts;
  readonly #attemptParts: AttemptParts;
  readonly #timeouts: Timeouts;
  readonly #sessions: Allowance;
  /** Transactions whose claims share a round trip with the end of the previous attempt. */
  readonly #behindEndings = new Roster<{ works: Work[]; since: number }>();
  /** Falls to 1 when handlers block the event loop, and climbs back as they stop. */
  #limit: number;
  #workers = 0;
  /** Workers that are waiting for a session. */
  #starting = 0;
  /** Reasons not to start anything: an outage, or a suspect that runs by itself. */
  #pauses = 0;
  #suspects = 0;
  #outages = 0;
  #lastOutage = '';
  #stalls = 0;
  #stopped = false;
  #scheduled = false;
  #cancelPause: (() => void) | undefined;

  constructor(site: Site, parts: WorkerParts) {
    const { outcomes, settler } = parts;
    this.#site = site;
    this.#parts = parts;
    this.#limit = site.plan.concurrency;
    this.#sessions = site.context.sessions.forSubscription(site.plan.processor.brief ?? false);
    const timeouts = new Timeouts(site, this.#stalled);
    this.#timeouts = timeouts;
    this.#attemptParts = { outcomes, settler, timeouts, onOutage: this.#outage, mustYield: this.#mustYield };
  }

  get running(): number {
    return this.#workers + this.#suspects;
  }

  get spare(): boolean {
    return this.#workers < this.#limit && this.#starting === 0 && this.#pauses === 0;
  }

  /** Set once the store has failed several attempts in a row. */
  get problem(): string | undefined {
    return this.#outages >= LASTING_OUTAGE && this.#parts.scheduler.size > 0 ? this.#lastOutage : undefined;
  }

  readonly wake = (): void => {
    if (this.#site.plan.batchSize === 0) this.#start();
    else if (!this.#scheduled) {
      // Lets the rest of what has arrived join the batch.
      this.#scheduled = true;
      this.#site.context.runtime.after(0, () => {
        this.#scheduled = false;
        this.#start();
      });
    }
  };

  /** Starts nothing more. */
  stop(): void {
    this.#stopped = true;
    this.#cancelPause?.();
    this.#sessions.close();
  }

  /** Call this now and then. It gives other workers what has been waiting behind a slow commit, as of a deferred trigger. */
  review(): void {
    for (const queued of this.#behindEndings) {
      if (this.#site.context.runtime.elapsed() - queued.since < TURN_MS) continue;
      this.#behindEndings.delete(queued);
      this.#parts.outcomes.requeue(queued.works);
    }
  }

  /** Cuts short what is still running. */
  abort(): void {
    this.#timeouts.close();
  }

  get #mayStart(): boolean {
    return !this.#stopped && this.#pauses === 0 && !this.#parts.breaker.resting;
  }

  #start(): void {
    const { scheduler, breaker } = this.#parts;
    const oneAtATime = this.#site.plan.batchSize > 0 || breaker.probing;
    const wanted = oneAtATime ? Math.min(scheduler.ready, 1) : scheduler.ready;
    while (this.#starting < wanted && this.#workers < this.#limit && this.#mayStart) void this.#work();
  }

  async #work(): Promise<void> {
    const { runtime } = this.#site.context;
    let starting = 1;
    this.#workers++;
    this.#starting++;
    try {
      await this.#sessions.use((session) => {
        this.#starting -= starting--;
        const until = runtime.elapsed() + TURN_MS;
        return this.#runTurns(session, (committing) =>
          runtime.elapsed() < until ? this.#take(committing) : undefined,
        );
      });
    } catch (error) {
      this.#outage([], error);
    }
    this.#starting -= starting;
    this.#workers--;
    this.wake();
  }

  #take(committing: Work | undefined): Turn | undefined {
    const { scheduler, outcomes, breaker } = this.#parts;
    const { context, plan } = this.#site;
    if (this.#workers - this.#starting > this.#limit) return undefined;
    while (this.#mayStart && scheduler.ready > 0) {
      const taken = breaker.probing
        ? scheduler.takeProbe()
        : (scheduler.take(plan.batchSize, context.runtime.now()) as Work[]);
      const works = breaker.admit(taken, (work, waitMs, error) =>
        outcomes.hold(work, { reason: 'waiting', waitMs, error }),
      );
      const [first] = works;
      if (plan.batchSize > 0 && scheduler.ready > 0) this.wake();
      if (first?.suspect) void this.#runSuspect(first);
      else if (first) return { works };
    }
    const chained = committing && plan.batchSize === 0 && this.#mayStart && !breaker.tripped;
    const successor = chained && scheduler.takeSuccessor(committing);
    return successor ? { works: [successor], successor: true } : undefined;
  }

  /** Runs attempts one after another. `next` is told whose commit is about to go out. */
  async #runTurns(session: Session, next: (committing?: Work) => Turn | undefined): Promise<void> {
    const unfinished = new Set<Promise<void>>();
    let ended: Promise<void> | undefined;
    for (let turn = next(); turn; ) {
      const stalls = this.#stalls;
      const ending = await this.#attempt(session, turn, ended);
      if (ending?.commits) this.#recoverFromStall(stalls);
      turn = ending && next(ending.commits ? turn.works[0] : undefined);
      // Not awaited, so that the next claim leaves with it.
      const running = ending?.run().then(() => {
        unfinished.delete(running as Promise<void>);
        if (!this.#cancelPause) this.#outages = 0;
      });
      if (running) unfinished.add(running);
      ended = running;
    }
    await Promise.all(unfinished);
  }

  #attempt(session: Session, turn: Turn, previous: Promise<void> | undefined): Promise<Ending | undefined> {
    const { works, successor } = turn;
    if (works.some(({ needsPreparing }) => needsPreparing)) return this.#attemptHeld(session, works);
    const confirm = async (): Promise<boolean> => {
      await previous;
      return this.#parts.scheduler.confirm(works[0] as Work);
    };
    const attempt = new Attempt(this.#site, this.#attemptParts, session, works);
    if (successor || !previous) return attempt.run(successor && confirm);
    const queued = { works, since: this.#site.context.runtime.elapsed() };
    this.#behindEndings.add(queued);
    return attempt.run(() => this.#behindEndings.delete(queued));
  }

  /** For held transactions whose start must be on record, or whose messages are not yet in memory. */
  async #attemptHeld(session: Session, given: Work[]): Promise<Ending | undefined> {
    const { loader, outcomes } = this.#parts;
    const unload = await loader.makeRoom(given);
    let ending: Ending | undefined;
    let works = given;
    try {
      if (await recordStart(this.#site.context, works)) works = await loader.loadForAttempt(works);
      else outcomes.changedHands(works.splice(0));
      ending = works.length > 0 ? await new Attempt(this.#site, this.#attemptParts, session, works).run() : NO_ENDING;
    } catch (error) {
      this.#outage(works, error);
    }
    if (!ending) return void unload();
    const { commits, run } = ending;
    return { commits, run: () => run().finally(unload) };
  }

  #recoverFromStall(stallsBefore: number): void {
    if (this.#limit === this.#site.plan.concurrency || this.#stalls > stallsBefore || this.#timeouts.stalled) return;
    this.#limit = Math.min(this.#site.plan.concurrency, 2 * this.#limit);
    this.wake();
  }

  /** Handlers that block the event loop gain nothing from each other's company, and leave each other's transactions idle. */
  readonly #stalled = (): void => {
    this.#stalls++;
    this.#limit = 1;
  };

  readonly #mustYield = (): boolean => {
    if (this.#workers < 2 || !this.#timeouts.stalled) return false;
    this.#stalled();
    return true;
  };

  readonly #outage = (works: readonly Work[], error: unknown): void => {
    const { context } = this.#site;
    if (!this.#stopped) context.report(error);
    this.#lastOutage = describeError(error);
    if (!this.#cancelPause && !this.#stopped) {
      this.#pauses++;
      this.#cancelPause = context.runtime.after(backoff(++this.#outages, 50, 2000, context.runtime), () => {
        this.#cancelPause = undefined;
        this.#pauses--;
        this.wake();
      });
    }
    this.#parts.outcomes.requeue(works);
  };

  /**
   * A process died while this transaction's handler was running, among others. Suspects run one at a time, so the next
   * death names one. That one then runs with no neighbours at all, and only those deaths count against it.
   */
  async #runSuspect(work: Work): Promise<void> {
    const { context } = this.#site;
    const release = await context.suspects.acquire();
    const alone = work.notes.crashes ? 1 : 0;
    this.#suspects++;
    this.#pauses += alone;
    try {
      while (alone && this.#workers > 0) await sleep(5, undefined, context.runtime);
      const queue = [{ works: [work] }];
      if (!this.#stopped) await this.#sessions.use((session) => this.#runTurns(session, () => queue.pop()));
    } catch (error) {
      this.#outage([work], error);
    } finally {
      this.#suspects--;
      this.#pauses -= alone;
      release();
      this.wake();
    }
  }
}

const NO_ENDING: Ending = { commits: false, run: async () => {} };
