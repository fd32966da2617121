import { type ConnectionOptions, connect, type NatsConnection } from 'nats';
import { afterTest } from '../../adapter-rabbitmq/test/link-kit.ts';

export * from '../../adapter-rabbitmq/test/link-kit.ts';

export async function bareConnection(servers: string | string[], options?: ConnectionOptions): Promise<NatsConnection> {
  const client = await connect({ servers, ...options });
  afterTest(() => client.close());
  return client;
}
