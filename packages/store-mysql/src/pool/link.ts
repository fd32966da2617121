import type { IsolationLevel } from '@txwire/core/adapter';
import type { WatchedLink } from '@txwire/sql';
import type { PoolConnection, ResultSetHeader, TypeCast } from 'mysql2';
import { commitUnknown, explain, isLostRace, isReadOnly, isRefusal } from '../errors.ts';
import { type Row, Sql, type Target } from '../sql.ts';

/** How a connection was set up when the store first had it. Timeouts are in seconds. */
export interface Profile extends Target {
  readonly isolation: IsolationLevel | 'read uncommitted';
  readonly backslashEscapes: boolean;
  readonly lockTimeout: number;
  readonly idleTimeout: number;
}

/** Flags of the status that the server sends with each answer that has no rows. */
const IN_TRANSACTION = 1;
const AUTOCOMMIT = 2;

/** Spelt out, since `completion_type` can change what the short forms do. */
export const COMMIT = 'commit and no chain no release';
const ROLLBACK = 'rollback and no chain no release';

const RELEASED = new Error('the connection was given up');
const typeCast: TypeCast = (field) => field.buffer();

/** A connection, from when the store takes it out of the pool until it gives it back. Runs one statement at a time. */
export class Link extends Sql implements WatchedLink {
  readonly connection: PoolConnection;
  target: Profile = {
    names: '',
    maxPacket: 2 ** 20,
    isolation: 'read committed',
    backslashEscapes: true,
    lockTimeout: 0,
    idleTimeout: 0,
  };
  /** Why the connection can no longer be used. */
  lost: Error | undefined;
  /** Set by whoever begins a transaction, and cleared once that has surely ended. */
  inTransaction = false;
  /** Set while the server's `wait_timeout` is a session's, and not the connection's own. */
  idleTimeout: number | undefined;
  readonly #onReleased: () => void;
  #status = AUTOCOMMIT;
  #fail: ((error: Error) => void) | undefined;
  #patient = false;
  #silentChecks = 0;
  #stale = false;
  #released = false;

  constructor(connection: PoolConnection, onReleased: () => void) {
    super();
    this.connection = connection;
    this.#onReleased = onReleased;
    connection.on('error', this.#lose);
  }

  get usable(): boolean {
    return !this.lost && !this.#stale;
  }

  get autocommits(): boolean {
    return (this.#status & AUTOCOMMIT) !== 0;
  }

  /** Whether a statement of the user's is running. */
  get busyForUser(): boolean {
    return this.#patient && this.#fail !== undefined;
  }

  /** Asks the server whether a transaction is open. */
  async probe(): Promise<boolean> {
    await this.send('do 0');
    return (this.#status & IN_TRANSACTION) !== 0;
  }

  async begin(isolation: IsolationLevel | undefined): Promise<void> {
    this.inTransaction = true;
    if (isolation) await this.send(`set transaction isolation level ${isolation}`);
    await this.send('start transaction');
  }

  /** Runs a statement that commits. It rejects with the driver's error only for a lost race. */
  async commit(statement = COMMIT): Promise<readonly Row[]> {
    if (this.lost) throw explain(this.lost);
    try {
      return await this.rows(statement);
    } catch (error) {
      throw isLostRace(error) ? error : commitUnknown(error);
    }
  }

  async rollback(): Promise<void> {
    await this.send(ROLLBACK);
    this.inTransaction = false;
  }

  /** Turning autocommit on commits, so it is done only when the transaction has surely ended. */
  async restoreAutocommit(): Promise<void> {
    if (this.inTransaction) this.release();
    else await this.send('set autocommit = 1').catch(this.#lose);
  }

  /** Leaves the connection outside any transaction, or destroys it. */
  async reset(): Promise<void> {
    if (this.inTransaction) await this.rollback().catch(this.#lose);
    if (!this.usable) this.release();
  }

  /** Waits for one statement, or for the loss of the connection. The user's statements may take any time. */
  await<T>(start: (done: (error: unknown, value: T) => void) => void, patient: boolean): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.lost) throw this.lost;
      const settle = (error: unknown, value?: T): void => {
        if (this.#fail === settle) this.#fail = undefined;
        if (error) reject(error);
        else resolve(value as T);
      };
      this.#fail = settle;
      this.#patient = patient;
      this.#silentChecks = 0;
      try {
        start(settle);
      } catch (error) {
        settle(error);
      }
    });
  }

  checkSilence(maxChecks: number, timeoutMs: number): void {
    if (this.#fail && !this.#patient && ++this.#silentChecks >= maxChecks)
      this.release(new Error(`no answer in ${timeoutMs} ms`));
  }

  /** Gives the connection back to the pool, as it was found, if it is idle. Destroys it otherwise. */
  release(reason: Error = RELEASED): void {
    if (this.#released) return;
    const reusable = this.usable && !this.#fail && !this.inTransaction;
    if (reusable && this.idleTimeout !== undefined) {
      this.idleTimeout = undefined;
      const restored = this.send(`set session wait_timeout = ${this.target.idleTimeout}`);
      void restored.catch(this.#lose).then(() => this.release());
      return;
    }
    this.#released = true;
    this.#lose(reason);
    if (reusable) this.connection.off('error', this.#lose).release();
    else this.connection.destroy();
    this.#onReleased();
  }

  protected send(sql: string): Promise<readonly Row[]> {
    return this.await((done) => {
      this.connection.query({ sql, rowsAsArray: true, nestTables: false, typeCast }, (error, result) => {
        if (error && !isRefusal(error)) this.lost ??= error;
        this.#stale ||= isReadOnly(error);
        if (error || Array.isArray(result)) return done(error, result as unknown as Row[]);
        this.#status = (result as ResultSetHeader).serverStatus;
        done(null, []);
      });
    }, false);
  }

  readonly #lose = (error: Error): void => {
    this.lost ??= error;
    this.#fail?.(error);
  };
}
