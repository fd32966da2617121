import type { LedgerRow, Scans, Writes } from '@txwire/core/adapter';
import { byNamespace, chunks } from '@txwire/sql';
import { raiseConflict } from '../errors.ts';
import type { Call } from '../sql/call.ts';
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

const ROWS = 'table (scope text, id text, stream text, number bigint)';

const read = routine({
  name: 'get_ledger',
  takes: IDS,
  returns: ROWS,
  body: `
    return query select entry.* from unnest(_ids) given,
    ${lookUp('scope, id, stream, number', '@.ledger where id = given and scope = _scope')} entry;`,
});

const readDue = routine({
  name: 'read_lapsed',
  takes: { now: 'bigint', limit: 'bigint' },
  returns: ROWS,
  body: `
    return query
    select scope, id, stream, number from @.ledger where keep_until <= _now order by keep_until limit _limit;`,
});

export const ledgerRoutines = [expect, remove, read, readDue];

export function expectRecorded(expected: Writes['expectRecorded']): Call[] {
  return chunks(expected?.ids).map((ids) => expect({ scope: expected?.namespace, ids }));
}

export function forget(entries: Writes['forget']): Call[] {
  return byNamespace(entries).map(([scope, chunk]) => remove({ scope, ids: chunk.map((entry) => entry.id) }));
}

export function getLedger(namespace: string, ids: readonly string[]): Query<LedgerRow[]> {
  return ledgerRows(read({ scope: namespace, ids }));
}

export function scanLedger({ dueBy, limit }: Scans['ledger']): Query<LedgerRow[]> {
  return ledgerRows(readDue({ now: dueBy, limit }));
}

function ledgerRows(call: Call): Query<LedgerRow[]> {
  return eachRow(call, ([namespace, id, stream, number]) => ({
    namespace,
    id,
    ...(stream !== null && { stream }),
    ...(number !== null && { number: Number(number) }),
  }));
}
