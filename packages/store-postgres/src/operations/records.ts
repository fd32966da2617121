import {
  RECORD_TABLES,
  type RecordTable,
  type RecordWrite,
  type Scans,
  type StoredRecord,
  type Tally,
  type Writes,
} from '@txwire/core/adapter';
import { byNamespace, columns, compare, groups } from '@txwire/sql';
import { raiseConflict } from '../errors.ts';
import type { Call } from '../sql/call.ts';
import { eachRow, json, optionalNumber, type Query } from '../sql/query.ts';
import { FRESH_PLANS, lookUp, routine } from '../sql/routine.ts';

const RECORDS = 'table (key text, value text, version text, due_at bigint, size bigint)';
const PAGE = { scope: 'text', limit: 'bigint', values: 'boolean' } as const;
const PAGE_COLUMNS = `key, case when _values then value else '' end, version, due_at, size`;

function routinesOf(name: RecordTable) {
  const table = `@.${name}`;
  const record = 'scope = _scope and key = _key[i]';
  const insert = `
    insert into ${table} (scope, key, value, version, due_at, size)
    values (_scope, _key[i], _value[i], _version[i], _dueAt[i], coalesce(_size[i], 0))`;
  const orReplace = `on conflict (scope, key) do update
    set value = excluded.value, version = excluded.version, due_at = excluded.due_at, size = excluded.size`;
  const conflict = raiseConflict(`a record of ${name} is not as expected`);
  return {
    write: routine({
      name: `write_${name}`,
      takes: {
        scope: 'text',
        op: 'text[]',
        key: 'text[]',
        expect: 'text[]',
        absent: 'boolean[]',
        value: 'text[]',
        version: 'text[]',
        dueAt: 'bigint[]',
        size: 'bigint[]',
      },
      body: `
        if cardinality(_key) >= 16 and 'put' = all (_op) and false = all (_absent) and array_remove(_expect, null) = '{}'
        then
          insert into ${table} (scope, key, value, version, due_at, size)
          select _scope, key, value, version, due_at, coalesce(size, 0)
          from unnest(_key, _value, _version, _dueAt, _size) given (key, value, version, due_at, size) ${orReplace};
          return;
        end if;
        for i in 1 .. cardinality(_key) loop
          if _absent[i] and _op[i] = 'put' then
            ${insert} on conflict do nothing;
            if not found then ${conflict} end if;
          elsif _absent[i] then
            if exists (select from ${table} where ${record}) then ${conflict} end if;
          elsif _op[i] = 'put' and _expect[i] is null then
            ${insert} ${orReplace};
          else
            if _op[i] = 'put' then
              update ${table} set value = _value[i], version = _version[i], due_at = _dueAt[i],
                size = coalesce(_size[i], 0)
              where ${record} and version = _expect[i];
            elsif _op[i] = 'touch' then
              update ${table} set version = _version[i], due_at = _dueAt[i]
              where ${record} and version = coalesce(_expect[i], version);
            else
              delete from ${table} where ${record} and version = coalesce(_expect[i], version);
            end if;
            if not found and _expect[i] is not null then ${conflict} end if;
          end if;
        end loop;`,
    }),
    clear: routine({
      name: `clear_${name}`,
      takes: { scopes: 'text[]' },
      declare: '_scope text;',
      body: `foreach _scope in array _scopes loop delete from ${table} where scope = _scope; end loop;`,
    }),
    get: routine({
      name: `get_${name}`,
      takes: { scope: 'text', keys: 'text[]' },
      returns: RECORDS,
      body: `
        return query select r.* from unnest(_keys) given,
        ${lookUp('key, value, version, due_at, size', `${table} where scope = _scope and key = given`)} r;`,
    }),
    scan: routine({
      name: `scan_${name}`,
      takes: { ...PAGE, after: 'text' },
      returns: RECORDS,
      body: `
        return query select ${PAGE_COLUMNS} from ${table}
        where scope = _scope and key >= coalesce(_after, '') and key is distinct from _after order by key limit _limit;`,
    }),
    due: routine({
      name: `due_${name}`,
      takes: { ...PAGE, now: 'bigint' },
      returns: RECORDS,
      body: `
        return query select ${PAGE_COLUMNS} from ${table}
        where scope = _scope and due_at <= _now order by due_at, key limit _limit;`,
    }),
    tally: routine({
      name: `tally_${name}`,
      takes: { scope: 'text' },
      returns: 'json',
      settings: FRESH_PLANS,
      body: `
        return (
          select json_build_object('rows', count(*), 'size', coalesce(sum(size), 0)) from ${table} where scope = _scope
        );`,
    }),
  };
}

export function forRecordTables<T>(make: (table: RecordTable) => T): Record<RecordTable, T> {
  return Object.fromEntries(RECORD_TABLES.map((table) => [table, make(table)])) as Record<RecordTable, T>;
}

const tables = forRecordTables(routinesOf);

export const recordRoutines = Object.values(tables).flatMap((routines) => Object.values(routines));

/** Any kind of write, with the fields that its kind lacks left undefined. */
type AnyWrite = Omit<RecordWrite, 'op'> & Pick<RecordWrite, 'op'> & Partial<StoredRecord>;

/** In order of table, namespace and key, so that two writes cannot deadlock. */
export function writeRecords(records: readonly AnyWrite[] | undefined): Call[] {
  return groups(records, (record) => record.table).flatMap(([table, group]) => {
    group.sort((a, b) => compare(a.key, b.key));
    return byNamespace(group, (record) => record.value?.length ?? 0).map(([scope, chunk]) =>
      tables[table].write({
        scope,
        absent: chunk.map((record) => record.expect === null),
        ...columns(chunk, 'op', 'key', 'expect', 'value', 'version', 'dueAt', 'size'),
      }),
    );
  });
}

export function clear(namespaces: Writes['clear']): Call[] {
  return groups(namespaces, ({ table }) => table).map(([table, group]) =>
    tables[table].clear({ scopes: group.map(({ namespace }) => namespace).sort() }),
  );
}

function records(call: Call): Query<StoredRecord[]> {
  return eachRow(call, ([key, value, version, dueAt, size]) => ({
    key,
    value,
    version,
    dueAt: optionalNumber(dueAt),
    size: Number(size),
  }));
}

export function getRecords(table: RecordTable, namespace: string, keys: readonly string[]): Query<StoredRecord[]> {
  return records(tables[table].get({ scope: namespace, keys }));
}

export function scanRecords(table: RecordTable, scan: Scans[RecordTable]): Query<StoredRecord[]> {
  const page = { scope: scan.namespace, limit: scan.limit, values: scan.values ?? true };
  const { due, scan: byKey } = tables[table];
  return records('dueBy' in scan ? due({ ...page, now: scan.dueBy }) : byKey({ ...page, after: scan.after }));
}

export function countRecords(table: RecordTable, { namespace }: { namespace: string }): Query<Tally[]> {
  const { call, parse } = json<Tally>(tables[table].tally({ scope: namespace }));
  return { call, parse: (rows) => [parse(rows)].filter((tally) => tally.rows > 0) };
}
