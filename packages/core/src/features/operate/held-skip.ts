import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { nameSchema, namespaces } from '../../model/names.ts';
import { validate } from '../../model/validate.ts';
import type { Predecessor } from '../../model/wire/fragment.ts';
import { senderOf } from '../../model/wire/stream.ts';
import type { HeldRow, Span } from '../../ports/store-rows.ts';
import type { HeldPut, Writes } from '../../ports/store-writes.ts';
import { labelOf, labelsOf } from '../../receive/gate/blockers.ts';
import { amend, keyLabel, LISTED_KEYS, notesOf } from '../../storage/held-row.ts';
import { waitersOf, wake } from '../../storage/leases.ts';
import { partPages } from '../../storage/parts.ts';
import { untilWon } from '../../storage/records.ts';
import { covers, spansOf, taken } from '../../storage/spans.ts';
import { groupBy } from '../../support/collections.ts';
import { streamsOf, streamsWithGaps } from '../repair/watch.ts';
import { type Operator, revised } from './held-changes.ts';
import { predecessorsOf, withEarlierHeld } from './held-earlier.ts';
import { stretchesOf, textSchema } from './held-filter.ts';

export interface SkipOptions {
  destination: string;
  group?: string | undefined;
  sender?: string | undefined;
  key?: string | undefined;
}

/** What a skip would do. */
export interface SkipPlan {
  readonly blockers: number;
  readonly gaps: number;
  /** The keys that would no longer wait for those blockers, up to 1,000. A transaction is skipped for all of its keys. */
  readonly keys: readonly string[];
  readonly moreKeys: boolean;
}

const skipSchema = v.strictObject({
  destination: v.string(),
  group: v.optional(nameSchema),
  sender: textSchema,
  key: v.optional(v.string()),
});

const NAMED_KEYS = 1000;

export async function skip(operator: Operator, given: SkipOptions): Promise<number> {
  const { context } = operator;
  const { store, runtime } = context;
  const options = validate(skipSchema, given, 'held.skip');
  const gaps = options.key === undefined ? (await closingGaps(context, options)).ranges : [];
  let skipped = 0;
  for await (const [namespace, rows] of chosenRows(context, options)) {
    const labels = await untilWon(async () => {
      const blockers = await blockersOf(context, namespace, rows);
      const { stuck, lost } = blockers;
      const marked = stuck.map((row) =>
        amend(context, row, { leased: row.leased }, { ...notesOf(row), skipped: true }),
      );
      await store.write({
        ranges: taken(namespace, lost).map((range) => ({ ...range, kind: 'waived' })),
        held: [...marked, ...(await keepingOrder(context, namespace, blockers, gaps))],
      });
      return [...stuck.map(({ transaction }) => transaction), ...new Set(lost.map(labelOf))];
    });
    skipped += labels.length;
    const numbered = awaitedBy(rows).filter(({ id }) => id === undefined);
    await wake(store, await waitersOf(store, namespace, [...labels, ...numbered.map(labelOf)]), runtime.now());
    operator.wake(namespace);
  }
  if (options.key !== undefined) return skipped;
  return untilWon(async () => {
    const writes = await closingGaps(context, options);
    await store.write(writes);
    return skipped + writes.ranges.length;
  });
}

export async function planSkip(context: Context, given: SkipOptions): Promise<SkipPlan> {
  const { store } = context;
  const options = validate(skipSchema, given, 'held.planSkip');
  const [blockers, keys] = [new Set<string>(), new Set<string>()];
  const release = (key: string | undefined): unknown => key !== undefined && keys.size <= NAMED_KEYS && keys.add(key);
  for await (const [namespace, rows] of chosenRows(context, options)) {
    const { stuck, lost } = await blockersOf(context, namespace, rows);
    for (const label of [...stuck.map(({ transaction }) => transaction), ...lost.map(labelOf)])
      blockers.add(`${namespace}\n${label}`);
    // Only its waiters tell of the keys of a transaction that has not come.
    for (const row of [...stuck, ...(await waitersOf(store, namespace, lost.map(labelOf)))]) {
      row.keys.forEach(release);
      if (row.keys.length < LISTED_KEYS || keys.size > NAMED_KEYS) continue;
      for await (const page of partPages(store, row))
        for (const { key } of page.flatMap(({ fragment }) => fragment.letters)) release(key && keyLabel(key));
    }
  }
  const gaps = options.key === undefined ? (await closingGaps(context, options)).ranges.length : 0;
  return { blockers: blockers.size, gaps, keys: [...keys].slice(0, NAMED_KEYS), moreKeys: keys.size > NAMED_KEYS };
}

