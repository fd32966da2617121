import assert from 'node:assert/strict';
import { faulty } from '@txwire/testing';
import { hasSaid, startActor } from '../support/actor.ts';
import { plainQueue } from '../support/plain.ts';
import { playRestoredSender } from '../support/restore.ts';
import { eventually, lines, sendEach } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { routeByType } from '../support/topics.ts';
import { ANY_BROKER, BROKERS, brokerAt } from '../support/wiring.ts';

scenes('field cases, on the way out', (test) => {
  test('A writes the outbox, B commits and is relayed, A commits: both arrive', ANY_BROKER, async (scene) => {
    const [shop, app] = await Promise.all([scene.bus('shop'), scene.client('shop'), scene.billing()]);
    await app.query('begin');
    await shop.join(app, (tx) => tx.send(scene.to, 'A'));
    await shop.send(scene.to, 'B');
    await scene.expect(['B']);
    await app.query('commit');
    await scene.expect(['B', 'A']);
  });

  test('the relay is woken before the row is visible, and never again: it arrives', ANY_BROKER, async (scene) => {
    const [shop, app] = await Promise.all([scene.bus('shop'), scene.client('shop'), scene.billing()]);
    await app.query('begin');
    await shop.join(app, (tx) => tx.send(scene.to, 'slow'));
    await app.query('select pg_sleep(1); commit');
    await scene.expect(['slow']);
  });

  test('the sender is dumped and restored elsewhere: pending and new messages arrive once', ANY_BROKER, (scene) =>
    playRestoredSender(scene, { goesOn: false }),
  );

  test(
    'the sender is restored from a stale dump: old messages are refused, and new ones are not',
    ANY_BROKER,
    (scene) => playRestoredSender(scene, { goesOn: true }),
  );

  test('commit A, kill before the publish, restart, commit B with the same key: A, then B', BROKERS, async (scene) => {
    const { proxy, place } = await scene.proxied();
    proxy.cut();
    await scene.billing();
    const actor = await startActor(scene, 'shop', 'send', { broker: place, bodies: ['a:1'] });
    await eventually(() => hasSaid(actor, 'committed'));
    const onlooker = await scene.bus('shop', { relay: false });
    await eventually(async () => (await scene.stats(onlooker)).paths.default.backlog === 1);
    await actor.kill();
    await sendEach(await scene.bus('shop'), scene.to, ['a:2']);
    await scene.expect(['a:1', 'a:2']);
  });

  const TEN = lines('key', 1, 10).map((line) => line.replace(':', ''));

  test(
    'the broker refuses one type: that message is held, and ten on other keys arrive',
    ['rabbitmq', 'nats'],
    async (scene) => {
      await routeByType(scene);
      const [shop] = await Promise.all([scene.bus('shop'), scene.billing()]);
      await shop.send(scene.to, 'refused', { key: 'refused', type: 'nobody.listens' });
      for (const key of TEN) await shop.send(scene.to, key, { key, type: 'order.made' });
      await scene.expectByKey(TEN);
      const held = await shop.held.list();
      assert.deepEqual(
        held.map(({ reason, key }) => [reason, key]),
        [['unsendable', 'refused']],
      );
      assert.match(held[0].error, /nobody\.listens/);
    },
  );

  test(
    'the broker lacks a routed queue: its message is held until retried, and ten others arrive',
    ['redis', 'bullmq'],
    async (scene) => {
      const missing = scene.name('missing');
      const broker = await brokerAt(scene.place, { routes: { [missing]: {} } });
      const [shop, billing] = await Promise.all([scene.bus('shop', { broker }), scene.billing()]);
      await shop.send(missing, 'refused');
      await sendEach(shop, scene.to, TEN);
      await scene.expectByKey(TEN);
      const [{ id, reason, error }] = await shop.held.list();
      assert.equal(reason, 'unsendable');
      assert.ok(error.includes(missing), error);

      await plainQueue(scene, missing);
      await billing.subscribe(missing, scene.noteBody);
      await shop.held.retry(id);
      await scene.expectByKey([...TEN, 'refused']);
    },
  );

  test(
    'the link is cut before a publish is confirmed: it is sent again, with one effect',
    ['rabbitmq', 'quorum', 'redis', 'nats'],
    async (scene) => {
      const { proxy, broker } = await scene.proxied();
      const [shop] = await Promise.all([scene.bus('shop', { broker }), scene.billing()]);
      await shop.send(scene.to, 'first');
      await scene.expect(['first']);
      proxy.stall('replies');
      await shop.send(scene.to, 'unconfirmed');
      await scene.noted(2);
      proxy.cut();
      assert.equal((await scene.stats(shop)).paths.default.backlog, 1);
      proxy.restore();
      await scene.expect(['first', 'unconfirmed']);
      assert.equal((await scene.stats(shop)).paths.default.confirmed, 2);
    },
  );

  // A publish there takes two round trips, so a proxy that keeps replies back would stop the first.
  test('a confirmation is lost: the message is sent again, with one effect', ['bullmq'], async (scene) => {
    const broker = faulty(scene.broker);
    broker.unconfirm(1, { times: 1 });
    const [shop] = await Promise.all([scene.bus('shop', { broker }), scene.billing()]);
    await shop.send(scene.to, 'unconfirmed');
    await scene.expect(['unconfirmed']);
    assert.ok(broker.published.length >= 2);
  });

  test(
    'one of two brokers stops after five of ten and comes back: each once, in order',
    ['redis', 'nats', 'bullmq'],
    async (scene) => {
      const server = await scene.privateBroker();
      const brokers = { flaky: scene.broker, steady: await scene.otherBroker() };
      const [shop, billing] = await Promise.all([scene.bus('shop', { brokers }), scene.billing({ brokers })]);
      await sendEach(shop, scene.to, lines('a', 1, 5));
      await scene.expect(lines('a', 1, 5));
      await server.kill();
      await sendEach(shop, scene.to, lines('a', 6, 10));
      await scene.noted(10);
      await server.restart();
      await eventually(async () => (await scene.stats(billing)).paths.flaky.received >= 10);
      await scene.expect(lines('a', 1, 10));
    },
  );
});
