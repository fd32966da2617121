export interface Timer {
  readonly dueMs: number;
  /** Breaks ties, so that timers due together fire in the order they were set. */
  readonly order: number;
  /** Gone once the timer has fired or been cancelled. */
  callback: (() => void) | undefined;
}

function before(a: Timer, b: Timer): boolean {
  return (a.dueMs - b.dueMs || a.order - b.order) < 0;
}

/** A binary heap with the earliest timer on top. Spent timers leave when they reach the top. */
export class TimerHeap {
  readonly #timers: Timer[] = [];

  add(timer: Timer): void {
    let index = this.#timers.length;
    while (index > 0) {
      const parentIndex = (index - 1) >> 1;
      const parent = this.#timers[parentIndex] as Timer;
      if (before(parent, timer)) break;
      this.#timers[index] = parent;
      index = parentIndex;
    }
    this.#timers[index] = timer;
  }

  earliest(): Timer | undefined {
    while (this.#timers[0] && !this.#timers[0].callback) this.#removeTop();
    return this.#timers[0];
  }

  #removeTop(): void {
    const last = this.#timers.pop() as Timer;
    if (this.#timers.length === 0) return;
    let index = 0;
    for (;;) {
      const left = this.#timers[2 * index + 1];
      const right = this.#timers[2 * index + 2];
      const child = left && right && before(right, left) ? right : left;
      if (!child || before(last, child)) break;
      this.#timers[index] = child;
      index = 2 * index + (child === left ? 1 : 2);
    }
    this.#timers[index] = last;
  }
}
