import { inspect } from 'node:util';
import { describeError, refuseUnknown, sleep, within } from '@txwire/core/adapter';

export interface UntilOptions {
  /** Default 20,000. */
  readonly timeoutMs?: number;
  /** The longest pause between two looks. Default 25. */
  readonly intervalMs?: number;
  /** What is awaited, for the error. A function is called when the time runs out. Default: the condition's source. */
  readonly what?: string | (() => string);
}

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/**
 * Resolves to the condition's first truthy value. A condition that throws is tried again, and its last error is the
 * cause of the timeout. One that never settles times out too.
 */
export async function until<T>(condition: () => T | Promise<T>, options: UntilOptions = {}): Promise<Truthy<T>> {
  refuseUnknown(options, ['timeoutMs', 'intervalMs', 'what'], 'until()');
  const { timeoutMs = 20_000, intervalMs = 25, what = String(condition) } = options;
  let late = false;
  let last: { value: unknown } | { cause: unknown } | undefined;

  async function poll(): Promise<Truthy<T> | undefined> {
    for (let pauseMs = 1; !late; pauseMs *= 2) {
      try {
        const value = await condition();
        if (value) return value as Truthy<T>;
        last = { value };
      } catch (cause) {
        last = { cause };
      }
      await sleep(Math.min(pauseMs, intervalMs));
    }
    return undefined;
  }

  const value = await within(timeoutMs, poll(), () => undefined);
  if (value) return value;
  late = true;
  const waited = `Waited ${timeoutMs} ms for ${typeof what === 'string' ? what : what()}`;
  if (!last) throw new Error(`${waited}; the condition never answered`);
  if ('cause' in last) throw new Error(`${waited}; last error: ${describeError(last.cause)}`, last);
  throw new Error(last.value === false ? waited : `${waited}; last value: ${inspect(last.value)}`);
}
