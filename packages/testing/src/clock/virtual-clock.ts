import { setImmediate as drainMicrotasks } from 'node:timers/promises';
import { type Runtime, refuseUnknown, TxwireError } from '@txwire/core/adapter';
import { type Seed, seededRandom } from '../seeded-random.ts';
import { type Timer, TimerHeap } from './timer-heap.ts';

export interface VirtualClockOptions {
  /** Decides every `random()` and `uuid()`. Default 1. */
  readonly seed?: Seed;
  /** What `now()` says at first. Default: the start of 2030. */
  readonly startMs?: number;
}

export interface RunOptions {
  /** The most virtual time that may pass. Default one hour. */
  readonly limitMs?: number;
}

/**
 * A `Runtime` whose time moves only when told to. Timers fire one at a time, and all that one sets off through promises
 * ends before the next fires. It does not wait for real I/O, so use it with the memory broker and store.
 */
export interface VirtualClock extends Runtime {
  /** How many timers are set. */
  readonly timers: number;
  /** Moves time on by exactly this much, firing the timers on the way. */
  advance(ms: number): Promise<void>;
  /** Sets `now()` forward or back by this much, as when a machine's clock is corrected. Timers do not notice. */
  step(ms: number): void;
  /** Fires timers until the promise settles, and settles as it does. Rejects if it is stuck, or the limit passes. */
  run<T>(work: Promise<T> | (() => Promise<T>), options?: RunOptions): Promise<T>;
  /** Fires timers until the condition holds. Rejects if the timers run out, or the limit passes. */
  runUntil(condition: () => boolean, options?: RunOptions): Promise<void>;
}

const MOST_TIMERS_AT_ONE_INSTANT = 1_000_000;

export function virtualClock(options: VirtualClockOptions = {}): VirtualClock {
  refuseUnknown(options, ['seed', 'startMs'], 'virtualClock()');
  const { seed = 1, startMs = Date.UTC(2030, 0) } = options;
  const heap = new TimerHeap();
  let nowMs = wholeMs(startMs, 'virtualClock(): "startMs"');
  let steppedMs = 0;
  let everSet = 0;
  let pending = 0;
  let firedThisInstant = 0;

  const failure = (problem: string) => new Error(`${problem} (seed ${seed}, ${nowMs - startMs} virtual ms in)`);

  function retire(timer: Timer): void {
    if (timer.callback) pending--;
    timer.callback = undefined;
  }

  function moveTo(ms: number): void {
    if (ms <= nowMs) return;
    nowMs = ms;
    firedThisInstant = 0;
  }

  /** Resolves to whether `done` came to hold before the timers due by `endMs` ran out. */
  async function fireUntil(endMs: number, done: () => boolean): Promise<boolean> {
    for (await drainMicrotasks(); !done(); await drainMicrotasks()) {
      const timer = heap.earliest();
      if (!timer || timer.dueMs > endMs) return false;
      moveTo(timer.dueMs);
      if (++firedThisInstant > MOST_TIMERS_AT_ONE_INSTANT)
        throw failure('Timers with no delay keep setting each other');
      const { callback } = timer;
      retire(timer);
      callback?.();
    }
    return true;
  }

  async function runUntil(condition: () => boolean, options: RunOptions = {}): Promise<void> {
    refuseUnknown(options, ['limitMs'], 'clock.run()');
    const { limitMs = 3_600_000 } = options;
    if (await fireUntil(nowMs + wholeMs(limitMs, 'clock.run(): "limitMs"'), condition)) return;
    throw failure(
      pending > 0 ? `Still waiting after ${limitMs} virtual ms` : 'Stuck: still waiting, and no timer is set',
    );
  }

  return {
    ...seededRandom(seed),
    now: () => nowMs + steppedMs,
    elapsed: () => nowMs - startMs,
    step(ms) {
      steppedMs += ms;
    },
    get timers() {
      return pending;
    },
    after(delayMs, callback) {
      const timer = { dueMs: nowMs + (delayMs > 0 ? Math.ceil(delayMs) : 0), order: everSet++, callback };
      heap.add(timer);
      pending++;
      return () => retire(timer);
    },
    async advance(ms) {
      const endMs = nowMs + wholeMs(ms, 'clock.advance(): the time');
      await fireUntil(endMs, () => false);
      moveTo(endMs);
    },
    async run(work, options) {
      const promise = typeof work === 'function' ? work() : work;
      let settled = false;
      const finish = (): void => {
        settled = true;
      };
      promise.then(finish, finish);
      await runUntil(() => settled, options);
      return promise;
    },
    runUntil,
  };
}

function wholeMs(ms: number, what: string): number {
  if (Number.isSafeInteger(ms) && ms >= 0) return ms;
  throw new TxwireError('INVALID_OPTION', `${what} must be a whole number of milliseconds, 0 or more`);
}
