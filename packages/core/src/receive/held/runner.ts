import type { HeldRow } from '../../ports/store-rows.ts';
import { amend, hasTornCommit, isOwnVersion, newVersion, notesOf } from '../../storage/held-row.ts';
import { fallDue, lease, waitersOf, wake } from '../../storage/leases.ts';
import { untilWon, won } from '../../storage/records.ts';
import { Job } from '../../support/job.ts';
import { raceDelayMs, sleep } from '../../support/time.ts';
import type { SubscriptionContext } from '../context.ts';
import type { Outcomes } from '../outcomes.ts';
import { type ReplicaHeartbeat, SILENT_POLLS } from '../replicas.ts';
import type { Scheduler } from '../scheduler.ts';
import { type Outcome, Transaction } from '../transaction.ts';
import { labelFor } from '../types/takers.ts';
import { allAreDead, countCrash, hasCrashedTooOften, withdrawCrashes } from './crashes.ts';
import type { Holder } from './holder.ts';
import type { Loader } from './loader.ts';

type Needs = Pick<
  SubscriptionContext,
  'events' | 'poller' | 'replica' | 'replicas' | 'report' | 'runtime' | 'store' | 'subscription' | 'takers' | 'timing'
>;

export interface RunnerParts {
  readonly scheduler: Scheduler;
  readonly outcomes: Outcomes;
  readonly holder: Holder;
  readonly loader: Loader;
}

/** How far down a key's chain one lease reaches. */
const DEPTH = 32;
const MOST_ROWS = 512;

/** Gives a row back, and keeps it a retry if it is one. */
const shortly = (row: HeldRow | undefined, waitMs: number): Outcome => ({
  reason: row?.reason === 'retrying' ? 'retrying' : 'waiting',
  waitMs,
});

/** Takes held rows that can run, whichever replica put them there. */
export class Runner {
  readonly #context: Needs;
  readonly #parts: RunnerParts;
  readonly #job: Job;
  readonly #renewer: Job;
  readonly #off: () => void;
  readonly #leased = new Set<Transaction>();
  /** What waiters may call the transactions that have been settled since the last look. */
  #settled: string[] = [];
  #limit: number;
  #leasedAt = 0;
  #activeAt = 0;
  /** More rows were due than there was room for. */
  #more = false;

