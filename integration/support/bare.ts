import { connect as connectAmqp } from 'amqplib';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { connect as connectNats, headers as natsHeaders } from 'nats';
import { eventually, type Scene } from './scene.ts';

/** A new message that a service makes from one that it read, copying all of its headers. */
export interface Copy {
  /** Default: the same bytes. */
  readonly body?: unknown;
  /** Default: whatever the broker's client leaves there. `null` sets none. */
  readonly id?: string | null;
}

const jsonOr = (body: unknown, same) => (body === undefined ? same : Buffer.from(JSON.stringify(body)));

async function rabbitmq(scene: Scene) {
  const connection = await connectAmqp(scene.place.url);
  scene.defer(() => connection.close());
  const channel = await connection.createConfirmChannel();
  const put = async (name, { content, properties }) => {
    await channel.assertQueue(name, { arguments: { 'x-queue-type': 'classic' } });
    channel.sendToQueue(name, content, properties);
    await channel.waitForConfirms();
  };
  return {
    put,
    async take(name, count) {
      await channel.assertQueue(name, { arguments: { 'x-queue-type': 'classic' } });
      const taken = [];
      while (taken.length < count) taken.push(await eventually(() => channel.get(name, { noAck: true })));
      return taken;
    },
    copy: (name, { content, properties }, { body, id = properties.messageId }: Copy) =>
      put(name, { content: jsonOr(body, content), properties: { ...properties, messageId: id ?? undefined } }),
  };
}

/** A message is a list of names and values. */
async function redis(scene: Scene) {
  const client = new Redis(scene.place.url);
  scene.defer(() => client.disconnect());
  const put = (name, pairs) => client.xadd(name, '*', ...pairs.flat());
  return {
    put,
    async take(name, count) {
      await eventually(async () => (await client.xlen(name)) >= count);
      const entries = await client.xrangeBuffer(name, '-', '+');
      return entries.map(([, list]) => list.flatMap((field, index) => (index % 2 ? [] : [[field, list[index + 1]]])));
    },
    copy(name, pairs, { body, id }: Copy) {
      const changed = { body: jsonOr(body, undefined), 'txwire-id': id };
      const kept = pairs.filter(([field]) => changed[field] !== null);
      return put(
        name,
        kept.map(([field, value]) => [field, changed[field] ?? value]),
      );
    },
  };
}

/** A message has `data`, and a list of values for each of its `headers`. */
async function nats(scene: Scene) {
  const connection = await connectNats({ servers: scene.place.url });
  scene.defer(() => connection.close());
  const manager = await connection.jetstreamManager();
  // JetStream's own deduplication would hide a repeat from txwire.
  const streamOf = (name) =>
    manager.streams.find(name).catch(async () => {
      await manager.streams.add({ name, subjects: [name], duplicate_window: 100e6 });
      return name;
    });
  async function put(name, { data, headers: given }) {
    await streamOf(name);
    const headers = natsHeaders();
    for (const [header, values] of Object.entries(given))
      for (const value of [values].flat()) headers.append(header, value);
    await eventually(async () => !(await connection.jetstream().publish(name, data, { headers })).duplicate);
  }
  return {
    put,
    create: streamOf,
    async take(name, count) {
      const stream = await streamOf(name);
      await eventually(async () => (await manager.streams.info(stream)).state.messages >= count);
      const read = async (_, index) => {
        const { data, header } = await manager.streams.getMessage(stream, { seq: index + 1 });
        return { data: Buffer.from(data), headers: Object.fromEntries(header) };
      };
      return Promise.all(Array.from({ length: count }, read));
    },
    copy(name, { data, headers }, { body, id = headers['Nats-Msg-Id'] }: Copy) {
      const { 'Nats-Msg-Id': _, ...rest } = headers;
      return put(name, { data: jsonOr(body, data), headers: { ...rest, ...(id && { 'Nats-Msg-Id': id }) } });
    },
  };
}

/** A message has a job's `name` and `opts`, and its data as `text`. */
async function bullmq(scene: Scene) {
  const connection = new Redis(scene.place.url, { maxRetriesPerRequest: null });
  scene.defer(() => connection.disconnect());
  const queues = new Map();
  function queueOf(name) {
    if (!queues.has(name)) {
      const queue = new Queue(name, { connection });
      scene.defer(() => queue.close());
      queues.set(name, queue);
    }
    return queues.get(name);
  }
  return {
    /** Only while nothing consumes, since the data is written over as another language would have written it. */
    async put(name, { text, opts, name: type = 'job' }) {
      const { id } = await queueOf(name).add(type, {}, opts);
      await connection.hset(`bull:${name}:${id}`, 'data', text);
    },
    async take(name, count) {
      const waiting = () => queueOf(name).getJobs(['wait', 'prioritized'], 0, -1, true);
      await eventually(async () => (await waiting()).length >= count);
      const read = async ({ id, name: type, opts }) => ({
        id,
        name: type,
        opts,
        text: await connection.hget(`bull:${name}:${id}`, 'data'),
      });
      return Promise.all((await waiting()).map(read));
    },
    async copy(name, job, { body = JSON.parse(job.text), id = job.id }: Copy) {
      const queue = queueOf(name);
      // BullMQ ignores a job whose id is in use.
      if (id) await eventually(async () => !(await queue.getJob(id)));
      await queue.add(job.name, body, { ...job.opts, jobId: id ?? undefined });
    },
  };
}

/** The scene's broker through its bare client, with each message in that client's own terms. */
export function bareClient(scene: Scene) {
  return { rabbitmq, redis, nats, bullmq }[scene.kind](scene);
}
