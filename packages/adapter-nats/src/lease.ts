import type { Delivery } from '@txwire/core/adapter';
import type { ConsumerInfo, Msg, NatsConnection } from 'nats';
import { CLOSE_TIMEOUT_MS } from './connection.ts';
import { ignore } from './failures.ts';
import { API, NANOS_PER_MS } from './jetstream.ts';
import { brokerIdOf, IncomingMessage, type Position, positionOf } from './message.ts';
import type { Address } from './names.ts';

const ACK = Buffer.from('+ACK');
const GIVE_BACK = Buffer.from('-NAK');
const WORKING = Buffer.from('+WPI');
const NOTHING = Buffer.alloc(0);

/** How far back from the last delivery `reclaim` looks. Anything older returns after the ack wait. */
const MAX_RECLAIMED = 100_000;

/**
 * The deliveries in hand from one durable, over one connection, kept alive until they are acknowledged. It ends with
 * either of them: a server that lost its data reuses sequence numbers, so a late ack could remove another message.
 */
export class Lease {
  readonly durable: ConsumerInfo;
  revoked = false;
  readonly #client: NatsConnection;
  readonly #onAck: () => void;
  readonly #inHand = new Set<LeasedDelivery>();
  readonly #keepAlive: NodeJS.Timeout;
  #lastSubject: string | undefined;

  constructor(client: NatsConnection, durable: ConsumerInfo, onAck: () => void) {
    this.durable = durable;
    this.#client = client;
    this.#onAck = onAck;
    const { ack_wait = 0, backoff = [] } = durable.config;
    this.#keepAlive = setInterval(
      () => {
        for (const { ackSubject } of this.#inHand) this.#send(ackSubject, WORKING);
      },
      Math.min(ack_wait, ...backoff) / NANOS_PER_MS / 3,
    );
  }

  get size(): number {
    return this.#inHand.size;
  }

  take(raw: Msg, address: Address): Delivery {
    const delivery = new LeasedDelivery(this, raw, address);
    this.#inHand.add(delivery);
    return delivery;
  }

  ack(delivery: LeasedDelivery): void {
    if (this.revoked || !this.#inHand.delete(delivery)) return;
    // The client gathers all that is published in one turn into one write.
    this.#send(delivery.ackSubject, ACK);
    this.#onAck();
  }

  revoke(): void {
    this.revoked = true;
    clearInterval(this.#keepAlive);
  }

  /**
   * Returns the deliveries, so that the next consumer need not wait for `ack_wait` to pass. If the server has lost its
   * data and reused their numbers, this only causes a redelivery.
   */
  async giveBack(): Promise<void> {
    this.revoke();
    const deliveries = [...this.#inHand].sort((a, b) => a.position.sequence - b.position.sequence);
    this.#inHand.clear();
    if (deliveries.length > 0) await this.#forgetWithdrawnPulls();
    for (const { ackSubject } of deliveries) this.#send(ackSubject, GIVE_BACK);
    await this.#settled();
  }

  /**
   * Gives back, in order, what an earlier consumer left, so that it comes before newer messages. The server does not
   * list those deliveries, but ignores this for any sequence number that is not one of them.
   */
  async reclaim(): Promise<void> {
    const { stream_name, name, ack_floor, delivered, num_ack_pending } = this.durable;
    if (num_ack_pending === 0) return;
    const last = delivered.stream_seq;
    for (let sequence = Math.max(ack_floor.stream_seq, last - MAX_RECLAIMED) + 1; sequence <= last; sequence++) {
      this.#send(`$JS.ACK.${stream_name}.${name}.1.${sequence}.${delivered.consumer_seq}.0.0`, GIVE_BACK);
    }
    await this.#settled();
  }

  /**
   * Version 2.9 loses its place in the stream if it tries to redeliver to a pull that has been withdrawn. Asking about
   * the durable makes it drop such pulls.
   */
  async #forgetWithdrawnPulls(): Promise<void> {
    await this.#ask(`${API}.CONSUMER.INFO.${this.durable.stream_name}.${this.durable.name}`, NOTHING);
  }

  async #ask(subject: string, body: Buffer): Promise<void> {
    await this.#client.request(subject, body, { timeout: CLOSE_TIMEOUT_MS }).catch(ignore);
  }

  /** Waits until the server has applied what was sent. It does so in order, so an answer to one more covers them all. */
  async #settled(): Promise<void> {
    if (this.#lastSubject) await this.#ask(this.#lastSubject, WORKING);
  }

  #send(subject: string, verb: Buffer): void {
    this.#lastSubject = subject;
    try {
      this.#client.publish(subject, verb);
    } catch {
      // The connection has closed, so the server delivers the message again.
    }
  }
}

class LeasedDelivery implements Delivery {
  readonly message: IncomingMessage;
  readonly redelivered: boolean;
  readonly ackSubject: string;
  readonly position: Position;
  readonly #lease: Lease;

  constructor(lease: Lease, raw: Msg, address: Address) {
    this.ackSubject = raw.reply as string;
    this.position = positionOf(this.ackSubject);
    this.message = new IncomingMessage(raw, this.position, address);
    this.redelivered = this.position.deliveries > 1;
    this.#lease = lease;
  }

  get brokerId(): string {
    return brokerIdOf(this.position);
  }

  get revoked(): boolean {
    return this.#lease.revoked;
  }

  ack(): void {
    this.#lease.ack(this);
  }
}
