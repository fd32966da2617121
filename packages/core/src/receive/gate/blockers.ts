import type { Predecessor } from '../../model/wire/slice.ts';
import type { HeldRow } from '../../ports/store-held.ts';
import { notesOf } from '../../storage/held-row.ts';
import { covers, spansOf } from '../../storage/spans.ts';
import type { Site } from '../work.ts';

/** What a waiter's `blockedBy` calls its predecessor. */
export function labelOf({ id, stream, number }: Predecessor): string {
  return id ?? `${stream}#${number}`;
}

/** Everything that a waiter may call this transaction. */
export function labelsOf(
  id: string,
  { stream, number }: { stream?: string | null | undefined; number?: number | null | undefined },
): string[] {
  return stream && typeof number === 'number' ? [id, labelOf({ stream, number })] : [id];
}

export interface Blockers {
  /** The labels of the predecessors that are not done. */
  readonly blocking: Set<string>;
  /** Labels that need never be asked about again. The others that do not block are in the ledger, where a claim sees them. */
  readonly cleared: Set<string>;
}

/** `pending` says which ids are on their way into the held table. */
export async function findBlockers(
  site: Site,
  predecessors: readonly Predecessor[],
  pending: (id: string) => boolean,
): Promise<Blockers> {
  const { store } = site.context;
  const { scope } = site.plan;
  const result: Blockers = { blocking: new Set(), cleared: new Set() };
  if (predecessors.length === 0) return result;
  const ids = [...new Set(predecessors.flatMap(({ id }) => id ?? []))];
  const onTheirWay = new Set(ids.filter(pending));
  // In this order: a number that was taken, and is then found not to be held, is done.
  const spans = spansOf(predecessors);
  const ranges = spans.length > 0 ? await store.ranges(scope, spans, predecessors.length) : [];
  const rows = new Map((await store.held(scope, ids)).map((row) => [row.transaction, row]));
  const recorded = new Set(await store.recorded(scope, ids));
  for (const predecessor of predecessors) {
    const { id, stream, number } = predecessor;
    if (id !== undefined && recorded.has(id)) continue;
    const row = id === undefined ? (await store.heldList({ scope, stream, number }, { limit: 1 }))[0] : rows.get(id);
    // A plain producer may count from 0 or from 1, so nothing waits for a 0 that has not come.
    const accountedFor = !number || covers(ranges, predecessor);
    if (row ? blocks(row) : !accountedFor || onTheirWay.has(id ?? '')) result.blocking.add(labelOf(predecessor));
    else result.cleared.add(labelOf(predecessor));
  }
  return result;
}

export function blocks(row: HeldRow): boolean {
  return row.reason !== 'expired' && !notesOf(row).skipped;
}
