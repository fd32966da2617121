import { conflict, ERRNO, errnoOf } from '../errors.ts';
import { type Sql, text, type Value } from '../sql.ts';

/** Inserts rows that must not exist. A locking read would not do: it cannot lock a missing row without locking a gap. */
export function insertNew(sql: Sql, table: string, rows: readonly (readonly Value[])[]): Promise<void> {
  return sql.insert(table, rows).catch((error) => {
    throw errnoOf(error) === ERRNO.duplicate ? conflict(`a row of ${table} exists already`) : error;
  });
}

/**
 * Locks the rows, and throws unless each has the version that is expected of it, if any. `columns` are the key, the
 * version and any more. Resolves to the rest of each row that exists.
 */
export async function lockExpected(
  sql: Sql,
  table: string,
  columns: string,
  where: string,
  expected: ReadonlyMap<string, string | undefined>,
): Promise<Map<string, string[]>> {
  const rows = await sql.lock(table, columns, where, [...expected.keys()].sort());
  const found = new Map(rows.map(([key, ...rest]) => [text(key), rest.map(text)]));
  for (const [key, version] of expected)
    if (version !== undefined && version !== found.get(key)?.[0]) throw conflict('a row has another version');
  return found;
}

/** The clause that makes an insert replace these columns. */
export function replacing(columns: string): string {
  return `on duplicate key update ${columns.replace(/\w+/g, '$& = values($&)')}`;
}
