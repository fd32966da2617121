import type { Channel, Message } from 'amqplib';

/** Batches one channel's acknowledgements. Delivery tags mean nothing on any other channel. */
export class Acknowledgements {
  readonly #channel: Channel;
  /** The tags that nobody has acknowledged, lowest first. */
  readonly #open = new Set<number>();
  #unsent: Message[] = [];

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** The deliveries that the server still counts as unacknowledged. */
  get owed(): number {
    return this.#open.size + this.#unsent.length;
  }

  expect(message: Message): void {
    this.#open.add(message.fields.deliveryTag);
  }

  /** Returns false for a repeat, which would close the channel if it were sent. */
  add(message: Message): boolean {
    if (!this.#open.delete(message.fields.deliveryTag)) return false;
    this.#unsent.push(message);
    return true;
  }

  /** One frame covers all that lie below the lowest open tag. Each of the others needs its own. */
  send(): Message[] {
    const messages = this.#unsent;
    this.#unsent = [];
    const [lowestOpen = Number.POSITIVE_INFINITY] = this.#open;
    let last: Message | undefined;
    try {
      for (const message of messages) {
        const tag = message.fields.deliveryTag;
        if (tag > lowestOpen) this.#channel.ack(message);
        else if (!last || tag > last.fields.deliveryTag) last = message;
      }
      if (last) this.#channel.ack(last, true);
    } catch {
      // The channel is closing, so the server delivers these again.
    }
    return messages;
  }
}
