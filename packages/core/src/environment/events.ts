import { detailsOf } from '../model/error-detail.ts';
import { asError, describeError } from '../model/errors.ts';
import type { Logger } from '../model/options.ts';
import type { HeldReason } from '../model/reasons.ts';
import type { Runtime } from '../ports/runtime.ts';
import { inCleanContext } from '../support/clean-context.ts';

export interface TransactionEvent {
  readonly destination: string;
  readonly group: string | undefined;
  readonly sender: string | undefined;
  readonly transaction: string;
}

export interface HeldEvent extends TransactionEvent {
  /** For `held.get`, `held.retry` and `held.discard`. */
  readonly id: string;
  readonly reason: HeldReason;
  readonly error: string | undefined;
}

/** Numbers that a subscription should have had by now. The sender can pass this to `resend`. */
export interface Gap {
  readonly destination: string;
  readonly group: string | undefined;
  readonly sender: string;
  readonly stream: string;
  readonly missing: readonly { readonly from: number; readonly to: number }[];
}

export interface BusEvents {
  /** A background failure. txwire goes on, and tries again. */
  error: Error;
  held: HeldEvent;
  gap: Gap;
  /** Another worker has this transaction open. This copy is held, and checked again. */
  busy: TransactionEvent;
  duplicate: TransactionEvent;
}

const REPEAT_MS = 10_000;

const MOST_THROWN = 1000;

/** Unlike the error as Node would print it, this has no credentials, and none of the properties in which drivers put rows. */
const traceOf = (thrown: unknown): string =>
  detailsOf(thrown)
    .flatMap(({ name, message, stack }, index) => [
      ...(index > 0 ? [`\n  Caused by ${name}: ${message}`] : []),
      ...(stack?.split('\n').map((frame) => `\n    ${frame}`) ?? []),
    ])
    .join('');

const standardError: Logger = {
  warn: (fields, message) => console.error(`txwire: ${message}${'err' in fields ? traceOf(fields.err) : ''}`),
  error: (_, message) => console.error(`txwire: ${message}`),
};

/** The one channel for what happens in the background. A listener that throws harms nothing. */
export class Events {
  readonly #listeners = new Map<keyof BusEvents, Set<(event: never) => unknown>>();
  readonly #loggedAt = new Map<string, number>();
  readonly #observers: ((event: HeldEvent) => void)[] = [];
  readonly #thrown = new Map<string, unknown>();
  readonly #logger: Logger | undefined;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, logger: Logger | undefined) {
    this.#runtime = runtime;
    this.#logger = logger;
  }

  on<E extends keyof BusEvents>(name: E, listener: (event: BusEvents[E]) => unknown): void {
    this.#listeners.set(name, new Set(this.#listeners.get(name)).add(listener));
  }

  off<E extends keyof BusEvents>(name: E, listener: (event: BusEvents[E]) => unknown): void {
    this.#listeners.get(name)?.delete(listener);
  }

  /** For core's own parts. Unlike a listener, an observer does not take the place of the log. */
  observeHeld(observer: (event: HeldEvent) => void): void {
    this.#observers.push(observer);
  }

  emit<E extends keyof BusEvents>(name: E, event: BusEvents[E]): void {
    if (name === 'held') for (const observer of this.#observers) observer(event as HeldEvent);
    for (const listener of this.#listeners.get(name) ?? []) {
      inCleanContext(async () => listener(event as never)).catch((error) => {
        const message = `A listener for "${name}" threw: ${describeError(error)}`;
        this.#log(this.#logger ?? standardError, 'error', message, { err: error }, message);
      });
    }
  }

  /** Emits what someone must look at, and logs it too. `topic` keeps a flood of the same thing to a line every 10 s. */
  alert<E extends keyof BusEvents>(
    name: E,
    event: BusEvents[E],
    message: string,
    topic = message,
    err: unknown = undefined,
  ): void {
    const logger = this.#logger ?? (this.#listeners.get(name)?.size ? undefined : standardError);
    const fields = name === 'error' ? { err: event } : err === undefined ? event : { ...event, err };
    if (logger) this.#log(logger, name === 'error' ? 'error' : 'warn', topic, fields, message);
    this.emit(name, event);
  }

  /** For what is worth a line in the log, and is no failure. */
  warn(fields: object, message: string): void {
    this.#log(this.#logger ?? standardError, 'warn', message, fields, message);
  }

  /** Keeps what a handler threw until its transaction is held, so that the logger gets the error itself. */
  keepThrown(namespace: string, transaction: string, thrown: unknown): void {
    this.#thrown.set(`${namespace}\n${transaction}`, thrown);
    if (this.#thrown.size > MOST_THROWN) this.#thrown.delete(this.#thrown.keys().next().value as string);
  }

  takeThrown(namespace: string, transaction: string): unknown {
    const key = `${namespace}\n${transaction}`;
    const thrown = this.#thrown.get(key);
    this.#thrown.delete(key);
    return thrown;
  }

  readonly report = (thrown: unknown): void => {
    this.alert('error', asError(thrown), describeError(thrown));
  };

  #log(logger: Logger, level: keyof Logger, topic: string, fields: object, message: string): void {
    const now = this.#runtime.elapsed();
    if (now < (this.#loggedAt.get(topic) ?? Number.NEGATIVE_INFINITY) + REPEAT_MS) return;
    if (this.#loggedAt.size >= 1000) this.#loggedAt.clear();
    this.#loggedAt.set(topic, now);
    logger[level](fields, message);
  }
}
