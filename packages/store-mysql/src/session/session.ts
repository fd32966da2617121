import {
  type BeginOptions,
  type Begun,
  type Claim,
  type IsolationLevel,
  type Session,
  TxwireError,
  type Writes,
  within,
} from '@txwire/core/adapter';
import { sessionReleased, transactionClosed, type Wrap } from '@txwire/sql';
import type { PoolConnection } from 'mysql2/promise';
import { isolationLevels } from '../driver.ts';
import { closed, commitRejected, explain } from '../errors.ts';
import type { Connections } from '../pool/connections.ts';
import type { Link } from '../pool/link.ts';
import { Reader } from '../reads.ts';
import type { Sql } from '../sql.ts';
import { applyWrites } from '../writes.ts';
import { claimMany, claimOneSql, existingOf, isBusy } from './claim.ts';
import type { Rules } from './guard.ts';
import type { Questions } from './questions.ts';
import { Transaction } from './transaction.ts';

/** How long a rollback waits for a statement of the user's, before it closes the connection instead. */
const STATEMENT_GRACE_MS = 50;
const NO_CLAIM: Claim = { namespace: '', entries: [], probes: [], spans: [], held: [] };

export interface SessionParts<Db> extends Rules {
  readonly connections: Connections;
  readonly questions: Questions;
  readonly isolation: IsolationLevel | undefined;
  readonly timeoutMs: number;
  readonly wrap: Wrap<Db, PoolConnection> | undefined;
}

/** A call of `begin` that waits for its turn. */
interface Next {
  readonly options: BeginOptions;
  /** Set if the commit before it has started its transaction: the answer to that statement. */
  chained?: readonly unknown[];
}

/** It takes a connection when it first needs one, and another if that one is lost. */
export class MysqlSession<Db> extends Reader implements Session<Db> {
  readonly #parts: SessionParts<Db>;
  readonly #leave: () => void;
  #link: Link | undefined;
  #open: Transaction | undefined;
  #next: Next | undefined;
  /** The last of the calls that are running or waiting. */
  #last: Promise<unknown> | undefined;
  #endsAsked = 0;
  #released = false;

  constructor(parts: SessionParts<Db>, leave: () => void) {
    super();
    this.#parts = parts;
    this.#leave = leave;
  }

  begin(options: BeginOptions): Promise<Begun<Db> | 'busy'> {
    const next = { options };
    this.#next ??= next;
    return this.#inOrder(() => this.#begin(next));
  }

