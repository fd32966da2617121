import assert from 'node:assert/strict';
import { scenario } from './support/world.ts';

describe('bus.health', () => {
  scenario('does not count held rows beside stats, on a bus that only sends', async (world) => {
    const { billing, shop } = await world.pair({}, { handler: () => Promise.reject(new Error('no')), maxAttempts: 1 });
    await shop.send('billing', 1);
    await world.held(billing, 'failed');
    const command = await world.bus('billing', { relay: false });
    let counts = 0;
    world.processOf(command).onCall = (name, when, [table] = []) =>
      void (name === 'count' && when === 'before' && table === 'held' && counts++);
    const [stats] = await Promise.all([command.stats(), command.health()]);
    assert.deepEqual([stats.destinations.billing.held.failed, counts], [1, 1]);
  });

  scenario('still tells such a bus of what it cannot send', async (world) => {
    const shop = await world.bus('shop', { broker: world.newBroker({ routes: { billing: {} } }) });
    await shop.send('billing', 1);
    await world.held(shop, 'unsendable');
    assert.ok((await shop.health()).problems.includes('"billing" has 1 held as unsendable, for an operator.'));
  });
});
