import type { Context } from '../environment/context.ts';
import { TxwireError } from '../model/errors.ts';
import type { Outbox } from '../send/scope.ts';
import { sum } from '../support/collections.ts';
import { withDeadline } from '../support/time.ts';
import { type Received, Subscriber } from './subscription.ts';
import type { Plan } from './work.ts';

export interface Subscription {
  /** Resolves when the running handlers have finished, so a handler must not await it. Messages wait until `resume`. */
  pause(): Promise<void>;
  resume(): Promise<void>;
  /** Lets running handlers finish, for up to `timeoutMs` (default 10 s). The queue and what is held stay. */
  close(options?: { timeoutMs?: number }): Promise<void>;
}

/** A subscription that the app's own consumer feeds. */
export interface Intake {
  /** Resolves once the message is durably handled or held, and may be acknowledged. Rejects with `CLOSED` if not. */
  accept(received: Received): Promise<void>;
  close(options?: { timeoutMs?: number }): Promise<void>;
}

export const CLOSE_TIMEOUT_MS = 10_000;

/** The hook for what stands in front of a subscription, and decides when it reads the broker. */
export interface Front {
  /** Starts or pauses the subscription, as things now stand. */
  refresh(): Promise<void>;
  stop(): Promise<void>;
}

/** `add` makes further subscribers, which pause and close with the main one. */
export type PutInFront = (main: Subscriber, add: (plan: Plan) => Subscriber) => Front | undefined;

interface Running {
  readonly subscribers: Subscriber[];
  front?: Front | undefined;
}

/** The subscriptions of one bus. */
export class Subscriptions {
  readonly #context: Context;
  readonly #outbox: Outbox;
  readonly #running = new Set<Running>();
  #closed = false;

  constructor(context: Context, outbox: Outbox) {
    this.#context = context;
    this.#outbox = outbox;
  }

  async start(plan: Plan, putInFront?: PutInFront): Promise<Subscription & Intake> {
    if (this.#closed) throw new TxwireError('CLOSED', 'The bus is closed.');
    this.#context.sessions.checkIsolation(plan.isolation);
    const running: Running = { subscribers: [] };
    let paused = false;
    const add = (added: Plan): Subscriber => {
      const subscriber = new Subscriber(this.#context, this.#outbox, added);
      subscriber.setPaused('user', paused);
      running.subscribers.push(subscriber);
      return subscriber;
    };
    const setPaused = async (value: boolean): Promise<void> => {
      this.#context.nesting.check(value ? 'pause' : 'resume');
      paused = value;
      for (const subscriber of running.subscribers) subscriber.setPaused('user', value);
      await Promise.all(running.subscribers.map((subscriber) => subscriber.apply()));
    };
    const close = ({ timeoutMs = CLOSE_TIMEOUT_MS } = {}): Promise<void> =>
      withDeadline(timeoutMs, this.#context.runtime, (deadline) => this.#close(running, deadline));
    const main = add(plan);
    this.#running.add(running);
    try {
      running.front = putInFront?.(main, add);
      await (running.front ? running.front.refresh() : main.apply());
    } catch (error) {
      await close();
      throw error;
    }
    return {
      pause: () => setPaused(true),
      resume: () => setPaused(false),
      close,
      accept: (received) => main.accept(received),
    };
  }

  /** Looks for held rows that can run in a scope. */
  wake(scope: string): void {
    for (const subscriber of this.#subscribers()) if (subscriber.plan.scope === scope) subscriber.wake();
  }

  /** Makes a destination's fronts follow a change now, not at the next poll. */
  async refreshFronts(destination: string): Promise<void> {
    await Promise.all(
      [...this.#running]
        .filter(({ subscribers }) => subscribers[0]?.plan.destination.name === destination)
        .map(({ front }) => front?.refresh()),
    );
  }

  inHand(destination: string, group: string | undefined): number {
    return sum(this.#subscribers(), ({ plan, inHand }) =>
      plan.destination.name === destination && plan.group === group ? inHand : 0,
    );
  }

  /** Why any of them is not getting its work done. */
  problems(): string[] {
    return this.#subscribers().flatMap(({ plan, problem }) =>
      problem ? `The subscription to "${plan.destination.name}" is stuck. ${problem}` : [],
    );
  }

  scopes(): string[] {
    return this.#subscribers().map(({ plan }) => plan.scope);
  }

  async close(deadline: AbortSignal): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#running].map((running) => this.#close(running, deadline)));
  }

  #subscribers(): Subscriber[] {
    return [...this.#running].flatMap(({ subscribers }) => subscribers);
  }

  async #close(running: Running, deadline: AbortSignal): Promise<void> {
    await Promise.all([running.front?.stop(), ...running.subscribers.map((subscriber) => subscriber.close(deadline))]);
    this.#running.delete(running);
  }
}
