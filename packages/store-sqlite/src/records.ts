import type { RecordWrite, Shelf, StoredRecord, Tally } from '@txwire/core/adapter';
import { conflict } from './failures.ts';
import { IN_LIST, type Sql } from './sql.ts';

const SCOPE = 'shelf = ? and scope = ?';

function select(values = true): string {
  return `select key, ${values ? 'value' : `''`} as value, version, due_at as dueAt, size from txwire_records`;
}

export function versionOf(sql: Sql, shelf: Shelf, scope: string, key: string): string | null {
  const query = `select version from txwire_records where ${SCOPE} and key = ?`;
  return sql.get<{ version: string }>(query, shelf, scope, key)?.version ?? null;
}

export function writeRecord(sql: Sql, write: RecordWrite): void {
  const name = [write.shelf, write.scope, write.key] as const;
  if (write.expect !== undefined && write.expect !== versionOf(sql, ...name)) {
    throw conflict(`A record on the ${write.shelf} shelf`);
  }
  if (write.op === 'put') {
    sql.run(
      `insert into txwire_records (shelf, scope, key, version, due_at, size, value) values (?, ?, ?, ?, ?, ?, ?)
       on conflict do update
       set version = excluded.version, due_at = excluded.due_at, size = excluded.size, value = excluded.value`,
      name,
      [write.version, write.dueAt, write.size ?? 0, write.value],
    );
  } else if (write.op === 'touch') {
    const statement = `update txwire_records set version = ?, due_at = ? where ${SCOPE} and key = ?`;
    sql.run(statement, write.version, write.dueAt, name);
  } else {
    sql.run(`delete from txwire_records where ${SCOPE} and key = ?`, name);
  }
}

export function clear(sql: Sql, shelf: Shelf, scope: string): void {
  sql.run(`delete from txwire_records where ${SCOPE}`, shelf, scope);
}

export function get(sql: Sql, shelf: Shelf, scope: string, keys: readonly string[]): StoredRecord[] {
  return sql.all(`${select()} where ${SCOPE} and key ${IN_LIST}`, shelf, scope, JSON.stringify(keys));
}

export function scan(
  sql: Sql,
  shelf: Shelf,
  scope: string,
  { after, limit, values }: { after?: string; limit: number; values?: boolean },
): StoredRecord[] {
  const query = `${select(values)} where ${SCOPE} and key ${after === undefined ? '>=' : '>'} ? order by key limit ?`;
  return sql.all(query, shelf, scope, after ?? '', limit);
}

export function due(
  sql: Sql,
  shelf: Shelf,
  scope: string,
  { now, limit, values }: { now: number; limit: number; values?: boolean },
): StoredRecord[] {
  const query = `${select(values)} where ${SCOPE} and due_at <= ? order by due_at, key limit ?`;
  return sql.all(query, shelf, scope, now, limit);
}

export function tally(sql: Sql, shelf: Shelf, scope: string): Omit<Tally, 'oldestAt'> {
  const query = `select count(*) as rows, coalesce(sum(size), 0) as size from txwire_records where ${SCOPE}`;
  return sql.get(query, shelf, scope) as Omit<Tally, 'oldestAt'>;
}
