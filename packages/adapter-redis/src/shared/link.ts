import {
  backoff,
  type ConsumeOptions,
  type Consumer,
  type Finding,
  hasCode,
  type LinkContext,
  type Outgoing,
  type PublishResult,
  type Signals,
  sleep,
  TxwireError,
} from '@txwire/core/adapter';
import * as v from 'valibot';
import { brokerError, Connection, DEFAULT_TIMEOUT_MS, isCluster, LoginError, type RedisClient } from '../connection.ts';
import { diagnoseRedis } from '../diagnose.ts';
import { FeedConsumer } from './consumer.ts';
import type { Feed, Item } from './feed.ts';
import { RedisSignals } from './signals.ts';
import { longestValue, SizeLimit } from './size-limit.ts';
import { type Block, Watcher } from './watcher.ts';

export interface TimingOptions {
  /** How long a silent consumer keeps its messages before another may take them. Default 10,000. */
  readonly claimAfterMs?: number | undefined;
  /** How long Redis may take to answer before the connection is replaced. Default 10,000. */
  readonly timeoutMs?: number | undefined;
}

const duration = v.pipe(v.number(), v.integer(), v.minValue(100), v.maxValue(86_400_000));

export const timingEntries = {
  claimAfterMs: v.optional(duration, 10_000),
  timeoutMs: v.optional(duration, DEFAULT_TIMEOUT_MS),
};

export type Timing = Readonly<Record<keyof TimingOptions, number>>;

/** A consumer can miss three upkeeps in a row and still keep its messages. */
export const UPKEEPS_PER_CLAIM = 4;

const CHUNK_MESSAGES = 250;
const CHUNK_BYTES = 4 * 2 ** 20;

export const CONFIRMED: PublishResult = { outcome: 'confirmed' };

export function publishFailure(thrown: unknown): PublishResult {
  const error = brokerError(thrown);
  const refused = hasCode(error, 'BROKER_REFUSED', 'MESSAGE_TOO_LARGE', 'INVALID_MESSAGE');
  return { outcome: refused && !(error instanceof LoginError) ? 'refused' : 'unknown', error };
}

/** What every broker that lives in Redis has in common: connections, consumers and their upkeep. */
export abstract class RedisLink {
  protected readonly connection: Connection;
  protected readonly name: string;
  protected readonly sizeLimit: SizeLimit;
  readonly #context: LinkContext;
  readonly #connect: () => Connection;
  readonly #watcher: Watcher;
  readonly #signals: RedisSignals;
  readonly #consumers = new Set<FeedConsumer<Item>>();
  readonly #reported = new Set<string>();
  readonly #ticker: NodeJS.Timeout;
  readonly #closing = new AbortController();
  /** Checking a large message against the server's limit takes a round trip. Later publishes wait, to keep their order. */
  #measuring: Promise<unknown> = Promise.resolve();

