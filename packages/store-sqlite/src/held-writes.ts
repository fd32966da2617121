import type { Amendment, HeldKey, HeldState, Staging } from '@txwire/core/adapter';
import { conflict } from './failures.ts';
import { IN_LIST, type Sql } from './sql.ts';

const ROW = 'scope = ? and transaction_id = ?';
const STATE = 'version, reason, due_at, leased, blocked_by, stream, number, error, keys, detail';
const STATE_VALUES = '?, ?, ?, ?, ?, ?, ?, ?, ?, ?';

function stateValues(state: HeldState): unknown[] {
  const { version, reason, dueAt, leased, blockedBy, stream, number, error, keys, detail } = state;
  return [version, reason, dueAt, Number(leased), blockedBy, stream, number, error, JSON.stringify(keys), detail];
}

function find(sql: Sql, key: HeldKey, expect?: string): { id: string; seal: string | null } | undefined {
  const query = `select id, seal, version from txwire_held where ${ROW}`;
  const row = sql.get<{ id: string; seal: string | null; version: string }>(query, key.scope, key.transaction);
  if (expect !== undefined && row?.version !== expect) throw conflict('A held row');
  return row;
}

export function stage(sql: Sql, { row, parts }: Staging): void {
  const existing = find(sql, row);
  const id = existing?.id ?? row.id;
  let added = 0;
  let bytes = 0;
  for (const { position, payload } of parts) {
    if (sql.run('insert into txwire_parts values (?, ?, ?) on conflict do nothing', id, position, payload) === 0)
      continue;
    added++;
    bytes += Buffer.byteLength(payload);
  }
  if (!existing) {
    sql.run(
      `insert into txwire_held (id, scope, transaction_id, destination, sender, created_at, seal, parts, bytes, ${STATE})
       values (?, ?, ?, ?, ?, ?, ?, ?, ?, ${STATE_VALUES})`,
      [id, row.scope, row.transaction, row.destination, row.sender, row.createdAt, row.seal, added, bytes],
      stateValues(row),
    );
  } else if (added > 0 || (existing.seal === null && row.seal !== null)) {
    sql.run(
      'update txwire_held set parts = parts + ?, bytes = bytes + ?, seal = coalesce(seal, ?), version = ? where id = ?',
      [added, bytes, row.seal, row.version, id],
    );
  }
}

export function amend(sql: Sql, amendment: Amendment): void {
  const id = find(sql, amendment, amendment.expect)?.id;
  sql.run(`update txwire_held set (${STATE}) = (${STATE_VALUES}) where id = ?`, stateValues(amendment.state), id);
  if (!amendment.dropParts) return;
  sql.run('update txwire_held set parts = 0, bytes = 0 where id = ?', id);
  sql.run('delete from txwire_parts where held_id = ?', id);
}

export function renew(
  sql: Sql,
  { scope, transaction, version, dueAt }: HeldKey & { version: string; dueAt: number },
): void {
  const statement = `update txwire_held set due_at = ? where ${ROW} and leased = 1 and version = ?`;
  sql.run(statement, dueAt, scope, transaction, version);
}

export function remove(sql: Sql, key: HeldKey & { expect?: string | undefined }): void {
  const row = find(sql, key, key.expect);
  if (!row) return;
  sql.run('delete from txwire_held where id = ?', row.id);
  sql.run('delete from txwire_parts where held_id = ?', row.id);
}

export function wake(sql: Sql, scope: string, blockedBy: readonly string[], dueAt: number): void {
  sql.run(
    `update txwire_held indexed by txwire_held_blocked set due_at = ?
     where scope = ? and blocked_by ${IN_LIST} and leased = 0`,
    [dueAt, scope, JSON.stringify(blockedBy)],
  );
}
