/** Runs steps one after another, whether or not the earlier ones failed. With nothing ahead, a step starts at once. */
export class Line {
  #last: Promise<unknown> | undefined;

  /** Whether a step is running or waiting for its turn. */
  get busy(): boolean {
    return this.#last !== undefined;
  }

  add<T>(step: () => Promise<T>): Promise<T> {
    const outcome = this.#last ? this.#last.then(step) : step();
    const leave = (): void => {
      if (this.#last === last) this.#last = undefined;
    };
    const last = outcome.then(leave, leave);
    this.#last = last;
    return outcome;
  }
}
