import type { Claim, ClaimResult, LedgerRow, Range, Span } from '@txwire/core/adapter';
import { held } from './held.ts';
import { IN_LIST, type Sql } from './sql.ts';

const KINDS = ['taken', 'waived'] as const;
const NO_LIMIT = -1;

const LINE = 'scope = @scope and stream = @stream and kind = @kind';
/** Ranges are disjoint, so the search can end at the first one that reaches `to`, however many lie beyond. */
const OVERLAPPING = `${LINE} and low <= @to
  and high between @from and coalesce((select min(high) from txwire_ranges where ${LINE} and high >= @to), @to)`;

export function claim(sql: Sql, { scope, entries, probes, spans, held: transactions }: Claim): ClaimResult {
  const insert = 'insert into txwire_ledger values (?, ?, ?, ?, ?) on conflict do nothing';
  const existing: string[] = [];
  for (const { id, stream = null, number = null, keepUntil } of entries) {
    if (sql.run(insert, scope, id, stream, number, keepUntil) === 0) existing.push(id);
  }
  return {
    existing,
    found: recorded(sql, scope, probes),
    taken: spans.flatMap((span) => overlapping(sql, scope, 'taken', span, NO_LIMIT)),
    versions: held(sql, scope, transactions).map(({ transaction, version }) => ({ transaction, version })),
  };
}

export function recorded(sql: Sql, scope: string, ids: readonly string[]): string[] {
  if (ids.length === 0) return [];
  return sql
    .all<{ id: string }>(`select id from txwire_ledger where scope = ? and id ${IN_LIST}`, scope, JSON.stringify(ids))
    .map(({ id }) => id);
}

export function allRecorded(sql: Sql, scope: string, ids: readonly string[]): boolean {
  return !sql.exists(
    `select 1 from json_each(?) as wanted
     where not exists (select 1 from txwire_ledger where scope = ? and id = wanted.value)`,
    JSON.stringify(ids),
    scope,
  );
}

export function forget(sql: Sql, scope: string, id: string): void {
  sql.run('delete from txwire_ledger where scope = ? and id = ?', scope, id);
}

export function lapsed(sql: Sql, now: number, limit: number): LedgerRow[] {
  return sql
    .all<{ scope: string; id: string; stream: string | null; number: number | null }>(
      'select scope, id, stream, number from txwire_ledger where keep_until <= ? order by keep_until limit ?',
      now,
      limit,
    )
    .map(({ scope, id, stream, number }) => ({ scope, id, stream: stream ?? undefined, number: number ?? undefined }));
}

export function ranges(sql: Sql, scope: string, spans: readonly Span[], limit: number): Range[] {
  return spans.flatMap((span) =>
    KINDS.flatMap((kind) => overlapping(sql, scope, kind, span, limit).map((found) => ({ ...found, kind }))),
  );
}

export function addRange(sql: Sql, { scope, stream, kind, from, to }: Range & { scope: string }): void {
  const neighbours = sql.all<{ low: number; high: number }>(
    `delete from txwire_ranges where ${OVERLAPPING} returning low, high`,
    { scope, stream, kind, from: from - 1, to: to + 1 },
  );
  const low = neighbours.reduce((lowest, range) => Math.min(lowest, range.low), from);
  const high = neighbours.reduce((highest, range) => Math.max(highest, range.high), to);
  sql.run('insert into txwire_ranges values (?, ?, ?, ?, ?)', scope, stream, kind, high, low);
}

function overlapping(sql: Sql, scope: string, kind: Range['kind'], { stream, from, to }: Span, limit: number): Span[] {
  return sql.all(
    // The sum keeps SQLite from planning the statement again for each limit that is bound.
    `select stream, low as "from", high as "to" from txwire_ranges where ${OVERLAPPING} order by high limit @limit + 0`,
    { scope, stream, kind, from, to, limit },
  );
}
