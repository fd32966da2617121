import { type ChannelModel, connect } from 'amqplib';
import { USUAL_FRAME_BYTES } from './frames.ts';
import type { ConnectFunction, Settings, Source } from './options.ts';

/** The server's default leaves a dead peer unnoticed for two minutes. */
const HEARTBEAT_SECONDS = 10;
const SERVER_HEARTBEAT_SECONDS = 60;
/** The server looks once in each heartbeat, and gives up when it has twice found nothing new. */
const HEARTBEATS_TO_NOTICE = 3;

/** Opens one connection. The signal aborts once that connection is no longer wanted, and destroys its socket. */
export type Dial = (signal: AbortSignal) => Promise<ChannelModel>;

export function dialFunction(source: ConnectFunction): Dial {
  return async (signal) => (await source({ noDelay: true, signal })) as ChannelModel;
}

export function dialUrl(source: URL, label: string, { socket }: Settings): Dial {
  const url = new URL(source);
  if (!url.searchParams.has('heartbeat')) url.searchParams.set('heartbeat', String(HEARTBEAT_SECONDS));
  // A smaller size limits only what txwire sends. amqplib 0.10 would drop the connection on receiving a larger frame.
  url.searchParams.set('frameMax', String(Math.max(frameBytesOf(url), USUAL_FRAME_BYTES)));
  return (signal) => {
    const options = { noDelay: true, clientProperties: { connection_name: label }, ...socket, signal };
    return connect(url.href, options);
  };
}

/** The longest that the server keeps a silent connection. Only a URL shows its heartbeat. */
export function silenceLimitMs(source: Source): number {
  const heartbeatOf = (url: URL) =>
    Number(url.searchParams.get('heartbeat') ?? HEARTBEAT_SECONDS) || SERVER_HEARTBEAT_SECONDS;
  const seconds = Array.isArray(source) ? Math.max(...source.map(heartbeatOf)) : SERVER_HEARTBEAT_SECONDS;
  return HEARTBEATS_TO_NOTICE * seconds * 1000;
}

export function frameBytesOf(url: URL): number {
  return Number(url.searchParams.get('frameMax')) || USUAL_FRAME_BYTES;
}
