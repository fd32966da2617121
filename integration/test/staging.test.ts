import assert from 'node:assert/strict';
import { faulty } from '@txwire/testing';
import { hasDied, hasSaid, startActor } from '../support/actor.ts';
import { plainConsumer } from '../support/plain.ts';
import { eventually, lines } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { ANY_BROKER, BROKERS } from '../support/wiring.ts';

const PARTS = lines('part', 1, 30);
const GROUP = { group: 'billing' };

/** Two readers of an exclusive destination: a handler in a group, and a bare consumer behind a bridge. */
async function readers(scene, timing = {}) {
  scene.exclusive = true;
  const calls = [];
  const plain = await plainConsumer(scene, scene.name('plain'));
  const bridge = await scene.bridge({
    from: { broker: scene.broker, destination: scene.to },
    to: { broker: scene.broker, destination: scene.name('plain') },
    // No other replica will need its lease.
    timing: { ...timing, leaseMs: 30_000 },
  });
  let billing;
  const reach = (condition, buses = [bridge, billing]) =>
    Promise.all(
      buses.map((bus) => eventually(async () => condition(await scene.stats(bus)), `${bus.name}: ${condition}`)),
    );
  const staged = (count, buses?) => reach((stats) => stats.staged.messages === count, buses);
  const sightings = () => ({ handler: calls, plain: plain.map(({ text }) => text) });
  return {
    reach,
    staged,
    bridge,
    async replica() {
      billing = await scene.bus('billing', { timing });
      const handler = (message, tx) => {
        calls.push(message.body);
        return scene.noteBody(message, tx);
      };
      return { bus: billing, subscription: await billing.subscribe(scene.to, handler, GROUP) };
    },
    sawNothing: () => assert.deepEqual(sightings(), { handler: [], plain: [] }),
    async sawOnly(bodies) {
      await eventually(() => plain.length >= bodies.length);
      await scene.expect(bodies);
      await staged(0);
      assert.deepEqual(sightings(), { handler: bodies, plain: bodies });
    },
  };
}

function sendAll(scene, tx, bodies) {
  for (const body of bodies) tx.send(scene.to, body);
}

scenes('messages that travel ahead of their commit', (test) => {
  test('are dropped unseen by a rollback', ANY_BROKER, async (scene) => {
    const { replica, staged, sawOnly } = await readers(scene);
    const [shop] = await Promise.all([scene.bus('shop'), replica()]);
    const declined = shop.transaction(async (tx) => {
      sendAll(scene, tx, PARTS);
      await staged(PARTS.length);
      throw new Error('declined');
    });
    await assert.rejects(declined, /^Error: declined/);
    await shop.send(scene.to, 'next');
    await sawOnly(['next']);
  });

  test('expire unseen if the sender is killed before COMMIT', ANY_BROKER, async (scene) => {
    const { replica, reach, sawOnly } = await readers(scene, { stagedMs: 3000 });
    await replica();
    const actor = await startActor(scene, 'shop', 'sendAndDie', { bodies: PARTS });
    // The staged count would do, but it does not last.
    await reach(({ paths }) => Object.values(paths).some(({ received }) => received === PARTS.length));
    await actor.kill();
    await (await scene.bus('shop')).send(scene.to, 'next');
    await sawOnly(['next']);
  });

  test('are released by the next process if the sender is killed after COMMIT', ANY_BROKER, async (scene) => {
    const { replica, staged, sawNothing, sawOnly } = await readers(scene);
    await replica();
    const actor = await startActor(scene, 'shop', 'sendAndDie', { bodies: PARTS, relay: false });
    await staged(PARTS.length);
    process.kill(actor.pid, 'SIGUSR2');
    await eventually(() => hasDied(actor));
    sawNothing();
    await scene.bus('shop');
    await sawOnly(PARTS);
  });

  test('arrive whole if the receiver is killed while staging', BROKERS, async (scene) => {
    const { replica, bridge, staged, sawNothing, sawOnly } = await readers(scene);
    const actor = await startActor(scene, 'billing', 'receive', { subscribe: GROUP });
    await eventually(() => hasSaid(actor, 'subscribed'));
    const [shop, onlooker] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    await shop.transaction(async (tx) => {
      sendAll(scene, tx, PARTS.slice(0, 10));
      await staged(10, [onlooker]);
      // It dies with some parts in its store, and with others delivered to it but not yet saved.
      await actor.freeze();
      sendAll(scene, tx, PARTS.slice(10, 20));
      await staged(20, [bridge]);
      await actor.kill();
      sendAll(scene, tx, PARTS.slice(20));
      await replica();
      await staged(PARTS.length);
      sawNothing();
    });
    await sawOnly(PARTS);
    assert.doesNotMatch(actor.logs(), /handling/);
  });

  test('are awaited by a commit record that overtakes them', ANY_BROKER, async (scene) => {
    const { replica, bridge, sawNothing, sawOnly } = await readers(scene);
    const broker = faulty(scene.broker);
    const [shop, { bus }] = await Promise.all([scene.bus('shop', { broker }), replica()]);
    // Only the commit record passes. Repair would bring the parts by itself.
    let nextIsCommit = false;
    const keepBack = (destination) => {
      if (destination !== scene.to) return false;
      const passes = nextIsCommit;
      nextIsCommit = false;
      return !passes;
    };
    broker.delay(keepBack, { delayMs: 600_000 });
    await shop.transaction(async (tx) => {
      sendAll(scene, tx, PARTS);
      await eventually(() => broker.published.length > 0);
      nextIsCommit = true;
    });
    for (const reader of [bus, bridge]) await eventually(async () => (await scene.stats(reader)).held.incomplete === 1);
    sawNothing();
    await broker.calm();
    await sawOnly(PARTS);
  });

  test('are handled as one when spread over three replicas', BROKERS, async (scene) => {
    const { replica, staged, sawNothing, sawOnly } = await readers(scene);
    const [shop, ...replicas] = await Promise.all([scene.bus('shop'), replica(), replica(), replica()]);
    await Promise.all(replicas.map(({ subscription }) => subscription.pause()));
    await shop.transaction(async (tx) => {
      for (const [turn, { subscription }] of replicas.entries()) {
        await subscription.resume();
        sendAll(scene, tx, PARTS.slice(10 * turn, 10 * turn + 10));
        await staged(10 * turn + 10);
        await subscription.pause();
      }
      await Promise.all(replicas.map(({ subscription }) => subscription.resume()));
      sawNothing();
    });
    await sawOnly(PARTS);
    for (const { bus } of replicas) assert.ok((await bus.stats()).process[scene.to].paths.default.received >= 10);
  });
});

