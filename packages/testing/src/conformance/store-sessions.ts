import assert from 'node:assert/strict';
import { type Begun, type Session, sleep } from '@txwire/core/adapter';
import {
  assertFails,
  assertSame,
  type Bench,
  begin,
  type Case,
  claimOf,
  commitClaim,
  FAR,
  message,
  NAMESPACE,
  payloads,
  pluck,
  put,
  recorded,
  times,
} from './store-kit.ts';

/** Opens a transaction that claims the id and writes it as the user's work. */
async function work({ fixture }: Bench, session: Session, id: string, idleMs?: number): Promise<Begun> {
  const begun = await begin(session, { claim: claimOf([id]), idleMs });
  await fixture.append(begun.db, id);
  return begun;
}

async function assertCommitted({ store, fixture }: Bench, ids: string[]): Promise<void> {
  assert.deepEqual(await fixture.committed(), ids);
  assertSame(await recorded(store, ['a', 'b', 'c', 'd']), ids);
}

/** Asks until the claim is no longer busy: a server may need a moment to notice that its holder has gone. */
async function takeOver(session: Session, id: string): Promise<Begun> {
  for (const deadline = Date.now() + 15_000; Date.now() < deadline; await sleep(5)) {
    const begun = await session.begin({ claim: claimOf([id]) });
    if (begun !== 'busy') return begun;
  }
  assert.fail(`${id} stayed busy`);
}

