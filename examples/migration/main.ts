import { nats } from '@txwire/adapter-nats';
import { rabbitmq } from '@txwire/adapter-rabbitmq';
import { txwire } from '@txwire/core';
import { sqlite } from '@txwire/store-sqlite';
import { settled } from '@txwire/testing';

const brokers = {
  old: rabbitmq(process.env.AMQP_URL ?? 'amqp://localhost'),
  next: nats(process.env.NATS_URL ?? 'nats://localhost'),
};

// Each step is one deployment. Billing listens on both brokers until the shop has left the old one.
const steps = [
  { sendVia: ['old'], receiveVia: ['old'] },
  { sendVia: ['old'], receiveVia: ['old', 'next'] },
  { sendVia: ['old', 'next'], receiveVia: ['old', 'next'] },
  { sendVia: ['next'], receiveVia: ['old', 'next'] },
  { sendVia: ['next'], receiveVia: ['next'] },
];

for (const { sendVia, receiveVia } of steps) {
  const deploy = (name: string) =>
    txwire({ name, store: sqlite(`${name}.db`), brokers, destinations: { invoices: { sendVia, receiveVia } } });
  await using shop = await deploy('shop');
  await using billing = await deploy('billing');

  await billing.transaction((tx) => tx.db.exec('create table if not exists invoices (cents integer)'));
  await billing.subscribe('invoices', ({ body }, tx) => {
    tx.db.prepare('insert into invoices values (?)').run(body.cents);
  });

  for (let order = 0; order < 20; order++) await shop.send('invoices', { cents: 900 });
  // In production, `txwire status` shows when a path has drained.
  await settled(shop, billing);

  const billed = await billing.transaction((tx) => tx.db.prepare('select count(*) from invoices').pluck().get());
  console.log(`send via ${sendVia.join(' and ')}, receive via ${receiveVia.join(' and ')}: ${billed} billed`);
}
