// What is done to a broker with its bare client: declaring what routes need, and destroying messages.
import type { RabbitServer } from '@txwire/testing';
import { type Channel, connect as connectAmqp } from 'amqplib';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { AckPolicy, nanos } from 'nats';
import { TAKEOVER_MS } from '../support/fleet/service.ts';
import type { Route } from '../support/fleet/workload.ts';
import { withJetStream } from './nats-cluster.ts';
import type { Site } from './site.ts';
import { BINDINGS } from './workloads/topics.ts';

/** Makes the exchanges, queues, streams and durables of the routes that are mapped onto this broker. */
export async function declare(site: Site, routes: readonly Route[]): Promise<void> {
  const names = routes
    .filter(({ mapping, via }) => mapping && via[0] === site.name)
    .map(({ destination }) => destination);
  if (names.length > 0) await DECLARERS[site.name](site, names);
}

/** Empties every queue, and leaves it in place. */
export function purge(site: Site): Promise<unknown> {
  return PURGERS[site.name](site);
}

/** Brings the broker back with no data. As with a broker that loads its definitions at boot, no client sees it undeclared. */
export async function wipe(site: Site, routes: readonly Route[]): Promise<void> {
  for (const proxy of site.proxies()) proxy.cut();
  await Promise.all(site.servers.map((server) => server.kill()));
  await Promise.all(site.servers.map((server) => server.restart({ wipe: true })));
  await declare(site, routes);
  for (const proxy of site.proxies()) proxy.restore();
}

const DECLARERS = {
  async rabbitmq(site: Site, names: readonly string[]) {
    await withChannel(site, async (channel) => {
      for (const exchange of names) {
        await channel.assertExchange(exchange, 'topic');
        for (const [reader, pattern] of Object.entries(BINDINGS)) {
          await channel.assertQueue(`${exchange}-${reader}`);
          await channel.bindQueue(`${exchange}-${reader}`, exchange, pattern);
        }
      }
    });
    await (site.servers[0] as RabbitServer).syncDeclarations();
  },

  nats: ({ servers }: Site, names: readonly string[]) =>
    withJetStream(servers, async ({ streams, consumers }) => {
      for (const name of names) {
        await streams.add({ name, subjects: [`${name}.>`], num_replicas: servers.length });
        for (const [reader, pattern] of Object.entries(BINDINGS)) {
          await consumers.add(name, {
            durable_name: `${name}-${reader}`,
            filter_subject: `${name}.${pattern}`,
            ack_policy: AckPolicy.Explicit,
            ack_wait: nanos(TAKEOVER_MS),
            max_ack_pending: -1,
          });
        }
      }
    }),
};

const PURGERS = {
  async rabbitmq(site: Site) {
    const listing = await (site.servers[0] as RabbitServer).ctl([
      'list_queues',
      '--formatter=json',
      'name',
      'exclusive',
    ]);
    await withChannel(site, async (channel) => {
      for (const { name, exclusive } of JSON.parse(listing)) if (exclusive !== true) await channel.purgeQueue(name);
    });
  },

  nats: ({ servers }: Site) =>
    withJetStream(servers, async ({ streams }) => {
      for await (const name of streams.names()) await streams.purge(name);
    }),

  redis: (site: Site) =>
    withRedis(site, async (client) => {
      for await (const keys of client.scanStream({ type: 'stream' })) {
        for (const key of keys) await client.xtrim(key, 'MAXLEN', 0);
      }
    }),

  bullmq: (site: Site) =>
    withRedis(site, async (connection) => {
      for (const key of await connection.keys('bull:*:wait')) {
        const queue = new Queue(key.split(':')[1], { connection });
        await queue.drain().finally(() => queue.close());
      }
    }),
};

async function withChannel({ servers }: Site, work: (channel: Channel) => Promise<void>): Promise<void> {
  const connection = await connectAmqp(servers[0].url);
  // A refusal also rejects the call that caused it.
  const channel = (await connection.createChannel()).on('error', () => {});
  await work(channel).finally(() => connection.close());
}

async function withRedis({ servers }: Site, work: (client: Redis) => Promise<void>): Promise<void> {
  const client = new Redis(servers[0].url);
  await work(client).finally(() => client.disconnect());
}
