import type { Bus, Handler, Message } from '@txwire/core';
import { PREFETCH } from '../clients/client.ts';
import type { Run } from '../run.ts';
import type { Body, BrokerName } from '../trial.ts';

type Wrapper = (run: Run, bus: Bus, name: string, handler: Handler<Message<Body>>) => Promise<void>;

/** A consumer that an app already runs with the broker's own client, around txwire's wrapper. */
export const wrappers: Record<BrokerName, Wrapper> = {
  async rabbitmq(run, bus, name, handler) {
    const [{ connect }, { wrapConsume }] = await Promise.all([import('amqplib'), import('@txwire/adapter-rabbitmq')]);
    const connection = await connect(run.url(), { noDelay: true });
    const channel = await connection.createChannel();
    await channel.assertQueue(name, { durable: true, arguments: { 'x-queue-type': 'classic' } });
    await channel.prefetch(PREFETCH);
    const callback = await wrapConsume(bus, channel, name, handler);
    await channel.consume(name, callback);
    run.defer(() => callback.close().then(() => connection.close()));
  },

  async redis(run, bus, name, handler) {
    const [{ Redis }, { wrapEntries }] = await Promise.all([import('ioredis'), import('@txwire/adapter-redis')]);
    const redis = new Redis(run.url());
    await redis.xgroup('CREATE', name, 'app', '0', 'MKSTREAM');
    const handle = await wrapEntries(bus, name, handler);
    run.defer(() => redis.quit());
    run.repeat(async () => {
      const ids = await handle(
        await redis.xreadgroup('GROUP', 'app', 'a', 'COUNT', PREFETCH, 'BLOCK', 200, 'STREAMS', name, '>'),
      );
      if (ids.length > 0) await redis.xack(name, 'app', ...ids);
    });
  },

  async nats(run, bus, name, handler) {
    const [{ AckPolicy, connect }, { wrapMessages }] = await Promise.all([
      import('nats'),
      import('@txwire/adapter-nats'),
    ]);
    const connection = await connect({ servers: run.url() });
    const manager = await connection.jetstreamManager();
    await manager.streams.add({ name, subjects: [name] });
    await manager.consumers.add(name, {
      durable_name: 'app',
      ack_policy: AckPolicy.Explicit,
      max_ack_pending: PREFETCH,
    });
    const callback = await wrapMessages(bus, name, handler);
    await (await connection.jetstream().consumers.get(name, 'app')).consume({ max_messages: PREFETCH, callback });
    run.defer(() => callback.close().then(() => connection.close()));
  },

  async bullmq(run, bus, name, handler) {
    const [{ Worker }, { wrapProcessor }] = await Promise.all([import('bullmq'), import('@txwire/adapter-bullmq')]);
    const processor = await wrapProcessor(bus, name, handler);
    const worker = new Worker(name, processor, { connection: { url: run.url() }, concurrency: PREFETCH });
    await worker.waitUntilReady();
    run.defer(() => worker.close());
  },
};
