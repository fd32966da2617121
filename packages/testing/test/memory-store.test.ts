import assert from 'node:assert/strict';
import { type Runtime, type Session, systemRuntime } from '@txwire/core/adapter';
import { storeConformance } from '../src/conformance/store.ts';
import { begin, claimOf, message, NAMESPACE, payloads } from '../src/conformance/store-kit.ts';
import { type MemoryDb, memoryStore } from '../src/memory-store.ts';

for (const latencyMs of [0, 1]) {
  storeConformance<MemoryDb>({
    describe,
    it,
    name: `memoryStore({ latencyMs: ${latencyMs} })`,
    largeList: 2000,
    create() {
      const store = memoryStore({ latencyMs });
      return {
        store,
        append: (db, value) => db.append('notes', value),
        committed: () => store.committed<string>('notes'),
        spoil: (db) => db.spoil(),
        async appTransaction() {
          const transaction = store.begin();
          return { ...transaction, handle: transaction.db };
        },
        idleHandle() {
          const { db, rollback } = store.begin();
          rollback();
          return db;
        },
      };
    },
  });
}

const CONTEXT = { onError: assert.fail };

/** A clock that moves only when told to. */
function manualRuntime(): Runtime & { advance(ms: number): Promise<void> } {
  let now = 0;
  const timers = new Set<{ at: number; callback(): void }>();
  return {
    ...systemRuntime,
    now: () => now,
    random: () => 0.5,
    after(delayMs, callback) {
      const timer = { at: now + delayMs, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    async advance(ms) {
      await new Promise(setImmediate);
      now += ms;
      for (const timer of timers) if (timer.at <= now && timers.delete(timer)) timer.callback();
      await new Promise(setImmediate);
    },
  };
}

async function commit(session: Session<MemoryDb>, id: string, lazy = true): Promise<void> {
  ((await begin(session, { claim: claimOf([id]), lazy })).db as MemoryDb).append('notes', id);
  await session.commit({ enqueue: [message(id)] });
}

describe('memoryStore', () => {
  it('loses only uncovered lazy commits in a crash, newest first and whole', async () => {
    const store = memoryStore({ runtime: manualRuntime() });
    const open = await store.open(CONTEXT);
    const session = await open.session();
    await commit(session, 'a');
    await open.write({});
    await commit(session, 'b');
    await commit(session, 'c', false);
    assert.equal(store.crash({ lose: 9 }), 0);
    for (const id of ['d', 'e', 'f']) await commit(session, id);
    await begin(session);
    assert.equal(store.crash(), 2);
    await assert.rejects(session.rollback(), { code: 'STORE_UNAVAILABLE' });
    assert.deepEqual(store.committed('notes'), ['a', 'b', 'c', 'd']);
    assert.deepEqual(await payloads(open), ['a', 'b', 'c', 'd']);
    await assert.rejects(open.write({ expectRecorded: { namespace: NAMESPACE, ids: ['e'] } }), { code: 'CONFLICT' });
  });

  it('answers COMMIT_UNKNOWN when it crashes before the answer is back', async () => {
    const runtime = manualRuntime();
    const store = memoryStore({ runtime, latencyMs: 20 });
    const open = await store.open(CONTEXT);
    const outcome = assert.rejects(open.write({}), { code: 'COMMIT_UNKNOWN' });
    await runtime.advance(10);
    store.crash();
    await runtime.advance(10);
    await outcome;
  });

  it('restores a snapshot, as often as asked', async () => {
    const store = memoryStore();
    const session = await (await store.open(CONTEXT)).session();
    await commit(session, 'a');
    const snapshot = store.snapshot();
    for (const id of ['b', 'c']) {
      await commit(session, id);
      assert.deepEqual(store.history().at(-1), { list: 'notes', value: id, commit: 2 });
      store.restore(snapshot);
      assert.deepEqual(
        [store.committed('notes'), (await session.get('ledger', NAMESPACE, ['a', id])).map(({ id }) => id)],
        [['a'], ['a']],
      );
    }
  });

  it("makes a rival wait on the runtime's clock, and ends a transaction only once it has been idle", async () => {
    const runtime = manualRuntime();
    const open = await memoryStore({ runtime }).open(CONTEXT);
    const [holder, rival] = [await open.session(), await open.session()];
    const db = (await begin(holder, { claim: claimOf(['a']), idleMs: 150 })).db as MemoryDb;
    const first = rival.begin({ claim: claimOf(['a']) });
    await runtime.advance(100);
    assert.equal(await first, 'busy');
    db.append('notes', 'a');
    await runtime.advance(100);
    assert.deepEqual(db.read('notes'), ['a']);
    await runtime.advance(100);
    const second = begin(rival, { claim: claimOf(['a']) });
    await runtime.advance(50);
    assert.deepEqual((await second).existing, []);
    await assert.rejects(holder.commit({}), { code: 'STORE_UNAVAILABLE' });
  });
});
