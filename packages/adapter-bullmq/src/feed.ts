import { randomUUID } from 'node:crypto';
import type { Batch, Feed, RedisClient, Upkeep } from '@txwire/adapter-redis/shared';
import { describeError, TxwireError } from '@txwire/core/adapter';
import { ErrorCode, type JobJson, JobScheduler, type MinimalJob, type RedisQueueBackend } from 'bullmq';
import { backendOf } from './backend.ts';
import { TakenJob } from './job.ts';
import type { Settings } from './options.ts';
import type { Topology } from './topology.ts';

/** Each job costs a command, even when there is none to take. So a read starts small, and grows while it finds jobs. */
const FIRST_READ = 2;
const MAX_READ = 256;
const STALL_FAILURE = 'job stalled more than allowable limit';
/** BullMQ's token for "whoever has it". */
const ANY_TOKEN = '0';
const TAKEN_BACK = [
  ErrorCode.JobNotExist,
  ErrorCode.JobLockNotExist,
  ErrorCode.JobNotInState,
  ErrorCode.JobLockMismatch,
];

/** KEYS: the active list. ARGV: the queue's key prefix, and a token. Returns the jobs locked with it, newest first. */
const LOCKED_WITH = `
local ids = {}
for _, id in ipairs(redis.call('LRANGE', KEYS[1], 0, -1)) do
  if redis.call('GET', ARGV[1] .. id .. ':lock') == ARGV[2] then ids[#ids + 1] = id end
end
return ids`;

type NextJob = [job: JobJson | null, id: string, rateLimitMs: number, delayedUntil: number];

export interface QueueFeedOptions {
  readonly topology: Topology;
  readonly queue: string;
  readonly group: string | undefined;
  readonly sole: boolean;
  readonly settings: Settings;
  onError(error: Error): void;
}

/** Does a Worker's part of BullMQ's protocol for one queue: takes and locks jobs, renews the locks, and completes. */
export class QueueFeed implements Feed<TakenJob> {
  readonly watchKey: string;
  readonly #options: QueueFeedOptions;
  readonly #token = randomUUID();
  #opened = false;
  #readSize = FIRST_READ;

  constructor(options: QueueFeedOptions) {
    this.watchKey = options.topology.key(options.queue, 'marker');
    this.#options = options;
  }

