import { systemRuntime } from '../ports/runtime.ts';

/** Wakes one loop. A ring that nobody waits for is forgotten, so the loop must check its state before it waits. */
export class Bell {
  #wake: (() => void) | undefined;

  async wait(timeoutMs?: number): Promise<void> {
    const cancel = timeoutMs === undefined ? undefined : systemRuntime.after(timeoutMs, () => this.ring());
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    cancel?.();
  }

  ring(): void {
    this.#wake?.();
    this.#wake = undefined;
  }
}
