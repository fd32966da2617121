import { createHash } from 'node:crypto';
import { type Range, type Span, union } from '@txwire/core/adapter';
import { groups } from '@txwire/sql';
import { literal, number, type Sql, type Value } from '../sql.ts';

type Interval = Pick<Span, 'from' | 'to'>;

const KINDS = ['taken', 'waived'] as const;
const RANGE_LOCKS = 256;

/** The condition for one set of numbers. */
export function setOf(namespace: string, stream: string, kind: Range['kind']): string {
  return `namespace = ${literal(namespace)} and stream = ${literal(stream)} and kind = ${literal(kind)}`;
}

/**
 * Selects the ranges that end within the span, and the first that ends beyond it. Ranges are disjoint, so no other can
 * overlap it, however many lie further on.
 */
export function near(columns: string, set: string, { from, to }: Interval, limit: number, lock = ''): string {
  const select = `select ${columns} from @_ranges force index (primary) where ${set}`;
  return `(${select} and high between ${from} and ${to} order by high limit ${limit} ${lock})
    union all (${select} and high > ${to} order by high limit 1 ${lock})`;
}

/** For each search, the ranges that overlap its span, lowest first. */
async function overlapping(sql: Sql, searches: readonly [string, Span][], limit: number, lock = ''): Promise<Span[][]> {
  const found = searches.map((): Span[] => []);
  const selects = searches.map(([set, span], index) => near(`${index}, low, high`, set, span, limit, lock));
  for (const query of sql.lists(selects, ' union all ')) {
    for (const [index, low, high] of await sql.rows(query)) {
      const [, { stream, to }] = searches[number(index)] as [string, Span];
      if (number(low) <= to) found[number(index)]?.push({ stream, from: number(low), to: number(high) });
    }
  }
  return found.map((spans) => spans.sort((a, b) => a.from - b.from).slice(0, limit));
}

export async function ranges(sql: Sql, namespace: string, spans: readonly Span[], limit: number): Promise<Range[]> {
  const searches = spans.flatMap((span) =>
    KINDS.map((kind): [string, Span] => [setOf(namespace, span.stream, kind), span]),
  );
  const found = await overlapping(sql, searches, limit);
  return found.flatMap((list, index) => list.map((span) => ({ ...span, kind: KINDS[index % 2] as Range['kind'] })));
}

/** Locks these rows of the `locks` table until the transaction ends. It is also a write that the log must record. */
export function lock(sql: Sql, slots: readonly number[]): Promise<void> {
  const rows = [...new Set(slots)].sort((a, b) => a - b).map((slot) => [slot, 0]);
  return sql.insert('locks', rows, 'on duplicate key update turns = turns + 1');
}

export async function addRanges(sql: Sql, added: readonly (Range & { readonly namespace: string })[]): Promise<void> {
  const sets = groups(added, ({ namespace, stream, kind }) => setOf(namespace, stream, kind));
  await lock(
    sql,
    sets.map(([set]) => createHash('sha1').update(set).digest().readUInt32BE() % RANGE_LOCKS),
  );
  const searches = sets.map(([set, group]): [string, Span] => {
    const { from, to } = union(group, Number.POSITIVE_INFINITY)[0] as Interval;
    return [set, { stream: group[0]?.stream as string, from: from - 1, to: to + 1 }];
  });
  // A locking read sees the newest rows, even in a transaction that has a snapshot.
  const neighbours = await overlapping(sql, searches, Number.MAX_SAFE_INTEGER, 'for update');
  const rows: Value[][] = [];
  for (const [index, [set, group]] of sets.entries()) {
    const { namespace, stream, kind } = group[0] as (typeof group)[number];
    const before = neighbours[index] as Span[];
    const unmatched = new Map(before.map(({ from, to }) => [to, from]));
    for (const { from, to } of union([...before, ...group])) {
      if (unmatched.get(to) === from) unmatched.delete(to);
      else rows.push([namespace, stream, kind, from, to]);
    }
    await sql.delete('ranges', `${set} and high`, [...unmatched.keys()]);
  }
  await sql.insert('ranges', rows);
}
