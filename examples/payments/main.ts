import type { AddressInfo } from 'node:net';
import { rabbitmq } from '@txwire/adapter-rabbitmq';
import { memoryBroker, txwire } from '@txwire/core';
import { sqlite } from '@txwire/store-sqlite';
import { serveCharges } from './processor.ts';
import { Provider } from './provider.ts';
import { openShop } from './shop.ts';

const { AMQP_URL, PORT = '3000' } = process.env;
const broker = AMQP_URL ? rabbitmq(AMQP_URL) : memoryBroker();

// Two services with a store each. They share a process only to be easy to start.
const shop = await txwire({ name: 'shop', store: sqlite(':memory:'), broker });
const processor = await txwire({ name: 'processor', store: sqlite(':memory:'), broker });

await serveCharges(processor, new Provider());
const server = (await openShop(shop)).listen(Number(PORT), '127.0.0.1', (error) => {
  if (error) throw error;
  console.log(`shop: listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});

for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => server.close(() => Promise.all([shop.close(), processor.close()])));
