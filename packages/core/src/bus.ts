import * as v from 'valibot';
import type { Engine } from './engine.ts';
import type { BusEvents } from './environment/events.ts';
import { traceTransaction } from './environment/telemetry.ts';
import type { Host } from './features/host.ts';
import { type Blocked, blockedKeys } from './features/operate/blocked.ts';
import { type DelayedFilter, type DelayedMessage, listDelayed } from './features/operate/delayed.ts';
import { type EraseOptions, erase } from './features/operate/erase.ts';
import type { Erased } from './features/operate/erasure.ts';
import { flush } from './features/operate/flush.ts';
import { checkHealth, type Diagnosis, diagnose, type Health } from './features/operate/health.ts';
import type { Held } from './features/operate/held.ts';
import { type MetricsOptions, metrics } from './features/operate/metrics.ts';
import { type ResendOptions, resend } from './features/operate/resend.ts';
import { type Roster, readRoster } from './features/operate/roster.ts';
import type { Stats } from './features/operate/stats.ts';
import { type TailedMessage, type TailOptions, tail } from './features/operate/tail.ts';
import { type Trace, traceMessage } from './features/operate/trace.ts';
import { forgetGroup } from './features/repair/records.ts';
import type { RequestOptions } from './features/requests/caller.ts';
import type { OnceOptions } from './features/requests/once.ts';
import { type OutsideProcessor, outside, outsideSchema } from './features/requests/outside.ts';
import { type LateAnswer, respond } from './features/requests/respond.ts';
import { inTransaction, Server } from './features/requests/server.ts';
import type { RequestStatus } from './features/requests/status.ts';
import { endingRequests } from './features/requests/unserved.ts';
import { Schedules } from './features/schedules/schedules.ts';
import { behindTriggers } from './features/triggers/front.ts';
import { Triggers } from './features/triggers/triggers.ts';
import type { BodyOf, BodyOfType, MessageOf, TypeName } from './model/by-type.ts';
import type { Message, MessageStream, Name, Tx } from './model/message.ts';
import { namespaces } from './model/names.ts';
import {
  type BatchOptions,
  countSchema,
  type SendOptions,
  type SubscribeOptions,
  subscribeSchema,
  type TransactionOptions,
  transactionSchema,
} from './model/options.ts';
import { patternSchema } from './model/patterns.ts';
import { requireFunction, validate } from './model/validate.ts';
import type { Processor } from './receive/context.ts';
import { disown, own } from './receive/owners.ts';
import { allMessages, eachMessage, eachMessageByType, streamedMessages } from './receive/processors.ts';
import { DEFAULT_BATCH_SIZE, type Form, type Settings, subscriptionOf } from './receive/settings.ts';
import { CLOSE_TIMEOUT_MS, type Intake, type Subscription } from './receive/subscriptions.ts';
import { declarationOf } from './receive/types/takers.ts';
import { forgetTypes } from './receive/types/type-record.ts';

export type Handler<Input, Bodies = Record<string, unknown>, Db = unknown> = (
  input: Input,
  tx: Tx<Bodies, Db>,
) => unknown;

/** A handler for each type or pattern. A message goes to the one for its own type, or else to the first pattern that it fits. */
export type Handlers<Patterns extends string, Body, Bodies = Record<string, unknown>, Db = unknown> = {
  readonly [Pattern in Patterns]: Handler<MessageOf<Body, Pattern>, Bodies, Db>;
};

type Options<Body, Bodies, Db> = SubscribeOptions<MessageOf<Body>, Tx<Bodies, Db>>;

const transactionsSchema = v.strictObject({ ...subscribeSchema.entries, stream: v.optional(v.boolean()) });
const batchesSchema = v.strictObject({
  ...subscribeSchema.entries,
  batchSize: v.optional(v.pipe(countSchema, v.maxValue(100_000)), DEFAULT_BATCH_SIZE),
});
const handlersSchema = v.pipe(v.record(patternSchema, v.function()), v.minEntries(1, 'must have a type'));
const serveSchema = v.omit(subscribeSchema, ['group', 'partial', 'types', 'onFailure']);
const closeSchema = v.strictObject({
  timeoutMs: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(2 ** 30)), CLOSE_TIMEOUT_MS),
});

// biome-ignore lint/suspicious/noExplicitAny: the same defaults as txwire().
export class Bus<Bodies = Record<string, any>, Db = any> {
  readonly name: string;
  readonly held: Held;
  readonly triggers: Triggers<Tx<Bodies, Db>>;
  readonly requests: {
    /** What this bus knows of a request, as its caller or as its server. */
    status(id: string, destination?: Name<Bodies>): Promise<RequestStatus>;
    /** Gives an outside processor's late answer. Resolves once that is durable: to false if the request has another response. */
    respond(destination: Name<Bodies>, id: string, outcome: LateAnswer): Promise<boolean>;
  };
  readonly delayed: { list(filter?: DelayedFilter): Promise<DelayedMessage[]> };
  readonly schedules: Schedules<Bodies>;
  readonly #engine: Engine;

