import { randomUUID } from 'node:crypto';
import { TxwireError } from '@txwire/core/adapter';
import { literal, type Row, type Sql, type Value } from '../sql.ts';

// No statement or row may be longer than `max_allowed_packet`. So a long value is kept in pieces, and its row holds a
// handle on them. A handle starts with a byte that UTF-8 never has.
const HANDLE_BYTE = 0xff;

/** Finds the row that holds a handle: its table, and as much of its key as that table has. */
type Owner = readonly [kind: string, namespace: string, name: string, number: number];

/** Gathers the pieces of the long values in one write. */
export class Pieces {
  readonly #sql: Sql;
  readonly #rows: Value[][] = [];

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** What the row should hold. */
  keep(value: string, ...owner: Owner): string | Buffer {
    const size = this.#sql.pieceBytes;
    if (Buffer.byteLength(value) <= size) return value;
    const handle = Buffer.concat([Buffer.of(HANDLE_BYTE), Buffer.from(randomUUID())]);
    const bytes = Buffer.from(value);
    for (let n = 0; n * size < bytes.length; n++)
      this.#rows.push([handle, n, bytes.subarray(n * size, (n + 1) * size), ...owner]);
    return handle;
  }

  async write(): Promise<void> {
    for (const row of this.#rows) await this.#sql.insert('pieces', [row]);
  }
}

/** Runs a query, and puts the values in place of the handles in these columns. */
export async function whole(
  sql: Sql,
  query: () => Promise<readonly Row[]>,
  ...columns: number[]
): Promise<readonly Row[]> {
  const rows = await query();
  for (const row of rows as (Buffer | null)[][]) {
    for (const column of columns) {
      if (row[column]?.[0] !== HANDLE_BYTE) continue;
      const pieces = await sql.rows(
        `select piece from @_pieces where handle = ${literal(row[column])} order by position`,
      );
      if (pieces.length > 0) row[column] = Buffer.concat(pieces.flat() as Buffer[]);
      // The row has changed since it was read, and its old pieces have been swept.
      else if ((await query()).every((now) => !now[column]?.equals(row[column] as Buffer)))
        return whole(sql, query, ...columns);
      else throw new TxwireError('INTERNAL', "The pieces of a long value are missing from txwire's tables");
    }
  }
  return rows;
}

/** A condition that the column's value has this text, which may lie across two pieces. */
export function contains(column: string, search: string): string {
  const [needle, length] = [literal(search), Buffer.byteLength(search)];
  return `if(ascii(${column}) <> ${HANDLE_BYTE}, instr(${column}, ${needle}), exists (
    select 1 from @_pieces a left join @_pieces b on b.handle = a.handle and b.position = a.position + 1
    where a.handle = ${column} and instr(concat(a.piece, coalesce(left(b.piece, ${length}), x'')), ${needle})))`;
}

const ORPHANS = `select handle from @_pieces p where position = 0 and not case kind
  when 'outbox' then exists (select 1 from @_outbox where sender = p.namespace and due_at = p.number and payload = p.handle)
  when 'parts' then exists (select 1 from @_parts t where held_id = p.name and t.position = p.number and payload = p.handle)
  when 'held' then exists (select 1 from @_held t
    where t.namespace = p.namespace and transaction_id = p.name and p.handle in (key_list, commit_record, detail))
  else exists (select 1 from @_records t
    where t.kind = p.kind and t.namespace = p.namespace and t.name = p.name and value = p.handle) end`;

/** Deletes the pieces whose rows have gone or changed. Doing that with each row would slow every write. */
export async function sweepPieces(sql: Sql): Promise<void> {
  await sql.delete('pieces', 'handle', (await sql.rows(ORPHANS)).flat() as Buffer[]);
}
