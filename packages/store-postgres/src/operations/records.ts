import {
  type RecordWrite,
  SHELVES,
  type Shelf,
  type StoredRecord,
  type Tally,
  type Writes,
} from '@txwire/core/adapter';
import { raiseConflict } from '../errors.ts';
import type { Call } from '../sql/call.ts';
import { byScope, columns, compare, groups } from '../sql/lists.ts';
import { eachRow, json, optionalNumber, type Query } from '../sql/query.ts';
import { FRESH_PLANS, lookUp, routine } from '../sql/routine.ts';

const RECORDS = 'table (key text, value text, version text, due_at bigint, size bigint)';
const PAGE = { scope: 'text', limit: 'bigint', values: 'boolean' } as const;
const PAGE_COLUMNS = `key, case when _values then value else '' end, version, due_at, size`;

function routinesOf(shelf: Shelf) {
  const table = `@.${shelf}`;
  const record = 'scope = _scope and key = _key[i]';
  const insert = `
    insert into ${table} (scope, key, value, version, due_at, size)
    values (_scope, _key[i], _value[i], _version[i], _dueAt[i], coalesce(_size[i], 0))`;
  const orReplace = `on conflict (scope, key) do update
    set value = excluded.value, version = excluded.version, due_at = excluded.due_at, size = excluded.size`;
  const conflict = raiseConflict(`a record of ${shelf} is not as expected`);
  return {
    write: routine({
      name: `write_${shelf}`,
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
      name: `clear_${shelf}`,
      takes: { scopes: 'text[]' },
      declare: '_scope text;',
      body: `foreach _scope in array _scopes loop delete from ${table} where scope = _scope; end loop;`,
    }),
    get: routine({
      name: `get_${shelf}`,
      takes: { scope: 'text', keys: 'text[]' },
      returns: RECORDS,
      body: `
        return query select r.* from unnest(_keys) given,
        ${lookUp('key, value, version, due_at, size', `${table} where scope = _scope and key = given`)} r;`,
    }),
    scan: routine({
      name: `scan_${shelf}`,
      takes: { ...PAGE, after: 'text' },
      returns: RECORDS,
      body: `
        return query select ${PAGE_COLUMNS} from ${table}
        where scope = _scope and key >= coalesce(_after, '') and key is distinct from _after order by key limit _limit;`,
    }),
    due: routine({
      name: `due_${shelf}`,
      takes: { ...PAGE, now: 'bigint' },
      returns: RECORDS,
      body: `
        return query select ${PAGE_COLUMNS} from ${table}
        where scope = _scope and due_at <= _now order by due_at, key limit _limit;`,
    }),
    tally: routine({
      name: `tally_${shelf}`,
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

type ShelfRoutines = ReturnType<typeof routinesOf>;
const shelves = Object.fromEntries(SHELVES.map((shelf) => [shelf, routinesOf(shelf)])) as Record<Shelf, ShelfRoutines>;

export const recordRoutines = Object.values(shelves).flatMap((routines) => Object.values(routines));

/** Any kind of write, with the fields that its kind lacks left undefined. */
type AnyWrite = Omit<RecordWrite, 'op'> & Pick<RecordWrite, 'op'> & Partial<StoredRecord>;

/** In order of shelf, scope and key, so that two writes never wait for each other. */
export function writeRecords(records: readonly AnyWrite[] | undefined): Call[] {
  return groups(records, (record) => record.shelf).flatMap(([shelf, group]) => {
    group.sort((a, b) => compare(a.key, b.key));
    return byScope(group, (record) => record.value?.length ?? 0).map(([scope, chunk]) =>
      shelves[shelf].write({
        scope,
        absent: chunk.map((record) => record.expect === null),
        ...columns(chunk, 'op', 'key', 'expect', 'value', 'version', 'dueAt', 'size'),
      }),
    );
  });
}

export function clear(scopes: Writes['clear']): Call[] {
  return groups(scopes, ({ shelf }) => shelf).map(([shelf, group]) =>
    shelves[shelf].clear({ scopes: group.map(({ scope }) => scope).sort() }),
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

export interface Page {
  readonly limit: number;
  readonly values?: boolean;
}

export function get(shelf: Shelf, scope: string, keys: readonly string[]): Query<StoredRecord[]> {
  return records(shelves[shelf].get({ scope, keys: [...new Set(keys)] }));
}

export function scan(shelf: Shelf, scope: string, page: Page & { after?: string }): Query<StoredRecord[]> {
  return records(shelves[shelf].scan({ scope, after: page.after, limit: page.limit, values: page.values ?? true }));
}

export function due(shelf: Shelf, scope: string, page: Page & { now: number }): Query<StoredRecord[]> {
  return records(shelves[shelf].due({ scope, now: page.now, limit: page.limit, values: page.values ?? true }));
}

export function tally(shelf: Shelf, scope: string): Query<Omit<Tally, 'oldestAt'>> {
  return json(shelves[shelf].tally({ scope }));
}
