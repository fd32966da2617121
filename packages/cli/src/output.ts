import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';
export type Cell = string | number | undefined | { readonly text: string; readonly style: Style };

const PROGRESS_MS = process.stderr.isTTY ? 500 : 5000;
const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

/** Keys, errors and bodies come from outside, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function print(text = '', style?: Style): void {
  process.stdout.write(`${style ? paint(style, printable(text)) : printable(text)}\n`);
}

/** For what is not the command's result. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

/** Prints the value as JSON, or has `describe` print it for people. */
export function answer<T>({ json }: { json?: boolean }, value: T, describe: (value: T) => void): void {
  if (json) printJson(value);
  else describe(value);
}

/** Columns named in `right` are aligned to the right, and so is any that has a number. */
export function printTable(head: readonly string[], rows: readonly Cell[][], right: readonly number[] = []): void {
  const textOf = (cell: Cell): string =>
    printable(typeof cell === 'object' ? cell.text : typeof cell === 'number' ? count(cell) : (cell ?? '-'));
  const heading = head.map((text): Cell => ({ text, style: 'dim' }));
  const all = head.some(Boolean) ? [heading, ...rows] : rows;
  const columns = head.map((_, column) => ({
    width: all.reduce((widest, row) => Math.max(widest, textOf(row[column]).length), 0),
    right: right.includes(column) || rows.some((row) => typeof row[column] === 'number'),
  }));
  for (const row of all) {
    const cells = columns.map(({ width, right }, column) => {
      const cell = row[column];
      const text = right ? textOf(cell).padStart(width) : textOf(cell).padEnd(column < head.length - 1 ? width : 0);
      return typeof cell === 'object' ? paint(cell.style, text) : text;
    });
    process.stdout.write(`${cells.join('  ').trimEnd()}\n`);
  }
}

export const count = (number: number): string => number.toLocaleString('en-US');
export const counted = (number: number, noun: string): string => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
export const clipped = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most)}…` : text);

export const age = (since: number): string => duration(Date.now() - since);
export const time = (at: number): string => new Date(at).toISOString();

/** A table of names and values, less those that have none. */
export function printFacts(facts: Record<string, string | undefined>): void {
  printTable(
    ['', ''],
    Object.entries(facts).flatMap(([text, value]) => (value ? [[{ text, style: 'dim' as const }, value]] : [])),
  );
}

export function noteNextPage(flags: string): void {
  note(`There may be more. For the next page, add: ${flags}`);
}

export function duration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, unitMs]) => ms >= 2 * unitMs) ?? ['s', 1000];
  return `${Math.floor(Math.max(0, ms) / unitMs)} ${unit}`;
}

/** While the work lasts, says on standard error how it is going. Short work prints nothing. */
export async function withProgress<T>(describe: () => string, work: Promise<T>): Promise<T> {
  const { stderr } = process;
  const startedAt = Date.now();
  const erase = (): unknown => stderr.isTTY && stderr.write('\r\x1b[K');
  const timer = setInterval(() => {
    erase();
    stderr.write(`${printable(describe())} (${duration(Date.now() - startedAt)})${stderr.isTTY ? '' : '\n'}`);
  }, PROGRESS_MS);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    erase();
  }
}
