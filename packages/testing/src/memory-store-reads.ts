import {
  causeOf,
  type HeldRow,
  matchesHeld,
  type Range,
  type Reads,
  type RecordTable,
  type RowSet,
  type Rows,
  type Scans,
  type Span,
  type Table,
  type Tallies,
} from '@txwire/core/adapter';
import { byBytes, type Data, path } from './memory-store-data.ts';

/** The port's reads, each answered at the moment that `read` chooses. Callers get copies. */
export function reads(read: <T>(answer: (data: Data) => T) => Promise<T>): Reads {
  const copy = <T>(answer: (data: Data) => T): Promise<never> => read((data) => structuredClone(answer(data)) as never);
  return {
    get: (table, namespace, keys) => copy((data) => get(data, table, namespace, keys)),
    scan: (table, scan) => copy((data) => scanOf(data, table, scan as AnyScan)),
    count: (table, where) =>
      copy((data) => (table === 'causes' ? causes(data, where) : count(data, table as Table, where))),
    ranges: (namespace, spans, limit) =>
      copy((data) =>
        spans.flatMap((span) =>
          (['taken', 'waived'] as const).flatMap((kind) =>
            overlapping(data, namespace, kind, span)
              .slice(0, limit)
              .map((range) => ({ ...range, kind })),
          ),
        ),
      ),
    poll: ({ now, due, watch }) =>
      copy((data) => ({
        due: due.map((set) => rowsOf(data, set).some((row) => dueAtOf(row) <= now)),
        watch: watch.map(({ namespace, key }) => data.get('records', path('state', namespace), key)?.version ?? null),
      })),
  };
}

export function get<T extends RecordTable | 'ledger' | 'held'>(
  data: Data,
  table: T,
  namespace: string,
  keys: readonly string[],
): Rows[T][] {
  const find = (key: string) =>
    table === 'ledger' || table === 'held'
      ? data.get(table as 'ledger' | 'held', namespace, key)
      : data.get('records', path(table, namespace), key);
  return [...new Set(keys)].flatMap((key) => visible(find(key)) ?? []) as Rows[T][];
}

export function overlapping(data: Data, namespace: string, kind: Range['kind'], { stream, from, to }: Span): Span[] {
  return (data.get('ranges', namespace, path(stream, kind)) ?? []).filter(
    (range) => range.to >= from && range.from <= to,
  );
}

type Fields<T> = T extends unknown ? keyof T : never;
// biome-ignore lint/suspicious/noExplicitAny: one function answers every table's scans, and uses the fields that are given.
type AnyScan = { [Field in Fields<Scans[Table]>]?: any };
// biome-ignore lint/suspicious/noExplicitAny: the same, for their rows.
type AnyRow = Record<string, any>;

function rowsOf(data: Data, { table, namespace }: Omit<RowSet, 'table'> & { table: Table }): AnyRow[] {
  if (table === 'ledger') return data.rows('ledger');
  const ofItsOwn = table === 'outbox' || table === 'held' || table === 'parts';
  return ofItsOwn ? data.rows(table, namespace) : data.rows('records', path(table, namespace));
}

const dueAtOf = (row: AnyRow): number => row.keepUntil ?? row.dueAt ?? Number.POSITIVE_INFINITY;
const orderOf = (row: AnyRow): string | number => row.key ?? row.id ?? row.position;
const compare = (a: string | number, b: string | number): number =>
  typeof a === 'number' ? a - Number(b) : byBytes(a, String(b));

function scanOf(data: Data, table: Table, scan: AnyScan): AnyRow[] {
  const {
    heldIds,
    sender,
    dueBy,
    after,
    blockedBy,
    search,
    reverse,
    limit,
    maxBytes = Number.POSITIVE_INFINITY,
  } = scan;
  if (heldIds)
    return [...new Set<string>(heldIds)].flatMap((id) =>
      scanOf(data, table, { ...scan, heldIds: undefined, namespace: id }),
    );
  const direction = reverse ? -1 : 1;
  const blockers = blockedBy && new Set(blockedBy);
  const rows = rowsOf(data, { table, namespace: table === 'outbox' ? sender : scan.namespace })
    .filter((row) => (table === 'held' ? matchesHeld(row as HeldRow, scan) : !search || row.payload.includes(search)))
    .filter((row) => !blockers || (!row.leased && blockers.has(row.blockedBy)))
    .filter((row) => dueBy === undefined || dueAtOf(row) <= dueBy)
    .filter((row) => after === undefined || direction * compare(orderOf(row), after) > 0)
    .sort((a, b) => (dueBy === undefined ? 0 : dueAtOf(a) - dueAtOf(b)) || direction * compare(orderOf(a), orderOf(b)));
  let [count, bytes] = [0, 0];
  while (count < Math.min(limit, rows.length) && bytes <= maxBytes)
    bytes += Buffer.byteLength(rows[count++]?.payload ?? '');
  const blank = scan.values === false ? { [table === 'parts' ? 'payload' : 'value']: '' } : {};
  return rows.slice(0, count).map((row) => ({ ...visible(row), ...blank }));
}

/** Leaves out what the port does not give back. */
function visible(row: AnyRow | undefined): AnyRow | undefined {
  if (row?.keepUntil !== undefined)
    return { namespace: row.namespace, id: row.id, stream: row.stream, number: row.number };
  return row?.messages === undefined
    ? row
    : { position: String(row.position), destination: row.destination, payload: row.payload };
}

function causes(data: Data, { reasons, offset, limit }: AnyRow): Tallies['causes']['tally'][] {
  const tallies = new Map<string, Tallies['causes']['tally']>();
  for (const row of data.rows('held').filter(({ reason }) => reasons.includes(reason))) {
    const cause = causeOf(row);
    tallies.set(cause, { reason: row.reason, cause, rows: (tallies.get(cause)?.rows ?? 0) + 1 });
  }
  return [...tallies.values()]
    .sort((a, b) => b.rows - a.rows || byBytes(a.cause, b.cause))
    .slice(offset, offset + limit);
}

function count(data: Data, table: Table, where: AnyRow): AnyRow[] {
  const tallies = new Map<string, AnyRow>();
  for (const row of rowsOf(data, { table, namespace: where.sender ?? where.namespace })) {
    const { namespace, destination, reason, dueAt, createdAt } = row;
    const group =
      table === 'outbox'
        ? { destination, delayed: dueAt > where.now }
        : table === 'held'
          ? { namespace, destination, reason }
          : {};
    const tally = tallies.get(JSON.stringify(group)) ?? { ...group, rows: 0, size: 0 };
    tallies.set(JSON.stringify(group), tally);
    tally.rows++;
    tally.size += row.size ?? row.messages ?? row.parts;
    if (table === 'held') tally.bytes = (tally.bytes ?? 0) + row.bytes;
    if (createdAt !== undefined) tally.oldestAt = Math.min(tally.oldestAt ?? createdAt, createdAt);
  }
  return [...tallies.values()];
}
