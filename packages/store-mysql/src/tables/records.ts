import type { RecordTable, RecordWrite, Scans, StoredRecord, Tally } from '@txwire/core/adapter';
import { compare, groups } from '@txwire/sql';
import { literal, number, numberOrNull, type Row, type Sql, text, type Value } from '../sql.ts';
import { insertNew, lockExpected, replacing } from './expectations.ts';
import { type Pieces, whole } from './pieces.ts';

/** All the record tables share one. This picks one table's records in one namespace. */
export function among(table: RecordTable, namespace: string): string {
  return `kind = ${literal(table)} and namespace = ${literal(namespace)}`;
}

function select(index: string, values = true): string {
  return `select name, ${values ? 'value' : `x''`}, version, due_at, size from @_records force index (${index})`;
}

async function read(sql: Sql, query: () => Promise<readonly Row[]>): Promise<StoredRecord[]> {
  return (await whole(sql, query, 1)).map(([key, value, version, dueAt, size]) => ({
    key: text(key),
    value: text(value),
    version: text(version),
    dueAt: numberOrNull(dueAt),
    size: number(size),
  }));
}

export function records(table: RecordTable) {
  return {
    get: (sql: Sql, namespace: string, keys: readonly string[]): Promise<StoredRecord[]> =>
      read(sql, () => sql.forKeys(`${select('primary')} where ${among(table, namespace)} and name`, keys)),

    scan(sql: Sql, scan: Scans[RecordTable]): Promise<StoredRecord[]> {
      const [index, clauses] =
        'dueBy' in scan
          ? ['due', `and due_at <= ${scan.dueBy} order by due_at, name`]
          : ['primary', `${scan.after === undefined ? '' : `and name > ${literal(scan.after)}`} order by name`];
      const query = `${select(index, scan.values)} where ${among(table, scan.namespace)} ${clauses} limit ${scan.limit}`;
      return read(sql, () => sql.rows(query));
    },

    async count(sql: Sql, { namespace }: { namespace: string }): Promise<Tally[]> {
      const [[rows, size] = []] = await sql.rows(
        `select count(*), sum(size) from @_records where ${among(table, namespace)}`,
      );
      return size ? [{ rows: number(rows), size: number(size) }] : [];
    },
  };
}

export async function writeRecords(sql: Sql, writes: readonly RecordWrite[], pieces: Pieces): Promise<void> {
  const added: Value[][] = [];
  const replaced: Value[][] = [];
  const deleted: [where: string, keys: string[]][] = [];
  for (const [where, group] of groups(writes, ({ table, namespace }) => among(table, namespace))) {
    const expected = new Map<string, string>();
    const gone: string[] = [];
    for (const write of group.sort((a, b) => compare(a.key, b.key))) {
      const { op, table, namespace, key, expect } = write;
      const rows = expect === null ? added : replaced;
      if (typeof expect === 'string') expected.set(key, expect);
      if (op === 'put') {
        const value = pieces.keep(write.value, table, namespace, key, 0);
        rows.push([table, namespace, key, write.version, value, write.dueAt, write.size ?? 0]);
      } else if (op === 'delete' || expect === null) {
        // A missing row cannot be locked, only the whole gap that it would be in. So one is put there, and then deleted.
        if (expect === null || (expect === undefined && sql.locksGaps))
          rows.push([table, namespace, key, '', '', null, 0]);
        gone.push(key);
      }
    }
    deleted.push([`${where} and name`, gone]);
    await lockExpected(sql, 'records', 'name, version', `${where} and name`, expected);
    const touches = group.filter((write) => write.op === 'touch');
    for (const [changes, same] of groups(
      touches,
      ({ version, dueAt }) => `version = ${literal(version)}, due_at = ${dueAt}`,
    ))
      await sql.update(
        'records',
        changes,
        `${where} and name`,
        same.map(({ key }) => key),
      );
  }
  await insertNew(sql, 'records', added);
  await sql.insert('records', replaced, replacing('version, value, due_at, size'));
  for (const [where, keys] of deleted) await sql.delete('records', where, keys);
}

export function clear(sql: Sql, table: RecordTable, namespace: string): Promise<void> {
  return sql.delete('records', `kind = ${literal(table)} and namespace`, [namespace]);
}
