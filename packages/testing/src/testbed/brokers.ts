import { memoryBroker } from '@txwire/core';
import type { Broker } from '@txwire/core/adapter';
import { loadPeer } from '../servers/peers.ts';
import type { Server } from '../servers/types.ts';
import { uniqueName } from '../unique-name.ts';
import { commonServer, type Ground, privateServer, withPath } from './ground.ts';

export type BrokerKind = 'memory' | 'rabbitmq' | 'redis' | 'nats' | 'bullmq';

export interface BrokerPlace {
  readonly broker: Broker;
  readonly url?: string;
  readonly server?: Server;
}

type Adapter = (url: string, options: object) => Broker;

async function onPrivateServer(kind: Server['kind'], adapter: Adapter, ground: Ground, options: object) {
  const server = await privateServer(kind, ground);
  return { broker: adapter(server.url, options), url: server.url, server };
}

// Redis and NATS start in a moment, and have no virtual hosts, so they are never shared.
export const brokers: Record<BrokerKind, (ground: Ground, options: object) => Promise<BrokerPlace>> = {
  async memory(_ground, options) {
    return { broker: memoryBroker(options) };
  },

  async rabbitmq(ground, options) {
    const { rabbitmq } = await loadPeer<typeof import('@txwire/adapter-rabbitmq')>(
      '@txwire/adapter-rabbitmq',
      'amqplib',
    );
    if (!ground.shared) return onPrivateServer('rabbitmq', rabbitmq, ground, options);
    const server = await commonServer('rabbitmq', ground);
    const vhost = uniqueName('testbed');
    await server.ctl(['add_vhost', vhost]);
    ground.defer(() => server.ctl(['delete_vhost', vhost]));
    await server.ctl(['set_permissions', '-p', vhost, 'guest', '.*', '.*', '.*']);
    const url = withPath(server.url, vhost);
    return { broker: rabbitmq(url, options), url };
  },

  async redis(ground, options) {
    const { redis } = await loadPeer<typeof import('@txwire/adapter-redis')>('@txwire/adapter-redis', 'ioredis');
    return onPrivateServer('redis', redis, ground, options);
  },

  async nats(ground, options) {
    const { nats } = await loadPeer<typeof import('@txwire/adapter-nats')>('@txwire/adapter-nats', 'nats');
    return onPrivateServer('nats', nats, ground, options);
  },

  async bullmq(ground, options) {
    const { bullmq } = await loadPeer<typeof import('@txwire/adapter-bullmq')>(
      '@txwire/adapter-bullmq',
      'bullmq ioredis',
    );
    return onPrivateServer('redis', bullmq, ground, options);
  },
};
