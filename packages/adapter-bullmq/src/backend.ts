import { type RedisClient, UPKEEPS_PER_CLAIM } from '@txwire/adapter-redis/shared';
import { QueueKeys, RedisConnection, RedisQueueBackend, type WorkerOptions } from 'bullmq';
import type { Settings } from './options.ts';

const connections = new WeakMap<RedisClient, RedisConnection>();
const backends = new WeakMap<RedisClient, Map<string, RedisQueueBackend>>();

/**
 * BullMQ's own operations on one queue. This is the layer beneath Queue and Worker: it runs the same scripts, but lets
 * many jobs share a round trip, many queues share a connection, and `job.data` travel as the text that it already is.
 */
export function backendOf(client: RedisClient, queue: string, settings: Settings): RedisQueueBackend {
  const known = backends.get(client) ?? new Map<string, RedisQueueBackend>();
  backends.set(client, known);
  const backend = known.get(queue) ?? createBackend(client, queue, settings);
  known.set(queue, backend);
  return backend;
}

function createBackend(client: RedisClient, queue: string, settings: Settings): RedisQueueBackend {
  const { prefix, claimAfterMs, keepCompleted } = settings;
  const keys = new QueueKeys(prefix);
  const options: WorkerOptions = {
    connection: client,
    prefix,
    lockDuration: claimAfterMs,
    // A check is skipped if there was one within this time, so it must be shorter than the time between upkeeps.
    stalledInterval: Math.ceil((0.8 * claimAfterMs) / UPKEEPS_PER_CLAIM),
    // Core counts attempts, and knows which message killed the process. A stall only means "deliver it again".
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    removeOnComplete: { count: keepCompleted },
  };
  const toKey = (name: string) => keys.toKey(queue, name);
  return new RedisQueueBackend(connectionOf(client), queue, keys.getKeys(queue), toKey, options, undefined, false);
}

function connectionOf(client: RedisClient): RedisConnection {
  let connection = connections.get(client);
  if (!connection) {
    connection = new RedisConnection(client, { shared: true, blocking: false, skipVersionCheck: true });
    // It repeats the client's errors, which the link reports already.
    connection.on('error', () => {});
    connections.set(client, connection);
  }
  return connection;
}
