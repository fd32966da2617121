import type { StandardSchemaV1 } from '@standard-schema/spec';
import * as v from 'valibot';
import type { Broker } from '../ports/broker.ts';
import type { Runtime } from '../ports/runtime.ts';
import { ISOLATION_LEVELS, type IsolationLevel, type Store } from '../ports/store.ts';
import type { BodyOf, SchemasOf } from './by-type.ts';
import { LIMITS } from './limits.ts';
import type { Message, Tx } from './message.ts';
import { type Middleware, middlewareSchema } from './middleware.ts';
import { nameSchema } from './names.ts';
import { patternSchema } from './patterns.ts';
import type { BodyFormat } from './wire/body.ts';
import { idSchema, isHeaders } from './wire/fragment.ts';

export interface BusOptions<Bodies = Record<string, unknown>, Db = unknown> {
  /** The service's name. Replicas share a name and a store. */
  name: string;
  store: Store<Db>;
  /** The one path, named `default`. A bus with no broker at all can still look into its store. */
  broker?: Broker;
  /** Several paths, by name. */
  brokers?: Record<string, Broker>;
  destinations?: { [D in keyof Bodies]?: DestinationOptions<Bodies[D]> };
  middleware?: readonly Middleware<Tx<Bodies, Db>>[];
  /** Set to `false` for a process that must leave publishing and pruning to other replicas. */
  relay?: boolean;
  /** Where background failures go. By default, standard error gets those that no listener takes. */
  logger?: Logger;
  retention?: Partial<Retention>;
  timing?: Partial<Timing>;
  /** The most uncommitted bytes that the store keeps for one subscription. Default 2 GiB. */
  maxStagedBytes?: number;
  runtime?: Runtime;
}

