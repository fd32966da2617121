import { ERRNO, errnoOf } from '../errors.ts';
import type { Bound } from '../parameters.ts';
import { literals, type Sql } from '../sql.ts';

// A mark is a row, so a rollback to a savepoint restores the one before. Each connection uses its rows again and again.

/** The mark of a row that this owner has not written, or whose writing has been undone. */
export const NO_MARK = -1;

export function markSql(slot: number, owner: string, mark: number, expected: number): string {
  return `call @_mark(${literals([slot, owner, mark, expected])})`;
}

/** Only checks that a transaction is open. */
export const CHECK_TRANSACTION = 'call @_mark(null, null, null, null)';

/** What the procedure reported by failing: the mark that it replaced, or that no transaction is open. */
export function markReport(error: unknown): number | 'outside' | undefined {
  const [report, mark] = /txwire is (?:outside|back at mark (-?\d+))/.exec(Object(error).message) ?? [];
  if (!report || errnoOf(error) !== ERRNO.signal) return undefined;
  return mark ? Number(mark) : 'outside';
}

/** A term that is 0 while the owner's mark stands. Otherwise its subquery has two rows, which fails the statement. */
export function fenceOf(slot: number, owner: string): Bound {
  const mark = 'select 1 from @_marks where connection = connection_id() and slot = ? and owner = ?';
  return [` + (select 0 union all select 0 from dual where not exists (${mark}))`, [`${slot}`, owner]];
}

/** Adding to the outbox changes LAST_INSERT_ID(), which the user's next statement may rely on. A mark saves it too. */
export const SAVE_INSERT_ID = 'set @txwire_insert_id = last_insert_id()';
export const RESTORE_INSERT_ID = 'do last_insert_id(@txwire_insert_id)';

/** Deletes the rows that no connection has used for a day. */
export async function sweepMarks(sql: Sql): Promise<void> {
  const unused = 'used_at < unix_timestamp() - 86400';
  const rows = await sql.rows(`select connection, slot from @_marks where ${unused} limit 100 for update skip locked`);
  for (const [connection, slot] of rows)
    await sql.rows(`delete from @_marks where connection = ${connection} and slot = ${slot}`);
}
