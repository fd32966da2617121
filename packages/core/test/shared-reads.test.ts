import assert from 'node:assert/strict';
import { range, scenario } from './support/world.ts';

describe('reads that are shared', () => {
  /** Collects the keys of each read of a request's record. `onRead` may return 'fail'. */
  function watchReads(world, bus, onRead = (_keys): string | undefined => undefined) {
    const reads = [];
    world.processOf(bus).onCall = (name, when, [table, , keys] = []) =>
      name === 'get' && when === 'before' && table === 'requests' && reads.push(keys) && onRead(keys);
    return reads;
  }

  scenario('serve many once calls, and their repeats, each with its own response', async (world) => {
    world.store('shop', { latencyMs: 0 });
    const shop = await world.bus('shop');
    const reads = watchReads(world, shop);
    for (const work of [(n) => n, () => assert.fail('It ran again.')]) {
      reads.length = 0;
      assert.deepEqual(await Promise.all(range(300).map((n) => shop.once(`${n}`, {}, () => work(n)))), range(300));
      assert.ok(reads.length < 100 && reads.every((keys) => keys.length <= 256), `${reads.length} reads`);
    }
  });

  scenario('fail only the once call whose session is lost', async (world) => {
    world.store('shop', { latencyMs: 0 });
    const shop = await world.bus('shop');
    const reads = watchReads(world, shop, () => (reads.length === 2 ? 'fail' : undefined));
    const calls = range(4).map((n) => shop.once(`${n}`, {}, () => n).catch(({ code }) => code));
    assert.deepEqual(await Promise.all(calls), ['STORE_UNAVAILABLE', 1, 2, 3]);
    assert.equal(reads[1].length, 4);
  });

  scenario("serve a server's concurrent requests", async (world) => {
    world.store('billing', { latencyMs: 0 });
    const [shop, billing] = [await world.bus('shop'), await world.bus('billing')];
    let round: Promise<unknown> | undefined;
    // The handlers that are running end together, and so their workers' next requests start together.
    await billing.serve('charge', ({ body }) => {
      round ??= world.pass(100).then(() => (round = undefined));
      return round.then(() => body);
    });
    const reads = watchReads(world, billing);
    assert.deepEqual(await Promise.all(range(64).map((n) => shop.request('charge', n))), range(64));
    assert.ok(reads.length < 48, `${reads.length} reads`);
  });
});
