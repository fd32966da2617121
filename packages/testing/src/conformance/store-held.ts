import assert from 'node:assert/strict';
import { causeOf, type HeldRow, type HeldWhere, type Scans } from '@txwire/core/adapter';
import {
  assertFails,
  assertSame,
  type Case,
  FAR,
  held,
  heldRow,
  holding,
  NAMESPACE,
  partsOf,
  pluck,
  times,
} from './store-kit.ts';

const KEY = { namespace: NAMESPACE, transaction: 't' };
const FULL: Partial<HeldRow> = {
  reason: 'failed',
  error: 'No funds',
  dueAt: FAR,
  leased: true,
  blockedBy: 'before',
  keys: ['k2', 'k1'],
  stream: 's',
  number: Number.MAX_SAFE_INTEGER,
  commitRecord: 'whole',
  bytes: 2 ** 33,
  detail: '{"attempts":3}',
  version: 'v2',
};

function part(position: number, payload = `é${position}`): { position: number; payload: string } {
  return { position, payload };
}

export const heldCases: Case[] = [
  {
    title: 'gives back a row as it went in',
    async run({ store }) {
      const full = held('t', { ...FULL, createdAt: FAR }, [part(0), part(1)]);
      const bare = held('u', { error: '', commitRecord: '', detail: '', stream: 's', number: 0, dueAt: 0 });
      await store.write(holding([full, bare, held('t', { namespace: 'other', id: 'elsewhere' })]));
      assert.deepEqual([await heldRow(store, 't'), await heldRow(store, 'u')], [full.row, bare.row]);
      assertSame(pluck(await store.get('held', NAMESPACE, ['t', 'u', 'u', 'missing']), 'id'), ['id-t', 'id-u']);
    },
  },
  {
    title: 'replaces a row of the expected version, and can add or drop its parts',
    async run({ store }) {
      const [first, second] = [held('t', {}, [part(0)]), held('t', FULL, [part(1)])];
      const replace = (expect: string | null) =>
        store.write({ held: [{ op: 'put', row: second.row, expect }], parts: second.parts });
      await assertFails(() => replace('v1'), 'CONFLICT');
      await store.write(holding([first]));
      for (const expect of ['v0', null]) await assertFails(() => replace(expect), 'CONFLICT');
      await replace('v1');
      assert.deepEqual(await heldRow(store, 't'), second.row);
      assertSame(await partsOf(store, ['id-t']), [...first.parts, ...second.parts]);
      const indexed = async () => [
        ...(await store.scan('held', { namespace: NAMESPACE, stream: 's', limit: 9 })),
        ...(await store.scan('held', { namespace: NAMESPACE, dueBy: FAR, limit: 9 })),
      ];
      assert.equal((await indexed()).length, 2);
      await store.write({ held: [{ op: 'put', row: first.row, expect: 'v2', dropParts: true }] });
      assert.deepEqual(
        [await heldRow(store, 't'), await partsOf(store, ['id-t']), await indexed()],
        [first.row, [], []],
      );
    },
  },
  {
    title: 'drops the parts at some positions, and takes others in their place',
    async run({ store }) {
      await store.write(holding([held('t', {}, [part(1), part(2), part(3)]), held('u', {}, [part(1)])]));
      const { row, parts } = held('t', { version: 'v2' }, [part(3, 'new')]);
      await store.write({ held: [{ op: 'put', row, expect: 'v1', dropParts: [1, 3] }], parts });
      assertSame(pluck(await partsOf(store, ['id-t', 'id-u']), 'payload'), ['é2', 'new', 'é1']);
    },
  },
  {
    title: 'counts rows by cause, largest first, and lists those of one cause',
    async run({ store }) {
      const failed = (name: string, error: string) => held(name, { reason: 'failed', error });
      const [a, b, c] = [failed('a', 'No order 1'), failed('b', 'Declined'), failed('c', 'No order 2')];
      const torn = held('e', { reason: 'torn' });
      await store.write(holding([a, b, c, failed('d', 'Declined'), torn, held('f'), failed('g', 'Gone')]));
      await store.write({
        held: [
          { op: 'put', row: failed('d', 'No order 3').row, expect: 'v1' },
          { op: 'delete', namespace: NAMESPACE, transaction: 'g' },
        ],
      });
      const tally = ({ row }: typeof a, rows: number) => ({ reason: row.reason, cause: causeOf(row), rows });
      const expected = [tally(a, 3), ...[tally(b, 1), tally(torn, 1)].sort((x, y) => (x.cause < y.cause ? -1 : 1))];
      const count = (offset: number, limit: number) =>
        store.count('causes', { reasons: ['torn', 'failed'], offset, limit });
      assert.deepEqual([await count(0, 9), await count(1, 1), await count(3, 9)], [expected, [expected[1]], []]);
      const list = async (scan: object) =>
        pluck(
          await store.scan('held', { reasons: ['failed'], cause: causeOf(a.row), limit: 9, ...scan }),
          'transaction',
        ).join('');
      const scans = [
        {},
        { after: 'id-a', limit: 1 },
        { after: 'id-d', reverse: true },
        { reasons: undefined },
        { sender: 'x' },
      ];
      assert.deepEqual(await Promise.all(scans.map(list)), ['acd', 'c', 'ca', 'acd', '']);
    },
  },
  {
    title: 'lets exactly one of many racing writers insert or replace a row, with its parts',
    async run({ store, replica }) {
      const other = await replica();
      for (const expect of [null, 'v0']) {
        const id = (n: number) => (expect ? heldRow(store, 't').then((row) => row.id) : `id-${n}`);
        const rivals = await Promise.all(
          times(6, async (n) =>
            held('t', { id: await id(n), version: expect ? `v${n + 1}` : 'v0' }, [part(expect ? 1 : 0)]),
          ),
        );
        const outcomes = await Promise.allSettled(
          rivals.map(({ row, parts }, n) =>
            (n % 2 ? store : other).write({ held: [{ op: 'put', row, expect }], parts }),
          ),
        );
        const codes = outcomes.map((outcome) => (outcome.status === 'rejected' ? outcome.reason.code : 'won'));
        assertSame(codes, ['won', ...times(5, () => 'CONFLICT')]);
        assert.deepEqual(await heldRow(store, 't'), rivals[codes.indexOf('won')]?.row);
      }
      assert.equal(
        (
          await partsOf(
            store,
            times(6, (n) => `id-${n}`),
          )
        ).length,
        2,
      );
    },
  },
  {
    title: 'touches only the rows that have the version, and keeps it',
    async run({ store }) {
      await store.write(holding([held('a', { dueAt: 1 }), held('b', { dueAt: 1, version: 'v2' }), held('c')]));
      const touch = (transaction: string) => ({ ...KEY, op: 'touch', transaction, version: 'v1', dueAt: 50 }) as const;
      await store.write({ held: ['a', 'b', 'c', 'gone'].map(touch) });
      const due = await store.scan('held', { namespace: NAMESPACE, dueBy: 50, limit: 9 });
      assert.deepEqual(
        due.map((row) => `${row.transaction} ${row.dueAt} ${row.version}`),
        ['b 1 v2', 'a 50 v1', 'c 50 v1'],
      );
    },
  },
  {
    title: 'deletes a row with its parts, if it has the expected version',
    async run({ store }) {
      await store.write(holding([held('t', FULL, [part(0)]), held('u', {}, [part(0)])]));
      const remove = (transaction: string, expect?: string) => ({ ...KEY, op: 'delete', transaction, expect }) as const;
      await assertFails(() => store.write({ held: [remove('t', 'v0')] }), 'CONFLICT');
      await store.write({ held: [remove('t', 'v2')] });
      await assertFails(() => store.write({ held: [remove('t', 'v2')] }), 'CONFLICT');
      await store.write({ held: [remove('t'), remove('u')] });
      assert.deepEqual(await store.scan('held', { limit: 9 }), []);
      assert.deepEqual(await partsOf(store, ['id-t', 'id-u']), []);
      assert.deepEqual(await store.count('held', {}), []);
    },
  },
  {
    title: 'pages the parts of each row by position',
    async run({ store }) {
      await store.write(holding([held('t', {}, [part(10), part(0), part(9), part(2)]), held('u', {}, [part(1)])]));
      const positions = async (scan: Partial<Scans['parts']>) =>
        pluck(await store.scan('parts', { heldIds: ['id-t'], limit: 3, ...scan }), 'position');
      const first = Buffer.byteLength(part(0).payload);
      assert.deepEqual(await positions({}), [0, 2, 9]);
      assert.deepEqual(await positions({ maxBytes: first - 1 }), [0]);
      assert.deepEqual(await positions({ maxBytes: first }), [0, 2]);
      assertSame(await positions({ heldIds: ['id-u', 'missing', 'id-t'], limit: 2, after: 0 }), [1, 2, 9]);
      const last = { heldIds: ['id-t'], after: 9, limit: 3 };
      assert.deepEqual(await store.scan('parts', last), [{ heldId: 'id-t', ...part(10) }]);
      assert.deepEqual(await store.scan('parts', { ...last, values: false }), [{ heldId: 'id-t', ...part(10, '') }]);
    },
  },
  {
    title: "finds a namespace's due rows, earliest first",
    async run({ store }) {
      const dues = Object.entries({ c: 10, b: 10, d: 9, later: 11, never: null });
      await store.write(
        holding([...dues.map(([name, dueAt]) => held(name, { dueAt })), held('x', { namespace: 'other', dueAt: 1 })]),
      );
      const due = async (dueBy: number, limit: number) =>
        pluck(await store.scan('held', { namespace: NAMESPACE, dueBy, limit }), 'transaction');
      assert.deepEqual(
        [await due(10, 2), await due(FAR, 9), await due(8, 9)],
        [['d', 'b'], ['d', 'b', 'c', 'later'], []],
      );
    },
  },
  {
    title: 'finds the rows that wait for any of a list, and are not leased',
    async run({ store }) {
      const waiters = Object.entries({ d: 'c', b2: 'a', b1: 'a', e: 'ab', moved: 'a' }).map(([name, blockedBy]) =>
        held(name, { blockedBy }),
      );
      const others = [
        held('leased', { blockedBy: 'a', leased: true }),
        held('x', { blockedBy: 'a', namespace: 'other' }),
      ];
      await store.write(holding([...waiters, ...others]));
      await store.write({ held: [{ op: 'put', row: held('moved', { blockedBy: 'z' }).row, expect: 'v1' }] });
      const behind = async (blockedBy: string[], limit = 9) =>
        pluck(await store.scan('held', { namespace: NAMESPACE, blockedBy, limit }), 'transaction');
      assertSame(await behind(['c', 'a', 'a', 'unknown']), ['b1', 'b2', 'd']);
      assert.equal((await behind(['c', 'a'], 2)).length, 2);
      assert.deepEqual([await behind(['b']), await behind([])], [[], []]);
    },
  },
  {
    title: 'lists the rows that match every field of a filter, in pages',
    async run({ store }) {
      await store.write(
        holding([
          held('c', { stream: 's', number: 0, keys: ['red', '50%'], reason: 'torn' }),
          held('a', { stream: 's', number: 1, error: 'No Funds', sender: 'till' }),
          held('d', { stream: 's', number: 1, namespace: 'other', destination: 'audit' }),
          held('b', { stream: 't', number: 1, keys: ['dark red'], reason: 'failed' }),
        ]),
      );
      const list = async (filter: HeldWhere, page = {}) =>
        pluck(await store.scan('held', { ...filter, limit: 9, ...page }), 'transaction').join('');
      const matches: [HeldWhere, string][] = [
        [{ id: undefined }, 'abcd'],
        [{ id: 'id-b' }, 'b'],
        [{ id: 'id-b', namespace: 'other' }, ''],
        [{ namespace: NAMESPACE }, 'abc'],
        [{ transaction: 'd' }, 'd'],
        [{ namespace: NAMESPACE, transaction: 'c' }, 'c'],
        [{ destination: 'audit' }, 'd'],
        [{ sender: 'till' }, 'a'],
        [{ key: 'red' }, 'c'],
        [{ reasons: ['torn', 'failed'] }, 'bc'],
        [{ reasons: [] }, ''],
        [{ stream: 's' }, 'acd'],
        [{ namespace: NAMESPACE, stream: 's' }, 'ac'],
        [{ namespace: NAMESPACE, stream: 's', number: 0 }, 'c'],
        [{ namespace: NAMESPACE, number: 1 }, 'ab'],
        [{ reasons: ['waiting'], namespace: NAMESPACE }, 'a'],
        [{ reasons: ['waiting'], id: 'id-d' }, 'd'],
      ];
      for (const [filter, expected] of matches) assert.equal(await list(filter), expected, JSON.stringify(filter));
      assert.equal(await list({}, { after: 'id-a', limit: 2 }), 'bc');
      assert.equal(await list({}, { reverse: true, limit: 3 }), 'dcb');
      assert.equal(await list({ namespace: NAMESPACE }, { reverse: true, after: 'id-c' }), 'ba');
      assert.equal(await list({ namespace: NAMESPACE, stream: 's' }, { after: 'id-a' }), 'c');
      assert.equal(await list({ reasons: ['torn'] }, { limit: 1 }), 'c');
    },
  },
  {
    title: 'tallies rows by namespace and reason',
    async run({ store }) {
      await store.write(
        holding([
          held('a', { createdAt: FAR, bytes: 6 }, [part(0), part(1)]),
          held('b', { createdAt: FAR - 1, bytes: 3 }, [part(0)]),
          held('t'),
          held('d', { namespace: 'other', destination: 'audit' }),
        ]),
      );
      await store.write({ held: [{ op: 'put', row: held('t', { reason: 'failed' }).row, expect: 'v1' }] });
      const empty = { rows: 1, size: 0, bytes: 0, oldestAt: 1 };
      assertSame(await store.count('held', {}), [
        {
          namespace: NAMESPACE,
          destination: 'billing',
          reason: 'waiting',
          rows: 2,
          size: 3,
          bytes: 9,
          oldestAt: FAR - 1,
        },
        { namespace: NAMESPACE, destination: 'billing', reason: 'failed', ...empty },
        { namespace: 'other', destination: 'audit', reason: 'waiting', ...empty },
      ]);
    },
  },
];
