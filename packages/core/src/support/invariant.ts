/** Stops the work in hand if something that must always hold does not. It stays on in production. */
export function invariant(holds: unknown, what: string): asserts holds {
  if (!holds) throw new Error(`txwire has a bug, and stopped before it could do harm: ${what}. Please report this.`);
}