  constructor(template: RedisClient, timing: Timing, context: LinkContext, block: Block, signalPrefix: string) {
    const settings = { name: context.name, timeoutMs: timing.timeoutMs };
    this.name = context.name;
    this.#context = context;
    this.#connect = () => new Connection(template, settings);
    this.connection = new Connection(template, {
      ...settings,
      onError: this.report,
      onConnect: () => this.#onConnect(),
    });
    this.sizeLimit = new SizeLimit(this.connection, this.#connect);
    this.#watcher = new Watcher(!isCluster(template), {
      block,
      main: this.connection,
      connect: this.#connect,
      onError: this.report,
    });
    this.#signals = new RedisSignals(template, this.connection, settings, signalPrefix);
    this.#ticker = setInterval(() => this.tick(), timing.claimAfterMs / UPKEEPS_PER_CLAIM).unref();
  }

  abstract readonly maxMessageBytes: number;

  /** The most bytes that Redis is sent for a value of this length. */
  protected abstract storedBytes(bytes: number): number;

  /** Sends at once, so that overlapping calls keep their order. A rejection stands for every message. */
  protected abstract publishChunk(
    client: RedisClient,
    destination: string,
    messages: readonly Outgoing[],
  ): Promise<PublishResult[]>;

  get signals(): Signals {
    return this.#signals;
  }

  routesByType(): boolean {
    return false;
  }

  async publish(destination: string, messages: readonly Outgoing[]): Promise<PublishResult[]> {
    const sizes = messages.map((message) => this.storedBytes(longestValue(message)));
    const measuring = this.#measuring.then(() => this.sizeLimit.leastRefused(sizes));
    this.#measuring = measuring.catch(() => {});
    let refusedBytes: number;
    try {
      refusedBytes = await measuring;
    } catch (error) {
      return messages.map(() => publishFailure(error));
    }
    const fits = (i: number) => (sizes[i] as number) < refusedBytes;
    const sending = chunk(messages.filter((_, i) => fits(i))).map((part) =>
      this.connection
        .run((client) => this.publishChunk(client, destination, part))
        .catch((error) => new Array<PublishResult>(part.length).fill(publishFailure(error))),
    );
    const results = (await Promise.all(sending)).flat().values();
    return sizes.map((bytes, i) => (fits(i) ? (results.next().value as PublishResult) : tooLarge(bytes)));
  }

  async ping(): Promise<void> {
    await this.connection.run((client) => client.ping());
  }

  diagnose(_destinations: readonly string[]): Promise<Finding[]> {
    return this.connection.run(diagnoseRedis);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#ticker);
    this.#signals.close();
    await Promise.all(Array.from(this.#consumers, (consumer) => consumer.close()));
    this.#watcher.reset();
    this.connection.close();
  }

  protected tick(): void {
    this.#reported.clear();
    for (const consumer of this.#consumers) consumer.tick();
  }

  /** Reports each distinct error once between upkeeps, since an outage fails every consumer in the same way. */
  protected readonly report = (error: Error): void => {
    if (this.#reported.has(error.message) || hasCode(error, 'CLOSED')) return;
    this.#reported.add(error.message);
    this.#context.onError(error);
  };

  protected pull<T extends Item>(feed: Feed<T>, options: ConsumeOptions): Consumer {
    if (this.#closing.signal.aborted) throw new TxwireError('CLOSED', 'Cannot consume: the link has been closed');
    const { connection } = this;
    const onError = (error: Error, repeated: boolean) => repeated || this.report(error);
    return new FeedConsumer(feed, options, { connection, onError, watcher: this.#watcher, consumers: this.#consumers });
  }

  /** Repeats a blocking `step` on a connection of its own, until `signal` aborts or the link closes. */
  protected async follow(signal: AbortSignal, step: (connection: Connection) => Promise<void>): Promise<void> {
    const ended = AbortSignal.any([signal, this.#closing.signal]);
    if (ended.aborted) return;
    const connection = this.#connect();
    ended.addEventListener('abort', () => connection.close());
    for (let failures = 0; !ended.aborted; ) {
      try {
        await step(connection);
        failures = 0;
      } catch (error) {
        if (!ended.aborted && failures++ === 0) this.report(brokerError(error));
        await sleep(backoff(failures, 50, 2000), ended);
      }
    }
  }

  #onConnect(): void {
    // This may be another server, where the blocked connection's id belongs to somebody else.
    this.#watcher.reset();
    this.#reported.clear();
    // The server may have forgotten the subscriptions.
    for (const consumer of this.#consumers) consumer.reopen();
    this.sizeLimit.read().catch(this.report);
    this.#context.onConnect();
  }
}

function tooLarge(bytes: number): PublishResult {
  const settings = 'proto-max-bulk-len and client-query-buffer-limit';
  return publishFailure(
    new TxwireError('MESSAGE_TOO_LARGE', `Redis takes no value of ${bytes} bytes. See its ${settings}`),
  );
}

/** Small enough that Redis works on one while the next is encoded, and is never kept from other clients for long. */
function chunk(messages: readonly Outgoing[]): Outgoing[][] {
  const chunks: Outgoing[][] = [];
  let current: Outgoing[] | undefined;
  let bytes = 0;
  for (const message of messages) {
    bytes += message.body.length;
    if (!current || current.length === CHUNK_MESSAGES || bytes > CHUNK_BYTES) {
      current = [];
      chunks.push(current);
      bytes = message.body.length;
    }
    current.push(message);
  }
  return chunks;
}
