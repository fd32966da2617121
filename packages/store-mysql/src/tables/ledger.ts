import type { LedgerRow, Scans, Writes } from '@txwire/core/adapter';
import { groups } from '@txwire/sql';
import { conflict } from '../errors.ts';
import { literal, numberOrNull, type Row, type Sql, text } from '../sql.ts';

const SELECT = 'select namespace, id, stream, number from @_ledger';

function rowOf([namespace, id, stream, number]: Row): LedgerRow {
  return {
    namespace: text(namespace),
    id: text(id),
    stream: stream?.toString(),
    number: numberOrNull(number) ?? undefined,
  };
}

export const ledger = {
  get: async (sql: Sql, namespace: string, ids: readonly string[]): Promise<LedgerRow[]> =>
    (await sql.forKeys(`${SELECT} force index (primary) where namespace = ${literal(namespace)} and id`, ids)).map(
      rowOf,
    ),

  scan: async (sql: Sql, { dueBy, limit }: Scans['ledger']): Promise<LedgerRow[]> =>
    (await sql.rows(`${SELECT} force index (due) where keep_until <= ${dueBy} order by keep_until limit ${limit}`)).map(
      rowOf,
    ),
};

export async function expectRecorded(
  sql: Sql,
  { namespace, ids }: NonNullable<Writes['expectRecorded']>,
): Promise<void> {
  const counts = await sql.forKeys(
    `select count(*) from @_ledger force index (primary) where namespace = ${literal(namespace)} and id`,
    ids,
  );
  if (counts.reduce((sum, [count]) => sum + Number(text(count)), 0) < new Set(ids).size)
    throw conflict('an id is not in the ledger');
}

export async function forget(sql: Sql, rows: NonNullable<Writes['forget']>): Promise<void> {
  for (const [namespace, group] of groups(rows, (row) => row.namespace))
    await sql.delete(
      'ledger',
      `namespace = ${literal(namespace)} and id`,
      group.map(({ id }) => id),
    );
}
