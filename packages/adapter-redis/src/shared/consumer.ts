import {
  type ConsumeOptions,
  type Delivery,
  PullLoop,
  type PullLoopHost,
  type WireMessage,
} from '@txwire/core/adapter';
import type { Connection } from '../connection.ts';
import type { Feed, Item } from './feed.ts';
import type { Watch, Watcher } from './watcher.ts';

export interface ConsumerHost extends PullLoopHost {
  readonly connection: Connection;
  readonly watcher: Watcher;
}

class PulledDelivery<T extends Item> implements Delivery {
  readonly message: WireMessage;
  readonly redelivered: boolean;
  readonly item: T;
  readonly #onAck: (delivery: PulledDelivery<T>) => void;
  revoked = false;
  settled = false;

  constructor(item: T, onAck: (delivery: PulledDelivery<T>) => void) {
    this.message = item.message;
    this.redelivered = item.redelivered;
    this.item = item;
    this.#onAck = onAck;
  }

  get brokerId(): string {
    return this.item.brokerId;
  }

  ack(): void {
    this.#onAck(this);
  }
}

/** Takes stream entries or jobs from a feed, renews those in hand, and acknowledges in batches. */
export class FeedConsumer<T extends Item> extends PullLoop<ConsumerHost> {
  protected outstanding = 0;
  readonly #feed: Feed<T>;
  readonly #watch: Watch;
  /** Deliveries stay here until Redis has confirmed their acknowledgement. */
  readonly #inHand = new Map<string, PulledDelivery<T>>();
  #acked: PulledDelivery<T>[] = [];
  #ackScheduled = false;
  #ackRefusal: Error | undefined;
  #upkeepDue = false;
  #mayHaveNews = true;
  #retry: NodeJS.Timeout | undefined;

  constructor(feed: Feed<T>, options: ConsumeOptions, host: ConsumerHost) {
    super(host, options);
    this.#feed = feed;
    this.#watch = { key: feed.watchKey, onNews: this.#onNews };
  }

  override get refusal(): Error | undefined {
    return super.refusal ?? this.#ackRefusal;
  }

  /** Asks for an upkeep, which renews the deliveries in hand. The link has one timer for all its consumers. */
  tick(): void {
    this.#upkeepDue = true;
    this.wake(true);
  }

  protected async open(): Promise<void> {
    await this.host.connection.run((client) => this.#feed.open(client));
    this.#mayHaveNews = true;
    // What an earlier consumer or a lost reply left behind goes ahead of new messages.
    this.#upkeepDue = true;
  }

  protected pull(room: number): Promise<void> | undefined {
    if (this.#upkeepDue) return this.#keep();
    if (this.#mayHaveNews && room > 0) return this.#take(room);
    this.served();
    return undefined;
  }

  protected async withdraw(): Promise<void> {
    clearTimeout(this.#retry);
    this.host.watcher.forget(this.#watch);
  }

  protected async giveBack(): Promise<void> {
    await this.withdraw();
    // A read that is under way may still make entries this consumer's.
    await this.ended;
    const acknowledged = this.#sendAcks();
    for (const delivery of this.#inHand.values()) this.#revoke(delivery);
    await acknowledged;
    await this.host.connection.run((client) => this.#feed.close(client));
  }

  protected override release(): void {
    this.#feed.release?.();
  }

  /** Redis also says no until someone frees its memory or its disk, or brings a replica back. */
  protected override isRefusal(error: Error): boolean {
    return super.isRefusal(error) || /\b(OOM|MISCONF|NOREPLICAS)\b/.test(error.message);
  }

  async #keep(): Promise<void> {
    this.#upkeepDue = false;
    void this.#sendAcks();
    const ids = [...this.#inHand.keys()];
    const { revoked, waiting } = await this.host.connection.run((client) => this.#feed.keep(client, ids));
    for (const id of revoked) this.#revoke(this.#inHand.get(id));
    this.#mayHaveNews ||= waiting;
  }

  async #take(room: number): Promise<void> {
    this.#mayHaveNews = false;
    const { items, drained } = await this.host.connection.run((client) => this.#feed.take(client, room));
    this.served();
    for (const item of items) {
      // The next upkeep gives back the items that were not delivered.
      if (this.stopped) break;
      this.#revoke(this.#inHand.get(item.id));
      const delivery = new PulledDelivery(item, this.#onAck);
      this.#inHand.set(item.id, delivery);
      this.outstanding++;
      this.options.onDelivery(delivery);
    }
    clearTimeout(this.#retry);
    if (this.stopped) this.#upkeepDue = true;
    else if (!drained) this.#mayHaveNews = true;
    else {
      this.host.watcher.arm(this.#watch, drained.cursor);
      if (drained.retryInMs !== undefined) this.#retry = setTimeout(this.#onNews, drained.retryInMs);
    }
  }

  readonly #onNews = (): void => {
    this.#mayHaveNews = true;
    this.wake();
  };

  readonly #onAck = (delivery: PulledDelivery<T>): void => {
    if (delivery.settled) return;
    delivery.settled = true;
    this.outstanding--;
    this.#acked.push(delivery);
    if (this.#ackScheduled) return;
    this.#ackScheduled = true;
    setImmediate(() => {
      this.#ackScheduled = false;
      void this.#sendAcks();
      this.wake();
    });
  };

  /** Never rejects. What cannot be sent now is sent again at the next upkeep. */
  async #sendAcks(): Promise<void> {
    const deliveries = this.#acked;
    if (deliveries.length === 0) return;
    this.#acked = [];
    const items = deliveries.map((delivery) => delivery.item);
    try {
      await this.host.connection.run((client) => this.#feed.ack(client, items));
      this.#ackRefusal = undefined;
      for (const delivery of deliveries) {
        if (this.#inHand.get(delivery.item.id) === delivery) this.#inHand.delete(delivery.item.id);
      }
    } catch (error) {
      this.#acked = deliveries.concat(this.#acked);
      this.#ackRefusal = this.isRefusal(error as Error) ? (error as Error) : undefined;
      if (!this.closed) this.host.onError(error as Error, false);
    }
  }

  #revoke(delivery: PulledDelivery<T> | undefined): void {
    if (!delivery || delivery.settled) return;
    delivery.settled = true;
    delivery.revoked = true;
    this.outstanding--;
    this.#inHand.delete(delivery.item.id);
  }
}
