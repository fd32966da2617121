import assert from 'node:assert/strict';
import { overriding } from './support/process.ts';
import { containing, range, SECOND, scenario } from './support/world.ts';

const HOUR = 3600 * SECOND;
const EXCLUSIVE = { destinations: { billing: { exclusive: true } } };
const numbersIn = (seen) => seen.map(({ body }) => Number.parseInt(body.toString(), 10));

/** A broker that takes each publish at once, and confirms it later. */
const slow = (world, confirmMs) => ({
  system: 'slow',
  open(context) {
    const link = world.broker.open(context);
    const publish = (...args) => link.publish(...args).then((results) => world.pass(confirmMs).then(() => results));
    return overriding(link, { publish });
  },
});

/** Leaves five segments unpublished, some under a lease and some waiting. */
async function sendWhileCut(world, shop) {
  world.broker.cut('shop');
  for (const number of range(5)) {
    await shop.send('billing', number);
    await world.pass(100);
  }
}

describe('the sending side, when the wall clock steps', () => {
  for (const stepMs of [-HOUR, -2 * SECOND, HOUR]) {
    scenario(`publishes a backlog and what follows it, once and in order (${stepMs} ms)`, async (world) => {
      const seen = await world.plainConsumer('billing');
      const shop = await world.bus('shop', { broker: slow(world, 20) });
      for (const number of range(200)) {
        if (number === 150) world.clock.step(stepMs);
        await shop.send('billing', `${number}`.padEnd(125_000), { key: 'a' });
      }
      await world.pass(6 * SECOND);
      assert.deepEqual(numbersIn(seen), range(200));
    });
  }

  scenario('publishes what waited for a broker before a step back', async (world) => {
    const seen = await world.plainConsumer('billing');
    await sendWhileCut(world, await world.bus('shop'));
    await world.pass(SECOND);
    world.clock.step(-HOUR);
    world.broker.restore();
    await world.pass(10 * SECOND);
    assert.deepEqual(numbersIn(seen).toSorted(), range(5));
  });

  scenario('publishes what a process left that died before a step back', async (world) => {
    const seen = await world.plainConsumer('billing');
    const shop = await world.bus('shop');
    await sendWhileCut(world, shop);
    world.kill(shop);
    world.clock.step(-HOUR);
    world.broker.restore();
    await world.bus('shop');
    await world.pass(10 * SECOND);
    assert.deepEqual(numbersIn(seen), range(5));
  });

  scenario("does not take a live replica's lease after a step forward", async (world) => {
    const seen = await world.plainConsumer('billing');
    const shop = await world.bus('shop', { broker: slow(world, 8 * SECOND) });
    await world.pass(500);
    await world.bus('shop');
    await shop.send('billing', 0);
    await world.pass(2600);
    world.clock.step(HOUR);
    await world.pass(20 * SECOND);
    assert.deepEqual(numbersIn(seen), [0]);
  });

  scenario('keeps the delays of messages from before a step back, and from after it', async (world) => {
    const seen = await world.plainConsumer('billing');
    const shop = await world.bus('shop');
    await shop.send('billing', 0, { delayMs: 5 * SECOND });
    await shop.send('billing', 2, { delayMs: 120 * SECOND });
    world.clock.step(-HOUR);
    await shop.send('billing', 1, { delayMs: 60 * SECOND });
    for (const [passMs, expected] of [
      [4 * SECOND, []],
      [3 * SECOND, [0]],
      [52 * SECOND, [0]],
      [3 * SECOND, [0, 1]],
      [57 * SECOND, [0, 1]],
      [3 * SECOND, [0, 1, 2]],
    ]) {
      await world.pass(passMs);
      assert.deepEqual(numbersIn(seen), expected);
    }
  });

  scenario('does not gather commits for an hour after a step back', async (world) => {
    const seen = await world.plainConsumer('billing');
    const shop = await world.bus('shop');
    await Promise.all(range(100).map((number) => shop.send('billing', number)));
    world.clock.step(-HOUR);
    await world.pass(SECOND);
    await shop.send('billing', 100);
    await world.pass(10);
    assert.equal(seen.length, 101);
  });

  scenario('repairs a loss from before a step back, whose first resend was lost too', async (world) => {
    const { shop } = await world.pair(EXCLUSIVE);
    const end = world.broker.drop(containing('lost'));
    await shop.send('billing', 'lost');
    await world.until(async () => (await shop.stats()).destinations.billing.resent > 0);
    await world.pass(10 * SECOND);
    world.clock.step(-HOUR);
    end();
    await world.pass(30 * SECOND);
    assert.deepEqual(world.effects(), ['lost']);
  });

  scenario("carries out an operator's retry from just before a step back", async (world) => {
    let refusing = true;
    const refusal = { outcome: 'refused', error: new Error('No such route') };
    const open = (context) => {
      const link = world.broker.open(context);
      return overriding(link, { publish: async (to, list) => (refusing ? [refusal] : link.publish(to, list)) });
    };
    const seen = await world.plainConsumer('billing');
    const shop = await world.bus('shop', { broker: { system: 'picky', open } });
    await shop.send('billing', 0);
    const [{ id }] = await world.held(shop, 'unsendable');
    refusing = false;
    await (await world.bus('shop', { relay: false })).held.retry(id);
    world.clock.step(-HOUR);
    await world.pass(3 * SECOND);
    assert.deepEqual(numbersIn(seen), [0]);
  });

  scenario('keeps responses and sent messages for their whole time after a step forward', async (world) => {
    const shop = await world.bus('shop', { retention: { sentMs: HOUR / 2, idsMs: HOUR / 2 } });
    const id = await shop.send('billing', 0);
    await shop.once('order', {}, () => 'first');
    await world.pass(SECOND);
    world.clock.step(HOUR);
    await world.pass(HOUR / 4);
    assert.equal((await shop.trace(id)).state, 'numbered');
    assert.equal(await shop.once('order', {}, () => 'second'), 'first');
    await world.pass(HOUR / 2);
    assert.equal((await shop.trace(id)).state, 'unknown');
    assert.equal(await shop.once('order', {}, () => 'third'), 'third');
  });
});
