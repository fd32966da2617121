/** A table is renewed after this many deletions more than it has entries. */
const RENEW_AFTER = 16;

/**
 * A `Map` for things that come and go all the time. V8 links each outgrown table of a `Map` to the next, so a long-lived one
 * keeps all that it ever had alive until a full collection. Moving to a new one now and then breaks that chain.
 */
export class RosterMap<Key, Value> {
  #entries = new Map<Key, Value>();
  #deletions = 0;

  get size(): number {
    return this.#entries.size;
  }

  /** The oldest. */
  get first(): Value | undefined {
    return this.#entries.values().next().value;
  }

  has(key: Key): boolean {
    return this.#entries.has(key);
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key);
  }

  set(key: Key, value: Value): void {
    this.#entries.set(key, value);
  }

  /** Says whether it was there. */
  delete(key: Key): boolean {
    if (!this.#entries.delete(key)) return false;
    if (++this.#deletions > this.#entries.size + RENEW_AFTER) {
      this.#entries = new Map(this.#entries);
      this.#deletions = 0;
    }
    return true;
  }

  /** Over a copy of its values, oldest first. */
  [Symbol.iterator](): Iterator<Value> {
    return [...this.#entries.values()].values();
  }
}

/** A `Set` of the same kind. */
export class Roster<T> extends RosterMap<T, T> {
  add(item: T): void {
    this.set(item, item);
  }
}