  /** @internal Use `txwire()`. */
  constructor(engine: Engine) {
    this.#engine = engine;
    this.name = engine.context.name;
    this.held = engine.held;
    this.triggers = new Triggers(engine);
    this.schedules = new Schedules(engine, engine.ticker);
    this.delayed = { list: (filter = {}) => engine.track('delayed.list', () => listDelayed(engine.context, filter)) };
    this.requests = {
      status: (id, destination) => engine.track('requests.status', () => engine.caller.status(id, destination)),
      respond: (...what) => engine.track('requests.respond', () => respond(engine.context, engine.held, ...what)),
    };
  }

  /** @internal For `extend`. */
  static hostOf<Bodies, Db>(bus: Bus<Bodies, Db>): Host {
    return bus.#engine;
  }

  /**
   * Commits the callback's writes and messages together, or neither if it throws. After `COMMIT_UNKNOWN` it is not known
   * which, though it is still one or the other.
   */
  async transaction<T>(work: (tx: Tx<Bodies, Db>) => T, options?: TransactionOptions): Promise<Awaited<T>> {
    requireFunction(work, 'transaction');
    const settings = options === undefined ? {} : validate(transactionSchema, options, 'transaction');
    return this.#engine.track('transaction', () =>
      traceTransaction(() => this.#engine.sender.transaction(work as (tx: Tx) => T, settings)),
    );
  }

  /** A transaction of one message. Resolves to its id once it is durable in the outbox. */
  send<D extends Name<Bodies>, Type extends TypeName<Bodies[D]>>(
    destination: D,
    body: BodyOfType<Bodies[D], NoInfer<Type>>,
    options: SendOptions & { type: Type },
  ): Promise<string>;
  send<D extends Name<Bodies>>(destination: D, body: Bodies[D], options?: SendOptions): Promise<string>;
  send(destination: string, body: unknown, options?: SendOptions): Promise<string> {
    return this.#engine.track('send', () => this.#engine.sender.send(destination, body, options));
  }

  /** Sends inside a transaction that the app or its ORM opened. Await this before that transaction commits. */
  async join<Handle, T>(handle: Handle, work: (tx: Tx<Bodies, Handle>) => T): Promise<Awaited<T>> {
    requireFunction(work, 'join');
    return this.#engine.track('join', () =>
      traceTransaction(() => this.#engine.sender.join(handle, work as (tx: Tx) => T)),
    );
  }

  /** Calls the handler for each message. The calls for one sender transaction come in order, and commit as one. */
  subscribe<D extends Name<Bodies>>(
    destination: D,
    handler: Handler<MessageOf<Bodies[D]>, Bodies, Db>,
    options?: Options<Bodies[D], Bodies, Db>,
  ): Promise<Subscription>;
  /** The same, by type. A type that no replica has a handler for is held as `unhandled`. */
  subscribe<D extends Name<Bodies>, Patterns extends string>(
    destination: D,
    handlers: Handlers<Patterns, Bodies[D], Bodies, Db>,
    options?: Omit<Options<Bodies[D], Bodies, Db>, 'types'>,
  ): Promise<Subscription>;
  /** For code that is generic in `Bodies`. */
  subscribe<D extends Name<Bodies>>(
    destination: D,
    handler: Handler<Message<Bodies[D]>, Bodies, Db>,
    options?: SubscribeOptions,
  ): Promise<Subscription>;
  subscribe(destination: string, handler: unknown, options: object = {}): Promise<Subscription> {
    return this.#subscribeEach('subscribe', destination, handler, options, 'broker');
  }

