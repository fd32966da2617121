import { type ChannelModel, connect } from 'amqplib';
import type { Settings } from './options.ts';

/** The server's default leaves a dead peer unnoticed for two minutes. */
const HEARTBEAT_SECONDS = 10;

/** The server's default. amqplib before 0.10.7 asks for 4,096, which RabbitMQ refuses from 4.1. */
export const USUAL_FRAME_BYTES = 131_072;

/** Opens one connection. The signal aborts once that connection is no longer wanted, and destroys its socket. */
export type Dial = (signal: AbortSignal) => Promise<ChannelModel>;

export function dialUrl(source: string, label: string, { socket }: Settings): Dial {
  const url = new URL(source);
  if (!url.searchParams.has('heartbeat')) url.searchParams.set('heartbeat', String(HEARTBEAT_SECONDS));
  if (!url.searchParams.has('frameMax')) url.searchParams.set('frameMax', String(USUAL_FRAME_BYTES));
  return (signal) => {
    const options = { noDelay: true, clientProperties: { connection_name: label }, ...socket, signal };
    return connect(url.href, options);
  };
}
