/**
 * A few things that come and go all the time. V8 links each outgrown table of a `Set` to the next, so a long-lived one
 * keeps all that it ever had alive until a full collection. That would cost more than the short search here.
 */
export class Roster<T> implements Iterable<T> {
  readonly #items: T[] = [];

  add(item: T): void {
    this.#items.push(item);
  }

  /** Says whether it was there. */
  delete(item: T): boolean {
    const index = this.#items.indexOf(item);
    if (index < 0) return false;
    const last = this.#items.pop() as T;
    if (last !== item) this.#items[index] = last;
    return true;
  }

  /** Over a copy, in no order. */
  [Symbol.iterator](): Iterator<T> {
    return [...this.#items].values();
  }
}
