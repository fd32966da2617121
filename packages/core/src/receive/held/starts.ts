import type { Context } from '../../environment/context.ts';
import type { HeldRow } from '../../ports/store-held.ts';
import { amend } from '../../storage/held-row.ts';
import { won } from '../../storage/records.ts';
import type { Work } from '../work.ts';

/**
 * Notes in their held rows that the watched ones among these are about to run, so that if this process dies, the next one
 * knows which to suspect. Resolves to false if any of those rows has changed hands.
 */
export async function recordStart(context: Context, works: readonly Work[]): Promise<boolean> {
  const lease = { leased: true, dueAt: context.runtime.now() + context.timing.leaseMs };
  const starts = works
    .filter(({ watched }) => watched)
    .map((work) => {
      const notes = work.suspect ? ({ running: true } as const) : ({ started: true } as const);
      return { work, amendment: amend(context, work.row as HeldRow, lease, { ...work.notes, ...notes }) };
    });
  if (starts.length === 0) return true;
  if (!(await won(context.store.write({ amend: starts.map(({ amendment }) => amendment) })))) return false;
  for (const { work, amendment } of starts) work.row = { ...(work.row as HeldRow), ...amendment.state };
  return true;
}
