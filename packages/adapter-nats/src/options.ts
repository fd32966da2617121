import { TxwireError, validate } from '@txwire/core/adapter';
import type { ConnectionOptions } from 'nats';
import * as v from 'valibot';

/** A connection from `nats` or from `@nats-io/transport-node`. txwire uses only the calls that they share. */
export interface NatsClient {
  publish(subject: string): void;
  flush(): Promise<void>;
  status(): AsyncIterable<unknown>;
  isClosed(): boolean;
}

/**
 * How to reach the server: a URL, several joined by commas, a function that connects, or the app's own connection.
 * txwire reopens and closes what it opened. The app's connection is never closed, and needs `maxReconnectAttempts: -1`.
 */
export type NatsSource = string | NatsClient | (() => Promise<NatsClient>);

/** Maps a destination onto what exists already. No stream or consumer is created for it. */
export interface NatsRoute {
  /** Where to publish. Default: the destination's name. */
  subject?: string;
  /** Publishes to `<subject>.<type>`, or with no `subject` to the message's `type` itself. */
  subjectFromType?: boolean;
  /** The stream that must store the messages. Needed for consuming. */
  stream?: string;
  /** The durable pull consumer to read from. It must have explicit acknowledgements, and no `max_deliver`. */
  durable?: string;
  /** The durable of each group. A group that is not listed cannot subscribe. */
  groups?: Record<string, string>;
  /** With `'drop'`, a message that no stream covers is counted, and not held. Default: `'hold'`. */
  unwanted?: 'hold' | 'drop';
}

export interface NatsOptions {
  routes?: Record<string, NatsRoute>;
  /** For streams that txwire creates. Default: 3 on a cluster, and otherwise 1. */
  replicas?: number;
  /**
   * For streams that txwire creates. At a limit, messages wait in the outbox. Default: none, unless the account requires
   * `max_bytes`; then a sixteenth of its quota, between 2 and 256 MiB.
   */
  streamLimits?: { maxBytes?: number; maxMessages?: number };
  /** For durables that txwire creates: how long a dead consumer's deliveries wait. Default: 10,000. */
  ackWaitMs?: number;
  /** The longest wait for a connection, an answer or a confirm. Default: 5,000. */
  timeoutMs?: number;
  /** With a URL: options for the client's `connect`, such as `tls`, `authenticator` and `inboxPrefix`. */
  connection?: Omit<ConnectionOptions, 'servers' | 'port'>;
}

/** No wildcards or empty tokens, and none of the subjects that the server and its clients keep for themselves. */
export const SUBJECT = /^(?!\$|_INBOX\.)[^\s\p{Cc}.*>]+(\.[^\s\p{Cc}.*>]+)*$/u;

const name = v.pipe(
  v.string(),
  v.regex(/^[^\s\p{Cc}.*>/\\]{1,255}$/u, 'must be a JetStream name, with no . * > / or space'),
);
const atLeast = (least: number) => v.pipe(v.number(), v.integer(), v.minValue(least));

const route = v.pipe(
  v.strictObject({
    subject: v.optional(v.pipe(v.string(), v.regex(SUBJECT, 'must be a subject with no wildcards'))),
    subjectFromType: v.optional(v.boolean()),
    stream: v.optional(name),
    durable: v.optional(name),
    groups: v.optional(v.record(v.string(), name)),
    unwanted: v.optional(v.picklist(['hold', 'drop'])),
  }),
  v.check(
    ({ stream, durable, groups }) => Boolean(stream) || !(durable || groups),
    'needs the "stream" of its durables',
  ),
);

const schema = v.strictObject({
  routes: v.optional(v.record(v.string(), route), {}),
  replicas: v.optional(v.pipe(atLeast(1), v.maxValue(5))),
  streamLimits: v.optional(
    v.strictObject({ maxBytes: v.optional(atLeast(1)), maxMessages: v.optional(atLeast(1)) }),
    {},
  ),
  ackWaitMs: v.optional(atLeast(100), 10_000),
  timeoutMs: v.optional(atLeast(1), 5000),
  connection: v.optional(v.looseObject({})),
});

export type Settings = v.InferOutput<typeof schema>;

export function readSettings(source: NatsSource, options: NatsOptions): Settings {
  const settings = validate(schema, options, 'nats()');
  if (typeof source === 'string') return { ...settings, connection: { ...readUrls(source), ...settings.connection } };
  if (typeof source !== 'function' && typeof source?.status !== 'function') throw badSource();
  if (settings.connection) throw new TxwireError('INVALID_OPTION', 'nats(): "connection" applies only to a URL');
  return settings;
}

/** The client ignores a URL's scheme and credentials, so they become options. */
function readUrls(source: string): ConnectionOptions {
  const options: ConnectionOptions & { servers: string[] } = { servers: [] };
  try {
    for (const text of source.split(/,\s*(?=\w+:\/\/)/)) {
      const { protocol, host, username, password } = new URL(text);
      if (!host || host.includes(',') || !['nats:', 'tls:'].includes(protocol)) throw badSource();
      options.servers.push(host);
      if (protocol === 'tls:') options.tls = {};
      if (password) Object.assign(options, { user: decodeURIComponent(username), pass: decodeURIComponent(password) });
      else if (username) options.token = decodeURIComponent(username);
    }
  } catch {
    // The error from URL holds the credentials.
    throw badSource();
  }
  return options;
}

function badSource(): TxwireError {
  const problem = 'nats(): pass nats: or tls: URLs, a NATS connection, or a function that opens one';
  return new TxwireError('INVALID_OPTION', problem);
}
