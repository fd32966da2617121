import assert from 'node:assert/strict';
import type { HeldWrite, OpenStore, Writes } from '@txwire/core/adapter';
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
  held,
  heldRow,
  holding,
  message,
  NAMESPACE,
  partsOf,
  payloads,
  pluck,
  put,
  recorded,
  times,
} from './store-kit.ts';

const EVERY_NUMBER = [{ stream: 's', from: 0, to: Number.MAX_SAFE_INTEGER }];

function removal(transaction: string, expect?: string): HeldWrite {
  return { op: 'delete', namespace: NAMESPACE, transaction, expect };
}

async function contents(store: OpenStore): Promise<unknown[]> {
  return [
    await payloads(store),
    await store.scan('state', { namespace: NAMESPACE, limit: 99 }),
    await store.scan('sent', { namespace: NAMESPACE, limit: 99 }),
    await store.scan('ledger', { dueBy: FAR, limit: 99 }),
    await store.ranges(NAMESPACE, EVERY_NUMBER, 99),
    await store.scan('held', { limit: 99 }),
    await partsOf(store, ['id-new', 'id-doomed']),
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
        records: [put('old', { table: 'sent' })],
        ...holding([held('old', { blockedBy: 'x' }), held('doomed', {}, parts)]),
      });
      const good = {
        records: [put('new')],
        clear: [{ table: 'sent', namespace: NAMESPACE }],
        enqueue: [message('new')],
        dequeue: {
          sender: 'shop',
          positions: pluck(
            await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: 9, maxBytes: 99 }),
            'position',
          ),
        },
        forget: [{ namespace: NAMESPACE, id: 'old' }],
        ranges: [{ namespace: NAMESPACE, kind: 'taken', stream: 's', from: 1, to: 2 }],
        held: [...holding([held('new')]).held, removal('doomed')],
        parts: held('new', {}, parts).parts,
      } satisfies Writes;
      const faults: Writes[] = [
        { expectRecorded: { namespace: NAMESPACE, ids: ['lost'] } },
        { records: [...good.records, put('other', { expect: 'v0' })] },
        { held: [...good.held, { op: 'put', row: held('old').row, expect: 'v0' }] },
        { held: [...good.held, removal('old', 'v0')] },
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
      await store.write(holding([held('t', {}, [{ position: 1, payload: 'old' }])]));
      const { row, parts } = held('t', {}, [{ position: 1, payload: 'new' }]);
      await store.write({
        expectRecorded: { namespace: NAMESPACE, ids: ['a'] },
        forget: [{ namespace: NAMESPACE, id: 'a' }],
        records: [put('a')],
        clear: [{ table: 'state', namespace: NAMESPACE }],
        held: [{ op: 'put', row, expect: 'v1', dropParts: true }],
        parts,
      });
      assert.deepEqual([await recorded(store, ['a']), await store.get('state', NAMESPACE, ['a'])], [[], []]);
      assert.deepEqual(await partsOf(store, [row.id]), parts);
    },
  },
  {
    title: 'accepts empty lists',
    async run({ store }) {
      await store.write({});
      const lists = { records: [], clear: [], enqueue: [], forget: [], ranges: [], held: [], parts: [] };
      await store.write({ ...lists, dequeue: { sender: 'shop', positions: [] } });
      const answers = [store.get('sent', NAMESPACE, []), recorded(store, []), store.ranges(NAMESPACE, [], 1)];
      assert.deepEqual(
        (await Promise.all([...answers, store.get('held', NAMESPACE, []), partsOf(store, [])])).flat(),
        [],
      );
    },
  },
  {
    title: 'keeps awkward text as it is, and sorts it by its UTF-8 bytes',
    async run({ store }) {
      const sorted = AWKWARD.toSorted(byBytes);
      const rows = AWKWARD.map((text) =>
        held(text, { id: text, keys: [text], error: text, detail: text, commitRecord: text, version: text, dueAt: 1 }, [
          { position: 0, payload: text },
        ]),
      );
      await store.write({
        enqueue: AWKWARD.map((text) => message(text, { destination: text })),
        records: AWKWARD.map((text) => put(text, { value: text, version: text, dueAt: 1 })),
        ...holding(rows),
      });
      await commitClaim(store, claimOf(AWKWARD));
      assert.deepEqual(await payloads(store), AWKWARD);
      assertSame(pluck(await store.count('outbox', { sender: 'shop', now: 0 }), 'destination'), AWKWARD);
      assert.deepEqual(pluck(await store.scan('state', { namespace: NAMESPACE, limit: 99 }), 'key'), sorted);
      assert.deepEqual(
        pluck(await store.scan('state', { namespace: NAMESPACE, dueBy: 1, limit: 99 }), 'value'),
        sorted,
      );
      assertSame(pluck(await store.get('state', NAMESPACE, AWKWARD), 'version'), AWKWARD);
      assertSame(pluck(await store.scan('ledger', { dueBy: FAR, limit: 99 }), 'id'), AWKWARD);
      assertSame((await commitClaim(store, claimOf(AWKWARD))).existing, AWKWARD);
      assertSame(pluck(await partsOf(store, AWKWARD), 'payload'), AWKWARD);
      assert.deepEqual(pluck(await store.scan('held', { limit: 99 }), 'id'), sorted);
      for (const { row } of rows) {
        assert.deepEqual(await store.scan('held', { key: row.id, limit: 9 }), [row]);
      }
      assert.deepEqual(pluck(await store.scan('held', { namespace: NAMESPACE, dueBy: 1, limit: 99 }), 'id'), sorted);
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
        records: pairs.map(([namespace, name], n) => put(name, { namespace, value: `${n}`, expect: null })),
        ranges: pairs.map(([namespace, stream], n) => ({ namespace, stream, kind: 'taken', from: n, to: n })),
        ...holding(pairs.map(([namespace, name], n) => held(name, { namespace, id: `${n}` }))),
      });
      for (const [n, [namespace, name]] of pairs.entries()) {
        assert.deepEqual((await commitClaim(store, claimOf([name], { namespace }))).existing, []);
        assert.deepEqual(pluck(await store.get('state', namespace, [name]), 'value'), [`${n}`]);
        assert.deepEqual(pluck(await store.ranges(namespace, [{ stream: name, from: 0, to: 99 }], 9), 'to'), [n]);
        assert.equal((await heldRow(store, name, namespace)).id, `${n}`);
      }
    },
  },
  {
    title: 'stores values of several megabytes',
    async run({ store }) {
      const value = '"é\\😀'.repeat(400_000);
      const writes = holding([held('t', {}, [{ position: 0, payload: value }])]);
      await store.write({ enqueue: [message(value)], records: [put('a', { value })], ...writes });
      assert.ok((await payloads(store))[0] === value);
      assert.ok((await store.get('state', NAMESPACE, ['a']))[0]?.value === value);
      assert.ok((await partsOf(store, ['id-t']))[0]?.payload === value);
    },
  },
  {
    title: 'takes large lists',
    async run({ store, largeList: count }) {
      const ids = times(count, (n) => `t${n}`);
      assert.deepEqual((await commitClaim(store, claimOf(ids, { held: ids }))).existing, []);
      const parts = ids.map((payload, position) => ({ position, payload }));
      await store.write({
        expectRecorded: { namespace: NAMESPACE, ids },
        enqueue: ids.map((id) => message(id)),
        records: ids.map((id) => put(id)),
        ranges: ids.map((_, n) => ({ namespace: NAMESPACE, stream: 's', kind: 'taken', from: n, to: n })),
        held: [...holding([held('big')]).held, ...ids.map((id) => removal(id))],
        parts: held('big', {}, parts).parts,
      });
      const rows = await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: count, maxBytes: 2 ** 30 });
      assert.deepEqual(pluck(rows, 'payload'), ids);
      assert.equal((await store.get('state', NAMESPACE, ids)).length, count);
      assert.deepEqual(await store.scan('held', { namespace: NAMESPACE, blockedBy: ids, limit: 9 }), []);
      assert.equal((await recorded(store, ids)).length, count);
      assert.equal((await partsOf(store, ['id-big', ...ids])).length, count);
      assert.deepEqual(pluck(await store.ranges(NAMESPACE, EVERY_NUMBER, 9), 'to'), [count - 1]);
      await store.write({
        dequeue: { sender: 'shop', positions: pluck(rows, 'position') },
        forget: ids.map((id) => ({ namespace: NAMESPACE, id })),
      });
      assert.deepEqual([await payloads(store), await store.scan('ledger', { dueBy: FAR, limit: 1 })], [[], []]);
    },
  },
];
