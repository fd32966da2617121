import assert from 'node:assert/strict';
import { range, record, SECOND, scenario, sorted } from './support/world.ts';

const MINUTE = 60 * SECOND;

describe('an outage of what handlers depend on', () => {
  async function outage(world, { count, options = {}, send = () => ({}), fails = () => true }) {
    const state = { down: true, calls: 0 };
    const handler = (input, tx) => {
      state.calls++;
      if (state.down && [input].flat().some(fails)) throw new Error('502');
      record()(input, tx);
    };
    const { shop, billing } = await world.pair({}, { handler, ...options });
    await Promise.all(range(count).map((n) => shop.send('billing', n, send(n))));
    const held = async () => (await billing.stats()).destinations.billing.held;
    return { state, shop, billing, held };
  }

  const shapes = {
    'with no keys': {},
    'with ten keys': { send: (n) => ({ key: `k${n % 10}` }) },
    'of one type': { send: () => ({ type: 'charge' }) },
    'of many types': { send: (n) => ({ type: `t${n % 100}` }) },
    'in batches': { options: { form: 'subscribeBatches' } },
  };
  for (const [shape, settings] of Object.entries(shapes)) {
    scenario(`fails nothing in 30 minutes, with a backlog ${shape}`, async (world) => {
      const { state, held } = await outage(world, { count: 300, ...settings });
      await world.pass(30 * MINUTE);
      assert.equal((await held()).failed, 0);
      assert.ok(state.calls < 2500, `${state.calls} calls`);
      state.down = false;
      assert.deepEqual(sorted(await world.settle(300)), range(300));
    });
  }

  scenario('of the only type leaves most of a long backlog in the broker', async (world) => {
    const { held } = await outage(world, { count: 2000, send: () => ({ type: 'charge' }) });
    await world.pass(MINUTE);
    const { waiting, retrying } = await held();
    assert.ok(waiting + retrying < 800, `${waiting + retrying} held`);
  });

  scenario('ends soon when it was only a run of bad messages', async (world) => {
    await outage(world, { count: 61, fails: ({ body }) => body < 60 });
    await world.until(() => world.effects().length === 1, 15 * SECOND);
  });

  scenario('is waited out for outageMs, and then attempts count again', async (world) => {
    const { held } = await outage(world, { count: 30, options: { outageMs: 5 * MINUTE } });
    await world.pass(4 * MINUTE);
    assert.equal((await held()).failed, 0);
    await world.until(async () => (await held()).failed === 30, 10 * MINUTE);
  });

  scenario('is not waited out by a subscription that asks for few attempts', async (world) => {
    const { billing } = await outage(world, { count: 100, options: { maxAttempts: 3 } });
    await world.held(billing, 'failed', 100);
  });

  scenario('is not what a few bad messages are', async (world) => {
    const { billing } = await outage(world, { count: 200, fails: ({ body }) => body % 50 === 0 });
    await world.settle(196);
    await world.held(billing, 'failed', 4);
  });
});

describe('a clock that steps back an hour', () => {
  const failOnce = (message, tx) => {
    if (message.attempt === 1) throw new Error('not yet');
    record()(message, tx);
  };

  scenario('does not delay the retries that an earlier process left', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: failOnce, backoffMs: () => 10 * SECOND });
    await shop.send('billing', 1);
    await world.held(billing, 'retrying');
    world.kill(billing);
    world.clock.step(-60 * MINUTE);
    await (await world.bus('billing')).subscribe('billing', failOnce);
    assert.deepEqual(await world.settle(1), [1]);
  });

  scenario("does not keep a standby from a dead replica's lease", async (world) => {
    const options = { destinations: { billing: { boundaries: 'flags' } } };
    const { shop, billing } = await world.pair(options);
    await (await world.bus('billing', options)).subscribe('billing', record());
    world.kill(billing);
    world.clock.step(-60 * MINUTE);
    await shop.send('billing', 1);
    assert.deepEqual(await world.settle(1), [1]);
  });
});
