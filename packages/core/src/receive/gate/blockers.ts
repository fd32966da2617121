import type { Predecessor } from '../../model/wire/fragment.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { notesOf } from '../../storage/held-row.ts';
import { recorded } from '../../storage/reads.ts';
import { covers, spansOf } from '../../storage/spans.ts';
import type { SubscriptionContext } from '../context.ts';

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
  context: SubscriptionContext,
  predecessors: readonly Predecessor[],
  pending: (id: string) => boolean,
): Promise<Blockers> {
  const { store } = context;
  const { namespace } = context.subscription;
  const result: Blockers = { blocking: new Set(), cleared: new Set() };
  if (predecessors.length === 0) return result;
  const ids = [...new Set(predecessors.flatMap(({ id }) => id ?? []))];
  const onTheirWay = new Set(ids.filter(pending));
  // In this order: a number that was taken, and is then found not to be held, is done.
  const spans = spansOf(predecessors);
  const ranges = spans.length > 0 ? await store.ranges(namespace, spans, predecessors.length) : [];
  const rows = new Map((await store.get('held', namespace, ids)).map((row) => [row.transaction, row]));
  const done = await recorded(store, namespace, ids);
  for (const predecessor of predecessors) {
    const { id, stream, number } = predecessor;
    if (id !== undefined && done.has(id)) continue;
    const row =
      id === undefined ? (await store.scan('held', { namespace, stream, number, limit: 1 }))[0] : rows.get(id);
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
