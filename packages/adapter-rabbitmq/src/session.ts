import { type ConsumeOptions, type Delivery, sleep } from '@txwire/core/adapter';
import type { Channel, ConsumeMessage, Options } from 'amqplib';
import { Acknowledgements } from './acknowledgements.ts';
import { closeChannel } from './connection.ts';
import { ignore } from './failures.ts';
import { IncomingMessage } from './message.ts';

/** How long a resize waits for the server to use up the old prefetch. */
const QUIET_MS = 100;
/** How long acknowledgements wait for those of older deliveries, where the prefetch is large enough to spare them. */
const SCATTERED_MS = 200;
const LARGE_PREFETCH = 128;

/** One `basic.consume`. Its prefetch is fixed for life. */
interface Registration {
  readonly prefetch: number;
  tag: string;
  owed: number;
}

export interface SessionOptions extends Pick<ConsumeOptions, 'prefetch' | 'onDelivery'> {
  readonly queue: string;
  readonly consume: Options.Consume;
  readonly typeFromRoutingKey: boolean;
}

/** Consumes a queue for the life of one channel. */
export class Session {
  /** Resolves when the channel closes, with the reason if the server ended it. */
  readonly ended: Promise<Error | undefined>;
  revoked = false;
  received = 0;
  readonly #channel: Channel;
  readonly #options: SessionOptions;
  readonly #acks: Acknowledgements;
  /** What came beyond the prefetch, as happens around a resize. */
  readonly #waiting: ConsumeMessage[] = [];
  #registration: Registration | undefined;
  #prefetch: number;
  #inHand = 0;
  #stopped = false;
  #flushScheduled = false;
  #scatteredTimer: NodeJS.Timeout | undefined;
  #reason: Error | undefined;
  #changes: Promise<void> = Promise.resolve();
  /** Set while acknowledgements are paused. Aborts once the server has nothing more to send. */
  #quieting: AbortController | undefined;

  constructor(channel: Channel, options: SessionOptions) {
    this.#channel = channel;
    this.#options = options;
    this.#prefetch = options.prefetch;
    this.#acks = new Acknowledgements(channel);
    channel.on('error', (error) => {
      this.#reason = error;
    });
    this.ended = new Promise((resolve) => {
      channel.on('close', () => {
        this.revoked = true;
        clearTimeout(this.#scatteredTimer);
        resolve(this.#reason);
      });
    });
  }

  get unacknowledged(): number {
    return this.revoked ? 0 : this.#acks.owed;
  }

  start(): Promise<void> {
    return this.#change();
  }

  resize(prefetch: number): void {
    this.#prefetch = prefetch;
    this.#scheduleFlush();
    this.#change().catch((error) => this.#fail(error));
  }

  stop(): Promise<void> {
    this.#stopped = true;
    return this.#change().catch(ignore);
  }

  /** Closing the channel puts its deliveries back in their places. A nack could send them to the back. */
  async close(): Promise<void> {
    this.#stopped = true;
    if (!this.revoked) this.#acks.send(true);
    this.revoked = true;
    await closeChannel(this.#channel);
  }

  ack(message: ConsumeMessage): void {
    if (this.revoked || !this.#acks.add(message)) return;
    this.#inHand--;
    this.#scheduleFlush();
  }

  #change(): Promise<void> {
    const change = this.#changes.then(() => this.#replaceRegistration());
    this.#changes = change.catch(ignore);
    return change;
  }

  /**
   * Changes the prefetch by registering a new consumer and cancelling the old. A quorum queue would redeliver messages
   * that are on their way to a cancelled consumer, so acknowledgements pause until the old prefetch is used up and none
   * can be. The new consumer comes first, because an auto-delete queue is deleted with its last consumer.
   */
  async #replaceRegistration(): Promise<void> {
    const old = this.#registration;
    if (this.revoked || old?.prefetch === (this.#stopped ? undefined : this.#prefetch)) return;
    this.#quieting = new AbortController();
    try {
      if (old && old.owed < old.prefetch) await sleep(QUIET_MS, this.#quieting.signal);
      if (this.#stopped) this.#registration = undefined;
      else await this.#register();
      if (old) await this.#channel.cancel(old.tag);
    } finally {
      this.#quieting = undefined;
      this.#scheduleFlush();
    }
  }

  async #register(): Promise<void> {
    const registration: Registration = { prefetch: this.#prefetch, tag: '', owed: 0 };
    this.#registration = registration;
    await this.#channel.prefetch(registration.prefetch);
    const onMessage = (message: ConsumeMessage | null): void => {
      if (message) this.#receive(message, registration);
      else this.#fail(new Error('the server cancelled the consumer, as it does when a queue is deleted'));
    };
    registration.tag = (await this.#channel.consume(this.#options.queue, onMessage, this.#options.consume)).consumerTag;
  }

  #receive(message: ConsumeMessage, registration: Registration): void {
    this.received++;
    this.#acks.expect(message);
    if (++registration.owed >= registration.prefetch) this.#quieting?.abort();
    if (this.#waiting.length === 0 && this.#hasRoom()) this.#deliver(message);
    else this.#waiting.push(message);
  }

  #hasRoom(): boolean {
    return this.#inHand < this.#prefetch && !this.#stopped && !this.revoked;
  }

  #deliver(message: ConsumeMessage): void {
    this.#inHand++;
    this.#options.onDelivery(new ChannelDelivery(this, message, this.#options.typeFromRoutingKey));
  }

  #scheduleFlush(): void {
    if (this.#flushScheduled) return;
    this.#flushScheduled = true;
    process.nextTick(() => this.#flush());
  }

  #flush(overdue = false): void {
    this.#flushScheduled = false;
    while (this.#waiting.length > 0 && this.#hasRoom()) this.#deliver(this.#waiting.shift() as ConsumeMessage);
    if (this.#quieting || this.revoked) return;
    const current = this.#registration;
    const sent = this.#acks.send(overdue || this.#stopped || this.#prefetch < LARGE_PREFETCH);
    if (this.#acks.scattered > this.#prefetch / 2) sent.push(...this.#acks.send(true));
    for (const { fields } of sent) {
      if (current && current.tag === (fields as ConsumeMessage['fields']).consumerTag) current.owed--;
    }
    if (this.#acks.scattered === 0) return;
    this.#scatteredTimer ??= setTimeout(() => {
      this.#scatteredTimer = undefined;
      this.#flush(true);
    }, SCATTERED_MS).unref();
  }

  #fail(reason: Error): void {
    if (this.revoked) return;
    this.#reason = reason;
    void this.close();
  }
}

class ChannelDelivery implements Delivery {
  readonly message: IncomingMessage;
  readonly redelivered: boolean;
  readonly #session: Session;
  readonly #raw: ConsumeMessage;

  constructor(session: Session, raw: ConsumeMessage, typeFromRoutingKey: boolean) {
    this.message = new IncomingMessage(raw, typeFromRoutingKey);
    this.redelivered = raw.fields.redelivered;
    this.#session = session;
    this.#raw = raw;
  }

  get revoked(): boolean {
    return this.#session.revoked;
  }

  ack(): void {
    this.#session.ack(this.#raw);
  }
}
