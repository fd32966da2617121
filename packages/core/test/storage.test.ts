import assert from 'node:assert/strict';
import { memoryStore } from '@txwire/testing';
import { lease, waitersOf, wake } from '../src/storage/leases.ts';
import { allParts, stage } from '../src/storage/parts.ts';
import { untilWon } from '../src/storage/records.ts';
import { range } from './support/world.ts';

const namespace = 'billing';
const LEASE = { namespace, now: 10, until: 99, version: 'mine', limit: 99 };

const rowOf = (transaction, rest = {}) => ({
  ...{
    id: `id-${transaction}`,
    namespace,
    transaction,
    destination: 'billing',
    sender: 'shop',
    createdAt: 1,
    version: 'v1',
  },
  ...{
    reason: 'waiting',
    error: null,
    dueAt: null,
    leased: false,
    blockedBy: null,
    keys: [],
    stream: null,
    number: null,
  },
  ...{ commitRecord: null, parts: 0, bytes: 0, detail: '{}' },
  ...rest,
});
const part = (position, payload = `é${position % 10}`) => ({ position, payload });
const names = (rows) => rows.map(({ transaction }) => transaction);

describe('the rules over stored rows', () => {
  let store;
  beforeEach(async () => {
    store = await memoryStore({ latencyMs: 2 }).open({ onError() {} });
  });
  const read = async (transaction) => (await store.get('held', namespace, [transaction]))[0];
  const insert = (rows) => store.write({ held: rows.map((row) => ({ op: 'put', row, expect: null })) });

  it('adds only new parts and a first commit record to a row, and only then changes its version', async () => {
    const first = rowOf('t');
    await stage(store, [{ row: first, parts: [part(1)] }]);
    const again = async (version, commitRecord, parts) => {
      await stage(store, [{ row: rowOf('t', { id: 'ignored', reason: 'ignored', version, commitRecord }), parts }]);
      return read('t');
    };
    assert.deepEqual(await again('v2', null, [part(1, 'changed')]), { ...first, parts: 1, bytes: 3 });
    const grown = { ...first, parts: 2, bytes: 6 };
    assert.deepEqual(await again('v3', null, [part(2), part(1, 'changed')]), { ...grown, version: 'v3' });
    assert.deepEqual(await again('v4', 'first', []), { ...grown, version: 'v4', commitRecord: 'first' });
    assert.deepEqual(await again('v5', 'second', []), { ...grown, version: 'v4', commitRecord: 'first' });
    assert.deepEqual(
      (await allParts(store, [first])).map(({ payload }) => payload),
      ['é1', 'é2'],
    );
  });

  it('gathers in one row the overlapping parts that replicas stage at the same time', async () => {
    const staging = (n) => ({
      row: rowOf('t', { id: `id-${n}`, version: `v${n}` }),
      parts: range(60, 1 + 40 * n).map((at) => part(at)),
    });
    await Promise.all(range(8).map((n) => stage(store, [staging(n)])));
    const row = await read('t');
    assert.deepEqual([row.parts, row.bytes, (await allParts(store, [row])).length], [340, 1020, 340]);
  });

  const CHAIN = [
    rowOf('a', { dueAt: 1 }),
    ...Object.entries({ b1: 'a', b2: 'a', c: 'b1', d: 'c', 'behind leased': 'leased' }).map(([name, blockedBy]) =>
      rowOf(name, { blockedBy }),
    ),
    rowOf('leased', { blockedBy: 'a', leased: true, dueAt: 50 }),
  ];

  for (const [bounds, expected] of [
    [{ depth: 0 }, ['a']],
    [{ depth: 2 }, ['a', 'b1', 'b2', 'c']],
    [{ depth: 9 }, ['a', 'b1', 'b2', 'c', 'd']],
    [{ depth: 9, limit: 3 }, ['a', 'b1', 'b2']],
  ]) {
    it(`leases a due row and then its waiters, nearest first, within ${JSON.stringify(bounds)}`, async () => {
      await insert(CHAIN);
      assert.deepEqual(names(await lease(store, { ...LEASE, ...bounds })), expected);
      assert.deepEqual(await read('a'), { ...CHAIN[0], leased: true, dueAt: 99, version: 'mine' });
      assert.deepEqual(await lease(store, LEASE), []);
    });
  }

  it('leases a row once, though it is both due and a waiter, or in a cycle', async () => {
    await insert([
      rowOf('a', { dueAt: 1, blockedBy: 'c' }),
      rowOf('b', { dueAt: 2, blockedBy: 'a' }),
      rowOf('c', { blockedBy: 'b' }),
    ]);
    assert.deepEqual(names(await lease(store, { ...LEASE, depth: 9 })), ['a', 'b', 'c']);
  });

  it('never leases one row to two workers', async () => {
    await insert(range(20).map((n) => rowOf(`t${n}`, { dueAt: 1 })));
    const taken = await Promise.all(
      range(8).map((n) => untilWon(() => lease(store, { ...LEASE, limit: 4, version: `of ${n}` }))),
    );
    assert.deepEqual([taken.flat().length, new Set(names(taken.flat())).size], [20, 20]);
  });

  it('wakes the waiters that are not leased, and keeps their versions', async () => {
    await insert(CHAIN);
    await wake(store, await waitersOf(store, namespace, ['a', 'unknown']), 5);
    assert.deepEqual(await lease(store, LEASE), [CHAIN[0], { ...CHAIN[1], dueAt: 5 }, { ...CHAIN[2], dueAt: 5 }]);
  });
});
