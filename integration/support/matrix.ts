/** Set by `.ci/full`. Without it, a test that could run on many servers runs on a few. */
export const FULL = Boolean(process.env.TXWIRE_FULL);

/** Returns a function that takes a third of a list. Its calls take turns, so that a suite as a whole meets every item. */
export function sampler(): <T>(items: readonly T[]) => T[] {
  let turn = 0;
  return (items) =>
    FULL ? [...items] : Array.from({ length: Math.ceil(items.length / 3) }, () => items[turn++ % items.length]);
}
