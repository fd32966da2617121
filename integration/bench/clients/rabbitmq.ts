import { connect } from 'amqplib';
import type { Run } from '../run.ts';
import { ACK_EVERY, BARE_PREFETCH, type Client, PREFETCH } from './client.ts';

export async function open(run: Run): Promise<Client> {
  const queue = run.job.name;
  const connection = await connect(run.url(), { noDelay: true });
  run.defer(() => connection.close());
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue(queue, { durable: true, arguments: { 'x-queue-type': 'classic' } });

  return {
    async publish(messages) {
      for (const { id, json } of messages) {
        channel.sendToQueue(queue, Buffer.from(json), { persistent: true, messageId: id || undefined });
      }
      await channel.waitForConfirms();
    },
    async consume(handle) {
      await channel.prefetch(PREFETCH);
      await channel.consume(queue, async (message) => {
        if (!message) return;
        await handle({ id: message.properties.messageId, json: message.content.toString() });
        channel.ack(message);
      });
    },
    async consumeBare(handle) {
      await channel.prefetch(BARE_PREFETCH);
      await channel.consume(queue, (message) => {
        if (!message) return;
        handle(message.content.toString());
        if (message.fields.deliveryTag % ACK_EVERY === 0) channel.ack(message, true);
      });
    },
  };
}
