import type { HeldFilter, HeldRow, HeldTally, Reads } from '@txwire/core/adapter';
import { decodeHeld } from './encode.ts';
import type { Runner } from './runner.ts';

/** The most that one script reads while scanning. Redis does nothing else meanwhile. */
export const PAGE_ROWS = 500;

type Asker = Pick<Runner, 'ask'>;
type Page = Parameters<Reads['heldList']>[1];

/** A stretch of an index, with bounds as ZRANGE BYLEX takes them. */
interface Stretch {
  readonly index: 'order' | 'numbers';
  readonly scope?: string | undefined;
  readonly low: string;
  readonly high: string;
  readonly reverse?: boolean | undefined;
}

async function* walk(runner: Asker, stretch: Stretch, firstLimit = PAGE_ROWS): AsyncGenerator<HeldRow> {
  for (let rest = stretch, limit = Math.min(firstLimit, PAGE_ROWS); ; limit = PAGE_ROWS) {
    const [last, rows] = await runner.ask<[string | null, string[]]>('heldIndex', { ...rest, limit });
    yield* rows.map(decodeHeld);
    if (last === null || rows.length < limit) return;
    rest = { ...rest, [stretch.reverse ? 'high' : 'low']: `(${last}` };
  }
}

/** The rows that may match, from the narrowest index, in the page's order and past its start. */
async function* candidates(runner: Asker, filter: HeldFilter, page: Page): AsyncGenerator<HeldRow> {
  const { id, scope, transaction, stream, number } = filter;
  const { after, limit, newestFirst: reverse } = page;
  if (id === undefined && (scope === undefined || (transaction ?? stream) === undefined)) {
    const past = after === undefined ? {} : { [reverse ? 'high' : 'low']: `(${after}` };
    yield* walk(runner, { index: 'order', scope, low: '-', high: '+', reverse, ...past }, limit);
  } else if (id !== undefined) {
    yield* firstInOrder(walk(runner, { index: 'order', low: `[${id}`, high: `[${id}` }), filter, page);
  } else if (transaction !== undefined) {
    const rows = await runner.ask<string[]>('held', { scope, transactions: [transaction] });
    yield* firstInOrder(rows.map(decodeHeld), filter, page);
  } else {
    const start = number === undefined ? stream : `${stream}\0${number}`;
    yield* firstInOrder(
      walk(runner, { index: 'numbers', scope, low: `[${start}\0`, high: `(${start}\x01` }),
      filter,
      page,
    );
  }
}

/** Sorts rows into a page, keeping no more of them in memory than two pages' worth. */
async function* firstInOrder(
  rows: AsyncIterable<HeldRow> | HeldRow[],
  filter: HeldFilter,
  { after, limit, newestFirst }: Page,
): AsyncGenerator<HeldRow> {
  const order = (a: string, b: string): number => (newestFirst ? -1 : 1) * Buffer.from(a).compare(Buffer.from(b));
  const first = (some: HeldRow[]) => some.sort((a, b) => order(a.id, b.id)).slice(0, limit);
  let kept: HeldRow[] = [];
  for await (const row of rows) {
    if (!matchesHeld(row, filter) || (after !== undefined && order(row.id, after) <= 0)) continue;
    if (kept.push(row) >= 2 * limit) kept = first(kept);
  }
  yield* first(kept);
}

export async function heldList(runner: Asker, filter: HeldFilter, page: Page): Promise<HeldRow[]> {
  const rows: HeldRow[] = [];
  for await (const row of candidates(runner, filter, page)) {
    if (matchesHeld(row, filter) && rows.push(row) >= page.limit) break;
  }
  return rows.slice(0, page.limit);
}

export async function heldTally(runner: Asker): Promise<HeldTally[]> {
  const tallies = new Map<string, HeldTally>();
  for await (const row of walk(runner, { index: 'order', low: '-', high: '+' })) {
    const { scope, destination, reason, createdAt } = row;
    const name = [scope, destination, reason].join('\0');
    const { rows = 0, parts = 0, bytes = 0, oldestAt = createdAt } = tallies.get(name) ?? {};
    const sums = { rows: rows + 1, parts: parts + row.parts, bytes: bytes + row.bytes };
    tallies.set(name, { scope, destination, reason, ...sums, oldestAt: Math.min(oldestAt, createdAt) });
  }
  return [...tallies.values()];
}

function matchesHeld(row: HeldRow, filter: HeldFilter): boolean {
  const { key, reasons, search } = filter;
  const exact = ['id', 'scope', 'transaction', 'destination', 'sender', 'stream', 'number'] as const;
  if (exact.some((field) => filter[field] !== undefined && filter[field] !== row[field])) return false;
  if (key !== undefined && !row.keys.includes(key)) return false;
  if (reasons && !reasons.includes(row.reason)) return false;
  return search === undefined || [row.transaction, row.error, ...row.keys].some((text) => text?.includes(search));
}
