import type { Writes } from '@txwire/core/adapter';
import { conflict } from './failures.ts';
import { writeHeld } from './held.ts';
import { allRecorded, forget } from './ledger.ts';
import { dequeue, enqueue, rewrite } from './outbox.ts';
import { insertPart } from './parts.ts';
import { addRange } from './ranges.ts';
import { clear, writeRecord } from './records.ts';
import type { Sql } from './sql.ts';

/** Applies the writes within the open transaction. If it throws, the caller must roll back. */
export function applyWrites(sql: Sql, writes: Writes): void {
  const { expectRecorded: expected, dequeue: sent } = writes;
  if (expected && !allRecorded(sql, expected.namespace, expected.ids)) throw conflict('The ledger');
  for (const record of writes.records ?? []) writeRecord(sql, record);
  for (const { table, namespace } of writes.clear ?? []) clear(sql, table, namespace);
  for (const row of writes.enqueue ?? []) enqueue(sql, row);
  if (sent) for (const position of sent.positions) dequeue(sql, sent.sender, position);
  for (const row of writes.rewrite ?? []) rewrite(sql, row);
  for (const { namespace, id } of writes.forget ?? []) forget(sql, namespace, id);
  for (const range of writes.ranges ?? []) addRange(sql, range);
  for (const write of writes.held ?? []) writeHeld(sql, write);
  for (const part of writes.parts ?? []) insertPart(sql, part);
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
