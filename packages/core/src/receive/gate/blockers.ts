import type { Predecessor } from '../../model/wire/fragment.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { notesOf } from '../../storage/held-row.ts';
import { recorded } from '../../storage/reads.ts';
import { covers, spansOf } from '../../storage/spans.ts';
import type { SubscriptionContext } from '../context.ts';

type Needs = Pick<SubscriptionContext, 'lines' | 'store' | 'subscription'>;

/** What a waiter's `blockedBy` calls its predecessor. */
export function labelOf({ id, stream, number, kind }: Predecessor): string {
  if (kind === 'line') return `the type of ${stream}`;
  if (kind === 'later') return `all of ${id}`;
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
  /** Whether it is not done, and must be waited for. */
  blocks(predecessor: Predecessor): boolean;
  /** Whether it need never be asked about again. The others that do not block are in the ledger, where a claim sees them. */
  isCleared(predecessor: Predecessor): boolean;
}

/** The answer for one transaction can differ by who asks: a skipped one still blocks its siblings. */
const questionOf = (predecessor: Predecessor): string => `${predecessor.kind ?? ''} ${labelOf(predecessor)}`;

/** `pending` says which ids are on their way into the held table. */
export async function findBlockers(
  context: Needs,
  predecessors: readonly Predecessor[],
  pending: (id: string) => boolean,
): Promise<Blockers> {
  const { store, lines } = context;
  const { namespace } = context.subscription;
  const answers = new Map<string, boolean>();
  const result: Blockers = {
    blocks: (predecessor) => answers.get(questionOf(predecessor)) === true,
    isCleared: (predecessor) => answers.get(questionOf(predecessor)) === false,
  };
  if (predecessors.length === 0) return result;
  const ids = [...new Set(predecessors.flatMap(({ id }) => id ?? []))];
  const onTheirWay = new Set(ids.filter(pending));
  if (predecessors.some(({ stream = '', type }) => type !== undefined && !lines.hasSeen(stream, type)))
    await lines.refresh();
  // In this order: a number that was taken, and is then found not to be held, is done.
  const spans = spansOf(predecessors);
  const ranges = spans.length > 0 ? await store.ranges(namespace, spans, predecessors.length) : [];
  const rows = new Map((await store.get('held', namespace, ids)).map((row) => [row.transaction, row]));
  const done = await recorded(store, namespace, ids);
  const isBlocking = async (predecessor: Predecessor): Promise<boolean> => {
    const { id, stream, number, type, kind } = predecessor;
    if (kind === 'line') return lines.awaits(predecessor);
    const row =
      id === undefined ? (await store.scan('held', { namespace, stream, number, limit: 1 }))[0] : rows.get(id);
    if (row && !notesOf(row).whole && lines.isUnwanted(stream, type)) return false;
    if (row && kind === 'later') return !notesOf(row).whole && blocks(row);
    // A skipped transaction still blocks its siblings, which must be handled with it.
    if (row) return kind === 'earlier' && notesOf(row).whole ? row.reason !== 'expired' : blocks(row);
    if (onTheirWay.has(id ?? '')) return true;
    // A plain producer may count from 0 or from 1, so nothing waits for a 0 that has not come.
    if (!number || covers(ranges, predecessor)) return false;
    return type === undefined || lines.awaits(predecessor);
  };
  for (const predecessor of predecessors) {
    if (done.has(predecessor.id ?? '')) continue;
    answers.set(questionOf(predecessor), await isBlocking(predecessor));
  }
  return result;
}

export function blocks(row: HeldRow): boolean {
  return row.reason !== 'expired' && !notesOf(row).skipped;
}
