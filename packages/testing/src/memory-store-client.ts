import {
  type BeginOptions,
  type OpenStore,
  Semaphore,
  type Session,
  sleep,
  TxwireError,
  within,
} from '@txwire/core/adapter';
import { reads } from './memory-store-reads.ts';
import { type MemoryDb, type Server, Transaction } from './memory-store-server.ts';
import { applyWrites } from './memory-store-writes.ts';

/** How long a claim waits for another transaction before it answers `busy`. */
const BUSY_WAIT_MS = 100;

/** One round trip. If the server crashes before the answer is back, a call that commits has an unknown outcome. */
type Call = <T>(work: () => T | Promise<T>, commits?: boolean) => Promise<T>;

export function openClient(server: Server, maxSessions: number, latencyMs: number): OpenStore<MemoryDb> {
  const { runtime } = server;
  const places = new Semaphore(maxSessions);
  const sessions = new Set<Session<MemoryDb>>();
  let closed = false;

  function check(): void {
    if (closed) throw new TxwireError('CLOSED', 'The memory store is closed.');
  }

  const travel = (): Promise<void> | undefined =>
    latencyMs > 0 ? sleep(Math.round(runtime.random() * latencyMs), undefined, runtime) : undefined;

  const call: Call = async (work, commits = false) => {
    const { life } = server;
    const checkLife = (code: 'STORE_UNAVAILABLE' | 'COMMIT_UNKNOWN'): void => {
      if (server.life !== life) throw new TxwireError(code, 'The memory store crashed.');
    };
    await travel();
    check();
    checkLife('STORE_UNAVAILABLE');
    const result = await work();
    await travel();
    checkLife(commits ? 'COMMIT_UNKNOWN' : 'STORE_UNAVAILABLE');
    return result;
  };

  return {
    ...reads((answer) => call(() => answer(server.data))),
    maxSessions,
    write: (writes) => call(() => server.commit(false, (data) => applyWrites(data, writes)), true),
    async session() {
      const leave = await places.acquire();
      if (closed) leave();
      check();
      const session = openSession(server, call, () => {
        sessions.delete(session);
        leave();
      });
      sessions.add(session);
      return session;
    },
    async join(handle) {
      const transaction = server.transactions.get(handle as MemoryDb);
      if (!transaction) throw new TxwireError('NOT_IN_TRANSACTION', 'join: pass the db of an open store.begin().');
      return { db: transaction.db, write: (writes) => call(() => transaction.write(writes)) };
    },
    diagnose: async () => [],
    async close() {
      closed = true;
      for (const session of sessions) session.release();
    },
  };
}

function openSession(server: Server, call: Call, onRelease: () => void): Session<MemoryDb> {
  let current: Transaction | undefined;
  let released = false;
  let last: Promise<unknown> = Promise.resolve();

  function check(): void {
    if (released) throw new TxwireError('STORE_UNAVAILABLE', 'The session has ended.');
  }

  const inOrder: Call = (work, commits) => {
    const outcome = last.then(() =>
      call(() => {
        check();
        return work();
      }, commits),
    );
    last = outcome.catch(() => {});
    return outcome;
  };

  function open(): Transaction {
    if (!current) throw new TxwireError('INTERNAL', 'The session has no open transaction.');
    return current;
  }

  async function begin(options: BeginOptions): Promise<Transaction | 'busy'> {
    const { runtime, life } = server;
    if (current && server.transactions.has(current.db)) {
      throw new TxwireError('INTERNAL', 'The session already has an open transaction.');
    }
    const deadline = runtime.elapsed() + BUSY_WAIT_MS;
    const obstacle = (): Promise<void> | undefined => server.holderOf(options.claim)?.ended;
    for (let cleared = obstacle(); cleared; cleared = obstacle()) {
      if (await within(deadline - runtime.elapsed(), cleared, () => true, runtime)) return 'busy';
      check();
      // The call is about to fail, and must leave no transaction behind.
      if (server.life !== life) return 'busy';
    }
    current = new Transaction(server, options);
    return current;
  }

  return {
    ...reads((answer) =>
      inOrder(() => {
        if (current && server.transactions.has(current.db)) current.touch();
        return answer(server.data);
      }),
    ),
    async begin(options) {
      const begun = await inOrder(() => begin(options));
      return begun === 'busy' ? begun : { ...begun.answers, db: begun.db };
    },
    write: (writes) => inOrder(() => open().write(writes)),
    commit: (writes) => inOrder(() => open().commit(writes), true),
    rollback: () => inOrder(() => open().rollback()),
    release() {
      released = true;
      current?.end();
      onRelease();
    },
  };
}