  async write(writes: Writes): Promise<void> {
    if (this.#last) await this.#last;
    if (!this.#open) throw transactionClosed();
    return this.#open.write(writes);
  }

  commit(writes: Writes): Promise<void> {
    return this.#end(writes);
  }

  rollback(): Promise<void> {
    return this.#end(undefined);
  }

  release(): void {
    if (this.#released) return;
    this.#released = true;
    this.#open?.guard.close();
    // An end that was already asked for still happens, unless it would have to wait for the user's statement.
    if (this.#endsAsked > 0 && !this.#link?.busyForUser) void this.#last?.then(() => this.#giveBack());
    else this.#giveBack();
  }

  /** Reads go to another connection, since one here would fix the transaction's snapshot, or see an old one. */
  protected async read<T>(query: (sql: Sql) => Promise<T>): Promise<T> {
    if (this.#last) await this.#last;
    this.#open?.keepAlive();
    return this.#parts.connections.read(query);
  }

  #giveBack(): void {
    this.#open = undefined;
    if (this.#link) this.#parts.connections.abandon(this.#link);
    this.#link = undefined;
    this.#leave();
  }

  #inOrder<T>(step: () => Promise<T>): Promise<T> {
    if (this.#released) return Promise.reject(this.#parts.connections.closed ? closed() : sessionReleased());
    // Even with nothing ahead, it waits for the event loop, so that a begin that follows a commit can go with it.
    const outcome = (this.#last ?? new Promise(setImmediate)).then(step);
    const leave = (): void => {
      if (this.#last === last) this.#last = undefined;
    };
    const last = outcome.then(leave, leave);
    this.#last = last;
    return outcome;
  }

  async #connect(): Promise<Link> {
    if (this.#link?.usable) return this.#link;
    this.#link?.release();
    const link = await this.#parts.connections.link();
    if (this.#released) {
      link.release();
      throw sessionReleased();
    }
    this.#link = link;
    return link;
  }

  #isolationFor(link: Link, options: BeginOptions): IsolationLevel | undefined {
    const least = link.target.isolation === 'read uncommitted' ? 'read committed' : undefined;
    return options.isolation ?? this.#parts.isolation ?? least;
  }

  async #begin(next: Next): Promise<Begun<Db> | 'busy'> {
    if (this.#next === next) this.#next = undefined;
    if (this.#released) throw sessionReleased();
    if (this.#open) throw new TxwireError('INTERNAL', 'begin was called while a transaction was open');
    const { questions, wrap } = this.#parts;
    const { claim = NO_CLAIM } = next.options;
    const link = next.chained ? (this.#link as Link) : await this.#connect();
    const isolation = this.#isolationFor(link, next.options);
    let transaction: Transaction | undefined;
    try {
      const existing = await this.#claim(link, next, isolation);
      const answers = await questions.ask(claim);
      transaction = new Transaction(link, isolation, this.#parts);
      const { guard } = transaction;
      const client = guard.connection.promise() as PoolConnection;
      if (wrap) isolationLevels.set(guard.connection, isolation ?? link.target.isolation);
      const db = wrap ? await wrap(client, (listener) => guard.onEnd(listener)) : (client as Db);
      if (this.#released) throw sessionReleased();
      this.#open = transaction;
      return { existing, ...answers, db, savepoints: transaction, lostRace: () => guard.lostRace };
    } catch (error) {
      transaction?.guard.close();
      await link.reset();
      if (isBusy(error)) return 'busy';
      throw explain(error);
    }
  }

  /** Starts the transaction, unless a commit has, and inserts the claim's entries. Resolves to those that existed. */
  async #claim(link: Link, { options, chained }: Next, isolation: IsolationLevel | undefined): Promise<string[]> {
    const { connections, procedures } = this.#parts;
    if (options.claim?.entries.length !== 1) {
      if (!chained) await link.begin(isolation, procedures);
      return claimMany(link, options, connections);
    }
    if (chained) return existingOf(options.claim, chained);
    if (isolation || procedures) await link.begin(isolation, procedures);
    const sql = claimOneSql(link, options, link.inTransaction ? 'open' : 'start');
    link.inTransaction = true;
    return existingOf(options.claim, await link.rows(sql));
  }

  /** Commits with these writes, or with none rolls back. */
  #end(writes: Writes | undefined): Promise<void> {
    this.#open?.guard.close();
    this.#endsAsked++;
    return this.#inOrder(async () => {
      const transaction = this.#open;
      this.#open = undefined;
      try {
        if (transaction) await this.#finish(transaction, writes);
        else if (writes) throw transactionClosed();
      } finally {
        this.#endsAsked--;
      }
    });
  }

  async #finish(transaction: Transaction, writes: Writes | undefined): Promise<void> {
    const { link, guard } = transaction;
    const patienceMs = writes ? this.#parts.timeoutMs : STATEMENT_GRACE_MS;
    guard.close();
    if (
      guard.busy &&
      !(await within(
        patienceMs,
        guard.inTurn(async () => true),
        () => false,
      ))
    ) {
      this.#parts.connections.abandon(link);
      if (writes) throw commitRejected(`a query that it did not await was still running after ${patienceMs} ms`);
      return;
    }
    if (guard.variables.changed) await guard.variables.restore();
    try {
      await (writes ? this.#commit(transaction, writes) : link.rollback());
    } catch (error) {
      await link.reset();
      throw explain(error);
    }
  }

  async #commit(transaction: Transaction, writes: Writes): Promise<void> {
    const { link, isolation } = transaction;
    // An XA transaction's commit cannot share a statement with anything else.
    const { procedures } = this.#parts;
    transaction.check();
    try {
      const send = procedures ? undefined : transaction.sendSql(writes);
      if (!send) await applyWrites(link, writes);
      const next = send || this.#released || procedures || !link.usable ? undefined : this.#next;
      // A chained transaction has the isolation level of the one before.
      if (next && this.#isolationFor(link, next.options) === isolation) {
        const single = next.options.claim?.entries.length === 1;
        next.chained = await link.commitBy(
          single ? claimOneSql(link, next.options, 'chain') : 'commit and chain no release',
        );
      } else await link.commit(send);
    } catch (error) {
      transaction.fail(error, writes);
    }
  }
}
