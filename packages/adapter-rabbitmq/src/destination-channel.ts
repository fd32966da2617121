import { type Outgoing, type PublishResult, TxwireError } from '@txwire/core/adapter';
import type { ConfirmChannel, Message } from 'amqplib';
import { failure, ignore, isRefusal, unavailable } from './failures.ts';
import { publishOptions } from './message.ts';
import type { Topology } from './topology.ts';

const CONFIRMED: PublishResult = { outcome: 'confirmed' };

/** One destination's channel. Each has its own, so that a refusal on one leaves the others' confirms alone. */
export class DestinationChannel {
  /** False once the channel has closed, or its queue has to be declared again. */
  usable = true;
  /** Why the server closed the channel, if it objected to a message. */
  refusal: TxwireError | undefined;
  readonly #channel: ConfirmChannel;
  readonly #destination: string;
  readonly #topology: Topology;
  /** How many times each message was returned and has not been confirmed yet. */
  readonly #returns = new Map<string, number>();
  #unconfirmed = 0;
  #interrupted: PublishResult | undefined;

  constructor(channel: ConfirmChannel, destination: string, topology: Topology) {
    this.#channel = channel;
    this.#destination = destination;
    this.#topology = topology;
    channel.on('return', ({ fields, properties }: Message) => {
      const key = returnKey(fields.routingKey, properties.messageId);
      this.#returns.set(key, (this.#returns.get(key) ?? 0) + 1);
    });
    channel.on('error', (error) => {
      if (isRefusal(error)) this.refusal = failure(`publish to "${destination}"`, error);
    });
    // This must run before amqplib's own listener, which fails the outstanding confirms.
    channel.prependListener('close', () => {
      this.usable = false;
      const error = this.refusal ?? unavailable(`channel closed before a publish to "${destination}" was confirmed`);
      this.#interrupted = { outcome: 'unknown', error };
    });
  }

  get idle(): boolean {
    return this.#unconfirmed === 0;
  }

  /** Calls `settle` exactly once, unless the server never answers. */
  publish(message: Outgoing, settle: (result: PublishResult) => void): void {
    try {
      const routingKey = this.#topology.routingKey(this.#destination, message.type);
      const exchange = this.#topology.exchange(this.#destination);
      this.#channel.publish(exchange, routingKey, message.body, publishOptions(message), (error) => {
        settle(error ? this.#notConfirmed() : this.#confirmed(routingKey, message.id));
        if (--this.#unconfirmed === 0 && !this.usable) this.retire();
      });
      this.#unconfirmed++;
    } catch (cause) {
      settle(this.#notSent(cause));
    }
  }

  /** Closes the channel once its outstanding confirms have come. */
  retire(): void {
    this.usable = false;
    if (this.idle) void this.close();
  }

  async close(): Promise<void> {
    if (!this.#interrupted) await this.#channel.close().catch(ignore);
  }

  /** The server confirms a message that reached no queue too, after returning it. */
  #confirmed(routingKey: string, id: string): PublishResult {
    if (this.#returns.size === 0) return CONFIRMED;
    const key = returnKey(routingKey, id);
    const count = this.#returns.get(key);
    if (count === undefined) return CONFIRMED;
    if (count > 1) this.#returns.set(key, count - 1);
    else this.#returns.delete(key);

    if (this.#topology.isRouted(this.#destination)) {
      const problem = `RabbitMQ has no queue bound to the route of "${this.#destination}" for the key "${routingKey}"`;
      return { outcome: 'refused', error: new TxwireError('BROKER_REFUSED', problem) };
    }
    this.usable = false;
    return { outcome: 'unknown', error: unavailable(`lost the queue "${routingKey}", which will be declared again`) };
  }

  #notConfirmed(): PublishResult {
    if (this.#interrupted) return this.#interrupted;
    const error = unavailable(`did not take a message for "${this.#destination}": a queue is full or has no leader`);
    return { outcome: 'unknown', error };
  }

  #notSent(cause: unknown): PublishResult {
    const error = failure(`publish to "${this.#destination}"`, cause);
    if ((cause as Error).name === 'IllegalOperationError') return this.#interrupted ?? { outcome: 'unknown', error };
    return { outcome: 'refused', error };
  }
}

function returnKey(routingKey: string, id: string): string {
  return `${routingKey}\n${id}`;
}
