/** A parameter as it travels: text, or bytes in PostgreSQL's binary format. */
export type Parameter = string | Buffer | null;

/** A row as it arrives: every column is text, whatever type parsers the app has set. */
export type Row = readonly (string | null)[];

/** One statement to run. In `sql`, `@.` stands for the schema. */
export interface Call {
  readonly sql: string;
  readonly values: readonly Parameter[];
  /** Not worth keeping prepared. */
  readonly once?: boolean;
}

export function statement(sql: string): Call {
  return { sql, values: [] };
}

export function oneOff(sql: string, ...values: Parameter[]): Call {
  return { sql, values, once: true };
}

/** The schema's name has been checked to hold nothing that needs escaping. */
export function inSchema(sql: string, schema: string): string {
  return sql.replaceAll('@.', `"${schema}".`);
}

/** Merging ranges and checking claims both need each statement to see what has just committed. */
export const BEGIN_READ_COMMITTED = statement('begin isolation level read committed');
export const COMMIT = statement('commit');
export const ROLLBACK = statement('rollback');
