import { BLOCK_MS, type RedisClient } from '@txwire/adapter-redis/shared';
import type { WireMessage } from '@txwire/core/adapter';
import { Job } from 'bullmq';
import { TakenJob } from './job.ts';
import { ADDED_SINCE } from './scripts.ts';

type Added = [id: string, name: string, data: string, opts: string, timestamp: string];

/** Follows a queue's events, and reads each new job without taking it. */
export class QueueTail {
  readonly #keyPrefix: string;
  #cursor: string | undefined;

  constructor(keyPrefix: string) {
    this.#keyPrefix = keyPrefix;
  }

  async next(client: RedisClient): Promise<WireMessage[]> {
    const events = `${this.#keyPrefix}events`;
    this.#cursor ??= (await client.xrevrange(events, '+', '-', 'COUNT', 1))[0]?.[0] ?? '0-0';
    // Sent together, so that Redis runs the script the moment the wait ends, before a consumer can remove the job.
    const [, reply] = await Promise.all([
      client.xread('COUNT', 1, 'BLOCK', BLOCK_MS, 'STREAMS', events, this.#cursor),
      client.eval(ADDED_SINCE, 1, this.#keyPrefix, this.#cursor),
    ]);
    const [cursor, jobs] = reply as [string, Added[]];
    this.#cursor = cursor;
    return jobs.map(([id, name, data, opts, timestamp]) => {
      const job = { name, data, opts: Job.optsFromJSON(opts), timestamp: Number(timestamp) };
      return new TakenJob(id, { ...job, attemptsStarted: 0, attemptsMade: 0 }).message;
    });
  }
}
