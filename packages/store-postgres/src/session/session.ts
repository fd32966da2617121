import {
  type BeginOptions,
  type Begun,
  type ClaimResult,
  type IsolationLevel,
  type Session,
  TxwireError,
  type Writes,
} from '@txwire/core/adapter';
import { closed, commitRejected, explain, explainCommit, sqlState, transactionClosed } from '../errors.ts';
import { claimResult, isBusy, type Opening, openingOf, questionsOf } from '../operations/claims.ts';
import type { Wrap } from '../orms/orm.ts';
import type { Connections } from '../pool/connections.ts';
import type { Link, Result } from '../pool/link.ts';
import { Reader } from '../reads.ts';
import type { Runner } from '../runner.ts';
import { statementOf } from '../sql/call.ts';
import type { Query } from '../sql/query.ts';
import { Transaction } from './transaction.ts';

export interface SessionParts<Db> {
  readonly connections: Connections;
  readonly runner: Runner;
  readonly schema: string;
  readonly wrap: Wrap<Db> | undefined;
  /** The level for transactions that ask for none. Without it, the connection's default. */
  readonly isolation: IsolationLevel | undefined;
  /** Whether the server can notice a closed connection in the middle of a statement. */
  readonly noticesClose: boolean;
}

interface Pending<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

type Beginning<Db> = Pending<Begun<Db> | 'busy'> & { readonly kind: 'begin'; readonly options: BeginOptions };
type Ending = Pending<void> & { readonly kind: 'commit' | 'rollback'; readonly writes: Writes };

/**
 * Queues each begin and end, and works through them from the next tick on, so that the end of one transaction and the
 * start of the next share a round trip. It takes a connection when it first needs one, and another if that one is lost.
 */
export class PostgresSession<Db> extends Reader implements Session<Db> {
  readonly #parts: SessionParts<Db>;
  readonly #leave: () => void;
  readonly #queue: (Beginning<Db> | Ending)[] = [];
  #link: Link | undefined;
  #open: Transaction | undefined;
  #working: Promise<void> | undefined;
  #ending: Transaction | undefined;
  #released = false;

  constructor(parts: SessionParts<Db>, leave: () => void) {
    super();
    this.#parts = parts;
    this.#leave = leave;
  }

