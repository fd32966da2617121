/** A fixed number of places, handed out first come first served. */
export class Semaphore {
  readonly #places: number;
  #free: number;
  readonly #waiting = new Set<{ readonly places: number; resolve(): void }>();

  constructor(places: number) {
    this.#places = this.#free = places;
  }

  /** Resolves to the function that gives the places back. Calling that again does nothing. It takes at most all of them. */
  async acquire(wanted = 1): Promise<() => void> {
    let places = Math.min(wanted, this.#places);
    if (this.#free >= places && this.#waiting.size === 0) this.#free -= places;
    else await new Promise<void>((resolve) => this.#waiting.add({ places, resolve }));
    return () => {
      this.#release(places);
      places = 0;
    };
  }

  #release(places: number): void {
    this.#free += places;
    for (const next of this.#waiting) {
      if (next.places > this.#free) return;
      this.#free -= next.places;
      this.#waiting.delete(next);
      next.resolve();
    }
  }
}