async function* chosenRows({ store }: Context, options: SkipOptions): AsyncGenerator<[string, HeldRow[]]> {
  for await (const { matches } of stretchesOf(store, { ...options, group: options.group ?? null }))
    yield* groupBy(
      matches.map(({ row }) => row),
      ({ namespace }) => namespace,
    );
}

const awaitedBy = (rows: readonly HeldRow[]): Predecessor[] =>
  rows.flatMap((row) => (row.blockedBy && notesOf(row).blocker) || []);

interface Blockers {
  /** The chosen rows and those that they wait for, as they are now. */
  readonly current: readonly HeldRow[];
  readonly stuck: readonly HeldRow[];
  /** What they wait for that has not come. */
  readonly lost: readonly Predecessor[];
}

async function blockersOf({ store }: Context, namespace: string, rows: readonly HeldRow[]): Promise<Blockers> {
  const blockers = awaitedBy(rows);
  const ids = new Set([...rows.map(({ transaction }) => transaction), ...blockers.flatMap(({ id }) => id ?? [])]);
  const current = await store.get('held', namespace, [...ids]);
  const present = new Set(current.flatMap((row) => labelsOf(row.transaction, row)));
  const isStuck = (row: HeldRow | undefined): boolean =>
    row !== undefined && !['waiting', 'discarded', 'expired'].includes(row.reason);
  // The later siblings of a skipped transaction go on waiting for it, so they are marked as skipped too.
  const isCarriedByStuck = (row: HeldRow): boolean =>
    notesOf(row).blocker?.kind === 'earlier' &&
    isStuck(current.find(({ transaction }) => transaction === row.blockedBy));
  const stuck = current.filter((row) => (isStuck(row) || isCarriedByStuck(row)) && !notesOf(row).skipped);
  const lost = blockers.filter((blocker) => blocker.kind !== 'line' && !present.has(blocker.id ?? labelOf(blocker)));
  return { current, stuck, lost };
}

/** The writes that keep the successors of what is skipped from overtaking the rest of their keys. A whole blocker has had its turn. */
async function keepingOrder(
  context: Context,
  namespace: string,
  { current, stuck, lost }: Blockers,
  gaps: readonly Span[],
): Promise<HeldPut[]> {
  const skipped = new Set(stuck.map(({ transaction }) => transaction));
  const incomplete = stuck.filter((row) => !notesOf(row).whole).map(({ transaction }) => transaction);
  const waiters = await waitersOf(context.store, namespace, [...new Set([...lost.map(labelOf), ...incomplete])]);
  // A row with several keys waits for one predecessor at a time, so it may not be a waiter yet.
  const waived = [...spansOf(lost), ...gaps];
  const later = current.filter((row) => predecessorsOf(row).some((predecessor) => covers(waived, predecessor)));
  const writes: HeldPut[] = [];
  for (const row of new Map([...later, ...waiters].map((each) => [each.transaction, each])).values()) {
    const notes = skipped.has(row.transaction) ? undefined : await withEarlierHeld(context.store, row, skipped);
    if (notes) writes.push(amend(context, row, { leased: row.leased }, revised(notes)));
  }
  return writes;
}

async function closingGaps(
  context: Context,
  { destination, group, sender }: SkipOptions,
): Promise<Required<Pick<Writes, 'ranges' | 'records'>>> {
  const namespace = namespaces.subscription(destination, group);
  const streams = streamsOf(context, namespace);
  const open = (await streamsWithGaps(context, namespace)).filter(
    ({ key }) => (sender ?? senderOf(key)) === senderOf(key),
  );
  return {
    ranges: open.flatMap(({ key, value }) =>
      (value.missing ?? []).map((span) => ({ ...span, namespace, stream: key, kind: 'waived' as const })),
    ),
    records: open.map((entry) => streams.replace(entry.key, entry, { ...entry.value, missing: undefined }, 0)),
  };
}