  /** Calls the handler once for each sender transaction. With `stream`, its messages are read as the handler takes them. */
  subscribeTransactions<D extends Name<Bodies>>(
    destination: D,
    handler: Handler<MessageStream<BodyOf<Bodies[D]>>, Bodies, Db>,
    options: Options<Bodies[D], Bodies, Db> & { stream: true },
  ): Promise<Subscription>;
  subscribeTransactions<D extends Name<Bodies>>(
    destination: D,
    handler: Handler<MessageOf<Bodies[D]>[], Bodies, Db>,
    options?: Options<Bodies[D], Bodies, Db> & { stream?: false },
  ): Promise<Subscription>;
  async subscribeTransactions(
    destination: string,
    handler: Handler<never, Bodies, Db>,
    options: object = {},
  ): Promise<Subscription> {
    requireFunction(handler, 'subscribeTransactions');
    const { stream, ...settings } = validate(transactionsSchema, options, 'subscribeTransactions');
    return this.#subscribe(
      destination,
      (stream ? streamedMessages : allMessages)(handler as Handler<unknown>),
      settings,
    );
  }

  /** Calls the handler with many whole transactions. If a call fails, they run again one by one, so outside calls can repeat. */
  async subscribeBatches<D extends Name<Bodies>>(
    destination: D,
    handler: Handler<MessageOf<Bodies[D]>[], Bodies, Db>,
    options: BatchOptions<MessageOf<Bodies[D]>, Tx<Bodies, Db>> = {},
  ): Promise<Subscription> {
    requireFunction(handler, 'subscribeBatches');
    const { batchSize, ...settings } = validate(batchesSchema, options, 'subscribeBatches');
    return this.#subscribe(destination, allMessages(handler as Handler<Message[]>), settings, { batchSize });
  }

  /** Like `subscribe`, for messages that the app's own consumer reads. The adapters' wrappers are built on it. */
  intake<D extends Name<Bodies>>(
    destination: D,
    handler: Handler<MessageOf<Bodies[D]>, Bodies, Db>,
    options?: Options<Bodies[D], Bodies, Db>,
  ): Promise<Intake>;
  intake<D extends Name<Bodies>>(
    destination: D,
    handler: Handler<Message<Bodies[D]>, Bodies, Db>,
    options?: SubscribeOptions,
  ): Promise<Intake>;
  intake(destination: string, handler: unknown, options: object = {}): Promise<Intake> {
    return this.#subscribeEach('intake', destination, handler, options, 'app');
  }

  /** Answers requests, once for each id. A `PermanentError` is a stored response; other errors are retried. */
  async serve<D extends Name<Bodies>, Result>(
    destination: D,
    server: Handler<Message<Bodies[D]>, Bodies, Db> | OutsideProcessor<Bodies[D], Result, Tx<Bodies, Db>>,
    options: Omit<SubscribeOptions, 'group' | 'partial' | 'types' | 'onFailure'> = {},
  ): Promise<Subscription> {
    const { context } = this.#engine;
    const settings = { ...validate(serveSchema, options, 'serve'), partial: false };
    if (typeof server !== 'function') validate(outsideSchema, server, 'serve');
    const responder =
      typeof server === 'function'
        ? inTransaction(server as Handler<Message>)
        : outside(context, server as OutsideProcessor, settings.concurrency ?? 16);
    return this.#subscribe(destination, new Server(context, destination, responder, this.#engine.reporter), settings);
  }

  /** Resolves to the response. Repeat it with the same id as often as you like: it runs once. */
  // biome-ignore lint/suspicious/noExplicitAny: the caller names the response's type, or goes without.
  async request<Result = any, D extends Name<Bodies> = Name<Bodies>>(
    destination: D,
    body: Bodies[D],
    options: RequestOptions = {},
  ): Promise<Result> {
    this.#engine.enter('request');
    return this.#engine.caller.request(destination, body, options) as Promise<Result>;
  }

  /** Runs the callback in a transaction once for each id, and gives every repeat the stored response. */
  async once<T>(id: string, options: OnceOptions, work: (tx: Tx<Bodies, Db>) => T): Promise<Awaited<T>> {
    requireFunction(work, 'once');
    return this.#engine.track(
      'once',
      () => this.#engine.once.run(id, options, work as (tx: Tx) => T) as Promise<Awaited<T>>,
    );
  }

  /**
   * Resolves once brokers have confirmed all that was committed and due at the call. Rejects with `UNPUBLISHED` if some of it is
   * held as unsendable, or is still in the store after `timeoutMs` (default 10 s).
   */
  flush(options: { timeoutMs?: number } = {}): Promise<void> {
    return this.#engine.track('flush', () => flush(this.#engine, this.#engine.ticker, options));
  }

  /** Publishes retained messages again. txwire receivers refuse what they already have; plain consumers do not. */
  resend(options: ResendOptions): Promise<void> {
    return this.#engine.track('resend', () => resend(this.#engine, options));
  }

  /**
   * Forgets a subscription that is gone for good. A sender stops keeping an exclusive destination's messages for it, and on
   * the subscriber's store a bus of another name may take it over. One that still runs learns afresh which types it gets.
   */
  forget(options: { destination: string; group?: string }): Promise<void> {
    const { context } = this.#engine;
    return this.#engine.track('forget', async () => {
      const { name } = context.destinations.named(options.destination);
      await forgetGroup(context, name, options.group);
      await disown(context, name, options.group);
      await forgetTypes(context, namespaces.subscription(name, options.group));
    });
  }

  /**
   * Removes one key's bodies from all that this store keeps for the destination. Its messages that have not been handled never
   * will be. Later ones do not wait for them, and copies are still refused.
   */
  erase(options: EraseOptions): Promise<Erased> {
    const { operator, erasers } = this.#engine;
    return this.#engine.track('erase', () => erase(operator, [...erasers.values()], options));
  }

  stats(): Promise<Stats> {
    return this.#engine.track('stats', () => this.#engine.statistician.gather());
  }

  /** `stats` as the text that Prometheus scrapes. */
  metrics(options: MetricsOptions = {}): Promise<string> {
    const { context, statistician } = this.#engine;
    return this.#engine.track('metrics', () => metrics(context, () => statistician.gather(), options));
  }

  /** The keys that wait, each with what blocks it: `limit` (default 100) of them, those with most waiting first. */
  blocked(options: { limit?: number; offset?: number } = {}): Promise<Blocked> {
    return this.#engine.track('blocked', () => blockedKeys(this.#engine.context, options));
  }

  /** Which replicas on the store are alive, and which subscriptions and triggers nobody is running. */
  replicas(): Promise<Roster> {
    return this.#engine.track('replicas', () => readRoster(this.#engine.context));
  }

  /** Where a message is now and why, as far as this bus's store knows. Takes a message's, transaction's or held row's id. */
  trace(id: string): Promise<Trace> {
    return this.#engine.track('trace', () => traceMessage(this.#engine.context, id));
  }

  /** Shows new committed messages, and takes none from consumers. Resolves when the signal aborts or the bus closes. */
  async tail(
    destination: Name<Bodies>,
    listener: (message: TailedMessage) => unknown,
    options: TailOptions = {},
  ): Promise<void> {
    requireFunction(listener, 'tail');
    this.#engine.enter('tail');
    return tail(this.#engine.context, destination, listener, options);
  }

  /** Whether the bus can commit, and whether work is flowing. Answers within a few seconds, whatever is down. */
  health(): Promise<Health> {
    return this.#engine.track('health', () => checkHealth(this.#engine.context, this.#engine.symptoms()));
  }

  /** Settings of the store and brokers that can lose messages, each with its fix. */
  diagnose(): Promise<Diagnosis[]> {
    return this.#engine.track('diagnose', () => diagnose(this.#engine.context));
  }

  on<E extends keyof BusEvents>(name: E, listener: (event: BusEvents[E]) => unknown): this {
    validate(v.picklist(['error', 'held', 'gap', 'busy', 'duplicate']), name, 'on: the event');
    this.#engine.context.events.on(name, listener);
    return this;
  }

  off<E extends keyof BusEvents>(name: E, listener: (event: BusEvents[E]) => unknown): this {
    this.#engine.context.events.off(name, listener);
    return this;
  }

  /**
   * Lets running handlers and transactions finish and publishes what it can, for up to `timeoutMs` (default 10 s). What is
   * left stays in the store or the broker. The app's own pool and clients stay open.
   */
  async close(options: { timeoutMs?: number } = {}): Promise<void> {
    return this.#engine.close(validate(closeSchema, options, 'close').timeoutMs);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #subscribeEach(
    call: string,
    destination: string,
    handler: unknown,
    options: object,
    source: 'broker' | 'app',
  ): Promise<Subscription & Intake> {
    const byType = typeof handler === 'object' && handler !== null;
    if (!byType) requireFunction(handler, call);
    const settings = validate(byType ? v.omit(subscribeSchema, ['types']) : subscribeSchema, options, call);
    if (!byType) return this.#subscribe(destination, eachMessage(handler as Handler<Message>), settings, { source });
    const handlers = validate(handlersSchema, handler, `${call}: the handlers`);
    return this.#subscribe(destination, eachMessageByType(handlers), settings, {
      source,
      declaration: declarationOf(Object.keys(handlers), 'unhandled'),
    });
  }

  async #subscribe(
    destination: string,
    processor: Processor,
    settings: Settings,
    form?: Form,
  ): Promise<Subscription & Intake> {
    const { context, subscriptions, enter } = this.#engine;
    enter('subscribe');
    const declaration = declarationOf(settings.types ?? ['#'], 'ignored');
    const subscription = subscriptionOf(context.destinations.named(destination), processor, settings, {
      declaration,
      ...form,
    });
    await own(context, subscription);
    return subscriptions.start(endingRequests(context, subscription), behindTriggers(context));
  }
}
