export interface ChunkLimits {
  readonly items: number;
  /** A chunk ends with the item that brings it to this length. */
  readonly characters: number;
}

const LIMITS: ChunkLimits = { items: 10_000, characters: 4 * 2 ** 20 };

/** Splits a list so that no statement is too large for the server, or keeps it silent for long. */
export function chunks<T>(
  items: readonly T[] = [],
  lengthOf: (item: T) => number = () => 0,
  limits: ChunkLimits = LIMITS,
): T[][] {
  const result: T[][] = [];
  let start = 0;
  let characters = 0;
  items.forEach((item, index) => {
    characters += lengthOf(item);
    const end = index + 1;
    if (end < items.length && end - start < limits.items && characters < limits.characters) return;
    result.push(items.slice(start, end));
    start = end;
    characters = 0;
  });
  return result;
}

/** Groups in the order of their keys, so that all writers take their locks in one order. */
export function groups<T, K extends string>(items: readonly T[] = [], keyOf: (item: T) => K): [K, T[]][] {
  const result = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = result.get(key);
    if (group) group.push(item);
    else result.set(key, [item]);
  }
  return [...result].sort(([a], [b]) => compare(a, b));
}

/** Chunks that each hold items of one namespace. */
export function byNamespace<T extends { readonly namespace: string }>(
  items: readonly T[] | undefined,
  lengthOf?: (item: T) => number,
): [string, T[]][] {
  return groups(items, (item) => item.namespace).flatMap(([scope, group]) =>
    chunks(group, lengthOf).map((chunk): [string, T[]] => [scope, chunk]),
  );
}

type Columns<T, K extends keyof T> = { [Name in K]-?: T[Name][] };

/** Turns rows into one list for each of the named fields. */
export function columns<T, K extends keyof T>(items: readonly T[], ...names: K[]): Columns<T, K> {
  const result = {} as Columns<T, K>;
  for (const name of names) result[name] = items.map((item) => item[name]);
  return result;
}

export function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