  constructor(context: Needs, parts: RunnerParts) {
    const { subscription } = context;
    this.#context = context;
    this.#parts = parts;
    this.#limit = this.#least;
    this.#job = new Job(context, () => this.#run());
    this.#renewer = new Job(context, () => this.#renew());
    this.#off = context.poller.on(
      { when: 'due', rows: { table: 'held', namespace: subscription.namespace }, call: this.#job.wake },
      { when: 'tick', call: () => this.#leased.size > 0 && this.#renewer.wake() },
      { when: 'tick', call: () => context.takers?.shared && this.#job.wake() },
    );
    this.#job.wake();
  }

  get #least(): number {
    const { batchSize, concurrency } = this.#context.subscription;
    return batchSize > 0 ? MOST_ROWS : Math.min(MOST_ROWS, 2 * concurrency);
  }

  wakeAt(dueAt: number): void {
    const { runtime, timing } = this.#context;
    const delayMs = dueAt - runtime.now();
    if (delayMs <= 0) this.#job.wake();
    else if (delayMs < 5 * timing.pollMs) this.#job.wakeIn(delayMs);
  }

  /** Some transactions in hand have finished, and rows may be waiting for those with these labels. */
  settled(labels: readonly string[]): void {
    this.#settled = this.#settled.concat(labels);
    if (labels.length > 0 || this.#more) this.#job.wake();
  }

  /**
   * For those that were in hand when a process died: notes in their rows that they are about to run, so that after another
   * death it is known which were running. Resolves to false if any of those rows has changed hands.
   */
  async recordStart(transactions: readonly Transaction[]): Promise<boolean> {
    const { store, runtime, timing } = this.#context;
    const lease = { leased: true, dueAt: runtime.now() + timing.leaseMs };
    const watched = transactions.filter(({ watched }) => watched);
    const held = watched.map(({ row, notes, suspect }) =>
      amend(this.#context, row as HeldRow, lease, { ...notes, [suspect ? 'running' : 'started']: true }),
    );
    if (held.length > 0 && !(await won(store.write({ held })))) return false;
    for (const [index, transaction] of watched.entries()) transaction.row = held[index]?.row;
    return true;
  }

  /** Takes no more rows. Leases are still renewed. */
  pause(): Promise<void> {
    return this.#job.stop();
  }

  async stop(): Promise<void> {
    const { store, runtime, subscription } = this.#context;
    this.#off();
    await this.#renewer.stop();
    // If this fails, another replica's sweep finds them.
    const waiters = waitersOf(store, subscription.namespace, this.#settled);
    await waiters.then((rows) => wake(store, rows, runtime.now())).catch(() => undefined);
  }

  async #run(): Promise<void> {
    const { scheduler, outcomes, loader } = this.#parts;
    const inHand = this.#inHand();
    const blocked = inHand.filter((transaction) => scheduler.stateOf(transaction) === 'blocked');
    // Only so many leased rows wait in memory for their predecessors. The rest go back to wait in the store.
    for (const transaction of blocked.slice(MOST_ROWS)) outcomes.putAside(transaction);
    const limit = inHand.length - blocked.length > this.#limit / 2 ? 0 : this.#pace();
    const version = newVersion(this.#context);
    let [asked, tries] = [limit, 0];
    const rows = await untilWon(async () => {
      // Replicas read the same earliest rows. One that has lost to another asks for fewer, a little later.
      if (tries++ > 0) await sleep(raceDelayMs(tries - 1, this.#context.runtime), undefined, this.#context.runtime);
      if (tries > 2) asked = Math.ceil(asked / 2);
      return this.#lease(asked, version);
    });
    this.#more = rows.length >= asked;
    if (limit === 0) return;
    this.#leasedAt = this.#context.runtime.elapsed();
    const heartbeats = rows.some((row) => notesOf(row).crashes)
      ? await this.#context.replicas.all().catch(() => undefined)
      : [];
    const transactions = rows.flatMap((row) => this.#transactionOf(row, version, heartbeats) ?? []);
    try {
      await loader.loadAhead(transactions, inHand);
    } catch (error) {
      for (const transaction of transactions) outcomes.hold(transaction, shortly(transaction.row, 0));
      throw error;
    }
    if (this.#more) this.#job.wake();
  }

  /** A replica takes about what it can finish in a moment, and leaves the rest to the others. */
  #pace(): number {
    if (!this.#more) return this.#limit;
    const quick = this.#context.runtime.elapsed() - this.#leasedAt < 250;
    this.#limit = quick ? Math.min(MOST_ROWS, 2 * this.#limit) : Math.max(this.#least, this.#limit >> 1);
    return this.#limit;
  }

  /** Takes first the rows that waited for what was just settled. Those that it has no room for fall due, for any replica. */
  async #lease(limit: number, version: string): Promise<HeldRow[]> {
    const { store, runtime, timing, subscription } = this.#context;
    const { namespace } = subscription;
    const labels = this.#settled;
    const waiters = await waitersOf(store, namespace, labels);
    await wake(store, waiters.slice(limit), runtime.now());
    const [now, freed] = [runtime.now(), [...waiters.slice(0, limit), ...(await this.#handedOver(limit))]];
    const request = { namespace, now, until: now + timing.leaseMs, version, limit, freed, depth: DEPTH };
    const rows = limit > 0 ? await lease(store, request) : [];
    this.#settled = this.#settled.slice(labels.length);
    return rows;
  }

  /** The rows that other replicas hold for this one's types. While there is traffic, it looks for them often. */
  async #handedOver(limit: number): Promise<HeldRow[]> {
    const { store, runtime, timing, takers, subscription } = this.#context;
    const { namespace, declaration } = subscription;
    if (!declaration || !takers?.shared) return [];
    const rows = limit > 0 ? await store.scan('held', { namespace, blockedBy: [labelFor(declaration)], limit }) : [];
    if (rows.length > 0 || this.#parts.scheduler.size > 0) this.#activeAt = runtime.elapsed();
    if (runtime.elapsed() - this.#activeAt < 2 * timing.pollMs) this.#job.gather(timing.pollMs / 20);
    return rows;
  }

  #inHand(): Transaction[] {
    for (const transaction of this.#leased)
      if (this.#parts.scheduler.stateOf(transaction) === 'gone') this.#leased.delete(transaction);
    return [...this.#leased];
  }

  #transactionOf(row: HeldRow, version: string, heartbeats: ReplicaHeartbeat[] | undefined): Transaction | undefined {
    const { scheduler, holder, outcomes } = this.#parts;
    const { runtime, timing, subscription } = this.#context;
    const notes = notesOf(row);
    if (!notes.whole) {
      holder.review(row.transaction, true);
      return undefined;
    }
    // Its reason and error are about to change, and in a row of the first release they are all that tells of this.
    if (hasTornCommit(row, notes)) notes.applied ??= row.error ?? '';
    const transaction = Transaction.inRow({ ...row, version }, notes, runtime.elapsed());
    const twin = scheduler.get(transaction.id) ?? holder.leased(transaction.id, row.version);
    if (twin?.row && twin.notes.revision === notes.revision) {
      // Its lease lapsed, or an operator changed it, while this very process had it.
      twin.row = transaction.row;
      Object.assign(twin.notes, { skipped: notes.skipped, overruled: notes.overruled });
      twin.notes.applied ??= notes.applied;
      return undefined;
    }
    if (twin) {
      // The twin's claim will be refused, and then the row can be read afresh.
      holder.hold(transaction, shortly(row, 100));
      return undefined;
    }
    scheduler.add(transaction);
    this.#leased.add(transaction);
    const abandoned = row.leased && !isOwnVersion(this.#context, row.version);
    const crashed = abandoned && notes.running === true;
    withdrawCrashes(notes, heartbeats ?? [], subscription.timeoutMs);
    if (crashed) countCrash(notes, { version: row.version, endedAt: row.dueAt ?? runtime.now() });
    const wasRunning = abandoned && (notes.running || notes.started) === true;
    notes.running = notes.started = undefined;
    const willRun =
      !transaction.discarded &&
      (subscription.processor.takesExpired?.(transaction) || !transaction.isExpired(runtime.now()));
    transaction.suspect = willRun && (wasRunning || notes.crashes !== undefined);
    // A process has died with it in hand, so it may be what kills the next one.
    transaction.watched = transaction.suspect || (willRun && (abandoned || notes.redelivered === true));
    if (willRun && notes.applied) {
      outcomes.hold(transaction, { reason: 'torn', error: notes.applied });
      return undefined;
    }
    if (!transaction.suspect || !hasCrashedTooOften(notes, subscription.maxAttempts)) return transaction;
    if (!crashed && heartbeats && allAreDead(notes, heartbeats, runtime.now()))
      outcomes.giveUp(transaction, new Error('The process died each time that its handler ran.'));
    // Those that are taken for dead get the time to show that they are not.
    else outcomes.hold(transaction, shortly(row, SILENT_POLLS * timing.pollMs));
    return undefined;
  }

  async #renew(): Promise<void> {
    const { store, runtime, timing } = this.#context;
    const dueAt = runtime.now() + timing.leaseMs;
    const held = this.#inHand().map(({ row }) => fallDue(row as HeldRow, dueAt));
    if (held.length > 0) await store.write({ held });
  }
}