  begin(options: BeginOptions): Promise<Begun<Db> | 'busy'> {
    return new Promise((resolve, reject) => this.#add({ kind: 'begin', options, resolve, reject }));
  }

  async write(writes: Writes): Promise<void> {
    if (!this.#open || this.#queue.length > 0) await this.#working;
    if (!this.#open) throw transactionClosed();
    return this.#open.write(writes);
  }

  commit(writes: Writes): Promise<void> {
    return new Promise((resolve, reject) => this.#add({ kind: 'commit', writes, resolve, reject }));
  }

  rollback(): Promise<void> {
    return new Promise((resolve, reject) => this.#add({ kind: 'rollback', writes: {}, resolve, reject }));
  }

  release(): void {
    if (this.#released) return;
    this.#released = true;
    const guard = (this.#open ?? this.#ending)?.guard;
    guard?.close();
    // An end that was already asked for still happens, unless it would have to wait for the user's statement.
    const kept = guard?.busyForUser ? 0 : this.#queue.findLastIndex(({ kind }) => kind !== 'begin') + 1;
    for (const step of this.#queue.splice(kept)) step.reject(released());
    if (guard?.busyForUser || (!kept && !this.#ending)) this.#giveBack();
  }

  protected async ask<T>(query: Query<T>): Promise<T> {
    if (this.#working) await this.#working;
    const open = this.#open;
    if (open?.canRead) return query.parse((await open.read(query.call)).rows);
    // The transaction still hears of it, since a read shows the server that this process has not frozen.
    const [answer] = await Promise.all([this.#parts.runner.ask(query), open?.read()]);
    return answer;
  }

  #add(step: Beginning<Db> | Ending): void {
    if (this.#released) throw this.#parts.connections.closed ? closed() : released();
    if (step.kind !== 'begin') this.#open?.guard.close();
    this.#queue.push(step);
    this.#working ??= this.#work();
  }

  async #work(): Promise<void> {
    await new Promise((resolve) => process.nextTick(resolve));
    for (let step = this.#queue.shift(); step; step = this.#queue.shift()) {
      try {
        if (step.kind === 'begin') await this.#begin(step);
        else await this.#end(step);
      } catch (error) {
        step.reject(error);
      }
      this.#ending = undefined;
    }
    this.#working = undefined;
    if (this.#released) this.#giveBack();
  }

  #giveBack(): void {
    this.#open = undefined;
    this.#link?.release();
    this.#leave();
  }

  async #connect(): Promise<Link> {
    if (this.#link && !this.#link.lost) return this.#link;
    this.#link?.release();
    this.#link = await this.#parts.connections.link();
    if (this.#released && !this.#queue.length) throw released();
    return this.#link;
  }

  #opening({ options }: Beginning<Db>, link: Link): Opening {
    return openingOf(options, options.isolation ?? this.#parts.isolation ?? link.profile.isolation, this.#parts);
  }

  async #begin(step: Beginning<Db>): Promise<void> {
    if (this.#open) throw new TxwireError('INTERNAL', 'begin was called while a transaction was open');
    const link = await this.#connect();
    const opening = this.#opening(step, link);
    const earlier = opening.askFirst && (await this.#parts.runner.ask(questionsOf(opening.askFirst)));
    link.inTransaction = true;
    await this.#finishBegin(step, link, opening, link.query(opening), earlier);
  }

  async #finishBegin(
    { options, resolve, reject }: Beginning<Db>,
    link: Link,
    opening: Opening,
    opened: Result[] | Promise<Result[]>,
    earlier?: ClaimResult,
  ): Promise<void> {
    const { schema, wrap } = this.#parts;
    const transaction = new Transaction(link, schema, {
      lazy: options.lazy ?? false,
      readCommitted: !opening.isolated,
    });
    const { guard } = transaction;
    try {
      const results = await this.#claim(link, opening, opened);
      if (!results) {
        await link.reset();
        return resolve('busy');
      }
      const db = wrap ? await wrap(guard.client, (listener) => guard.onEnd(listener)) : (guard.client as Db);
      this.#open = transaction;
      if (this.#released || this.#queue.length > 0) guard.close();
      const { existing, found, taken, versions } = claimResult(results, earlier);
      const lostRace = (): boolean => transaction.lostRace;
      resolve({ existing, found, taken, versions, db, savepoints: transaction, lostRace });
    } catch (error) {
      guard.close();
      await link.reset();
      reject(error);
    }
  }

  /** Resolves to nothing if another transaction has one of the entries. */
  async #claim(link: Link, opening: Opening, opened: Result[] | Promise<Result[]>): Promise<Result[] | undefined> {
    try {
      const results = await opened;
      for (const call of opening.rest) results.push(...(await link.query(statementOf(call, this.#parts.schema))));
      return results;
    } catch (error) {
      if (isBusy(error)) return undefined;
      throw explain(error);
    }
  }

  async #end(step: Ending): Promise<void> {
    const transaction = this.#open;
    [this.#open, this.#ending] = [undefined, transaction];
    const committing = step.kind === 'commit';
    if (!transaction) return committing ? step.reject(transactionClosed()) : step.resolve();
    const { link } = transaction;
    try {
      const preparing = committing && transaction.prepareCommit(step.writes);
      if (preparing) await preparing;
      if (!committing && !(await transaction.prepareRollback())) return step.resolve();
      const next = this.#queue[0];
      if (next?.kind === 'begin' && (!committing || transaction.commitsPlainly)) {
        const opening = this.#opening(next, link);
        if (!opening.askFirst) return await this.#endAndBegin(step, transaction, next, opening);
      }
      const results = await link.query({ text: committing ? transaction.commitSql : 'rollback' }).catch((error) => {
        throw committing ? transaction.explainCommit(error) : explain(error);
      });
      link.inTransaction = false;
      // COMMIT succeeds in a transaction that has failed, and only its tag tells that it rolled back.
      if (committing && results.at(-1)?.command !== 'COMMIT')
        throw commitRejected('one of its statements failed, and the error was swallowed');
      step.resolve();
    } catch (error) {
      await link.reset();
      throw error;
    }
  }

  async #endAndBegin(step: Ending, transaction: Transaction, next: Beginning<Db>, opening: Opening): Promise<void> {
    const { link } = transaction;
    let opened: Result[] | Promise<Result[]>;
    try {
      opened = await link.query({ text: `${step.kind}; ${opening.text}` });
    } catch (error) {
      // pg does not say which statement failed. Only a failure after the end leaves the next transaction open.
      const state = await link.query({ text: 'select' }).then(() => 'idle', sqlState);
      if (step.kind === 'rollback' && state !== '25P02') throw explain(error);
      if (state === 'idle') throw transaction.explainCommit(error);
      if (state !== '25P02') throw explainCommit(link.lost);
      opened = Promise.reject(error);
    }
    step.resolve();
    // A release may have taken it out of the queue by now, and refused it.
    if (this.#queue[0] === next) this.#queue.shift();
    await this.#finishBegin(next, link, opening, opened);
  }
}

function released(): TxwireError {
  return new TxwireError('TRANSACTION_CLOSED', 'The session was released');
}
