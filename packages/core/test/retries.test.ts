import assert from 'node:assert/strict';
import { PermanentError, RetryLater } from '@txwire/core';
import { range, record, SECOND, scenario } from './support/world.ts';

describe('RetryLater', () => {
  scenario('runs it again after that long, spends no attempt, and keeps its key waiting', async (world) => {
    const calls = [];
    const handler = (message, tx) => {
      record()(message, tx);
      if (message.body === 'a' && calls.push([world.clock.now(), message.attempt]) < 4)
        throw new RetryLater({ afterMs: 60_000 });
    };
    const { shop } = await world.pair({}, { handler, maxAttempts: 1 });
    for (const body of 'ab') await shop.send('billing', body, { key: 'k' });
    await world.pass(170 * SECOND);
    assert.deepEqual(world.effects(), []);
    assert.deepEqual(await world.settle(2), ['a', 'b']);
    assert.deepEqual(
      calls.map(([at, attempt]) => [Math.floor((at - calls[0][0]) / 60_000), attempt]),
      range(4).map((minute) => [minute, 1]),
    );
  });

  scenario('with no wait at all slows down, and with a long one still expires in time', async (world) => {
    let calls = 0;
    const handler = ({ body }) => {
      calls++;
      throw new RetryLater({ afterMs: body });
    };
    const { shop, billing } = await world.pair({}, { handler });
    for (const afterMs of [0, 3600 * SECOND]) await shop.send('billing', afterMs, { ttlMs: 10 * SECOND });
    await world.pass(12 * SECOND);
    assert.equal((await billing.held.list({ reason: 'expired' })).length, 2);
    assert.ok(calls < 30, `${calls} calls`);
  });

  scenario('backoffMs is given the error', async (world) => {
    const seen = [];
    const handler = () => Promise.reject(Object.assign(new Error('busy'), { status: 429 }));
    const backoffMs = (attempt, error) => seen.push([attempt, error.status]);
    const { shop, billing } = await world.pair({}, { handler, maxAttempts: 3, backoffMs });
    await shop.send('billing', 1);
    await world.held(billing, 'failed');
    assert.deepEqual(seen, [
      [1, 429],
      [2, 429],
    ]);
  });
});

describe('onFailure', () => {
  class Declined extends PermanentError {}
  const declining = (message, tx) => {
    record()(message, tx);
    if (message.body === 'bad') throw new Declined('Card declined');
  };

  scenario('commits once with giving up, and the transaction can still be retried', async (world) => {
    let broken = true;
    const onFailure = (messages, error, tx) => {
      tx.db.append('failures', [messages.map(({ body }) => body), error instanceof Declined]);
      tx.send('billing', 'apology');
    };
    const handler = (message, tx) => (broken ? declining : record())(message, tx);
    const { shop, billing } = await world.pair({}, { handler, onFailure });
    await shop.transaction((tx) => ['good', 'bad'].map((body) => tx.send('billing', body, { key: 'k' })));
    await shop.send('billing', 'next', { key: 'k' });
    const [row] = await world.held(billing, 'failed');
    assert.deepEqual([await world.settle(1), row.error], [['apology'], 'Card declined']);
    broken = false;
    await billing.held.retry(row.id);
    assert.deepEqual(await world.settle(4), ['apology', 'good', 'bad', 'next']);
    assert.deepEqual(world.effects('failures'), [[['good', 'bad'], true]]);
  });

  scenario("with 'discard' it is done, and its key goes on", async (world) => {
    const { shop, billing } = await world.pair({}, { handler: declining, onFailure: () => 'discard' });
    const id = await shop.send('billing', 'bad', { key: 'k' });
    await shop.send('billing', 'next', { key: 'k' });
    assert.deepEqual([await world.settle(1), await billing.held.list()], [['next'], []]);
    assert.equal((await billing.trace(id)).state, 'discarded');
  });

  for (const by of ['onFailure', 'an operator']) {
    scenario(`a message with its own id is traced as discarded by ${by}, and a handled one is not`, async (world) => {
      const onFailure = () => (by === 'onFailure' ? 'discard' : undefined);
      const { shop, billing } = await world.pair({}, { handler: declining, onFailure });
      await shop.send('billing', 'good', { id: 'paid', key: 'k' });
      await shop.transaction((tx) => {
        tx.send('billing', 'good', { id: 'paid', key: 'k' });
        tx.send('billing', 'bad', { id: 'declined', key: 'k' });
      });
      await shop.send('billing', 'next', { key: 'k' });
      if (by !== 'onFailure') await billing.held.discard((await world.held(billing, 'failed'))[0].id);
      await world.settle(2);
      const stateOf = async (id) => (await billing.trace(id)).state;
      assert.deepEqual([await stateOf('paid'), await stateOf('declined')], ['handled', 'discarded']);
    });
  }

  scenario('is not repeated when the process dies just after its commit', async (world) => {
    const onFailure = (_, error, tx) => {
      tx.db.append('failures', error.message);
      tx.afterCommit(() => world.kill(billing));
    };
    const { shop, billing } = await world.pair({}, { handler: declining, onFailure });
    await shop.send('billing', 'bad');
    await world.settle(1, 'failures');
    const next = await world.pair({}, { handler: declining, onFailure });
    await world.held(next.billing, 'failed');
    assert.deepEqual(world.effects('failures'), ['Card declined']);
  });

  scenario('is tried again if it throws, and in the end both errors are kept', async (world) => {
    const onFailure = (_, __, tx) => {
      tx.db.append('failures', 1);
      throw new Error('No mail');
    };
    const { shop, billing } = await world.pair({}, { handler: declining, onFailure });
    await shop.send('billing', 'bad');
    const [row] = await world.held(billing, 'failed');
    assert.deepEqual([row.error, world.effects('failures')], ['Card declined Then onFailure failed: No mail', []]);
  });
});

