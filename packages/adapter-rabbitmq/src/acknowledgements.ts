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

  /** Acknowledgements that wait for an older delivery's. */
  get scattered(): number {
    return this.#unsent.length;
  }

  /**
   * One frame covers all that lie below the lowest open tag. Each of the others needs its own, for which the server
   * searches all that is unacknowledged, so they go only with `all`. Returns those that went.
   */
  send(all: boolean): Message[] {
    const [lowestOpen = Number.POSITIVE_INFINITY] = this.#open;
    const covered: Message[] = [];
    const scattered: Message[] = [];
    let last: Message | undefined;
    for (const message of this.#unsent) {
      const tag = message.fields.deliveryTag;
      (tag > lowestOpen ? scattered : covered).push(message);
      if (tag < lowestOpen && tag > (last?.fields.deliveryTag ?? 0)) last = message;
    }
    this.#unsent = all ? [] : scattered;
    try {
      if (last) this.#channel.ack(last, true);
      if (all) for (const message of scattered) this.#channel.ack(message);
    } catch {
      // The channel is closing, so the server delivers these again.
    }
    return all ? covered.concat(scattered) : covered;
  }
}
