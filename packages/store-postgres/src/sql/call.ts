/** A parameter as it travels: text, or bytes in PostgreSQL's binary format. */
export type Parameter = string | Buffer | null;

/** A row as it arrives: every column is text, whatever type parsers the app has set. */
export type Row = readonly (string | null)[];

/** One query. In `sql`, `@.` stands for the schema. With no values it may have several statements. */
export interface Call {
  readonly sql: string;
  readonly values: readonly Parameter[];
}

/** A query as it is sent, with the schema's name in place. */
export interface Statement {
  readonly text: string;
  readonly values?: readonly Parameter[];
}

const MOST_CALLS = 32;
const MOST_BYTES = 4 * 2 ** 20;

export function call(sql: string, ...values: Parameter[]): Call {
  return { sql, values };
}

/** The schema's name has been checked to hold nothing that needs escaping. */
export function inSchema(sql: string, schema: string): string {
  return sql.replaceAll('@.', `"${schema}".`);
}

export function statementOf({ sql, values }: Call, schema: string): Statement {
  return { text: inSchema(sql, schema), values };
}

/**
 * Joins calls of the form `select f(…)` into as few as will do, to save round trips. Each becomes one column. The server
 * evaluates columns from left to right, and each routine sees what those before it wrote.
 */
export function combine(calls: readonly Call[]): Call[] {
  const combined: { columns: string[]; values: Parameter[]; bytes: number }[] = [];
  for (const { sql, values } of calls) {
    let last = combined.at(-1);
    if (!last || last.columns.length >= MOST_CALLS || last.bytes >= MOST_BYTES) {
      last = { columns: [], values: [], bytes: 0 };
      combined.push(last);
    }
    const before = last.values.length;
    const column = sql.slice('select '.length);
    last.columns.push(before === 0 ? column : column.replace(/\$(\d+)/g, (_, index) => `$${Number(index) + before}`));
    last.values.push(...values);
    for (const value of values) last.bytes += value?.length ?? 0;
  }
  return combined.map(({ columns, values }) => ({ sql: `select ${columns.join(', ')}`, values }));
}
