import type { Broker } from '@txwire/core/adapter';
import { type RedisSource, templateOf } from '../connection.ts';
import { StreamsLink } from './link.ts';
import { type RedisBrokerOptions, readOptions } from './options.ts';

/**
 * Redis Streams, on Redis 7.0 or later: a destination is the stream of that name. Given the app's own client or
 * cluster, txwire opens its own connections with the same settings, and never uses or closes that client.
 */
export function redis(urlOrClient: RedisSource, options: RedisBrokerOptions = {}): Broker {
  const template = templateOf(urlOrClient, 'redis');
  const settings = readOptions(options);
  return { system: 'redis', open: (context) => new StreamsLink(template, settings, context) };
}
