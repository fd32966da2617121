import { backoff, describeError, sleep, TxwireError, within } from '@txwire/core/adapter';
import { type Cluster, Redis, type RedisOptions } from 'ioredis';

export type RedisClient = Redis | Cluster;

/** A `redis://` or `rediss://` URL, or the app's own ioredis client. */
export type RedisSource = string | RedisClient;

/** How long Redis may take to accept a connection or to answer. */
export const DEFAULT_TIMEOUT_MS = 10_000;

/** Checks what the user passed to `call`, and returns a client to copy settings from. Connects to nothing. */
export function templateOf(source: RedisSource, call: string): RedisClient {
  if (typeof Redis !== 'function') throw new TxwireError('UNSUPPORTED', `${call}: needs ioredis 5.3 or later`);
  if (typeof source === 'object' && typeof source?.duplicate === 'function' && 'defineCommand' in source) return source;
  if (typeof source === 'string' && /^rediss?:\/\/./.test(source)) {
    try {
      return new Redis(source, { lazyConnect: true });
    } catch {
      // The parser's error quotes the URL, password and all, so it gives way to the one below.
    }
  }
  throw new TxwireError('INVALID_OPTION', `${call}: expected a valid redis:// or rediss:// URL, or an ioredis client`);
}

export function isCluster(client: RedisClient): client is Cluster {
  return client.isCluster;
}

/** The app's `keyPrefix`. Copies do not apply it, because ioredis 5 leaves it off some stream commands. */
export function keyPrefixOf(client: RedisClient): string {
  return client.options.keyPrefix ?? '';
}

/**
 * An unconnected client with the template's address, credentials and TLS settings. It serves one connection, and never
 * reconnects or resends by itself.
 */
export function copyClient(template: RedisClient, { name, timeoutMs }: ConnectionOptions): RedisClient {
  const shared = { lazyConnect: true, keyPrefix: '', enableAutoPipelining: false, enableReadyCheck: true };
  const node = {
    ...shared,
    connectionName: `txwire:${name.replace(/[^!-~]/g, '_')}`,
    retryStrategy: () => null,
    maxRetriesPerRequest: null,
    reconnectOnError: null,
    autoResendUnfulfilledCommands: false,
    disconnectTimeout: 0,
    commandTimeout: undefined,
    socketTimeout: undefined,
    blockingTimeout: undefined,
    stringNumbers: false,
    replyMapping: 'legacy',
  } satisfies RedisOptions;
  if (!isCluster(template)) {
    return template.duplicate({ ...node, ...sentinelOptions(template.options, timeoutMs), enableOfflineQueue: false });
  }
  return template.duplicate([], {
    ...shared,
    clusterRetryStrategy: () => null,
    // A cluster connects to each node on first use, and needs its queue to wait for that.
    enableOfflineQueue: true,
    scaleReads: 'master',
    redisOptions: { ...template.options.redisOptions, ...node },
  });
}

/** ioredis asks the sentinels in turn, and by itself would wait for the first for longer than txwire waits for them all. */
function sentinelOptions({ sentinels }: RedisOptions, timeoutMs: number): RedisOptions {
  if (!sentinels) return {};
  const turnMs = Math.ceil(timeoutMs / (sentinels.length + 1));
  return {
    role: 'master',
    connectTimeout: turnMs,
    sentinelCommandTimeout: turnMs,
    sentinelRetryStrategy: () => null,
    // The old primary takes writes for some seconds after a failover, and then discards them.
    failoverDetector: true,
  };
}

/** Redis gave no answer in time. */
export class Silence extends TxwireError {}

/** Redis turned the credentials down. That is no fault of any one message. */
export class LoginError extends TxwireError {}

const BAD_LOGIN = /WRONGPASS|NOAUTH|DB index is out of range/;
const REFUSAL =
  /WRONGTYPE|NOPERM|CROSSSLOT|NOROUTE|user executing the script|ACL failure|non local key|unknown (Redis )?command/i;

/** Has no `cause`, because ioredis attaches the command to its errors, with any body or password in it. */
export function brokerError(thrown: unknown): TxwireError {
  if (thrown instanceof TxwireError) return thrown;
  const reason = describeError(thrown).replace(/, with args beginning with.*/, '');
  if (BAD_LOGIN.test(reason)) return new LoginError('BROKER_REFUSED', `Redis refused the login: ${reason}`);
  if (REFUSAL.test(reason)) return new TxwireError('BROKER_REFUSED', `Redis refused: ${reason}`);
  return new TxwireError('BROKER_UNAVAILABLE', `Redis is unavailable: ${reason}`);
}

/** Whether Redis answered with this error. An app can have two copies of ioredis, so the class does not tell. */
export function isReply(error: unknown): error is Error {
  return (error as Error | undefined)?.name === 'ReplyError';
}

