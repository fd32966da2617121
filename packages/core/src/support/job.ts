import type { Runtime } from '../ports/runtime.ts';
import { inCleanContext } from './clean-context.ts';
import { backoff } from './time.ts';

export interface JobContext {
  readonly runtime: Runtime;
  report(error: unknown): void;
}

/**
 * Background work that never overlaps itself. Wakes that come while it runs add up to one more run, which is how work
 * gets batched under load and stays prompt when idle. A run that throws is reported and tried again.
 */
export class Job {
  readonly #context: JobContext;
  readonly #work: () => Promise<unknown>;
  readonly #timers = new Map<number, () => void>();
  #running: Promise<void> | undefined;
  #wanted = false;
  #stopped = false;
  #failures = 0;
  #cancelRetry: (() => void) | undefined;
  #cancelGather: (() => void) | undefined;

  constructor(context: JobContext, work: () => Promise<unknown>) {
    this.#context = context;
    this.#work = work;
  }

  get running(): boolean {
    return this.#running !== undefined;
  }

  readonly wake = (): void => {
    this.#endGather();
    this.#wanted = true;
    if (!this.#stopped && !this.#cancelRetry) this.#running ??= inCleanContext(() => this.#run());
  };

  /** Wakes after the delay, unless such a wake is already on its way: all that comes until then shares one run. */
  gather(delayMs: number): void {
    if (this.#stopped) return;
    this.#cancelGather ??= this.#context.runtime.after(delayMs, this.wake);
  }

  /** With 0, wakes after the I/O that is ready now. */
  wakeIn(delayMs: number): void {
    const { runtime } = this.#context;
    const now = runtime.elapsed();
    // Nearby times share a timer, and the further off, the more of them.
    const grainMs = Math.max(5, 2 ** Math.floor(Math.log2(delayMs / 32)));
    const at = delayMs > 0 ? Math.ceil((now + delayMs) / grainMs) * grainMs : 0;
    if (this.#stopped || this.#timers.has(at)) return;
    const fire = (): void => {
      this.#timers.delete(at);
      this.wake();
    };
    // A timer can fire a millisecond before the clock agrees.
    this.#timers.set(at, runtime.after(at && at - now + 1, fire));
  }

  /** Runs now, and resolves once there is nothing more to do or a run has failed. */
  async drain(): Promise<void> {
    this.wake();
    await this.#running;
  }

  /** Resolves when the run in progress ends. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cancelRetry?.();
    this.#endGather();
    for (const cancel of this.#timers.values()) cancel();
    await this.#running;
  }

  #endGather(): void {
    this.#cancelGather?.();
    this.#cancelGather = undefined;
  }

  async #run(): Promise<void> {
    await undefined;
    try {
      while (this.#wanted && !this.#stopped) {
        this.#wanted = false;
        await this.#work();
        this.#failures = 0;
      }
    } catch (error) {
      if (!this.#stopped) this.#retry(error);
    }
    this.#running = undefined;
  }

  #retry(error: unknown): void {
    const { runtime } = this.#context;
    this.#context.report(error);
    this.#cancelRetry = runtime.after(backoff(++this.#failures, 50, 2000, runtime), () => {
      this.#cancelRetry = undefined;
      this.wake();
    });
  }
}
