import type { NewOutboxRow } from '../ports/store-rows.ts';
import { sum } from '../support/collections.ts';

const SHARED_ROW_LENGTH = 64 * 1024;

/**
 * Joins each destination's rows into a few, in order. Their transactions stay separate, and the store is spared a write, a read
 * and a delete for each.
 */
export function shareRows(rows: readonly NewOutboxRow[]): NewOutboxRow[] {
  const groups: { length: number; rows: NewOutboxRow[] }[] = [];
  const open = new Map<string, (typeof groups)[number]>();
  for (const row of rows) {
    let group = open.get(row.destination);
    if (!group || group.length + row.payload.length > SHARED_ROW_LENGTH) {
      group = { length: 0, rows: [] };
      groups.push(group);
      open.set(row.destination, group);
    }
    group.length += row.payload.length;
    group.rows.push(row);
  }
  return groups.map(({ rows: shared }) => {
    const first = shared[0] as NewOutboxRow;
    if (shared.length === 1) return first;
    const entries = shared.map(({ payload }) => (payload.startsWith('[') ? payload.slice(1, -1) : payload));
    return { ...first, messages: sum(shared, ({ messages }) => messages), payload: `[${entries.join()}]` };
  });
}
