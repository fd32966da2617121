import { type Range, type Span, union } from '@txwire/core/adapter';
import { LIMIT, type Sql } from './sql.ts';

const KINDS = ['taken', 'waived'] as const;

const SPAN = 'stream, low as "from", high as "to"';
const SET = 'scope = @namespace and stream = @stream and kind = @kind';
/** Ranges are disjoint, so the search can end at the first one that reaches `to`, however many lie beyond. */
const OVERLAPPING = `${SET} and low <= @to
  and high between @from and coalesce((select min(high) from txwire_ranges where ${SET} and high >= @to), @to)`;

export function overlapping(sql: Sql, namespace: string, kind: Range['kind'], span: Span, limit: number): Span[] {
  const query = `select ${SPAN} from txwire_ranges where ${OVERLAPPING} order by high ${LIMIT}`;
  return sql.all(query, { ...span, namespace, kind }, limit);
}

export function ranges(sql: Sql, namespace: string, spans: readonly Span[], limit: number): Range[] {
  return spans.flatMap((span) =>
    KINDS.flatMap((kind) => overlapping(sql, namespace, kind, span, limit).map((found) => ({ ...found, kind }))),
  );
}

export function addRange(sql: Sql, range: Range & { namespace: string }): void {
  const widened = { ...range, from: range.from - 1, to: range.to + 1 };
  const neighbours = sql.all<Span>(`delete from txwire_ranges where ${OVERLAPPING} returning ${SPAN}`, widened);
  for (const { from, to } of union([range, ...neighbours]))
    sql.run('insert into txwire_ranges values (?, ?, ?, ?, ?)', range.namespace, range.stream, range.kind, to, from);
}
