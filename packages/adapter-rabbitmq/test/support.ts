import { type ChannelModel, connect } from 'amqplib';
import { afterTest } from './link-kit.ts';

export * from './link-kit.ts';

export async function bareConnection(url: string): Promise<ChannelModel> {
  const connection = await connect(url, { noDelay: true });
  connection.on('error', () => {});
  afterTest(() => connection.close().catch(() => {}));
  return connection;
}