  async open(client: RedisClient): Promise<void> {
    await this.#join(client);
    // Reading the list also shows, from the start, whether Redis lets this user near the queue.
    const inherited = await client.lrange(this.#key('active'), 0, -1);
    if (this.#options.sole && !this.#opened) await this.#giveBack(client, inherited, ANY_TOKEN);
    this.#opened = true;
  }

  async take(client: RedisClient, room: number): Promise<Batch<TakenJob>> {
    const backend = this.#backend(client);
    const length = Math.min(room, this.#readSize);
    const replies = (await Promise.all(Array.from({ length }, () => backend.moveToActive(this.#token)))) as NextJob[];
    const items: TakenJob[] = [];
    for (const [job, id] of replies) {
      if (!job) continue;
      const ordinary = job.name !== undefined && !job.repeatJobKey && !job.deferredFailure;
      if (ordinary || (await this.#prepare(client, id, job))) items.push(new TakenJob(id, job));
    }
    const [last, , rateLimitMs, delayedUntil] = replies.at(-1) as NextJob;
    this.#readSize = last ? Math.min(this.#readSize * 4, MAX_READ) : FIRST_READ;
    if (last) return { items };
    // Anything later than the next upkeep is found by that.
    const waitMs = rateLimitMs || (delayedUntil ? Math.max(1, delayedUntil - Date.now()) : Number.POSITIVE_INFINITY);
    return {
      items,
      drained: { cursor: '', retryInMs: waitMs < this.#options.settings.claimAfterMs ? waitMs : undefined },
    };
  }

  async ack(client: RedisClient, jobs: readonly Pick<TakenJob, 'id' | 'opts'>[]): Promise<void> {
    const backend = this.#backend(client);
    await this.#finish(
      jobs.map((job) =>
        backend.moveToCompleted(job as MinimalJob, null, job.opts.removeOnComplete as boolean, this.#token, false),
      ),
    );
  }

  async keep(client: RedisClient, held: readonly string[]): Promise<Upkeep> {
    const [inUse] = await Promise.all([
      client.exists(['active', 'wait', 'prioritized', 'delayed'].map((name) => this.#key(name))),
      this.#options.group !== undefined && this.#join(client),
    ]);
    if (!inUse) return { revoked: held, waiting: false };
    const backend = this.#backend(client);
    const tokens = held.map(() => this.#token);
    const revoked = await backend.extendLocks([...held], tokens, this.#options.settings.claimAfterMs);
    await this.#giveBackExcept(client, new Set(held));
    await backend.moveStalledJobsToWait();
    return { revoked, waiting: true };
  }

  async close(client: RedisClient): Promise<void> {
    if (this.#opened) await this.#giveBackExcept(client, new Set());
  }

  async #join(client: RedisClient): Promise<void> {
    const { topology, queue, group } = this.#options;
    if ((await topology.join(client, queue, group)) && this.#opened) {
      this.#report('BROKER_LOST_DATA', 'its group had vanished, and was registered again');
    }
  }

  /** Does what a Worker does before it runs an unusual job, and says whether the job is to be delivered. */
  async #prepare(client: RedisClient, id: string, job: JobJson): Promise<boolean> {
    if (job.name === undefined) {
      this.#report('BROKER_LOST_DATA', `the data of job ${id} was evicted or deleted`);
      await this.ack(client, [{ id, opts: { removeOnComplete: true } }]);
      return false;
    }
    if (job.repeatJobKey) await this.#scheduleNext(client, id, job, job.repeatJobKey);
    if (!job.deferredFailure || job.deferredFailure === STALL_FAILURE) return true;
    // A flow's parent whose child has failed must not run.
    const parent = { id, opts: job.opts } as MinimalJob;
    const keep = job.opts.removeOnFail as boolean;
    await this.#finish([this.#backend(client).moveToFailed(parent, job.deferredFailure, keep, this.#token, false)]);
    return false;
  }

  /** A job scheduler goes on only if whoever takes one of its jobs adds the next. */
  async #scheduleNext(client: RedisClient, id: string, job: JobJson, schedulerId: string): Promise<void> {
    const { queue, settings } = this.#options;
    const backend = this.#backend(client);
    const scheduler = new JobScheduler(queue, { connection: client, prefix: settings.prefix }, () => backend);
    // The backend outlives the scheduler, which would leave two listeners on it for every job.
    backend.removeAllListeners();
    if (!(await scheduler.isJobScheduler(schedulerId))) return;
    const { repeat = {} } = job.opts as { repeat?: object };
    const next = { override: false, producerId: id };
    await scheduler.upsertJobScheduler(schedulerId, repeat, job.name, JSON.parse(job.data), job.opts, next);
  }

  async #giveBackExcept(client: RedisClient, held: ReadonlySet<string>): Promise<void> {
    const locked = (await client.eval(LOCKED_WITH, 1, this.#key('active'), this.#key(''), this.#token)) as string[];
    const strays = locked.filter((id) => !held.has(id));
    await this.#giveBack(client, strays, this.#token);
  }

  /** Each goes to the front of the queue, so passing the newest first restores their order. */
  #giveBack(client: RedisClient, ids: readonly string[], token: string): Promise<void> {
    const backend = this.#backend(client);
    return this.#finish(ids.map((id) => backend.moveJobFromActiveToWait(id, token)));
  }

  /** Waits for moves out of the active state. A job that is no longer ours is another consumer's to finish. */
  async #finish(moves: readonly Promise<unknown>[]): Promise<void> {
    for (const result of await Promise.allSettled(moves)) {
      if (result.status === 'fulfilled') continue;
      const { code } = result.reason;
      if (typeof code !== 'number') throw result.reason;
      if (!TAKEN_BACK.includes(code)) this.#report('BROKER_REFUSED', describeError(result.reason));
    }
  }

  #report(code: 'BROKER_LOST_DATA' | 'BROKER_REFUSED', what: string): void {
    this.#options.onError(new TxwireError(code, `BullMQ queue "${this.#options.queue}": ${what}`));
  }

  #backend(client: RedisClient): RedisQueueBackend {
    return backendOf(client, this.#options.queue, this.#options.settings);
  }

  #key(name: string): string {
    return this.#options.topology.key(this.#options.queue, name);
  }
}
