import { AckPolicy, connect, headers, type JsMsg, RetentionPolicy, StorageType } from 'nats';
import type { Run } from '../run.ts';
import { ACK_EVERY, BARE_PREFETCH, type Client, PREFETCH } from './client.ts';

export async function open(run: Run): Promise<Client> {
  const { name } = run.job;
  const connection = await connect({ servers: run.url(), noAsyncTraces: true });
  run.defer(() => connection.close());
  const manager = await connection.jetstreamManager();
  const jetstream = connection.jetstream({ timeout: 30_000 });
  await manager.streams.add({ name, subjects: [name], storage: StorageType.File, retention: RetentionPolicy.Limits });

  async function read(policy: AckPolicy, prefetch: number, callback: (message: JsMsg) => void): Promise<void> {
    await manager.consumers.add(name, { durable_name: 'bench', ack_policy: policy, max_ack_pending: prefetch });
    const consumer = await jetstream.consumers.get(name, 'bench');
    const messages = await consumer.consume({ max_messages: prefetch, callback });
    run.defer(() => messages.stop());
  }

  return {
    async publish(messages) {
      await Promise.all(
        messages.map(({ id, json }) => {
          if (!id) return jetstream.publish(name, json);
          const fields = headers();
          fields.set('id', id);
          return jetstream.publish(name, json, { headers: fields });
        }),
      );
    },
    consume: (handle) =>
      read(AckPolicy.Explicit, PREFETCH, async (message) => {
        await handle({ id: message.headers?.get('id') as string, json: message.string() });
        message.ack();
      }),
    consumeBare: (handle) =>
      read(AckPolicy.All, BARE_PREFETCH, (message) => {
        handle(message.string());
        if (message.seq % ACK_EVERY === 0) message.ack();
      }),
  };
}
