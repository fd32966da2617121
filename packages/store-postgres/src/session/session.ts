import {
  type BeginOptions,
  type Begun,
  type ClaimResult,
  type Session,
  TxwireError,
  type Writes,
} from '@txwire/core/adapter';
import { sessionReleased, transactionClosed, type Wrap } from '@txwire/sql';
import type { PoolClient } from 'pg';
import {
  closed,
  commitUnknown,
  errorSwallowed,
  explain,
  isFromStatement,
  isInterruption,
  sqlState,
} from '../errors.ts';
import type { Connections } from '../pool/connections.ts';
import type { Link, Result } from '../pool/link.ts';
import { Reader } from '../reads.ts';
import type { Query } from '../sql/query.ts';
import { Start, type StartParts } from './start.ts';
import { Transaction } from './transaction.ts';

export interface SessionParts<Db> extends StartParts {
  readonly connections: Connections;
  readonly timeoutMs: number;
  readonly wrap: Wrap<Db, PoolClient> | undefined;
}

interface Pending<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

type Beginning<Db> = Pending<Begun<Db> | 'busy'> & { readonly kind: 'begin'; readonly options: BeginOptions };
type Ending = Pending<void> & { readonly kind: 'commit' | 'rollback'; readonly writes: Writes };

/**
 * Queues each begin and end, so that the end of one transaction and the start of the next can share a round trip.
 * It takes a connection when it first needs one, and another if that one is lost.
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
    for (const step of this.#queue.splice(kept)) step.reject(sessionReleased());
    if (guard?.busyForUser || (!kept && !this.#ending)) this.#giveBack();
  }

  protected async ask<T>(query: Query<T>): Promise<T> {
    if (this.#working) await this.#working;
    const open = this.#open;
    if (open?.canRead) return query.parse((await open.read(query.call)).rows);
    // The open transaction gets an empty statement too, so that the server does not end it for being idle.
    const [answer] = await Promise.all([this.#parts.runner.ask(query), open?.read()]);
    return answer;
  }

  #add(step: Beginning<Db> | Ending): void {
    if (this.#released) throw this.#parts.connections.closed ? closed() : sessionReleased();
    if (step.kind !== 'begin') this.#open?.guard.close();
    this.#queue.push(step);
    this.#working ??= this.#work();
  }

  async #work(): Promise<void> {
    // Lets the event loop read all ready answers first. Each query wakes a server process, which may take this one's core.
    await new Promise(setImmediate);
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
    if (this.#link?.usable) return this.#link;
    this.#link?.release();
    this.#link = await this.#parts.connections.link();
    if (this.#released && !this.#queue.length) throw sessionReleased();
    return this.#link;
  }

  async #begin(step: Beginning<Db>): Promise<void> {
    if (this.#open) throw new TxwireError('INTERNAL', 'begin was called while a transaction was open');
    const link = await this.#connect();
    const start = new Start(this.#parts, link, step.options);
    await this.#finishBegin(step, start, start.run());
  }

  async #finishBegin(step: Beginning<Db>, start: Start, claiming: Promise<ClaimResult | 'busy'>): Promise<void> {
    const { schema, wrap, timeoutMs } = this.#parts;
    const { link, readCommitted } = start;
    const transaction = new Transaction(link, { schema, timeoutMs, lazy: step.options.lazy ?? false, readCommitted });
    const { guard } = transaction;
    try {
      const answers = await claiming;
      if (answers === 'busy') {
        await link.reset();
        return step.resolve('busy');
      }
      const db = wrap ? await wrap(guard.client, (listener) => guard.onEnd(listener)) : (guard.client as Db);
      this.#open = transaction;
      if (this.#released || this.#queue.length > 0) guard.close();
      const { existing, found, taken, versions } = answers;
      const lostRace = (): boolean => transaction.lostRace;
      step.resolve({ existing, found, taken, versions, db, savepoints: transaction, lostRace });
    } catch (error) {
      guard.close();
      await link.reset();
      step.reject(error);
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
        const start = new Start(this.#parts, link, next.options);
        if (start.readCommitted) return await this.#endAndBegin(step, transaction, next, start);
      }
      const results = await link.query(committing ? transaction.commitSql : 'rollback').catch((error) => {
        throw committing ? transaction.explainCommit(error) : explain(error);
      });
      link.inTransaction = false;
      settle(step, results.at(-1));
    } catch (error) {
      await link.reset();
      throw error;
    }
  }

  async #endAndBegin(step: Ending, transaction: Transaction, next: Beginning<Db>, start: Start): Promise<void> {
    let opened: Result[] | Promise<Result[]>;
    try {
      opened = await start.send(transaction.mayChain ? `${step.kind} and chain` : `${step.kind}; ${start.beginSql}`);
      settle(step, opened[0]);
    } catch (error) {
      await confirmEnded(step, transaction, error);
      step.resolve();
      opened = Promise.reject(error);
    }
    // A release may have taken it out of the queue by now, and refused it.
    if (this.#queue[0] === next) this.#queue.shift();
    await this.#finishBegin(next, start, start.finish(opened));
  }
}

/** COMMIT succeeds in a transaction that has failed, and only its tag tells that it rolled back. */
function settle(step: Ending, result: Result | undefined): void {
  if (step.kind === 'commit' && result?.command !== 'COMMIT') step.reject(errorSwallowed());
  else step.resolve();
}

/**
 * After a query that ends one transaction and begins the next has failed, throws unless the first surely ended as asked.
 * pg does not say which statement failed, so this goes by the error and by the state that it left the connection in.
 */
async function confirmEnded({ kind }: Ending, transaction: Transaction, error: unknown): Promise<void> {
  const { link } = transaction;
  const state = await link.query('select').then(() => 'idle', sqlState);
  const inFailedTransaction = state === '25P02';
  if (kind === 'rollback') {
    if (!inFailedTransaction) throw explain(error);
    return;
  }
  // The failed transaction is not always the next one: an error while the query is being parsed aborts the first.
  if (inFailedTransaction && isFromStatement(error)) return;
  // With no transaction open, COMMIT itself failed, unless the query was interrupted between COMMIT and BEGIN.
  if (state === 'idle' && !isInterruption(error)) throw transaction.explainCommit(error);
  throw commitUnknown(link.lost ?? error);
}
