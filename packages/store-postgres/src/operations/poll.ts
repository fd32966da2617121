import { type Poll, type PollResult, SHELVES } from '@txwire/core/adapter';
import { json, type Query } from '../sql/query.ts';
import { routine } from '../sql/routine.ts';

/** Not `exists`, which would drop the ordering that ties the query to its index. */
function anyDue(table: string, condition: string, column = 'due_at'): string {
  return `(select true from @.${table} where ${condition} and ${column} <= _now order by ${column} limit 1) is not null`;
}

const ask = routine({
  name: 'poll',
  takes: {
    now: 'bigint',
    sender: 'text',
    heldScopes: 'text[]',
    shelves: 'text[]',
    recordScopes: 'text[]',
    watchScopes: 'text[]',
    watchKeys: 'text[]',
  },
  returns: 'json',
  body: `
    return json_build_object(
      'outbox', ${anyDue('outbox', 'sender = _sender')},
      'lapsed', ${anyDue('ledger', 'true', 'keep_until')},
      'heldScopes', array(select ${anyDue('held', 'scope = given')} from unnest(_heldScopes) given),
      'recordScopes', array(
        select case given.shelf
          ${SHELVES.map((shelf) => `when '${shelf}' then ${anyDue(shelf, 'scope = given.scope')}`).join('\n          ')}
        end from unnest(_shelves, _recordScopes) given (shelf, scope)
      ),
      'watch', array(
        select (select version from @.state where scope = given.scope and key = given.key)
        from unnest(_watchScopes, _watchKeys) given (scope, key)
      )
    );`,
});

export const pollRoutines = [ask];

export function poll({ now, sender, heldScopes, recordScopes, watch }: Poll): Query<PollResult> {
  return json(
    ask({
      now,
      sender,
      heldScopes,
      shelves: recordScopes.map(({ shelf }) => shelf),
      recordScopes: recordScopes.map(({ scope }) => scope),
      watchScopes: watch.map(({ scope }) => scope),
      watchKeys: watch.map(({ key }) => key),
    }),
  );
}
