import type { Writes } from '@txwire/core/adapter';
import type { Call } from '../sql/call.ts';
import { amend, remove, renew, stage, wake } from './held-writes.ts';
import { expectRecorded, forget } from './ledger.ts';
import { dequeue, enqueue, insertOne } from './outbox.ts';
import { addRanges } from './ranges.ts';
import { clear, writeRecords } from './records.ts';
import { lockScopes } from './transactions.ts';

/** The statements that apply the writes, within a transaction. Each has the form `select f(…)`. */
export function writeCalls(writes: Writes): Call[] {
  // Most commits have nothing to write.
  if (Object.keys(writes).length === 0) return [];
  const scopes = lockedScopes(writes);
  return (scopes.length ? [lockScopes({ scopes })] : []).concat(
    expectRecorded(writes.expectRecorded),
    writeRecords(writes.records),
    clear(writes.clear),
    enqueue(writes.enqueue),
    dequeue(writes.dequeue),
    forget(writes.forget),
    addRanges(writes.ranges),
    stage(writes.stage),
    amend(writes.amend),
    renew(writes.renew),
    remove(writes.remove),
    wake(writes.wake),
  );
}

/**
 * Most of the user's transactions write one outbox row and nothing else. A routine and its arrays would cost more than
 * that insert, so this gives a plain one.
 */
export function plainInsert({ enqueue, records, ...rest }: Writes): Call | undefined {
  const [row, ...more] = enqueue ?? [];
  if (!row || more.length > 0 || records?.length || Object.keys(rest).length > 0) return undefined;
  return insertOne(row);
}

/** Whether they add to the server's log, whatever they find there. */
export function surelyLogged({ enqueue, ranges, records }: Writes): boolean {
  return Boolean(enqueue?.length || ranges?.length || records?.some(({ op }) => op === 'put'));
}

function lockedScopes(writes: Writes): string[] {
  const scopes = new Set<string>();
  for (const items of [writes.ranges, writes.amend, writes.renew, writes.remove, writes.wake]) {
    if (items) for (const { scope } of items) scopes.add(scope);
  }
  if (writes.stage) for (const { row } of writes.stage) scopes.add(row.scope);
  return [...scopes];
}
