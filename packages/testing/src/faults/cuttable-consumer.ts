import { asError, type ConsumeOptions, type Consumer, type Delivery, type Link } from '@txwire/core/adapter';

/** A consumer that gives its deliveries back when it is cut off, and starts afresh when it is restored. */
export class CuttableConsumer implements Consumer {
  readonly ready: Promise<boolean>;
  readonly #link: Link;
  readonly #options: ConsumeOptions;
  readonly #onError: (error: Error) => void;
  #prefetch: number;
  #live: { consumer?: Consumer; cut: boolean } | undefined;
  #closing: Promise<unknown> = Promise.resolve();
  #wanted: boolean;
  #stopped = false;

  constructor(link: Link, options: ConsumeOptions, isCut: boolean, onError: (error: Error) => void) {
    this.#link = link;
    this.#options = options;
    this.#onError = onError;
    this.#prefetch = options.prefetch;
    this.#wanted = !isCut;
    this.ready = isCut ? Promise.resolve(false) : this.#attach();
  }

  cut(): void {
    this.#wanted = false;
    if (!this.#live) return;
    this.#live.cut = true;
    this.#closing = Promise.all([this.#closing, this.#live.consumer?.close()]);
    this.#live = undefined;
  }

  restore(): void {
    this.#wanted = true;
    // Only once the old one has given everything back, or a sole consumer would start out of order.
    this.#closing
      .then(() => this.#wanted && !this.#stopped && !this.#live && this.#attach())
      .catch((error) => this.#onError(asError(error)));
  }

  resize(prefetch: number): void {
    this.#prefetch = prefetch;
    this.#live?.consumer?.resize(prefetch);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#live?.consumer?.stop();
  }

  async close(): Promise<void> {
    this.#stopped = true;
    await Promise.all([this.#closing, this.#live?.consumer?.close()]);
  }

  #attach(): Promise<boolean> {
    const live: { consumer?: Consumer; cut: boolean } = { cut: false };
    const onDelivery = (delivery: Delivery): void => {
      if (live.cut) return;
      this.#options.onDelivery({
        message: delivery.message,
        redelivered: delivery.redelivered,
        brokerId: delivery.brokerId,
        get revoked() {
          return live.cut || Boolean(delivery.revoked);
        },
        ack: () => live.cut || delivery.ack(),
      });
    };
    live.consumer = this.#link.consume({ ...this.#options, prefetch: this.#prefetch, onDelivery });
    this.#live = live;
    return live.consumer.ready;
  }
}
