import type {
  Poll,
  PollResult,
  Range,
  Reads,
  RecordTable,
  RowSet,
  Rows,
  Scans,
  Span,
  Table,
  Tallies,
} from '@txwire/core/adapter';
import { RECORD_TABLES } from '@txwire/core/adapter';
import { literal, type Row, type Sql, textOrNull } from './sql.ts';
import { causes, held } from './tables/held.ts';
import { ledger } from './tables/ledger.ts';
import { outbox } from './tables/outbox.ts';
import { parts } from './tables/parts.ts';
import { ranges } from './tables/ranges.ts';
import { among, records } from './tables/records.ts';

type KeyedTable = RecordTable | 'ledger' | 'held';

const TABLES = {
  outbox,
  ledger,
  held,
  causes,
  parts,
  ...(Object.fromEntries(RECORD_TABLES.map((table) => [table, records(table)])) as Record<
    RecordTable,
    ReturnType<typeof records>
  >),
};

// The tables again, typed for each kind of read, so that the compiler pairs a table with its arguments and rows.
const GET: { [T in KeyedTable]: { get(sql: Sql, namespace: string, keys: readonly string[]): Promise<Rows[T][]> } } =
  TABLES;
const SCAN: { [T in Table]: { scan(sql: Sql, scan: Scans[T]): Promise<Rows[T][]> } } = TABLES;
const COUNT: { [T in keyof Tallies]: { count(sql: Sql, where: Tallies[T]['where']): Promise<Tallies[T]['tally'][]> } } =
  TABLES;

/** The port's reads, for the store and its sessions. */
export abstract class Reader implements Reads {
  get<T extends KeyedTable>(table: T, namespace: string, keys: readonly string[]): Promise<Rows[T][]> {
    return this.read((sql) => GET[table].get(sql, namespace, keys));
  }

  scan<T extends Table>(table: T, scan: Scans[T]): Promise<Rows[T][]> {
    return this.read((sql) => SCAN[table].scan(sql, scan));
  }

  count<T extends keyof Tallies>(table: T, where: Tallies[T]['where']): Promise<Tallies[T]['tally'][]> {
    return this.read((sql) => COUNT[table].count(sql, where));
  }

  ranges(namespace: string, spans: readonly Span[], limit: number): Promise<Range[]> {
    return this.read((sql) => ranges(sql, namespace, spans, limit));
  }

  poll({ now, due, watch }: Poll): Promise<PollResult> {
    const questions = [
      ...due.map((rows) => `(select 1 from ${dueAmong(rows)} <= ${now} limit 1) as q`),
      ...watch.map(
        ({ namespace, key }) =>
          `(select version from @_records where ${among('state', namespace)} and name = ${literal(key)}) as q`,
      ),
    ];
    return this.read(async (sql) => {
      const answers: Row[] = [];
      for (const list of sql.lists(questions)) answers.push(...(await sql.rows(`select ${list}`)));
      const cells = answers.flat().map(textOrNull);
      return { due: cells.slice(0, due.length).map(Boolean), watch: cells.slice(due.length) };
    });
  }

  protected abstract read<T>(query: (sql: Sql) => Promise<T>): Promise<T>;
}

/** A table, and a condition that ends in its due time. */
function dueAmong({ table, namespace }: RowSet): string {
  if (table === 'ledger') return '@_ledger force index (due) where keep_until';
  if (table === 'outbox') return `@_outbox force index (due) where sender = ${literal(namespace)} and due_at`;
  if (table === 'held') return `@_held force index (due) where namespace = ${literal(namespace)} and due_at`;
  return `@_records force index (due) where ${among(table, namespace)} and due_at`;
}
