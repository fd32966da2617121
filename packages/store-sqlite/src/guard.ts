import { TxwireError } from '@txwire/core/adapter';
import Sqlite, { type Database, type Statement } from 'better-sqlite3';

const CACHED_STATEMENTS = 500;
/** Others, such as PRAGMA, can take effect when they are prepared. */
const CACHEABLE = /^\s*(select|insert|update|delete|replace|with)\b/i;

const SAVEPOINT = /savepoint|rollback/i;

/** Makes it cheap to prepare the same statements again in every transaction. */
export class StatementCache {
  readonly #db: Database;
  readonly #statements = new Map<string, Statement>();

  constructor(db: Database) {
    this.#db = db;
  }

  prepare(source: string): Statement {
    const cached = this.#statements.get(source);
    if (cached) return cached;
    const statement = this.#db.prepare(source);
    if (this.#statements.size >= CACHED_STATEMENTS) this.#statements.clear();
    if (CACHEABLE.test(source)) this.#statements.set(source, statement);
    return statement;
  }
}

/** One transaction's right to use the connection. `db` and all that is made from it stop working at `revoke`. */
export class Guard {
  readonly db: Database;
  readonly #real: Database;
  readonly #cache: StatementCache;
  readonly #iterators: Iterator<unknown>[] = [];
  #revoked = false;
  /** Whether the user may have made a savepoint, or rolled back to one, since this was last cleared. */
  usedSavepoint = false;

  constructor(real: Database, cache: StatementCache) {
    this.#real = real;
    this.#cache = cache;
    this.db = new GuardedDatabase(this) as unknown as Database;
  }

  /** SQLite itself ends a transaction on some errors, and what ran after that would commit alone. */
  get active(): boolean {
    return !this.#revoked && this.#real.inTransaction;
  }

  /** The connection, for reading its properties. */
  get real(): Database {
    return this.#real;
  }

  /** The connection, for running something. */
  enter(): Database {
    if (this.active) return this.#real;
    throw new TxwireError(
      'TRANSACTION_CLOSED',
      'This transaction has ended. Use tx.db, and statements prepared from it, only within their own transaction.',
    );
  }

  /** Sets `usedSavepoint` after `run` as well as before: a send inside `run` clears it, and a rollback may follow. */
  watch<T>(movesSavepoint: boolean, run: () => T): T {
    if (!movesSavepoint) return run();
    this.usedSavepoint = true;
    try {
      return run();
    } finally {
      this.usedSavepoint = true;
    }
  }

  prepare(source: string): Statement {
    this.enter();
    return this.#cache.prepare(source);
  }

  /** An unfinished iterator keeps the connection busy, so `revoke` must end it. */
  track(iterator: IterableIterator<unknown>): IterableIterator<unknown> {
    this.#iterators.push(iterator);
    return {
      next: () => this.enter() && iterator.next(),
      return: () => iterator.return?.() ?? { done: true, value: undefined },
      [Symbol.iterator]() {
        return this;
      },
    };
  }

  revoke(): void {
    this.#revoked = true;
    for (const iterator of this.#iterators.splice(0)) iterator.return?.();
  }
}

type Method = (...values: unknown[]) => unknown;

function call(target: object, name: string, values: unknown[]): unknown {
  return Reflect.apply(Reflect.get(target, name) as Method, target, values);
}

function define(prototype: object, names: string[], describe: (name: string) => PropertyDescriptor): void {
  for (const name of names) Object.defineProperty(prototype, name, { configurable: true, ...describe(name) });
}

class GuardedDatabase {
  readonly #guard: Guard;

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  get inTransaction(): boolean {
    return this.#guard.active;
  }

  prepare(source: string): GuardedStatement {
    return new GuardedStatement(this.#guard, this.#guard.prepare(source));
  }

  /** Inside a transaction, every variant is a savepoint. */
  transaction(work: Method): Method {
    const guard = this.#guard;
    const inSavepoint = guard.enter().transaction(work);
    function guarded(this: unknown, ...values: unknown[]): unknown {
      guard.enter();
      return guard.watch(true, () => inSavepoint.apply(this, values));
    }
    const variants = { default: guarded, deferred: guarded, immediate: guarded, exclusive: guarded };
    return Object.assign(guarded, variants, { database: this });
  }

  static {
    const { prototype } = GuardedDatabase;
    // Query builders recognise the driver with instanceof.
    Object.setPrototypeOf(prototype, Sqlite.prototype);
    define(prototype, ['name', 'open', 'readonly', 'memory'], (name) => ({
      get(this: GuardedDatabase) {
        return Reflect.get(this.#guard.real, name);
      },
    }));
    define(prototype, ['exec', 'pragma', 'function', 'aggregate', 'table', 'loadExtension', 'serialize'], (name) => ({
      value(this: GuardedDatabase, ...values: unknown[]) {
        const real = this.#guard.enter();
        const movesSavepoint = name === 'exec' && SAVEPOINT.test(String(values[0]));
        const result = this.#guard.watch(movesSavepoint, () => call(real, name, values));
        return result === real ? this : result;
      },
    }));
    define(prototype, ['close', 'backup', 'unsafeMode', 'defaultSafeIntegers'], (name) => ({
      value() {
        throw new TxwireError('UNSUPPORTED', `tx.db.${name}() would outlast this transaction, on a shared connection.`);
      },
    }));
  }
}

class GuardedStatement {
  readonly #guard: Guard;
  #real: Statement;
  #shared = true;

  constructor(guard: Guard, real: Statement) {
    this.#guard = guard;
    this.#real = real;
  }

  get database(): Database {
    return this.#guard.db;
  }

  iterate(...values: unknown[]): IterableIterator<unknown> {
    return this.#guard.track(this.#own().iterate(...values));
  }

  /** Leaves the cached statement as it is, for whoever prepares the same text next. */
  #own(): Statement {
    const db = this.#guard.enter();
    if (this.#shared) this.#real = db.prepare(this.#real.source);
    this.#shared = false;
    return this.#real;
  }

  static {
    const { prototype } = GuardedStatement;
    define(prototype, ['source', 'reader', 'readonly', 'busy'], (name) => ({
      get(this: GuardedStatement) {
        return Reflect.get(this.#real, name);
      },
    }));
    define(prototype, ['run', 'get', 'all', 'columns'], (name) => ({
      value(this: GuardedStatement, ...values: unknown[]) {
        this.#guard.enter();
        const { source } = this.#real;
        const movesSavepoint = name === 'run' && !CACHEABLE.test(source) && SAVEPOINT.test(source);
        return this.#guard.watch(movesSavepoint, () => call(this.#real, name, values));
      },
    }));
    define(prototype, ['pluck', 'expand', 'raw', 'bind', 'safeIntegers'], (name) => ({
      value(this: GuardedStatement, ...values: unknown[]) {
        call(this.#own(), name, values);
        return this;
      },
    }));
  }
}
