import { connect as connectAmqp } from 'amqplib';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { AckPolicy, connect as connectNats, headers as natsHeaders } from 'nats';
import type { Scene } from './scene.ts';
import { queueTypeOf } from './wiring.ts';

export interface Seen {
  /** As it is on the wire. BullMQ has only parsed data, so a JSON body is written out again. */
  readonly text: string;
  readonly id: string;
  readonly type: string | undefined;
  readonly headers: Record<string, string>;
}

/** A queue as a team without txwire uses it, through the broker's bare client. */
export interface PlainQueue {
  create(): Promise<unknown>;
  destroy(): Promise<unknown>;
  purge(): Promise<unknown>;
  publish(body: unknown, options?: { id?: string; headers?: Record<string, string> }): Promise<unknown>;
  consume(onMessage: (seen: Seen) => void): Promise<unknown>;
}

async function amqpQueue(scene: Scene, name: string): Promise<PlainQueue> {
  const connection = await connectAmqp(scene.place.url);
  scene.defer(() => connection.close());
  const channel = await connection.createConfirmChannel();
  return {
    create: () => channel.assertQueue(name, { arguments: { 'x-queue-type': queueTypeOf(scene.kind) } }),
    destroy: () => channel.deleteQueue(name),
    purge: () => channel.purgeQueue(name),
    publish(body, { id, headers } = {}) {
      channel.sendToQueue(name, Buffer.from(JSON.stringify(body)), { messageId: id, headers, persistent: true });
      return channel.waitForConfirms();
    },
    consume: (onMessage) =>
      channel.consume(name, (message) => {
        const { messageId: id, type, headers } = message.properties;
        onMessage({ text: message.content.toString(), id, type, headers });
        channel.ack(message);
      }),
  };
}

async function redisStream(scene: Scene, name: string): Promise<PlainQueue> {
  const client = new Redis(scene.place.url);
  scene.defer(() => client.disconnect());
  async function read(onMessage: (seen: Seen) => void, after = '0'): Promise<never> {
    for (;;) {
      const [[, entries]] = await client.xread('BLOCK', 0, 'STREAMS', name, after);
      for (const [entryId, list] of entries) {
        const pairs = list.flatMap((field, index) => (index % 2 ? [] : [[field, list[index + 1]]]));
        const { body: text, 'txwire-id': id, type, ...headers } = Object.fromEntries(pairs);
        onMessage({ text, id, type, headers });
        after = entryId;
      }
    }
  }
  return {
    create: () => client.xgroup('CREATE', name, 'plain', '$', 'MKSTREAM'),
    destroy: () => client.del(name),
    purge: () => client.xtrim(name, 'MAXLEN', 0),
    publish: (body, { id, headers } = {}) =>
      client.xadd(
        name,
        '*',
        'body',
        JSON.stringify(body),
        ...Object.entries({ ...headers, ...(id && { 'txwire-id': id }) }).flat(),
      ),
    // The loop ends with the connection.
    consume: async (onMessage) => void read(onMessage).catch(() => {}),
  };
}

async function natsStream(scene: Scene, name: string): Promise<PlainQueue> {
  const connection = await connectNats({ servers: scene.place.url });
  scene.defer(() => connection.close());
  const [manager, client] = [await connection.jetstreamManager(), connection.jetstream()];
  return {
    // JetStream's own deduplication would hide a repeat from txwire.
    create: () => manager.streams.add({ name, subjects: [name], duplicate_window: 100e6 }),
    destroy: () => manager.streams.delete(name),
    purge: () => manager.streams.purge(name),
    publish(body, { id, headers: given = {} } = {}) {
      const headers = natsHeaders();
      for (const [header, value] of Object.entries(given)) headers.set(header, value);
      return client.publish(name, JSON.stringify(body), { msgID: id, headers });
    },
    async consume(onMessage) {
      await manager.consumers.add(name, { durable_name: 'plain', ack_policy: AckPolicy.Explicit });
      const messages = await (await client.consumers.get(name, 'plain')).consume({
        callback(message) {
          const headers = Object.fromEntries([...message.headers].map(([header, [value]]) => [header, value]));
          onMessage({
            text: message.string(),
            id: decodeURIComponent(headers['Txwire-Id']),
            type: headers['Txwire-Type'],
            headers,
          });
          message.ack();
        },
      });
      scene.defer(() => messages.stop());
    },
  };
}

async function bullQueue(scene: Scene, name: string): Promise<PlainQueue> {
  const connection = new Redis(scene.place.url, { maxRetriesPerRequest: null });
  scene.defer(() => connection.disconnect());
  let queue: Queue;
  return {
    create() {
      const opened = new Queue(name, { connection });
      scene.defer(() => opened.close());
      queue = opened;
      return opened.waitUntilReady();
    },
    destroy: () => queue.obliterate({ force: true }),
    purge: () => queue.drain(),
    publish: (body) => queue.add('job', body),
    async consume(onMessage) {
      const worker = new Worker(
        name,
        async ({ data, name: type, opts: { txwire } }) =>
          onMessage({
            text: txwire.encoding ? data : JSON.stringify(data),
            id: txwire.id,
            type,
            headers: txwire.headers,
          }),
        { connection },
      );
      scene.defer(() => worker.close());
    },
  };
}

const OPENERS = { rabbitmq: amqpQueue, quorum: amqpQueue, redis: redisStream, nats: natsStream, bullmq: bullQueue };

/** Creates the queue, as it would exist before txwire came. */
export async function plainQueue(scene: Scene, name = scene.to): Promise<PlainQueue> {
  const queue = await OPENERS[scene.kind](scene, name);
  await queue.create();
  return queue;
}

/** A list that grows with all that a plain consumer of a new queue gets. */
export async function plainConsumer(scene: Scene, name = scene.to): Promise<Seen[]> {
  const seen: Seen[] = [];
  await (await plainQueue(scene, name)).consume((message) => seen.push(message));
  return seen;
}
