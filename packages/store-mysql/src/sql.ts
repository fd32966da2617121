import { TxwireError } from '@txwire/core/adapter';
import { chunks } from '@txwire/sql';
import { type Bound, encode, inline, type Parameter, source } from './parameters.ts';

/** Every column is read as bytes. */
export type Row = readonly (Buffer | null)[];
type Key = string | Buffer | number;
export type Value = string | Buffer | number | boolean | null | undefined;

/** At 1,000 items MariaDB turns a list into a join, which may scan the table. */
const LIST_ITEMS = 900;

/**
 * For names, ids and numbers. Hexadecimal means the same in every character set and SQL mode, and has nothing
 * that an app's `queryFormat` or named placeholders could take for its own.
 */
export function literal(value: Value): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'number' || typeof value === 'boolean') return String(Number(value));
  return `x'${Buffer.from(value).toString('hex')}'`;
}

const lengthOf = (parameters: readonly Parameter[]): number =>
  parameters.reduce((sum, parameter) => sum + (parameter?.length ?? 0) + 4, 0);

export const literals = (values: readonly Value[]): string => values.map(literal).join(',');
export const text = (cell: Buffer | null | undefined): string => (cell as Buffer).toString();
export const number = (cell: Buffer | null | undefined): number => Number(text(cell));
export const textOrNull = (cell: Buffer | null | undefined): string | null => (cell ? text(cell) : null);
export const numberOrNull = (cell: Buffer | null | undefined): number | null => (cell ? number(cell) : null);

export interface Target {
  /** What `@_` stands for in a statement: the quoted database, and the prefix. */
  readonly names: string;
  /** The server's `max_allowed_packet`. It closes a connection that sends more. */
  readonly maxPacket: number;
}

/** Runs the store's statements on one connection. It rejects with the driver's own errors. */
export abstract class Sql {
  /** Whether a statement has surely changed a row, so that the commit will flush the log. */
  logged = false;
  /** Whether a statement that finds no row may lock the gap where it would be, as at REPEATABLE READ. */
  locksGaps = true;
  /** A term that each change adds to a number. It is 0, or fails the statement. */
  protected readonly fence: Bound = ['', []];
  protected abstract readonly target: Target;

  /** The longest value that is kept in its row. Three of them fit in a statement, with a chunk of other rows. */
  get pieceBytes(): number {
    return Math.min(2 ** 21, this.target.maxPacket >> 3);
  }

  /** With parameters, the statement is prepared, and must give no rows. */
  rows(statement: string, parameters: readonly Parameter[] = []): Promise<readonly Row[]> {
    return this.send(this.render(statement, parameters), parameters);
  }

  render(statement: string, parameters: readonly Parameter[] = []): string {
    const { names, maxPacket } = this.target;
    const sql = statement.replaceAll('@_', () => names);
    const bytes = sql.length + lengthOf(parameters);
    if (bytes + 1024 < maxPacket) return sql;
    const message = `A statement of ${bytes} bytes is too large for MySQL. Raise max_allowed_packet from ${maxPacket}`;
    throw new TxwireError('UNSUPPORTED', message);
  }

  /** Joins the fragments into as few lists as statements can hold. */
  lists(fragments: readonly string[], separator = ','): string[] {
    const limits = { items: LIST_ITEMS, characters: this.pieceBytes };
    return chunks(fragments, ({ length }) => length, limits).map((chunk) => chunk.join(separator));
  }

  /** Runs a query that locks nothing and ends in a column, with `in (…)` and `tail` added, for all the keys. */
  async forKeys(statement: string, keys: readonly Value[], tail = ''): Promise<Row[]> {
    const found: (readonly Row[])[] = [];
    for (const list of this.lists([...new Set(keys.map(literal))]))
      found.push(await this.rows(`${statement} in (${list}) ${tail}`));
    return found.flat();
  }

  /** The table's last column must be a number. */
  async insert(table: string, rows: readonly (readonly Value[])[], tail = ''): Promise<void> {
    const encoded = rows.map((row) => row.map(encode));
    for (const chunk of chunks(encoded, lengthOf, { items: LIST_ITEMS, characters: this.pieceBytes })) {
      const [from, parameters] = source(chunk, this.fence);
      await this.rows(`insert into @_${table} ${from} ${tail}`, parameters);
      this.logged = true;
    }
  }

  /** Locks the rows that have these keys, in this order, and reads them. As below, `where` ends in the keys' column. */
  async lock(table: string, columns: string, where: string, keys: readonly Key[]): Promise<Row[]> {
    // MySQL must be told not to lock the list. MariaDB has no such clause, and skips the comment.
    const tail = `for update /*!80000 of @_${table} */`;
    const found: (readonly Row[])[] = [];
    for (const [from, condition] of this.lookUps(table, where, keys))
      found.push(await this.rows(`select ${columns} from ${from} where ${condition} ${tail}`));
    return found.flat();
  }

  async delete(table: string, where: string, keys: readonly Key[]): Promise<void> {
    for (const [from, condition] of this.lookUps(table, where, keys))
      await this.rows(`delete @_${table} from ${from} where ${condition}`);
  }

  async update(table: string, changes: string, where: string, keys: readonly Key[]): Promise<void> {
    for (const [from, condition] of this.lookUps(table, where, keys))
      await this.rows(`update ${from} set ${changes} where ${condition}`);
  }

  protected abstract send(sql: string, parameters: readonly Parameter[]): Promise<readonly Row[]>;

  /**
   * The tables and conditions of statements that touch only the rows with these keys. Given `in (…)`, the planner may scan
   * a small table whatever index is forced, and so wait for every row that an open transaction has added.
   */
  private lookUps(table: string, where: string, keys: readonly Key[]): [from: string, condition: string][] {
    const target = `@_${table} force index (primary)`;
    const fence = inline(...this.fence);
    const column = fence ? `0${fence} = 0 and ${where}` : where;
    if (keys.length === 1) return [[target, `${column} = ${literal(keys[0])}`]];
    const [type, wanted] =
      typeof keys[0] === 'number' ? ['bigint', 'wanted'] : ['varchar(2048) character set ascii', 'unhex(wanted)'];
    const items = keys.map((key) => (typeof key === 'number' ? `${key}` : `"${Buffer.from(key).toString('hex')}"`));
    return this.lists([...new Set(items)]).map((list) => [
      `json_table('[${list}]', '$[*]' columns (wanted ${type} path '$')) list straight_join ${target}`,
      `${column} = ${wanted}`,
    ]);
  }
}
