import type { RedisClient } from '@txwire/adapter-redis/shared';
import { Job, type JobJson, type JobsOptions, type MinimalQueue, type QueueBase, QueueGetters } from 'bullmq';
import { Loan } from './loan.ts';

/** Its data is JSON text, which is stored as it is. Parsing it to write it again would round large numbers. */
class TextJob extends Job<{ text: string; toJSON(): null }> {
  override asJSON(): JobJson {
    return { ...super.asJSON(), data: this.data.text };
  }
}

export async function addJob(queue: QueueBase, name: string, text: string, opts: JobsOptions): Promise<void> {
  await TextJob.create(queue as unknown as MinimalQueue, name, { text, toJSON: () => null }, opts);
}

const queuesByClient = new WeakMap<RedisClient, Map<string, QueueGetters>>();

/** A handle on a queue. It is no `Queue`, because opening one overwrites the settings that its owner chose. */
export function queueOf(client: RedisClient, prefix: string, name: string): QueueGetters {
  const known = queuesByClient.get(client) ?? new Map<string, QueueGetters>();
  queuesByClient.set(client, known);
  let queue = known.get(name);
  if (!queue) {
    const options = { connection: new Loan(client, `${prefix}:${name}:`).client, prefix, skipVersionCheck: true };
    queue = new QueueGetters(name, options);
    // Whoever adds a job gets the same error.
    queue.on('error', () => {});
    queue.waitUntilReady().catch(() => known.delete(name));
    known.set(name, queue);
  }
  return queue;
}
