import type { Path } from '../environment/destinations.ts';
import type { ConsumeOptions, Consumer, Delivery } from '../ports/broker.ts';
import type { SubscriptionBasics } from './context.ts';
import { Receipt } from './receipt.ts';

type Needs = Pick<SubscriptionBasics, 'runtime' | 'subscription'>;

/** The window aims at this much work in hand: enough to keep busy, and little enough to leave the rest to other replicas. */
const WINDOW_MS = 400;
const WINDOW_BYTES = 8 * 1024 * 1024;
/**
 * A window is counted in messages, so one that was chosen for small ones can fill with large ones. Past this many bytes in
 * hand, deliveries wait unread, as the buffers that they came in.
 */
const READ_BYTES = 2 * WINDOW_BYTES;
const MOST_DELIVERIES = 4096;
const MOST_FOR_SINGLES = 1024;

type Queue = Pick<ConsumeOptions, 'destination' | 'group' | 'sole'>;

/** One path's deliveries to one subscription. It keeps the prefetch in step with the handler's speed and the messages' size. */
export class Feed {
  readonly consumer: Consumer;
  readonly #context: Needs;
  readonly path: Path;
  readonly #queue: Queue;
  readonly #onDelivery: (receipt: Receipt) => number;
  readonly #unread: Delivery[] = [];
  #readBytes = 0;
  #reading = false;
  #window: number;
  #unacknowledged = 0;
  #delivered = 0;
  #servedSince = Number.POSITIVE_INFINITY;
  #filledAt = Number.NEGATIVE_INFINITY;
  #sample: ReturnType<typeof blankSample>;
  /** For one delivery. */
  #typical = { messages: 1, bytes: 1 };

  /** `onDelivery` returns how many messages the delivery had. */
  constructor(context: Needs, path: Path, queue: Queue, onDelivery: (receipt: Receipt) => number) {
    const { subscription } = context;
    this.#context = context;
    this.#sample = blankSample(context.runtime.elapsed());
    this.path = path;
    this.#queue = queue;
    this.#onDelivery = onDelivery;
    this.#window = Math.min(
      MOST_FOR_SINGLES,
      Math.max(32, 2 * subscription.concurrency),
      subscription.maxPrefetch ?? MOST_DELIVERIES,
    );
    this.consumer = path.link.consume({ ...queue, prefetch: this.#window, onDelivery: this.#deliver });
    const served = (): void => {
      this.#servedSince = context.runtime.elapsed();
    };
    this.consumer.ready.then(served, served);
  }

  /** Since when it has been reading its queue without a break, on the monotonic clock. */
  get attendedSince(): number {
    return Math.max(this.#servedSince, this.path.connectedAt());
  }

  /** When its prefetch was last used up, which leaves messages waiting in the broker. */
  get filledAt(): number {
    return this.#unacknowledged >= this.#window ? Number.POSITIVE_INFINITY : this.#filledAt;
  }

  /** Whether some deliveries wait unread. */
  get behind(): boolean {
    return this.#unread.length > 0;
  }

  /** How many deliveries it has read so far. */
  get read(): number {
    return this.#delivered - this.#unread.length;
  }

  /** What `read` would be if every message that the broker has now came to this replica. */
  async end(): Promise<number> {
    const before = this.#unacknowledged;
    const backlog = await this.path.link.backlog(this.#queue.destination, this.#queue.group);
    return this.#delivered + Math.max(0, backlog - Math.min(before, this.#unacknowledged));
  }

  /** Whether what is in hand keeps the broker from delivering more. */
  get full(): boolean {
    return this.#unacknowledged >= this.#window / 2 || this.#unread.length > 0;
  }

  /** Call this now and then: handlers that have turned slow acknowledge too little to prompt a resize. */
  review(): void {
    const { runtime } = this.#context;
    if (this.consumer.refusal) this.#servedSince = runtime.elapsed();
    if (this.#unacknowledged === 0) this.#sample = blankSample(runtime.elapsed());
    else if (this.full && runtime.elapsed() - this.#sample.since > 10 * WINDOW_MS) this.#resize();
  }

  readonly #deliver = (delivery: Delivery): void => {
    const sample = this.#sample;
    if (sample.deliveries++ === 0 && this.#unacknowledged === 0) sample.since = this.#context.runtime.elapsed();
    if (++this.#unacknowledged >= 0.75 * this.#window) sample.filled = true;
    sample.bytes += delivery.message.body.length;
    this.#delivered++;
    this.#unread.push(delivery);
    this.#readWaiting();
    if (sample === this.#sample && sample.bytes > 2 * WINDOW_BYTES) this.#resize();
  };

  #readWaiting(): void {
    // Reading one delivery can acknowledge another.
    if (this.#reading) return;
    this.#reading = true;
    try {
      while (this.#unread.length > 0 && this.#readBytes < READ_BYTES) {
        const delivery = this.#unread.shift() as Delivery;
        const bytes = delivery.message.body.length;
        const sample = this.#sample;
        this.#readBytes += bytes;
        sample.messages += this.#onDelivery(new Receipt(this.path.name, delivery, () => this.#acknowledged(bytes)));
      }
    } finally {
      this.#reading = false;
    }
  }

  #acknowledged(bytes: number): void {
    if (this.#unacknowledged-- >= this.#window) this.#filledAt = this.#context.runtime.elapsed();
    this.#readBytes -= bytes;
    if (++this.#sample.acks >= this.#window) this.#resize();
    // Not at once: whatever is acknowledging has yet to finish its own bookkeeping.
    if (this.#unread.length > 0) queueMicrotask(() => this.#readWaiting());
  }

  #resize(): void {
    const { runtime, subscription } = this.#context;
    const now = runtime.elapsed();
    const { since, acks, deliveries, bytes, messages, filled } = this.#sample;
    // Acknowledgements come in bursts, so a short sample says too little once the window is large.
    if (now - since < WINDOW_MS && this.#window >= 256 && bytes <= WINDOW_BYTES) return;
    this.#sample = blankSample(now);
    if (deliveries > 0)
      this.#typical = { messages: Math.max(1, messages / deliveries), bytes: Math.max(1, bytes / deliveries) };
    const least = Math.ceil(((subscription.concurrency + 1) * (subscription.batchSize || 2)) / this.#typical.messages);
    const inHand = Math.max(least * this.#typical.messages, MOST_FOR_SINGLES);
    const most = Math.min(MOST_DELIVERIES, inHand / this.#typical.messages, WINDOW_BYTES / this.#typical.bytes);
    const paced = Math.min(8 * this.#window, (acks * WINDOW_MS) / Math.max(1, now - since));
    const wanted = Math.ceil(Math.max(2, Math.min(most, Math.max(least, paced))));
    const target = Math.min(wanted, subscription.maxPrefetch ?? wanted);
    // A resize costs some brokers a pause, so a window that has never filled does not grow.
    if ((target < 1.5 * this.#window || !filled) && target > this.#window / 3) return;
    this.#window = target;
    this.consumer.resize(target);
  }
}

const blankSample = (since: number) => ({ since, acks: 0, deliveries: 0, bytes: 0, messages: 0, filled: false });
