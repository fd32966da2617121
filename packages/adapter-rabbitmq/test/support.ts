import { type ChannelModel, connect } from 'amqplib';
import { afterTest } from '../../testing/test/adapter-kit/index.ts';

export * from '../../testing/test/adapter-kit/index.ts';

export async function bareConnection(url: string): Promise<ChannelModel> {
  const connection = await connect(`${url}?frameMax=131072`, { noDelay: true });
  connection.on('error', () => {});
  afterTest(() => connection.close().catch(() => {}));
  return connection;
}
