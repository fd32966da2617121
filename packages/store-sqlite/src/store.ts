import { resolve } from 'node:path';
import { type OpenStore, refuseUnknown, type Session, type Store, TxwireError } from '@txwire/core/adapter';
import type { Database } from 'better-sqlite3';
import { Connection } from './connection.ts';
import { join } from './join.ts';
import { reads } from './reads.ts';
import { openSession } from './session.ts';
import { Turns } from './turns.ts';
import { applyWrites } from './writes.ts';

const MEMORY = ':memory:';

export interface SqliteOptions {
  /** How long to wait for another connection's lock before failing with `STORE_UNAVAILABLE`. Default 30,000. */
  readonly lockTimeoutMs?: number | undefined;
  /** How long to wait behind this process's other transactions before failing in the same way. Default 30,000. */
  readonly timeoutMs?: number | undefined;
}

/**
 * Keeps txwire's tables in a SQLite file, beside your own. The file is created if need be, and put in WAL mode.
 * `tx.db` is a better-sqlite3 `Database` that works only within its transaction. Transactions run one at a time, also
 * among processes that share the file.
 *
 * `':memory:'` is a database that lives as long as the returned value, and is shared by the buses that use it.
 */
export function sqlite(path: string, options: SqliteOptions = {}): Store<Database> {
  if (typeof path !== 'string' || path.trim() === '') {
    throw new TxwireError('INVALID_OPTION', `sqlite: pass the path of a database file, or '${MEMORY}'.`);
  }
  refuseUnknown(options, ['lockTimeoutMs', 'timeoutMs'], 'sqlite');
  const { lockTimeoutMs = 30_000, timeoutMs = 30_000 } = options;
  if (!Number.isSafeInteger(lockTimeoutMs) || lockTimeoutMs < 0) {
    throw new TxwireError('INVALID_OPTION', 'sqlite: "lockTimeoutMs" must be a whole number, 0 or more');
  }
  if (!Number.isSafeInteger(timeoutMs) || timeoutMs < 1) {
    throw new TxwireError('INVALID_OPTION', 'sqlite: "timeoutMs" must be a whole number, 1 or more');
  }
  const timeouts = { lockTimeoutMs, timeoutMs };
  // The driver trims the name too.
  const name = path.trim();
  let memory: Promise<Connection> | undefined;
  return {
    async open() {
      if (name !== MEMORY) return openStore(await Connection.open(resolve(name), timeouts));
      memory ??= Connection.open(MEMORY, timeouts);
      return openStore(await memory);
    },
  };
}

function openStore(connection: Connection): OpenStore<Database> {
  const sessions = new Turns(connection.timeoutMs);
  let session: Session<Database> | undefined;
  let closed = false;

  function check(): void {
    if (closed) throw new TxwireError('CLOSED', 'The SQLite store is closed.');
  }

  return {
    ...reads((query) => connection.read(check, query)),
    maxSessions: 1,
    timeoutMs: connection.timeoutMs,
    write: (writes) => connection.write(check, (sql) => applyWrites(sql, writes)),
    async session() {
      const leave = await sessions.take();
      if (closed) leave();
      check();
      session = openSession(connection, leave);
      return session;
    },
    async join(handle) {
      check();
      return join(connection, handle);
    },
    async diagnose() {
      if (!connection.db.memory) return [];
      const problem = 'The database is in memory, so all of it is lost when the process ends.';
      return [{ severity: 'danger', setting: MEMORY, problem, fix: 'Give sqlite() the path of a file.' }];
    },
    async close() {
      closed = true;
      session?.release();
      if (!connection.db.memory) connection.close();
    },
  };
}
