import assert from 'node:assert/strict';
import { connect as connectNats } from 'nats';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { purgeOrders, rebind, routeByType } from '../support/topics.ts';

const TYPES = { created: 'order.created', paid: 'order.paid', moved: 'stock.moved' };
/** Each test is played on both: RabbitMQ's bindings are learned, and those of NATS are stated. */
const BOTH = [['rabbitmq'], ['nats']];

/** Bodies such as `created 1`, all with one key. It returns once the broker has answered for them. */
async function send(scene, shop, ...bodies) {
  for (const body of bodies) await shop.send(scene.to, body, { type: TYPES[body.split(' ')[0]], key: 'a' });
  await shop.flush();
}

/** A replica whose handlers name every type in full. */
async function billing(scene, options) {
  const bus = await scene.bus('billing', options);
  await bus.subscribe(scene.to, Object.fromEntries(Object.values(TYPES).map((type) => [type, scene.noteBody])));
  return bus;
}

async function assertNoRepair(scene, shop) {
  assert.deepEqual([(await scene.stats(shop)).resent, scene.events.gap], [0, []]);
}

scenes('telling a lost message from a type that is not bound', (test) => {
  for (const broker of BOTH) {
    test('a named type that misses a queue with a reader is not bound', broker, async (scene) => {
      await routeByType(scene);
      const [shop] = await Promise.all([scene.bus('shop'), billing(scene)]);
      await send(scene, shop, 'moved 1', 'paid 1');
      await scene.expect(['paid 1']);
      await assertNoRepair(scene, shop);
    });

    test('a type that is bound under traffic starts with its first message', broker, async (scene) => {
      await routeByType(scene, 'drop');
      await rebind(scene, 'order.*', 'order.paid');
      const [shop, bus] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
      const subscription = await bus.subscribe(scene.to, scene.noteBody);
      await send(scene, shop, 'created 0', 'paid 0');
      await scene.noted(1);
      await send(scene, shop, 'created 1', 'paid 1');
      await scene.noted(2);
      await rebind(scene, 'order.paid', 'order.*');
      await send(scene, shop, 'created 2', 'paid 2');
      await scene.noted(4);
      // Its repair shows that the subscription has judged all that went before.
      await subscription.pause();
      await send(scene, shop, 'created 3');
      await purgeOrders(scene);
      await subscription.resume();
      await scene.expect(['paid 0', 'paid 1', 'created 2', 'paid 2', 'created 3']);
    });

    test('the first message of a named type is repaired if it was purged in downtime', broker, async (scene) => {
      await routeByType(scene);
      const [shop, first] = await Promise.all([scene.bus('shop'), billing(scene)]);
      await first.close();
      await send(scene, shop, 'created 1');
      await purgeOrders(scene);
      await send(scene, shop, 'paid 1');
      await billing(scene);
      await scene.expect(['created 1', 'paid 1']);
    });
  }

  test('a type that has been unbound stops at its third miss', ['rabbitmq'], async (scene) => {
    await routeByType(scene, 'drop');
    const [shop] = await Promise.all([scene.bus('shop'), billing(scene)]);
    await send(scene, shop, 'created 0');
    await scene.noted(1);
    await rebind(scene, 'order.*', 'order.paid');
    for (const n of [1, 2, 3]) {
      await send(scene, shop, `created ${n}`, `paid ${n}`);
      await eventually(async () => (await scene.book()).includes(`paid ${n}`));
    }
    await scene.expect(['created 0', 'created 1', 'paid 1', 'created 2', 'paid 2', 'paid 3']);
  });

  test('a named type that a filter keeps out never comes, though it was sent in downtime', ['nats'], async (scene) => {
    await routeByType(scene);
    const [shop, first] = await Promise.all([scene.bus('shop'), billing(scene)]);
    await first.close();
    await send(scene, shop, 'moved 1', 'paid 1');
    await billing(scene);
    await scene.expect(['paid 1']);
    await assertNoRepair(scene, shop);
  });

  test('a type that the stream no longer covers stops at once', ['nats'], async (scene) => {
    await routeByType(scene, 'drop');
    const [shop] = await Promise.all([scene.bus('shop'), billing(scene)]);
    await send(scene, shop, 'created 0');
    await scene.noted(1);
    await rebind(scene, 'order.*', 'order.paid');
    await send(scene, shop, 'created 1', 'paid 1');
    await scene.expect(['created 0', 'paid 1']);
    await assertNoRepair(scene, shop);
  });

  test('the first message of a newly bound type is waited for while it is elsewhere', ['nats'], async (scene) => {
    await routeByType(scene, 'drop');
    await rebind(scene, 'order.*', 'order.paid');
    const [shop, bus] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    const subscription = await bus.subscribe(scene.to, scene.noteBody);
    await send(scene, shop, 'created 0', 'paid 0');
    await scene.expect(['paid 0']);
    await subscription.pause();
    await rebind(scene, 'order.paid', 'order.*');
    await send(scene, shop, 'created 1', 'paid 1');

    // This stands for a replica that has stalled with the first.
    const connection = await connectNats({ servers: scene.place.url });
    scene.defer(() => connection.close());
    const stalled = await (await connection.jetstream().consumers.get(scene.name('events'), 'orders')).next();
    await subscription.resume();
    await eventually(async () => (await bus.held.list()).length + (await scene.book()).length > 1);
    stalled.nak();
    await eventually(async () => (await scene.book()).includes('created 1'));
    await scene.settled();
    assert.deepEqual(
      (await scene.book()).filter((line) => line.endsWith('1')),
      ['created 1', 'paid 1'],
    );
  });
});
