import { isCluster, keyPrefixOf, type RedisSource, templateOf } from '@txwire/adapter-redis/shared';
import { type Broker, TxwireError } from '@txwire/core/adapter';
import { BullmqLink } from './link.ts';
import { type BullmqOptions, readOptions } from './options.ts';
import { checkBullmq } from './worker.ts';

/**
 * BullMQ on Redis: a destination is the queue of that name. Given the app's own ioredis client or cluster, txwire
 * opens its own connections with the same settings, and never uses or closes that client.
 */
export function bullmq(urlOrClient: RedisSource, options: BullmqOptions = {}): Broker {
  checkBullmq();
  const template = templateOf(urlOrClient, 'bullmq');
  const settings = readOptions(options);
  if (keyPrefixOf(template)) {
    throw new TxwireError('INVALID_OPTION', 'bullmq: BullMQ cannot use a client with a keyPrefix; use "prefix"');
  }
  if (isCluster(template) && !/^[^{]*\{[^}]+\}/.test(settings.prefix)) {
    throw new TxwireError('INVALID_OPTION', 'bullmq: in a cluster, "prefix" must have a hash tag, such as "{bull}"');
  }
  return { system: 'bullmq', open: (context) => new BullmqLink(template, settings, context) };
}
