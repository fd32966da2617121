import assert from 'node:assert/strict';
import type { HeldLease, OpenStore } from '@txwire/core/adapter';
import {
  assertSame,
  type Case,
  claimOf,
  commitClaim,
  FAR,
  heldRow,
  message,
  pluck,
  put,
  SCOPE,
  staging,
  state,
  times,
} from './store-kit.ts';

const LEASE: HeldLease = { scope: SCOPE, now: 10, until: FAR, version: 'mine', limit: 99, depth: 0 };

async function take(store: OpenStore, rest: Partial<HeldLease> = {}): Promise<string[]> {
  return pluck(await store.lease({ ...LEASE, ...rest }), 'transaction');
}

/** a <- b1, b2; b1 <- c <- d. Also behind a: a leased row with its own follower, and a row of another scope. */
const CHAIN = [
  staging('d', { blockedBy: 'c' }),
  staging('c', { blockedBy: 'b1' }),
  staging('b1', { blockedBy: 'a', dueAt: FAR }),
  staging('b2', { blockedBy: 'a' }),
  staging('a', { dueAt: 1 }),
  staging('leased', { blockedBy: 'a', leased: true, dueAt: FAR }),
  staging('behind leased', { blockedBy: 'leased' }),
  staging('elsewhere', { blockedBy: 'a', scope: 'other' }),
];

export const leaseCases: Case[] = [
  {
    title: 'leases due rows earliest first, and returns them as they were',
    async run({ store }) {
      const dues = { c: 10, b: 10, d: 9, later: 11, never: null };
      const stage = Object.entries(dues).map(([name, dueAt]) => staging(name, { dueAt }));
      await store.write({ stage: [...stage, staging('elsewhere', { scope: 'other', dueAt: 1 })] });
      const before = [await heldRow(store, 'd'), await heldRow(store, 'b')];
      assert.deepEqual(await store.lease({ ...LEASE, limit: 2 }), before);
      assert.deepEqual(await heldRow(store, 'd'), { ...before[0], leased: true, dueAt: FAR, version: 'mine' });
      assert.deepEqual(await take(store), ['c']);
      assert.deepEqual(await take(store), []);
      const abandoned = await store.lease({ ...LEASE, now: FAR, until: FAR + 1 });
      assert.deepEqual(pluck(abandoned, 'transaction'), ['later', 'b', 'c', 'd']);
      assert.deepEqual(pluck(abandoned, 'leased'), [false, true, true, true]);
    },
  },
  ...(
    [
      [{ depth: 0 }, ['a']],
      [{ depth: 2 }, ['a', 'b1', 'b2', 'c']],
      [{ depth: 9 }, ['a', 'b1', 'b2', 'c', 'd']],
      [{ depth: 9, limit: 3 }, ['a', 'b1', 'b2']],
    ] as const
  ).map(
    ([bounds, expected]): Case => ({
      title: `leases followers nearest first, within ${JSON.stringify(bounds)}`,
      async run({ store }) {
        await store.write({ stage: CHAIN });
        const taken = await take(store, bounds);
        assertSame(taken, expected);
        assert.deepEqual(
          taken.map((name) => name[0]),
          expected.map((name) => name[0]),
        );
        const mine = (await store.heldList({}, { limit: 99 })).filter((row) => row.version === 'mine' && row.leased);
        assertSame(pluck(mine, 'transaction'), expected);
      },
    }),
  ),
  {
    title: 'leases a row once, though it is both due and a follower, or in a cycle',
    async run({ store }) {
      const stage = [
        staging('a', { dueAt: 1, blockedBy: 'c' }),
        staging('b', { dueAt: 2, blockedBy: 'a' }),
        staging('c', { blockedBy: 'b' }),
      ];
      await store.write({ stage });
      assert.deepEqual(await take(store, { depth: 9 }), ['a', 'b', 'c']);
    },
  },
  {
    title: 'never leases one row to two workers',
    async run({ store, replica }) {
      const other = await replica();
      const heads = times(20, (n) => staging(`head ${n}`, { dueAt: 1 }));
      const followers = times(20, (n) => staging(`follower ${n}`, { blockedBy: `head ${n}`, dueAt: n % 2 ? 2 : null }));
      await store.write({ stage: [...heads, ...followers] });
      const taken = await Promise.all(times(8, (n) => take(n % 2 ? store : other, { limit: 4, depth: 1 })));
      const all = [...taken.flat(), ...(await take(store, { depth: 1 }))];
      assert.equal(new Set(all).size, all.length);
      assert.equal(all.filter((name) => name.startsWith('head')).length, 20);
    },
  },
  {
    title: 'renews only rows that are leased and still have the version',
    async run({ store }) {
      const leased = { leased: true, dueAt: 1 };
      await store.write({
        stage: [staging('a', leased), staging('b', { ...leased, version: 'v2' }), staging('c', { dueAt: 1 })],
      });
      const renew = ['a', 'b', 'c', 'gone'].map((transaction) => ({
        scope: SCOPE,
        transaction,
        version: 'v1',
        dueAt: 50,
      }));
      await store.write({ renew });
      assert.deepEqual(pluck(await store.heldList({}, { limit: 9 }), 'dueAt'), [50, 1, 1]);
      assert.deepEqual(await take(store), ['b', 'c']);
    },
  },
  {
    title: 'wakes the followers that are not leased, and keeps their versions',
    async run({ store }) {
      await store.write({ stage: CHAIN });
      const amend = [{ scope: SCOPE, transaction: 'd', expect: 'v1', state: state({ blockedBy: 'another' }) }];
      await store.write({ amend });
      await store.write({ wake: [{ scope: SCOPE, blockedBy: ['a', 'c', 'unknown'], dueAt: 5 }] });
      const woken = (await store.heldList({}, { limit: 99 })).filter((row) => row.dueAt === 5);
      assert.deepEqual(pluck(woken, 'transaction'), ['b1', 'b2']);
      assert.deepEqual(pluck(woken, 'version'), ['v1', 'v1']);
      assert.deepEqual(await take(store), ['a', 'b1', 'b2']);
    },
  },
  {
    title: 'answers a poll in the order of its questions',
    async run({ store }) {
      await commitClaim(store, claimOf([], { entries: [{ id: 'a', keepUntil: 10 }] }));
      await store.write({
        enqueue: [message('a', { dueAt: 10 }), message('b', { sender: 'other' })],
        stage: [staging('a', { dueAt: 10 }), staging('b', { scope: 'other' })],
        records: [put('a', { version: 'v9' }), put('b', { shelf: 'sent', dueAt: 10 })],
      });
      const questions = {
        sender: 'shop',
        heldScopes: ['other', SCOPE, SCOPE],
        recordScopes: (['sent', 'state'] as const).map((shelf) => ({ shelf, scope: SCOPE })),
        watch: ['b', 'a'].map((key) => ({ scope: SCOPE, key })),
      };
      for (const due of [false, true]) {
        assert.deepEqual(await store.poll({ ...questions, now: due ? 10 : 9 }), {
          outbox: due,
          lapsed: due,
          heldScopes: [false, due, due],
          recordScopes: [due, false],
          watch: [null, 'v9'],
        });
      }
      const none = { heldScopes: [], recordScopes: [], watch: [] };
      assert.deepEqual(await store.poll({ ...none, now: 0, sender: 'other' }), {
        ...none,
        outbox: true,
        lapsed: false,
      });
    },
  },
];
