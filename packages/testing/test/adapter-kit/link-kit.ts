// Helpers for testing any broker's link.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mock } from 'node:test';
import { type Handler, type Message, txwire } from '@txwire/core';
import type { Broker, ConsumeOptions, Delivery, Link, Outgoing } from '@txwire/core/adapter';
import {
  type MemoryDb,
  memoryStore,
  type ServerKind,
  sharedServer,
  tcpProxy,
  uniqueName,
  until,
} from '@txwire/testing';
import { afterTest } from './clean-up.ts';

/** Moves the monotonic clock forward for the rest of the test. */
export function skipAhead(ms: number): void {
  const now = performance.now.bind(performance);
  const { mock: skipped } = mock.method(performance, 'now', () => now() + ms);
  afterTest(() => skipped.restore());
}

export function open(broker: Broker) {
  const errors: Error[] = [];
  const link = broker.open({ name: 'test', onError: (error) => errors.push(error), onConnect() {} });
  afterTest(() => link.close());
  return { link, errors };
}

export function message(text: string, fields: Partial<Outgoing> = {}): Outgoing {
  return { id: randomUUID(), copyId: randomUUID(), body: Buffer.from(text), headers: {}, ...fields };
}

export async function outcomes(link: Link, destination: string, ...messages: Outgoing[]): Promise<string[]> {
  return (await link.publish(destination, messages)).map((result) => result.outcome);
}

export function insist(link: Link, destination: string, outgoing: Outgoing, timeoutMs = 20_000): Promise<boolean> {
  return until(async () => (await outcomes(link, destination, outgoing))[0] === 'confirmed', { timeoutMs });
}

/** A consumer that acknowledges nothing by itself. */
export function listen(link: Link, destination: string, options: Partial<ConsumeOptions> = {}) {
  const deliveries: Delivery[] = [];
  const onDelivery = (delivery: Delivery) => deliveries.push(delivery);
  const consumer = link.consume({ destination, group: undefined, prefetch: 100, sole: false, onDelivery, ...options });
  const take = (count: number) => until(() => deliveries.length >= count && deliveries);
  const texts = async (count: number) => (await take(count)).map((delivery) => String(delivery.message.body));
  return { consumer, deliveries, take, texts };
}

/** Listens to a topic. `echo` sends a signal once it would be heard, and waits for it. */
export function hear(link: Link, topic: string) {
  const heard = { texts: [] as string[], listenings: 0 };
  link.signals.listen(topic, { onSignal: (text) => heard.texts.push(text), onListening: () => heard.listenings++ });
  async function echo(text: string): Promise<void> {
    await until(() => heard.listenings > 0);
    link.signals.send(topic, text);
    await until(() => heard.texts.includes(text));
  }
  return Object.assign(heard, { echo });
}

/** A bus on a store of its own. `record` is a handler whose committed effects `handled` lists. */
export async function openBus(name: string, broker?: Broker) {
  const store = memoryStore();
  const bus = await txwire({ name, store, broker });
  const duplicates: unknown[] = [];
  bus.on('duplicate', (event) => duplicates.push(event)).on('error', () => {});
  afterTest(() => bus.close({ timeoutMs: 1000 }));
  const record: Handler<Message, Record<string, unknown>, MemoryDb> = ({ body }, tx) => tx.db.append('handled', body);
  const handled = (count: number) =>
    until(() => store.committed('handled').length >= count && store.committed('handled'));
  return { bus, record, handled, duplicates };
}

/** Holds a handler still. `reached` is true once it waits. */
export class Gate {
  reached = false;
  open!: () => void;
  readonly #opened = new Promise<void>((resolve) => {
    this.open = resolve;
  });

  pass(): Promise<void> {
    this.reached = true;
    return this.#opened;
  }
}

/** Failures of the network that users of other libraries have met, with a whole bus on each side. */
export function networkFieldCases(kind: ServerKind, broker: (url: string) => Broker): void {
  async function setUp() {
    const { url } = await sharedServer(kind);
    const proxy = await tcpProxy(url);
    afterTest(proxy.close);
    return { name: uniqueName('field'), proxy, direct: broker(url), proxied: broker(proxy.url) };
  }

  it('has one effect when the link is cut before a publish is confirmed', async () => {
    const { name, proxy, direct, proxied } = await setUp();
    const [sender, receiver] = [await openBus('sender', proxied), await openBus('receiver', direct)];
    await receiver.bus.subscribe(name, receiver.record);
    await sender.bus.send(name, 'first', { key: 'k' });
    await receiver.handled(1);
    await until(async () => (await sender.bus.stats()).destinations[name]?.paths.default?.backlog === 0);
    proxy.stall('replies');
    await sender.bus.send(name, 'unconfirmed', { key: 'k' });
    await receiver.handled(2);
    proxy.cut();
    proxy.restore();
    await sender.bus.send(name, 'last', { key: 'k' });
    assert.deepEqual(await receiver.handled(3), ['first', 'unconfirmed', 'last']);
  });

  it('has one effect when the connection is replaced while a handler runs', async () => {
    const { name, proxy, direct, proxied } = await setUp();
    const [sender, receiver] = [await openBus('sender', direct), await openBus('receiver', proxied)];
    const gate = new Gate();
    await receiver.bus.subscribe(name, (received, tx) => gate.pass().then(() => receiver.record(received, tx)));
    await sender.bus.send(name, 'slow', { key: 'k' });
    await until(() => gate.reached);
    proxy.cut();
    gate.open();
    await receiver.handled(1);
    proxy.restore();
    await until(() => receiver.duplicates.length > 0);
    await sender.bus.send(name, 'next', { key: 'k' });
    assert.deepEqual(await receiver.handled(2), ['slow', 'next']);
  });
}

/** `quickToPing` must notice silence within seconds, and `quickToGiveUp` must have a short `timeoutMs`. */
export function silentServerCases(
  kind: ServerKind,
  brokers: Record<'quickToPing' | 'quickToGiveUp', (url: string) => Broker>,
): void {
  async function stallWithOneInHand(broker: (url: string) => Broker) {
    const proxy = await tcpProxy((await sharedServer(kind)).url);
    afterTest(proxy.close);
    const name = uniqueName('silent');
    const { link } = open(broker(proxy.url));
    await insist(link, name, message('a'));
    const inbox = listen(link, name, { sole: true });
    await inbox.take(1);
    proxy.stall();
    return { proxy, name, link, inbox };
  }

  it('replaces a connection that has gone silent', async () => {
    const { proxy, inbox } = await stallWithOneInHand(brokers.quickToPing);
    await until(() => inbox.deliveries[0].revoked);
    proxy.restore();
    assert.deepEqual(await inbox.texts(2), ['a', 'a']);
  });

  it('hangs on nothing when the server goes silent', async () => {
    const { proxy, name, link } = await stallWithOneInHand(brokers.quickToGiveUp);
    const [results] = await Promise.all([
      outcomes(link, name, message('b')),
      assert.rejects(link.ping(), { code: 'BROKER_UNAVAILABLE' }),
      assert.rejects(link.backlog(name, undefined), { code: 'BROKER_UNAVAILABLE' }),
      link.close(),
    ]);
    assert.deepEqual(results, ['unknown']);
    proxy.restore();
    await until(() => proxy.connections === 0);
  });
}
