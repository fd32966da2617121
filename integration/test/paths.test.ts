import assert from 'node:assert/strict';
import { eventually, lines, sendEach } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { BROKERS } from '../support/wiring.ts';

scenes('two paths', (test) => {
  test('one broker is killed under load, and the traffic goes on', BROKERS, async (scene) => {
    const server = await scene.privateBroker();
    const brokers = { doomed: scene.broker, steady: await scene.otherBroker() };
    const [shop] = await Promise.all([
      scene.bus('shop', { brokers }),
      scene.billing({ brokers }),
      scene.billing({ brokers }),
    ]);
    const sent = [];
    let left = 2000;
    const load = ['a', 'b', 'c', 'd'].map(async (key) => {
      for (let next = 1; left-- > 0; next += 3) {
        const bodies = lines(key, next, next + 2);
        await shop.transaction((tx) => Promise.all(bodies.map((body) => tx.send(scene.to, body, { key }))));
        sent.push(...bodies);
      }
    });
    try {
      await eventually(async () => (await scene.stats(shop)).paths.doomed.confirmed >= 30);
      await server.kill();
      left = 40;
    } finally {
      await Promise.all(load);
    }
    await scene.noted(sent.length);
    assert.ok((await scene.stats(shop)).paths.doomed.backlog > 0);

    await server.restart();
    await scene.expectByKey(sent);
    // A segment that the broker had confirmed in part is published again whole.
    const { backlog, confirmed } = (await scene.stats(shop)).paths.doomed;
    assert.equal(backlog, 0);
    assert.ok(confirmed >= sent.length, `${confirmed} of ${sent.length} were confirmed`);
  });

  test('a path that never answers delays neither start-up nor the other, and catches up', BROKERS, async (scene) => {
    const { proxy, broker } = await scene.proxied();
    proxy.stall();
    const brokers = { silent: broker, steady: await scene.otherBroker() };
    const [shop, billing] = await Promise.all([scene.bus('shop', { brokers }), scene.billing({ brokers })]);
    await sendEach(shop, scene.to, lines('a', 1, 20));
    await scene.noted(20);
    assert.equal((await scene.stats(shop)).paths.silent.backlog, 20);

    proxy.restore();
    await eventually(async () => (await scene.stats(billing)).paths.silent.received >= 20);
    await scene.expect(lines('a', 1, 20));
    const { silent, steady } = (await scene.stats(billing)).paths;
    assert.deepEqual([silent.first, steady.first], [0, 20]);
  });
});
