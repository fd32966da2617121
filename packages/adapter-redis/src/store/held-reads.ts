import { type HeldRow, type HeldWhere, matchesHeld, type Scans, type Tallies } from '@txwire/core/adapter';
import { decodeHeld } from './encode.ts';
import { type Asker, PAGE_ROWS } from './runner.ts';

type Listing = Exclude<Scans['held'], { dueBy: number } | { blockedBy: readonly string[] }>;
type HeldTally = Tallies['held']['tally'];

/** A stretch of an index, with bounds as ZRANGE BYLEX takes them. */
interface Stretch {
  readonly index: 'order' | 'numbers';
  readonly namespace?: string | undefined;
  readonly low: string;
  readonly high: string;
  readonly reverse?: boolean | undefined;
}

const EVERY_ROW: Stretch = { index: 'order', low: '-', high: '+' };

export const held = {
  async get(runner: Asker, namespace: string, transactions: readonly string[]): Promise<HeldRow[]> {
    return (await runner.ask<string[]>('held', { namespace, transactions })).map(decodeHeld);
  },

  async scan(runner: Asker, scan: Scans['held']): Promise<HeldRow[]> {
    if ('dueBy' in scan) return (await runner.ask<string[]>('heldDue', scan)).map(decodeHeld);
    if ('blockedBy' in scan) {
      const blockedBy = [...new Set(scan.blockedBy)];
      return (await runner.ask<string[]>('waiters', { ...scan, blockedBy })).map(decodeHeld);
    }
    const candidates = await fromNarrowIndex(runner, scan);
    return candidates ? sortIntoPage(candidates, scan) : walkInOrder(runner, scan);
  },

  async count(runner: Asker): Promise<HeldTally[]> {
    const tallies = new Map<string, HeldTally>();
    for await (const row of walk(runner, EVERY_ROW)) {
      const { namespace, destination, reason, createdAt } = row;
      const name = [namespace, destination, reason].join('\0');
      const { rows = 0, size = 0, bytes = 0, oldestAt = createdAt } = tallies.get(name) ?? {};
      const sums = { rows: rows + 1, size: size + row.parts, bytes: bytes + row.bytes };
      tallies.set(name, { namespace, destination, reason, ...sums, oldestAt: Math.min(oldestAt, createdAt) });
    }
    return [...tallies.values()];
  },
};

async function* walk(runner: Asker, stretch: Stretch, firstLimit = PAGE_ROWS): AsyncGenerator<HeldRow> {
  for (let rest = stretch, limit = Math.min(firstLimit, PAGE_ROWS); ; limit = PAGE_ROWS) {
    const [last, rows] = await runner.ask<[string | null, string[]]>('heldIndex', { ...rest, limit });
    yield* rows.map(decodeHeld);
    if (last === null || rows.length < limit) return;
    rest = { ...rest, [stretch.reverse ? 'high' : 'low']: `(${last}` };
  }
}

/** The rows that may match, in any order, if an index can narrow them to fewer than a whole namespace. */
function fromNarrowIndex(runner: Asker, where: HeldWhere): AsyncIterable<HeldRow> | Promise<HeldRow[]> | undefined {
  const { id, namespace, transaction, stream, number } = where;
  if (id !== undefined) return walk(runner, { index: 'order', low: `[${id}`, high: `[${id}` });
  if (namespace === undefined) return undefined;
  if (transaction !== undefined) return held.get(runner, namespace, [transaction]);
  if (stream === undefined) return undefined;
  const start = number === undefined ? stream : `${stream}\0${number}`;
  return walk(runner, { index: 'numbers', namespace, low: `[${start}\0`, high: `(${start}\x01` });
}

/** Keeps no more than two pages of rows in memory. */
async function sortIntoPage(candidates: AsyncIterable<HeldRow> | HeldRow[], listing: Listing): Promise<HeldRow[]> {
  const { after, limit, reverse } = listing;
  const order = (a: string, b: string): number => (reverse ? -1 : 1) * Buffer.from(a).compare(Buffer.from(b));
  const first = (some: HeldRow[]) => some.sort((a, b) => order(a.id, b.id)).slice(0, limit);
  let kept: HeldRow[] = [];
  for await (const row of candidates) {
    if (!matchesHeld(row, listing) || (after !== undefined && order(row.id, after) <= 0)) continue;
    if (kept.push(row) >= 2 * limit) kept = first(kept);
  }
  return first(kept);
}

async function walkInOrder(runner: Asker, listing: Listing): Promise<HeldRow[]> {
  const { namespace, after, limit, reverse } = listing;
  const start = after === undefined ? {} : { [reverse ? 'high' : 'low']: `(${after}` };
  const rows: HeldRow[] = [];
  for await (const row of walk(runner, { ...EVERY_ROW, namespace, reverse, ...start }, limit)) {
    if (matchesHeld(row, listing) && rows.push(row) >= limit) break;
  }
  return rows;
}
