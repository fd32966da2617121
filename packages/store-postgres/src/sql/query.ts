import type { Call, Row } from './call.ts';

/** A read: the statement, and how to understand its rows. */
export interface Query<T> {
  readonly call: Call;
  parse(rows: readonly Row[]): T;
}

/** Columns that cannot be null are read as they are, and the others through `optionalNumber` or `??`. */
export type Fields = readonly [string, string, string, string, string, ...string[]];

export function eachRow<T>(call: Call, parse: (fields: Fields) => T): Query<T[]> {
  return { call, parse: (rows) => rows.map((row) => parse(row as Fields)) };
}

/** For a routine that returns one JSON value. */
export function json<T>(call: Call): Query<T> {
  return { call, parse: (rows) => JSON.parse(rows[0]?.[0] ?? 'null') };
}

export function optionalNumber(field: string | null | undefined): number | null {
  return field == null ? null : Number(field);
}
