import { realpathSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { type Joined, TxwireError } from '@txwire/core/adapter';
import Sqlite, { type Database } from 'better-sqlite3';
import type { Connection } from './connection.ts';
import { sqliteCode, whenFree, whenUnlocked } from './failures.ts';
import { JoinedSavepoints } from './marks.ts';
import { Sql } from './sql.ts';
import { applyInSavepoint } from './writes.ts';

const statements = new WeakMap<Database, Sql>();

export function join(connection: Connection, handle: unknown): Joined<Database> {
  if (!isDatabase(handle)) {
    throw new TxwireError('INVALID_OPTION', 'join: the SQLite store takes a better-sqlite3 Database.');
  }
  if (!(handle instanceof Sqlite)) {
    // File locks belong to the process, so two copies of SQLite in it ignore, and can release, each other's locks.
    throw new TxwireError(
      'UNSUPPORTED',
      'join: the Database comes from another copy of better-sqlite3 than the store uses, and two copies in one process lose commits. Find them with `npm ls better-sqlite3`, and keep one.',
    );
  }
  requireTransaction(handle);
  const sql = statements.get(handle) ?? new Sql(handle);
  statements.set(handle, sql);
  const file = sql.get<{ file: string }>('pragma database_list')?.file;
  if (connection.db.memory || !file || realpathSync(file) !== realpathSync(connection.db.name)) {
    throw new TxwireError(
      'INVALID_OPTION',
      `join: the Database must be open on the store's file, ${connection.db.name}.`,
    );
  }
  const savepoints = new JoinedSavepoints(handle, sql, () => requireTransaction(handle));
  return {
    db: handle,
    savepoints,
    write: (writes) =>
      whenUnlocked(connection.lockTimeoutMs, () =>
        whenFree(() => {
          requireTransaction(handle);
          withoutBlocking(handle, () => applyInSavepoint(sql, writes, () => handle.inTransaction));
        }),
      ),
    // COMMIT is synchronous, and nearly always follows in the same turn of the event loop.
    ended: () => setImmediate().then(() => !handle.open || !handle.inTransaction),
    release: () => savepoints.release(),
  };
}

/** By shape, so that a Database from another copy of the driver is refused with that reason. */
function isDatabase(handle: unknown): handle is Database {
  const candidate = handle as Partial<Database> | null | undefined;
  return typeof candidate?.pragma === 'function' && typeof candidate.inTransaction === 'boolean';
}

function requireTransaction(db: Database): void {
  if (db.inTransaction) return;
  throw new TxwireError(
    'NOT_IN_TRANSACTION',
    'join: the Database is not in a transaction. Run BEGIN IMMEDIATE, await join, then COMMIT; db.transaction() cannot wait for it.',
  );
}

/**
 * Makes `work` fail at once if the file is locked. A deferred transaction may not have the write lock yet, and waiting
 * for it here would block the event loop, which the lock's holder may need in order to finish.
 */
function withoutBlocking(db: Database, work: () => void): void {
  const timeoutMs = db.pragma('busy_timeout', { simple: true });
  db.pragma('busy_timeout = 0');
  try {
    work();
  } catch (error) {
    if (sqliteCode(error) !== 'SQLITE_BUSY_SNAPSHOT') throw error;
    throw new TxwireError(
      'COMMIT_REJECTED',
      'join: the file has changed since this transaction read it, so it cannot write. Start it with BEGIN IMMEDIATE.',
      { cause: error },
    );
  } finally {
    db.pragma(`busy_timeout = ${timeoutMs}`);
  }
}