describe('rateLimit', () => {
  const timed = (world) => (input, tx) => {
    for (const { key } of [input].flat()) tx.db.append('effects', { key, at: world.clock.now() });
  };
  const busiest = (effects, perMs) =>
    Math.max(...effects.map(({ at }) => effects.filter((other) => other.at >= at && other.at < at + perMs).length));

  for (const form of ['subscribe', 'subscribeBatches']) {
    scenario(`holds across replicas for ${form}, and wastes little of what it allows`, async (world) => {
      const options = { form, handler: timed(world), rateLimit: { max: 10, perMs: SECOND } };
      await world.pair({}, options);
      const { shop } = await world.pair({}, options);
      for (const n of range(100)) await shop.send('billing', n);
      const effects = await world.settle(100);
      assert.deepEqual([effects.length, busiest(effects, SECOND)], [100, 10]);
      assert.ok(effects.at(-1).at - effects[0].at < 11 * SECOND);
    });
  }

  scenario('by key, a limited key holds up no other', async (world) => {
    const options = { handler: timed(world), rateLimit: { max: 2, perMs: 10 * SECOND, byKey: true } };
    await world.pair({}, options);
    const { shop } = await world.pair({}, options);
    for (const n of range(12)) await shop.send('billing', n, { key: 'greedy' });
    for (const key of range(50)) await shop.send('billing', 0, { key: `modest ${key}` });
    await world.until(() => world.effects().length === 52, 2 * SECOND);
    const greedy = (await world.settle(62)).filter(({ key }) => key === 'greedy');
    assert.deepEqual([greedy.length, busiest(greedy, 10 * SECOND)], [12, 2]);
  });

  for (const byKey of [false, true]) {
    scenario(`spends nothing on duplicates${byKey ? ', by key' : ''}`, async (world) => {
      const rateLimit = { max: 2, perMs: 600 * SECOND, byKey };
      const { shop } = await world.pair({}, { handler: timed(world), rateLimit });
      const send = (id) => shop.send('billing', 0, { id, key: 'k' });
      await send('first');
      await world.settle(1);
      await shop.resend({ destination: 'billing', since: new Date(0) });
      await world.pass(5 * SECOND);
      for (const id of ['first', 'first', 'first', 'second', 'third']) await send(id);
      assert.equal((await world.settle(2)).length, 2);
    });
  }

  scenario('lets a transaction of more than `max` messages run when the window is free', async (world) => {
    const { shop } = await world.pair({}, { handler: timed(world), rateLimit: { max: 2, perMs: SECOND } });
    await shop.transaction((tx) => range(5).map((n) => tx.send('billing', n)));
    assert.equal((await world.settle(5)).length, 5);
  });
});
