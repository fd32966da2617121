import * as v from 'valibot';
import { Bus } from './bus.ts';
import { Engine } from './engine.ts';
import { TxwireError } from './model/errors.ts';
import { namespaces, replyDestination } from './model/names.ts';
import {
  type BusOptions,
  brokerSchema,
  type DestinationOptions,
  destinationSchema,
  durationSchema,
} from './model/options.ts';
import { validate } from './model/validate.ts';
import { messageId, type StoredMessage } from './model/wire/fragment.ts';
import { forCrossing } from './model/wire/source.ts';
import type { Broker } from './ports/broker.ts';
import type { Attempt } from './receive/attempt.ts';
import type { Processor } from './receive/context.ts';
import { own } from './receive/owners.ts';
import { DEFAULT_BATCH_SIZE, DEFAULT_SETTINGS, subscriptionOf } from './receive/settings.ts';
import { Hold, type Transaction } from './receive/transaction.ts';
import { Records } from './storage/records.ts';
import { Job } from './support/job.ts';

export interface BridgeOptions extends Pick<BusOptions, 'store' | 'logger' | 'retention' | 'timing' | 'runtime'> {
  from: { broker: Broker; destination: string; group?: string } & Pick<DestinationOptions, 'plain' | 'boundaries'>;
  /** `destination` defaults to the one in `from`. */
  to: { broker: Broker; destination?: string; exclusive?: boolean };
  /** Replicas share a name and a store, and one of them reads at a time. Default: `bridge.` and the destination in `from`. */
  name?: string;
  /** The expiry for messages that have none. Default 7 days. */
  ttlMs?: number;
}

/** Its paths are named `from` and `to`. */
export type Bridge = Pick<
  Bus,
  | 'name'
  | 'held'
  | 'stats'
  | 'metrics'
  | 'trace'
  | 'health'
  | 'resend'
  | 'on'
  | 'off'
  | 'close'
  | typeof Symbol.asyncDispose
>;

const { plain, boundaries, exclusive } = destinationSchema.entries;
const passed = v.optional(v.any());
const bridgeSchema = v.strictObject({
  from: v.strictObject({
    broker: brokerSchema,
    destination: v.string(),
    group: v.optional(v.string()),
    plain,
    boundaries,
  }),
  to: v.strictObject({ broker: brokerSchema, destination: v.optional(v.string()), exclusive }),
  name: v.optional(v.string()),
  ttlMs: v.optional(durationSchema, 7 * 24 * 3_600_000),
  store: v.any(),
  logger: passed,
  retention: passed,
  timing: passed,
  runtime: passed,
});

const CARRIES_REQUESTS = 'carries requests';

/**
 * Moves committed transactions from one queue to another. Each is taken and saved in one store transaction, and then
 * sent on under its own id, so that a txwire receiver behind the bridge handles it once even if it also comes directly.
 */
export async function bridge(options: BridgeOptions): Promise<Bridge> {
  const { from, to, ttlMs, name = `bridge.${from.destination}`, ...rest } = validate(bridgeSchema, options, 'bridge');
  const target = to.destination ?? from.destination;
  if (from.broker === to.broker && target === from.destination) {
    throw new TxwireError(
      'INVALID_OPTION',
      'bridge: "from" and "to" are the same queue. Give "to" another broker or destination.',
    );
  }
  const via = { receiveVia: ['from'], sendVia: ['to'] };
  const reading = { ...via, plain: options.from.plain, boundaries: from.boundaries };
  const destinations = {
    [from.destination]: reading,
    [target]: { ...(target === from.destination ? reading : via), exclusive: to.exclusive },
  };
  const brokers = { from: from.broker, to: to.broker };
  const engine = await Engine.open(
    { ...rest, name, brokers, destinations },
    { replies: { receiveVia: ['to'], sendVia: ['from'] }, ordered: target },
  );
  try {
    await new Crossing(engine, from.broker.system, target, ttlMs).start(from.destination, from.group);
  } catch (error) {
    await engine.close(0);
    throw error;
  }
  return new Bus(engine);
}

class Crossing {
  readonly #engine: Engine;
  readonly #system: string;
  readonly #target: string;
  readonly #ttlMs: number;
  readonly #records: Records<true>;
  readonly #replies: Job;
  #listening = false;

