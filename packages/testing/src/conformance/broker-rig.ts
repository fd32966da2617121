import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import {
  type Broker,
  type ConsumeOptions,
  type Consumer,
  type Delivery,
  describeError,
  type Link,
  type Outgoing,
  sleep,
} from '@txwire/core/adapter';
import { sharedServer, startServer } from '../servers/server.ts';
import type { Server, ServerKind, ServerOptions } from '../servers/types.ts';
import { type TcpProxy, tcpProxy } from '../tcp-proxy.ts';
import { uniqueName } from '../unique-name.ts';
import { until } from '../until.ts';

/** The broker under test. Hooks get the URL to use, which may be a proxy's or a private server's. */
export interface BrokerSubject {
  /** The server behind the broker. Leave it out for one in this process: URLs are then empty. */
  readonly server?: ServerKind;
  /** For the private server that the suite restarts. The other tests use `sharedServer`. */
  readonly serverOptions?: ServerOptions;
  /** Every call with one URL must reach the same messages. Short timeouts make the outage tests quicker. */
  broker(url: string): Broker;
  /** A broker on which this destination serves these groups and a tail. It may be the same as `broker` gives. */
  fanOut?(url: string, destination: string, groups: readonly string[]): Broker | Promise<Broker>;
  /** Deletes the queue or stream behind the adapter's back. */
  deleteDestination?(url: string, destination: string): Promise<unknown>;
  /** Whether deliveries carry a `brokerId`. */
  readonly brokerIds?: boolean;
}

export interface Check {
  readonly title: string;
  readonly needs?: keyof BrokerSubject;
  run(rig: Rig): Promise<void>;
}

export interface Observed {
  connects: number;
  readonly errors: Error[];
}

export interface Inbox {
  readonly consumer: Consumer;
  readonly deliveries: Delivery[];
  /** Each delivery's body, as text. */
  readonly texts: string[];
  /** Waits for at least this many deliveries. */
  take(count: number): Promise<Delivery[]>;
}

type InboxOptions = Partial<Omit<ConsumeOptions, 'onDelivery'>> & { readonly ack?: boolean };

/** The longest that the port's "bounded time" may be. */
export const BOUND_MS = 45_000;

export function message(text: string, fields: Partial<Outgoing> = {}): Outgoing {
  return { id: randomUUID(), copyId: randomUUID(), body: Buffer.from(text), headers: {}, ...fields };
}

export function numbered(count: number, prefix = 'm'): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${String(index).padStart(4, '0')}`);
}

/** What one check works with: a fresh destination, and links that are closed afterwards. */
export class Rig {
  readonly destination = uniqueName('conformance');
  readonly subject: BrokerSubject;
  url = '';
  readonly #observed = new Map<Link, Observed>();
  readonly #cleanups: (() => Promise<void>)[] = [];

  private constructor(subject: BrokerSubject) {
    this.subject = subject;
  }

  static async run(subject: BrokerSubject, check: Check): Promise<void> {
    const rig = new Rig(subject);
    if (subject.server) rig.url = (await sharedServer(subject.server)).url;
    try {
      await check.run(rig);
    } finally {
      await Promise.all([...rig.#observed.keys()].map((link) => link.close())).finally(() =>
        Promise.all(rig.#cleanups.map((cleanup) => cleanup())),
      );
    }
    const password = rig.url && new URL(rig.url).password;
    if (password)
      assert.ok(!inspect(rig.#errors(), { depth: 8 }).includes(`:${password}@`), 'an error holds a password');
  }

  open(broker: Broker = this.subject.broker(this.url)): Link {
    const observed: Observed = { connects: 0, errors: [] };
    const link = broker.open({
      name: 'conformance',
      onError: (error) => void observed.errors.push(error),
      onConnect: () => void observed.connects++,
    });
    this.#observed.set(link, observed);
    return link;
  }

  async openFanOut(groups: readonly string[]): Promise<Link> {
    return this.open(await this.subject.fanOut?.(this.url, this.destination, groups));
  }

  /** A link whose connections pass through a proxy of its own. */
  async openProxied({ cut = false } = {}): Promise<{ link: Link; proxy: TcpProxy }> {
    const proxy = await tcpProxy(this.url);
    this.#cleanups.push(proxy.close);
    if (cut) proxy.cut();
    return { link: this.open(this.subject.broker(proxy.url)), proxy };
  }

  /** Moves this rig to a server that the check may kill. */
  async privateServer(): Promise<Server> {
    const server = await startServer(this.subject.server as ServerKind, this.subject.serverOptions);
    this.#cleanups.push(server.stop);
    this.url = server.url;
    return server;
  }

  observed(link: Link): Observed {
    return this.#observed.get(link) as Observed;
  }

  /** Publishes once, and requires every message to be confirmed. */
  async send(link: Link, items: readonly (string | Outgoing)[], destination = this.destination): Promise<void> {
    const messages = items.map((item) => (typeof item === 'string' ? message(item) : item));
    const results = await link.publish(destination, messages);
    assert.deepEqual(
      results.map((result) => ('error' in result ? `${result.outcome}: ${result.error.message}` : result.outcome)),
      messages.map(() => 'confirmed'),
    );
  }

  /** Publishes until confirmed, as core does after a failure. */
  async insist(link: Link, item: string | Outgoing): Promise<void> {
    const outgoing = typeof item === 'string' ? message(item) : item;
    const attempt = async () => (await link.publish(this.destination, [outgoing]))[0]?.outcome === 'confirmed';
    await this.until(attempt, 'a publish to be confirmed');
  }

  /** Starts a consumer without waiting for it. It acknowledges at once, unless `ack` is false. */
  listen(link: Link, { ack = true, ...options }: InboxOptions = {}): Inbox {
    const deliveries: Delivery[] = [];
    const texts: string[] = [];
    const consumer = link.consume({
      destination: this.destination,
      group: undefined,
      prefetch: 100,
      sole: false,
      ...options,
      onDelivery(delivery) {
        deliveries.push(delivery);
        texts.push(delivery.message.body.toString());
        if (ack) delivery.ack();
      },
    });
    const take = async (count: number) => {
      await this.until(
        () => deliveries.length >= count,
        () => `${count} deliveries, and got ${deliveries.length}`,
      );
      return [...deliveries];
    };
    return { consumer, deliveries, texts, take };
  }

  async consume(link: Link, options: InboxOptions = {}): Promise<Inbox> {
    const inbox = this.listen(link, options);
    assert.equal(await inbox.consumer.ready, true);
    return inbox;
  }

  /** Gives a wrong delivery time to arrive. That something does not happen is no condition that could be awaited. */
  async lull(link: Link): Promise<void> {
    await link.ping();
    await sleep(this.subject.server ? 100 : 5);
    await link.ping();
  }

  async backlogBecomes(link: Link, count: number, group?: string): Promise<void> {
    let seen: number | undefined;
    const look = async () => {
      seen = await link.backlog(this.destination, group);
      return seen === count;
    };
    await this.until(look, () => `a backlog of ${count}, and saw ${seen}`);
  }

  until<T>(condition: () => T | Promise<T>, what: string | (() => string)) {
    const reported = () => [...new Set(this.#errors().map(describeError))].join(' | ') || 'nothing';
    return until(condition, {
      timeoutMs: BOUND_MS,
      what: () => `${typeof what === 'string' ? what : what()} (links reported: ${reported()})`,
    });
  }

  #errors(): Error[] {
    return [...this.#observed.values()].flatMap((observed) => observed.errors);
  }
}
