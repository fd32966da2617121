import assert from 'node:assert/strict';
import { faulty } from '@txwire/testing';
import { playRestoredSender } from '../support/restore.ts';
import { eventually, latch, lines, sendEach } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { ANY_BROKER, BROKERS } from '../support/wiring.ts';

function confirmed(scene, shop, count) {
  return eventually(async () => {
    const path = (await scene.stats(shop)).paths.default;
    return path.confirmed >= count && path.backlog === 0;
  });
}

const SETTLE_MS = 2000;

/** Waits out twice the time in which a receiver would ask for what it lacks, and for an announcement after that. */
async function lateAnnouncement(scene, broker) {
  const isAnnouncement = ({ destination, message }) =>
    destination === scene.to && message.headers['txw-kind'] === 'control';
  const announced = () => broker.published.filter(isAnnouncement).map(({ message }) => JSON.parse(message.body).at);
  broker.published.length = 0;
  await eventually(() => announced().at(-1) >= announced()[0] + 2 * SETTLE_MS);
}

scenes('repair on an exclusive destination', (test) => {
  test(
    'the broker is killed with a backlog and comes back empty: every message arrives once, in order',
    BROKERS,
    async (scene) => {
      scene.exclusive = true;
      const server = await scene.privateBroker();
      const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
      const subscription = await billing.subscribe(scene.to, scene.noteBody);
      await sendEach(shop, scene.to, lines('a', 1, 10));
      await scene.expect(lines('a', 1, 10));
      await subscription.pause();

      // The shop loses its tail, and the receiver has never heard of the kiosk. Neither sends anything afterwards.
      const kiosk = await scene.bus('kiosk');
      await Promise.all([sendEach(shop, scene.to, lines('a', 11, 60)), sendEach(kiosk, scene.to, lines('b', 1, 20))]);
      await Promise.all([confirmed(scene, shop, 60), confirmed(scene, kiosk, 20)]);
      assert.equal((await scene.book()).length, 10);
      await server.restart({ wipe: true });
      await subscription.resume();
      await scene.expectByKey([...lines('a', 1, 60), ...lines('b', 1, 20)]);
    },
  );

  test('a stopped receiver causes no resend', BROKERS, async (scene) => {
    scene.exclusive = true;
    const broker = faulty(scene.broker);
    const [shop, billing] = await Promise.all([scene.bus('shop', { broker }), scene.billing()]);
    await sendEach(shop, scene.to, ['a:1']);
    await scene.expect(['a:1']);
    await billing.close();
    await sendEach(shop, scene.to, lines('a', 2, 30));
    await lateAnnouncement(scene, broker);
    await scene.billing();
    await scene.expect(lines('a', 1, 30));
    assert.deepEqual([(await scene.stats(shop)).resent, scene.events.gap], [0, []]);
  });

  test('a slow receiver causes no resend', BROKERS, async (scene) => {
    scene.exclusive = true;
    const broker = faulty(scene.broker);
    const shop = await scene.bus('shop', { broker });
    // Replicas tell each other what they have in hand. On a busy machine that takes a while, but less than the test waits.
    const timing = { settleMs: SETTLE_MS, leaseMs: 10_000 };
    const quick = latch();
    const handler = (message, tx) => quick.passed.then(() => scene.noteBody(message, tx));
    for (const billing of [await scene.bus('billing', { timing }), await scene.bus('billing', { timing })])
      await billing.subscribe(scene.to, handler, { concurrency: 1 });
    const bodies = [...lines('a', 1, 20), ...lines('b', 1, 20)];
    await sendEach(shop, scene.to, bodies);
    await lateAnnouncement(scene, broker);
    quick.open();
    await scene.expectByKey(bodies);
    assert.deepEqual([(await scene.stats(shop)).resent, scene.events.gap], [0, []]);
  });

  test('the sender is restored from a stale dump: no new message is mistaken for a duplicate', ANY_BROKER, (scene) => {
    scene.exclusive = true;
    return playRestoredSender(scene, { goesOn: true });
  });
});
