import assert from 'node:assert/strict';
import { systemRuntime } from '@txwire/core/adapter';
import { faulty } from '@txwire/testing';
import { connect } from 'amqplib';
import { plainConsumer } from '../support/plain.ts';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';

const STORES = ['nats', 'nats+sqlite', 'nats+redis'] as const;
const HOUR_MS = 3_600_000;

function steppingClock() {
  let steppedMs = 0;
  return { runtime: { ...systemRuntime, now: () => Date.now() + steppedMs }, step: (ms: number) => (steppedMs += ms) };
}

scenes('the relay', (test) => {
  test('goes past a message that a queue has no room for, and keeps trying that one', ['rabbitmq'], async (scene) => {
    const connection = await connect(scene.place.url);
    scene.defer(() => connection.close());
    const channel = await connection.createChannel();
    const limits = { 'x-queue-type': 'classic', 'x-max-length-bytes': 1000, 'x-overflow': 'reject-publish' };
    await channel.assertQueue(scene.to, { arguments: limits });
    const shop = await scene.bus('shop');
    await shop.send(scene.to, '.'.repeat(2000));
    await eventually(() => scene.events.error.length > 0);
    await shop.send(scene.to, 'small');
    const { content } = await eventually(() => channel.get(scene.to, { noAck: true }));
    assert.equal(content.toString(), 'small');
    const health = await eventually(async () => {
      const now = await shop.health();
      return !now.ok && now;
    });
    assert.match(JSON.stringify(health), /has not confirmed messages.*a queue is full/);

    await channel.deleteQueue(scene.to);
    const large = await eventually(async () => {
      await channel.assertQueue(scene.to, { arguments: { 'x-queue-type': 'classic' } });
      return channel.get(scene.to, { noAck: true });
    });
    assert.equal(large.content.length, 2000);
    await eventually(async () => (await shop.health()).ok);
  });

  test(
    'publishes a backlog and a delayed message from before the clock stepped back an hour',
    STORES,
    async (scene) => {
      const seen = await plainConsumer(scene);
      const { runtime, step } = steppingClock();
      const broker = faulty(scene.broker);
      broker.cut();
      const shop = await scene.bus('shop', { runtime, broker });
      await shop.send(scene.to, 'leased');
      await eventually(() => scene.events.error.length > 0);
      await shop.send(scene.to, 'waiting');
      await eventually(async () => (await scene.stats(shop)).paths.default.backlog === 2);
      await shop.send(scene.to, 'delayed', { delayMs: 1000 });
      step(-HOUR_MS);
      broker.restore();
      await eventually(() => seen.length >= 3);
      assert.deepEqual(seen.map(({ text }) => text).toSorted(), ['delayed', 'leased', 'waiting']);
    },
  );
});
