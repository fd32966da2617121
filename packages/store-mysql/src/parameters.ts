import type { Value } from './sql.ts';

// What users wrote goes to the server as parameters. A connection keeps each statement that it has prepared, and the
// server has a limit on them, so the text of such a statement must not vary with its values or with their number.

/** Has only ASCII, with no `'` or backslash, so it means the same in every character set and SQL mode. */
export type Parameter = string | null;

/** A statement, or part of one, with a `?` for each parameter. */
export type Bound = readonly [text: string, parameters: readonly Parameter[]];

/** Takes what `encode` gives. The server converts the bytes to the type of their column. */
export const PLACE = 'from_base64(?)';

export function encode(value: Value): Parameter {
  if (value === null || value === undefined) return null;
  const bytes = Buffer.isBuffer(value) ? value : Buffer.from(typeof value === 'string' ? value : `${Number(value)}`);
  return bytes.toString('base64');
}

export const places = (row: readonly unknown[]): string => row.map(() => PLACE).join(',');

/** What follows `insert into` a table, in one form for a row and another for any more. `term` is added to the last column. */
export function source(rows: readonly Parameter[][], [term, ofTerm]: Bound): Bound {
  const first = rows[0] as Parameter[];
  if (rows.length === 1) return [`values (${places(first)}${term})`, [...first, ...ofTerm]];
  const cells = first.map((_, n) => `from_base64(c${n})`);
  const columns = first.map((_, n) => `c${n} longtext character set ascii path '$[${n}]'`);
  return [
    `select ${cells}${term} from json_table(?, '$[*]' columns (${columns})) list`,
    [...ofTerm, JSON.stringify(rows)],
  ];
}

/** Writes the parameters into the text. A quoted name may have a `?` of its own. */
export function inline(text: string, parameters: readonly Parameter[]): string {
  let next = 0;
  return text.replace(/`[^`]*`|\?/g, (found) => {
    if (found !== '?') return found;
    const parameter = parameters[next++];
    return parameter === null ? 'null' : `'${parameter}'`;
  });
}
