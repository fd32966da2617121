import { observeLatency } from '../environment/counters.ts';
import { detailsOf, short } from '../model/error-detail.ts';
import { asError, describeError, hasCode, PermanentError, RetryLater } from '../model/errors.ts';
import type { Predecessor } from '../model/wire/fragment.ts';
import type { Notes } from '../storage/held-row.ts';
import { inCleanContext } from '../support/clean-context.ts';
import { backoff, raceDelayMs, sleep } from '../support/time.ts';
import type { Breaker } from './breaker.ts';
import { countDuplicate, eventOf, type SubscriptionContext } from './context.ts';
import type { Checker } from './gate/checker.ts';
import type { Refused } from './gate/gate.ts';
import type { Holder } from './held/holder.ts';
import type { Scheduler } from './scheduler.ts';
import type { Selection } from './selection.ts';
import type { Settler } from './settler.ts';
import { Detour, Hold, type Outcome, type Transaction } from './transaction.ts';

const MAX_BACKOFF_MS = 300_000;
/** A transaction that loses this many races in a row is taken to have failed. A batch is split much sooner. */
const MOST_RACES = 50;
const MOST_BATCH_RACES = 3;
const ON_FAILURE_TRIES = 10;
const KEPT_FAILURES = 5;
const FAILURE_LENGTH = 200;

export interface OutcomeParts {
  readonly scheduler: Scheduler;
  readonly holder: Holder;
  readonly settler: Settler;
  readonly breaker: Breaker;
  readonly checker: Checker;
}

/** Decides what happens next to a transaction in hand, from how its claim or its attempt went. */
export class Outcomes {
  readonly #context: SubscriptionContext;
  readonly #scheduler: Scheduler;
  readonly #holder: Holder;
  readonly #settler: Settler;
  readonly #breaker: Breaker;
  readonly #checker: Checker;
  /** Steps in progress outside any transaction. */
  detours = 0;

  constructor(context: SubscriptionContext, { scheduler, holder, settler, breaker, checker }: OutcomeParts) {
    this.#context = context;
    this.#scheduler = scheduler;
    this.#holder = holder;
    this.#settler = settler;
    this.#breaker = breaker;
    this.#checker = checker;
  }

