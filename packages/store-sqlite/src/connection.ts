import { TxwireError } from '@txwire/core/adapter';
import Sqlite, { type Database } from 'better-sqlite3';
import { commitFailure, unavailable, whenUnlocked } from './failures.ts';
import { StatementCache } from './guard.ts';
import { Pacer } from './pacer.ts';
import { migrate } from './schema.ts';
import { Sql } from './sql.ts';
import { Turns } from './turns.ts';

export interface Timeouts {
  readonly lockTimeoutMs: number;
  readonly timeoutMs: number;
}

/** The write lock, held until `commit` or `rollback`. Either may be followed by `rollback`, which then does nothing. */
export interface Transaction {
  commit(): void;
  rollback(): void;
}

/**
 * A row in this table breaks a deferred foreign key, so SQLite refuses to commit while it is there. That stops a
 * handler's own COMMIT from parting its writes from its messages. The table is temporary: it costs the file nothing.
 */
const LATCH = `create temp table txwire_latch (
  id integer primary key,
  missing integer references txwire_latch deferrable initially deferred,
  mark integer not null default 0
)`;

/** The store's private connection. Transactions take turns on it, first come first served. */
export class Connection {
  readonly db: Database;
  readonly sql: Sql;
  readonly userStatements: StatementCache;
  readonly lockTimeoutMs: number;
  readonly timeoutMs: number;
  readonly #turns: Turns;
  readonly #pacer = new Pacer();
  #reader: { db: Database; sql: Sql } | undefined;
  #lazy = false;

  private constructor(db: Database, { lockTimeoutMs, timeoutMs }: Timeouts) {
    this.db = db;
    this.sql = new Sql(db);
    this.userStatements = new StatementCache(db);
    this.lockTimeoutMs = lockTimeoutMs;
    this.timeoutMs = timeoutMs;
    this.#turns = new Turns(timeoutMs);
  }

  static async open(path: string, timeouts: Timeouts): Promise<Connection> {
    let db: Database | undefined;
    try {
      db = new Sqlite(path, { timeout: 0 });
      const connection = new Connection(db, timeouts);
      await whenUnlocked(timeouts.lockTimeoutMs, () => connection.#setUp());
      return connection;
    } catch (error) {
      db?.close();
      if (error instanceof TxwireError && error.code !== 'STORE_UNAVAILABLE') throw error;
      throw new TxwireError('STORE_UNAVAILABLE', `Cannot open ${path}. ${unavailable(error).message}`, {
        cause: error,
      });
    }
  }

  #setUp(): void {
    const mode = this.db.pragma('journal_mode = wal', { simple: true });
    if (mode !== 'wal' && !this.db.memory) {
      throw new TxwireError('UNSUPPORTED', `${this.db.name} cannot use a write-ahead log. Put it on a local disk.`);
    }
    this.db.exec('pragma synchronous = full; pragma fullfsync = on; pragma foreign_keys = on');
    migrate(this.db);
    this.db.exec(LATCH);
  }

  /** Waits for this connection's turn and then for the file's write lock. `check` throws to stop waiting. */
  async begin(lazy: boolean, check: () => void): Promise<Transaction> {
    const endTurn = await this.#turns.take();
    try {
      await this.#pacer.pause();
      await whenUnlocked(this.lockTimeoutMs, () => {
        check();
        // In WAL mode, NORMAL leaves out the sync of the log and keeps its order, so commits are lost newest first.
        if (lazy !== this.#lazy) this.db.exec(`pragma synchronous = ${lazy ? 'normal' : 'full'}`);
        this.#lazy = lazy;
        this.sql.run('begin immediate');
      });
    } catch (error) {
      endTurn();
      throw error;
    }
    let open = true;
    const rollback = (): void => {
      if (!open) return;
      open = false;
      try {
        if (this.db.open && this.db.inTransaction) this.sql.run('rollback');
      } finally {
        this.#pacer.ended();
        endTurn();
      }
    };
    const commit = (): void => {
      try {
        this.sql.run('commit');
      } catch (error) {
        throw commitFailure(error);
      } finally {
        rollback();
      }
    };
    return { commit, rollback };
  }

  /** Runs `work` in a durable transaction of its own. */
  async write(check: () => void, work: (sql: Sql) => void): Promise<void> {
    const transaction = await this.begin(false, check);
    try {
      check();
      work(this.sql);
      // SQLite syncs the log only for a commit that changed something, and earlier lazy commits rely on that sync.
      this.sql.run('update txwire_flushes set count = count + 1');
      transaction.commit();
    } catch (error) {
      transaction.rollback();
      throw unavailable(error);
    }
  }

  /** Reads what has committed. Only an in-memory database, which cannot have a second connection, waits its turn. */
  async read<T>(check: () => void, query: (sql: Sql) => T): Promise<T> {
    const endTurn = this.db.memory ? await this.#turns.take() : undefined;
    try {
      return await whenUnlocked(this.lockTimeoutMs, () => {
        check();
        return query(this.db.inTransaction ? this.#secondConnection() : this.sql);
      });
    } finally {
      endTurn?.();
    }
  }

  #secondConnection(): Sql {
    if (!this.#reader) {
      const db = new Sqlite(this.db.name, { timeout: 0, readonly: true });
      this.#reader = { db, sql: new Sql(db) };
    }
    return this.#reader.sql;
  }

  close(): void {
    // The writer goes last, because only it can fold the log into the file.
    this.#reader?.db.close();
    this.db.close();
  }
}
