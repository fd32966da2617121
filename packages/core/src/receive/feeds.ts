import type { Path } from '../environment/destinations.ts';
import { inboxOf } from '../model/wire/signals.ts';
import { ensure } from '../support/collections.ts';
import { sleep, within } from '../support/time.ts';
import type { SubscriptionBasics } from './context.ts';
import { Feed } from './feed.ts';
import { Inquiry } from './inquiry.ts';
import type { Receipt } from './receipt.ts';
import type { SubscriptionSettings } from './settings.ts';

type Needs = Pick<SubscriptionBasics, 'name' | 'replicas' | 'report' | 'runtime' | 'subscription' | 'timing'>;

export const needsSoleConsumer = ({ order, destination, source }: SubscriptionSettings): boolean =>
  source === 'broker' && (order !== 'keys' || destination.flags);

/** All the queues that a subscription reads: its own on each path, and its inbox there once it has asked for a repair. */
export class Feeds {
  readonly #context: Needs;
  readonly #onDelivery: (receipt: Receipt) => number;
  readonly #own: Feed[] = [];
  readonly #inboxes = new Map<Path, Feed>();
  /** Inquiries that come together share a question to the broker. */
  readonly #ends = new Map<Feed, { at: number; end: Promise<number | undefined> }>();
  #stopped = false;

  constructor(context: Needs, onDelivery: (receipt: Receipt) => number) {
    this.#context = context;
    this.#onDelivery = onDelivery;
  }

  get paths(): number {
    return this.#own.length;
  }

  get refusal(): Error | undefined {
    return this.#own.find(({ consumer }) => consumer.refusal)?.consumer.refusal;
  }

  get full(): boolean {
    return this.#all.some(({ full }) => full);
  }

  get behind(): boolean {
    return this.#all.some(({ behind }) => behind);
  }

  /**
   * Whether a message that was published then, on the monotonic clock, found its queue being read. A broker loses messages when it
   * fails, and an operator can purge those that wait. So one that found a reader, and has not come, was not routed here.
   */
  attended(sentAt: number): boolean {
    return this.#own.length > 0 && this.#own.every(({ attendedSince }) => attendedSince <= sentAt);
  }

  /** Whether, besides, it did not have to wait in its queue. */
  hadRoom(sentAt: number): boolean {
    return this.attended(sentAt) && this.#own.every(({ filledAt }) => filledAt < sentAt);
  }

  get #all(): Feed[] {
    return [...this.#own, ...this.#inboxes.values()];
  }

  /** Starts consuming on every path. A path that is down delays nothing for long, and is joined when it returns. */
  async start(): Promise<void> {
    const { report, runtime, subscription } = this.#context;
    const { destination, group } = subscription;
    const queue = { destination: destination.name, group, sole: needsSoleConsumer(subscription) };
    for (const path of destination.receiveVia) this.#own.push(new Feed(this.#context, path, queue, this.#onDelivery));
    const attempts = this.#own.map(({ consumer }) => consumer.ready);
    const all = Promise.all(attempts);
    const started = new AbortController();
    const first = Promise.any(attempts.map(async (ready) => (await ready) || Promise.reject())).catch(() => all);
    try {
      await Promise.race([all, first.then(() => sleep(250, started.signal, runtime))]);
      all.catch(report);
    } finally {
      started.abort();
    }
  }

  /** Resolves to the inbox's name, or to nothing if it cannot be read on that path. */
  async openInbox(path: Path): Promise<string | undefined> {
    const { name, report, subscription } = this.#context;
    if (this.#stopped) return undefined;
    const queue = { destination: inboxOf(name, subscription.namespace), group: undefined, sole: false };
    const onDelivery = (receipt: Receipt): number => this.#onDelivery(Object.assign(receipt, { repaired: true }));
    const { consumer } = ensure(this.#inboxes, path, () => new Feed(this.#context, path, queue, onDelivery));
    try {
      await consumer.ready;
      return queue.destination;
    } catch (error) {
      report(error);
      this.#inboxes.delete(path);
      await consumer.close();
      return undefined;
    }
  }

  /** Starts to find out when all that one path has now has been read, or all that every path has. */
  inquire(only?: string): Inquiry {
    const feeds = this.#all.filter(({ path }) => path.name === (only ?? path.name));
    return new Inquiry(this.#context, feeds, (feed) => this.#endOf(feed));
  }

  review(): void {
    for (const feed of this.#all) feed.review();
  }

  stop(): Promise<unknown> {
    this.#stopped = true;
    return Promise.all(this.#all.map(({ consumer }) => consumer.stop()));
  }

  close(): Promise<unknown> {
    return Promise.all(this.#all.map(({ consumer }) => consumer.close()));
  }

  #endOf(feed: Feed): Promise<number | undefined> {
    const { runtime, timing } = this.#context;
    const [at, last] = [runtime.elapsed(), this.#ends.get(feed)];
    if (last && at - last.at < timing.pollMs / 2) return last.end;
    const end = within(timing.settleMs, feed.end(), () => undefined, runtime).catch(() => undefined);
    this.#ends.set(feed, { at, end });
    return end;
  }
}
