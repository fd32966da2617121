import type { Reads, RowSet } from '../ports/store-reads.ts';

/** Those of the ids that are in a namespace's ledger. */
export async function recorded(reads: Reads, namespace: string, ids: readonly string[]): Promise<Set<string>> {
  return new Set(ids.length > 0 ? (await reads.get('ledger', namespace, ids)).map(({ id }) => id) : []);
}

/** Reads in a session, which shows the store that the process with its open transaction has not frozen. */
export const keepAlive = (session: Reads): Promise<unknown> => session.get('ledger', '', ['']);

/** Whether each has a row that is due at that time. One query answers for them all. */
export async function anyDue(reads: Reads, sets: readonly RowSet[], now: number): Promise<readonly boolean[]> {
  const due = sets.map(({ table, namespace }) => ({ table, namespace }));
  return due.length > 0 ? (await reads.poll({ now, due, watch: [] })).due : [];
}
