import assert from 'node:assert/strict';
import { wrapConsume } from '@txwire/adapter-rabbitmq';
import { faulty } from '@txwire/testing';
import { connect as connectAmqp } from 'amqplib';
import { hasSaid, startActor } from '../support/actor.ts';
import { plainConsumer, plainQueue } from '../support/plain.ts';
import { eventually, lines, sendEach } from '../support/scene.ts';
import { perform, scenes } from '../support/scenes.ts';
import { routeByType } from '../support/topics.ts';
import { BROKERS, brokerAt } from '../support/wiring.ts';

/** Longer than a receiver would wait for a message that no replica says it has. */
const SLOW_TAKEOVER = { redis: { claimAfterMs: 5000 }, bullmq: { claimAfterMs: 5000 }, nats: { ackWaitMs: 5000 } };

function confirmed(scene, shop, count) {
  return eventually(async () => {
    const path = (await scene.stats(shop)).paths.default;
    return path.confirmed >= count && path.backlog === 0;
  });
}

/** A consumer of the subscription's queue that keeps no ledger. */
function oldConsumer(scene, handle) {
  const link = scene.broker.open({ name: 'old', onError() {}, onConnect() {} });
  const seen = [];
  const onDelivery = (delivery) => {
    seen.push(delivery);
    handle(delivery);
  };
  link.consume({ destination: scene.to, group: undefined, prefetch: 10, sole: false, onDelivery });
  scene.defer(() => link.close());
  return { seen, close: () => link.close() };
}

/** Each starts a receiver, and returns the function that ends it. */
const ENDINGS = {
  async stopped(scene) {
    const billing = await scene.billing();
    return () => billing.close();
  },
  async killed(scene) {
    const billing = await startActor(scene, 'billing', 'receive');
    await eventually(() => hasSaid(billing, 'subscribed'));
    return () => billing.kill();
  },
};

