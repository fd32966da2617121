import amqp from 'amqplib';
import { Redis } from 'ioredis';
import { connect } from 'nats';
import pg from 'pg';

/** For each kind of server, `add` stores one durable item and resolves to how many there now are. */
export const add = {
  async redis(url) {
    const client = new Redis(url, { retryStrategy: () => null }).on('error', () => {});
    return client.incr('items').finally(() => client.disconnect());
  },
  async nats(url) {
    const connection = await connect({ servers: url, reconnect: false });
    await (await connection.jetstreamManager()).streams.add({ name: 'items', subjects: ['items'] });
    const { seq } = await connection.jetstream().publish('items');
    await connection.close();
    return seq;
  },
  async postgres(url) {
    const client = new pg.Client(url);
    await client.connect();
    await client.query('create table if not exists items (); insert into items default values');
    const { rowCount } = await client.query('select from items');
    await client.end();
    return rowCount;
  },
  async rabbitmq(url) {
    const connection = await amqp.connect(url);
    try {
      const channel = await connection.createConfirmChannel();
      const { messageCount } = await channel.assertQueue('items');
      channel.sendToQueue('items', Buffer.from('item'), { persistent: true });
      await channel.waitForConfirms();
      return messageCount + 1;
    } finally {
      await connection.close();
    }
  },
};
