import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { testbed } from '@txwire/testing';
import pg from 'pg';
import { add } from './clients.ts';

describe('testbed', function () {
  this.timeout(180_000);
  const beds = [];
  async function open(options) {
    beds.push(await testbed(options));
    return beds.at(-1);
  }
  afterEach(() => Promise.all(beds.splice(0).map((bed) => bed.close())));

  for (const [broker, store] of [
    ['memory', 'memory'],
    ['rabbitmq', 'postgres'],
    ['redis', 'redis'],
    ['nats', 'sqlite'],
    ['bullmq', 'postgres'],
  ]) {
    it(`runs buses on ${broker} and ${store}, with one store for each name`, async () => {
      const bed = await open({ broker, store, shared: broker === 'rabbitmq' });
      const [shop, ...replicas] = await Promise.all(['shop', 'billing', 'billing'].map((name) => bed.bus(name)));
      const charges = [];
      for (const replica of replicas) await replica.subscribe('charges', ({ body }) => void charges.push(body));
      for (const cents of [1, 2, 3]) await shop.send('charges', cents);
      await bed.settled();
      assert.deepEqual(charges.sort(), [1, 2, 3]);

      const answers = [];
      for (const [index, bus] of [shop, ...replicas].entries()) answers.push(await bus.once('id', {}, () => index));
      assert.deepEqual(answers, [0, 1, 1]);
    });
  }

  it('keeps two testbeds apart on shared servers', async () => {
    const options = { broker: 'rabbitmq', store: 'postgres', shared: true };
    const [first, second] = await Promise.all([open(options), open(options)]);
    for (const bed of [first, second]) {
      assert.equal(await add.rabbitmq(bed.brokerUrl), 1);
      assert.equal(await add.postgres(await bed.storeUrl('shop')), 1);
    }
    assert.equal(new URL(first.brokerUrl).port, new URL(second.brokerUrl).port);
    const url = await first.storeUrl('shop');
    await first.close();
    await assert.rejects(new pg.Client(url).connect(), /does not exist/);
  });

  it('leaves no bus, server or file, even if a bus was still starting', async () => {
    const bed = await open({ broker: 'redis', store: 'sqlite' });
    const path = await bed.storeUrl('shop');
    const starting = bed.bus('shop');
    await bed[Symbol.asyncDispose]();
    await assert.rejects((await starting).send('charges', 1), { code: 'CLOSED' });
    await assert.rejects(bed.bus('late'), { code: 'CLOSED' });
    await assert.rejects(add.redis(bed.brokerUrl));
    assert.equal(existsSync(path), false);
  });

  it('names a bad option', async () => {
    await assert.rejects(testbed({ broker: 'kafka' }), /"broker" must be one of memory, rabbitmq, redis, nats, bullmq/);
    await assert.rejects(testbed({ images: { postgresql: 'x' } }), /"postgresql" is not a known option/);
    await assert.rejects(testbed({ broker: 'nats', brokerOptions: { ackWait: 1 } }), /"ackWait" is not a known option/);
  });
});
