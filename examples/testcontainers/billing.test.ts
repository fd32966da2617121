import assert from 'node:assert/strict';
import { test } from 'node:test';
import { faulty, testbed } from '@txwire/testing';

test('an order is billed once, though the broker delivers it twice', async () => {
  await using bed = await testbed({ broker: 'nats', store: 'postgres' });
  const broker = faulty(bed.broker);
  broker.duplicate(1);

  const billing = await bed.bus<{ invoices: { cents: number } }>('billing');
  await billing.transaction((tx) => tx.db.query('create table invoices (cents integer)'));
  await billing.subscribe('invoices', ({ body }, tx) => tx.db.query('insert into invoices values ($1)', [body.cents]));

  const shop = await bed.bus('shop', { broker });
  await shop.send('invoices', { cents: 900 });
  await bed.settled();

  const { rows } = await billing.transaction((tx) => tx.db.query('select cents from invoices'));
  assert.deepEqual(rows, [{ cents: 900 }]);
});
