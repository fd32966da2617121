import type { Reads, RecordTable, RowSet, Rows, Scans, Table, Tallies } from '@txwire/core/adapter';
import { causes, held } from './held.ts';
import { ledger } from './ledger.ts';
import { outbox } from './outbox.ts';
import { parts } from './parts.ts';
import { ranges } from './ranges.ts';
import { records, versionOf } from './records.ts';
import type { Sql } from './sql.ts';

const TABLES = {
  outbox,
  ledger,
  held,
  causes,
  parts,
  sent: records('sent'),
  dispatch: records('dispatch'),
  keys: records('keys'),
  requests: records('requests'),
  state: records('state'),
};

// The tables again, typed for each kind of read, so that the compiler pairs a table with its arguments and rows.
const GET: {
  [T in RecordTable | 'ledger' | 'held']: { get(sql: Sql, namespace: string, keys: readonly string[]): Rows[T][] };
} = TABLES;
const SCAN: { [T in Table]: { scan(sql: Sql, scan: Scans[T]): Rows[T][] } } = TABLES;
const COUNT: { [T in keyof Tallies]: { count(sql: Sql, where: Tallies[T]['where']): Tallies[T]['tally'][] } } = TABLES;

/** The port's reads, each run by `read` at the time and on the connection that it chooses. */
export function reads(read: <T>(query: (sql: Sql) => T) => Promise<T>): Reads {
  return {
    get: (table, namespace, keys) => read((sql) => GET[table].get(sql, namespace, keys)),
    scan: (table, scan) => read((sql) => SCAN[table].scan(sql, scan)),
    count: (table, where) => read((sql) => COUNT[table].count(sql, where)),
    ranges: (namespace, spans, limit) => read((sql) => ranges(sql, namespace, spans, limit)),
    poll: ({ now, due, watch }) =>
      read((sql) => ({
        due: due.map((rows) => hasDue(sql, rows, now)),
        watch: watch.map(({ namespace, key }) => versionOf(sql, 'state', namespace, key)),
      })),
  };
}

function hasDue(sql: Sql, { table, namespace }: RowSet, now: number): boolean {
  if (table === 'ledger') return sql.exists('select 1 from txwire_ledger where keep_until <= ?', now);
  if (table === 'outbox')
    return sql.exists('select 1 from txwire_outbox where sender = ? and due_at <= ?', namespace, now);
  if (table === 'held') return sql.exists('select 1 from txwire_held where scope = ? and due_at <= ?', namespace, now);
  return sql.exists(
    'select 1 from txwire_records where shelf = ? and scope = ? and due_at <= ?',
    table,
    namespace,
    now,
  );
}
