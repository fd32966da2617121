import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import type { Broker, ConsumeOptions, Delivery, Outgoing, TxwireError } from '@txwire/core/adapter';
import { freePort, startServer, tcpProxy, until } from '@txwire/testing';
import { Redis } from 'ioredis';
import { afterTest, cleanUp, hear, selfSigned } from '../../testing/test/adapter-kit/index.ts';

export { afterTest, cleanUp, hear };

export async function privateServer(config = '') {
  const server = await startServer('redis', { config });
  afterTest(server.stop);
  return server;
}

export async function proxyTo(url: string) {
  const proxy = await tcpProxy(url);
  afterTest(proxy.close);
  return proxy;
}

export function bareClient(url: string): Redis {
  const client = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => 20, disconnectTimeout: 0 });
  afterTest(() => client.disconnect());
  return client.on('error', () => {});
}

export function message(body: unknown, rest: Partial<Outgoing> = {}): Outgoing {
  const bytes = Buffer.from(JSON.stringify(body));
  return { id: randomUUID(), copyId: randomUUID(), body: bytes, contentType: 'application/json', headers: {}, ...rest };
}

export function open(broker: Broker) {
  const errors: TxwireError[] = [];
  const link = broker.open({ name: 'test', onError: (error) => errors.push(error as TxwireError), onConnect() {} });
  afterTest(() => link.close());

  async function send(destination: string, ...bodies: unknown[]): Promise<void> {
    const messages = bodies.map((body) => message(body));
    for (const result of await link.publish(destination, messages)) assert.deepEqual(result, { outcome: 'confirmed' });
  }

  async function listen(destination: string, options: Partial<ConsumeOptions> & { ack?: boolean } = {}) {
    const deliveries: Delivery[] = [];
    const onDelivery = (delivery: Delivery) => {
      deliveries.push(delivery);
      if (options.ack ?? true) delivery.ack();
    };
    const consumer = link.consume({
      destination,
      group: undefined,
      prefetch: 100,
      sole: false,
      onDelivery,
      ...options,
    });
    assert.equal(await consumer.ready, true, errors.at(-1));
    const bodies = () => deliveries.map((delivery) => JSON.parse(delivery.message.body.toString()));
    const received = async (count: number) => {
      await until(() => deliveries.length >= count, { what: () => `${count} deliveries, not ${deliveries.length}` });
      return bodies();
    };
    return { consumer, deliveries, bodies, received };
  }

  const drained = (destination: string, group?: string) =>
    until(async () => (await link.backlog(destination, group)) === 0);
  const losses = () => errors.filter((error) => error.code === 'BROKER_LOST_DATA');
  return { link, errors, losses, send, listen, drained };
}

async function statistic(client: Redis, section: string, pattern: RegExp): Promise<number> {
  return Number((await client.info(section)).match(pattern)?.[1] ?? 0);
}

export const blockedClients = (client: Redis) => statistic(client, 'clients', /blocked_clients:(\d+)/);

/** Resolves once the server has run `command` so many more times: a way to wait for upkeeps that change nothing. */
export async function afterMore(client: Redis, command: string, times: number): Promise<void> {
  const calls = () => statistic(client, 'commandstats', new RegExp(`cmdstat_${command}:calls=(\\d+)`));
  const before = await calls();
  await until(async () => (await calls()) >= before + times);
}

/** Two primaries with half of the slots each. The cluster bus needs real ports, so they run as processes. */
export async function startCluster() {
  const nodes = await Promise.all(
    [0, 8192].map(async (firstSlot) => {
      const busPort = await freePort();
      const config = `cluster-enabled yes\ncluster-port ${busPort}\ncluster-announce-ip 127.0.0.1`;
      const server = await startServer('redis', { backend: 'process', config });
      const admin = new Redis(server.url);
      await admin.call('cluster', 'addslotsrange', firstSlot, firstSlot + 8191);
      return { server, admin, busPort };
    }),
  );
  await nodes[0].admin.call('cluster', 'meet', '127.0.0.1', nodes[1].server.port, nodes[1].busPort);
  for (const { admin } of nodes) {
    await until(async () => (await admin.cluster('INFO')).includes('cluster_state:ok'));
    admin.disconnect();
  }
  const servers = nodes.map(({ server }) => server);
  return {
    servers,
    seeds: servers.map(({ port }) => ({ host: '127.0.0.1', port })),
    stop: () => Promise.all(servers.map((server) => server.stop())),
  };
}

/** A server that speaks only TLS, with a certificate that signs itself. */
export async function tlsServer(config: string) {
  const { key, cert: ca } = await selfSigned();
  const tls = 'port 0\ntls-port {port}\ntls-cert-file {dir}/cert.pem\ntls-key-file {dir}/key.pem\ntls-auth-clients no';
  const server = await startServer('redis', { config: `${tls}\n${config}`, files: { 'key.pem': key, 'cert.pem': ca } });
  afterTest(server.stop);
  return { port: server.port, ca };
}
