import type { Context } from '../context.ts';
import { TxwireError } from '../errors.ts';
import type { OnCommit } from '../outbox/scope.ts';
import { sum } from '../support/collections.ts';
import { withDeadline } from '../support/time.ts';
import { Front } from '../triggers/front.ts';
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

interface Running {
  readonly subscribers: Subscriber[];
  front?: Front;
}

/** The subscriptions of one bus. */
export class Subscriptions {
  readonly #context: Context;
  readonly #onCommit: OnCommit;
  readonly #running = new Set<Running>();
  #closed = false;

  constructor(context: Context, onCommit: OnCommit) {
    this.#context = context;
    this.#onCommit = onCommit;
  }

  /** With `behindTriggers`, it gives way to any triggers on its destination, and handles what they pass on. */
  async start(plan: Plan, behindTriggers = false): Promise<Subscription & Intake> {
    if (this.#closed) throw new TxwireError('CLOSED', 'The bus is closed.');
    this.#context.sessions.checkIsolation(plan.isolation);
    const running: Running = { subscribers: [] };
    let paused = false;
    const add = (added: Plan): Subscriber => {
      const subscriber = new Subscriber(this.#context, added, this.#onCommit);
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
      if (behindTriggers && plan.group === undefined && plan.source === 'broker')
        running.front = new Front(this.#context, main, add);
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

  /** Makes this bus's subscriptions follow a change to a destination's triggers now, not at the next poll. */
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
