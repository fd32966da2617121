import { type Poll, type PollResult, RECORD_TABLES } from '@txwire/core/adapter';
import { json, type Query } from '../sql/query.ts';
import { routine } from '../sql/routine.ts';

/** A branch of a CASE. It avoids `exists`, which would drop the ordering that ties the query to its index. */
function anyDue(table: string, condition = 'scope = given.scope', column = 'due_at'): string {
  return `
    when '${table}' then
      (select true from @.${table} where ${condition} and ${column} <= _now order by ${column} limit 1) is not null`;
}

const ask = routine({
  name: 'poll_tables',
  takes: { now: 'bigint', tables: 'text[]', scopes: 'text[]', watchScopes: 'text[]', watchKeys: 'text[]' },
  returns: 'json',
  body: `
    return json_build_object(
      'due', array(
        select case given.name
          ${anyDue('outbox', 'sender = given.scope')}
          ${anyDue('ledger', 'true', 'keep_until')}
          ${['held', ...RECORD_TABLES].map((table) => anyDue(table)).join('')}
        end from unnest(_tables, _scopes) given (name, scope)
      ),
      'watch', array(
        select (select version from @.state where scope = given.scope and key = given.key)
        from unnest(_watchScopes, _watchKeys) given (scope, key)
      )
    );`,
});

export const pollRoutines = [ask];

export function poll({ now, due, watch }: Poll): Query<PollResult> {
  return json(
    ask({
      now,
      tables: due.map(({ table }) => table),
      scopes: due.map(({ namespace }) => namespace),
      watchScopes: watch.map(({ namespace }) => namespace),
      watchKeys: watch.map(({ key }) => key),
    }),
  );
}