const PADDING = 'x'.repeat(240);

async function sendMany(scene, tx, count) {
  for (let n = 1; n <= count; n++) await tx.send(scene.to, { n, padding: PADDING });
}

scenes('large transactions', (test) => {
  test(
    '30,000 messages are streamed to one handler call, in order',
    ['rabbitmq', 'bullmq', 'nats+sqlite', 'redis+redis'],
    async (scene) => {
      scene.exclusive = true;
      const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
      const handler = async (messages, tx) => {
        let intact = 0;
        for await (const { body } of messages) if (body.n === intact + 1 && body.padding === PADDING) intact++;
        await scene.note(tx, { count: messages.count, intact });
      };
      await billing.subscribeTransactions(scene.to, handler, { stream: true });
      await shop.transaction((tx) => sendMany(scene, tx, 30_000));
      await scene.expect([{ count: 30_000, intact: 30_000 }]);
      const { staged, handled } = await scene.stats(billing);
      assert.deepEqual([staged.messages, handled, await billing.held.list()], [0, 30_000, []]);
    },
  );

  for (const exclusive of [false, true]) {
    const where = exclusive ? 'an exclusive' : 'an ordinary';
    test(
      `a rollback to a savepoint that undoes a large send to ${where} destination, and the rest commits`,
      ['nats', 'nats+sqlite'],
      async (scene) => {
        scene.exclusive = exclusive;
        const [shop, billing] = await Promise.all([scene.bus('shop'), scene.billing()]);
        await shop.transaction(async (tx) => {
          const run = (sql) => (scene.storeKind === 'sqlite' ? tx.db.exec(sql) : tx.db.query(sql));
          await scene.note(tx, 'order', 'shop');
          await run('savepoint attempt');
          await sendMany(scene, tx, 3000);
          await run('rollback to savepoint attempt');
          tx.send(scene.to, 'next');
        });
        await scene.expect(['next']);
        assert.deepEqual(await scene.book('shop'), ['order']);
        await eventually(async () => (await scene.stats(billing)).staged.messages === 0);
      },
    );
  }

  test(
    "the same rollback in the app's own transaction fails the join, once more than 4 MiB has been written",
    ['nats'],
    async (scene) => {
      const [shop, app] = await Promise.all([scene.bus('shop'), scene.client('shop'), scene.billing()]);
      await app.query('begin; savepoint attempt');
      const undone = shop.join(app, async (tx) => {
        for (let n = 0; n < 50; n++) await tx.send(scene.to, 'x'.repeat(100_000));
        await app.query('rollback to savepoint attempt');
      });
      await assert.rejects(undone, { code: 'COMMIT_REJECTED', message: /savepoint/ });
      await app.query('commit');
      await shop.send(scene.to, 'next');
      await scene.expect(['next']);
    },
  );
});
