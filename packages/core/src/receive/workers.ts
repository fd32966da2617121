import type { Allowance } from '../environment/sessions.ts';
import { describeError } from '../model/errors.ts';
import type { Session } from '../ports/store.ts';
import { Roster } from '../support/roster.ts';
import { backoff, sleep } from '../support/time.ts';
import type { Breaker } from './breaker.ts';
import type { SubscriptionContext } from './context.ts';
import { Failures } from './failures.ts';
import type { Loader } from './held/loader.ts';
import type { Runner } from './held/runner.ts';
import type { Outcomes } from './outcomes.ts';
import { type Permits, RateLimiter } from './rate-limiter.ts';
import { type AttemptParts, runAttempt, type Turn } from './run-attempt.ts';
import type { Scheduler } from './scheduler.ts';
import type { Settler } from './settler.ts';
import { Timeouts } from './timeouts.ts';
import type { Transaction } from './transaction.ts';

/** What a worker runs next. */
interface Next {
  readonly transactions: Transaction[];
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
  readonly runner: Runner;
  readonly breaker: Breaker;
}

/** Runs a subscription's attempts on up to `concurrency` sessions. */
export class Workers {
  readonly #context: SubscriptionContext;
  readonly #parts: WorkerParts & AttemptParts;
  readonly #sessions: Allowance;
  readonly #limiter: RateLimiter | undefined;
  /** Transactions whose claims wait to share a round trip with the end of the previous attempt. */
  readonly #behindCommits = new Roster<{ transactions: Transaction[]; since: number }>();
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
  #broken: string | undefined;
  #stalls = 0;
  #stopped = false;
  #scheduled = false;
  /** The most workers that there may be in this millisecond. */
  #paced: number | undefined;
  #cancelPause: (() => void) | undefined;

  constructor(context: SubscriptionContext, parts: WorkerParts) {
    const { store, sessions, subscription } = context;
    const failures = new Failures(store, parts.outcomes, this.#outage);
    this.#context = context;
    this.#parts = { ...parts, failures, timeouts: new Timeouts(context, this.#stalled) };
    this.#limit = subscription.concurrency;
    this.#limiter =
      subscription.rateLimit && new RateLimiter(context, subscription.rateLimit, parts.outcomes, this.wake);
    this.#sessions = sessions.forSubscription(subscription.processor.brief ?? false);
  }

  get running(): number {
    return this.#workers + this.#suspects;
  }

  get spare(): boolean {
    return this.#workers < this.#limit && this.#starting === 0 && !this.#paused;
  }

  /** Set once the store has failed several attempts in a row, or an attempt has broken off at a bug. */
  get problem(): string | undefined {
    return this.#outages >= LASTING_OUTAGE && this.#parts.scheduler.size > 0 ? this.#lastOutage : this.#broken;
  }

  readonly wake = (): void => {
    if (this.#context.subscription.batchSize === 0) this.#start();
    else if (!this.#scheduled) {
      // Lets the rest of what has arrived join the batch.
      this.#scheduled = true;
      this.#context.runtime.after(0, () => {
        this.#scheduled = false;
        this.#start();
      });
    }
  };

  /** Starts nothing more. */
  stop(): void {
    this.#stopped = true;
    this.#cancelPause?.();
    this.#limiter?.stop();
    this.#sessions.close();
  }

  /** Call this now and then. It gives other workers what has been waiting behind a slow commit, as of a deferred trigger. */
  review(): void {
    for (const waiting of this.#behindCommits) {
      if (this.#context.runtime.elapsed() - waiting.since < TURN_MS) continue;
      this.#behindCommits.delete(waiting);
      this.#parts.outcomes.requeue(waiting.transactions);
    }
  }

  /** Cuts short what is still running. */
  abort(): void {
    this.#parts.timeouts.close();
  }

  get #paused(): boolean {
    return this.#pauses > 0 || this.#limiter?.resting === true;
  }

