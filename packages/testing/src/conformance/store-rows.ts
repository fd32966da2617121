import assert from 'node:assert/strict';
import { RECORD_TABLES, type RecordWrite } from '@txwire/core/adapter';
import {
  assertFails,
  assertSame,
  type Case,
  FAR,
  message,
  NAMESPACE,
  payloads,
  pluck,
  put,
  times,
} from './store-kit.ts';

const NAME = { table: 'state', namespace: NAMESPACE, key: 'a' } as const;

export const rowCases: Case[] = [
  {
    title: "reads a sender's due rows by due time, and then in the order they were enqueued",
    async run({ store }) {
      const prompt = times(12, (index) => `prompt ${12 - index}`);
      await store.write({ enqueue: [message('late', { dueAt: FAR }), message('soon', { dueAt: 9 })] });
      await store.write({ enqueue: [...prompt.map((text) => message(text)), message('other', { sender: 'other' })] });
      await store.write({ enqueue: [message('next', { dueAt: 10 }), message('last prompt')] });
      const due = async (now: number) =>
        pluck(await store.scan('outbox', { sender: 'shop', dueBy: now, limit: 100, maxBytes: 1000 }), 'payload');
      assert.deepEqual(await due(9), [...prompt, 'last prompt', 'soon']);
      assert.deepEqual(await due(FAR), [...prompt, 'last prompt', 'soon', 'next', 'late']);
    },
  },
  {
    title: 'stops reading the outbox at the limit, or after the row that passes maxBytes',
    async run({ store }) {
      await store.write({ enqueue: times(4, () => message('ééééé')) });
      const count = async (limit: number, bytes: number) =>
        (await store.scan('outbox', { sender: 'shop', dueBy: 0, limit, maxBytes: bytes })).length;
      assert.deepEqual([await count(3, 99), await count(9, 1), await count(9, 19), await count(9, 20)], [3, 1, 2, 3]);
    },
  },
  {
    title: 'dequeues only the named rows, and never gives a position to a later row',
    async run({ store }) {
      await store.write({ enqueue: [message('a'), message('b', { destination: 'audit' }), message('c')] });
      const rows = await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: 9, maxBytes: 99 });
      assert.deepEqual(pluck(rows, 'destination'), ['billing', 'audit', 'billing']);
      const dequeue = { sender: 'shop', positions: pluck(rows.slice(1), 'position') };
      await store.write({ dequeue });
      await store.write({ enqueue: [message('d'), message('e')] });
      await store.write({ dequeue });
      assert.deepEqual(await payloads(store), ['a', 'd', 'e']);
    },
  },
  {
    title: 'rewrites an outbox row in its place, and skips one that has gone',
    async run({ store }) {
      await store.write({
        enqueue: [message('a', { createdAt: FAR }), message('b', { createdAt: FAR }), message('c')],
      });
      const positions = pluck(await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: 9 }), 'position');
      const [first, , last] = positions as [string, string, string];
      await store.write({ dequeue: { sender: 'shop', positions: [last] } });
      await store.write({
        rewrite: [first, last].map((position) => ({ sender: 'shop', position, messages: 12, payload: 'é' })),
      });
      assert.deepEqual(await payloads(store), ['é', 'b']);
      assertSame(await store.count('outbox', { sender: 'shop', now: 0 }), [
        { destination: 'billing', delayed: false, rows: 2, size: 13, oldestAt: FAR },
      ]);
    },
  },
  {
    title: 'tallies and searches the outbox',
    async run({ store }) {
      assert.deepEqual(await store.count('outbox', { sender: 'shop', now: 5 }), []);
      await store.write({
        enqueue: [
          message('abc', { sender: 'other' }),
          message('one abc', { messages: 2, createdAt: FAR }),
          message('two abc', { messages: 3, createdAt: FAR - 1, dueAt: 5 }),
          message('100%', { dueAt: 6 }),
          message('x', { destination: 'audit' }),
        ],
      });
      assertSame(await store.count('outbox', { sender: 'shop', now: 5 }), [
        { destination: 'billing', delayed: false, rows: 2, size: 5, oldestAt: FAR - 1 },
        { destination: 'billing', delayed: true, rows: 1, size: 1, oldestAt: 1 },
        { destination: 'audit', delayed: false, rows: 1, size: 1, oldestAt: 1 },
      ]);
      const find = async (search: string) =>
        pluck(
          await store.scan('outbox', { sender: 'shop', dueBy: Number.MAX_SAFE_INTEGER, search, limit: 1 }),
          'payload',
        );
      assert.deepEqual([await find('abc'), await find('%')], [['one abc'], ['100%']]);
      for (const text of ['ABC', 'a_c', 'a.c', 'billing']) assert.deepEqual(await find(text), []);
    },
  },
  {
    title: 'puts, touches and deletes a record',
    async run({ store }) {
      const read = () => store.get('state', NAMESPACE, ['a', 'missing']);
      await store.write({ records: [put('a', { dueAt: FAR, size: 2 ** 33 })] });
      assert.deepEqual(await read(), [{ key: 'a', value: 'of a', version: 'v1', dueAt: FAR, size: 2 ** 33 }]);
      const touch = { ...NAME, op: 'touch', version: 'v2', dueAt: null } as const;
      await store.write({ records: [touch, { ...touch, key: 'missing', dueAt: 1 }] });
      assert.deepEqual(await read(), [{ key: 'a', value: 'of a', version: 'v2', dueAt: null, size: 2 ** 33 }]);
      assert.deepEqual(await store.scan('state', { namespace: NAMESPACE, dueBy: FAR, limit: 9 }), []);
      await store.write({ records: [put('a', { value: '', version: 'v3', dueAt: 0 })] });
      assert.deepEqual(await read(), [{ key: 'a', value: '', version: 'v3', dueAt: 0, size: 0 }]);
      await store.write({ records: ['a', 'missing'].map((key) => ({ ...NAME, key, op: 'delete' })) });
      assert.deepEqual(await read(), []);
      assert.deepEqual(await store.scan('state', { namespace: NAMESPACE, dueBy: FAR, limit: 9 }), []);
      assert.deepEqual(await store.count('state', { namespace: NAMESPACE }), []);
    },
  },
  {
    title: 'checks the expected version of every kind of record write',
    async run({ store }) {
      const kinds: RecordWrite[] = [
        put('a', { version: 'v2' }),
        { ...NAME, op: 'touch', version: 'v2', dueAt: 1 },
        { ...NAME, op: 'delete' },
      ];
      for (const write of kinds) {
        await store.write({ records: [{ ...NAME, op: 'delete' }] });
        await assertFails(() => store.write({ records: [{ ...write, expect: 'v1' }] }), 'CONFLICT');
        await store.write({ records: [put('a', { expect: null })] });
        for (const expect of [null, 'v0']) {
          await assertFails(() => store.write({ records: [{ ...write, expect }] }), 'CONFLICT');
        }
        await store.write({ records: [{ ...write, expect: 'v1' }] });
        assert.deepEqual(
          pluck(await store.get('state', NAMESPACE, ['a']), 'version'),
          write.op === 'delete' ? [] : ['v2'],
        );
      }
    },
  },
  {
    title: 'lets exactly one of many racing writers win a version',
    async run({ store, replica }) {
      const other = await replica();
      let expect: string | null = null;
      for (const round of [1, 2]) {
        const outcomes: PromiseSettledResult<void>[] = await Promise.allSettled(
          times(6, (n) => (n % 2 ? store : other).write({ records: [put('a', { expect, version: `${round}.${n}` })] })),
        );
        const codes = outcomes.map((outcome) => (outcome.status === 'rejected' ? outcome.reason.code : 'won'));
        assertSame(codes, ['won', ...times(5, () => 'CONFLICT')]);
        expect = `${round}.${codes.indexOf('won')}`;
        assert.deepEqual(pluck(await store.get('state', NAMESPACE, ['a']), 'version'), [expect]);
      }
    },
  },
  {
    title: 'pages records by key and by due time, with or without values',
    async run({ store }) {
      const dues = { d: 10, b: 10, a: null, e: 9, c: 11 };
      await store.write({ records: Object.entries(dues).map(([key, dueAt]) => put(key, { dueAt })) });
      assert.deepEqual(pluck(await store.scan('state', { namespace: NAMESPACE, limit: 2 }), 'value'), ['of a', 'of b']);
      assert.deepEqual(pluck(await store.scan('state', { namespace: NAMESPACE, after: 'b', limit: 9 }), 'key'), [
        'c',
        'd',
        'e',
      ]);
      assert.deepEqual(pluck(await store.scan('state', { namespace: NAMESPACE, dueBy: 10, limit: 9 }), 'value'), [
        'of e',
        'of b',
        'of d',
      ]);
      const bare = [{ key: 'e', value: '', version: 'v1', dueAt: 9, size: 0 }];
      assert.deepEqual(await store.scan('state', { namespace: NAMESPACE, after: 'dd', limit: 9, values: false }), bare);
      assert.deepEqual(await store.scan('state', { namespace: NAMESPACE, dueBy: 10, limit: 1, values: false }), bare);
    },
  },
  {
    title: 'keeps tables and namespaces apart when it tallies and clears',
    async run({ store }) {
      const records = RECORD_TABLES.flatMap((table) => [
        put('a', { table, size: 9, dueAt: 1 }),
        put('b', { table, size: 3 }),
        put('a', { table, namespace: `${NAMESPACE}2` }),
      ]);
      await store.write({ records });
      await store.write({ records: [put('a', { size: 4 })], clear: [{ table: 'sent', namespace: NAMESPACE }] });
      assert.deepEqual(await store.count('state', { namespace: NAMESPACE }), [{ rows: 2, size: 7 }]);
      assert.deepEqual(await store.count('keys', { namespace: NAMESPACE }), [{ rows: 2, size: 12 }]);
      assert.deepEqual(await store.count('sent', { namespace: NAMESPACE }), []);
      assert.deepEqual(await store.count('sent', { namespace: `${NAMESPACE}2` }), [{ rows: 1, size: 0 }]);
      assert.deepEqual(await store.scan('sent', { namespace: NAMESPACE, dueBy: 1, limit: 9 }), []);
      assert.deepEqual(await store.scan('sent', { namespace: NAMESPACE, limit: 9 }), []);
    },
  },
];
