import { BLOCK_MS, type RedisClient } from '@txwire/adapter-redis/shared';
import type { WireMessage } from '@txwire/core/adapter';
import { raw2NextJobData } from 'bullmq';
import { TakenJob } from './job.ts';

/** KEYS: the queue's events. ARGV: its key prefix, and a cursor. Returns the next cursor, and the jobs added since. */
const ADDED_SINCE = `
local cursor, jobs = ARGV[2], {}
for _, event in ipairs(redis.call('XRANGE', KEYS[1], '(' .. cursor, '+', 'COUNT', 2000)) do
  cursor = event[1]
  if event[2][2] == 'added' then
    local id = event[2][4]
    local job = redis.call('HGETALL', ARGV[1] .. id)
    if #job > 0 then jobs[#jobs + 1] = { job, id } end
  end
end
return { cursor, jobs }`;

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
      client.eval(ADDED_SINCE, 1, events, this.#keyPrefix, this.#cursor),
    ]);
    const [cursor, jobs] = reply as [string, unknown[][]];
    this.#cursor = cursor;
    return jobs.map(raw2NextJobData).map(([job, id]) => new TakenJob(id, job).message);
  }
}
