import { brokerConformance } from '@txwire/testing';
import { connect } from 'nats';
import { nats } from '../src/index.ts';

async function deleteDestination(url: string, destination: string): Promise<void> {
  const client = await connect({ servers: url });
  const { streams } = await client.jetstreamManager();
  await streams.delete(await streams.find(destination));
  await client.close();
}

describe('nats', () => {
  const broker = (url: string) => nats(url, { ackWaitMs: 2000 });
  brokerConformance({ describe, it, server: 'nats', broker, fanOut: broker, deleteDestination, brokerIds: true });
});
