import type { RecordTable, RecordWrite, Scans, StoredRecord, Tally } from '@txwire/core/adapter';
import { conflict } from './failures.ts';
import { IN_LIST, LIMIT, type Sql } from './sql.ts';

/** All the record tables share txwire_records. This picks one table's records in one namespace. */
const GROUP = 'shelf = ? and scope = ?';

function select(values = true): string {
  return `select key, ${values ? 'value' : `''`} as value, version, due_at as dueAt, size
    from txwire_records where ${GROUP}`;
}

export function records(table: RecordTable) {
  return {
    get(sql: Sql, namespace: string, keys: readonly string[]): StoredRecord[] {
      return sql.all(`${select()} and key ${IN_LIST}`, table, namespace, JSON.stringify(keys));
    },

    scan(sql: Sql, scan: Scans[RecordTable]): StoredRecord[] {
      const [clauses, bound] =
        'dueBy' in scan
          ? ['due_at <= ? order by due_at, key', scan.dueBy]
          : [`key ${scan.after === undefined ? '>=' : '>'} ? order by key`, scan.after ?? ''];
      return sql.all(`${select(scan.values)} and ${clauses} ${LIMIT}`, table, scan.namespace, bound, scan.limit);
    },

    count(sql: Sql, { namespace }: { namespace: string }): Tally[] {
      const query = `select count(*) as rows, sum(size) as size from txwire_records where ${GROUP} having count(*) > 0`;
      return sql.all(query, table, namespace);
    },
  };
}

export function versionOf(sql: Sql, table: RecordTable, namespace: string, key: string): string | null {
  const query = `select version from txwire_records where ${GROUP} and key = ?`;
  return sql.get<{ version: string }>(query, table, namespace, key)?.version ?? null;
}

export function writeRecord(sql: Sql, write: RecordWrite): void {
  const name = [write.table, write.namespace, write.key] as const;
  if (write.expect !== undefined && write.expect !== versionOf(sql, ...name)) {
    throw conflict(`A record in the ${write.table} table`);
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
    const statement = `update txwire_records set version = ?, due_at = ? where ${GROUP} and key = ?`;
    sql.run(statement, write.version, write.dueAt, name);
  } else {
    sql.run(`delete from txwire_records where ${GROUP} and key = ?`, name);
  }
}

export function clear(sql: Sql, table: RecordTable, namespace: string): void {
  sql.run(`delete from txwire_records where ${GROUP}`, table, namespace);
}
