import { rabbitmq } from '@txwire/adapter-rabbitmq';
import { memoryBroker, PermanentError, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { orderFlow } from './flow.ts';
import { type Bodies, TABLES } from './shapes.ts';

const { DATABASE_URL = 'postgres://localhost/postgres', AMQP_URL } = process.env;
const broker = AMQP_URL ? rabbitmq(AMQP_URL) : memoryBroker();
const bus = await txwire<Bodies>()({ name: 'shop', store: postgres(DATABASE_URL), broker });
await bus.transaction(async ({ db }) => {
  await db.query(TABLES);
  await db.query("insert into stock values ('lamp', 10) on conflict (item) do update set units = 10");
});

const ORDERS = [
  { name: 'good', item: 'lamp', address: 'Main Street 1', card: 'valid' },
  { name: 'declined', item: 'lamp', address: 'Main Street 2', card: 'expired' },
  { name: 'unpaid', item: 'lamp', address: 'Main Street 3' },
  { name: 'nowhere', item: 'lamp', address: '', card: 'valid' },
  { name: 'rare', item: 'piano', address: 'Main Street 5', card: 'valid' },
];

// These stand in for other services. The example ends after an email for each order, a parcel and a refund.
let expected = ORDERS.length + 2;
await bus.serve('charges', ({ body }) => {
  if (body.card !== 'valid') throw new PermanentError('The card was declined.');
  return 'paid';
});
for (const destination of ['shipping', 'refunds', 'emails'] as const) {
  await bus.subscribe(destination, ({ body }, tx) =>
    tx.afterCommit(() => {
      console.log(`${destination}: ${Object.values(body).join(', ')}`);
      if (--expected === 0) return bus.close();
    }),
  );
}

await orderFlow(bus);

for (const { name, item, address, card } of ORDERS) {
  const order = `${name}-${Date.now()}`;
  const payWithinMs = card ? 900_000 : 1000;
  await bus.send('orders', { order, item, cents: 900, address, payWithinMs }, { type: 'placed', key: order });
  if (card) await bus.send('orders', { order, card }, { type: 'card', key: order });
}
