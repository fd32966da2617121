import { resolve } from 'node:path';
import { type OpenStore, refuseUnknown, Semaphore, type Session, type Store, TxwireError } from '@txwire/core/adapter';
import type { Database } from 'better-sqlite3';
import { Connection } from './connection.ts';
import { lease } from './held.ts';
import { join } from './join.ts';
import { reads } from './reads.ts';
import { openSession } from './session.ts';
import { applyWrites } from './writes.ts';

const MEMORY = ':memory:';

export interface SqliteOptions {
  /** How long to wait for another connection's lock before failing with `STORE_UNAVAILABLE`. Default 30,000. */
  readonly lockTimeoutMs?: number | undefined;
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
  refuseUnknown(options, ['lockTimeoutMs'], 'sqlite');
  const { lockTimeoutMs = 30_000 } = options;
  if (!Number.isSafeInteger(lockTimeoutMs) || lockTimeoutMs < 0) {
    throw new TxwireError('INVALID_OPTION', 'sqlite: "lockTimeoutMs" must be a whole number, 0 or more');
  }
  // The driver trims the name too.
  const name = path.trim();
  let memory: Promise<Connection> | undefined;
  return {
    async open() {
      if (name !== MEMORY) return openStore(await Connection.open(resolve(name), lockTimeoutMs));
      memory ??= Connection.open(MEMORY, lockTimeoutMs);
      return openStore(await memory);
    },
  };
}

function openStore(connection: Connection): OpenStore<Database> {
  const places = new Semaphore(1);
  let session: Session<Database> | undefined;
  let closed = false;

  function check(): void {
    if (closed) throw new TxwireError('CLOSED', 'The SQLite store is closed.');
  }

  return {
    ...reads((query) => connection.read(check, query)),
    maxSessions: 1,
    write: (writes) =>
      connection.transact(check, (sql) => {
        applyWrites(sql, writes);
        // SQLite syncs the log only for a commit that changed something, and earlier lazy commits rely on that sync.
        sql.run('update txwire_flushes set count = count + 1');
      }),
    lease: (request) => connection.transact(check, (sql) => lease(sql, request)),
    async session() {
      const leave = await places.acquire();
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
