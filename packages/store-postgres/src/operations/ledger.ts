import type { LedgerRow, Writes } from '@txwire/core/adapter';
import { raiseConflict } from '../errors.ts';
import type { Call } from '../sql/call.ts';
import { byScope, chunks } from '../sql/lists.ts';
import { eachRow, type Query } from '../sql/query.ts';
import { lookUp, routine } from '../sql/routine.ts';

const IDS = { scope: 'text', ids: 'text[]' } as const;
const ENTRIES = `unnest(_ids) given, ${lookUp('ctid', '@.ledger where id = given and scope = _scope')} entry`;

/** Those of `_ids` that are in the ledger of `_scope`. */
export const RECORDED = `select given from ${ENTRIES}`;

const expect = routine({
  name: 'expect_recorded',
  takes: IDS,
  body: `
    if (select count(*) from ${ENTRIES}) < cardinality(_ids) then
      ${raiseConflict('a commit is missing from the ledger')}
    end if;`,
});

const remove = routine({
  name: 'forget',
  takes: IDS,
  body: `delete from @.ledger where ctid = any (array(select entry.ctid from ${ENTRIES}));`,
});

const readRecorded = routine({
  name: 'read_recorded',
  takes: IDS,
  returns: 'setof text',
  body: `return query ${RECORDED};`,
});

const readLapsed = routine({
  name: 'read_lapsed',
  takes: { now: 'bigint', limit: 'bigint' },
  returns: 'table (scope text, id text, stream text, number bigint)',
  body: `
    return query
    select scope, id, stream, number from @.ledger where keep_until <= _now order by keep_until limit _limit;`,
});

export const ledgerRoutines = [expect, remove, readRecorded, readLapsed];

export function expectRecorded(expected: Writes['expectRecorded']): Call[] {
  return chunks(expected?.ids).map((ids) => expect({ scope: expected?.scope, ids }));
}

export function forget(entries: Writes['forget']): Call[] {
  return byScope(entries).map(([scope, chunk]) => remove({ scope, ids: chunk.map((entry) => entry.id) }));
}

export function recorded(scope: string, ids: readonly string[]): Query<string[]> {
  return eachRow(readRecorded({ scope, ids: [...new Set(ids)] }), ([id]) => id);
}

export function lapsed(now: number, limit: number): Query<LedgerRow[]> {
  return eachRow(readLapsed({ now, limit }), ([scope, id, stream, number]) => ({
    scope,
    id,
    ...(stream !== null && { stream }),
    ...(number !== null && { number: Number(number) }),
  }));
}
