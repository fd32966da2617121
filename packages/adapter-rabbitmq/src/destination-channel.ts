import { hasCode, type Outgoing, type PublishResult, TxwireError } from '@txwire/core/adapter';
import type { ConfirmChannel, Message } from 'amqplib';
import { type Connection, closeChannel } from './connection.ts';
import { failure, isRefusal, unavailable } from './failures.ts';
import type { FrameLimit } from './frames.ts';
import { publishOptions } from './message.ts';
import type { Topology } from './topology.ts';

const CONFIRMED: PublishResult = { outcome: 'confirmed' };

type Settle = (result: PublishResult) => void;

/** One destination's channel. Each has its own, so that a refusal on one leaves the others' confirms alone. */
export class DestinationChannel {
  /** False once the channel has closed, or its queue has to be declared again. */
  usable = true;
  /** Why the server closed the channel, if it objected to a message. */
  refusal: TxwireError | undefined;
  readonly #channel: ConfirmChannel;
  readonly #frames: FrameLimit;
  readonly #destination: string;
  readonly #topology: Topology;
  /** How many times each message was returned and has not been confirmed yet. */
  readonly #returns = new Map<string, number>();
  /** The size of each message that awaits its confirm, by the function that settles it. */
  readonly #unconfirmed = new Map<Settle, number>();
  #closed: Promise<void> | undefined;
  #interrupted: PublishResult | undefined;
  /** amqplib 0.10 counts a publish that it failed to encode, and would give each later message the next one's confirm. */
  #miscounted = false;

  constructor(channel: ConfirmChannel, connection: Connection, destination: string, topology: Topology) {
    this.#channel = channel;
    this.#frames = connection.frames;
    this.#destination = destination;
    this.#topology = topology;
    channel.on('return', ({ fields, properties }: Message) => {
      const key = returnKey(fields.routingKey, properties.messageId);
      this.#returns.set(key, (this.#returns.get(key) ?? 0) + 1);
    });
    channel.on('error', (error) => {
      if (isRefusal(error)) this.refusal = failure(`publish to "${destination}"`, error);
      connection.flush([...this.#unconfirmed.values()].reduce((sum, bytes) => sum + bytes, 0));
    });
    // amqplib's own listener fails the outstanding confirms as if they were nacked, and 0.10 forgets some of them.
    channel.prependListener('close', () => {
      this.usable = false;
      const error = this.refusal ?? unavailable(`channel closed before a publish to "${destination}" was confirmed`);
      this.#interrupted = { outcome: 'unknown', error };
      for (const settle of this.#unconfirmed.keys()) settle(this.#interrupted);
      this.#unconfirmed.clear();
    });
  }

  get idle(): boolean {
    return this.#unconfirmed.size === 0;
  }

  /** Calls `settle` exactly once, unless the server never answers. Each message needs a function of its own. */
  publish(message: Outgoing, settle: Settle): void {
    let writing = false;
    try {
      const routingKey = this.#topology.routingKey(this.#destination, message.type);
      const exchange = this.#topology.exchange(this.#destination);
      const options = publishOptions(message);
      const bytes = this.#frames.measure(options) + message.body.length;
      if (this.#miscounted) throw unavailable(`channel of "${this.#destination}" is being replaced`);
      writing = true;
      this.#channel.publish(exchange, routingKey, message.body, options, (error) => {
        if (!this.#unconfirmed.delete(settle)) return;
        settle(error ? this.#notConfirmed() : this.#confirmed(routingKey, message.id));
        if (this.idle && !this.usable) this.retire();
      });
      this.#unconfirmed.set(settle, bytes);
    } catch (cause) {
      settle(this.#notSent(cause));
      if (!writing) return;
      this.#miscounted = true;
      this.retire();
    }
  }

  /** Closes the channel once its outstanding confirms have come. */
  retire(): void {
    this.usable = false;
    if (this.idle) void this.close();
  }

  close(): Promise<void> {
    this.#closed ??= closeChannel(this.#channel);
    return this.#closed;
  }

  /** The server confirms a message that reached no queue too, after returning it. */
  #confirmed(routingKey: string, id: string): PublishResult {
    if (this.#returns.size === 0) return CONFIRMED;
    const key = returnKey(routingKey, id);
    const count = this.#returns.get(key);
    if (count === undefined) return CONFIRMED;
    if (count > 1) this.#returns.set(key, count - 1);
    else this.#returns.delete(key);

    if (this.#topology.dropsUnwanted(this.#destination)) return { outcome: 'unwanted' };
    if (this.#topology.isRouted(this.#destination)) {
      const problem = `RabbitMQ has no queue bound to the route of "${this.#destination}" for the key "${routingKey}"`;
      return { outcome: 'refused', error: new TxwireError('BROKER_REFUSED', problem) };
    }
    this.usable = false;
    return { outcome: 'unknown', error: unavailable(`lost the queue "${routingKey}", which will be declared again`) };
  }

  #notConfirmed(): PublishResult {
    const error = unavailable(`did not take a message for "${this.#destination}": a queue is full or has no leader`);
    return { outcome: 'unknown', error };
  }

  #notSent(cause: unknown): PublishResult {
    const error = failure(`publish to "${this.#destination}"`, cause);
    if ((cause as Error).name === 'IllegalOperationError') return this.#interrupted ?? { outcome: 'unknown', error };
    return { outcome: hasCode(cause, 'BROKER_UNAVAILABLE') ? 'unknown' : 'refused', error };
  }
}

function returnKey(routingKey: string, id: string): string {
  return `${routingKey}\n${id}`;
}
