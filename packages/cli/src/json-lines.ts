import { Failure } from './failure.ts';
import { nameOfInput, readText } from './files.ts';

export interface JsonLine {
  /** Names the file and the line, for errors. */
  readonly where: string;
  readonly value: unknown;
}

const ONE_A_LINE = "Each line must be one whole JSON value (jq -c '.[]' makes such lines of an array).";

/** Every line that is not blank, whichever system ended it. Rejects at the first that is not JSON. */
export async function readJsonLines(path: string, encoding: string, signal: AbortSignal): Promise<JsonLine[]> {
  const advice = 'Name its encoding, as in --encoding utf-16le or --encoding windows-1252.';
  const lines = (await readText(path, signal, { encoding, advice })).split(/\r\n?|\n/);
  return lines.flatMap((line, index) => {
    // This also takes off the byte-order marks that joining several files leaves inside.
    const text = line.trim();
    const where = `${nameOfInput(path)}, line ${index + 1}`;
    return text ? { where, value: parseJson(text, where, ONE_A_LINE) } : [];
  });
}

/** Refuses a whole number that JavaScript would round, since a changed account number is worse than an error. */
export function parseJson(text: string, where: string, advice: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    throw new Failure(
      `${where}: this is not valid JSON${position ? ` (at character ${Number(position) + 1})` : ''}. ${advice}`,
    );
  }
  for (const [, digits] of /\d{16}/.test(text) ? text.matchAll(/"(?:[^"\\]+|\\.)*"|(-?\d[\d.eE+-]*)/g) : []) {
    if (digits && /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits)))
      throw new Failure(`${where}: the number ${digits} is too large to keep exactly. Put it in quotes.`);
  }
  return value;
}
