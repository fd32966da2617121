import {
  causeOf,
  type HeldRow,
  type HeldWrite,
  type LedgerEntry,
  type RecordWrite,
  type Span,
  type Table,
  type Writes,
} from '@txwire/core/adapter';
import type { Blobs } from './runner.ts';

// Converts to and from the JSON that the scripts use. Nulls are left out, because Lua reads a JSON null as true.
// Numbers that a script stores as JSON are strings, because Lua would round them.

export function groupOf({ table, namespace }: { table: Table; namespace: string }): string {
  return `${table}:${namespace}`;
}

export function encodeEntry({ id, keepUntil, stream, number }: LedgerEntry): object {
  const numbered = stream !== undefined || number !== undefined;
  return { id, keepUntil, numbering: numbered ? JSON.stringify({ stream, number }) : undefined };
}

export function encodeWrites(writes: Writes, blobs: Blobs): object {
  return {
    ...writes,
    records: writes.records?.map((write) => encodeRecord(write, blobs)),
    clear: writes.clear?.map(groupOf),
    enqueue: writes.enqueue?.map(({ sender, dueAt, payload, destination, messages, createdAt }) => ({
      sender,
      dueAt: Math.max(dueAt, 0),
      facts: JSON.stringify([destination, messages, createdAt, dueAt]),
      payload: blobs.add(payload),
    })),
    rewrite: writes.rewrite?.map((row) => ({ ...row, payload: blobs.add(row.payload) })),
    forget: writes.forget?.map(({ namespace, id }) => `${namespace}\0${id}`),
    held: writes.held?.map(encodeHeldWrite),
    parts: writes.parts?.map(({ heldId, position, payload }) => ({
      heldId,
      position: String(position),
      payload: blobs.add(payload),
    })),
  };
}

function encodeRecord(write: RecordWrite, blobs: Blobs): object {
  return {
    op: write.op,
    group: groupOf(write),
    key: write.key,
    expect: write.expect === null ? false : write.expect,
    ...(write.op !== 'delete' && { version: write.version, dueAt: write.dueAt ?? undefined }),
    ...(write.op === 'put' && { size: write.size, value: blobs.add(write.value) }),
  };
}

function encodeHeldWrite(write: HeldWrite): object {
  if (write.op !== 'put') return write;
  const { namespace, transaction } = write.row;
  return { ...write, namespace, transaction, expect: write.expect ?? false, row: encodeHeld(write.row) };
}

/** The row as it is stored. There, `scope` is the namespace and `seal` is the commit record. */
function encodeHeld(row: HeldRow): object {
  return {
    id: row.id,
    scope: row.namespace,
    transaction: row.transaction,
    destination: row.destination,
    sender: row.sender,
    createdAt: String(row.createdAt),
    version: row.version,
    reason: row.reason,
    error: row.error ?? undefined,
    dueAt: row.dueAt?.toString(),
    leased: row.leased,
    blockedBy: row.blockedBy ?? undefined,
    keys: JSON.stringify(row.keys),
    stream: row.stream ?? undefined,
    number: row.number?.toString(),
    seal: row.commitRecord ?? undefined,
    parts: String(row.parts),
    bytes: String(row.bytes),
    detail: row.detail,
    cause: causeOf(row),
  };
}

export function numberOrNull(text: string | undefined): number | null {
  return text === undefined ? null : Number(text);
}

export function decodeHeld(json: string): HeldRow {
  const { scope, seal = null, cause: _, ...row } = JSON.parse(json);
  return {
    ...{ error: null, blockedBy: null, stream: null },
    ...row,
    namespace: scope,
    commitRecord: seal,
    keys: JSON.parse(row.keys),
    dueAt: numberOrNull(row.dueAt),
    number: numberOrNull(row.number),
    createdAt: Number(row.createdAt),
    parts: Number(row.parts),
    bytes: Number(row.bytes),
  };
}

/** `lists` has the ranges that were found for each of the spans. */
export function decodeRanges(spans: readonly Span[], lists: string[][]): Span[] {
  return spans.flatMap(({ stream }, index) =>
    (lists[index] ?? []).map((range) => {
      const [from, to] = range.split(' ');
      return { stream, from: Number(from), to: Number(to) };
    }),
  );
}
