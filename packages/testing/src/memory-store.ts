import { type Runtime, refuseUnknown, type Store, systemRuntime, TxwireError } from '@txwire/core/adapter';
import { openClient } from './memory-store-client.ts';
import type { Appended, Data } from './memory-store-data.ts';
import { type MemoryDb, Server, Transaction } from './memory-store-server.ts';

export type { Appended, MemoryDb };

export interface MemoryStoreOptions {
  /** The only source of time and chance. Default: the system's. */
  readonly runtime?: Runtime | undefined;
  /** For each bus that opens the store. Default 8. */
  readonly maxSessions?: number | undefined;
  /** Each call, and each answer, travels for a random time up to this. Default 0, which sets no timer. */
  readonly latencyMs?: number | undefined;
}

/** Everything that had committed at one moment. It can be restored many times, and into another store. */
export interface MemorySnapshot {
  readonly data: Data;
}

export interface MemoryStore extends Store<MemoryDb> {
  /** A list's committed values, in commit order. */
  committed<T = unknown>(list: string): T[];
  /** The committed values of all lists, in commit order. */
  history(): Appended[];
  /** Opens a transaction as an app would, to pass its `db` to `join`. */
  begin(): { readonly db: MemoryDb; commit(): void; rollback(): void };
  /**
   * Crashes and restarts at once. Open transactions and calls in flight fail. Of the lazy commits that no durable
   * commit has covered, the newest `lose` are lost: by default a random number of them. Returns how many were.
   */
  crash(options?: { lose?: number | undefined }): number;
  snapshot(): MemorySnapshot;
  /** Crashes, and comes back with the snapshot's contents. */
  restore(snapshot: MemorySnapshot): void;
}

/**
 * A store for tests, which behaves like a database server: transactions run side by side, a claim waits for its rival
 * and then answers `busy`, and an idle transaction is ended after its `idleMs`. The data outlives `close`, and several
 * buses can share it. Given a seeded `runtime`, it does the same every time.
 */
export function memoryStore(options: MemoryStoreOptions = {}): MemoryStore {
  refuseUnknown(options, ['runtime', 'maxSessions', 'latencyMs'], 'memoryStore');
  const { runtime = systemRuntime, maxSessions = 8, latencyMs = 0 } = options;
  if (!Number.isInteger(maxSessions) || maxSessions < 1) {
    throw new TxwireError('INVALID_OPTION', 'memoryStore: "maxSessions" must be a whole number, 1 or more');
  }
  if (!Number.isFinite(latencyMs) || latencyMs < 0) {
    throw new TxwireError('INVALID_OPTION', 'memoryStore: "latencyMs" must be a number, 0 or more');
  }
  const server = new Server(runtime);
  return {
    open: async () => openClient(server, maxSessions, latencyMs),
    committed: (list) => server.committed(list),
    history: () => structuredClone(server.data.rows('lists', '')),
    begin() {
      const transaction = new Transaction(server, {});
      return { db: transaction.db, commit: () => transaction.commit({}), rollback: () => transaction.rollback() };
    },
    crash: ({ lose } = {}) => server.crash(lose),
    snapshot: () => ({ data: server.data.copy() }),
    restore({ data }) {
      server.crash(0);
      server.data = data.copy();
    },
  };
}
