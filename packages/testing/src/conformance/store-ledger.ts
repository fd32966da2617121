import assert from 'node:assert/strict';
import type { Range, Span } from '@txwire/core/adapter';
import {
  assertFails,
  assertSame,
  type Case,
  claimOf,
  commitClaim,
  FAR,
  held,
  holding,
  NAMESPACE,
  recorded,
  times,
} from './store-kit.ts';

const MAX = Number.MAX_SAFE_INTEGER;

function span(from: number, to: number, stream = 's'): Span {
  return { stream, from, to };
}

function range(from: number, to: number, kind: Range['kind'] = 'taken', stream = 's'): Range & { namespace: string } {
  return { namespace: NAMESPACE, kind, stream, from, to };
}

/** Ranges as sorted text, without the repeats that the port allows. */
function show(ranges: readonly (Span & Partial<Range>)[]): string[] {
  return [...new Set(ranges.map(({ stream, kind = 'taken', from, to }) => `${stream} ${kind} ${from}-${to}`))].sort();
}

/** The runs in a set of numbers below `size`: what a store must have merged them into. */
function runs(numbers: Set<number>, size: number, kind: Range['kind']): Range[] {
  const starts = times(size, (n) => n).filter((n) => numbers.has(n) && !numbers.has(n - 1));
  return starts.map((from) => {
    let to = from;
    while (numbers.has(to + 1)) to++;
    return range(from, to, kind);
  });
}

export const ledgerCases: Case[] = [
  {
    title: "answers a claim's questions, within its namespace",
    async run({ store }) {
      await commitClaim(store, claimOf(['old', 'probed']));
      await store.write({
        ranges: [
          range(1, 3),
          range(5, 6),
          range(9, 9),
          range(20, 30),
          range(4, 8, 'waived'),
          range(1, 9, 'taken', 't'),
        ],
        ...holding([held('parked', { version: 'v7' })]),
      });
      const questions = { probes: ['probed', 'unknown'], spans: [span(3, 8), span(25, 25)], held: ['parked', 'free'] };
      const here = await commitClaim(store, claimOf(['old', 'new'], questions));
      assert.deepEqual([here.existing, here.found], [['old'], ['probed']]);
      assert.deepEqual(show(here.taken), show([span(1, 3), span(5, 6), span(20, 30)]));
      assert.deepEqual(here.versions, [{ transaction: 'parked', version: 'v7' }]);
      assertSame(await recorded(store, ['old', 'new', 'unknown']), ['old', 'new']);
      const there = await commitClaim(store, claimOf(['old'], { ...questions, namespace: 'other' }));
      assert.deepEqual([there.existing, there.found, there.taken, there.versions], [[], [], [], []]);
    },
  },
  {
    title: 'lists lapsed ledger rows oldest first, unchanged by a second claim, until they are forgotten',
    async run({ store }) {
      const entries = [
        { id: 'a', keepUntil: FAR, stream: 's', number: MAX },
        { id: 'b', keepUntil: 9, stream: 's', number: 0 },
        { id: 'c', keepUntil: FAR + 1 },
      ];
      await commitClaim(store, claimOf([], { entries }));
      await commitClaim(store, claimOf([], { namespace: 'other', entries: [{ id: 'b', keepUntil: 10 }] }));
      await commitClaim(store, claimOf([], { entries: [{ id: 'c', keepUntil: 1 }] }));
      const lapsed = async (limit: number) =>
        (await store.scan('ledger', { dueBy: FAR, limit })).map(({ namespace, id, stream, number }) => [
          namespace,
          id,
          stream,
          number,
        ]);
      const expected = [
        [NAMESPACE, 'b', 's', 0],
        ['other', 'b', undefined, undefined],
        [NAMESPACE, 'a', 's', MAX],
      ];
      assert.deepEqual(await lapsed(9), expected);
      assert.deepEqual(await lapsed(2), expected.slice(0, 2));
      await store.write({ forget: ['b', 'unknown'].map((id) => ({ namespace: NAMESPACE, id })) });
      assert.deepEqual(await lapsed(9), expected.slice(1));
      assert.deepEqual((await commitClaim(store, claimOf(['a', 'b']))).existing, ['a']);
    },
  },
  {
    title: 'refuses a write unless every expected id is in the ledger',
    async run({ store }) {
      await commitClaim(store, claimOf(['a', 'b']));
      const write = (ids: string[], namespace = NAMESPACE) => store.write({ expectRecorded: { namespace, ids } });
      for (const ids of [[], ['a', 'b'], ['a', 'a']]) await write(ids);
      await assertFails(() => write(['a', 'c']), 'CONFLICT');
      await assertFails(() => write(['a'], 'other'), 'CONFLICT');
    },
  },
  {
    title: 'merges ranges as a set of numbers would',
    async run({ store }) {
      const SIZE = 400;
      const model = { taken: new Set<number>(), waived: new Set<number>() };
      let seed = 7;
      const random = (below: number): number => {
        seed = (seed * 48_271) % 2_147_483_647;
        return seed % below;
      };
      for (let round = 0; round < 60; round++) {
        const ranges = times(1 + random(6), () => {
          const from = random(SIZE - 40);
          return range(from, from + random(random(10) ? 3 : 40), random(3) ? 'taken' : 'waived');
        });
        for (const { kind, from, to } of ranges) for (let n = from; n <= to; n++) model[kind].add(n);
        await store.write({ ranges });
        const expected = [runs(model.taken, SIZE, 'taken'), runs(model.waived, SIZE, 'waived')];
        assert.deepEqual(show(await store.ranges(NAMESPACE, [span(0, MAX)], SIZE)), show(expected.flat()));
        const spans = times(2, () => random(SIZE)).map((from) => span(from, from + random(60)));
        const lowest = spans.flatMap(({ from, to }) =>
          expected.flatMap((kind) => kind.filter((run) => run.to >= from && run.from <= to).slice(0, 2)),
        );
        assert.deepEqual(show(await store.ranges(NAMESPACE, spans, 2)), show(lowest));
      }
    },
  },
  {
    title: 'keeps ranges exact at both ends of the safe integers, and apart by namespace and stream',
    async run({ store }) {
      const apart = [range(0, 0), range(MAX - 4, MAX - 3), range(MAX, MAX), range(1, 1, 'taken', 't')];
      await store.write({ ranges: [...apart, { ...range(1, 5), namespace: 'other' }] });
      await store.write({ ranges: [range(MAX - 1, MAX - 1)] });
      assert.deepEqual(
        show(await store.ranges(NAMESPACE, [span(0, MAX)], 9)),
        show([range(0, 0), range(MAX - 4, MAX - 3), range(MAX - 1, MAX)]),
      );
    },
  },
  {
    title: 'merges ranges that replicas add at the same time',
    async run({ store, replica }) {
      const other = await replica();
      const write = (n: number) => (n % 2 ? store : other).write({ ranges: [range(n, n), range(n + 24, n + 24)] });
      await Promise.all(times(24, (n) => write((n * 7) % 24)));
      assert.deepEqual(show(await store.ranges(NAMESPACE, [span(0, 99)], 99)), show([range(0, 47)]));
    },
  },
];