  constructor(engine: Engine, system: string, target: string, ttlMs: number) {
    const { context } = engine;
    this.#engine = engine;
    this.#system = system;
    this.#target = target;
    this.#ttlMs = ttlMs;
    this.#records = new Records(context.runtime, 'state', namespaces.relay(context.name));
    this.#replies = new Job(context, () => this.#listenForReplies());
    engine.services.add(this.#replies);
    // The reply queue is made only once a request has crossed, so other bridges need no right to make one.
    context.poller.on({
      when: 'version',
      namespace: this.#records.namespace,
      key: CARRIES_REQUESTS,
      call: (version) => version && this.#replies.wake(),
    });
  }

  async start(source: string, group: string | undefined): Promise<void> {
    const { context, subscriptions } = this.#engine;
    // An expired request goes on, so that its server can answer that it expired.
    const processor: Processor = {
      run: (transactions, attempt) => this.#forward(transactions, attempt),
      takesExpired: () => true,
    };
    const settings = { ...DEFAULT_SETTINGS, group, concurrency: 1 };
    const form = { batchSize: DEFAULT_BATCH_SIZE, order: 'arrival' } as const;
    const subscription = subscriptionOf(context.destinations.named(source), processor, settings, form);
    await own(context, subscription);
    await subscriptions.start(subscription);
  }

  async #forward(transactions: readonly Transaction[], attempt: Attempt): Promise<void> {
    const { destinations, runtime, name } = this.#engine.context;
    const destination = destinations.named(this.#target);
    const now = runtime.now();
    for (const transaction of transactions) {
      const { count, expiresAt = now + this.#ttlMs } = transaction.commitRecord;
      for await (const messages of attempt.pages(transaction)) {
        for (const { message, position } of messages) {
          const { body, base64, contentType, key, type, meta, foreign } = message;
          if (message.portion) throw new Hold({ reason: 'unreadable', error: 'It is too large to cross the bridge.' });
          if (transaction.isExpired(now) && !meta?.request)
            throw new Hold({ reason: 'expired', error: 'It expired before it crossed the bridge.' });
          if (meta?.replyTo) this.#expectReplies(attempt);
          // Messages that their types route apart would derive other ids from their new positions.
          const id =
            message.id ?? (count > 1 && destination.byType ? messageId(transaction.id, position, count) : undefined);
          const replyTo = meta?.replyTo && [...meta.replyTo, replyDestination(name)];
          const origin = meta?.origin ?? (message.plain ? '' : transaction.sender);
          const forwarded: StoredMessage = {
            body,
            base64,
            contentType,
            id,
            key,
            type,
            foreign,
            ...forCrossing(message, this.#system, destination),
            meta: { ...meta, origin, replyTo },
          };
          const placement = {
            // Siblings cross as one transaction, whose parts must not be mixed with those of the first one's direct copy.
            transaction: transaction.companions?.length ? `${transaction.id}+` : transaction.id,
            expiresAt: transaction.overrules('expired') ? now + this.#ttlMs : expiresAt,
          };
          await attempt.open.draft.add(destination, forwarded, placement);
        }
      }
    }
  }

  #expectReplies(attempt: Attempt): void {
    if (this.#listening) return;
    attempt.open.add({ records: [this.#records.put(CARRIES_REQUESTS, true)] });
    attempt.open.onCommit(this.#replies.wake);
  }

  async #listenForReplies(): Promise<void> {
    if (this.#listening) return;
    const { context, subscriptions } = this.#engine;
    const processor: Processor = { run: (transactions, attempt) => this.#carryBack(transactions, attempt) };
    await subscriptions.start(
      subscriptionOf(context.destinations.get(replyDestination(context.name)), processor, DEFAULT_SETTINGS, {
        batchSize: DEFAULT_BATCH_SIZE,
      }),
    );
    this.#listening = true;
  }

  async #carryBack(transactions: readonly Transaction[], attempt: Attempt): Promise<void> {
    for (const transaction of transactions) {
      for await (const messages of attempt.pages(transaction)) {
        for (const { message } of messages) {
          const way = message.meta?.replyTo ?? [];
          const next = way.at(-1);
          if (next === undefined)
            throw new Hold({ reason: 'unreadable', error: 'It is a response, and does not say where it goes next.' });
          const meta = way.length > 1 ? { replyTo: way.slice(0, -1) } : undefined;
          attempt.open.draft.add(
            this.#engine.context.destinations.get(next),
            { body: message.body, meta },
            { transaction: transaction.id },
          );
        }
      }
    }
  }
}
