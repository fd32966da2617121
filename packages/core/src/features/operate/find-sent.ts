import type { Context } from '../../environment/context.ts';
import type { StoredRecord } from '../../ports/store-rows.ts';
import { readRoutes } from '../../send/routes.ts';
import {
  firstNumberSince,
  fitting,
  readSegmentKey,
  type Segment,
  type SentTransaction,
  segmentsFrom,
  segmentsOf,
} from '../../send/sent.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'poller' | 'report' | 'retention' | 'runtime' | 'store'>;

/** What is looked for: a transaction's id, or a message's own. */
export interface Wanted {
  readonly id: string;
  /** When the transaction began, if its id says. It was numbered no earlier, by its own process's clock. */
  readonly since: number | undefined;
}

export interface Sent {
  readonly destination: string;
  readonly key: string;
  readonly segment: Segment;
  readonly transaction: SentTransaction;
}

/** How far behind the sender's clock the relay's may be. */
const SKEW_MS = 300_000;
const PAGE = 32;
const PAGE_LENGTH = 4 * 1024 * 1024;

/** How an id appears in a stored fragment. Bodies are stored as strings, where it cannot. */
export const idText = (id: string): string => `"id":${JSON.stringify(id)}`;

export const hasId = ({ id, letters }: SentTransaction, wanted: string): boolean =>
  id === wanted || letters.some((message) => message.id === wanted);

/** Searches the retained segments, a page of each stream in turn, until the deadline on the monotonic clock. */
export async function findSent(context: Needs, wanted: Wanted, deadline: number): Promise<Sent | 'late' | undefined> {
  const { runtime } = context;
  const { since } = wanted;
  const periods: [from: number, until: number][] = [[since ?? 0, Number.POSITIVE_INFINITY]];
  if (since !== undefined) periods.push([since - SKEW_MS, since]);
  const text = idText(wanted.id);
  const readers: { destination: string; pages: AsyncGenerator<StoredRecord[], void> }[] = [];
  for (const [destination] of await readRoutes(context)) {
    if (runtime.elapsed() > deadline) return 'late';
    // The newest streams first, since it is mostly recent messages that are looked for.
    for (const first of (await firstSegments(context, destination)).reverse())
      for (const period of periods) readers.push({ destination, pages: pagesIn(context, destination, first, period) });
  }
  for (let reader = readers.shift(); reader; reader = readers.shift()) {
    if (runtime.elapsed() > deadline) return 'late';
    const { value: page } = await reader.pages.next();
    if (!page) continue;
    readers.push(reader);
    for (const { key, value } of page) {
      const segment: Segment | undefined = value.includes(text) ? JSON.parse(value) : undefined;
      const transaction = segment?.slices.find((candidate) => hasId(candidate, wanted.id));
      if (segment && transaction) return { destination: reader.destination, key, segment, transaction };
    }
  }
  return undefined;
}

type Mark = ReturnType<typeof readSegmentKey>;

async function firstSegments(context: Needs, destination: string): Promise<Mark[]> {
  const firsts: Mark[] = [];
  for (;;) {
    // A stream's keys go on with a space, and "!" is the next character.
    const after = firsts.length > 0 ? `${firsts.at(-1)?.stream}!` : undefined;
    const [first] = await segmentsOf(context, destination).outlines(context.store, { after, limit: 1 });
    if (!first) return firsts;
    firsts.push(readSegmentKey(first.key));
  }
}

/** A stream's segments that were numbered in a period, with their contents. */
async function* pagesIn(
  context: Needs,
  destination: string,
  first: Mark,
  [from, until]: [number, number],
): AsyncGenerator<StoredRecord[], void> {
  if (first.numberedAt >= until) return;
  const { table, namespace } = segmentsOf(context, destination);
  let next = first.numberedAt >= from ? 0 : await firstNumberSince(context, destination, first, from);
  for (let more = true; more; ) {
    const found = (await segmentsFrom(context, destination, first.stream, next, PAGE))
      .map(({ key }) => key)
      .filter((key) => readSegmentKey(key).numberedAt < until);
    const keys = fitting(found, (key) => key, PAGE_LENGTH);
    if (keys.length === 0) return;
    yield await context.store.get(table, namespace, keys);
    next = readSegmentKey(keys.at(-1) as string).last + 1;
    more = found.length === PAGE || keys.length < found.length;
  }
}
