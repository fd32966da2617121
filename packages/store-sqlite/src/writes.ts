import type { Writes } from '@txwire/core/adapter';
import { conflict } from './failures.ts';
import { amend, remove, renew, stage, wake } from './held-writes.ts';
import { addRange, allRecorded, forget } from './ledger.ts';
import { dequeue, enqueue } from './outbox.ts';
import { clear, writeRecord } from './records.ts';
import type { Sql } from './sql.ts';

/** Applies the writes within the open transaction. If it throws, the caller must roll back. */
export function applyWrites(sql: Sql, writes: Writes): void {
  const { expectRecorded: expected, dequeue: sent } = writes;
  if (expected && !allRecorded(sql, expected.scope, expected.ids)) throw conflict('The ledger');
  for (const record of writes.records ?? []) writeRecord(sql, record);
  for (const { shelf, scope } of writes.clear ?? []) clear(sql, shelf, scope);
  for (const row of writes.enqueue ?? []) enqueue(sql, row);
  if (sent) for (const position of sent.positions) dequeue(sql, sent.sender, position);
  for (const { scope, id } of writes.forget ?? []) forget(sql, scope, id);
  for (const range of writes.ranges ?? []) addRange(sql, range);
  for (const staging of writes.stage ?? []) stage(sql, staging);
  for (const amendment of writes.amend ?? []) amend(sql, amendment);
  for (const renewal of writes.renew ?? []) renew(sql, renewal);
  for (const key of writes.remove ?? []) remove(sql, key);
  for (const { scope, blockedBy, dueAt } of writes.wake ?? []) wake(sql, scope, blockedBy, dueAt);
}

/** Applies all of the writes or none, in a transaction that goes on afterwards. */
export function applyInSavepoint(sql: Sql, writes: Writes, inTransaction: () => boolean): void {
  sql.run('savepoint txwire');
  try {
    applyWrites(sql, writes);
  } catch (error) {
    if (inTransaction()) sql.run('rollback to txwire');
    throw error;
  } finally {
    if (inTransaction()) sql.run('release txwire');
  }
}
