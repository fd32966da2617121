import type { Predecessor } from '../../model/wire/fragment.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { blocks } from '../../receive/gate/blockers.ts';
import { commitRecordIn, heldPages, type Notes, notesOf } from '../../storage/held-row.ts';
import { waitersOf } from '../../storage/leases.ts';
import { PAGE } from './held-filter.ts';

const MOST_LINKS = 100_000;

/**
 * For a row that an operator gives its turn although it is incomplete. The messages that name its predecessors may be the
 * missing ones, so these notes have it wait for the held rows that are before it in its keys' order.
 */
export async function withHeldPredecessors(reads: Reads, row: HeldRow, notes: Notes): Promise<Notes> {
  if (notes.whole || row.stream === null) return notes;
  const keys = new Set(row.keys);
  // A successor with one key shows that a message had that key, whether or not it came.
  for (const waiter of await waitersOf(reads, row.namespace, [row.transaction]))
    if (waiter.keys.length === 1 && predecessorsOf(waiter).some(({ id }) => id === row.transaction))
      keys.add(waiter.keys[0] as string);
  return withLastBefore(reads, row, notes, keys, new Set());
}

/**
 * For a row whose predecessor an operator skips. That may be the only one to name what came before it, so these notes have the row
 * wait for its keys' earlier held rows, apart from those that are `skipped` too. Nothing if there are none to add.
 */
export async function withEarlierHeld(
  reads: Reads,
  row: HeldRow,
  skipped: ReadonlySet<string>,
): Promise<Notes | undefined> {
  const before = notesOf(row);
  const notes = await withLastBefore(reads, row, before, row.stream === null ? [] : row.keys, skipped);
  return notes === before ? undefined : notes;
}

async function withLastBefore(
  reads: Reads,
  row: HeldRow,
  notes: Notes,
  keys: Iterable<string>,
  skipped: ReadonlySet<string>,
): Promise<Notes> {
  const ids = new Set<string>();
  for (const key of keys) for (const id of await lastBefore(reads, row, key, skipped)) ids.add(id);
  for (const { id = '' } of notes.after ?? []) ids.delete(id);
  return ids.size > 0 ? { ...notes, after: [...(notes.after ?? []), ...Array.from(ids, (id) => ({ id }))] } : notes;
}

/** Takes only rows that are surely earlier: to wait for a successor would block the key for ever. */
async function lastBefore(reads: Reads, row: HeldRow, key: string, skipped: ReadonlySet<string>): Promise<string[]> {
  const { namespace, sender } = row;
  /** For the row's stream and those of its predecessors, the number below which all came before it. */
  const bounds = new Map<unknown, number>();
  for (const { stream, number } of [...predecessorsOf(row), row])
    bounds.set(stream, Math.max(number ?? 0, bounds.get(stream) ?? 0));
  const earlier: string[] = [];
  /** By its only predecessor, the transaction that comes next. */
  const links = new Map<string, string>();
  const nearest = new Map<unknown, HeldRow>();
  for await (const page of heldPages(reads, { namespace, sender, key }, PAGE)) {
    for (const other of page) {
      if (other.id === row.id || other.number === null || !blocks(other) || skipped.has(other.transaction)) continue;
      if (other.number < (bounds.get(other.stream) ?? 0)) {
        if (other.number > (nearest.get(other.stream)?.number ?? -1)) nearest.set(other.stream, other);
        continue;
      }
      if (other.stream === row.stream) continue;
      // Numbers say nothing across streams. But one whose handler has run was not waiting for this row.
      const [only, ...more] = predecessorsOf(other);
      if (notesOf(other).failures) earlier.push(other.transaction);
      else if (only?.id && more.length === 0 && links.size < MOST_LINKS) links.set(only.id, other.transaction);
    }
  }
  for (const { transaction } of nearest.values()) earlier.push(transaction);
  return earlier.map((first) => {
    let last = first;
    for (let next = links.get(last); next !== undefined && links.delete(last); next = links.get(last)) last = next;
    return last;
  });
}

export function predecessorsOf(row: HeldRow): Predecessor[] {
  const { after = [], across = [], siblings = [] } = commitRecordIn(row) ?? {};
  return [...after, ...across, ...siblings];
}