scenes('repair on an ordinary destination', (test) => {
  test('the broker comes back empty: all arrives once and in order, with no more traffic', BROKERS, async (scene) => {
    const server = await scene.privateBroker();
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    const subscription = await billing.subscribe(scene.to, scene.noteBody);
    await sendEach(shop, scene.to, lines('a', 1, 5));
    await scene.expect(lines('a', 1, 5));
    await subscription.pause();

    // The shop loses its tail, and the receiver has never heard of the kiosk.
    const kiosk = await scene.bus('kiosk');
    await Promise.all([sendEach(shop, scene.to, lines('a', 6, 20)), sendEach(kiosk, scene.to, lines('b', 1, 10))]);
    await Promise.all([confirmed(scene, shop, 20), confirmed(scene, kiosk, 10)]);
    await server.restart({ wipe: true });
    assert.equal((await scene.book()).length, 5);
    await subscription.resume();
    await scene.expectByKey([...lines('a', 1, 20), ...lines('b', 1, 10)]);
  });

  for (const [ending, startReceiver] of Object.entries(ENDINGS)) {
    test(
      `it is purged after its receiver was ${ending}: the next gets it all, by its inbox`,
      BROKERS,
      async (scene) => {
        const queue = await plainQueue(scene);
        const seen = await plainConsumer(scene, scene.name('plain'));
        const broker = faulty(scene.broker);
        const [shop, end] = await Promise.all([scene.bus('shop', { broker }), startReceiver(scene)]);
        await sendEach(shop, scene.name('plain'), lines('p', 1, 3));
        await sendEach(shop, scene.to, lines('a', 1, 5));
        await scene.noted(5);
        await end();
        await sendEach(shop, scene.to, lines('a', 6, 20));
        await confirmed(scene, shop, 20);
        await queue.purge();
        await scene.billing();
        await scene.expect(lines('a', 1, 20));

        assert.ok((await scene.stats(shop)).resent >= 15);
        const published = broker.published.filter(({ destination }) => destination === scene.to);
        assert.deepEqual(
          [published.map(({ message }) => String(message.body)), seen.map(({ text }) => text)],
          [lines('a', 1, 20), lines('p', 1, 3)],
        );
      },
    );
  }

  test(
    'a purged queue on a topic exchange is refilled, and its neighbour sees none of it',
    ['rabbitmq'],
    async (scene) => {
      await routeByType(scene);
      const connection = await connectAmqp(scene.place.url);
      scene.defer(() => connection.close());
      const channel = await connection.createChannel();
      await channel.bindQueue(scene.name('stock'), scene.name('events'), '#');
      const [shop, billing] = await Promise.all([scene.bus('shop'), scene.billing()]);
      const types = ['order.created', 'stock.moved', 'order.paid'];
      const send = (round) =>
        shop.transaction((tx) => {
          for (const type of types) tx.send(scene.to, `${round} ${type}`, { type, key: 'a' });
        });
      const ordersOf = (round) => [`${round} order.created`, `${round} order.paid`];
      await send(1);
      await scene.expect(ordersOf(1));
      await billing.close();
      for (const round of [2, 3]) await send(round);
      await confirmed(scene, shop, 9);
      assert.equal((await channel.purgeQueue(scene.name('order'))).messageCount, 4);
      await scene.billing();
      await scene.expect([1, 2, 3].flatMap(ordersOf));
      assert.equal((await channel.checkQueue(scene.name('stock'))).messageCount, 9);
    },
  );

  test("a queue that the app's own consumer reads is purged, and repaired", ['rabbitmq'], async (scene) => {
    const queue = await plainQueue(scene);
    const connection = await connectAmqp(scene.place.url);
    scene.defer(() => connection.close());
    const channel = await connection.createChannel();
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    const onMessage = await wrapConsume(billing, channel, scene.to, scene.noteBody, { partial: false });
    const { consumerTag } = await channel.consume(scene.to, onMessage);
    await sendEach(shop, scene.to, lines('a', 1, 5));
    await scene.noted(5);
    await channel.cancel(consumerTag);
    await sendEach(shop, scene.to, lines('a', 6, 20));
    await confirmed(scene, shop, 20);
    assert.equal((await queue.purge()).messageCount, 15);
    await channel.consume(scene.to, onMessage);
    await scene.expect(lines('a', 1, 20));
    assert.deepEqual(scene.events.error, []);
  });

  test('what an old consumer handled does not come again, though it left an older message', BROKERS, async (scene) => {
    const shop = await scene.bus('shop');
    await sendEach(shop, scene.to, lines('a', 1, 5));
    await confirmed(scene, shop, 5);
    const old = oldConsumer(scene, (delivery) => String(delivery.message.body) === 'a:1' || delivery.ack());
    await eventually(() => old.seen.length === 5);
    await old.close();
    await scene.billing();
    await sendEach(shop, scene.to, ['a:6']);
    await scene.expect(['a:1', 'a:6']);
    assert.deepEqual([(await scene.stats(shop)).resent, scene.events.gap], [0, []]);
  });

  for (const broker of ['rabbitmq', 'nats']) {
    test('what another consumer takes from the queue is reported, and not sent again', [broker], async (scene) => {
      const [shop, billing] = await Promise.all([scene.bus('shop'), scene.billing()]);
      const old = oldConsumer(scene, (delivery) => delivery.ack());
      let sent = 0;
      await eventually(() => shop.send(scene.to, sent++).then(() => old.seen.length > 0));
      await eventually(() => scene.events.gap.length > 0);
      await eventually(async () => (await scene.book()).length + old.seen.length >= sent);
      const reports = scene.events.gap.length;
      await eventually(() => shop.send(scene.to, sent++).then(() => scene.events.gap.length > reports));
      assert.deepEqual([(await scene.stats(shop)).resent, (await billing.stats()).gaps.length], [0, 1]);
    });
  }

  test('a replica that is killed beside a live one causes no resend and no gap', BROKERS, async (scene) => {
    scene.broker = await brokerAt(scene.place, SLOW_TAKEOVER[scene.kind]);
    const [shop, first] = await Promise.all([scene.bus('shop'), scene.billing()]);
    await sendEach(shop, scene.to, ['a:1']);
    await scene.expect(['a:1']);
    await first.close();
    await sendEach(shop, scene.to, lines('a', 2, 10));
    const doomed = await startActor(scene, 'billing', 'hang');
    await eventually(() => hasSaid(doomed, 'handling a:2'));
    await scene.billing();
    await doomed.kill();
    await sendEach(shop, scene.to, [...lines('a', 11, 15), ...lines('b', 1, 5)]);
    await scene.expectByKey([...lines('a', 1, 15), ...lines('b', 1, 5)]);
    assert.deepEqual([(await scene.stats(shop)).resent, scene.events.gap], [0, []]);
  });
});

describe('repair at default timing', () => {
  const DEFAULT_TAKEOVER = {
    redis: { claimAfterMs: undefined },
    bullmq: { claimAfterMs: undefined },
    nats: { ackWaitMs: undefined },
  };
  const DEFAULTS = { timing: { pollMs: undefined, leaseMs: undefined, settleMs: undefined } };

  async function purged(scene) {
    scene.broker = await brokerAt(scene.place, DEFAULT_TAKEOVER[scene.kind]);
    const queue = await plainQueue(scene);
    const [shop, first] = await Promise.all([scene.bus('shop', DEFAULTS), scene.billing(DEFAULTS)]);
    await sendEach(shop, scene.to, lines('a', 1, 5));
    await scene.noted(5);
    await first.close();
    await sendEach(shop, scene.to, lines('a', 6, 20));
    await confirmed(scene, shop, 20);
    await queue.purge();
    const start = performance.now();
    await scene.billing(DEFAULTS);
    await scene.noted(20);
    const tookMs = performance.now() - start;
    assert.ok(tookMs < 30_000, `${scene.kind} took ${Math.round(tookMs)} ms`);
    await scene.expect(lines('a', 1, 20));
  }

  it('makes a purged queue whole within 30 s on each broker, with no more traffic', async () => {
    const outcomes = await Promise.allSettled(BROKERS.map((broker) => perform(broker, purged)));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }).timeout(180_000);
});
