import type { Range, Span, Writes } from '@txwire/core/adapter';
import { byNamespace, columns } from '@txwire/sql';
import type { Call } from '../sql/call.ts';
import { eachRow, type Query } from '../sql/query.ts';
import { routine } from '../sql/routine.ts';

export const SPANS = { stream: 'text[]', from: 'bigint[]', to: 'bigint[]' } as const;

/**
 * The condition for the ranges of `_scope` that overlap a span. Ranges are disjoint, so these end within the span or
 * are the first to end after it. That bounds the scan at both ends, however many ranges there are.
 */
export function overlapping(stream: string, kind: string, low: string, high: string): string {
  const series = `scope = _scope and stream = ${stream} and kind = ${kind}`;
  const last = `select high from @.ranges where ${series} and high >= ${high} order by high limit 1`;
  return `${series} and high between ${low} and coalesce((${last}), ${high}) and low <= ${high}`;
}

const add = routine({
  name: 'add_ranges',
  takes: { scope: 'text', kind: 'text[]', ...SPANS },
  declare: '_new record;',
  body: `
    for _new in
      select stream, kind, lower(span) as low, upper(span) - 1 as high from (
        select stream, kind, unnest(range_agg(int8range(low, high, '[]'))) as span
        from unnest(_stream, _kind, _from, _to) given (stream, kind, low, high) group by stream, kind
      ) merged
    loop
      with absorbed as (
        delete from @.ranges where ${overlapping('_new.stream', '_new.kind', '_new.low - 1', '_new.high + 1')}
        returning low, high
      )
      insert into @.ranges (scope, stream, kind, low, high)
      select _scope, _new.stream, _new.kind, least(min(low), _new.low), greatest(max(high), _new.high) from absorbed;
    end loop;`,
});

const read = routine({
  name: 'read_ranges',
  takes: { scope: 'text', ...SPANS, limit: 'bigint' },
  returns: 'table (stream text, kind text, low bigint, high bigint)',
  body: `
    return query
    select r.* from unnest(_stream, _from, _to) s (stream, low, high), unnest(array['taken', 'waived']) k (kind),
    lateral (
      select stream, kind, low, high from @.ranges where ${overlapping('s.stream', 'k.kind', 's.low', 's.high')}
      order by high limit _limit
    ) r;`,
});

export const rangeRoutines = [add, read];

export function addRanges(added: Writes['ranges']): Call[] {
  return byNamespace(added).map(([scope, chunk]) => add({ scope, ...columns(chunk, 'kind', 'stream', 'from', 'to') }));
}

export function ranges(namespace: string, spans: readonly Span[], limit: number): Query<Range[]> {
  return eachRow(
    read({ scope: namespace, ...columns(spans, 'stream', 'from', 'to'), limit }),
    ([stream, kind, from, to]) => ({
      stream,
      kind: kind as Range['kind'],
      from: Number(from),
      to: Number(to),
    }),
  );
}
