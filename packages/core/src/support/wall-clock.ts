import type { Runtime } from '../ports/runtime.ts';

/** A stored time that is further ahead than replicas' clocks can differ was written before the clock was set back. */
export const SKEW_MS = 60_000;
const SMALLEST_STEP_MS = 1000;
const KEPT_SETTINGS = 32;

/**
 * Notices when the wall clock is set, by comparing it with the monotonic one. Stored times have to be on the wall clock,
 * since replicas share them, so those who read them ask here how far to trust it.
 */
export class WallClock {
  readonly #runtime: Runtime;
  /** How far the wall clock was ahead of the monotonic one before each step, and when that was. */
  readonly #earlier: { offsetMs: number; endedAt: number }[] = [];
  #offsetMs: number;
  #stepsBack = 0;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#offsetMs = runtime.now() - runtime.elapsed();
  }

  /** How much time it has skipped by stepping forward within the last `spanMs`. */
  skippedMs(spanMs: number): number {
    const since = this.look() - spanMs;
    const recent = this.#earlier.filter(({ endedAt }) => endedAt >= since);
    return Math.max(0, ...recent.map(({ offsetMs }) => this.#offsetMs - offsetMs));
  }

  /** The time for judging what is kept for `keptMs`. A step forward does not shorten that. */
  unhurried(keptMs: number): number {
    // Read first, so that a step in between can only make the answer earlier.
    const now = this.#runtime.now();
    return now - this.skippedMs(keptMs);
  }

  /** How far it was set back, until it has nearly caught up with the time at which that happened. */
  setBackMs(): number {
    const now = this.look() + this.#offsetMs;
    const ahead = this.#earlier.filter(({ offsetMs, endedAt }) => endedAt + offsetMs > now + SKEW_MS);
    return Math.max(0, ...ahead.map(({ offsetMs }) => offsetMs - this.#offsetMs));
  }

  /** Returns a function that says whether the clock has been set back since that function was last called. */
  watchSteps(): () => boolean {
    this.look();
    let seen = this.#stepsBack;
    return () => {
      this.look();
      const stepped = this.#stepsBack > seen;
      seen = this.#stepsBack;
      return stepped;
    };
  }

  /** Notes any step since the last look, and returns the monotonic time. */
  look(): number {
    const elapsed = this.#runtime.elapsed();
    const offsetMs = this.#runtime.now() - elapsed;
    if (Math.abs(offsetMs - this.#offsetMs) >= SMALLEST_STEP_MS) {
      if (offsetMs < this.#offsetMs) this.#stepsBack++;
      this.#earlier.push({ offsetMs: this.#offsetMs, endedAt: elapsed });
      if (this.#earlier.length > KEPT_SETTINGS) this.#earlier.shift();
    }
    this.#offsetMs = offsetMs;
    return elapsed;
  }
}
