import { asError, describeError, hasCode } from '../model/errors.ts';
import type { Begun, Session } from '../ports/store.ts';
import type { Writes } from '../ports/store-rows.ts';
import { Call, IDLE_MARGIN_MS } from './call.ts';
import { Gate } from './gate/gate.ts';
import type { Outcomes } from './outcomes.ts';
import type { Settler } from './settler.ts';
import type { Timeouts } from './timeouts.ts';
import type { Site, Work } from './work.ts';

/** How an attempt ends. It is a step of its own so that the next claim can share its round trip. Never rejects. */
export interface Ending {
  readonly commits: boolean;
  run(): Promise<void>;
}

export interface AttemptParts {
  readonly outcomes: Outcomes;
  readonly settler: Settler;
  readonly timeouts: Timeouts;
  /** The store failed, and these transactions had no part in that. */
  onOutage(works: readonly Work[], error: unknown): void;
  /** Whether a handler that started now would hold up other open transactions. */
  mustYield(): boolean;
}

/** How often a transaction may lose its session, on a store that is otherwise well, before that counts against it. */
const FREE_LOSSES = 2;

/** One store transaction, for one sender transaction or a batch of them. */
export class Attempt {
  readonly #site: Site;
  readonly #parts: AttemptParts;
  readonly #session: Session;
  readonly #gate: Gate;
  #works: readonly Work[];

  constructor(site: Site, parts: AttemptParts, session: Session, works: readonly Work[]) {
    this.#site = site;
    this.#parts = parts;
    this.#session = session;
    this.#works = works;
    this.#gate = new Gate(site, works);
  }

  /**
   * Claims, runs the handler, and resolves to the commit or rollback, or to nothing if the session can take no more. A
   * commit goes on to the settler, which acknowledges. `mayRun` is asked once the claim is made.
   */
  async run(mayRun?: () => boolean | Promise<boolean>): Promise<Ending | undefined> {
    const { outcomes, timeouts } = this.#parts;
    const begun = await this.#claim();
    const allowed = mayRun?.() ?? true;
    if (!(allowed === true || (await allowed))) this.#works = [];
    if (begun instanceof Error) return void (await this.#notClaimed(begun));
    if (begun === 'busy') return { commits: false, run: async () => outcomes.busy(this.#works) };
    if (!this.#admit(begun) || timeouts.closed || this.#parts.mustYield()) return this.#giveUp();

    const call = new Call(this.#site, this.#session, begun, this.#gate);
    const live = this.#works.filter(({ discarded }) => !discarded);
    timeouts.add(call);
    try {
      return this.#commit(begun, call, await call.run(live));
    } catch (error) {
      call.scope.failed(error);
      return call.aborted ? void (await this.#abandon(call.aborted)) : this.#rollBack(begun, error);
    } finally {
      timeouts.delete(call);
    }
  }

  #claim(): Promise<Begun | 'busy' | Error> {
    const { timeoutMs, batchSize, isolation } = this.#site.plan;
    // One flush covers many lazy commits. A batch is already many, and its commit is that flush.
    const options = { claim: this.#gate.claim, idleMs: timeoutMs + IDLE_MARGIN_MS, lazy: batchSize === 0, isolation };
    return this.#session.begin(options).catch(asError);
  }

  /** Keeps the transactions that the gate lets start, and says whether the claim can commit for them. */
  #admit(begun: Begun): boolean {
    const { outcomes, settler } = this.#parts;
    if (this.#works.length === 0) return false;
    const verdicts = this.#gate.judge(this.#works, begun);
    if (begun.taken.length > 0) settler.remember(begun.taken);
    let spoiled = false;
    this.#works = this.#works.filter((work, index) => {
      // The broker will deliver it again, and with no id there would be no telling that copy from a new message.
      const revoked = work.notes.content && !work.row && work.receipts[0]?.delivery.revoked;
      const verdict = revoked ? 'stale' : (verdicts[index] ?? 'start');
      if (verdict === 'start' || verdict === 'discard') return true;
      outcomes.refused(work, verdict);
      // The claim has a row for one that is not done, so the others must be claimed again without it.
      spoiled ||= this.#gate.inserted(work);
      return false;
    });
    return !spoiled && this.#works.length > 0;
  }

  #commit(begun: Begun, call: Call, writes: Writes): Ending {
    const { outcomes } = this.#parts;
    const run = (): Promise<void> =>
      this.#session.commit(writes).then(
        () => {
          call.scope.committed(this.#site.outbox.committed);
          outcomes.committed(this.#works, call.handled, this.#site.plan.batchSize > 0);
        },
        (error) => {
          call.scope.failed(error);
          return this.#notCommitted(begun, error);
        },
      );
    return { commits: true, run };
  }

  /** Only a rollback that goes through shows that the handler failed, and not the store under it. */
  #rollBack(begun: Begun, error: unknown): Ending {
    const run = (): Promise<void> =>
      this.#session.rollback().then(
        () => this.#failed(begun, error),
        (cause) => this.#notCommitted(begun, cause, error),
      );
    return { commits: false, run };
  }

  /** Takes the claim back before any handler has run. */
  #giveUp(): Ending {
    const run = (): Promise<void> =>
      this.#session.rollback().then(
        () => this.#parts.outcomes.requeue(this.#works),
        (error) => this.#parts.onOutage(this.#works, error),
      );
    return { commits: false, run };
  }

