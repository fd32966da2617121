/** The map's value for the key, made first if there is none. */
export function ensure<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) ensure(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** The first items, up to and with the one that brings their sizes to the limit. */
export function upTo<T>(items: readonly T[], limit: number, sizeOf: (item: T) => number): T[] {
  let total = 0;
  const last = items.findIndex((item) => {
    total += sizeOf(item);
    return total >= limit;
  });
  return last < 0 ? [...items] : items.slice(0, last + 1);
}

/** Merges sources whose items rise in rank into one such source. It has a page of each in memory. */
export async function* interleave<T>(
  sources: readonly (Iterable<readonly T[]> | AsyncIterable<readonly T[]>)[],
  rankOf: (item: T) => number,
): AsyncGenerator<T[]> {
  const readers = new Set(
    sources.map((source) => ({
      pages: (async function* () {
        yield* source;
      })(),
      page: [] as T[],
    })),
  );
  for (;;) {
    for (const reader of readers) {
      while (reader.page.length === 0 && readers.has(reader)) {
        const next = await reader.pages.next();
        if (next.done) readers.delete(reader);
        else reader.page = [...next.value];
      }
    }
    if (readers.size === 0) return;
    // Past the end of the shortest page, its source may have more to come first.
    const bound = Math.min(...Array.from(readers, ({ page }) => rankOf(page.at(-1) as T)));
    const taken = [...readers].flatMap(({ page }) =>
      page.splice(0, page.findLastIndex((item) => rankOf(item) <= bound) + 1),
    );
    yield taken.sort((a, b) => rankOf(a) - rankOf(b));
  }
}

/** Reads page after page, each from after the last item of the one before, until one is short. */
export async function* paged<T>(
  limit: number,
  read: (last: T | undefined, limit: number) => Promise<T[]>,
): AsyncGenerator<T[]> {
  let page: T[] = [];
  do {
    page = await read(page.at(-1), limit);
    if (page.length > 0) yield page;
  } while (page.length === limit);
}
