import { once, setMaxListeners } from 'node:events';
import { type Runtime, systemRuntime } from '../ports/runtime.ts';

/** Resolves after the delay, or as soon as `signal` aborts. */
export function sleep(delayMs: number, signal?: AbortSignal, runtime: Runtime = systemRuntime): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = (): void => {
      cancel();
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const cancel = runtime.after(delayMs, finish);
    signal?.addEventListener('abort', finish);
  });
}

/** Settles as `work` does, or as `late` does if the time runs out first. */
export function within<T, L>(
  timeoutMs: number,
  work: Promise<T>,
  late: () => L,
  runtime: Runtime = systemRuntime,
): Promise<T | L> {
  return new Promise((resolve, reject) => {
    const cancel = runtime.after(timeoutMs, () => Promise.resolve().then(late).then(resolve, reject));
    work.then(resolve, reject).then(cancel);
  });
}

/** The wait after so many failures in a row. It doubles up to `maxMs`, less up to a quarter of jitter. */
export function backoff(failures: number, baseMs: number, maxMs: number, runtime: Runtime = systemRuntime): number {
  return Math.ceil(Math.min(maxMs, baseMs * 2 ** Math.min(failures - 1, 40)) * (1 - runtime.random() / 4));
}

/** The wait before a transaction that lost a race runs again. It is wholly random, so that rivals do not meet again. */
export function raceDelayMs(races: number, runtime: Runtime): number {
  return Math.ceil(runtime.random() * Math.min(200, 2 ** races));
}

export function aborted(signal: AbortSignal): Promise<unknown> {
  return signal.aborted ? Promise.resolve() : once(signal, 'abort');
}

/** Runs `work` with a signal that aborts when the time is up. */
export async function withDeadline<T>(
  timeoutMs: number,
  runtime: Runtime,
  work: (deadline: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = new AbortController();
  setMaxListeners(0, deadline.signal);
  const cancel = runtime.after(timeoutMs, () => deadline.abort());
  try {
    return await work(deadline.signal);
  } finally {
    cancel();
  }
}
