import { Bus } from './bus.ts';
import type { EraseMessages, Eraser } from './features/operate/erase.ts';
import { RecordSet } from './features/record-set.ts';
import { type Middleware, middlewareSchema } from './model/middleware.ts';
import { checkName } from './model/names.ts';
import type { Retention } from './model/options.ts';
import { validate } from './model/validate.ts';
import { decodeBody, encodeBody } from './model/wire/body.ts';
import type { Runtime } from './ports/runtime.ts';
import { OpenTransaction } from './send/open-transaction.ts';

/**
 * For packages that build on a bus, such as sagas. With it they keep records that commit with a transaction, and wrap every
 * handler. Their timers are delayed messages: `tx.send` with `id` and `at` sets one, and `tx.cancel` clears it.
 */

export interface Extension {
  /** The bus's clock and randomness, which a test can replace. */
  readonly runtime: Runtime;
  readonly retention: Retention;
  /** One set of records, which the bus's replicas share. Its name follows the rules for a destination's. With `bus`, it is that bus's set. */
  records<T>(name: string, bus?: string): RecordSet<T>;
  /** Adds a middleware, inside the bus's own. Returns the function that takes it out. */
  use(middleware: Middleware): () => void;
  /** Has `bus.erase` reach the extension's records. A later eraser of the same name takes this one's place. */
  onErase(name: string, eraser: Eraser): void;
}

export function extend<Bodies, Db>(bus: Bus<Bodies, Db>): Extension {
  const host = Bus.hostOf(bus);
  const { runtime, retention, middleware } = host.context;
  return {
    runtime,
    retention,
    records: (name, owner = host.context.name) =>
      new RecordSet(host, checkName(owner, 'name of the bus'), checkName(name, 'name of the records')),
    onErase: (name, eraser) => void host.erasers.set(name, eraser),
    use: (added) => middleware.add(validate(middlewareSchema, added, 'use: the middleware')),
  };
}

/** A body as it would be sent now, which later changes to the original do not reach. It throws if that cannot be sent. */
export const copyBody = (body: unknown): unknown => decodeBody(encodeBody(body));

/** Returns the function that says whether a rollback to a savepoint has since undone this point of `tx`. */
export const watchUndo = (tx: object): (() => Promise<boolean>) => OpenTransaction.of(tx).draft.watchUndo();

/** Has each message of `tx` reach receivers as a transaction of its own. They still commit together. Call it before the first. */
export const sendSeparately = (tx: object): void => OpenTransaction.of(tx).draft.separate();

// Core's own rules for what users give it, so that an extension refuses the same things in the same words.
export { describeError } from './model/errors.ts';
export { labelSchema, nameSchema } from './model/names.ts';
export { countSchema, durationSchema } from './model/options.ts';
export { lookUpByType, matchesAny } from './model/patterns.ts';
export { validate } from './model/validate.ts';
export { sortedJson } from './model/wire/body.ts';
export type { EraseMessages, Eraser, RecordSet };
