import assert from 'node:assert/strict';
import {
  checkHistory,
  describeAnomalies,
  type PrivateProcess,
  sharedServer,
  startProcess,
  tcpProxy,
} from '@txwire/testing';
import { connect } from 'amqplib';
import { hasSaid } from '../../support/actor.ts';
import { bundled } from '../../support/bundled.ts';
import { eventually, type Scene } from '../../support/scene.ts';
import { brokerAt } from '../../support/wiring.ts';
import type { Settings } from './main.ts';

/** Each queue's bindings, and the types that they come to. `audit` is a bare amqplib consumer. */
const QUEUES = {
  billing: { bindings: ['order.*'], types: ['order.created', 'order.paid', 'order.refunded'] },
  shipping: { bindings: ['*.paid', 'stock.#'], types: ['order.paid', 'stock.item.moved'] },
  audit: { bindings: ['#.created', '*.refunded'], types: ['order.created', 'user.created', 'order.refunded'] },
};
const RECEIVERS = ['billing', 'shipping'] as const;

type Deployment = Partial<Pick<Settings, 'paths' | 'sendVia' | 'types'>>;

/** A place for one of a service's processes. */
class Replica {
  readonly processes: PrivateProcess[] = [];
  readonly #scene: Scene;
  #settings: Settings;

  constructor(scene: Scene, settings: Settings) {
    this.#scene = scene;
    this.#settings = settings;
  }

  async start(): Promise<void> {
    const args = [await bundled(new URL('main.ts', import.meta.url)), JSON.stringify(this.#settings)];
    this.processes.push(this.#scene.own(await startProcess(process.execPath, args, { ready: /^ready$/m })));
  }

  async stop(): Promise<void> {
    const running = this.processes.at(-1);
    process.kill(running.pid, 'SIGTERM');
    await eventually(() => hasSaid(running, 'closed'), `${this.#settings.role} to close`);
  }

  async crash(): Promise<void> {
    await this.processes.at(-1).kill();
    await this.start();
  }

  async deploy(change: Deployment): Promise<void> {
    await this.stop();
    this.#settings = { ...this.#settings, ...change };
    await this.start();
  }
}

/** A shop that keeps publishing to a topic exchange, and the three services that are bound to it. */
export async function openEstate(scene: Scene, types: { shop: string[]; billing: string[] }) {
  const { to } = scene;
  const exchange = scene.name('events');
  const connection = await connect(scene.place.url);
  scene.defer(() => connection.close());
  const channel = await connection.createChannel();
  await channel.assertExchange(exchange, 'topic');
  for (const [service, { bindings }] of Object.entries(QUEUES)) {
    await channel.assertQueue(scene.name(service));
    for (const binding of bindings) await channel.bindQueue(scene.name(service), exchange, binding);
  }
  const audited: string[] = [];
  await channel.consume(scene.name('audit'), ({ content }) => audited.push(String(content)), { noAck: true });

  const proxy = scene.own(await tcpProxy(scene.place.url));
  const groups = Object.fromEntries(RECEIVERS.map((service) => [service, scene.name(service)]));
  const options = { routes: { [to]: { exchange, routingKeyFromType: true, groups } } };
  const old = { place: { kind: scene.kind, url: proxy.url }, options };
  const next = { place: { kind: 'nats', url: (await sharedServer('nats')).url } } as const;

  const replica = async (role: Settings['role']) =>
    new Replica(scene, { role, to, store: await scene.store(role), paths: { old }, types: types[role] });
  const shop = await replica('shop');
  const billing = [await replica('billing'), await replica('billing')];
  const shipping = [await replica('shipping'), await replica('shipping')];
  const receivers = [...billing, ...shipping];
  await Promise.all(receivers.map((receiver) => receiver.start()));
  await shop.start();

  /** What the shop has committed, in order, with only the messages that this queue is bound to. */
  async function sentTo(service: keyof typeof QUEUES) {
    return (await scene.book('shop')).map(({ id, messages, sendVia }, order) => ({
      id,
      order,
      sendVia,
      sender: 'shop',
      outcome: 'committed' as const,
      messages: messages
        .filter(({ type }) => QUEUES[service].types.includes(type))
        .map((message) => ({ ...message, destination: to })),
    }));
  }

  async function anomaliesOf(name: (typeof RECEIVERS)[number]): Promise<string> {
    const effects = await scene.book(name);
    const subscriptions = [{ name, destination: to, effects }];
    return describeAnomalies(checkHistory({ transactions: await sentTo(name), subscriptions }), 10);
  }

  /**
   * A plain consumer stays behind on the old broker. It may see repeats, and knows nothing of transactions. It is promised
   * each key's order only from a sending process that was not killed.
   */
  async function anomaliesOfAudit(): Promise<string> {
    const killed = shop.processes.filter((each) => !hasSaid(each, 'closed'));
    const transactions = (await sentTo('audit'))
      .filter(({ sendVia }) => sendVia?.includes('old') ?? true)
      .flatMap((whole) => whole.messages.map((message) => ({ ...whole, id: message.id, messages: [message] })))
      .map((single, order) => {
        const unordered = killed.some(({ pid }) => single.id.startsWith(`${pid}.`));
        return { ...single, order: unordered ? undefined : order };
      });
    const effects = [...new Set(audited)].map((message) => ({ message, commit: message }));
    const subscriptions = [{ name: 'audit', destination: to, effects }];
    return describeAnomalies(checkHistory({ transactions, subscriptions }), 10);
  }

  const printed = () => [shop, ...receivers].flatMap(({ processes }) => processes.map((each) => each.logs())).join('');

  /** Waits until each service has handled all that the shop has committed by now. */
  async function caughtUp(): Promise<void> {
    for (const service of RECEIVERS) {
      const owed = (await sentTo(service)).flatMap(({ messages }) => messages.map(({ id }) => id));
      const hasAll = async () => {
        const handled = new Set((await scene.book(service)).map(({ message }) => message));
        return owed.every((id) => handled.has(id));
      };
      await eventually(hasAll).catch(async () => assert.fail(`${await anomaliesOf(service)}\n${printed()}`));
    }
  }

  return {
    shop,
    billing,
    shipping,
    old,
    next,
    cutOld: () => proxy.cut(),

    /** Waits for some more transactions to be committed and handled. */
    async flows(): Promise<void> {
      const { length } = await scene.book('shop');
      await eventually(async () => (await scene.book('shop')).length >= length + 10);
      await caughtUp();
    },

    /** A bus that only looks at a service's store and both brokers, as an operator's would. */
    async observe(role: Settings['role']) {
      const brokers = { old: await brokerAt(scene.place, options), next: await brokerAt(next.place) };
      return scene.bus(role, { brokers, relay: false });
    },

    /** Call this once the shop has stopped. A message that a queue is not bound to counts as invented there. */
    async assertSound(): Promise<void> {
      await caughtUp();
      await scene.settled();
      for (const service of RECEIVERS) assert.equal(await anomaliesOf(service), '');
      assert.deepEqual(printed().match(/^gap .*/gm), null);

      assert.equal(await anomaliesOfAudit(), '');
    },
  };
}