  /** The handler may be in the middle of a statement, so its session is dropped. */
  async #abandon(reason: Error): Promise<void> {
    const { outcomes } = this.#parts;
    this.#session.release();
    if (hasCode(reason, 'CLOSED')) outcomes.requeue(this.#works);
    // A query that hangs on a silent server looks just like a slow handler.
    else if (await this.#storeIsWell()) outcomes.failed(this.#works, reason);
  }

  #failed(begun: Begun, error: unknown): void {
    const { outcomes } = this.#parts;
    if (begun.lostRace?.()) outcomes.lostRace(this.#works, error);
    else outcomes.failed(this.#works, error);
  }

  /** Only a claim of many ids for one transaction can be that transaction's fault, by taking longer than the server allows. */
  async #notClaimed(error: Error): Promise<void> {
    const large = this.#works.length === 1 && this.#gate.claim.entries.length > 1000;
    return large ? this.#lostSession(error) : this.#parts.onOutage(this.#works, error);
  }

  async #notCommitted(begun: Begun, error: unknown, thrown?: unknown): Promise<void> {
    if (hasCode(error, 'CLOSED')) this.#parts.onOutage(this.#works, error);
    else if (hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN')) await this.#lostSession(error, thrown);
    else if (hasCode(error, 'COMMIT_TORN')) {
      const existing = new Set(begun.existing);
      const claimed = this.#gate.claim.entries.flatMap(({ id }) => (existing.has(id) ? [] : id));
      this.#parts.outcomes.torn(this.#works, error, claimed);
    } else this.#failed(begun, error);
  }

  /**
   * An outage spends no attempts, and where a commit's outcome is unknown, the next claim finds it out. But a handler can
   * also get its own session ended, as by running longer than the database allows, and would then do so for ever.
   */
  async #lostSession(error: Error, thrown?: unknown): Promise<void> {
    const works = this.#works;
    if (!(await this.#storeIsWell(error))) return;
    for (const { notes } of works) notes.losses = (notes.losses ?? 0) + 1;
    if (works.every(({ notes }) => (notes.losses ?? 0) <= FREE_LOSSES)) return this.#parts.onOutage(works, error);
    const message = `Its transaction keeps being cut off, though the store is up: ${describeError(error.cause ?? error)}`;
    this.#parts.outcomes.failed(works, thrown ?? new Error(message, { cause: error }));
  }

  /** If not, it has reported the outage. */
  async #storeIsWell(symptom?: Error): Promise<boolean> {
    try {
      await this.#site.context.store.write({});
      return true;
    } catch (error) {
      this.#parts.onOutage(this.#works, symptom ?? error);
      return false;
    }
  }
}