  readonly refused = (transaction: Transaction, verdict: Refused): void => {
    if (verdict === 'gap') this.#checker.check(transaction);
    else if (verdict === 'expired')
      this.hold(transaction, {
        reason: 'expired',
        error: `It expired at ${timeText(transaction.commitRecord.expiresAt)}.`,
      });
    else if (verdict === 'maybe-duplicate') {
      this.hold(transaction, {
        reason: 'maybe-duplicate',
        error: 'It has no id, was redelivered, and equals a message that was already handled.',
      });
    } else {
      if (verdict !== 'stale' && !transaction.isCarried)
        countDuplicate(this.#context, transaction, transaction.commitRecord.count);
      if (verdict === 'duplicate')
        void this.#settler.settle([transaction], false).then((durable) => durable && transaction.acknowledge());
      else this.#letGo(transaction, verdict);
    }
  };

  busy(transactions: readonly Transaction[]): void {
    const { events, timing } = this.#context;
    const [transaction] = transactions;
    if (!transaction || transactions.length > 1) {
      this.#split(transactions);
      return;
    }
    events.emit('busy', eventOf(this.#context, transaction));
    // The other worker has let its lease lapse or its delivery return. If this is what stalls it, it may also be what kills it.
    if (transaction.watched) transaction.notes.crashes ??= 0;
    // The other worker may yet roll back or die, so this copy is kept until that is known.
    this.hold(transaction, {
      reason: 'waiting',
      error: 'Another worker has it open.',
      waitMs: Math.ceil(timing.pollMs / 2),
    });
  }

  committed(transactions: readonly Transaction[], { handled, ignored, discarded }: Selection): void {
    const { runtime, counters, subscription } = this.#context;
    const { name } = subscription.destination;
    const counts = counters.of(name);
    const now = runtime.now();
    counts.handled += handled;
    counts.ignored += ignored;
    counts.discarded += discarded;
    for (const transaction of transactions) {
      const { sentAt } = transaction;
      if (sentAt !== undefined) observeLatency(counts, now - sentAt);
      if (transaction.notes.path && !transaction.discarded)
        counters.path(name, transaction.notes.path).first += transaction.count;
      if (handled > 0) this.#breaker.succeeded(transaction);
    }
  }

  /** Only some of the handler's work committed. `claimed` lists the ids that the claim had inserted. */
  torn(transactions: readonly Transaction[], cause: Error, claimed: readonly string[]): void {
    const error = describeError(cause);
    for (const [index, transaction] of transactions.entries()) {
      transaction.notes.applied = error;
      this.#noteFailure(transaction, cause);
      this.#keepForLog(transaction, cause);
      this.hold(transaction, { reason: 'torn', error, unclaim: index === 0 ? claimed : [] });
    }
  }

  /**
   * The store refused the attempt because of a concurrent transaction. That is nobody's fault, so it soon runs again. If it is
   * known to have been `overtaken` by one that committed, work is getting done, and it may lose any number of times.
   */
  lostRace(transactions: readonly Transaction[], error: unknown, overtaken = false): void {
    const { runtime } = this.#context;
    const [first] = transactions as [Transaction];
    if (overtaken && transactions.length === 1) first.races = Math.min(first.races, MOST_RACES / 2);
    if (++first.races > (transactions.length > 1 ? MOST_BATCH_RACES : MOST_RACES)) {
      first.races = 0;
      this.failed(transactions, error);
      return;
    }
    this.detours++;
    void sleep(raceDelayMs(first.races, runtime), undefined, runtime).then(() => {
      this.detours--;
      this.requeue(transactions);
    });
  }

  /** One of their held rows is no longer this process's to run. */
  changedHands(transactions: readonly Transaction[]): void {
    if (transactions.length > 1) this.#split(transactions);
    else this.refused(transactions[0] as Transaction, 'stale');
  }

  /** The attempt rolled back, and the store was there to say so. */
  failed(transactions: readonly Transaction[], error: unknown): void {
    if (transactions.length > 1) this.#split(transactions);
    else if (error instanceof Hold) this.hold(transactions[0] as Transaction, error.outcome);
    else if (error instanceof Detour) this.#detour(transactions[0] as Transaction, error);
    else if (error instanceof RetryLater) this.#putOff(transactions[0] as Transaction, error);
    else if (transactions[0]?.notes.givingUp) this.#failedToGiveUp(transactions[0], error);
    else this.#spendAttempt(transactions[0] as Transaction, error);
  }

  requeue(transactions: readonly Transaction[]): void {
    for (const transaction of transactions) this.#scheduler.queue(transaction);
  }

  /** Holds it, and with it everything in hand that waits for it. */
  hold(transaction: Transaction, outcome: Outcome): void {
    if (this.#scheduler.stateOf(transaction) === 'gone') return;
    if (outcome.reason === 'expired') this.#scheduler.remove(transaction);
    const evicted = outcome.reason === 'expired' ? [] : this.#scheduler.evict(transaction);
    this.#holder.hold(transaction, outcome);
    for (const { follower, leader } of evicted) {
      this.#holder.hold(follower, { reason: 'waiting', blocker: blockerFor(follower, leader) });
    }
  }

  /** Moves one that waits for another in hand, with its own followers, to wait in the store. */
  putAside(transaction: Transaction): void {
    const leader = this.#scheduler.leaderOf(transaction);
    if (leader) this.hold(transaction, { reason: 'waiting', blocker: blockerFor(transaction, leader) });
  }

  /** Holds it as `failed`, by way of `onFailure` if there is one. */
  giveUp(transaction: Transaction, thrown: unknown): void {
    const { subscription, runtime, lastErrors } = this.#context;
    const error = describeError(thrown);
    this.#keepForLog(transaction, thrown);
    if (!subscription.onFailure || transaction.notes.givingUp) {
      this.hold(transaction, { reason: 'failed', error });
      return;
    }
    const givingUp = { id: runtime.uuid(), name: asError(thrown).name, error, tries: 0 };
    lastErrors.keep(givingUp.id, asError(thrown));
    this.hold(transaction, {
      reason: 'waiting',
      error,
      waitMs: 0,
      notes: { inSteps: true, givingUp, crashes: undefined },
    });
  }

  #letGo(transaction: Transaction, verdict: 'copy' | 'stale'): void {
    this.#scheduler.remove(transaction);
    // A copy with no number was refused for a held row, which may be incomplete and need these very parts.
    if (verdict === 'copy' && !transaction.commitRecord.stream && transaction.commitRecord.count > 1)
      this.#holder.hold(transaction, { reason: 'waiting', waitMs: 0 });
    else transaction.acknowledge();
  }

  #split(transactions: readonly Transaction[]): void {
    for (const transaction of transactions) transaction.alone = true;
    this.requeue(transactions);
  }

  async #detour(transaction: Transaction, { step }: Detour): Promise<void> {
    this.detours++;
    try {
      await inCleanContext(step);
      this.#scheduler.queue(transaction);
    } catch (error) {
      const { timing } = this.#context;
      const outage = hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN');
      this.failed([transaction], outage ? new Hold({ reason: 'waiting', waitMs: timing.pollMs }) : error);
    } finally {
      this.detours--;
    }
  }

  #spendAttempt(transaction: Transaction, error: unknown): void {
    const { counters, subscription } = this.#context;
    const attempts = (transaction.notes.attempts ?? 0) + 1;
    const text = describeError(error);
    this.#noteFailure(transaction, error);
    transaction.notes.crashes = undefined;
    transaction.notes.type = transaction.type || undefined;
    counters.of(subscription.destination.name).failures++;
    const permanent = error instanceof PermanentError;
    const outageWaitMs = permanent ? undefined : this.#breaker.failed(transaction, text);
    if (outageWaitMs === undefined) transaction.notes.attempts = attempts;
    const final = permanent || (outageWaitMs === undefined && attempts >= subscription.maxAttempts);
    if (final) this.giveUp(transaction, error);
    else
      this.hold(transaction, {
        reason: 'retrying',
        error: text,
        waitMs: outageWaitMs ?? this.#backoffMs(attempts, error),
      });
  }

