import { once } from 'node:events';
import {
  type Broker,
  type ConsumeOptions,
  type Consumer,
  type Finding,
  type Link,
  type LinkContext,
  type Outgoing,
  type PublishResult,
  type Signals,
  TxwireError,
  type WireMessage,
  within,
} from '@txwire/core/adapter';
import { CLOSE_TIMEOUT_MS, type Connection } from './connection.ts';
import { openConnections } from './connections.ts';
import { QueueConsumer } from './consumer.ts';
import { diagnose } from './diagnose.ts';
import { silenceLimitMs } from './dial.ts';
import { failure, ignore, unavailable } from './failures.ts';
import { checkMessage } from './message.ts';
import {
  type RabbitmqOptions,
  type RabbitmqSource,
  readSettings,
  readSource,
  type Settings,
  type Source,
} from './options.ts';
import { Publisher } from './publisher.ts';
import { SignalReceiver, SignalSender } from './signals.ts';
import { watch } from './tail.ts';
import { findQueue, Topology } from './topology.ts';

/**
 * RabbitMQ as a broker. A destination is the durable queue of that name, created if it is missing and otherwise used as
 * it is. Publishes are persistent, mandatory and confirmed. Throws `INVALID_OPTION` for a bad source or option.
 */
export function rabbitmq(source: RabbitmqSource, options: RabbitmqOptions = {}): Broker {
  const read = readSource(source);
  const settings = readSettings(read, options);
  return { system: 'rabbitmq', open: (context) => new RabbitmqLink(read, settings, context) };
}

class RabbitmqLink implements Link {
  readonly redeliveryMs: number;
  readonly signals: Signals;
  readonly #context: LinkContext;
  readonly #timeoutMs: number;
  readonly #topology: Topology;
  readonly #publishing: Connection;
  readonly #consuming: Connection;
  readonly #publisher: Publisher;
  readonly #signalSender: SignalSender;
  readonly #signalReceiver: SignalReceiver;
  readonly #consumers = new Set<QueueConsumer>();
  readonly #closing = new AbortController();

  constructor(source: Source, settings: Settings, context: LinkContext) {
    this.#context = context;
    this.#timeoutMs = settings.timeoutMs;
    this.#topology = new Topology(settings);
    ({ publishing: this.#publishing, consuming: this.#consuming } = openConnections(source, settings, context));
    this.#publisher = new Publisher(this.#publishing, this.#topology, settings);
    this.redeliveryMs = silenceLimitMs(source);
    this.#signalReceiver = new SignalReceiver(this.#consuming);
    // The two connections come back apart, so what is said on hearing again may have been dropped.
    this.#signalSender = new SignalSender(this.#publishing, () => this.#signalReceiver.renew());
    this.signals = {
      send: (topic, text) => this.#signalSender.send(topic, text),
      listen: (topic, listener) => this.#signalReceiver.listen(topic, listener),
    };
  }

  get maxMessageBytes(): number {
    return this.#publisher.maxMessageBytes;
  }

  isRouted(destination: string): boolean {
    return this.#topology.isRouted(destination);
  }

  routesByType(destination: string): boolean {
    return this.#topology.routesByType(destination);
  }

  check(destination: string, message: Pick<WireMessage, 'headers' | 'type' | 'native'>): void {
    this.#topology.routingKey(destination, message.type);
    checkMessage(message);
    this.#publishing.frames.measure({ headers: message.headers, type: message.type });
  }

  publish(destination: string, messages: readonly Outgoing[]): Promise<PublishResult[]> {
    return this.#publisher.publish(destination, messages);
  }

  consume(options: ConsumeOptions): Consumer {
    if (this.#closing.signal.aborted) throw new TxwireError('CLOSED', 'The RabbitMQ link is closed');
    const [connection, topology] = [this.#consuming, this.#topology];
    // A connection reports its own failures.
    const onError = (error: Error) => connection.down || this.#context.onError(error);
    const host = { connection, topology, onError, timeoutMs: this.#timeoutMs, consumers: this.#consumers };
    return new QueueConsumer(host, topology.queue(options.destination, options.group), options);
  }

  async backlog(destination: string, group: string | undefined): Promise<number> {
    const queue = this.#topology.queue(destination, group);
    const found = await this.#ask(`count "${queue}"`, findQueue(this.#consuming, queue));
    // The server counts only what is ready. Of the unacknowledged, this link knows its own.
    const own = [...this.#consumers].filter((consumer) => consumer.queue === queue);
    return own.reduce((count, consumer) => count + consumer.outstanding, found?.messageCount ?? 0);
  }

  async consumers(destination: string, group: string | undefined): Promise<number> {
    const queue = this.#topology.queue(destination, group);
    return (
      (await this.#ask(`count the consumers of "${queue}"`, findQueue(this.#consuming, queue)))?.consumerCount ?? 0
    );
  }

  async ping(): Promise<void> {
    if (this.#publishing.blocked) throw this.#publishing.blocked;
    const answers = [this.#publishing, this.#consuming].map((connection) => connection.roundTrip());
    await this.#ask('answer', Promise.all(answers));
  }

  async diagnose(destinations: readonly string[]): Promise<Finding[]> {
    const queues = destinations.flatMap((destination) => this.#topology.queues(destination));
    return this.#ask('describe its queues', diagnose(this.#consuming, queues));
  }

  async tail(destination: string, onMessage: (message: WireMessage) => void, signal: AbortSignal): Promise<void> {
    if (this.#topology.isRouted(destination)) {
      // A binding of our own would also make messages that reach no real queue look delivered.
      throw new TxwireError(
        'UNSUPPORTED',
        `"${destination}" cannot be tailed: that needs a queue, and routes declare none`,
      );
    }
    const action = `tail "${destination}"`;
    const over = AbortSignal.any([signal, this.#closing.signal]);
    const channel = await this.#ask(action, this.#consuming.channel());
    const watching = watch(channel, destination, (message) => over.aborted || onMessage(message));
    try {
      await this.#ask(action, watching);
      await once(channel, 'close', { signal: over });
      throw unavailable(`connection was lost during the tail of "${destination}"`);
    } catch (error) {
      if (!over.aborted) throw failure(action, error);
    } finally {
      await within(CLOSE_TIMEOUT_MS, watching.then((stop) => stop()).catch(ignore), ignore);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([
      ...[...this.#consumers].map((consumer) => consumer.close()),
      ...[this.#publisher, this.#signalSender, this.#signalReceiver].map((part) =>
        within(CLOSE_TIMEOUT_MS, part.close(), ignore),
      ),
    ]);
    await Promise.all([this.#publishing.close(), this.#consuming.close()]);
  }

  async #ask<T>(action: string, work: Promise<T>): Promise<T> {
    try {
      return await within(this.#timeoutMs, work, () => {
        throw unavailable(`did not ${action} in ${this.#timeoutMs} ms`);
      });
    } catch (cause) {
      throw failure(action, cause);
    }
  }
}
