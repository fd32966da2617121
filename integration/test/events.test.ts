import assert from 'node:assert/strict';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { routeByType } from '../support/topics.ts';
import { openEstate } from './events/estate.ts';

const BILLED = ['order.created', 'order.paid'];
const SENT = [...BILLED, 'stock.item.moved', 'user.created'];
const ADDED = 'order.refunded';

async function addType({ shop, billing: [first, second], flows }) {
  await first.deploy({ types: [...BILLED, ADDED] });
  await shop.deploy({ types: [...SENT, ADDED] });
  await flows();
  await first.crash();
  await second.deploy({ types: [...BILLED, ADDED] });
}

/** The steps of docs/migration.md. NATS has no bindings here, so every type reaches every service. */
async function migrate(scene, { shop, billing, shipping, old, next, cutOld, observe, flows }) {
  const roll = (change) =>
    Promise.all(
      [billing, shipping].map(async (replicas) => {
        for (const replica of replicas) await replica.deploy(change);
      }),
    );
  const [sender, ...observers] = await Promise.all(['shop', 'billing', 'shipping'].map(observe));
  const until = (bus, holds) => eventually(async () => holds((await scene.stats(bus)).paths), String(holds));

  await roll({ paths: { old, next }, sendVia: ['old'] });
  await shop.deploy({ paths: { old, next } });
  await flows();

  await until(sender, ({ next }) => next.confirmed > 0 && next.backlog === 0);
  for (const bus of observers) {
    await until(bus, ({ next }) => next.received > 0);
    assert.deepEqual((await bus.stats()).gaps, []);
  }

  await shop.deploy({ sendVia: ['next'] });
  await until(sender, ({ old }) => old.backlog === 0);
  for (const bus of observers) await until(bus, ({ old }) => old.queued === 0);
  await Promise.all([roll({ paths: { next }, sendVia: undefined }), shop.deploy({ paths: { next } })]);
  cutOld();
}

scenes('events routed by type', (test) => {
  test(
    'three differently bound services get just their types, whole and in order, through kills, a new type and a migration',
    ['rabbitmq'],
    async (scene) => {
      const estate = await openEstate(scene, { shop: SENT, billing: BILLED });
      const { shop, billing, shipping, flows } = estate;
      await flows();
      await Promise.all([billing[0].crash(), shipping[1].crash(), shop.crash()]);
      await flows();
      await addType(estate);
      await migrate(scene, estate);
      await flows();
      await shop.stop();
      await estate.assertSound();
    },
  );

  test('two replicas behind a filter get the matching part of each transaction, in order', ['nats'], async (scene) => {
    await routeByType(scene);
    const noteWhole = (messages, tx) => scene.note(tx, messages.map(({ body }) => body).join(' '));
    for (const billing of [await scene.bus('billing'), await scene.bus('billing')])
      await billing.subscribeTransactions(scene.to, noteWhole);
    const shop = await scene.bus('shop');
    const [created, paid, moved] = ['order.created', 'order.paid', 'stock.moved'];
    const expected = [];
    for (let round = 0; round < 5; round++) {
      for (const key of ['a', 'b']) {
        for (const types of [[moved], [created], [paid, moved, created], [paid]]) {
          const bodyOf = (type) => `${key}:${round}:${type}`;
          await shop.transaction((tx) => {
            for (const type of types) tx.send(scene.to, bodyOf(type), { type, key });
          });
          const matching = types.filter((type) => type !== moved);
          if (matching.length > 0) expected.push(matching.map(bodyOf).join(' '));
        }
      }
    }
    await scene.expectByKey(expected);
    assert.deepEqual([(await scene.stats(shop)).resent, scene.events.gap], [0, []]);
  });
});
