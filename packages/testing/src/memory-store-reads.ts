import type { HeldFilter, HeldRow, OutboxRow, Range, Reads, Span, StoredRecord } from '@txwire/core/adapter';
import { byBytes, type Data, dueRows, path } from './memory-store-data.ts';

export type Queries = {
  [Name in keyof Reads]: (...values: Parameters<Reads[Name]>) => Awaited<ReturnType<Reads[Name]>>;
};

/** The port's reads, each answered at the moment that `read` chooses. Callers get copies. */
export function reads(read: <T>(answer: (data: Data) => T) => Promise<T>): Reads {
  const names = Object.keys(queries(undefined as never)) as (keyof Reads)[];
  const ask =
    (name: keyof Reads) =>
    (...values: unknown[]) =>
      read((data) => structuredClone(Reflect.apply(queries(data)[name], undefined, values)));
  return Object.fromEntries(names.map((name) => [name, ask(name)])) as unknown as Reads;
}

export function queries(data: Data): Queries {
  const queue = (sender: string) =>
    data.rows('outbox', sender).sort((a, b) => a.dueAt - b.dueAt || a.position - b.position);
  const isDue = (rows: { dueAt: number | null }[], now: number) =>
    rows.some(({ dueAt }) => dueAt !== null && dueAt <= now);
  return {
    outbox: (sender, now, limit, maxBytes) =>
      firstOf(
        queue(sender).filter(({ dueAt }) => dueAt <= now),
        limit,
        maxBytes,
      ).map(outboxRow),
    outboxTally: (sender, now) =>
      groups(queue(sender), (row) => path(row.destination, String(row.dueAt > now))).map((rows) => ({
        destination: rows[0].destination,
        delayed: rows[0].dueAt > now,
        size: sum(rows, 'messages'),
        ...census(rows),
      })),
    outboxFind: (sender, text) =>
      queue(sender)
        .map(outboxRow)
        .find((row) => row.payload.includes(text)),

    get: (shelf, scope, keys) =>
      [...new Set(keys)].flatMap((key) => data.get('records', path(shelf, scope), key) ?? []),
    scan(shelf, scope, { after, ...page }) {
      const rows = data.rows('records', path(shelf, scope));
      const later = rows.filter(({ key }) => after === undefined || byBytes(key, after) > 0);
      return recordPage(
        later.sort((a, b) => byBytes(a.key, b.key)),
        page,
      );
    },
    due: (shelf, scope, page) =>
      recordPage(
        dueRows(data.rows('records', path(shelf, scope)), page.now, ({ key }) => key),
        page,
      ),
    tally(shelf, scope) {
      const rows = data.rows('records', path(shelf, scope));
      return { rows: rows.length, size: sum(rows, 'size') };
    },

    recorded: (scope, ids) => [...new Set(ids)].filter((id) => data.get('ledger', scope, id)),
    lapsed: (now, limit) =>
      data
        .rows('ledger')
        .filter((row) => row.keepUntil <= now)
        .sort((a, b) => a.keepUntil - b.keepUntil)
        .slice(0, limit)
        .map(({ scope, id, stream, number }) => ({ scope, id, stream, number })),
    ranges: (scope, spans, limit) =>
      spans.flatMap((span) =>
        (['taken', 'waived'] as const).flatMap((kind) =>
          overlapping(data, scope, kind, span)
            .slice(0, limit)
            .map((range) => ({ ...range, kind })),
        ),
      ),

    held: (scope, transactions) => [...new Set(transactions)].flatMap((id) => data.get('held', scope, id) ?? []),
    heldList(filter, { after, limit, newestFirst }) {
      const order = (a: string, b: string): number => (newestFirst ? byBytes(b, a) : byBytes(a, b));
      return data
        .rows('held', filter.scope)
        .filter((row) => matches(row, filter) && (after === undefined || order(row.id, after) > 0))
        .sort((a, b) => order(a.id, b.id))
        .slice(0, limit);
    },
    heldTally: () =>
      groups(data.rows('held'), (row) => path(row.scope, row.destination, row.reason)).map((rows) => {
        const [{ scope, destination, reason }] = rows;
        return { scope, destination, reason, parts: sum(rows, 'parts'), bytes: sum(rows, 'bytes'), ...census(rows) };
      }),
    parts: (heldIds) => [...new Set(heldIds)].flatMap((id) => data.rows('parts', id)),
    partsPage(heldId, after, limit, maxBytes) {
      const later = data.rows('parts', heldId).filter((part) => part.position > after);
      return firstOf(
        later.sort((a, b) => a.position - b.position),
        limit,
        maxBytes,
      );
    },

    poll: ({ now, sender, heldScopes, recordScopes, watch }) => ({
      outbox: isDue(data.rows('outbox', sender), now),
      lapsed: data.rows('ledger').some((row) => row.keepUntil <= now),
      heldScopes: heldScopes.map((scope) => isDue(data.rows('held', scope), now)),
      recordScopes: recordScopes.map(({ shelf, scope }) => isDue(data.rows('records', path(shelf, scope)), now)),
      watch: watch.map(({ scope, key }) => data.get('records', path('state', scope), key)?.version ?? null),
    }),
  };
}

export function overlapping(data: Data, scope: string, kind: Range['kind'], { stream, from, to }: Span): Span[] {
  return (data.get('ranges', scope, path(stream, kind)) ?? []).filter((range) => range.to >= from && range.from <= to);
}

/** Up to `limit` rows, and none past the one whose payload takes the total over `maxBytes`. */
function firstOf<Row extends { payload: string }>(rows: Row[], limit: number, maxBytes: number): Row[] {
  let count = 0;
  for (let bytes = 0; count < Math.min(limit, rows.length) && bytes <= maxBytes; count++)
    bytes += Buffer.byteLength((rows[count] as Row).payload);
  return rows.slice(0, count);
}

function outboxRow({ position, destination, payload }: Omit<OutboxRow, 'position'> & { position: number }): OutboxRow {
  return { position: String(position), destination, payload };
}

function recordPage(
  rows: StoredRecord[],
  { limit, values = true }: { limit: number; values?: boolean },
): StoredRecord[] {
  return rows.slice(0, limit).map((row) => (values ? row : { ...row, value: '' }));
}

function matches(row: HeldRow, { key, reasons, search, ...fields }: HeldFilter): boolean {
  return (
    Object.entries(fields).every(([field, value]) => value === undefined || row[field as keyof HeldRow] === value) &&
    (key === undefined || row.keys.includes(key)) &&
    (reasons === undefined || reasons.includes(row.reason)) &&
    (search === undefined || [row.transaction, row.error, ...row.keys].some((text) => text?.includes(search)))
  );
}

function groups<Row>(rows: Row[], name: (row: Row) => string): [Row, ...Row[]][] {
  const grouped = new Map<string, [Row, ...Row[]]>();
  for (const row of rows) {
    const group = grouped.get(name(row));
    if (group) group.push(row);
    else grouped.set(name(row), [row]);
  }
  return [...grouped.values()];
}

function sum<Field extends string>(rows: Record<Field, number>[], field: Field): number {
  return rows.reduce((total, row) => total + row[field], 0);
}

function census(rows: { createdAt: number }[]): { rows: number; oldestAt: number } {
  return { rows: rows.length, oldestAt: rows.reduce((oldest, row) => Math.min(oldest, row.createdAt), Infinity) };
}
