import {
  asError,
  type BeginOptions,
  type Begun,
  type ClaimResult,
  type Session,
  TxwireError,
  type Writes,
} from '@txwire/core/adapter';
import type { PoolClient } from 'pg';
import {
  closed,
  commitRejected,
  explain,
  explainCommit,
  isRefusal,
  REPLACED_STATE,
  sqlState,
  transactionClosed,
  unavailable,
} from '../errors.ts';
import { beginCalls, claimResult, isBusy } from '../operations/claims.ts';
import { checkMarker, SYNCHRONOUSLY } from '../operations/transactions.ts';
import { writeCalls } from '../operations/writes.ts';
import type { Wrap } from '../orms/orm.ts';
import { Reader } from '../reads.ts';
import { type Call, COMMIT, ROLLBACK } from '../sql/call.ts';
import type { Query } from '../sql/query.ts';
import type { Outcome, Result } from '../wire/batch.ts';
import type { Connections } from '../wire/connections.ts';
import type { Link } from '../wire/link.ts';
import { endedByUser, Transaction } from './transaction.ts';

interface Pending<Kind, T> {
  readonly kind: Kind;
  readonly calls: readonly Call[];
  readonly resolve: (value: T) => void;
  reject: (error: unknown) => void;
}

type Beginning<Db> = Pending<'begin', Begun<Db> | 'busy'> & {
  readonly transaction: Transaction;
  /** The answers, where they are known without asking. */
  readonly expected: ClaimResult | undefined;
  /** The link on which it was answered early. */
  started?: Link;
};
type Ending = Pending<'commit' | 'rollback', void>;
type Statement = Pending<'read' | 'write', readonly Result[]>;
type Step<Db> = Beginning<Db> | Ending | Statement;

const isEnding = (step: { kind: string }): step is Ending => step.kind === 'commit' || step.kind === 'rollback';

/**
 * Queues its calls and works through them from the next tick on, so that the end of one transaction and the start of
 * the next share a round trip. It takes a connection when it first needs one, and another if that one is lost.
 */
export class PostgresSession<Db> extends Reader implements Session<Db> {
  readonly #connections: Connections;
  readonly #wrap: Wrap<Db> | undefined;
  readonly #leave: () => void;
  readonly #queue: Step<Db>[] = [];
  #link: Link | undefined;
  /** The transaction that was last asked for, and the one that the server has open. */
  #latest: Transaction | undefined;
  #open: Transaction | undefined;
  #working = false;
  #ending = false;
  #released = false;

  constructor(connections: Connections, wrap: Wrap<Db> | undefined, leave: () => void) {
    super();
    this.#connections = connections;
    this.#wrap = wrap;
    this.#leave = leave;
  }

  begin(options: BeginOptions): Promise<Begun<Db> | 'busy'> {
    return new Promise((resolve, reject) => {
      const transaction = new Transaction(options.lazy ?? false);
      this.#latest = transaction;
      const expected = options.claim ? options.reserved : claimResult([]);
      this.#add({ kind: 'begin', calls: beginCalls(options), transaction, expected, resolve, reject });
    });
  }

  async write(writes: Writes): Promise<void> {
    await this.#statement('write', writeCalls(writes));
  }

  commit(writes: Writes): Promise<void> {
    return this.#finish('commit', writes);
  }

  rollback(): Promise<void> {
    return this.#finish('rollback', {});
  }

