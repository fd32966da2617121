import assert from 'node:assert/strict';
import { sleep } from '@txwire/core/adapter';
import { faulty, startServer, tcpProxy } from '@txwire/testing';
import { Redis } from 'ioredis';
import { hasDied, hasSaid, startActor } from '../support/actor.ts';
import { plainQueue } from '../support/plain.ts';
import { eventually, latch, lines, sendEach } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { ANY_BROKER, BROKERS, storeAt } from '../support/wiring.ts';

const isConnected = async (bus) => (await bus.health()).paths.default.ok;

scenes('field cases, on the way in', (test) => {
  test(
    'one message kills the process: it is held after a few starts, and its neighbours are handled',
    BROKERS,
    async (scene) => {
      const neighbours = ['a:1', 'b:1', 'a:2', 'c:1'];
      const [shop, operator] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
      await sendEach(shop, scene.to, neighbours.toSpliced(2, 0, 'poison'));
      const failed = () => operator.held.list({ reason: 'failed' });
      for (let starts = 1; (await failed()).length === 0; starts++) {
        assert.ok(starts <= 6, 'it keeps killing the process');
        const actor = await startActor(scene, 'billing', 'receive');
        await eventually(async () => hasDied(actor) || (await failed()).length > 0);
      }
      await scene.expectByKey(neighbours);
      assert.deepEqual(
        (await operator.held.list()).map(({ key, reason }) => [key, reason]),
        [['poison', 'failed']],
      );
    },
  );

  test(
    'a worker freezes past its deadline, another takes over, the first wakes: one effect',
    [...BROKERS, 'redis+redis'],
    async (scene) => {
      // RabbitMQ takes deliveries back when heartbeats stop.
      const url = scene.place.url + (scene.kind === 'rabbitmq' ? '?heartbeat=1' : '');
      const script = { broker: { kind: scene.kind, url }, subscribe: { timeoutMs: 2000 } };
      const [shop, actor] = await Promise.all([scene.bus('shop'), startActor(scene, 'billing', 'receive', script)]);
      await shop.send(scene.to, 'freeze');
      await eventually(() => hasSaid(actor, 'handling freeze'));
      const heir = await scene.billing();
      await scene.noted(1);
      await heir.close();
      await actor.thaw();
      await shop.send(scene.to, 'awake');
      await scene.bus('billing');
      await scene.expect(['freeze', 'awake']);
    },
  );

  test(
    'the store is down for 5 s while the broker is up: all are handled, and none failed',
    [...BROKERS, 'nats+redis'],
    async (scene) => {
      // Real crashes for one broker on each store, and a broken network for the rest.
      const server = scene.kind === 'nats' ? scene.own(await startServer(scene.storeKind)) : undefined;
      const place = await scene.store('billing', server?.url);
      const proxy = scene.own(await tcpProxy(place.url));
      const store = await storeAt({ ...place, url: proxy.url });
      const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing', { store })]);
      const [working, down] = [latch(), latch()];
      const handler = async (message, tx) => {
        working.open();
        await down.passed;
        await scene.noteBody(message, tx);
      };
      await billing.subscribe(scene.to, handler, { maxAttempts: 1 });
      const [before, during] = [lines('a', 1, 10), [...lines('a', 11, 20), ...lines('b', 1, 10)]];
      await sendEach(shop, scene.to, before);
      await working.passed;
      await (server ? server.kill() : proxy.cut());
      down.open();
      await Promise.all([sendEach(shop, scene.to, during), sleep(5000)]);
      await (server ? server.restart() : proxy.restore());
      await scene.expectByKey([...before, ...during]);
      assert.deepEqual([await billing.held.list(), (await scene.stats(billing)).failures], [[], 0]);
    },
  );

  for (const fate of ['commits', 'rolls back']) {
    test(
      `one id reaches two replicas at once, and the first ${fate}: one effect`,
      [...ANY_BROKER, 'redis+redis'],
      async (scene) => {
        // With a path for each replica, each is sure to get a copy.
        const brokers = { left: scene.broker, right: await scene.otherBroker() };
        const decided = latch();
        let calls = 0;
        for (const path of Object.keys(brokers)) {
          const billing = await scene.bus('billing', { brokers, destinations: { [scene.to]: { receiveVia: [path] } } });
          await billing.subscribe(scene.to, async (_, tx) => {
            const call = ++calls;
            await scene.note(tx, `call ${call}`);
            await decided.passed;
            if (call === 1 && fate === 'rolls back') throw new Error('changed its mind');
          });
        }
        await (await scene.bus('shop', { brokers })).send(scene.to, 'contested');
        await eventually(() => scene.events.busy.length > 0 && calls > 0);
        assert.equal(calls, 1);
        decided.open();
        const expected = fate === 'commits' ? 1 : 2;
        await scene.expect([`call ${expected}`]);
        assert.equal(calls, expected);
      },
    );
  }

  test('100,000 old rows are pruned under load: traffic goes on', ['redis'], async (scene) => {
    const [shop, billing, app] = await Promise.all([scene.bus('shop'), scene.billing(), scene.client('billing')]);
    await sendEach(shop, scene.to, ['a:1']);
    await scene.expect(['a:1']);
    const ledger = `${billing.name}.ledger`;
    await app.query(`
      insert into ${ledger} (scope, id, keep_until, stream, number)
      select scope, 'old-' || n, 1, 'retired', n from ${ledger}, generate_series(1, 100000) n`);
    const oldRows = async () =>
      (await app.query(`select count(*)::int from ${ledger} where keep_until = 1`)).rows[0].count;
    await eventually(async () => (await oldRows()) < 100_000);

    let sent = 1;
    const left = [];
    await eventually(async () => {
      await sendEach(shop, scene.to, [`a:${++sent}`]);
      await scene.noted(sent);
      left.push(await oldRows());
      return left.at(-1) === 0;
    });
    assert.ok(left[0] > 0, 'a message is handled while the pruning goes on');
    await scene.expect(lines('a', 1, sent));
  });

  test(
    'unacknowledged entries are trimmed and the consumer restarts: the loss is reported and repaired',
    ['redis'],
    async (scene) => {
      const actor = await startActor(scene, 'billing', 'receive');
      await eventually(() => hasSaid(actor, 'subscribed'));
      const shop = await scene.bus('shop');
      await shop.send(scene.to, 'freeze');
      await eventually(() => hasSaid(actor, 'handling freeze'));
      await actor.kill();
      const app = new Redis(scene.place.url);
      scene.defer(() => app.disconnect());
      assert.equal(await app.xtrim(scene.to, 'MAXLEN', 0), 1);

      await scene.billing();
      await shop.send(scene.to, 'next');
      const losses = () => scene.events.error.filter(({ code }) => code === 'BROKER_LOST_DATA').length;
      await eventually(() => losses() > 0 && scene.events.gap.length > 0);
      await scene.expectByKey(['next', 'freeze']);
      assert.equal(losses(), 1);
    },
  );

  test(
    'the connection is replaced while a handler runs: no stale ack, and no second call',
    [...BROKERS, 'quorum'],
    async (scene) => {
      const { proxy, broker } = await scene.proxied();
      const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing', { broker })]);
      const replaced = latch();
      const calls = [];
      await billing.subscribe(scene.to, async (message, tx) => {
        calls.push(message.body);
        await replaced.passed;
        await scene.noteBody(message, tx);
      });
      await shop.send(scene.to, 'slow');
      await eventually(() => calls.length === 1);
      proxy.cut();
      await eventually(async () => !(await isConnected(billing)));
      proxy.restore();
      await shop.send(scene.to, 'next');
      await eventually(() => calls.length > 1);
      replaced.open();
      await scene.expectByKey(['slow', 'next']);
      assert.deepEqual(calls, ['slow', 'next']);
      assert.doesNotMatch(scene.events.error.join(), /delivery tag/);
    },
  );

  test('the queue is deleted and made again: consuming resumes', [...BROKERS, 'quorum'], async (scene) => {
    const queue = await plainQueue(scene);
    const [shop] = await Promise.all([scene.bus('shop'), scene.billing()]);
    await shop.send(scene.to, 'before');
    await scene.expect(['before']);
    await queue.destroy();
    // The subscription may have made a NATS stream for that subject first.
    await queue.create().catch((error) => assert.match(error.message, /subjects overlap/));
    await shop.send(scene.to, 'after');
    await scene.expect(['before', 'after']);
  });

  test('the socket is cut during a blocking read: reading resumes, and close returns', BROKERS, async (scene) => {
    const { proxy, broker } = await scene.proxied();
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.billing({ broker })]);
    await scene.settled();
    proxy.cut();
    proxy.restore();
    await shop.send(scene.to, 'after');
    await scene.expect(['after']);
    proxy.stall();
    const closed = billing.close({ timeoutMs: 500 }).then(() => true);
    await eventually(() => closed);
  });

  test('the server restarts: delivery resumes, with what it kept', ['nats', 'redis', 'bullmq'], async (scene) => {
    const server = await scene.privateBroker();
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.billing()]);
    await sendEach(shop, scene.to, lines('a', 1, 5));
    await scene.noted(1);
    await server.kill();
    await sendEach(shop, scene.to, lines('a', 6, 10));
    await server.restart();
    await scene.expect(lines('a', 1, 10));
    assert.ok(await isConnected(billing));
  });

  test(
    'three parts, two replicas, the middle late and doubled: nothing early, then one delivery',
    ANY_BROKER,
    async (scene) => {
      const calls = [];
      const replicas = [await scene.bus('billing'), await scene.bus('billing')];
      for (const billing of replicas) {
        await billing.subscribeTransactions(scene.to, (messages, tx) => {
          calls.push(messages.map(({ body }) => body));
          return scene.note(tx, messages.length);
        });
      }
      const isMiddle = (_, { headers }) => headers['txw-position'] === '2';
      const doubling = faulty(scene.broker);
      doubling.duplicate(isMiddle);
      const broker = faulty(doubling);
      broker.delay(isMiddle, { delayMs: 600_000 });
      const shop = await scene.bus('shop', { broker });
      await shop.transaction((tx) => Promise.all([1, 2, 3].map((part) => tx.send(scene.to, part))));
      await eventually(async () => (await replicas[0].held.list({ reason: 'incomplete' }))[0]?.messages === 2);
      assert.deepEqual(calls, []);
      await broker.calm();
      await scene.expect([3]);
      assert.deepEqual([calls, await replicas[0].held.list()], [[[1, 2, 3]], []]);
    },
  );
});