/** pino's loggers fit. */
export interface Logger {
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

export interface Retention {
  /** How long sent messages and the ledger's rows stay. Default 24 hours. */
  sentMs: number;
  /** How long ids that users or plain producers chose, and stored responses, stay. Default 7 days. */
  idsMs: number;
}

export interface Timing {
  /** How often an idle bus looks at its store. Default 1 s. */
  pollMs: number;
  /** How long a dead replica's work waits for another to take it. Default 3 s. */
  leaseMs: number;
  /** How long a hole in the numbers may last before it is a gap, and a late joiner waits for its start. Default 5 s. */
  settleMs: number;
  /** How long an incomplete transaction may go without a new part before it is torn. Default 60 s. */
  tornMs: number;
  /** How long uncommitted parts stay without a new one. Default 10 minutes. */
  stagedMs: number;
}

export interface DestinationOptions<Body = unknown> {
  /** Checks bodies in `send`, and again before the handler, which gets the validator's output. */
  schema?: StandardSchemaV1<unknown, BodyOf<Body>>;
  /** The same by type or pattern. A type that has none here has `schema`, if there is one. */
  schemas?: SchemasOf<Body>;
  /** Only txwire reads here. Turns on optimistic transfer and packing, and keeps messages until every subscription has them. */
  exclusive?: boolean;
  /** The paths to publish on, and to listen on. Both default to all. */
  sendVia?: readonly string[];
  receiveVia?: readonly string[];
  plain?: PlainOptions;
  /** For producers and consumers that keep a message's type in its body. */
  envelope?: Envelope;
  /** Accept a producer that sets only the first flag, last flag and counter. One replica reads at a time. */
  boundaries?: 'flags';
}

/** A JSON value that carries a body and its type on the wire. Schemas and handlers see only what is inside. */
export interface Envelope {
  /** If it throws, `send` does. */
  wrap(body: unknown, type: string | undefined): unknown;
  /** Gives `undefined` for a value that is no envelope. If it throws, the message is held as `unreadable`. */
  unwrap(value: unknown): { body: unknown; type: string | undefined } | undefined;
}

/** How to read a plain producer's messages. If one of these throws, the message is held as `unreadable`. */
export interface PlainOptions {
  /** Default: a CloudEvent's source and id, else the broker's message id. */
  id?: (message: PlainMessage) => string | number | undefined;
  /** Default: by content type, and JSON where none is stated. */
  decode?: BodyFormat | ((message: PlainMessage) => unknown);
  /** For producers that number their messages. Each origin's are handled once each, in that order. */
  origin?: (message: PlainMessage) => string | undefined;
  sequence?: (message: PlainMessage) => number | string | undefined;
}

export interface PlainMessage {
  readonly id: string | undefined;
  readonly bytes: Buffer;
  readonly contentType: string;
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly native: Readonly<Record<string, unknown>> | undefined;
}

export interface SendOptions {
  /** Messages with one key are handled in the order they were sent. */
  key?: string;
  type?: string;
  headers?: Record<string, string>;
  /** A destination handles each id once, whoever sent it. Default: a new one. */
  id?: string;
  /** If it has not been handled by then, counted from when it is due, its whole transaction is held as `expired`. */
  ttlMs?: number;
  /** It waits in the store until then, as a transaction of its own. `tx.cancel` takes it back. */
  delayMs?: number;
  /** The same, for a date. One that has passed means as soon as possible. */
  at?: Date;
  /** Fields for the broker itself, such as a priority. */
  native?: Record<string, unknown>;
}

export interface TransactionOptions {
  /** Default: the store's, which for PostgreSQL is the database's. */
  isolation?: IsolationLevel;
}

export interface RateLimit {
  /** The most messages in any `perMs`, over all replicas. */
  max: number;
  perMs: number;
  /** Limits each key by itself. Messages with no key share one limit. */
  byKey?: boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: the same defaults as txwire().
export interface SubscribeOptions<M = Message<any>, T = Tx<any, any>> extends TransactionOptions {
  /** A second subscription, which also gets every message. */
  group?: string;
  /** Types or patterns. A message that no replica's types match is ignored: it is done without a call. */
  types?: readonly string[];
  /** Calls at once, within what the store can serve. Default 16, or 2 for batches. */
  concurrency?: number;
  /** Default 10. After that the transaction is held as `failed`. */
  maxAttempts?: number;
  /** The first wait between attempts, which then doubles up to 5 minutes; or each wait by attempt. Default 200. */
  backoffMs?: number | ((attempt: number, error: unknown) => number);
  /** The longest that one call may take. Default 30 s. */
  timeoutMs?: number;
  /** How long to wait out an outage that fails every call, with no attempts spent. Default 1 hour, or 0 if `maxAttempts` is under 10. */
  outageMs?: number;
  /** The most deliveries to take from each broker before they are acknowledged. By default txwire chooses, up to 4,096. */
  maxPrefetch?: number;
  /**
   * Other consumers take part of the traffic. Messages are deduplicated, and neither assembled nor ordered. For your own consume
   * loop, `false` says that it passes on every message, so that what is missing can be repaired.
   */
  partial?: boolean;
  rateLimit?: RateLimit;
  /**
   * Called once when a transaction has failed for good. What it does through `tx` commits with giving up. The transaction is then
   * held as `failed`; or, if this returns `'discard'`, it is done, and its key goes on.
   */
  onFailure?(messages: M[], error: Error, tx: T): unknown;
}

// biome-ignore lint/suspicious/noExplicitAny: the same defaults as txwire().
export interface BatchOptions<M = Message<any>, T = Tx<any, any>> extends SubscribeOptions<M, T> {
  /** The messages in one call, unless a single transaction has more. Default 1,000. */
  batchSize?: number;
}

const HOUR_MS = 3_600_000;
const YEAR_MS = 366 * 24 * HOUR_MS;

export const countSchema = v.pipe(v.number(), v.integer(), v.minValue(1));
export const durationSchema = v.pipe(countSchema, v.maxValue(100 * YEAR_MS));
export const timeoutSchema = v.pipe(countSchema, v.maxValue(2 ** 30));
const pathsSchema = v.optional(v.pipe(v.array(nameSchema), v.minLength(1, 'must name a path')));

function having<T>(member: string, what: string): v.GenericSchema<T> {
  return v.custom<T>((value) => Object(value)[member] !== undefined, `must be ${what}`);
}

export const brokerSchema = having<Broker>('system', 'a broker, such as rabbitmq(url)');

export const destinationSchema = v.strictObject({
  schema: v.optional(having('~standard', 'a Standard Schema validator')),
  schemas: v.optional(v.record(v.string(), having('~standard', 'a Standard Schema validator'))),
  exclusive: v.optional(v.boolean()),
  sendVia: pathsSchema,
  receiveVia: pathsSchema,
  boundaries: v.optional(v.literal('flags')),
  envelope: v.optional(v.looseObject({ wrap: v.function(), unwrap: v.function() })),
  plain: v.optional(
    v.pipe(
      v.strictObject({
        id: v.optional(v.function()),
        decode: v.optional(v.union([v.picklist(['json', 'text', 'bytes']), v.function()])),
        origin: v.optional(v.function()),
        sequence: v.optional(v.function()),
      }),
      v.check((plain) => !plain.origin || !!plain.sequence, 'has an origin, and needs a sequence too'),
    ),
  ),
});

export const busSchema = v.pipe(
  v.strictObject({
    name: v.string(),
    store: having<Store>('open', 'a store, such as postgres(url)'),
    broker: v.optional(brokerSchema),
    brokers: v.optional(v.record(nameSchema, brokerSchema)),
    destinations: v.optional(v.record(nameSchema, v.optional(destinationSchema)), {}),
    middleware: v.optional(v.array(middlewareSchema), []),
    relay: v.optional(v.boolean(), true),
    logger: v.optional(having<Logger>('warn', 'a logger with warn and error')),
    retention: v.optional(
      v.strictObject({
        sentMs: v.optional(durationSchema, 24 * HOUR_MS),
        idsMs: v.optional(durationSchema, 7 * 24 * HOUR_MS),
      }),
      {},
    ),
    timing: v.optional(
      v.pipe(
        v.strictObject({
          pollMs: v.optional(timeoutSchema, 1000),
          leaseMs: v.optional(timeoutSchema, 3000),
          settleMs: v.optional(timeoutSchema, 5000),
          tornMs: v.optional(durationSchema, 60_000),
          stagedMs: v.optional(durationSchema, 600_000),
        }),
        v.check(
          (timing) => timing.leaseMs >= 2 * timing.pollMs,
          'needs a leaseMs of at least twice pollMs, which renews leases',
        ),
      ),
      {},
    ),
    maxStagedBytes: v.optional(countSchema, 2 * LIMITS.transactionBytes),
    runtime: v.optional(having<Runtime>('elapsed', 'a Runtime')),
  }),
  v.check((options) => !(options.broker && options.brokers), 'takes broker or brokers, not both'),
);

export const sendSchema = v.strictObject({
  key: v.optional(
    v.pipe(
      v.string(),
      v.minLength(1, 'must not be empty'),
      // Counting the bytes of a huge string would copy it.
      v.maxLength(LIMITS.keyBytes, `must be at most ${LIMITS.keyBytes} bytes`),
      v.maxBytes(LIMITS.keyBytes, `must be at most ${LIMITS.keyBytes} bytes`),
    ),
  ),
  type: v.optional(idSchema),
  headers: v.optional(v.custom<Record<string, string>>(isHeaders, 'must be an object whose values are strings')),
  id: v.optional(idSchema),
  ttlMs: v.optional(durationSchema),
  delayMs: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(100 * YEAR_MS))),
  at: v.optional(v.date('must be a valid Date')),
  native: v.optional(v.record(v.string(), v.unknown())),
});

export const transactionSchema = v.strictObject({ isolation: v.optional(v.picklist(ISOLATION_LEVELS)) });

export const subscribeSchema = v.strictObject({
  ...transactionSchema.entries,
  group: v.optional(nameSchema),
  types: v.optional(v.pipe(v.array(patternSchema), v.minLength(1, 'must name a type'))),
  concurrency: v.optional(countSchema),
  maxAttempts: v.optional(
    v.union([countSchema, v.literal(Number.POSITIVE_INFINITY)], 'must be a whole number of 1 or more'),
    10,
  ),
  backoffMs: v.optional(
    v.union([v.pipe(v.number(), v.minValue(0), v.finite()), v.function()], 'must be 0 or more, or a function'),
    200,
  ),
  timeoutMs: v.optional(timeoutSchema, 30_000),
  outageMs: v.optional(v.pipe(v.number(), v.minValue(0))),
  maxPrefetch: v.optional(countSchema),
  partial: v.optional(v.boolean()),
  rateLimit: v.optional(v.strictObject({ max: countSchema, perMs: durationSchema, byKey: v.optional(v.boolean()) })),
  onFailure: v.optional(v.function()),
});
