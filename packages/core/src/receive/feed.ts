import type { Path } from '../destinations.ts';
import type { Consumer, Delivery } from '../ports/broker.ts';
import { Receipt, type Site } from './work.ts';

/** The window aims at this much work in hand: enough to keep busy, and little enough to leave the rest to other replicas. */
const WINDOW_MS = 400;
const WINDOW_BYTES = 8 * 1024 * 1024;
const MOST_DELIVERIES = 4096;
const MOST_FOR_SINGLES = 1024;

/** One path's deliveries to one subscription. It keeps the prefetch in step with the handler's speed and the messages' size. */
export class Feed {
  readonly consumer: Consumer;
  readonly #site: Site;
  #window: number;
  #unacknowledged = 0;
  #sample: ReturnType<typeof blankSample>;
  /** For one delivery. */
  #typical = { messages: 1, bytes: 1 };

  /** `onDelivery` returns how many messages the delivery had. */
  constructor(site: Site, path: Path, sole: boolean, onDelivery: (receipt: Receipt) => number) {
    const { context, plan } = site;
    this.#site = site;
    this.#sample = blankSample(context.runtime.elapsed());
    this.#window = Math.min(MOST_FOR_SINGLES, Math.max(32, 2 * plan.concurrency));
    const deliver = (delivery: Delivery): void => {
      const sample = this.#sample;
      if (sample.deliveries++ === 0 && this.#unacknowledged === 0) sample.since = context.runtime.elapsed();
      if (++this.#unacknowledged >= 0.75 * this.#window) sample.filled = true;
      sample.bytes += delivery.message.body.length;
      sample.messages += onDelivery(new Receipt(path.name, delivery, this.#onAck));
      if (sample === this.#sample && sample.bytes > 2 * WINDOW_BYTES) this.#resize();
    };
    this.consumer = path.link.consume({
      destination: plan.destination.name,
      group: plan.group,
      prefetch: this.#window,
      sole,
      onDelivery: deliver,
    });
  }

  /** Whether what is in hand keeps the broker from delivering more. */
  get full(): boolean {
    return this.#unacknowledged >= this.#window / 2;
  }

  /** Call this now and then: handlers that have turned slow acknowledge too little to prompt a resize. */
  review(): void {
    const { runtime } = this.#site.context;
    if (this.#unacknowledged === 0) this.#sample = blankSample(runtime.elapsed());
    else if (this.full && runtime.elapsed() - this.#sample.since > 10 * WINDOW_MS) this.#resize();
  }

  readonly #onAck = (): void => {
    this.#unacknowledged--;
    if (++this.#sample.acks >= this.#window) this.#resize();
  };

  #resize(): void {
    const { context, plan } = this.#site;
    const now = context.runtime.elapsed();
    const { since, acks, deliveries, bytes, messages, filled } = this.#sample;
    // Acknowledgements come in bursts, so a short sample says too little once the window is large.
    if (now - since < WINDOW_MS && this.#window >= 256 && bytes <= WINDOW_BYTES) return;
    this.#sample = blankSample(now);
    if (deliveries > 0)
      this.#typical = { messages: Math.max(1, messages / deliveries), bytes: Math.max(1, bytes / deliveries) };
    const least = Math.ceil(((plan.concurrency + 1) * (plan.batchSize || 2)) / this.#typical.messages);
    const inHand = Math.max(least * this.#typical.messages, MOST_FOR_SINGLES);
    const most = Math.min(MOST_DELIVERIES, inHand / this.#typical.messages, WINDOW_BYTES / this.#typical.bytes);
    const paced = Math.min(8 * this.#window, (acks * WINDOW_MS) / Math.max(1, now - since));
    const target = Math.ceil(Math.max(2, Math.min(most, Math.max(least, paced))));
    // A resize costs some brokers a pause, so a window that has never filled does not grow.
    if ((target < 1.5 * this.#window || !filled) && target > this.#window / 3) return;
    this.#window = target;
    this.consumer.resize(target);
  }
}

const blankSample = (since: number) => ({ since, acks: 0, deliveries: 0, bytes: 0, messages: 0, filled: false });
