import { randomUUID } from 'node:crypto';
import { backoff, hasCode, type SignalListener, type Signals, sleep } from '@txwire/core/adapter';
import type { Channel, ConfirmChannel, ConsumeMessage } from 'amqplib';
import { type Connection, closeChannel } from './connection.ts';
import { ignore, isRefusal, NOT_FOUND, replyCode } from './failures.ts';

/** Its routing keys are topics. The queues' names start with it too, so that one permission covers all. */
const EXCHANGE = 'txwire.signals';

/** Each refusal leaves a line in the server's log. */
const REFUSED_FOR_MS = 60_000;
/** A signal that has waited longer for its channel is dropped. */
const FRESH_FOR_MS = 2000;
const RECOVERY_MS = 1000;
const MAX_UNCONFIRMED_BYTES = 1024 * 1024;

/** `expires` removes a queue that the user may declare and may not read, as auto-delete waits for a first consumer. */
const QUEUE = {
  durable: false,
  exclusive: true,
  autoDelete: true,
  maxLength: 1000,
  expires: REFUSED_FOR_MS / 2,
  arguments: { 'x-queue-type': 'classic' },
};

async function declareExchange(channel: Channel): Promise<void> {
  await channel.assertExchange(EXCHANGE, 'direct', { durable: true });
}

/** What is missing can be declared again at once. */
function isDenied(error: unknown): boolean {
  return (isRefusal(error) && replyCode(error) !== NOT_FOUND) || hasCode(error, 'BROKER_REFUSED');
}

/** Publishes signals on a channel of their own, so that a refusal closes no other. */
export class SignalSender implements Pick<Signals, 'send'> {
  readonly #connection: Connection;
  readonly #onRecovered: () => void;
  readonly #closing = new AbortController();
  #channel: Promise<ConfirmChannel> | undefined;
  #unconfirmedBytes = 0;
  #quietUntil = 0;
  #recovering = false;

  /** `onRecovered` is called when signals have been dropped, and sending may work again. */
  constructor(connection: Connection, onRecovered: () => void) {
    this.#connection = connection;
    this.#onRecovered = onRecovered;
  }

  send(topic: string, text: string): void {
    const sentAt = performance.now();
    if (sentAt < this.#quietUntil) return;
    if (this.#isAway) return void this.#recover();
    this.#channel ??= this.#open();
    this.#channel
      .then((channel) => {
        if (performance.now() - sentAt < FRESH_FOR_MS) this.#publish(channel, topic, Buffer.from(text));
        else void this.#recover();
      })
      .catch(() => this.#recover());
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#quietUntil = Number.POSITIVE_INFINITY;
    await this.#channel?.then(closeChannel, ignore);
  }

  get #isAway(): boolean {
    return Boolean(this.#connection.down ?? this.#connection.blocked);
  }

  async #recover(): Promise<void> {
    if (this.#recovering) return;
    const { signal } = this.#closing;
    this.#recovering = true;
    do await sleep(RECOVERY_MS, signal);
    while (this.#isAway && !signal.aborted);
    this.#recovering = false;
    if (!signal.aborted) this.#onRecovered();
  }

  #publish(channel: ConfirmChannel, topic: string, body: Buffer): void {
    if (this.#unconfirmedBytes > MAX_UNCONFIRMED_BYTES) return;
    let bytes = body.length;
    channel.publish(EXCHANGE, topic, body, {}, (error) => {
      this.#unconfirmedBytes -= bytes;
      bytes = 0;
      if (error) void this.#recover();
    });
    this.#unconfirmedBytes += bytes;
  }

  async #open(): Promise<ConfirmChannel> {
    let channel: ConfirmChannel;
    try {
      channel = await this.#connection.confirmChannel();
    } catch (error) {
      this.#channel = undefined;
      this.#pauseIfDenied(error);
      throw error;
    }
    this.#unconfirmedBytes = 0;
    channel.on('error', (error) => {
      this.#pauseIfDenied(error);
      this.#connection.flush(this.#unconfirmedBytes);
    });
    channel.once('close', () => {
      this.#channel = undefined;
    });
    await declareExchange(channel);
    return channel;
  }

  #pauseIfDenied(error: unknown): void {
    if (isDenied(error)) this.#quietUntil = Math.max(this.#quietUntil, performance.now() + REFUSED_FOR_MS);
  }
}

interface Listening {
  readonly topic: string;
  readonly listener: SignalListener;
}

/** Receives all of a link's signals through one temporary queue, from the first `listen` on. */
export class SignalReceiver implements Pick<Signals, 'listen'> {
  readonly #connection: Connection;
  readonly #listenings = new Set<Listening>();
  readonly #closing = new AbortController();
  #running: Promise<void> | undefined;
  #current: { readonly channel: Channel; readonly queue: string } | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  listen(topic: string, listener: SignalListener): () => void {
    const listening = { topic, listener };
    this.#listenings.add(listening);
    this.#running ??= this.#keepReceiving();
    this.#bind(listening);
    return () => {
      if (!this.#listenings.delete(listening) || this.#listeningsOf(topic).length > 0) return;
      this.#current?.channel.unbindQueue(this.#current.queue, EXCHANGE, topic).catch(ignore);
    };
  }

  /** Has each listener told again that it is listening, so that it repeats what it says at that point. */
  renew(): void {
    for (const listening of this.#listenings) this.#bind(listening);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#listenings.clear();
    if (this.#current) await closeChannel(this.#current.channel);
    await this.#running;
  }

  async #keepReceiving(): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 1; !signal.aborted; failures++) {
      let reason: unknown;
      try {
        reason = await this.#receive();
        failures = 1;
      } catch (error) {
        reason = error;
      }
      await sleep(isDenied(reason) ? REFUSED_FOR_MS : backoff(failures, 100, 2000), signal);
    }
  }

  /** Lasts as long as one channel, and resolves to the server's reason for closing it. */
  async #receive(): Promise<unknown> {
    const channel = await this.#connection.lastingChannel();
    const ended = new Promise((resolve) => channel.on('error', resolve).once('close', resolve));
    // The last queue may still belong to a connection that the server has not given up yet.
    const queue = `${EXCHANGE}.${randomUUID()}`;
    const onMessage = (message: ConsumeMessage | null): void => {
      // The server cancels the consumer of a queue that is deleted.
      if (!message) return void closeChannel(channel);
      const text = message.content.toString();
      for (const { listener } of this.#listeningsOf(message.fields.routingKey)) listener.onSignal(text);
    };
    try {
      await declareExchange(channel);
      await channel.assertQueue(queue, QUEUE);
      await channel.consume(queue, onMessage, { noAck: true });
      if (this.#closing.signal.aborted) return undefined;
      this.#current = { channel, queue };
      this.renew();
      return await ended;
    } finally {
      this.#current = undefined;
      await closeChannel(channel);
    }
  }

  /** A failure closes the channel, which `#receive` sees. */
  #bind(listening: Listening): void {
    this.#current?.channel
      .bindQueue(this.#current.queue, EXCHANGE, listening.topic)
      .then(() => this.#listenings.has(listening) && listening.listener.onListening(), ignore);
  }

  #listeningsOf(topic: string): Listening[] {
    return [...this.#listenings].filter((listening) => listening.topic === topic);
  }
}
