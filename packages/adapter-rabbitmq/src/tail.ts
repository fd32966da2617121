import type { WireMessage } from '@txwire/core/adapter';
import type { Channel } from 'amqplib';
import { closeChannel } from './connection.ts';
import { IncomingMessage } from './message.ts';
import { declareExchange, EXCHANGE } from './topology.ts';

/** A slow tail misses messages rather than fill the server. */
const TEMPORARY_QUEUE = { durable: false, exclusive: true, autoDelete: true, maxLength: 10_000 };

/** Shows copies of a destination's messages through a temporary queue. Resolves to the function that ends it. */
export async function watch(
  channel: Channel,
  destination: string,
  onMessage: (message: WireMessage) => void,
): Promise<() => Promise<void>> {
  await declareExchange(channel);
  const { queue } = await channel.assertQueue('', TEMPORARY_QUEUE);
  await channel.consume(queue, (raw) => raw && onMessage(new IncomingMessage(raw, false)), { noAck: true });
  await channel.bindQueue(queue, EXCHANGE, destination);
  return async () => {
    // The server nacks a publish that meets a queue while it is being deleted.
    await channel.unbindQueue(queue, EXCHANGE, destination);
    await closeChannel(channel);
  };
}
