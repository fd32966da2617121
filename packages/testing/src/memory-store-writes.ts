import { type HeldWrite, type Range, type RecordWrite, TxwireError, union, type Writes } from '@txwire/core/adapter';
import { type Data, path } from './memory-store-data.ts';

function expect(holds: boolean, what: string): void {
  if (!holds) throw new TxwireError('CONFLICT', `${what} is not as expected, so nothing was written.`);
}

export function applyWrites(data: Data, writes: Writes): void {
  const { expectRecorded: expected, dequeue } = writes;
  if (expected)
    expect(
      expected.ids.every((id) => data.get('ledger', expected.namespace, id)),
      'The ledger',
    );
  for (const record of writes.records ?? []) writeRecord(data, record);
  for (const { table, namespace } of writes.clear ?? []) {
    const group = path(table, namespace);
    for (const { key } of data.rows('records', group)) data.set('records', group, key, undefined);
  }
  for (const row of writes.enqueue ?? []) {
    const position = data.next('position');
    data.set('outbox', row.sender, position, { ...row, position });
  }
  if (dequeue)
    for (const position of dequeue.positions) data.set('outbox', dequeue.sender, Number(position), undefined);
  for (const { sender, position, messages, payload } of writes.rewrite ?? []) {
    const row = data.get('outbox', sender, Number(position));
    if (row) data.set('outbox', sender, Number(position), { ...row, messages, payload });
  }
  for (const { namespace, id } of writes.forget ?? []) data.set('ledger', namespace, id, undefined);
  for (const range of writes.ranges ?? []) addRange(data, range);
  for (const write of writes.held ?? []) writeHeld(data, write);
  for (const part of writes.parts ?? []) data.set('parts', part.heldId, part.position, { ...part });
}

function writeRecord(data: Data, write: RecordWrite): void {
  const { key } = write;
  const group = path(write.table, write.namespace);
  const before = data.get('records', group, key);
  expect(
    write.expect === undefined || write.expect === (before?.version ?? null),
    `A record on the ${write.table} table`,
  );
  if (write.op === 'delete') {
    data.set('records', group, key, undefined);
    return;
  }
  const kept = write.op === 'put' ? { value: write.value, size: write.size ?? 0 } : before;
  data.set('records', group, key, kept && { ...kept, key, version: write.version, dueAt: write.dueAt });
}

function addRange(data: Data, { namespace, stream, kind, from, to }: Range & { namespace: string }): void {
  const all = data.get('ranges', namespace, path(stream, kind)) ?? [];
  const joined = union([...all, { from, to }]).map((interval) => ({ stream, ...interval }));
  data.set('ranges', namespace, path(stream, kind), joined);
}

function writeHeld(data: Data, write: HeldWrite): void {
  const { namespace, transaction } = write.op === 'put' ? write.row : write;
  const before = data.get('held', namespace, transaction);
  if (write.op === 'touch') {
    if (before?.version === write.version) data.set('held', namespace, transaction, { ...before, dueAt: write.dueAt });
    return;
  }
  expect(write.expect === undefined || write.expect === (before?.version ?? null), 'A held row');
  data.set('held', namespace, transaction, write.op === 'put' ? structuredClone(write.row) : undefined);
  const dropped = write.op !== 'put' || write.dropParts;
  if (!before || !dropped) return;
  const positions = dropped === true ? data.rows('parts', before.id).map(({ position }) => position) : dropped;
  for (const position of positions) data.set('parts', before.id, position, undefined);
}
