import * as v from 'valibot';
import { TxwireError } from './errors.ts';
import type { Message, Tx } from './message.ts';
import type { SendOptions } from './options.ts';

/** A message on its way into the outbox. A middleware may change any of it, or pass another to `next`. */
export interface OutgoingMessage extends SendOptions {
  destination: string;
  body: unknown;
  headers: Record<string, string>;
}

/** Runs around sending and handling. The first in a list is outermost. */
// biome-ignore lint/suspicious/noExplicitAny: one middleware serves buses of any bodies and stores.
export interface Middleware<T = Tx<any, any>> {
  /** Runs inside the call that sends, in its async context. It must call `next` or throw before it returns or awaits. */
  send?(message: OutgoingMessage, next: (message?: OutgoingMessage) => void): unknown;
  /**
   * Runs around each call of a handler, inside its transaction. For a call with several messages, `message` is the first, with
   * only the headers that all of them share. If it does not call `next`, a lone message counts as handled, and several fail. It can replace the handler's error, and cannot swallow it.
   */
  handle?(message: Message, tx: T, next: () => Promise<unknown>): unknown;
}

/** A bus's middleware. */
export class MiddlewareChain {
  #senders: Middleware[] = [];
  #handlers: Middleware[] = [];
  readonly #report: (error: unknown) => void;

  constructor(report: (error: unknown) => void) {
    this.#report = report;
  }

  get wrapsSends(): boolean {
    return this.#senders.length > 0;
  }

  get wrapsHandlers(): boolean {
    return this.#handlers.length > 0;
  }

  /** Adds one, inside those that are there. Returns the function that takes it out. */
  add(middleware: Middleware): () => void {
    if (middleware.send) this.#senders = [...this.#senders, middleware];
    if (middleware.handle) this.#handlers = [...this.#handlers, middleware];
    return () => {
      this.#senders = this.#senders.filter((each) => each !== middleware);
      this.#handlers = this.#handlers.filter((each) => each !== middleware);
    };
  }

  send(message: OutgoingMessage, last: (message: OutgoingMessage) => void, [first, ...rest] = this.#senders): void {
    if (!first) {
      last(message);
      return;
    }
    let state: 'waiting' | 'sent' | 'late' | { error: unknown } = 'waiting';
    const next = (changed = message): void => {
      if (state === 'late') return;
      try {
        this.send(changed, last, rest);
        if (state === 'waiting') state = 'sent';
      } catch (error) {
        state = { error };
        throw error;
      }
    };
    // An async middleware turns what `next` threw into a rejection, so that is thrown again below.
    const returned = Promise.resolve(first.send?.(message, next));
    const outcome = state as typeof state | 'sent' | { error: unknown };
    returned.catch((error) => typeof outcome === 'object' || this.#report(error));
    state = 'late';
    if (typeof outcome === 'object') throw outcome.error;
    if (outcome === 'waiting')
      throw new TxwireError(
        'INVALID_OPTION',
        "A middleware's send must call next, or throw, before it returns or awaits.",
      );
  }

  async handle<T>(
    messages: readonly Message[],
    tx: Tx,
    handler: () => T,
    [first, ...rest] = this.#handlers,
  ): Promise<Awaited<T>> {
    if (!first) return await handler();
    let running: Promise<unknown> | undefined;
    const next = (): Promise<unknown> => {
      running ??= this.handle(messages, tx, handler, rest);
      running.catch(() => undefined);
      return running;
    };
    const own = await first.handle?.(standInFor(messages), tx, next);
    if (!running && messages.length > 1)
      throw new TxwireError(
        'INVALID_OPTION',
        `A middleware saw the first of ${messages.length} messages and did not call next, which would drop them all.`,
      );
    // Awaited here too, or a middleware that forgot to would commit half of the handler's work.
    return (running ? await running : own) as Awaited<T>;
  }
}

/** One message's tenant, say, must not be taken for that of the others. */
function standInFor(messages: readonly Message[]): Message {
  const first = messages[0] as Message;
  if (messages.length === 1) return first;
  const all = Object.entries(first.headers);
  const shared = all.filter(([name, value]) => messages.every(({ headers }) => headers[name] === value));
  return shared.length === all.length ? first : { ...first, headers: Object.fromEntries(shared) };
}

export const middlewareSchema = v.custom<Middleware>((given) => {
  const hooks = [Object(given).send, Object(given).handle].filter((hook) => hook !== undefined);
  return hooks.length > 0 && hooks.every((hook) => typeof hook === 'function');
}, 'must be an object with a send or a handle function');
