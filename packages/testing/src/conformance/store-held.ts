import assert from 'node:assert/strict';
import type { HeldFilter } from '@txwire/core/adapter';
import { assertFails, assertSame, type Case, FAR, heldRow, pluck, SCOPE, staging, state, times } from './store-kit.ts';

const KEY = { scope: SCOPE, transaction: 't' };
const FULL = state({
  reason: 'failed',
  error: 'No funds',
  dueAt: FAR,
  leased: true,
  blockedBy: 'before',
  keys: ['k2', 'k1'],
  stream: 's',
  number: Number.MAX_SAFE_INTEGER,
  detail: '{"attempts":3}',
  version: 'v2',
});

function part(position: number, payload = `é${position}`): { position: number; payload: string } {
  return { position, payload };
}

export const heldCases: Case[] = [
  {
    title: 'gives back a staged row as it went in, with its parts counted in bytes',
    async run({ store }) {
      const full = staging('t', { ...FULL, seal: 'whole', createdAt: FAR }, [part(0), part(1)]);
      const bare = staging('u', { error: '', seal: '', detail: '', stream: 's', number: 0, dueAt: 0 });
      await store.write({ stage: [full, bare, staging('t', { scope: 'other', id: 'elsewhere' })] });
      assert.deepEqual(await heldRow(store, 't'), { ...full.row, parts: 2, bytes: 6 });
      assert.deepEqual(await heldRow(store, 'u'), { ...bare.row, parts: 0, bytes: 0 });
      assertSame(pluck(await store.held(SCOPE, ['t', 'u', 'missing']), 'id'), ['id-t', 'id-u']);
    },
  },
  {
    title: 'adds only new parts and a first seal to an existing row, and only then takes the version',
    async run({ store }) {
      const first = staging('t', {}, [part(1)]);
      await store.write({ stage: [first] });
      const again = async (version: string, seal: string | null, parts: ReturnType<typeof part>[]) => {
        await store.write({ stage: [staging('t', { ...FULL, id: 'ignored', createdAt: 9, version, seal }, parts)] });
        return heldRow(store, 't');
      };
      assert.deepEqual(await again('v2', null, [part(1, 'changed')]), { ...first.row, parts: 1, bytes: 3 });
      const grown = { ...first.row, parts: 2, bytes: 6 };
      assert.deepEqual(await again('v3', null, [part(0), part(1, 'changed')]), { ...grown, version: 'v3' });
      assert.deepEqual(await again('v4', 'first', []), { ...grown, version: 'v4', seal: 'first' });
      assert.deepEqual(await again('v5', 'second', []), { ...grown, version: 'v4', seal: 'first' });
      assertSame(
        await store.parts(['id-t', 'ignored']),
        [part(0), part(1)].map((added) => ({ heldId: 'id-t', ...added })),
      );
    },
  },
  {
    title: 'gathers parts that replicas stage at the same time in one row',
    async run({ store, replica }) {
      const other = await replica();
      const stage = (n: number) => [staging('t', { id: `id-${n}`, version: `v${n}` }, [part(n % 6)])];
      await Promise.all(times(12, (n) => (n % 2 ? store : other).write({ stage: stage(n) })));
      const row = await heldRow(store, 't');
      assert.deepEqual([row.parts, row.bytes], [6, 18]);
      assert.equal((await store.parts(times(12, (n) => `id-${n}`))).length, 6);
      assert.equal((await store.parts([row.id])).length, 6);
    },
  },
  {
    title: 'pages parts by position',
    async run({ store }) {
      await store.write({
        stage: [staging('t', {}, [part(10), part(0), part(9), part(2)]), staging('u', {}, [part(1)])],
      });
      assert.deepEqual(pluck(await store.partsPage('id-t', -1, 3, 1e6), 'position'), [0, 2, 9]);
      const first = Buffer.byteLength(part(0).payload);
      assert.deepEqual(pluck(await store.partsPage('id-t', -1, 3, first - 1), 'position'), [0]);
      assert.deepEqual(pluck(await store.partsPage('id-t', -1, 3, first), 'position'), [0, 2]);
      assert.deepEqual(await store.partsPage('id-t', 9, 3, 1e6), [{ heldId: 'id-t', ...part(10) }]);
      assert.deepEqual(await store.partsPage('missing', -1, 3, 1e6), []);
    },
  },
  {
    title: 'amends a row of the expected version, and can drop its parts',
    async run({ store }) {
      const staged = staging('t', { seal: 'whole' }, [part(0)]);
      const amend = (expect: string, next = FULL, dropParts = false) =>
        store.write({ amend: [{ ...KEY, expect, state: next, dropParts }] });
      await assertFails(() => amend('v1'), 'CONFLICT');
      await store.write({ stage: [staged] });
      await assertFails(() => amend('v0'), 'CONFLICT');
      await amend('v1');
      assert.deepEqual(await heldRow(store, 't'), { ...staged.row, ...FULL, parts: 1, bytes: 3 });
      assert.equal((await store.heldList({ scope: SCOPE, stream: 's' }, { limit: 9 })).length, 1);
      await amend('v2', state({ version: 'v3' }), true);
      assert.deepEqual(await heldRow(store, 't'), { ...staged.row, version: 'v3', parts: 0, bytes: 0 });
      assert.deepEqual(await store.parts(['id-t']), []);
      assert.deepEqual(await store.heldList({ scope: SCOPE, stream: 's' }, { limit: 9 }), []);
      assert.deepEqual(await store.lease({ scope: SCOPE, now: FAR, until: 1, version: 'x', limit: 9, depth: 0 }), []);
    },
  },
  {
    title: 'removes a row with its parts, if it has the expected version',
    async run({ store }) {
      await store.write({ stage: [staging('t', FULL, [part(0)]), staging('u', {}, [part(0)])] });
      await assertFails(() => store.write({ remove: [{ ...KEY, expect: 'v0' }] }), 'CONFLICT');
      await store.write({ remove: [{ ...KEY, expect: 'v2' }] });
      await assertFails(() => store.write({ remove: [{ ...KEY, expect: 'v2' }] }), 'CONFLICT');
      await store.write({ remove: [KEY, { ...KEY, transaction: 'u' }, { ...KEY, transaction: 'u' }] });
      assert.deepEqual(await store.heldList({}, { limit: 9 }), []);
      assert.deepEqual(await store.parts(['id-t', 'id-u']), []);
      assert.deepEqual(await store.heldTally(), []);
    },
  },
  {
    title: 'lists the rows that match every field of a filter, in pages',
    async run({ store }) {
      await store.write({
        stage: [
          staging('c', { stream: 's', number: 0, keys: ['red', '50%'], reason: 'torn' }),
          staging('a', { stream: 's', number: 1, error: 'No Funds', sender: 'till' }),
          staging('d', { stream: 's', number: 1, scope: 'other', destination: 'audit' }),
          staging('b', { stream: 't', number: 1, keys: ['dark red'], reason: 'failed' }),
        ],
      });
      const list = async (filter: HeldFilter, page = {}) =>
        pluck(await store.heldList(filter, { limit: 9, ...page }), 'transaction').join('');
      const matches: [HeldFilter, string][] = [
        [{ id: undefined }, 'abcd'],
        [{ id: 'id-b' }, 'b'],
        [{ id: 'id-b', scope: 'other' }, ''],
        [{ scope: SCOPE }, 'abc'],
        [{ transaction: 'd' }, 'd'],
        [{ scope: SCOPE, transaction: 'c' }, 'c'],
        [{ destination: 'audit' }, 'd'],
        [{ sender: 'till' }, 'a'],
        [{ key: 'red' }, 'c'],
        [{ reasons: ['torn', 'failed'] }, 'bc'],
        [{ reasons: [] }, ''],
        [{ stream: 's' }, 'acd'],
        [{ scope: SCOPE, stream: 's' }, 'ac'],
        [{ scope: SCOPE, stream: 's', number: 0 }, 'c'],
        [{ scope: SCOPE, number: 1 }, 'ab'],
        [{ search: 'red' }, 'bc'],
        [{ search: 'red', reasons: ['torn'] }, 'c'],
        [{ search: 'Fun' }, 'a'],
        [{ search: 'c' }, 'c'],
        [{ search: '%' }, 'c'],
        ...['fun', 'r_d', 'r.d', '"', ',', 'id-'].map((search): [HeldFilter, string] => [{ search }, '']),
      ];
      for (const [filter, expected] of matches) assert.equal(await list(filter), expected, JSON.stringify(filter));
      assert.equal(await list({}, { after: 'id-a', limit: 2 }), 'bc');
      assert.equal(await list({}, { newestFirst: true, limit: 3 }), 'dcb');
      assert.equal(await list({ scope: SCOPE }, { newestFirst: true, after: 'id-c' }), 'ba');
      assert.equal(await list({ scope: SCOPE, stream: 's' }, { after: 'id-a' }), 'c');
      assert.equal(await list({ reasons: ['torn'] }, { limit: 1 }), 'c');
    },
  },
  {
    title: 'tallies rows by scope and reason',
    async run({ store }) {
      await store.write({
        stage: [
          staging('a', { createdAt: FAR }, [part(0), part(1)]),
          staging('b', { createdAt: FAR - 1 }, [part(0)]),
          staging('t'),
          staging('d', { scope: 'other', destination: 'audit' }),
        ],
      });
      await store.write({ amend: [{ ...KEY, expect: 'v1', state: FULL }] });
      const empty = { rows: 1, parts: 0, bytes: 0, oldestAt: 1 };
      assertSame(await store.heldTally(), [
        { scope: SCOPE, destination: 'billing', reason: 'waiting', rows: 2, parts: 3, bytes: 9, oldestAt: FAR - 1 },
        { scope: SCOPE, destination: 'billing', reason: 'failed', ...empty },
        { scope: 'other', destination: 'audit', reason: 'waiting', ...empty },
      ]);
    },
  },
];