export const sessionCases: Case[] = [
  {
    title: "commits the claim, the user's work and the writes as one, or rolls all of them back",
    async run(bench) {
      const session = await bench.store.session();
      for (const id of ['a', 'b']) {
        await work(bench, session, id);
        await session.write({ enqueue: [message(`${id}1`)], records: [put(id)] });
        await session.write({ enqueue: [message(`${id}2`)] });
        await (id === 'a' ? session.rollback() : session.commit({ enqueue: [message(`${id}3`)] }));
      }
      await assertCommitted(bench, ['b']);
      assert.deepEqual(await payloads(bench.store), ['b1', 'b2', 'b3']);
      assert.deepEqual(pluck(await session.get('state', NAMESPACE, ['a', 'b']), 'key'), ['b']);
      await begin(session);
      assert.deepEqual(await recorded(session, ['a', 'b']), ['b']);
    },
  },
  {
    title: "commits the user's work without the ids that its own claim inserted and its writes forget",
    async run({ store, fixture }) {
      const session = await store.session();
      const { db } = await begin(session, { claim: claimOf(['a', 'b', 'c']) });
      await fixture.append(db, 'work');
      await session.commit({ forget: ['a', 'c'].map((id) => ({ namespace: NAMESPACE, id })) });
      assert.deepEqual(await fixture.committed(), ['work']);
      assert.deepEqual(await recorded(store, ['a', 'b', 'c']), ['b']);
      assert.deepEqual(pluck(await store.scan('ledger', { dueBy: FAR, limit: 9 }), 'id'), ['b']);
      assert.deepEqual((await begin(session, { claim: claimOf(['a', 'b', 'c']) })).existing, ['b']);
    },
  },
  {
    title: "checks an expectation in a session's write, by its commit at the latest",
    async run(bench) {
      const session = await bench.store.session();
      await work(bench, session, 'a');
      const records = [put('a', { expect: 'v0' })];
      await assertFails(() => session.write({ records }).then(() => session.commit({})), 'CONFLICT');
      session.release();
      await assertCommitted(bench, []);
    },
  },
  {
    title: 'closes db however its transaction ends, and keeps it out of the next one',
    async run(bench) {
      const session = await bench.store.session();
      const ends = {
        a: () => session.commit({}),
        b: () => session.rollback(),
        c: () => assertFails(() => session.commit({ records: [put('x', { expect: 'v0' })] }), 'CONFLICT'),
      };
      for (const [id, end] of Object.entries(ends)) {
        const { db } = await work(bench, session, id);
        await end();
        await assertFails(() => bench.fixture.append(db, 'late'), 'TRANSACTION_CLOSED');
        await begin(session);
        await assertFails(() => bench.fixture.append(db, 'late'), 'TRANSACTION_CLOSED');
        await session.commit({});
      }
      const { db } = await work(bench, session, 'd');
      session.release();
      await assertFails(() => bench.fixture.append(db, 'late'), 'TRANSACTION_CLOSED');
      await assertCommitted(bench, ['a']);
    },
  },
  {
    title: 'gives a begin its own outcome when the commit or rollback before it was not awaited',
    async run(bench) {
      const session = await bench.store.session();
      const next = async (...ids: string[]) => (await begin(session, { claim: claimOf(ids), lazy: true })).existing;
      await next('a');
      assert.deepEqual((await Promise.all([session.commit({}), next('a', 'b')]))[1], ['a']);
      const failed = assertFails(() => session.commit({ records: [put('x', { expect: 'v0' })] }), 'CONFLICT');
      assert.deepEqual((await Promise.all([failed, next('b', 'c')]))[1], []);
      await Promise.all([session.rollback(), work(bench, session, 'c')]);
      await session.commit({});
      await bench.store.write({ expectRecorded: { namespace: NAMESPACE, ids: ['a', 'c'] } });
      assertSame(await recorded(bench.store, ['a', 'b', 'c']), ['a', 'c']);
      assert.deepEqual(await bench.fixture.committed(), ['c']);
    },
  },
  {
    title: "rejects a commit whose user's work cannot commit, and goes on",
    needs: 'spoil',
    async run(bench) {
      const session = await bench.store.session();
      assert.ok(bench.fixture.spoil, 'the fixture has spoil');
      await bench.fixture.spoil((await work(bench, session, 'a')).db);
      const rejected = assertFails(() => session.commit({ enqueue: [message('a')] }), 'COMMIT_REJECTED');
      await Promise.all([rejected, work(bench, session, 'b')]);
      await session.commit({});
      await assertCommitted(bench, ['b']);
      assert.deepEqual(await payloads(bench.store), []);
    },
  },
  {
    title: "frees a released session's claim",
    async run(bench) {
      const first = await bench.store.session();
      await work(bench, first, 'a', 60_000);
      first.release();
      await assert.rejects(async () => first.commit({}));
      const second = await bench.store.session();
      assert.deepEqual((await takeOver(second, 'a')).existing, []);
      await second.rollback();
      await assertCommitted(bench, []);
    },
  },
  {
    title: 'hands out at most maxSessions, first come first served',
    async run({ store }) {
      const [first] = await Promise.all(times(store.maxSessions, () => store.session()));
      const served: number[] = [];
      const waiting = times(3, async (n) => {
        const session = await store.session();
        served.push(n);
        session.release();
      });
      await store.write({});
      assert.deepEqual(served, []);
      first?.release();
      await Promise.all(waiting);
      assert.deepEqual(served, [0, 1, 2]);
    },
  },
  {
    title: "gives reads and writes a turn among a session's transactions, and shows them nothing uncommitted",
    async run({ store }) {
      const session = await store.session();
      let seen: string[] | undefined;
      await begin(session, { claim: claimOf(['a']) });
      const outside = Promise.all([recorded(store, ['a']), store.write({})]).then(([ids]) => {
        seen = ids;
      });
      for (const deadline = Date.now() + 10_000; !seen && Date.now() < deadline; ) {
        await Promise.all([session.rollback(), begin(session, { claim: claimOf(['a']) })]);
      }
      assert.deepEqual(seen, []);
      await outside;
    },
  },
  {
    title: 'lets one of many racing workers have each id',
    async run({ store, fixture, replica }) {
      const other = await replica();
      const ids = times(15, (n) => `t${n}`);
      const worker = async (n: number): Promise<void> => {
        const session = await (n % 2 ? store : other).session();
        for (const id of ids) {
          const { db, existing } = await takeOver(session, id);
          if (existing.length === 0) await fixture.append(db, id);
          await session.commit({});
        }
        session.release();
      };
      await Promise.all(times(4, worker));
      assertSame(await fixture.committed(), ids);
    },
  },
  {
    title: 'answers busy while another transaction has an entry, and keeps no part of that claim',
    needs: 'concurrency',
    async run(bench) {
      const [holder, rival] = [await bench.store.session(), await (await bench.replica()).session()];
      await work(bench, holder, 'b');
      assert.equal(await rival.begin({ claim: claimOf(['a', 'b', 'c']) }), 'busy');
      assert.deepEqual((await commitClaim(bench.store, claimOf(['a', 'c']))).existing, []);
      assert.deepEqual((await commitClaim(bench.store, claimOf(['b'], { namespace: 'other' }))).existing, []);
      assert.deepEqual((await commitClaim(bench.store, claimOf([], { probes: ['b'] }))).found, []);
      await holder.commit({});
      assert.deepEqual((await begin(rival, { claim: claimOf(['b']) })).existing, ['b']);
    },
  },
  {
    title: 'reads and writes while every session is in a transaction',
    needs: 'concurrency',
    async run({ store }) {
      const sessions = await Promise.all(times(store.maxSessions, () => store.session()));
      for (const [n, session] of sessions.entries()) {
        await begin(session, { claim: claimOf([`t${n}`]) });
        await session.write({ enqueue: [message('open')] });
      }
      await store.write({ enqueue: [message('outside')], records: [put('a')] });
      assert.deepEqual(await payloads(store), ['outside']);
      assert.deepEqual(pluck((await sessions[0]?.get('state', NAMESPACE, ['a'])) ?? [], 'key'), ['a']);
      await sessions[0]?.commit({});
      assertSame(await payloads(store), ['open', 'outside']);
    },
  },
  {
    title: 'lets another worker take over after idleMs, and then refuses the first',
    needs: 'takeover',
    async run(bench) {
      const [frozen, heir] = [await bench.store.session(), await (await bench.replica()).session()];
      await begin(frozen, { claim: claimOf(['a']), idleMs: 200 });
      const { db, existing } = await takeOver(heir, 'a');
      assert.deepEqual(existing, []);
      await bench.fixture.append(db, 'a');
      const late = () => frozen.commit({ enqueue: [message('late')] });
      await assertFails(late, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN');
      await heir.commit({});
      await assertCommitted(bench, ['a']);
      assert.deepEqual(await payloads(bench.store), []);
    },
  },
  {
    title: "writes within the app's own transaction",
    needs: 'join',
    async run({ store, fixture }) {
      assert.ok(fixture.appTransaction && fixture.idleHandle, 'the fixture has appTransaction and idleHandle');
      for (const end of ['rollback', 'commit'] as const) {
        const app = await fixture.appTransaction();
        const joined = await store.join(app.handle);
        await fixture.append(joined.db, end);
        await joined.write({ enqueue: [message(end)], records: [put(end)] });
        assert.notEqual(await joined.ended?.(5), true);
        assert.deepEqual(await payloads(store), []);
        await app[end]();
      }
      assert.deepEqual([await fixture.committed(), await payloads(store)], [['commit'], ['commit']]);
      assert.deepEqual(pluck(await store.scan('state', { namespace: NAMESPACE, limit: 9 }), 'key'), ['commit']);
      const idle = await fixture.idleHandle();
      await assertFails(() => store.join(idle), 'NOT_IN_TRANSACTION');
    },
  },
  {
    title: 'aborts open sessions at close, and keeps what committed for the next open',
    async run(bench) {
      const closing = await bench.replica();
      assert.ok(Array.isArray(await closing.diagnose()));
      const session = await closing.session();
      await work(bench, session, 'a');
      await session.commit({});
      await work(bench, session, 'b');
      await closing.close();
      await assert.rejects(async () => session.commit({}));
      await assertFails(() => closing.write({}), 'CLOSED', 'STORE_UNAVAILABLE');
      await assertCommitted({ ...bench, store: await bench.replica() }, ['a']);
    },
  },
];
