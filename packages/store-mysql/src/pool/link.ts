import { randomUUID } from 'node:crypto';
import type { IsolationLevel } from '@txwire/core/adapter';
import type { WatchedLink } from '@txwire/sql';
import type { PoolConnection, ResultSetHeader, TypeCast } from 'mysql2';
import { commitUnknown, ERRNO, errnoOf, explain, isLostRace, isReadOnly, isRefusal } from '../errors.ts';
import type { Bound, Parameter } from '../parameters.ts';
import { type Row, Sql, type Target } from '../sql.ts';

/** How a connection was set up when the store first had it. Timeouts are in seconds. */
export interface Profile extends Target {
  readonly isolation: IsolationLevel | 'read uncommitted';
  /** MySQL's `xa_detach_on_prepare`, which keeps XA transactions from using temporary tables. */
  readonly detachesXa: boolean;
  readonly lockTimeout: number;
  readonly idleTimeout: number;
}

/** Flags of the status that the server sends with each answer that has no rows. */
const IN_TRANSACTION = 1;
const AUTOCOMMIT = 2;
const NO_BACKSLASH_ESCAPES = 512;

/** The longest `wait_timeout` that a server on any platform takes. */
const MOST_IDLE_SECONDS = 2_147_483;

/** Spelt out, since `completion_type` can change what the short forms do. */
const COMMIT = 'commit and no chain no release';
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
    detachesXa: false,
    lockTimeout: 0,
    idleTimeout: 0,
  };
  /** Why the connection can no longer be used. */
  lost: Error | undefined;
  /** Set by whoever begins a transaction, and cleared once that has surely ended. */
  inTransaction = false;
  readonly #onReleased: () => void;
  #status = AUTOCOMMIT;
  /** The session variables that the store has changed, with the values to give them back. */
  readonly #changed = new Map<string, number>();
  /** The quoted id of the open transaction, if it is an XA transaction. */
  #xid: string | undefined;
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

  get backslashEscapes(): boolean {
    return (this.#status & NO_BACKSLASH_ESCAPES) === 0;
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

  /** Gives the `wait_timeout` for a transaction that may be idle this long. The caller tells the server. */
  idleSeconds(idleMs: number | undefined): number {
    if (idleMs === undefined) return this.target.idleTimeout;
    this.#changed.set('wait_timeout', this.target.idleTimeout);
    return Math.min(Math.ceil(idleMs / 1000), MOST_IDLE_SECONDS);
  }

  get idleChanged(): boolean {
    return this.#changed.has('wait_timeout');
  }

  /** Only a statement that names an XA transaction can end it. After a deadlock, the server refuses all others. */
  async begin(isolation: IsolationLevel | undefined, xa = false): Promise<void> {
    this.inTransaction = true;
    if (xa && this.target.detachesXa && !this.#changed.has('xa_detach_on_prepare')) {
      this.#changed.set('xa_detach_on_prepare', 1);
      await this.send('set session xa_detach_on_prepare = 0');
    }
    if (isolation) await this.send(`set transaction isolation level ${isolation}`);
    this.#xid = xa ? `'${randomUUID()}'` : undefined;
    await this.send(xa ? `xa start ${this.#xid}` : 'start transaction');
  }

  /** Commits, by `statement` if there is one. It rejects with the driver's error only for a lost race. */
  async commit(statement?: Bound): Promise<void> {
    const restores = !statement && !this.#xid && this.idleChanged;
    if (this.#xid) await this.send(`xa end ${this.#xid}`);
    const plain = this.#xid ? `xa commit ${this.#xid} one phase` : COMMIT;
    if (statement) await this.commitBy(...statement);
    else await this.commitBy(restores ? `call @_commit(${this.target.idleTimeout})` : plain);
    if (restores) this.#changed.delete('wait_timeout');
    this.#ended();
  }

  /** Runs a statement that commits, and that may start the next transaction. */
  async commitBy(statement: string, parameters?: readonly Parameter[]): Promise<readonly Row[]> {
    if (this.lost) throw explain(this.lost);
    try {
      return await this.rows(statement, parameters);
    } catch (error) {
      if (errnoOf(error) === ERRNO.tooManyPrepared) throw explain(error);
      throw isLostRace(error) ? error : commitUnknown(error);
    }
  }

  async rollback(): Promise<void> {
    // This is refused if a deadlock has ended it. Any other failure shows in the next statement too.
    if (this.#xid) await this.send(`xa end ${this.#xid}`).catch(() => {});
    await this.send(this.#xid ? `xa rollback ${this.#xid}` : ROLLBACK);
    this.#ended();
  }

  /** The connection will not be used again after this transaction. */
  retire(): void {
    this.#stale = true;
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
    if (reusable && this.#changed.size > 0) {
      const restored = this.send(`set ${[...this.#changed].map(([name, value]) => `session ${name} = ${value}`)}`);
      this.#changed.clear();
      void restored.catch(this.#lose).then(() => this.release());
      return;
    }
    this.#released = true;
    this.#lose(reason);
    if (reusable) this.connection.off('error', this.#lose).release();
    else this.connection.destroy();
    this.#onReleased();
  }

  protected send(sql: string, parameters: readonly Parameter[] = []): Promise<readonly Row[]> {
    return this.await((done) => {
      const answered = (error: Error | null, result: unknown) => {
        if (error && !isRefusal(error)) this.lost ??= error;
        this.#stale ||= isReadOnly(error);
        if (error) return done(error, []);
        const rows = Array.isArray(result) ? (result as unknown as Row[]) : [];
        // A procedure's answer ends in a status, after any rows.
        const { serverStatus = this.#status, affectedRows }: ResultSetHeader = Object(rows.at(-1) ?? result);
        this.#status = serverStatus;
        // Other statements count the rows that they found, changed or not.
        this.logged ||= affectedRows > 0 && sql.startsWith('delete');
        done(null, rows);
      };
      const options = { sql, rowsAsArray: true, nestTables: false, typeCast };
      if (parameters.length > 0) this.connection.execute(options, [...parameters], answered);
      else this.connection.query(options, answered);
    }, false);
  }

  #ended(): void {
    this.inTransaction = false;
    this.#xid = undefined;
  }

  readonly #lose = (error: Error): void => {
    this.lost ??= error;
    this.#fail?.(error);
  };
}
