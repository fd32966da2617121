import assert from 'node:assert/strict';
import { memoryBroker } from '@txwire/core';
import { overriding } from '../../packages/core/test/support/process.ts';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { storeAt } from '../support/wiring.ts';

const STORES = ['nats', 'nats+sqlite', 'nats+redis'] as const;
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

/** The role's store, which adds its calls and the records that they read to `cost`. */
async function metered(scene, role: string) {
  const store = await storeAt(await scene.store(role));
  const cost = { calls: 0, records: 0 };
  const meter =
    (opened, name: string) =>
    async (...args) => {
      const result = await opened[name](...args);
      cost.calls++;
      cost.records += result?.length ?? 0;
      return result;
    };
  async function open(context) {
    const opened = await store.open(context);
    const names = ['get', 'scan', 'count', 'poll', 'write'];
    return overriding(opened, Object.fromEntries(names.map((name) => [name, meter(opened, name)])));
  }
  async function costOf(work: () => Promise<unknown>) {
    Object.assign(cost, { calls: 0, records: 0 });
    await work();
    return { ...cost };
  }
  return { store: { open }, costOf };
}

scenes('a sender that grows', (test) => {
  test('is refused its 1,001st destination at once, and keeps those that it has', STORES, async (scene) => {
    const { store, costOf } = await metered(scene, 'shop');
    const options = { store, broker: memoryBroker(), destinations: {}, timing: { pollMs: 1000, leaseMs: 30_000 } };
    const shop = await scene.bus('shop', options);
    const sendTo = (count) => shop.transaction((tx) => upTo(count).map((number) => tx.send(`to-${number}`, 1)));
    await assert.rejects(sendTo(100_000), { code: 'INVALID_NAME', message: /"to-1000".*1,000 destinations/ });
    await sendTo(1000);
    // On a busy machine `close` would leave some unpublished, which the next start would then work on.
    await shop.flush({ timeoutMs: 120_000 });
    await shop.close();

    const listed = { 'to-1000': {}, 'to-1001': {} };
    const second = await scene.bus('shop', { ...options, destinations: listed });
    await second.send('to-1000', 1);
    await second.subscribe('to-1001', () => {});
    await second.close();

    let third;
    const { calls } = await costOf(async () => {
      // What it does at its first poll is not part of a start.
      third = await scene.bus('shop', { ...options, timing: { pollMs: 15_000, leaseMs: 30_000 } });
      assert.equal(Object.keys((await third.stats()).destinations).length, 1002);
    });
    assert.ok(calls < 50, `A start and stats() made ${calls} calls`);
    for (const name of ['to-0', 'to-1000']) await third.send(name, 1);
    await third.subscribe('to-1001', () => {});
    await assert.rejects(third.send('another', 1), { code: 'INVALID_NAME' });
  });

  test('costs the same at each short run, even while its receiver is stopped', ['nats+sqlite'], async (scene) => {
    scene.exclusive = true;
    const { store, costOf } = await metered(scene, 'shop');
    const timing = { pollMs: 5000, leaseMs: 15_000 };
    const costs = [];
    for (const number of upTo(300)) {
      const run = async () => {
        const shop = await scene.bus('shop', { store, timing });
        await shop.send(scene.to, number);
        await shop.stats();
        await shop.close();
      };
      costs.push(await costOf(run));
    }
    for (const measure of ['calls', 'records']) {
      const most = (from) => Math.max(...costs.slice(from, from + 20).map((cost) => cost[measure]));
      assert.ok(most(280) < 2 * most(20), `Its ${measure} grew from ${most(20)} to ${most(280)}`);
    }
    const watcher = await scene.bus('shop', { relay: false });
    assert.equal((await scene.stats(watcher)).paths.default.confirmed, 300);
  });

  for (const exclusive of [false, true]) {
    test(
      `prunes in runs that end before their first poll${exclusive ? ', if exclusive' : ''}`,
      STORES,
      async (scene) => {
        scene.exclusive = exclusive;
        await scene.billing();
        const options = { timing: { pollMs: 60_000, leaseMs: 180_000 }, retention: { sentMs: 1000, idsMs: 1000 } };
        async function run(work) {
          const shop = await scene.bus('shop', options);
          return work(shop).finally(() => shop.close());
        }
        const id = await run(async (shop) => {
          await shop.once('order', {}, () => 'first');
          return shop.send(scene.to, 'first');
        });
        const watcher = await scene.bus('shop', { ...options, relay: false });
        const opened = await (await storeAt(await scene.store('shop'))).open({ onError: assert.ifError });
        scene.defer(() => opened.close());
        const { name } = watcher;
        const early = [
          ['requests', `(once) ${name}`],
          ['state', `announced ${name}`],
          ['state', `counters ${name}`],
        ];
        const rows = () =>
          Promise.all(early.map(([table, namespace]) => opened.scan(table, { namespace, limit: 1000 })));
        const first = new Set((await rows()).flat().map(({ key }) => key));
        await eventually(async () => {
          await run((shop) => shop.send(scene.to, 'more'));
          const left = (await rows()).flat().filter(({ key }) => first.has(key));
          return left.length === 0 && (await watcher.trace(id)).state === 'unknown';
        }, "the first run's rows to go");
      },
    );
  }
});
