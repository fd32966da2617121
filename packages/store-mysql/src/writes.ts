import type { Writes } from '@txwire/core/adapter';
import type { Sql } from './sql.ts';
import { writeHeld } from './tables/held.ts';
import { expectRecorded, forget } from './tables/ledger.ts';
import { dequeue, enqueue, rewrite } from './tables/outbox.ts';
import { insertParts } from './tables/parts.ts';
import { Pieces } from './tables/pieces.ts';
import { addRanges } from './tables/ranges.ts';
import { clear, writeRecords } from './tables/records.ts';

/** Applies the writes within the open transaction. If it rejects, the caller must roll back. */
export async function applyWrites(sql: Sql, writes: Writes): Promise<void> {
  const pieces = new Pieces(sql);
  if (writes.expectRecorded) await expectRecorded(sql, writes.expectRecorded);
  if (writes.records) await writeRecords(sql, writes.records, pieces);
  for (const { table, namespace } of writes.clear ?? []) await clear(sql, table, namespace);
  if (writes.enqueue) await enqueue(sql, writes.enqueue, pieces);
  if (writes.dequeue) await dequeue(sql, writes.dequeue);
  for (const row of writes.rewrite ?? []) await rewrite(sql, row, pieces);
  if (writes.forget) await forget(sql, writes.forget);
  if (writes.ranges) await addRanges(sql, writes.ranges);
  if (writes.held) await writeHeld(sql, writes.held, pieces);
  if (writes.parts) await insertParts(sql, writes.parts, pieces);
  await pieces.write();
}
