import { hasCode } from '../errors.ts';
import { Gate } from '../gate/gate.ts';
import { amend } from '../held/row.ts';
import type { OnCommit } from '../outbox/scope.ts';
import type { Begun, Session } from '../ports/store.ts';
import type { HeldRow } from '../ports/store-held.ts';
import type { Writes } from '../ports/store-rows.ts';
import { won } from '../support/records.ts';
import { backoff, sleep } from '../support/time.ts';
import { Call, IDLE_MARGIN_MS } from './call.ts';
import type { Outcomes } from './outcomes.ts';
import { Reservations, type Turn } from './reservations.ts';
import type { Scheduler } from './scheduler.ts';
import type { Settler } from './settler.ts';
import { Timeouts } from './timeouts.ts';
import type { Site, Work } from './work.ts';

/** Commits or rolls back. It is a step of its own so that the next claim can share its round trip. */
interface Ending {
  (): Promise<void>;
  commits?: true;
}

/** How long a lane keeps a session that others may be waiting for. */
const TURN_MS = 250;

export interface LaneParts {
  readonly scheduler: Scheduler;
  readonly outcomes: Outcomes;
  readonly settler: Settler;
  readonly onCommit: OnCommit;
}

/** Runs transactions, each in a store transaction of its own, on up to `concurrency` sessions. */
export class Lanes {
  readonly #site: Site;
  readonly #parts: LaneParts;
  readonly #timeouts: Timeouts;
  readonly #limit: number;
  readonly #reservations: Reservations;
  #lanes = 0;
  #starting = 0;
  /** Reasons not to start anything: an outage, or a suspect that runs by itself. */
  #holds = 0;
  #suspects = 0;
  #outages = 0;
  #stopped = false;
  #scheduled = false;
  #cancelWait: (() => void) | undefined;

  constructor(site: Site, parts: LaneParts) {
    this.#site = site;
    this.#parts = parts;
    this.#timeouts = new Timeouts(site);
    this.#reservations = new Reservations(site, parts.scheduler, this.wake);
    // One session is left over, so that a handler can wait for work that another subscription must do.
    this.#limit = Math.min(site.plan.concurrency, Math.max(1, site.context.store.maxSessions - 1));
  }

  get running(): number {
    return this.#lanes + this.#suspects;
  }

  get spare(): boolean {
    const { maxSessions } = this.#site.context.store;
    return (
      this.#lanes < (this.#reservations.open ? Math.min(this.#limit, maxSessions - 2) : this.#limit) &&
      this.#holds === 0
    );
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
    this.#cancelWait?.();
  }

  /** Call this now and then. */
  review(): void {
    this.#reservations.review();
  }

  /** Cuts short what is still running. */
  abort(): Promise<void> {
    this.#timeouts.close();
    return this.#reservations.stop();
  }

  #start(): void {
    const { ready } = this.#reservations;
    const wanted = this.#site.plan.batchSize === 0 ? ready : Math.min(ready, 1);
    while (this.#starting < wanted && this.spare && !this.#stopped) this.#lane();
  }

  async #lane(): Promise<void> {
    const { store, runtime } = this.#site.context;
    this.#lanes++;
    this.#starting++;
    try {
      const session = await store.session().finally(() => this.#starting--);
      const until = runtime.now() + TURN_MS;
      await this.#runAll(session, (committing) => this.#take(until, committing));
    } catch (error) {
      this.#outage([], error);
    }
    this.#lanes--;
    this.wake();
  }

