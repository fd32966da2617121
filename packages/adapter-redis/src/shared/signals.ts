import { randomInt } from 'node:crypto';
import { backoff, hasCode, type SignalListener, type Signals, sleep } from '@txwire/core/adapter';
import type { Cluster } from 'ioredis';
import {
  brokerError,
  Connection,
  type ConnectionOptions,
  isCluster,
  LoginError,
  type RedisClient,
} from '../connection.ts';

/** Each refusal leaves an entry in the server's ACL log. */
const REFUSED_FOR_MS = 60_000;

interface Listening {
  readonly channel: string;
  readonly listener: SignalListener;
}

const isRefusal = (error: unknown): boolean => hasCode(brokerError(error), 'BROKER_REFUSED');

/** Publishes on the link's main connection. From the first `listen` on, it subscribes on one of its own. */
export class RedisSignals implements Signals {
  readonly #template: RedisClient;
  readonly #main: Connection;
  readonly #options: ConnectionOptions;
  readonly #prefix: string;
  readonly #listenings = new Set<Listening>();
  readonly #closing = new AbortController();
  #running: Promise<void> | undefined;
  #subscriber: { readonly connection: Connection; end(reason: unknown): void } | undefined;
  #quietUntil = 0;

  constructor(template: RedisClient, main: Connection, options: ConnectionOptions, prefix: string) {
    this.#template = template;
    this.#main = main;
    this.#options = options;
    // All the databases of a server share its channels.
    this.#prefix = `${prefix}${isCluster(template) ? 0 : (template.options.db ?? 0)}:`;
  }

  send(topic: string, text: string): void {
    if (performance.now() < this.#quietUntil) return;
    const onFailure = (error: unknown): void => {
      if (isRefusal(error)) this.#quietUntil = performance.now() + REFUSED_FOR_MS;
    };
    // The reply is not awaited: a cluster picks any node for it, and a silent one must not cost the main connection.
    this.#main.run(async (client) => void client.publish(this.#prefix + topic, text).catch(onFailure)).catch(() => {});
  }

  listen(topic: string, listener: SignalListener): () => void {
    const channel = this.#prefix + topic;
    const listening = { channel, listener };
    this.#listenings.add(listening);
    this.#running ??= this.#keepReceiving();
    this.#subscribe(listening);
    return () => {
      if (!this.#listenings.delete(listening) || this.#listeningsOf(channel).length > 0) return;
      this.#subscriber?.connection.run((client) => client.unsubscribe(channel)).catch(() => {});
    };
  }

  close(): void {
    this.#closing.abort();
    this.#listenings.clear();
    this.#subscriber?.connection.close();
    this.#subscriber?.end(undefined);
  }

  async #keepReceiving(): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 1; !signal.aborted; failures++) {
      const reason = await this.#receive(() => {
        failures = 1;
      }).catch((error) => error);
      // A login that fails is the main connection's to report, and may be mended at any moment.
      const denied = isRefusal(reason) && !(reason instanceof LoginError);
      await sleep(denied ? REFUSED_FOR_MS : backoff(failures, 100, 2000), signal);
    }
  }

  /** Lasts as long as one connection, and gives the reason why that ended. */
  async #receive(onConnect: () => void): Promise<unknown> {
    const server = await this.#main.run(async (client) => (isCluster(client) ? anyPrimary(client) : this.#template));
    if (this.#closing.signal.aborted) return undefined;
    const ended = new AbortController();
    const end = (reason: unknown): void => ended.abort(reason);
    const connection = new Connection(server, { ...this.#options, onConnect, onError: end });
    this.#subscriber = { connection, end };
    try {
      connection.run(async (client) => void client.on('message', this.#onMessage)).catch(end);
      for (const listening of this.#listenings) this.#subscribe(listening);
      for (;;) {
        await sleep(this.#options.timeoutMs, ended.signal);
        if (ended.signal.aborted) return ended.signal.reason;
        // Only a question shows that a connection which just listens has gone silent.
        await connection.run((client) => client.ping());
      }
    } finally {
      this.#subscriber = undefined;
      connection.close();
    }
  }

  #subscribe(listening: Listening): void {
    this.#subscriber?.connection
      .run((client) => client.subscribe(listening.channel))
      .then(() => this.#listenings.has(listening) && listening.listener.onListening(), this.#subscriber.end);
  }

  readonly #onMessage = (channel: string, text: string): void => {
    for (const { listener } of this.#listeningsOf(channel)) listener.onSignal(text);
  };

  #listeningsOf(channel: string): Listening[] {
    return [...this.#listenings].filter((listening) => listening.channel === channel);
  }
}

/** Every node hears every channel. A cluster client would move its subscriptions without saying that it missed any. */
function anyPrimary(cluster: Cluster): RedisClient {
  const primaries = cluster.nodes('master');
  return primaries[randomInt(primaries.length)] as RedisClient;
}
