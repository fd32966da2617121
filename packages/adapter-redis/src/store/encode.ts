import type { HeldRow, HeldState, LedgerEntry, RecordWrite, Shelf, Span, Staging, Writes } from '@txwire/core/adapter';
import type { Blobs } from './runner.ts';

// What the scripts take and give. Lua's JSON has a null that counts as true, so nulls are left out, and it rounds the
// numbers that it writes, so those that it must store are strings.

export function groupOf({ shelf, scope }: { shelf: Shelf; scope: string }): string {
  return `${shelf}:${scope}`;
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
    forget: writes.forget?.map(({ scope, id }) => `${scope}\0${id}`),
    stage: writes.stage?.map((staging) => encodeStaging(staging, blobs)),
    amend: writes.amend?.map((amendment) => ({ ...amendment, state: encodeState(amendment.state) })),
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

function encodeStaging({ row, parts }: Staging, blobs: Blobs): object {
  const { id, scope, transaction, destination, sender } = row;
  const origin = { destination, sender, createdAt: String(row.createdAt), seal: row.seal ?? undefined };
  return {
    row: { id, scope, transaction, ...origin, ...encodeState(row) },
    parts: parts.map(({ position, payload }) => ({ position: String(position), payload: blobs.add(payload) })),
  };
}

function encodeState(state: HeldState): object {
  return {
    reason: state.reason,
    error: state.error ?? undefined,
    dueAt: state.dueAt?.toString(),
    leased: state.leased,
    blockedBy: state.blockedBy ?? undefined,
    keys: JSON.stringify(state.keys),
    stream: state.stream ?? undefined,
    number: state.number?.toString(),
    detail: state.detail,
    version: state.version,
  };
}

export function numberOrNull(text: string | undefined): number | null {
  return text === undefined ? null : Number(text);
}

export function decodeHeld(json: string): HeldRow {
  const row = JSON.parse(json);
  return {
    ...{ error: null, blockedBy: null, stream: null, seal: null },
    ...row,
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
