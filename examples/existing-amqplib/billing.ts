import { wrapConsume } from '@txwire/adapter-rabbitmq';
import { txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import amqp from 'amqplib';
import pg from 'pg';

// What the service already had.
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await pool.query('create table if not exists invoices (order_id text, cents integer)');
const connection = await amqp.connect(process.env.AMQP_URL ?? 'amqp://localhost');
const channel = await connection.createChannel();
await channel.assertQueue('billing');
await channel.prefetch(100);

// What is new. The handler used to query the pool, and then call channel.ack.
const bus = await txwire({ name: 'billing', store: postgres(pool) });
bus.on('duplicate', () => console.log('refused a duplicate'));
const onMessage = await wrapConsume(bus, channel, 'billing', async ({ body }, tx) => {
  await tx.db.query('insert into invoices values ($1, $2)', [body.order, body.cents]);
});

await channel.consume('billing', onMessage);
console.log('consuming billing');

async function stop(): Promise<void> {
  await bus.close();
  await connection.close();
  await pool.end();
}
process.once('SIGINT', stop).once('SIGTERM', stop);
