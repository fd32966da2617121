import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { faulty, settled, testbed, until } from '@txwire/testing';

const quiet = { warn() {}, error() {} };
const soon = { timeoutMs: 150 };

function withBuses(test) {
  return async () => {
    const bed = await testbed();
    const broker = faulty(bed.broker);
    const [shop, billing] = await Promise.all(
      ['shop', 'billing'].map((name) => bed.bus(name, { broker, logger: quiet })),
    );
    await test({ broker, shop, billing }).finally(bed.close);
  };
}

describe('settled', () => {
  it(
    'follows messages that handlers send back and forth',
    withBuses(async ({ shop, billing }) => {
      let hops = 0;
      const passTo = (destination) => (_message, tx) => ++hops < 200 && tx.send(destination, hops);
      await shop.subscribe('ping', passTo('pong'));
      await billing.subscribe('pong', passTo('ping'));
      await shop.send('ping', 0);
      await settled(billing, shop);
      assert.equal(hops, 200);
    }),
  );

  it(
    'waits for retries, and for a message that the broker delays',
    withBuses(async ({ broker, shop, billing }) => {
      const attempts = [];
      const failTwice = ({ attempt }) => assert.equal(attempts.push(attempt), 3);
      await billing.subscribe('charges', failTwice, { backoffMs: 20 });
      broker.delay(1, { delayMs: 100 });
      await shop.send('charges', 1);
      await settled(shop, billing);
      assert.deepEqual(attempts, [1, 2, 3]);
    }),
  );

  it(
    'does not wait for a failed message, those behind it, a delayed one or a closed bus',
    withBuses(async ({ shop, billing }) => {
      await billing.subscribe('charges', () => Promise.reject(new PermanentError('no such card')));
      for (const cents of [1, 2, 3]) await shop.send('charges', cents, { key: 'card' });
      await shop.send('charges', 4, { delayMs: 3_600_000 });
      await settled(shop, billing);
      assert.deepEqual((await billing.held.list()).map((row) => row.reason).sort(), ['failed', 'waiting', 'waiting']);
      await shop.close();
      await settled(shop, billing);
    }),
  );

  it(
    'names a handler that has not finished',
    withBuses(async ({ shop, billing }) => {
      let finish = () => {};
      await billing.subscribe('charges', () => new Promise((resolve) => (finish = resolve)));
      await shop.send('charges', 1);
      await until(async () => (await billing.stats()).destinations.charges.inHand);
      await assert.rejects(settled(shop, billing, soon), /billing: "charges" has 1 being handled/);
      finish();
      await settled(shop, billing);
    }),
  );

  it(
    'names the error of a handler that awaits a retry',
    withBuses(async ({ shop, billing }) => {
      await billing.subscribe('charges', () => Promise.reject(new Error('no such table')), { backoffMs: 60_000 });
      await shop.send('charges', 1);
      await until(async () => (await billing.stats()).destinations.charges.held.retrying);
      await assert.rejects(settled(shop, billing, soon), /1 awaiting a retry \(last error: no such table\)/);
    }),
  );

  it(
    'takes a broker that does not answer for unsettled',
    withBuses(async ({ broker, shop, billing }) => {
      await billing.subscribe('charges', () => {});
      broker.cut('billing');
      await shop.send('charges', 1);
      await assert.rejects(settled(shop, billing, soon), /billing: broker "default" is down/);
    }),
  );

  it('refuses what is not a bus or an option', async () => {
    await assert.rejects(settled(undefined), /give buses/);
    await assert.rejects(settled({ timeout: 1 }), /"timeout" is not a known option/);
  });
});
