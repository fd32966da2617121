import type { Context } from '../environment/context.ts';
import { TxwireError } from '../model/errors.ts';
import type { Outbox } from '../send/open-transaction.ts';
import { sum } from '../support/collections.ts';
import { withDeadline } from '../support/time.ts';
import type { ReceiveContext } from './context.ts';
import { type Received, SubscriptionControl } from './control.ts';
import type { ReceiveHooks } from './hooks.ts';
import { Replicas } from './replicas.ts';
import type { SubscriptionSettings } from './settings.ts';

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

/** `add` makes further subscriptions, which pause and close with the main one. */
export type PutInFront = (
  main: SubscriptionControl,
  add: (subscription: SubscriptionSettings) => SubscriptionControl,
) => Front | undefined;

interface Running {
  readonly controls: SubscriptionControl[];
  front?: Front | undefined;
}

/** The subscriptions of one bus. */
export class Subscriptions {
  readonly #context: ReceiveContext;
  readonly #running = new Set<Running>();
  #closed = false;

  constructor(context: Context, outbox: Outbox, hooks: ReceiveHooks) {
    this.#context = { ...context, outbox, hooks, replicas: new Replicas(context) };
  }

  async start(subscription: SubscriptionSettings, putInFront?: PutInFront): Promise<Subscription & Intake> {
    if (this.#closed) throw new TxwireError('CLOSED', 'The bus is closed.');
    this.#context.sessions.checkIsolation(subscription.isolation);
    const running: Running = { controls: [] };
    let paused = false;
    const add = (added: SubscriptionSettings): SubscriptionControl => {
      const control = new SubscriptionControl(this.#context, added);
      control.setPaused('user', paused);
      running.controls.push(control);
      return control;
    };
    const setPaused = async (value: boolean): Promise<void> => {
      this.#context.nesting.check(value ? 'pause' : 'resume');
      paused = value;
      for (const control of running.controls) control.setPaused('user', value);
      await Promise.all(running.controls.map((control) => control.apply()));
    };
    const close = ({ timeoutMs = CLOSE_TIMEOUT_MS } = {}): Promise<void> =>
      withDeadline(timeoutMs, this.#context.runtime, (deadline) => this.#close(running, deadline));
    const main = add(subscription);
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

  /** Looks for held rows that can run in a namespace. */
  wake(namespace: string): void {
    for (const control of this.#controls()) if (control.subscription.namespace === namespace) control.wake();
  }

  /** Makes a destination's fronts follow a change now, not at the next poll. */
  async refreshFronts(destination: string): Promise<void> {
    await Promise.all(
      [...this.#running]
        .filter(({ controls }) => controls[0]?.subscription.destination.name === destination)
        .map(({ front }) => front?.refresh()),
    );
  }

  inHand(destination: string, group: string | undefined): number {
    return sum(this.#controls(), ({ subscription, inHand }) =>
      subscription.destination.name === destination && subscription.group === group ? inHand : 0,
    );
  }

  /** Why any of them is not getting its work done. */
  problems(): string[] {
    return this.#controls().flatMap(({ subscription, problem }) =>
      problem ? `The subscription to "${subscription.destination.name}" is stuck. ${problem}` : [],
    );
  }

  /** By namespace. */
  destinations(): Map<string, string> {
    return new Map(this.#controls().map(({ subscription }) => [subscription.namespace, subscription.destination.name]));
  }

  async close(deadline: AbortSignal): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#running].map((running) => this.#close(running, deadline)));
    await this.#context.replicas.stop();
  }

  #controls(): SubscriptionControl[] {
    return [...this.#running].flatMap(({ controls }) => controls);
  }

  async #close(running: Running, deadline: AbortSignal): Promise<void> {
    await Promise.all([running.front?.stop(), ...running.controls.map((control) => control.close(deadline))]);
    this.#running.delete(running);
  }
}
