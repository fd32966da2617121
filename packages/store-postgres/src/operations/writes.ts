import type { Writes } from '@txwire/core/adapter';
import type { Call } from '../sql/call.ts';
import { expectHeld, keyOf, writeHeld } from './held-writes.ts';
import { expectRecorded, forget } from './ledger.ts';
import { dequeue, enqueue, insertOne, rewrite } from './outbox.ts';
import { insertParts } from './parts.ts';
import { addRanges } from './ranges.ts';
import { clear, writeRecords } from './records.ts';
import { lockNamespaces } from './transactions.ts';

/** The statements that apply the writes, within a transaction. Each has the form `select f(…)`. */
export function writeCalls(writes: Writes): Call[] {
  // Most commits have nothing to write.
  if (Object.keys(writes).length === 0) return [];
  const scopes = lockedNamespaces(writes);
  return (scopes.length ? [lockNamespaces({ scopes })] : []).concat(
    // Replicas race for held rows, so the loser should find out before it has written anything.
    expectHeld(writes.held),
    expectRecorded(writes.expectRecorded),
    writeRecords(writes.records),
    clear(writes.clear),
    enqueue(writes.enqueue),
    dequeue(writes.dequeue),
    rewrite(writes.rewrite),
    forget(writes.forget),
    addRanges(writes.ranges),
    writeHeld(writes.held),
    insertParts(writes.parts),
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

/** Whether these writes add to the server's log whatever the tables hold, so that their commit waits for the disk. */
export function surelyLogged({ enqueue, ranges, records, held }: Writes): boolean {
  const isPut = ({ op }: { op: string }): boolean => op === 'put';
  return Boolean(enqueue?.length || ranges?.length || records?.some(isPut) || held?.some(isPut));
}

function lockedNamespaces({ ranges = [], held = [] }: Writes): string[] {
  const namespaces = new Set<string>();
  for (const { namespace } of ranges) namespaces.add(namespace);
  for (const write of held) namespaces.add(keyOf(write).namespace);
  return [...namespaces];
}
