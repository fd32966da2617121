import type { RedisClient } from '@txwire/adapter-redis/shared';
import { getNextMillis, type Job, type JobsOptions, type QueueBase, type RepeatOptions } from 'bullmq';
import { addJob } from './producer.ts';

type Repeat = RepeatOptions & { cron?: string; count?: number; offset?: number };

/** The id of every repeated job ends in the time for which it was planned. */
const PLANNED_AT = /\d+$/;

/** Tells a job scheduler, which counts its iterations, from the `repeat` option of BullMQ 5. */
export async function isScheduler(client: RedisClient, queue: QueueBase, key: string): Promise<boolean> {
  return (await client.hexists(queue.toKey(`repeat:${key}`), 'ic')) === 1;
}

/**
 * Adds the job that follows this one in its series. A Worker cannot be left to: BullMQ 6 ends a `repeat` series or
 * drops its data, and an early BullMQ 5 ends every series that a later one began. `text` is the job's data.
 */
export async function addNextInSeries(client: RedisClient, queue: QueueBase, job: Job, text: string): Promise<void> {
  const [id, key, series] = [String(job.id), String(job.repeatJobKey), queue.toKey('repeat')];
  const plannedAt = Number(id.match(PLANNED_AT)?.[0]);
  const latest = await client.zscore(series, key);
  // The series was removed, or this is a redelivery and its successor exists.
  if (latest === null || Number(latest) > plannedAt) return;

  const { immediately: _, ...repeat } = (job.opts as { repeat?: Repeat }).repeat ?? {};
  const count = (repeat.count ?? 0) + 1;
  const now = Date.now();
  const next = nextTime(repeat, plannedAt, Math.max(now, plannedAt));
  if (!next || count > (repeat.limit ?? count) || (repeat.endDate && next > +new Date(repeat.endDate))) return;

  // A scheduler's times have the offset in them already.
  const offset = (await isScheduler(client, queue, key)) ? 0 : (repeat.offset ?? 0);
  const opts = {
    ...job.opts,
    jobId: id.replace(PLANNED_AT, String(next)),
    delay: Math.max(0, next + offset - now),
    timestamp: now,
    prevMillis: next,
    repeatJobKey: key,
    repeat: { ...repeat, count },
  };
  // The job first: if the process dies in between, the redelivery finds the series still waiting for a successor.
  await addJob(queue, job.name, text, opts as JobsOptions);
  await client.zadd(series, 'XX', 'GT', next, key);
}

function nextTime(repeat: Repeat, plannedAt: number, after: number): number | undefined {
  const every = Number(repeat.every);
  if (every) return plannedAt + every * (Math.floor((after - plannedAt) / every) + 1);
  return getNextMillis(after, { ...repeat, pattern: repeat.pattern ?? repeat.cron ?? '' });
}
