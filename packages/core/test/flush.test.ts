import assert from 'node:assert/strict';
import { DAY, range, SECOND, scenario } from './support/world.ts';

const sent = (broker) => broker.published.filter(({ destination }) => destination === 'orders').length;

describe('flush', () => {
  scenario('resolves once everything is confirmed, so the process may then die', async (world) => {
    const seen = await world.plainConsumer('orders');
    const shop = await world.bus('shop');
    await shop.flush();
    await Promise.all(range(1200).map((n) => shop.transaction((tx) => tx.send('orders', n))));
    await shop.flush();
    world.kill(shop);
    await world.bus('shop');
    await world.pass(60 * SECOND);
    assert.equal(seen.length, 1200);
  });

  scenario('rejects at its time while any path is away, and loses nothing', async (world) => {
    const far = world.newBroker();
    const shop = await world.bus('shop', { brokers: { near: world.broker, far } });
    far.cut();
    await shop.send('orders', 1);
    const start = world.clock.now();
    const message = /in 3000 ms\. Path "far" has not confirmed messages to "orders"/;
    await assert.rejects(shop.flush({ timeoutMs: 3 * SECOND }), { code: 'UNPUBLISHED', message });
    assert.equal(world.clock.now() - start, 3 * SECOND);
    const seen = await world.plainConsumer('orders', world.servers.get(far));
    far.restore();
    await shop.flush();
    assert.equal(seen.length, 1);
  });

  scenario('rejects at its time when the store is silent', async (world) => {
    world.store('shop', { latencyMs: 20 * SECOND });
    const shop = await world.bus('shop');
    await assert.rejects(shop.flush({ timeoutMs: 1 }), { code: 'UNPUBLISHED', message: /store has not answered/ });
  });

  scenario('rejects while a message is held as unsendable', async (world) => {
    const shop = await world.bus('shop', { broker: world.newBroker({ routes: { orders: {} } }) });
    await shop.send('orders', 1);
    await assert.rejects(shop.flush({ timeoutMs: DAY }), { code: 'UNPUBLISHED', message: /held as unsendable/ });
    await shop.held.discard({ reason: 'unsendable' });
    await shop.flush();
  });

  scenario('takes delayed messages and ticks that are due, and no others', async (world) => {
    const script = await world.bus('shop', { relay: false });
    await script.send('orders', 1, { delayMs: 60 * SECOND });
    await script.send('orders', 2, { delayMs: DAY });
    await script.schedules.put({ name: 'n', cron: '* * * * *', destination: 'orders', body: 3 });
    await script.flush();
    await world.pass(130 * SECOND);
    await (await world.bus('shop')).flush({ timeoutMs: SECOND / 2 });
    assert.equal(sent(world.broker), 3);
  });

  scenario('with no relay of its own, it waits for another process', async (world) => {
    const script = await world.bus('shop', { relay: false });
    await script.send('orders', 1);
    await assert.rejects(script.flush(), { code: 'UNPUBLISHED', message: /still in the outbox/ });
    await Promise.all([script.flush().then(() => assert.equal(sent(world.broker), 1)), world.bus('shop')]);
  });

  scenario('does not wait for what is sent after it', async (world) => {
    const shop = await world.bus('shop');
    let flushing = true;
    const traffic = range(4).map(async () => {
      while (flushing) await shop.transaction((tx) => tx.send('other', 0));
    });
    await world.pass(100);
    await shop.send('orders', 1);
    await shop.flush({ timeoutMs: SECOND / 2 }).finally(() => {
      flushing = false;
    });
    assert.equal(sent(world.broker), 1);
    await Promise.all(traffic);
  });

  scenario('is not held up by an outbox that others keep full', async (world) => {
    const store = await world.store('shop').open({ onError: assert.ifError });
    const script = await world.bus('shop', { relay: false });
    const fill = () =>
      Promise.all(range(5).map(() => script.transaction((tx) => tx.send('other', 'x'.repeat(900_000)))));
    const take = async () => {
      const rows = await store.scan('outbox', { sender: 'shop', dueBy: world.clock.now(), limit: 100 });
      await fill();
      await store.write({ dequeue: { sender: 'shop', positions: rows.map(({ position }) => position) } });
    };
    await fill();
    let flushed = false;
    const flushing = script.flush().then(() => {
      flushed = true;
    });
    await world.pass(SECOND);
    assert.equal(flushed, false);
    await take();
    await flushing;
  });

  scenario('follows a full outbox to its end', async (world) => {
    const script = await world.bus('shop', { relay: false });
    const seen = await world.plainConsumer('orders');
    for (const n of range(500)) await script.transaction((tx) => tx.send('orders', n));
    const flushing = script.flush();
    await world.pass(SECOND);
    await Promise.all([flushing, world.bus('shop')]);
    await world.pass(SECOND);
    assert.equal(seen.length, 500);
    const marker = { sender: 'shop', destination: 'orders', dueAt: 0, createdAt: 0, messages: 0, payload: '[\t]' };
    const store = await world.store('shop').open({ onError: assert.ifError });
    await store.write({ enqueue: [marker] });
    await script.flush();
  });

  scenario('refuses bad options', async (world) => {
    const shop = await world.bus('shop');
    for (const options of [{ timeoutMs: 0 }, { timeout: 1 }, 5])
      await assert.rejects(shop.flush(options), { code: 'INVALID_OPTION' });
  });
});