  #take(until: number, committing: Work | undefined): Turn | undefined {
    const now = this.#site.context.runtime.now();
    if (this.#stopped || this.#holds > 0 || now >= until) return undefined;
    for (let turn = this.#reservations.take(now); turn; turn = this.#reservations.take(now)) {
      const [first] = turn.works as [Work];
      if (this.#site.plan.batchSize > 0 && this.#reservations.ready > 0) this.wake();
      if (first.suspect) this.#runSuspect(first);
      else return turn;
    }
    const successor = committing && this.#site.plan.batchSize === 0 && this.#parts.scheduler.takeSuccessor(committing);
    return successor ? { works: [successor], reserved: false, early: true } : undefined;
  }

  /** `next` is told whose commit is about to go out. */
  async #runAll(session: Session, next: (committing?: Work) => Turn | undefined): Promise<void> {
    const { plan } = this.#site;
    const idleMs = plan.timeoutMs + IDLE_MARGIN_MS;
    // One flush covers many lazy commits. A batch is already many, and its commit is that flush.
    const lazy = plan.batchSize === 0;
    let ended: Promise<void> | undefined;
    try {
      for (let turn = next(); turn; ) {
        const { works, reserved, early } = turn;
        const gate = new Gate(this.#site, works);
        const begun: Begun | 'busy' | undefined = await session
          .begin({ claim: gate.claim, idleMs, lazy, reserved: reserved ? gate.expected(works) : undefined })
          .catch((error) => this.#outage(works, error));
        if (early) await ended;
        const ending: Ending | undefined =
          begun &&
          (early && !this.#parts.scheduler.confirm(works[0] as Work)
            ? this.#abandon(session, begun)
            : await this.#attempt(session, works, gate, begun));
        turn = ending && next(ending.commits && works[0]);
        const previous: Promise<void> | undefined = ended;
        ended = ending?.();
        if (reserved) this.#releaseAfter(ended, works[0] as Work);
        if (!turn) await Promise.all([previous, ended]);
      }
    } finally {
      session.release();
    }
  }

  #releaseAfter(ended: Promise<void> | undefined, work: Work): void {
    if (ended) ended.then(() => this.#reservations.end(work));
    else this.#reservations.end(work);
  }

  /** Gives up the claim of a successor whose predecessor did not commit after all. */
  #abandon(session: Session, begun: Begun | 'busy'): Ending {
    return async () => (begun === 'busy' ? undefined : session.rollback().catch((error) => this.#outage([], error)));
  }

  /** Resolves to nothing if the session can take no more. */
  async #attempt(session: Session, works: Work[], gate: Gate, begun: Begun | 'busy'): Promise<Ending | undefined> {
    const { outcomes, settler } = this.#parts;
    this.#outages = 0;
    if (begun === 'busy') return async () => outcomes.busy(works);
    const verdicts = gate.judge(works, begun);
    if (begun.taken.length > 0) settler.remember(begun.taken);
    const admitted: Work[] = [];
    let spoiled = false;
    for (const [index, work] of works.entries()) {
      const verdict = verdicts[index] ?? 'start';
      // The broker will deliver it again, and with no id there would be no telling that copy from a new message.
      const revoked = work.notes.content && !work.row && work.receipts[0]?.delivery.revoked;
      if (revoked) outcomes.refused(work, 'stale');
      else if (verdict === 'start' || verdict === 'discard') {
        admitted.push(work);
        continue;
      } else outcomes.refused(work, verdict);
      spoiled ||= gate.inserted(work);
    }
    if (!spoiled && admitted.length > 0) return this.#call(session, admitted, gate, begun);
    // The claim has rows for transactions that are not done, so the others must be claimed again without them.
    return () =>
      session.rollback().then(
        () => outcomes.requeue(admitted),
        (error) => this.#outage(admitted, error),
      );
  }

  async #call(session: Session, works: Work[], gate: Gate, begun: Begun): Promise<Ending | undefined> {
    const { outcomes, onCommit } = this.#parts;
    const call = new Call(this.#site, session, begun.db, gate);
    const live = works.filter(({ discarded }) => !discarded);
    let writes: Writes;
    this.#timeouts.add(call);
    try {
      if (live.length > 0) await call.run(live);
      writes = await call.scope.finish();
    } catch (error) {
      call.scope.failed(error);
      if (!call.aborted) {
        // Only a rollback that goes through shows that the handler failed, and not the store under it.
        return () =>
          session.rollback().then(
            () => outcomes.failed(works, error),
            (cause) => this.#notCommitted(works, cause, gate, begun),
          );
      }
      // The handler may be in the middle of a statement, so its session is dropped.
      session.release();
      if (hasCode(call.aborted, 'CLOSED')) outcomes.requeue(works);
      else {
        // A query that hangs on a silent server looks just like a slow handler.
        const { context, plan } = this.#site;
        await context.store.recorded(plan.scope, ['']).then(
          () => outcomes.failed(works, call.aborted),
          (cause) => this.#outage(works, cause),
        );
      }
      return undefined;
    } finally {
      this.#timeouts.delete(call);
    }
    const commit: Ending = () =>
      session.commit(writes).then(
        () => {
          call.scope.committed(onCommit);
          outcomes.committed(works, call.handled, this.#site.plan.batchSize > 0);
        },
        (error) => {
          call.scope.failed(error);
          this.#notCommitted(works, error, gate, begun);
        },
      );
    commit.commits = true;
    return commit;
  }

  #notCommitted(works: readonly Work[], error: unknown, gate: Gate, begun: Begun): void {
    if (hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN', 'CLOSED')) {
      this.#outage(works, error);
      return;
    }
    const existing = new Set(begun.existing);
    this.#parts.outcomes.failed(
      works,
      error,
      gate.claim.entries.flatMap(({ id }) => (existing.has(id) ? [] : id)),
    );
  }

  /** An outage spends no attempts. Where a commit's outcome is unknown, the next claim finds it out. */
  #outage(works: readonly Work[], error: unknown): undefined {
    const { context } = this.#site;
    if (!this.#stopped) context.report(error);
    if (!this.#cancelWait && !this.#stopped) {
      this.#holds++;
      this.#cancelWait = context.runtime.after(backoff(++this.#outages, 50, 2000, context.runtime), () => {
        this.#cancelWait = undefined;
        this.#holds--;
        this.wake();
      });
    }
    this.#parts.outcomes.requeue(works);
    return undefined;
  }

  /**
   * A process died while it held this transaction, among others. Suspects run one at a time, each with its start on
   * record, so the next death names one. That one then runs with no neighbours at all, and only those deaths count.
   */
  async #runSuspect(work: Work): Promise<void> {
    const { context } = this.#site;
    const release = await context.suspects.acquire();
    const exclusive = work.notes.crashes ? 1 : 0;
    this.#suspects++;
    this.#holds += exclusive;
    try {
      while (exclusive && this.#lanes > 0) await sleep(5, undefined, context.runtime);
      if (this.#stopped) return;
      const amendment = amend(
        context,
        work.row as HeldRow,
        { leased: true, dueAt: context.runtime.now() + context.timing.leaseMs },
        { ...work.notes, running: true },
      );
      if (!(await won(context.store.write({ amend: [amendment] })))) {
        this.#parts.outcomes.refused(work, 'stale');
        return;
      }
      work.row = { ...(work.row as HeldRow), ...amendment.state };
      const queue = [{ works: [work], reserved: false }];
      await this.#runAll(await context.store.session(), () => queue.pop());
    } catch (error) {
      this.#outage([work], error);
    } finally {
      this.#suspects--;
      this.#holds -= exclusive;
      release();
      this.wake();
    }
  }
}
