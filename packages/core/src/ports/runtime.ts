import { randomUUID } from 'node:crypto';

/** All the time and randomness that core uses, so that a test can supply its own. */
export interface Runtime {
  /** Whole milliseconds since 1970, for times that are stored or sent. It can step either way. */
  now(): number;
  /** Whole milliseconds since some start, for deadlines and durations in this process. It never steps. */
  elapsed(): number;
  /** Calls back once, and returns a way to cancel. A delay of 0 means after the I/O that is ready now. */
  after(delayMs: number, callback: () => void): () => void;
  /** From 0 up to, but not including, 1. */
  random(): number;
  /** A random (version 4) UUID. */
  uuid(): string;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemRuntime: Runtime = {
  now: () => Date.now(),
  elapsed: () => Math.floor(performance.now()),
  random: Math.random,
  uuid: randomUUID,
  after(delayMs, callback) {
    if (delayMs <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(callback, Math.min(delayMs, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

const latest = new WeakMap<Runtime, { time: number; prefix: string; count: number }>();

/** A version 7 UUID. One process's ids sort as they were made, which keeps held rows in order and indexes compact. */
export function newId(runtime: Runtime): string {
  const time = runtime.now();
  let last = latest.get(runtime);
  if (last?.time !== time) {
    const hex = time.toString(16).padStart(12, '0');
    last = { time, prefix: `${hex.slice(0, 8)}-${hex.slice(8)}-`, count: 0 };
    latest.set(runtime, last);
  }
  return last.prefix + (0x7000 + Math.min(last.count++, 0xfff)).toString(16) + runtime.uuid().slice(18);
}

let lastRead = { prefix: '00000000-0000', time: 0 };

/** When an id from `newId` was made. */
export function timeOf(id: string): number | undefined {
  if (id.length !== 36 || id[14] !== '7') return undefined;
  // Ids come in runs of one millisecond.
  if (!id.startsWith(lastRead.prefix))
    lastRead = { prefix: id.slice(0, 13), time: Number(`0x${id.slice(0, 8)}${id.slice(9, 13)}`) };
  return Number.isNaN(lastRead.time) ? undefined : lastRead.time;
}
