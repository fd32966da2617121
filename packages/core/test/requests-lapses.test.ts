import assert from 'node:assert/strict';
import { ACCEPTED } from '@txwire/core';
import { containing, DAY, range, record, SECOND, scenario } from './support/world.ts';

const after = (world, seconds) => world.pass(seconds * SECOND).then(() => world.effects());
const accepting = { deadlineMs: 600 * SECOND, dispatch: () => ACCEPTED, query: () => ({ state: 'processing' }) };

describe('the end of a request is true', () => {
  const id = 'p1';
  const dispatch = (shop, options = {}) =>
    assert.rejects(shop.request('charge', 1, { id, timeoutMs: 0, ...options }), { code: 'NOT_READY' });
  const ends = (outcomes) => outcomes.map(({ body }) => JSON.parse(body)).map(({ error }) => error?.code ?? 'ok');

  scenario('a discard is not certain if the relay had more paths than the writer', async (world) => {
    const far = world.newBroker({ routes: { charge: {} } });
    const brokers = { near: world.broker, far };
    const web = await world.bus('shop', { brokers: { far }, relay: false });
    await web.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' }));
    await web.close();
    const shop = await world.bus('shop', { brokers });
    await world.held(shop, 'unsendable');
    const outcomes = await world.plainConsumer('orders');
    await shop.held.discard({ reason: 'unsendable' });
    await world.pass(3700 * SECOND);
    assert.deepEqual(await shop.requests.status(id), { state: 'dispatched' });
    await (await world.bus('billing')).serve('charge', record());
    assert.deepEqual([await after(world, 10), ends(outcomes)], [[1], ['ok']]);
  });

  scenario('a repeat does not get UNANSWERED for a request that is known to be running', async (world) => {
    const billing = await world.bus('billing');
    await billing.serve('charge', () => world.pass(200 * SECOND), { timeoutMs: 300 * SECOND });
    const shop = await world.bus('shop');
    await dispatch(shop, { ttlMs: 10 * SECOND });
    await assert.rejects(shop.request('charge', 1, { id, timeoutMs: 100 * SECOND }), { code: 'NOT_READY' });
  });

  /** Leaves these requests overdue, with no process of their caller running. */
  async function leave(world, ids, server?) {
    const script = await world.bus('script');
    for (const id of ids) await dispatch(script, { id, ttlMs: 10 * SECOND });
    await world.pass(SECOND);
    await script.close();
    if (server) await (await world.bus('billing')).serve('charge', server);
    await world.pass(100 * SECOND);
  }

  scenario('a new process does not say UNANSWERED while the response is in its queue', async (world) => {
    await leave(world, [id], () => 'paid');
    const again = await world.bus('script');
    const [status] = await Promise.all([again.requests.status(id), dispatch(again)]);
    assert.deepEqual(status, { state: 'responded', response: 'paid' });
  });

  scenario('nor while it reaches no broker', async (world) => {
    await leave(world, [id]);
    const again = await world.bus('script');
    await dispatch(again);
    world.broker.cut();
    await dispatch(again, { timeoutMs: 20 * SECOND });
    assert.deepEqual(await again.requests.status(id), { state: 'dispatched' });
  });

  scenario('nor while old responses are still coming', async (world) => {
    const ids = range(3).map((n) => `late-${n}`);
    for (const [n, id] of ids.entries())
      world.broker.delay((to, message) => to.includes('reply') && containing(id)(to, message), {
        delayMs: (103 + 3 * n) * SECOND,
      });
    await leave(world, ids, ({ id }) => world.pass(100 * ids.indexOf(id)).then(() => 'paid'));
    assert.equal(await (await world.bus('script')).request('charge', 1, { id: ids[2] }), 'paid');
  });

  scenario('a new process learns of a lapse from its first status', async (world) => {
    await leave(world, [id]);
    assert.equal((await (await world.bus('script')).requests.status(id)).error.code, 'UNANSWERED');
  });

  scenario('a status does not wait for ever on a link that keeps reconnecting', async (world) => {
    await leave(world, [id]);
    let status: unknown;
    void (await world.bus('script')).requests.status(id).then((found) => (status = found));
    for (const _ of range(12)) {
      await world.pass(3 * SECOND);
      world.broker.cut();
      world.broker.restore();
    }
    assert.deepEqual(status, { state: 'dispatched' });
  });

  scenario('a request is kept for as long as it waits outside', async (world) => {
    await (await world.bus('billing')).serve('charge', accepting);
    const shop = await world.bus('shop');
    await dispatch(shop);
    await world.pass(10 * SECOND);
    await shop.close();
    for (const _ of range(4)) {
      world.clock.step(5 * DAY);
      const job = await world.bus('shop');
      await world.pass(70 * SECOND);
      assert.equal((await job.requests.status(id)).progress?.state, 'outside');
      await world.pass(10 * SECOND);
      await job.close();
    }
    assert.equal(world.broker.published.filter(({ message }) => message.body.includes('outside')).length, 5);
  });

  scenario('a second caller of a request that waits outside does not lapse', async (world) => {
    const billing = await world.bus('billing');
    await billing.serve('charge', accepting);
    const shop = await world.bus('shop', { retention: { idsMs: 600 * SECOND } });
    const outcomes = await world.plainConsumer('orders');
    for (const _ of range(2)) {
      await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' }));
      await world.pass(10 * SECOND);
    }
    await world.pass(3800 * SECOND);
    await billing.requests.respond('charge', id, { ok: true, value: 'paid' });
    await world.pass(120 * SECOND);
    assert.deepEqual(ends(outcomes), ['ok', 'ok']);
  });

  scenario('a tx.request lapses although no process lives for a minute', async (world) => {
    const outcomes = await world.plainConsumer('orders');
    const shop = await world.bus('shop');
    await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders', ttlMs: SECOND }));
    await shop.close();
    for (const _ of range(3)) {
      world.clock.step(8 * DAY);
      const job = await world.bus('shop');
      await world.pass(50 * SECOND);
      await job.close();
    }
    assert.deepEqual(ends(outcomes), ['UNANSWERED']);
  });

  scenario('a tx.request that its server holds does not run after its only outcome', async (world) => {
    let broken = true;
    const billing = await world.bus('billing');
    await billing.serve('charge', (request, tx) => (broken ? assert.fail('bug') : record()(request, tx)), {
      maxAttempts: 1,
    });
    const shop = await world.bus('shop', { retention: { idsMs: 600 * SECOND } });
    const outcomes = await world.plainConsumer('orders');
    await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' }));
    await world.pass(700 * SECOND);
    broken = false;
    await billing.held.retry({ reason: 'failed' });
    assert.deepEqual([await after(world, 60), ends(outcomes)], [[], ['EXPIRED']]);
  });

  scenario('a tx.request that was outside ends when its response cannot be sent', async (world) => {
    let refusing = false;
    const open = (context) => {
      const link = world.broker.open(context);
      const publish = link.publish.bind(link);
      const refused = { outcome: 'refused', error: new Error('No.') };
      link.publish = async (to, messages) =>
        refusing && to.includes('reply') ? messages.map(() => refused) : publish(to, messages);
      return link;
    };
    const billing = await world.bus('billing', { broker: { ...world.broker, open } });
    await billing.serve('charge', accepting);
    const shop = await world.bus('shop');
    const outcomes = await world.plainConsumer('orders');
    await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' }));
    await world.pass(10 * SECOND);
    refusing = true;
    await billing.requests.respond('charge', id, { ok: true, value: 'paid' });
    for (const _ of range(2)) {
      await world.pass(120 * SECOND);
      await billing.held.discard({ reason: 'unsendable' });
    }
    await Promise.all([shop.close(), billing.close()]);
    world.clock.step(20 * DAY);
    await world.bus('shop');
    await world.pass(120 * SECOND);
    assert.deepEqual(ends(outcomes), ['UNANSWERED']);
  });
});
