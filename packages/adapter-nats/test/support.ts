import { type ConnectionOptions, connect, type NatsConnection } from 'nats';
import { afterTest } from '../../testing/test/adapter-kit/index.ts';

export * from '../../testing/test/adapter-kit/index.ts';

export async function bareConnection(servers: string | string[], options?: ConnectionOptions): Promise<NatsConnection> {
  const client = await connect({ servers, ...options });
  afterTest(() => client.close());
  return client;
}
