import type { Claim, ClaimResult, LedgerRow, Scans } from '@txwire/core/adapter';
import { held } from './held.ts';
import { overlapping } from './ranges.ts';
import { IN_LIST, LIMIT, type Sql } from './sql.ts';

const NO_LIMIT = -1;

function select(sql: Sql, clauses: string, ...values: unknown[]): LedgerRow[] {
  return sql
    .all<LedgerRow>(`select scope as namespace, id, stream, number from txwire_ledger ${clauses}`, ...values)
    .map((row) => ({ ...row, stream: row.stream ?? undefined, number: row.number ?? undefined }));
}

export const ledger = {
  get(sql: Sql, namespace: string, ids: readonly string[]): LedgerRow[] {
    return ids.length === 0 ? [] : select(sql, `where scope = ? and id ${IN_LIST}`, namespace, JSON.stringify(ids));
  },

  scan(sql: Sql, { dueBy, limit }: Scans['ledger']): LedgerRow[] {
    return select(sql, `where keep_until <= ? order by keep_until ${LIMIT}`, dueBy, limit);
  },
};

export function claim(sql: Sql, { namespace, entries, probes, spans, held: transactions }: Claim): ClaimResult {
  const insert = 'insert into txwire_ledger values (?, ?, ?, ?, ?) on conflict do nothing';
  const existing: string[] = [];
  for (const { id, stream = null, number = null, keepUntil } of entries) {
    if (sql.run(insert, namespace, id, stream, number, keepUntil) === 0) existing.push(id);
  }
  return {
    existing,
    found: ledger.get(sql, namespace, probes).map(({ id }) => id),
    taken: spans.flatMap((span) => overlapping(sql, namespace, 'taken', span, NO_LIMIT)),
    versions: held.get(sql, namespace, transactions).map(({ transaction, version }) => ({ transaction, version })),
  };
}

export function allRecorded(sql: Sql, namespace: string, ids: readonly string[]): boolean {
  const missing = `select 1 from json_each(?) as wanted
    where not exists (select 1 from txwire_ledger where scope = ? and id = wanted.value)`;
  return !sql.exists(missing, JSON.stringify(ids), namespace);
}

export function forget(sql: Sql, namespace: string, id: string): void {
  sql.run('delete from txwire_ledger where scope = ? and id = ?', namespace, id);
}
