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

const standardError: Logger = {
  warn: (_, message) => console.error(`txwire: ${message}`),
  error: (_, message) => console.error(`txwire: ${message}`),
};

/** The one channel for what happens in the background. A listener that throws harms nothing. */
export class Events {
  readonly #listeners = new Map<keyof BusEvents, Set<(event: never) => unknown>>();
  readonly #loggedAt = new Map<string, number>();
  readonly #observers: ((event: HeldEvent) => void)[] = [];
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
  alert<E extends keyof BusEvents>(name: E, event: BusEvents[E], message: string, topic = message): void {
    const logger = this.#logger ?? (this.#listeners.get(name)?.size ? undefined : standardError);
    if (logger)
      this.#log(logger, name === 'error' ? 'error' : 'warn', topic, name === 'error' ? { err: event } : event, message);
    this.emit(name, event);
  }

  /** For what is worth a line in the log, and is no failure. */
  warn(fields: object, message: string): void {
    this.#log(this.#logger ?? standardError, 'warn', message, fields, message);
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
