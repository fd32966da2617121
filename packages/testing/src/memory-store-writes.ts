import {
  type HeldKey,
  type HeldLease,
  type HeldRow,
  type HeldState,
  type Range,
  type RecordWrite,
  type Staging,
  TxwireError,
  type Writes,
} from '@txwire/core/adapter';
import { byBytes, type Data, dueRows, path } from './memory-store-data.ts';

function expect(holds: boolean, what: string): void {
  if (!holds) throw new TxwireError('CONFLICT', `${what} is not as expected, so nothing was written.`);
}

export function applyWrites(data: Data, writes: Writes): void {
  const { expectRecorded: expected, dequeue } = writes;
  if (expected)
    expect(
      expected.ids.every((id) => data.get('ledger', expected.scope, id)),
      'The ledger',
    );
  for (const record of writes.records ?? []) writeRecord(data, record);
  for (const { shelf, scope } of writes.clear ?? []) {
    const group = path(shelf, scope);
    for (const { key } of data.rows('records', group)) data.set('records', group, key, undefined);
  }
  for (const row of writes.enqueue ?? []) {
    const position = data.next('position');
    data.set('outbox', row.sender, position, { ...row, position });
  }
  if (dequeue)
    for (const position of dequeue.positions) data.set('outbox', dequeue.sender, Number(position), undefined);
  for (const { scope, id } of writes.forget ?? []) data.set('ledger', scope, id, undefined);
  for (const range of writes.ranges ?? []) addRange(data, range);
  applyHeldWrites(data, writes);
}

function applyHeldWrites(data: Data, writes: Writes): void {
  for (const staging of writes.stage ?? []) stage(data, staging);
  for (const amendment of writes.amend ?? []) {
    const row = find(data, amendment) as HeldRow;
    if (amendment.dropParts) dropParts(data, row);
    save(data, { ...row, ...stateOf(amendment.state), ...(amendment.dropParts && { parts: 0, bytes: 0 }) });
  }
  for (const renewal of writes.renew ?? []) {
    const row = find(data, renewal);
    if (row?.leased && row.version === renewal.version) save(data, { ...row, dueAt: renewal.dueAt });
  }
  for (const removal of writes.remove ?? []) {
    const row = find(data, removal);
    if (!row) continue;
    dropParts(data, row);
    data.set('held', row.scope, row.transaction, undefined);
  }
  for (const { scope, blockedBy, dueAt } of writes.wake ?? []) {
    for (const row of followers(data, scope, blockedBy)) save(data, { ...row, dueAt });
  }
}

export function lease(data: Data, { scope, now, until, version, limit, depth }: HeldLease): HeldRow[] {
  let taken: HeldRow[] = [];
  let level = dueRows(data.rows('held', scope), now, ({ id }) => id);
  for (let step = 0; step <= depth && level.length > 0; step++) {
    level = level.slice(0, limit - taken.length);
    for (const row of level) save(data, { ...row, leased: true, dueAt: until, version });
    taken = taken.concat(level);
    level = followers(
      data,
      scope,
      level.map((row) => row.transaction),
    ).sort((a, b) => byBytes(a.id, b.id));
  }
  return taken;
}

function writeRecord(data: Data, write: RecordWrite): void {
  const { key } = write;
  const group = path(write.shelf, write.scope);
  const before = data.get('records', group, key);
  expect(
    write.expect === undefined || write.expect === (before?.version ?? null),
    `A record on the ${write.shelf} shelf`,
  );
  if (write.op === 'delete') {
    data.set('records', group, key, undefined);
    return;
  }
  const kept = write.op === 'put' ? { value: write.value, size: write.size ?? 0 } : before;
  data.set('records', group, key, kept && { ...kept, key, version: write.version, dueAt: write.dueAt });
}

function addRange(data: Data, { scope, stream, kind, from, to }: Range & { scope: string }): void {
  const all = data.get('ranges', scope, path(stream, kind)) ?? [];
  const below = all.filter((range) => range.to < from - 1);
  const above = all.filter((range) => range.from > to + 1);
  const touched = all.slice(below.length, all.length - above.length);
  const merged = { stream, from: Math.min(from, touched[0]?.from ?? from), to: Math.max(to, touched.at(-1)?.to ?? to) };
  data.set('ranges', scope, path(stream, kind), [...below, merged, ...above]);
}

function stage(data: Data, { row, parts }: Staging): void {
  const { id, scope, transaction, destination, sender, createdAt, seal, version } = row;
  const identity = { id, scope, transaction, destination, sender, createdAt, seal };
  const before = find(data, row) ?? { ...identity, ...stateOf(row), parts: 0, bytes: 0 };
  const added = parts.filter(({ position }) => !data.get('parts', before.id, position));
  for (const { position, payload } of added)
    data.set('parts', before.id, position, { heldId: before.id, position, payload });
  save(data, {
    ...before,
    seal: before.seal ?? seal,
    version: added.length > 0 || (before.seal === null && seal !== null) ? version : before.version,
    parts: before.parts + added.length,
    bytes: added.reduce((total, { payload }) => total + Buffer.byteLength(payload), before.bytes),
  });
}

/** Only the fields that a database would have columns for. */
function stateOf({
  reason,
  error,
  dueAt,
  leased,
  blockedBy,
  keys,
  stream,
  number,
  detail,
  version,
}: HeldState): HeldState {
  return { reason, error, dueAt, leased, blockedBy, keys: [...keys], stream, number, detail, version };
}

function find(data: Data, key: HeldKey & { expect?: string | undefined }): HeldRow | undefined {
  const row = data.get('held', key.scope, key.transaction);
  expect(key.expect === undefined || key.expect === row?.version, 'A held row');
  return row;
}

function save(data: Data, row: HeldRow): void {
  data.set('held', row.scope, row.transaction, row);
}

function dropParts(data: Data, { id }: HeldRow): void {
  for (const { position } of data.rows('parts', id)) data.set('parts', id, position, undefined);
}

function followers(data: Data, scope: string, transactions: readonly string[]): HeldRow[] {
  const ahead = new Set<string | null>(transactions);
  return data.rows('held', scope).filter((row) => !row.leased && ahead.has(row.blockedBy));
}
