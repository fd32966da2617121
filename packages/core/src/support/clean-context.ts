import { AsyncResource } from 'node:async_hooks';

const loading = new AsyncResource('txwire');

/**
 * Calls `work` in an async context that has nothing of its caller's, and that no later call will see. Background work is
 * set off by whichever request happens to wake it, and must not run as that request.
 */
export function inCleanContext<T>(work: () => T): T {
  return loading.runInAsyncScope(inOwnContext<T>, undefined, work);
}

/** Calls `work` in a copy of the caller's context, since `enterWith` changes the current one for good. */
export function inOwnContext<T>(work: () => T): T {
  return new AsyncResource('txwire').runInAsyncScope(work);
}
