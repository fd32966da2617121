import { LIMITS } from '../model/limits.ts';
import type { OpenStore } from '../ports/store.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { HeldRow } from '../ports/store-rows.ts';
import type { HeldPut, HeldWrite } from '../ports/store-writes.ts';

export interface LeaseRequest {
  readonly namespace: string;
  readonly now: number;
  readonly until: number;
  readonly version: string;
  readonly limit: number;
  /** Waiters whose blocker has gone. They are taken although they are not due. */
  readonly freed?: readonly HeldRow[];
  /** How many steps down a key's chain of waiters to go. */
  readonly depth?: number;
}

const PAGE = 1000;

/**
 * Takes held rows for one worker: those that are freed or due, and then the ones that wait for those. Resolves to them as
 * they were before. Fails with `CONFLICT`, and takes none, if another replica changes one of them first.
 */
export async function lease(store: OpenStore, request: LeaseRequest): Promise<HeldRow[]> {
  const { namespace, now, until, version, limit, freed = [], depth = 0 } = request;
  const taken = new Map<string, HeldRow>();
  let level = [...freed, ...(await store.scan('held', { namespace, dueBy: now, limit }))];
  for (let step = 0; ; step++) {
    const blockedBy: string[] = [];
    for (const row of level) {
      if (taken.size === limit || taken.has(row.id)) continue;
      taken.set(row.id, row);
      blockedBy.push(row.transaction);
    }
    if (step === depth || blockedBy.length === 0 || taken.size === limit) break;
    level = await store.scan('held', { namespace, blockedBy, limit });
  }
  const rows = [...taken.values()];
  const held = rows.map(
    (row): HeldPut => ({ op: 'put', row: { ...row, leased: true, dueAt: until, version }, expect: row.version }),
  );
  if (held.length > 0) await store.write({ held });
  return rows;
}

/** The write that sets when a row falls due, unless it has changed since it was read. */
export function fallDue({ namespace, transaction, version }: HeldRow, dueAt: number): HeldWrite {
  return { op: 'touch', namespace, transaction, version, dueAt };
}

/** The rows that wait for one of these labels. Ask only once whatever ended their wait has committed. */
export async function waitersOf(reads: Reads, namespace: string, labels: readonly string[]): Promise<HeldRow[]> {
  const rows: HeldRow[] = [];
  for (let start = 0; start < labels.length; start += PAGE) {
    // A transaction has one waiter for each of its keys at most, and nearly always one or none.
    const blockedBy = labels.slice(start, start + PAGE);
    for (const row of await reads.scan('held', { namespace, blockedBy, limit: LIMITS.transactionMessages }))
      rows.push(row);
  }
  return rows;
}

/** Makes waiters due, so that any replica takes them. */
export async function wake(store: OpenStore, waiters: readonly HeldRow[], now: number): Promise<void> {
  const distinct = new Map(waiters.map((row) => [row.id, fallDue(row, now)]));
  if (distinct.size > 0) await store.write({ held: [...distinct.values()] });
}