export interface ConnectionOptions {
  readonly name: string;
  readonly timeoutMs: number;
  onConnect?(): void;
  /** Called once for each lost connection, and for each new reason why connecting fails. */
  onError?(error: TxwireError): void;
}

/** One connection to Redis, which is replaced for ever whenever it ends or falls silent. */
export class Connection {
  readonly #options: ConnectionOptions;
  readonly #closing = new AbortController();
  readonly #firstAttempt: Promise<void>;
  /** The calls under way, by their timers. */
  readonly #calls = new Map<NodeJS.Timeout, (error: Error) => void>();
  #client: RedisClient | undefined;
  #failure: TxwireError | undefined;
  #drop: (reason: unknown) => void = () => {};

  constructor(template: RedisClient, options: ConnectionOptions) {
    this.#options = options;
    this.#firstAttempt = new Promise((attempted) => void this.#maintain(template, attempted));
  }

  /**
   * Starts `work` in call order, and waits only for the first attempt to connect. Rejects with a `TxwireError`, after
   * which the commands may or may not have run. `blockMs` is how long they are meant to block.
   */
  async run<T>(work: (client: RedisClient) => Promise<T>, blockMs = 0): Promise<T> {
    await this.#firstAttempt;
    const client = this.#client;
    if (!client) throw this.#failure;
    const drop = this.#drop;
    gatherWrites(client);
    return new Promise((resolve, reject) => {
      const reply = work(client);
      // If this process was too busy to read, the answer may be waiting. Node reads before it runs an immediate.
      const expire = () => setImmediate(() => this.#calls.has(timer) && drop(this.#silence()));
      const timer: NodeJS.Timeout = setTimeout(expire, this.#options.timeoutMs + blockMs);
      const fail = (error: unknown): void => {
        reject(brokerError(error));
        // A failover made this server a replica. Connecting again finds the new primary.
        if (describeError(error).includes('READONLY')) drop(error);
      };
      this.#calls.set(timer, reject);
      reply.then(resolve, fail).then(() => {
        clearTimeout(timer);
        this.#calls.delete(timer);
      });
    });
  }

  close(): void {
    this.#closing.abort();
    this.#drop(undefined);
  }

  async #maintain(template: RedisClient, attempted: () => void): Promise<void> {
    const { signal } = this.#closing;
    const { timeoutMs, onConnect, onError } = this.#options;
    for (let failures = 1; !signal.aborted; failures++) {
      const client = copyClient(template, this.#options);
      const dropped = new Promise<unknown>((resolve) => {
        this.#drop = (reason) => {
          if (this.#client === client) this.#fail(reason);
          resolve(reason);
        };
      });
      const drop = this.#drop;
      client.on('error', (error: Error & { lastNodeError?: Error }) => drop(error.lastNodeError ?? error));
      client.on('end', () => drop('the connection closed'));
      const reported = this.#failure?.message;
      // A failure to connect arrives as an event, which says more than the rejection does.
      const connected = new Promise<true>((resolve) =>
        client.connect().then(
          () => resolve(true),
          () => {},
        ),
      );
      const outcome = await within(timeoutMs, Promise.race([dropped, connected]), () => this.#silence());
      if (outcome === true && !signal.aborted) {
        this.#client = client;
        failures = 1;
        attempted();
        onConnect?.();
      }
      const failure = this.#fail(outcome === true ? await dropped : outcome);
      attempted();
      client.disconnect();
      if (!signal.aborted && (outcome === true || failure.message !== reported)) onError?.(failure);
      await sleep(backoff(failures, 50, 2000), signal);
    }
  }

  #fail(reason: unknown): TxwireError {
    this.#client = undefined;
    this.#failure = this.#closing.signal.aborted
      ? new TxwireError('CLOSED', 'The connection to Redis has been closed')
      : brokerError(reason);
    // A cluster client forgets the commands that it was about to retry, so they cannot be left to fail by themselves.
    for (const [timer, reject] of this.#calls) {
      clearTimeout(timer);
      reject(this.#failure);
    }
    this.#calls.clear();
    return this.#failure;
  }

  #silence(): TxwireError {
    return new Silence('BROKER_UNAVAILABLE', `Redis is unavailable: no answer within ${this.#options.timeoutMs} ms`);
  }
}

/** Commands that are issued together leave in one system call, unless there is enough for Redis to start on. */
export function gatherWrites(client: RedisClient): void {
  if (isCluster(client)) return;
  const { stream } = client;
  if (!stream.writableCorked) queueMicrotask(() => process.nextTick(() => stream.uncork()));
  else if (stream.writableNeedDrain) stream.uncork();
  else return;
  stream.cork();
}
