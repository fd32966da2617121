import assert from 'node:assert/strict';
import type { OpenStore, Writes } from '@txwire/core/adapter';
import { byBytes } from '../memory-store-data.ts';
import {
  AWKWARD,
  assertFails,
  assertSame,
  begin,
  type Case,
  claimOf,
  commitClaim,
  FAR,
  heldRow,
  message,
  payloads,
  pluck,
  put,
  SCOPE,
  staging,
  state,
  times,
} from './store-kit.ts';

const EVERY_NUMBER = [{ stream: 's', from: 0, to: Number.MAX_SAFE_INTEGER }];

function key(transaction: string): { scope: string; transaction: string } {
  return { scope: SCOPE, transaction };
}

async function contents(store: OpenStore): Promise<unknown[]> {
  return [
    await payloads(store),
    await store.scan('state', SCOPE, { limit: 99 }),
    await store.scan('sent', SCOPE, { limit: 99 }),
    await store.lapsed(FAR, 99),
    await store.ranges(SCOPE, EVERY_NUMBER, 99),
    await store.heldList({}, { limit: 99 }),
    await store.parts(['id-new', 'id-doomed']),
  ];
}

export const writeCases: Case[] = [
  {
    title: 'applies nothing when any expectation fails, in a write or in a commit',
    async run({ store, fixture }) {
      const parts = [{ position: 0, payload: 'p' }];
      await commitClaim(store, claimOf(['old']));
      await store.write({
        enqueue: [message('old')],
        records: [put('old', { shelf: 'sent' })],
        stage: [staging('old', { blockedBy: 'x' }), staging('doomed', {}, parts)],
      });
      const good = {
        records: [put('new')],
        clear: [{ shelf: 'sent', scope: SCOPE }],
        enqueue: [message('new')],
        dequeue: { sender: 'shop', positions: pluck(await store.outbox('shop', 0, 9, 99), 'position') },
        forget: [{ scope: SCOPE, id: 'old' }],
        ranges: [{ scope: SCOPE, kind: 'taken', stream: 's', from: 1, to: 2 }],
        stage: [staging('new', {}, parts)],
        remove: [key('doomed')],
        wake: [{ scope: SCOPE, blockedBy: ['x'], dueAt: 1 }],
      } satisfies Writes;
      const faults: Writes[] = [
        { expectRecorded: { scope: SCOPE, ids: ['lost'] } },
        { records: [...good.records, put('other', { expect: 'v0' })] },
        { amend: [{ ...key('old'), expect: 'v0', state: state() }] },
        { remove: [...good.remove, { ...key('old'), expect: 'v0' }] },
      ];
      const before = await contents(store);
      const session = await store.session();
      for (const fault of faults) {
        await assertFails(() => store.write({ ...good, ...fault }), 'CONFLICT');
        await fixture.append((await begin(session, { claim: claimOf(['new']) })).db, 'lost');
        await assertFails(() => session.commit({ ...good, ...fault }), 'CONFLICT');
        assert.deepEqual(await contents(store), before);
      }
      assert.deepEqual(await fixture.committed(), []);
    },
  },
  {
    title: 'applies the lists of one write in the order of the port',
    async run({ store }) {
      await commitClaim(store, claimOf(['a']));
      await store.write({ stage: [staging('grown')] });
      await store.write({
        expectRecorded: { scope: SCOPE, ids: ['a'] },
        forget: [{ scope: SCOPE, id: 'a' }],
        records: [put('a')],
        clear: [{ shelf: 'state', scope: SCOPE }],
        stage: [...['a', 'b', 'c'].map((name) => staging(name)), staging('grown', { seal: 'whole', version: 'v5' })],
        amend: [
          { ...key('a'), expect: 'v1', state: state({ version: 'v2', leased: true }) },
          { ...key('b'), expect: 'v1', state: state({ version: 'v2' }) },
          { ...key('c'), expect: 'v1', state: state({ blockedBy: 'b' }) },
        ],
        renew: [{ ...key('a'), version: 'v2', dueAt: 7 }],
        remove: [
          { ...key('b'), expect: 'v2' },
          { ...key('grown'), expect: 'v5' },
        ],
        wake: [{ scope: SCOPE, blockedBy: ['b'], dueAt: 8 }],
      });
      assert.deepEqual([await store.recorded(SCOPE, ['a']), await store.get('state', SCOPE, ['a'])], [[], []]);
      assert.deepEqual(pluck(await store.heldList({}, { limit: 9 }), 'dueAt'), [7, 8]);
    },
  },
  {
    title: 'accepts empty lists',
    async run({ store }) {
      await store.write({});
      const lists = { records: [], clear: [], enqueue: [], forget: [], ranges: [], stage: [], amend: [], renew: [] };
      const wake = [{ scope: SCOPE, blockedBy: [], dueAt: 1 }];
      await store.write({ ...lists, remove: [], wake, dequeue: { sender: 'shop', positions: [] } });
      const answers = [store.get('sent', SCOPE, []), store.recorded(SCOPE, []), store.ranges(SCOPE, [], 1)];
      assert.deepEqual((await Promise.all([...answers, store.held(SCOPE, []), store.parts([])])).flat(), []);
    },
  },
  {
    title: 'keeps awkward text as it is, and sorts it by its UTF-8 bytes',
    async run({ store }) {
      const sorted = AWKWARD.toSorted(byBytes);
      const rows = AWKWARD.map((text) =>
        staging(text, { id: text, keys: [text], error: text, detail: text, seal: text, version: text, dueAt: 1 }, [
          { position: 0, payload: text },
        ]),
      );
      await store.write({
        enqueue: AWKWARD.map((text) => message(text, { destination: text })),
        records: AWKWARD.map((text) => put(text, { value: text, version: text, dueAt: 1 })),
        stage: rows,
      });
      await commitClaim(store, claimOf(AWKWARD));
      assert.deepEqual(await payloads(store), AWKWARD);
      assertSame(pluck(await store.outboxTally('shop', 0), 'destination'), AWKWARD);
      assert.deepEqual(pluck(await store.scan('state', SCOPE, { limit: 99 }), 'key'), sorted);
      assert.deepEqual(pluck(await store.due('state', SCOPE, { now: 1, limit: 99 }), 'value'), sorted);
      assertSame(pluck(await store.get('state', SCOPE, AWKWARD), 'version'), AWKWARD);
      assertSame(pluck(await store.lapsed(FAR, 99), 'id'), AWKWARD);
      assertSame((await commitClaim(store, claimOf(AWKWARD))).existing, AWKWARD);
      assertSame(pluck(await store.parts(AWKWARD), 'payload'), AWKWARD);
      assert.deepEqual(pluck(await store.heldList({}, { limit: 99 }), 'id'), sorted);
      for (const { row } of rows) {
        assert.deepEqual(await store.heldList({ key: row.id }, { limit: 9 }), [
          { ...row, parts: 1, bytes: Buffer.byteLength(row.id) },
        ]);
        const found = pluck(await store.heldList({ search: row.id }, { limit: 99 }), 'id');
        assertSame(
          found,
          AWKWARD.filter((text) => text.includes(row.id)),
        );
      }
      const leased = await store.lease({ scope: SCOPE, now: 1, until: 2, version: 'v', limit: 99, depth: 1 });
      assert.deepEqual(pluck(leased, 'id'), sorted);
    },
  },
  {
    title: 'never confuses names that are equal once joined',
    async run({ store }) {
      const pairs = [':', '/', '|', ' ', '\u0001', ''].flatMap((glue): [string, string][] => [
        [`a${glue}b`, 'c'],
        ['a', `b${glue}c`],
      ]);
      await store.write({
        records: pairs.map(([scope, name], n) => put(name, { scope, value: `${n}`, expect: null })),
        ranges: pairs.map(([scope, stream], n) => ({ scope, stream, kind: 'taken', from: n, to: n })),
        stage: pairs.map(([scope, name], n) => staging(name, { scope, id: `${n}` })),
      });
      for (const [n, [scope, name]] of pairs.entries()) {
        assert.deepEqual((await commitClaim(store, claimOf([name], { scope }))).existing, []);
        assert.deepEqual(pluck(await store.get('state', scope, [name]), 'value'), [`${n}`]);
        assert.deepEqual(pluck(await store.ranges(scope, [{ stream: name, from: 0, to: 99 }], 9), 'to'), [n]);
        assert.equal((await heldRow(store, name, scope)).id, `${n}`);
      }
    },
  },
  {
    title: 'stores values of several megabytes',
    async run({ store }) {
      const value = '"é\\😀'.repeat(400_000);
      const stage = [staging('t', {}, [{ position: 0, payload: value }])];
      await store.write({ enqueue: [message(value)], records: [put('a', { value })], stage });
      assert.ok((await payloads(store))[0] === value);
      assert.ok((await store.get('state', SCOPE, ['a']))[0]?.value === value);
      assert.ok((await store.parts(['id-t']))[0]?.payload === value);
    },
  },
  {
    title: 'takes large lists',
    async run({ store, largeList: count }) {
      const ids = times(count, (n) => `t${n}`);
      assert.deepEqual((await commitClaim(store, claimOf(ids, { held: ids }))).existing, []);
      const parts = ids.map((payload, position) => ({ position, payload }));
      await store.write({
        expectRecorded: { scope: SCOPE, ids },
        enqueue: ids.map((id) => message(id)),
        records: ids.map((id) => put(id)),
        ranges: ids.map((_, n) => ({ scope: SCOPE, stream: 's', kind: 'taken', from: n, to: n })),
        stage: [staging('big', {}, parts)],
        remove: ids.map(key),
        wake: [{ scope: SCOPE, blockedBy: ids, dueAt: 1 }],
      });
      const rows = await store.outbox('shop', 0, count, 2 ** 30);
      assert.deepEqual(pluck(rows, 'payload'), ids);
      assert.equal((await store.get('state', SCOPE, ids)).length, count);
      assert.equal((await store.recorded(SCOPE, ids)).length, count);
      assert.equal((await store.parts(['id-big', ...ids])).length, count);
      assert.deepEqual(pluck(await store.ranges(SCOPE, EVERY_NUMBER, 9), 'to'), [count - 1]);
      await store.write({
        dequeue: { sender: 'shop', positions: pluck(rows, 'position') },
        forget: ids.map((id) => ({ scope: SCOPE, id })),
      });
      assert.deepEqual([await payloads(store), await store.lapsed(FAR, 1)], [[], []]);
    },
  },
];
