import { type HeldRow, type HeldWhere, matchesHeld, type Scans, type Tallies } from '@txwire/core/adapter';
import { decodeHeld } from './encode.ts';
import { type Asker, PAGE_ROWS } from './runner.ts';

type Listing = Exclude<Scans['held'], { dueBy: number } | { blockedBy: readonly string[] }>;
type HeldTally = Tallies['held']['tally'];
type CauseTally = Tallies['causes']['tally'];

/** A stretch of an index, with bounds as ZRANGE BYLEX takes them. */
interface Stretch {
  readonly index: 'order' | 'numbers' | 'reason' | 'cause';
  /** For the last two, a reason. */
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
    await checkGroups(runner);
    return (await runner.ask<[string, string, string][]>('heldSums', {})).map(([name, sums, oldestAt]) => {
      const [namespace, destination, reason] = JSON.parse(name);
      const [rows, size, bytes] = JSON.parse(sums).map(Number);
      return { namespace, destination, reason, rows, size, bytes, oldestAt: Number(oldestAt) };
    });
  },
};

export const causes = {
  async count(runner: Asker, { reasons, offset, limit }: Tallies['causes']['where']): Promise<CauseTally[]> {
    await checkGroups(runner);
    const lists = await runner.ask<string[][]>('heldSizes', { reasons, limit: offset + limit });
    const tallies = reasons.flatMap((reason, at) =>
      (lists[at] ?? []).flatMap((cause, index, list) =>
        index % 2 ? [] : { reason, cause, rows: -Number(list[index + 1]) },
      ),
    );
    return tallies.sort((a, b) => b.rows - a.rows || (a.cause < b.cause ? -1 : 1)).slice(offset, offset + limit);
  },
};

const cursors = new WeakMap<Asker, string>();

/**
 * The first release keeps no counts, and may have written before this one or beside it. So each use of them checks another
 * stretch of the rows, and checks them all if there are more or fewer than were counted.
 */
async function checkGroups(runner: Asker): Promise<void> {
  const check = (of: 'rows' | 'entries', cursor: string) =>
    runner.ask<[string, 1 | null]>('checkGroups', { of, cursor, limit: PAGE_ROWS });
  const [next, even] = await check('rows', cursors.get(runner) ?? '0');
  cursors.set(runner, next);
  for (const of of even ? [] : (['rows', 'entries'] as const)) {
    let [cursor] = await check(of, '0');
    while (cursor !== '0') [cursor] = await check(of, cursor);
  }
}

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
  const { namespace, reasons, cause, after, limit, reverse } = listing;
  let [stretch, where, stem]: [Stretch, HeldWhere, string] = [{ ...EVERY_ROW, namespace }, listing, ''];
  if (reasons?.length === 1) {
    // A later page, or a cause, comes of an earlier read that has checked.
    if (after === undefined && cause === undefined) await checkGroups(runner);
    stretch = { ...EVERY_ROW, index: 'reason', namespace: reasons[0] };
    if (cause !== undefined) {
      stem = `${cause}\0`;
      stretch = { ...stretch, index: 'cause', low: `[${stem}`, high: `(${cause}\x01` };
      where = { ...listing, cause: undefined };
    }
  }
  const start = after === undefined ? {} : { [reverse ? 'high' : 'low']: `(${stem}${after}` };
  const rows: HeldRow[] = [];
  for await (const row of walk(runner, { ...stretch, reverse, ...start }, limit)) {
    if (matchesHeld(row, where) && rows.push(row) >= limit) break;
  }
  return rows;
}
