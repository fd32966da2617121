import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { containing, range, SECOND, scenario } from './support/world.ts';

const large = (mark) => `${mark} "é" ${'x'.repeat(40_000)}`;

/** The names of a process's store calls whose arguments have a large body, and those that ask for one. */
function watchBodies(world, bus) {
  const calls = [];
  world.processOf(bus).onCall = (name, when, args) => {
    const text = when === 'before' && name !== 'publish' ? JSON.stringify(args) : '';
    if (text.includes('x'.repeat(1000)) || (name === 'get' && text.includes('"body '))) calls.push(name);
  };
  return calls;
}

describe('a large body', () => {
  for (const exclusive of [false, true]) {
    const options = { destinations: { billing: { exclusive } } };

    scenario(
      `is written once and never read by the process that commits it (exclusive: ${exclusive})`,
      async (world) => {
        const { shop } = await world.pair(options);
        const calls = watchBodies(world, shop);
        const bodies = [large(1), 2, large(3), large(4), 5];
        await shop.transaction((tx) => bodies.slice(0, 3).map((body) => tx.send('billing', body, { key: 'k' })));
        await Promise.all(bodies.slice(3).map((body) => shop.send('billing', body, { key: 'k' })));
        assert.deepEqual([await world.settle(5), calls], [bodies, ['commit', 'write']]);
      },
    );

    scenario(`is published by another process, repaired and pruned (exclusive: ${exclusive})`, async (world) => {
      const retention = { sentMs: 60 * SECOND };
      const script = await world.bus('shop', { ...options, relay: false });
      const bodies = [large(1), large('lost'), `\0${large(3)}`];
      const ids = [];
      for (const body of bodies) ids.push(await script.send('billing', body, { key: 'k', id: `own ${ids.length}` }));
      const billing = await world.bus('billing');
      await billing.subscribe('billing', ({ body }, tx) => tx.db.append('effects', body));
      world.broker.drop(containing('lost'), { times: 1 });
      const shop = await world.bus('shop', { ...options, retention });
      assert.deepEqual(await world.settle(3), bodies);
      assert.equal((await shop.trace(ids[0])).state, 'numbered');
      const cleared = [];
      world.processOf(shop).onCall = (_, when, [writes]) =>
        when === 'after' && void cleared.push(...(writes?.clear ?? []));
      await world.until(() => cleared.length === 2);
    });
  }

  scenario('keeps its place for a plain consumer though a read fails, and is read ahead of its turn', async (world) => {
    world.store('shop', { latencyMs: 10 });
    const seen = await world.plainConsumer('billing');
    const bodies = range(120).map((n) => (n % 6 ? large(n) : `${n}`));
    const script = await world.bus('shop', { relay: false });
    await Promise.all(bodies.map((body) => script.send('billing', body, { key: 'k' })));
    const shop = await world.bus('shop');
    let failures = 1;
    world.processOf(shop).onCall = (name, _, args) =>
      name === 'get' && String(args[2]).startsWith('body') && failures-- > 0 ? 'fail' : undefined;
    await world.until(() => seen.length === 120, 500);
    assert.deepEqual([seen.map(({ body }) => String(body)), failures < 0], [bodies, true]);
  });

  scenario('goes when its message is discarded as unsendable', async (world) => {
    await (await world.bus('shop', { relay: false })).send('billing', large('secret'));
    const shop = await world.bus('shop', { broker: world.newBroker({ maxMessageBytes: 20_000 }) });
    await shop.held.discard((await world.held(shop, 'unsendable'))[0].id);
    await world.pass(10 * SECOND);
    assert.doesNotMatch(inspect(world.store('shop').snapshot().data.rows('records'), { depth: null }), /secret/);
  });
});
