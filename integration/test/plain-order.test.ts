import assert from 'node:assert/strict';
import { connect } from 'amqplib';
import { plainConsumer } from '../support/plain.ts';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { routeByType } from '../support/topics.ts';
import { BROKERS } from '../support/wiring.ts';

const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

/** Sends transactions of so many messages of 10 KB, all with one key. Resolves to how many messages that was. */
async function sendNumbered(bus, destination: string, counts: number[]): Promise<number> {
  let number = 0;
  for (const count of counts) {
    await bus.transaction((tx) => {
      for (const _ of upTo(count)) tx.send(destination, { number: number++, text: '.'.repeat(10_000) }, { key: 'a' });
    });
  }
  return number;
}

async function expectInOrder(seen, count: number): Promise<void> {
  await eventually(() => seen.length >= count);
  assert.deepEqual(
    seen.map(({ text }) => JSON.parse(text).number),
    upTo(count),
  );
}

scenes('a plain consumer sees a key in order', (test) => {
  test('600 KB in a transaction, then one message; several chunks; several segments', BROKERS, async (scene) => {
    const seen = await plainConsumer(scene);
    const count = await sendNumbered(await scene.bus('shop', { relay: false }), scene.to, [60, 1, 120, 20, 20, 60, 1]);
    const shop = await scene.bus('shop');
    await expectInOrder(seen, count);
    seen.length = 0;
    await expectInOrder(seen, await sendNumbered(shop, scene.to, [60, 1, 120, 1]));
  });

  test('the same behind a bridge', BROKERS, async (scene) => {
    const seen = await plainConsumer(scene);
    const [broker, source] = [await scene.otherBroker(), scene.name('source')];
    await scene.bridge({ from: { broker, destination: source }, to: { broker: scene.broker, destination: scene.to } });
    await expectInOrder(seen, await sendNumbered(await scene.bus('shop', { broker }), source, [60, 1, 60, 1, 1]));
  });

  test('types that a topic exchange routes apart', ['rabbitmq'], async (scene) => {
    await routeByType(scene);
    const writer = await scene.bus('shop', { relay: false });
    for (const number of upTo(12))
      await writer.send(scene.to, { number }, { key: 'a', type: number % 3 ? 'order.paid' : 'order.placed' });
    const connection = await connect(scene.place.url);
    scene.defer(() => connection.close());
    const seen = [];
    const note = ({ content }) => seen.push({ text: content.toString() });
    await (await connection.createChannel()).consume(scene.name('order'), note, { noAck: true });
    await scene.bus('shop');
    await expectInOrder(seen, 12);
  });

  test('delayed messages that fall due together, behind a large transaction', BROKERS, async (scene) => {
    const seen = await plainConsumer(scene);
    const writer = await scene.bus('shop', { relay: false });
    await writer.transaction((tx) => {
      for (const index of upTo(40))
        tx.send(scene.to, { number: 60 + index, text: '.'.repeat(10_000) }, { key: 'a', delayMs: 1 });
    });
    await sendNumbered(writer, scene.to, [60]);
    await scene.bus('shop');
    await expectInOrder(seen, 100);
  });
});
