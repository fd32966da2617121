import { describeError, hasCode } from '../model/errors.ts';
import type { Begun, OpenStore, Session } from '../ports/store.ts';
import type { OpenTransaction } from '../send/open-transaction.ts';
import type { Gate } from './gate/gate.ts';
import type { Outcomes } from './outcomes.ts';
import type { Transaction } from './transaction.ts';

/** A claim that went through. */
interface Claimed {
  readonly gate: Gate;
  readonly begun: Begun;
  readonly open: OpenTransaction;
  /** Set if the handler ended after its deadline, when the store is free to end its session. */
  readonly overrun: Error | undefined;
}

/** How often a transaction may lose its session, on a store that is otherwise well, before that counts against it. */
const FREE_LOSSES = 2;
/** A claim of more ids than this may take longer than the server allows. */
const LARGE_CLAIM = 1000;

/** Ends an attempt that does not commit, and finds out whether its transactions or the store are to blame. */
export class Failures {
  readonly #store: OpenStore;
  readonly #outcomes: Outcomes;
  readonly #onOutage: (transactions: readonly Transaction[], error: unknown) => void;

  /** `onOutage` is told when the store failed, and these transactions had no part in that. */
  constructor(
    store: OpenStore,
    outcomes: Outcomes,
    onOutage: (transactions: readonly Transaction[], error: unknown) => void,
  ) {
    this.#store = store;
    this.#outcomes = outcomes;
    this.#onOutage = onOutage;
  }

  async notClaimed(transactions: readonly Transaction[], { claim }: Gate, error: Error): Promise<void> {
    const mayBeItsFault = transactions.length === 1 && claim.entries.length > LARGE_CLAIM;
    return mayBeItsFault ? this.#lostSession(transactions, error) : this.#onOutage(transactions, error);
  }

  /** Takes the claim back before any handler has run. */
  giveUp(session: Session, transactions: readonly Transaction[]): Promise<void> {
    return session.rollback().then(
      () => this.#outcomes.requeue(transactions),
      (error) => this.#onOutage(transactions, error),
    );
  }

  /** The handler was cut short, and may be in the middle of a statement, so its session is dropped. */
  async abandon(session: Session, transactions: readonly Transaction[], reason: Error): Promise<void> {
    session.release();
    if (hasCode(reason, 'CLOSED')) this.#outcomes.requeue(transactions);
    else await this.#timedOut(transactions, reason);
  }

  /** Only a rollback that goes through shows that the handler failed, and not the store under it. */
  rollBack(session: Session, transactions: readonly Transaction[], claimed: Claimed, thrown: unknown): Promise<void> {
    return session.rollback().then(
      // What it threw may come of a record that was out of date, as when it inserts a row that the winner has inserted.
      async () => this.#failed(transactions, claimed.begun.lostRace?.() || (await claimed.open.wasOvertaken()), thrown),
      (error) => this.notCommitted(transactions, claimed, error, thrown),
    );
  }

  async notCommitted(
    transactions: readonly Transaction[],
    { gate, begun, open, overrun }: Claimed,
    error: unknown,
    thrown?: unknown,
  ): Promise<void> {
    if (hasCode(error, 'CLOSED')) this.#onOutage(transactions, error);
    else if (hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN'))
      await (overrun ? this.#timedOut(transactions, overrun) : this.#lostSession(transactions, error, thrown));
    else if (hasCode(error, 'COMMIT_TORN')) this.#outcomes.torn(transactions, error, gate.insertedIds());
    // A conflict is about a record that the attempt had read, and that another one has changed since.
    else if (hasCode(error, 'CONFLICT')) this.#outcomes.lostRace(transactions, error, await open.wasOvertaken());
    else this.#failed(transactions, begun.lostRace?.() || (await open.wasOvertaken()), error);
  }

  /** A query that hangs on a silent server looks just like a slow handler. */
  async #timedOut(transactions: readonly Transaction[], timeout: Error): Promise<void> {
    if (await this.#storeIsWell(transactions)) this.#outcomes.failed(transactions, timeout);
  }

  #failed(transactions: readonly Transaction[], lostRace: boolean | undefined, error: unknown): void {
    if (lostRace) this.#outcomes.lostRace(transactions, error);
    else this.#outcomes.failed(transactions, error);
  }

  /**
   * An outage spends no attempts, and where a commit's outcome is unknown, the next claim finds it out. But a handler can
   * also get its own session ended, as by running longer than the database allows, and would then do so for ever.
   */
  async #lostSession(transactions: readonly Transaction[], error: Error, thrown?: unknown): Promise<void> {
    if (!(await this.#storeIsWell(transactions, error))) return;
    for (const { notes } of transactions) notes.losses = (notes.losses ?? 0) + 1;
    if (transactions.every(({ notes }) => (notes.losses ?? 0) <= FREE_LOSSES))
      return this.#onOutage(transactions, error);
    const message = `Its transaction keeps being cut off, though the store is up: ${describeError(error.cause ?? error)}`;
    this.#outcomes.failed(transactions, thrown ?? new Error(message, { cause: error }));
  }

  /** If not, it has reported the outage. */
  async #storeIsWell(transactions: readonly Transaction[], symptom?: Error): Promise<boolean> {
    try {
      await this.#store.write({});
      return true;
    } catch (error) {
      this.#onOutage(transactions, symptom ?? error);
      return false;
    }
  }
}