  /** A handler that keeps asking for no wait at all would otherwise keep the store busy for ever. */
  #putOff(transaction: Transaction, error: RetryLater): void {
    const { runtime, timing } = this.#context;
    const putOff = (transaction.notes.putOff ?? 0) + 1;
    const waitMs = Math.max(error.afterMs, backoff(putOff, 5, timing.pollMs, runtime));
    this.hold(transaction, { reason: 'retrying', error: describeError(error), waitMs, notes: { putOff } });
  }

  #failedToGiveUp(transaction: Transaction, thrown: unknown): void {
    const givingUp = transaction.notes.givingUp as NonNullable<Notes['givingUp']>;
    const error = `${givingUp.error} Then onFailure failed: ${describeError(thrown)}`;
    const waitMs = backoff(++givingUp.tries, 200, MAX_BACKOFF_MS, this.#context.runtime);
    const final = givingUp.tries >= ON_FAILURE_TRIES || thrown instanceof PermanentError;
    this.#noteFailure(transaction, thrown);
    if (final) this.#keepForLog(transaction, thrown);
    this.hold(transaction, final ? { reason: 'failed', error } : { reason: 'retrying', error, waitMs });
  }

  #noteFailure({ notes }: Transaction, thrown: unknown): void {
    const failure = { at: this.#context.runtime.now(), error: short(describeError(thrown), FAILURE_LENGTH) };
    notes.failures = [...(notes.failures ?? []), failure].slice(-KEPT_FAILURES);
    notes.errors = detailsOf(thrown);
  }

  #keepForLog({ id }: Transaction, thrown: unknown): void {
    this.#context.events.keepThrown(this.#context.subscription.namespace, id, thrown);
  }

  #backoffMs(attempts: number, thrown: unknown): number {
    const { timing, report, runtime, subscription } = this.#context;
    if (typeof subscription.backoffMs === 'number')
      return backoff(attempts, subscription.backoffMs, Math.max(subscription.backoffMs, MAX_BACKOFF_MS), runtime);
    try {
      const delayMs = Math.ceil(subscription.backoffMs(attempts, thrown));
      if (Number.isSafeInteger(delayMs) && delayMs >= 0) return delayMs;
      throw new Error(`backoffMs must return 0 or more, and returned ${delayMs}.`);
    } catch (error) {
      report(error);
      return timing.pollMs;
    }
  }
}

/** The predecessor by which `follower` knows `leader`. */
function blockerFor(follower: Transaction, leader: Transaction): Predecessor | undefined {
  return follower.after.find(({ id, stream, number, kind }) =>
    id ? id === leader.id : !kind && stream === leader.commitRecord.stream && number === leader.commitRecord.number,
  );
}

const timeText = (time: number | undefined): string => new Date(time ?? 0).toISOString();
