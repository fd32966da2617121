import assert from 'node:assert/strict';
import * as v from 'valibot';
import { scenario } from './support/world.ts';

const envelope = {
  wrap: (payload, kind) => ({ kind, payload }),
  unwrap(value) {
    if (value?.kind === 'refused') throw new Error('not that kind');
    return value?.kind ? { type: value.kind, body: value.payload } : undefined;
  },
};

/** Subscribes, and returns a function that waits for that many messages and gives each one's type and body. */
async function receiver(world, destination, settings, options = {}) {
  const bus = await world.bus('billing', { destinations: { [destination]: settings }, ...options });
  await bus.subscribe(destination, ({ type, body }, tx) => tx.db.append('effects', JSON.stringify([type, body])));
  return { bus, got: async (count) => (await world.settle(count)).toSorted().map((each) => JSON.parse(each)) };
}

describe("a destination's envelope", () => {
  scenario('is on the wire, and hidden from schemas and handlers', async (world) => {
    const settings = { envelope, schema: v.number() };
    const shop = await world.bus('shop', { destinations: { billing: settings, mail: settings } });
    const [{ got }, seen] = [await receiver(world, 'billing', settings), await world.plainConsumer('mail')];
    await assert.rejects(shop.send('mail', 'text', { type: 'paid' }), { code: 'INVALID_MESSAGE' });
    for (const destination of ['mail', 'billing']) await shop.send(destination, 900, { type: 'paid' });
    assert.deepEqual(await got(1), [['paid', 900]]);
    assert.deepEqual(
      seen.map(({ body }) => String(body)),
      ['{"kind":"paid","payload":900}'],
    );
  });

  scenario("gives a plain producer's message its type, and lets other messages through whole", async (world) => {
    const { bus, got } = await receiver(world, 'billing', { envelope });
    await world.publish(
      'billing',
      { id: '1', type: 'outer', body: { kind: 'a', payload: 1 } },
      { id: '2', type: 'b', body: { n: 2 } },
      { id: '3', type: 'c', body: Buffer.from('text'), contentType: 'text/plain' },
      { id: '4', body: { kind: 'refused' } },
    );
    await (await world.bus('shop')).send('billing', { kind: 'of its own' }, { type: 'd' });
    assert.deepEqual(await got(4), [
      ['a', 1],
      ['b', { n: 2 }],
      ['c', 'text'],
      ['d', { kind: 'of its own' }],
    ]);
    const [{ reason, error }] = await bus.held.list();
    assert.deepEqual([reason, error], ['unreadable', 'not that kind']);
  });

  for (const exclusive of [false, true]) {
    scenario(`is opened behind a bridge${exclusive ? ' that packs' : ''}`, async (world) => {
      const far = world.newBroker();
      const { got } = await receiver(world, 'billing', { envelope }, { broker: far });
      await world.bridge({ from: { broker: world.broker, destination: 'billing' }, to: { broker: far, exclusive } });
      await world.publish('billing', ...[1, 2].map((payload) => ({ id: `m${payload}`, body: { kind: 'a', payload } })));
      assert.deepEqual(await got(2), [
        ['a', 1],
        ['a', 2],
      ]);
    });
  }

  scenario('comes off and goes on when a trigger sends', async (world) => {
    const router = await world.bus('router', { destinations: { old: { envelope }, mail: { envelope } } });
    for (const [destination, send] of Object.entries({ old: 'new', new: 'mail' }))
      await router.triggers.put({ name: destination, destination, rules: [{ when: 'body == 1', run: { send } }] });
    await router.triggers.start();
    const seen = await world.plainConsumer('mail');
    await world.publish('old', { id: 'm', body: { kind: 'a', payload: 1 } });
    await world.until(() => seen.length > 0);
    assert.equal(String(seen[0].body), '{"kind":"a","payload":1}');
  });
});
