import {
  backoff,
  type ConsumeOptions,
  type Consumer,
  type Delivery,
  hasCode,
  type TxwireError,
  type WireMessage,
  within,
} from '@txwire/core/adapter';
import { brokerError, type Connection } from '../connection.ts';
import { Bell } from './bell.ts';
import type { Feed, Item } from './feed.ts';
import type { Watch, Watcher } from './watcher.ts';

/** Past this, `close` leaves the deliveries for another consumer to claim. */
const CLOSE_MS = 2000;

export interface ConsumerHost {
  readonly connection: Connection;
  readonly watcher: Watcher;
  onError(error: Error): void;
  onClose(): void;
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

/** Pulls from a feed while there is room in the prefetch, and acknowledges in batches. */
export class PullConsumer<T extends Item> implements Consumer {
  readonly ready: Promise<boolean>;
  readonly #feed: Feed<T>;
  readonly #host: ConsumerHost;
  readonly #options: ConsumeOptions;
  readonly #watch: Watch;
  readonly #bell = new Bell();
  /** Deliveries stay here until Redis has confirmed their acknowledgement. */
  readonly #held = new Map<string, PulledDelivery<T>>();
  #acked: PulledDelivery<T>[] = [];
  #ackScheduled = false;
  #unsettled = 0;
  #prefetch: number;
  #opened = false;
  #upkeepDue = false;
  #mayHaveNews = true;
  #retry: NodeJS.Timeout | undefined;
  #stopped = false;
  readonly #refusals: { taking?: Error | undefined; acking?: Error | undefined } = {};
  #running: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(feed: Feed<T>, options: ConsumeOptions, host: ConsumerHost) {
    this.#feed = feed;
    this.#host = host;
    this.#options = options;
    this.#prefetch = options.prefetch;
    this.#watch = { key: feed.watchKey, onNews: this.#onNews };
    this.ready = new Promise((resolve, reject) => {
      this.#running = this.#run(resolve, reject);
    });
    this.ready.catch(() => this.close());
  }

  get refusal(): Error | undefined {
    return this.#refusals.taking ?? this.#refusals.acking;
  }

  resize(prefetch: number): void {
    this.#prefetch = prefetch;
    this.#bell.ring();
  }

  /** The link calls this on one timer for all its consumers. */
  tick(): void {
    this.#upkeepDue = true;
    this.#bell.ring();
  }

  /** The link calls this after reconnecting, since the server may have forgotten the subscription. */
  reopen(): void {
    this.#opened = false;
    this.#bell.ring();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#retry);
    this.#host.watcher.forget(this.#watch);
  }

  close(): Promise<void> {
    this.#closed ??= within(CLOSE_MS, this.#giveBack(), () => {})
      .catch(() => {})
      .finally(() => {
        this.#feed.release?.();
        this.#host.onClose();
      });
    return this.#closed;
  }

  async #giveBack(): Promise<void> {
    void this.stop();
    this.#bell.ring();
    await this.#running;
    const acknowledged = this.#sendAcks();
    for (const delivery of this.#held.values()) this.#revoke(delivery);
    await acknowledged;
    await this.#host.connection.run((client) => this.#feed.close(client));
  }

  async #run(onAttempt: (consuming: boolean) => void, onRefusal: (error: Error) => void): Promise<void> {
    for (let failures = 0, first = true; !this.#closed; first = false) {
      try {
        if (!this.#opened) await this.#open();
        else if (this.#upkeepDue) await this.#keep();
        else if (this.#mayHaveNews && !this.#stopped && this.#unsettled < this.#prefetch) {
          await this.#take();
          failures = 0;
          this.#refusals.taking = undefined;
        } else {
          this.#refusals.taking = undefined;
          await this.#bell.wait();
        }
        onAttempt(true);
      } catch (thrown) {
        const error = brokerError(thrown);
        if (first && hasCode(error, 'BROKER_REFUSED')) return onRefusal(error);
        onAttempt(false);
        if (this.#closed) return;
        const refusal = asRefusal(error);
        if (failures++ === 0 || (refusal && !this.#refusals.taking)) this.#host.onError(error);
        this.#refusals.taking = refusal;
        this.#opened = false;
        await this.#bell.wait(backoff(failures, 25, 2000));
      }
    }
  }

  async #open(): Promise<void> {
    await this.#host.connection.run((client) => this.#feed.open(client));
    this.#opened = true;
    this.#mayHaveNews = true;
    // What an earlier consumer or a lost reply left behind goes ahead of new messages.
    this.#upkeepDue = true;
  }

  async #keep(): Promise<void> {
    this.#upkeepDue = false;
    void this.#sendAcks();
    const held = [...this.#held.keys()];
    const { revoked, waiting } = await this.#host.connection.run((client) => this.#feed.keep(client, held));
    for (const id of revoked) this.#revoke(this.#held.get(id));
    this.#mayHaveNews ||= waiting;
  }

  async #take(): Promise<void> {
    this.#mayHaveNews = false;
    const room = this.#prefetch - this.#unsettled;
    const { items, drained } = await this.#host.connection.run((client) => this.#feed.take(client, room));
    for (const item of items) {
      // The rest is not held, so the next upkeep gives it back.
      if (this.#stopped) break;
      this.#revoke(this.#held.get(item.id));
      const delivery = new PulledDelivery(item, this.#onAck);
      this.#held.set(item.id, delivery);
      this.#unsettled++;
      this.#options.onDelivery(delivery);
    }
    clearTimeout(this.#retry);
    if (this.#stopped) this.#upkeepDue = true;
    else if (!drained) this.#mayHaveNews = true;
    else {
      this.#host.watcher.arm(this.#watch, drained.cursor);
      if (drained.retryInMs !== undefined) this.#retry = setTimeout(this.#onNews, drained.retryInMs);
    }
  }

  readonly #onNews = (): void => {
    this.#mayHaveNews = true;
    this.#bell.ring();
  };

  readonly #onAck = (delivery: PulledDelivery<T>): void => {
    if (delivery.settled) return;
    delivery.settled = true;
    this.#unsettled--;
    this.#acked.push(delivery);
    if (this.#ackScheduled) return;
    this.#ackScheduled = true;
    setImmediate(() => {
      this.#ackScheduled = false;
      void this.#sendAcks();
      this.#bell.ring();
    });
  };

  /** Never rejects. What cannot be sent now is sent again at the next upkeep. */
  async #sendAcks(): Promise<void> {
    const deliveries = this.#acked;
    if (deliveries.length === 0) return;
    this.#acked = [];
    const items = deliveries.map((delivery) => delivery.item);
    try {
      await this.#host.connection.run((client) => this.#feed.ack(client, items));
      this.#refusals.acking = undefined;
      for (const delivery of deliveries) {
        if (this.#held.get(delivery.item.id) === delivery) this.#held.delete(delivery.item.id);
      }
    } catch (error) {
      this.#acked = deliveries.concat(this.#acked);
      this.#refusals.acking = asRefusal(brokerError(error));
      if (!this.#closed) this.#host.onError(brokerError(error));
    }
  }

  #revoke(delivery: PulledDelivery<T> | undefined): void {
    if (!delivery || delivery.settled) return;
    delivery.settled = true;
    delivery.revoked = true;
    this.#unsettled--;
    this.#held.delete(delivery.item.id);
  }
}

/** Redis is there and says no: for good, or until someone frees its memory or its disk, or brings a replica back. */
function asRefusal(error: TxwireError): TxwireError | undefined {
  return error.code === 'BROKER_REFUSED' || /\b(OOM|MISCONF|NOREPLICAS)\b/.test(error.message) ? error : undefined;
}