  release(): void {
    if (this.#released) return;
    this.#released = true;
    this.#latest?.close();
    // An end that was already asked for still happens, unless it would have to wait for the user's statement.
    const kept = this.#link?.busyForUser ? 0 : this.#queue.findLastIndex(isEnding) + 1;
    for (const step of this.#queue.splice(kept)) step.reject(released());
    if (this.#link?.busyForUser || (!kept && !this.#ending)) this.#giveBack();
  }

  protected async ask<T>({ call, parse }: Query<T>): Promise<T> {
    const [result] = await this.#statement('read', [call]);
    return parse(result?.rows ?? []);
  }

  #statement(kind: Statement['kind'], calls: readonly Call[]): Promise<readonly Result[]> {
    return new Promise((resolve, reject) => this.#add({ kind, calls, resolve, reject }));
  }

  #finish(kind: Ending['kind'], writes: Writes): Promise<void> {
    this.#latest?.close();
    return new Promise((resolve, reject) => this.#add({ kind, calls: writeCalls(writes, true), resolve, reject }));
  }

  #add(step: Step<Db>): void {
    if (this.#released) throw this.#connections.closed ? closed() : released();
    this.#queue.push(step);
    if (this.#working) return;
    this.#working = true;
    process.nextTick(this.#work);
  }

  readonly #work = async (): Promise<void> => {
    for (let step = this.#queue.shift(); step; step = this.#queue.shift()) {
      this.#ending = isEnding(step);
      try {
        if (step.kind === 'begin') await this.#begin(step);
        else if (isEnding(step)) await this.#end(step);
        else await this.#run(step);
      } catch (error) {
        step.reject(error);
      }
    }
    this.#working = this.#ending = false;
    if (this.#released) this.#giveBack();
  };

  #giveBack(): void {
    void this.#link?.release();
    this.#leave();
  }

  async #connect(): Promise<Link> {
    if (this.#link && !this.#link.lost) return this.#link;
    void this.#link?.release();
    this.#link = await this.#connections.link();
    if (this.#released && !this.#queue.length) throw released();
    return this.#link;
  }

  async #begin(step: Beginning<Db>): Promise<void> {
    if (this.#open && !step.started) throw new TxwireError('INTERNAL', 'begin was called while a transaction was open');
    const link = step.started ?? (await this.#connect());
    await this.#begun(step, link, await link.run(step.calls, this.#startEarly(step, link)));
  }

  /** Answers a begin whose outcome is known, so that it can share a round trip with the user's first statement. */
  #startEarly(step: Beginning<Db> | undefined, link: Link): boolean {
    if (!step?.expected || step.started || !link.direct) return false;
    const { transaction, expected, resolve, reject } = step;
    step.started = link;
    step.reject = (error) => transaction.opened(asError(error));
    this.#open = transaction;
    const client = transaction.startEarly(link);
    if (!this.#wrap) resolve(begun(expected, client as Db));
    else {
      const giveUp = (error: unknown): Promise<void> => this.rollback().finally(() => reject(error));
      this.#wrapped(client, transaction)
        .then((db) => resolve(begun(expected, db)), giveUp)
        .catch(() => {});
    }
    return true;
  }

  async #wrapped(client: PoolClient, transaction: Transaction): Promise<Db> {
    return this.#wrap ? this.#wrap(client, (listener) => transaction.onEnd(listener)) : (client as Db);
  }

  async #begun(
    { transaction, expected, started, resolve, reject }: Beginning<Db>,
    link: Link,
    outcome: Outcome,
  ): Promise<void> {
    if (started) {
      if (outcome.error) await link.reset();
      return transaction.opened(outcome.error && notOpened(outcome.error));
    }
    try {
      if (outcome.error) throw expected ? notOpened(outcome.error) : explain(outcome.error);
      const db = await this.#wrapped(transaction.start(link), transaction);
      this.#open = transaction;
      resolve(begun(expected ?? claimResult(outcome.results), db));
    } catch (error) {
      transaction.close();
      await link.reset();
      if (isBusy(outcome.error)) resolve('busy');
      else reject(error);
    }
  }

  async #run({ kind, calls, resolve }: Statement): Promise<void> {
    const link = this.#open ? (this.#link as Link) : await this.#connect();
    if (link.busy) await link.run([]);
    const fault = kind === 'write' && (this.#open ? this.#open.fault : transactionClosed());
    if (fault) throw fault;
    const { results, error } = await link.run(calls);
    if (error) throw explain(error);
    resolve(results);
  }

  async #end(step: Ending): Promise<void> {
    const transaction = this.#open;
    const link = this.#link;
    this.#open = undefined;
    if (!transaction || !link) return step.kind === 'commit' ? step.reject(transactionClosed()) : step.resolve();

    // Queries that the user did not await may yet fail, or end the transaction.
    if (link.busy) await link.run([]);
    const fault = step.kind === 'commit' ? transaction.fault : transaction.rollbackFault;
    if (fault) {
      await link.reset();
      throw fault;
    }

    const calls = step.kind === 'commit' ? commitCalls(transaction, step.calls) : [ROLLBACK];
    const next = this.#queue[0]?.kind === 'begin' ? (this.#queue.shift() as Beginning<Db>) : undefined;
    const { results, error } = await link.run(next ? calls.concat(next.calls) : calls, this.#startEarly(next, link));
    const ending = results[calls.length - 1];
    if (!ending) {
      // The server skipped the next begin, so that goes again.
      if (next && this.#released) next.reject(released());
      else if (next) this.#queue.unshift(next);
      await link.reset();
      throw step.kind === 'commit' ? commitFailure(error, results.length === calls.length - 1) : explain(error);
    }
    // COMMIT succeeds in a transaction that has failed, and only its tag tells that it rolled back.
    if (step.kind === 'rollback' || ending.tag === 'COMMIT') step.resolve();
    else step.reject(commitRejected('one of its statements failed, and the error was swallowed'));
    if (next) await this.#begun(next, link, { results: results.slice(calls.length), error });
  }
}

function begun<Db>({ existing, found, taken, versions }: ClaimResult, db: Db): Begun<Db> {
  return { existing, found, taken, versions, db };
}

function commitCalls({ lazy, maybeReplaced }: Transaction, writes: readonly Call[]): Call[] {
  return [...(maybeReplaced ? [checkMarker({})] : []), ...(lazy ? [] : [SYNCHRONOUSLY]), ...writes, COMMIT];
}

function commitFailure(error: Error | undefined, atCommit: boolean): TxwireError {
  const state = sqlState(error) ?? '';
  if (state === REPLACED_STATE) return endedByUser();
  // COMMIT runs the user's deferred constraints and triggers. Classes 53 and 58 are the server's own troubles.
  const usersWork = atCommit ? !/^(53|58|26)/.test(state) : state.startsWith('40');
  return error && isRefusal(error) && usersWork ? commitRejected(error.message, error) : explainCommit(error);
}

function notOpened(error: Error): TxwireError {
  return unavailable(
    sqlState(error)?.startsWith('23') ? 'a reservation was lost, so its claim will be made again' : error,
  );
}

function released(): TxwireError {
  return new TxwireError('TRANSACTION_CLOSED', 'The session was released');
}
