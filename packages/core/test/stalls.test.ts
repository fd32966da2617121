import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { containing, record, SECOND, scenario } from './support/world.ts';

const HOUR = 3600 * SECOND;

describe('after the clock is set back', () => {
  scenario('what a dead replica had in hand is reported as a gap', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: () => new Promise(() => {}) });
    await shop.send('billing', 'lost');
    await world.pass(4 * SECOND);
    world.kill(billing);
    world.wipe();
    world.clock.step(-HOUR);
    const heir = await world.bus('billing');
    const gaps = [];
    heir.on('gap', (gap) => gaps.push(gap));
    await heir.subscribe('billing', record());
    await shop.send('billing', 'next');
    await world.until(() => gaps.length > 0);
  });

  scenario('a hole that a dead replica had found is reported as a gap, though the stream is quiet', async (world) => {
    const { shop, billing } = await world.pair();
    await shop.send('billing', 'one');
    await world.settle(1);
    world.broker.drop(containing('two'));
    await shop.send('billing', 'two');
    await world.pass(SECOND);
    await shop.send('billing', 'three');
    await world.pass(3.5 * SECOND);
    world.kill(billing);
    world.clock.step(-HOUR);
    const heir = await world.bus('billing');
    const gaps = [];
    heir.on('gap', (gap) => gaps.push(gap));
    await heir.subscribe('billing', record());
    await world.until(() => gaps.length > 0, 20 * SECOND);
  });

  scenario('a lost message is repaired, though the store fails just then', async (world) => {
    const { shop } = await world.pair({ destinations: { billing: { exclusive: true } } });
    world.broker.drop(containing('lost'), { times: 1 });
    await shop.send('billing', 'lost');
    await world.pass(100);
    world.clock.step(-HOUR);
    let state = 'before the review';
    world.processOf(shop).onCall = (name, when, args) => {
      if (
        name === 'scan' &&
        when === 'after' &&
        args[1].dueBy === Number.MAX_SAFE_INTEGER &&
        state === 'before the review'
      )
        state = 'in it';
      if (name !== 'get' || state !== 'in it') return undefined;
      state = 'failed';
      return 'fail';
    };
    assert.deepEqual(await world.settle(1), ['lost']);
    assert.equal(state, 'failed');
  });
});

describe('a held transaction that is too large to read ahead', () => {
  scenario('runs once the old row that blocked its key is skipped', async (world) => {
    const handler = ({ body }, tx) => {
      if (body === 'bad') throw new Error('no');
      tx.db.append('effects', body.length);
    };
    const retention = { sentMs: 60 * SECOND, idsMs: 60 * SECOND };
    const { shop, billing } = await world.pair({ retention }, { handler, maxAttempts: 1 });
    const keys = ['a', 'b', 'c', 'd'];
    for (const key of keys) await shop.send('billing', 'bad', { key });
    await world.pass(200 * SECOND);
    const later = await world.bus('shop');
    for (const key of keys) await later.send('billing', randomBytes(5e6), { key });
    await world.held(billing, 'waiting', 4);
    await billing.held.skip({ destination: 'billing' });
    await world.until(() => world.effects().length === 4, 2 * SECOND);
  });
});