  get #mayStart(): boolean {
    return !this.#stopped && !this.#paused && !this.#parts.breaker.resting;
  }

  #start(): void {
    const { scheduler, breaker } = this.#parts;
    const oneAtATime = this.#context.subscription.batchSize > 0 || breaker.probing;
    const wanted = oneAtATime ? Math.min(scheduler.ready, 1) : scheduler.ready;
    while (this.#starting < wanted && this.#workers < this.#limit && this.#mayStart && this.#mayGrow())
      void this.#work();
  }

  /**
   * Lets the workers grow by a quarter each millisecond. A quick handler then gets through a burst on a few sessions, where
   * each commit shares a round trip with the next claim, and a slow one soon has them all.
   */
  #mayGrow(): boolean {
    if (this.#paced === undefined) {
      this.#paced = this.#workers + Math.ceil((this.#workers + 1) / 4);
      this.#context.runtime.after(1, () => {
        this.#paced = undefined;
        this.#start();
      });
    }
    return this.#workers < this.#paced;
  }

  async #work(): Promise<void> {
    const { runtime } = this.#context;
    let starting = 1;
    this.#workers++;
    this.#starting++;
    try {
      await this.#sessions.use((session) => {
        this.#starting -= starting--;
        const until = runtime.elapsed() + TURN_MS;
        return this.#runInTurn(session, (committing) =>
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

  #take(committing: Transaction | undefined): Next | undefined {
    const { scheduler, outcomes, breaker } = this.#parts;
    const { runtime, subscription } = this.#context;
    const { batchSize } = subscription;
    if (this.#workers - this.#starting > this.#limit) return undefined;
    while (this.#mayStart && scheduler.ready > 0) {
      const taken = breaker.probing ? scheduler.takeProbe() : scheduler.take(batchSize, runtime.now());
      const transactions = breaker.admit(taken, (transaction, waitMs, error) =>
        outcomes.hold(transaction, { reason: 'waiting', waitMs, error }),
      );
      const [first] = transactions;
      if (batchSize > 0 && scheduler.ready > 0) this.wake();
      if (first?.suspect) void this.#runSuspect(first);
      else if (first) return { transactions };
    }
    const chained = committing && batchSize === 0 && this.#mayStart && !breaker.tripped && !this.#limiter;
    const successor = chained && scheduler.takeSuccessor(committing);
    return successor ? { transactions: [successor], successor: true } : undefined;
  }

  /** Runs attempts on one session, each starting as the one before ends. `take` is told whose commit is about to go out. */
  async #runInTurn(session: Session, take: (committing?: Transaction) => Next | undefined): Promise<void> {
    let previous: Promise<unknown> | undefined;
    const unfinished = new Set<Promise<unknown>>();
    for (let next = take(); next; ) {
      const { transactions, successor }: Next = next;
      const stalls = this.#stalls;
      next = await new Promise<Next | undefined>((goOn) => {
        const beforeEnd = (commits: boolean): void => {
          if (commits) this.#recoverFromStall(stalls);
          goOn(take(commits ? transactions[0] : undefined));
        };
        const turn = { session, transactions, mustYield: this.#mustYield, beforeEnd };
        const ended = (error?: unknown): void => {
          unfinished.delete(attempt);
          if (error) this.#broken = describeError(error);
          if (error) this.#context.report(error);
          if (!this.#cancelPause) this.#outages = 0;
          goOn(undefined);
        };
        const running =
          this.#limiter || transactions.some(({ needsPreparing }) => needsPreparing)
            ? this.#prepareAndRun(turn)
            : runAttempt(this.#context, this.#parts, {
                ...turn,
                mayRun: this.#condition(transactions, successor, previous),
              });
        const attempt = running.then(ended, ended);
        unfinished.add(attempt);
        previous = attempt;
      });
    }
    await Promise.all(unfinished);
  }

  /** For a claim that goes out with the end of the `previous` attempt: whether its transactions are still to run afterwards. */
  #condition(
    transactions: Transaction[],
    successor: true | undefined,
    previous: Promise<unknown> | undefined,
  ): Turn['mayRun'] {
    if (!previous) return undefined;
    if (successor) return () => previous.then(() => this.#parts.scheduler.confirm(transactions[0] as Transaction));
    const waiting = { transactions, since: this.#context.runtime.elapsed() };
    this.#behindCommits.add(waiting);
    return () => this.#behindCommits.delete(waiting);
  }

  /** For transactions that need a permit, whose start must be on record, or whose messages are not yet in memory. */
  async #prepareAndRun(turn: Turn): Promise<void> {
    const { loader, runner, outcomes } = this.#parts;
    const unload = await loader.makeRoom(turn.transactions);
    let transactions = turn.transactions;
    let permits: Permits | undefined;
    try {
      if (await runner.recordStart(transactions)) {
        transactions = await loader.loadForAttempt(transactions);
        permits = await this.#limiter?.admit(transactions);
        if (permits) transactions = permits.transactions;
      } else {
        outcomes.changedHands(transactions);
        transactions = [];
      }
    } catch (error) {
      unload();
      return this.#outage(transactions, error);
    }
    const beforeEnd = (commits: boolean): void => {
      permits?.returnUnused();
      turn.beforeEnd(commits);
    };
    const prepared = { ...turn, transactions, beforeEnd, onChosen: permits?.use };
    if (transactions.length > 0) await runAttempt(this.#context, this.#parts, prepared).finally(unload);
    else {
      unload();
      turn.beforeEnd(false);
    }
    permits?.returnUnused();
  }

  #recoverFromStall(stallsBefore: number): void {
    const { concurrency } = this.#context.subscription;
    if (this.#limit === concurrency || this.#stalls > stallsBefore || this.#parts.timeouts.stalled) return;
    this.#limit = Math.min(concurrency, 2 * this.#limit);
    this.wake();
  }

  /** Handlers that block the event loop cannot run side by side anyway, and would only leave each other's transactions idle. */
  readonly #stalled = (): void => {
    this.#stalls++;
    this.#limit = 1;
  };

  readonly #mustYield = (): boolean => {
    if (this.#workers < 2 || !this.#parts.timeouts.stalled) return false;
    this.#stalled();
    return true;
  };

  readonly #outage = (transactions: readonly Transaction[], error: unknown): void => {
    const { runtime, report } = this.#context;
    if (!this.#stopped) report(error);
    this.#lastOutage = describeError(error);
    if (!this.#cancelPause && !this.#stopped) {
      this.#pauses++;
      this.#cancelPause = runtime.after(backoff(++this.#outages, 50, 2000, runtime), () => {
        this.#cancelPause = undefined;
        this.#pauses--;
        this.wake();
      });
    }
    this.#parts.outcomes.requeue(transactions);
  };

  /**
   * A process died while this transaction's handler was running, among others. Suspects run one at a time, so that the next
   * death names one. That one then runs with no other handler beside it, and only those deaths count against it.
   */
  async #runSuspect(transaction: Transaction): Promise<void> {
    const { suspects, runtime } = this.#context;
    const release = await suspects.acquire();
    const alone = transaction.notes.crashes ? 1 : 0;
    this.#suspects++;
    this.#pauses += alone;
    try {
      while (alone && this.#workers > 0) await sleep(5, undefined, runtime);
      const queue = [{ transactions: [transaction] }];
      if (!this.#stopped) await this.#sessions.use((session) => this.#runInTurn(session, () => queue.pop()));
      // Until it is settled its row says that it is running, and it would be blamed if the next suspect killed the process.
      while (!this.#stopped && this.#parts.scheduler.stateOf(transaction) === 'committed')
        await sleep(5, undefined, runtime);
    } catch (error) {
      this.#outage([transaction], error);
    } finally {
      this.#suspects--;
      this.#pauses -= alone;
      release();
      this.wake();
    }
  }
}
