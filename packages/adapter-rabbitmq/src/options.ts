import type { EventEmitter } from 'node:events';
import { TxwireError, validate } from '@txwire/core/adapter';
import * as v from 'valibot';
import { SMALLEST_FRAME_BYTES } from './frames.ts';

/** What amqplib's `connect` resolves to. Its type has had three names, so it is described here and not imported. */
export interface AmqpConnection extends Pick<EventEmitter, 'addListener' | 'removeListener'> {
  createChannel(): PromiseLike<unknown>;
  createConfirmChannel(): PromiseLike<unknown>;
  close(): PromiseLike<void>;
}

/** Give `socketOptions` to amqplib's `connect`: its signal lets txwire drop the socket of a server that has frozen. */
export type ConnectFunction = (socketOptions: { noDelay: boolean; signal: AbortSignal }) => PromiseLike<AmqpConnection>;

/**
 * How to reach the server. From a URL or a function, txwire opens one connection for publishing and one for consuming,
 * replaces them when they fail, and closes them. The app's own connection serves both, is never closed, and comes back
 * after a failure only if it was opened with amqplib's `recovery`. Several URLs, in an array or joined by commas, are
 * nodes of one cluster, and are tried in order.
 */
export type RabbitmqSource = string | readonly string[] | AmqpConnection | ConnectFunction;

/** Maps a destination onto what exists already. Nothing is declared or bound for it. */
export interface RabbitmqRoute {
  /** Where to publish. Default: straight to `queue`. */
  exchange?: string;
  /** Default: the destination's name. */
  routingKey?: string;
  /** Publishes with the message's `type` as the routing key. One with no type needs `routingKey`. */
  routingKeyFromType?: boolean;
  /** Where to consume. Default: the destination's name. */
  queue?: string;
  /** The queue of each group. A group that is not listed cannot subscribe. */
  groups?: Record<string, string>;
  /** With `'drop'`, a message that no queue is bound to is counted, and not held. Needs `exchange`. Default: `'hold'`. */
  unwanted?: 'hold' | 'drop';
}

export interface RabbitmqOptions {
  routes?: Record<string, RabbitmqRoute>;
  /** For queues that txwire creates. Default: quorum, given several URLs or from RabbitMQ 3.13. */
  queueType?: 'classic' | 'quorum';
  /** The server's `max_message_size`, which a client cannot read. Default: 16 MiB, the lowest of any version's. */
  maxMessageBytes?: number;
  /** The frame size that a message's headers must fit. Default: the one that the connection agreed on. */
  frameMax?: number;
  /** The longest wait for a connection, an answer or a confirm. Default: 10,000. */
  timeoutMs?: number;
  /** With a URL: amqplib's socket options, such as `ca`, `cert`, `key` and `credentials`. */
  socket?: object;
}

/** The limit of an AMQP short string. */
export const MAX_NAME_BYTES = 255;

export const shortString = v.pipe(v.string(), v.maxBytes(MAX_NAME_BYTES));
const name = v.pipe(shortString, v.nonEmpty());
const positiveInteger = v.pipe(v.number(), v.integer(), v.minValue(1));

const route = v.pipe(
  v.strictObject({
    exchange: v.optional(shortString),
    routingKey: v.optional(shortString),
    routingKeyFromType: v.optional(v.boolean()),
    queue: v.optional(name),
    groups: v.optional(v.record(v.string(), name)),
    unwanted: v.optional(v.picklist(['hold', 'drop'])),
  }),
  v.check(
    ({ exchange, routingKey, routingKeyFromType }) => Boolean(exchange) || !(routingKey || routingKeyFromType),
    'needs an "exchange" for its routing key',
  ),
  v.check(
    ({ exchange, unwanted }) => Boolean(exchange) || unwanted !== 'drop',
    'needs an "exchange" to drop what is unwanted',
  ),
);

const schema = v.strictObject({
  routes: v.optional(v.record(v.string(), route), {}),
  queueType: v.optional(v.picklist(['classic', 'quorum'])),
  maxMessageBytes: v.optional(positiveInteger, 16 * 1024 * 1024),
  frameMax: v.optional(v.pipe(positiveInteger, v.minValue(SMALLEST_FRAME_BYTES))),
  timeoutMs: v.optional(positiveInteger, 10_000),
  socket: v.optional(v.looseObject({})),
});

export type Settings = v.InferOutput<typeof schema>;

/** A source whose URLs have been read. */
export type Source = URL[] | AmqpConnection | ConnectFunction;

export function readSettings(source: Source, options: RabbitmqOptions): Settings {
  const settings = validate(schema, options, 'rabbitmq()');
  if (settings.socket && !Array.isArray(source)) {
    throw new TxwireError('INVALID_OPTION', 'rabbitmq(): "socket" applies only to a URL');
  }
  // Several URLs mean a cluster, where a classic queue would be lost with its one node.
  if (Array.isArray(source) && source.length > 1) settings.queueType ??= 'quorum';
  return settings;
}

export function readSource(source: RabbitmqSource): Source {
  if (typeof source === 'function') return source;
  if (typeof source === 'string') return source.split(/,\s*(?=\w+:\/\/)/).map(readUrl);
  if (Array.isArray(source) && source.length > 0) return source.map(readUrl);
  if (typeof (source as AmqpConnection)?.createConfirmChannel === 'function') return source as AmqpConnection;
  throw badSource();
}

function readUrl(text: string): URL {
  const url = /^amqps?:\/\/[^/]/.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url || url.host.includes(',')) throw badSource();
  const frameMax = Number(url.searchParams.get('frameMax'));
  if (frameMax === 0 || (Number.isInteger(frameMax) && frameMax >= SMALLEST_FRAME_BYTES)) return url;
  throw new TxwireError('INVALID_OPTION', `rabbitmq(): a URL's frameMax must be at least ${SMALLEST_FRAME_BYTES}`);
}

function badSource(): TxwireError {
  return new TxwireError(
    'INVALID_OPTION',
    'rabbitmq(): pass an amqp: or amqps: URL or several, a connection from amqplib, or a function that opens one',
  );
}
