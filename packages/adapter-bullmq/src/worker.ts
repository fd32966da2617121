import { type RedisClient, UPKEEPS_PER_CLAIM } from '@txwire/adapter-redis/shared';
import { TxwireError } from '@txwire/core/adapter';
import { Job, type JobJson, type JobsOptions, type MinimalQueue, Queue, QueueKeys, Worker } from 'bullmq';
import { Loan } from './loan.ts';
import type { Settings } from './options.ts';
import { addNextInSeries, isScheduler } from './repeat.ts';

const STALL_FAILURE = 'job stalled more than allowable limit';

/** The two steps of `getNextJob` that `ManualWorker` replaces. BullMQ does not document them. */
const STEPS = ['nextJobFromJobData', 'updateDelays'];

/** Refuses a BullMQ that this adapter cannot drive. */
export function checkBullmq(): void {
  const refuse = (why: string) => new TxwireError('UNSUPPORTED', `bullmq: needs BullMQ 5 or 6, and this one ${why}`);
  if (!('marker' in new QueueKeys().getKeys('any'))) throw refuse('is older');
  const missing = STEPS.find((step) => typeof Reflect.get(Worker.prototype, step) !== 'function');
  if (missing) throw refuse(`has no Worker.${missing}`);
}

/** The limits that a queue can have and that the installed BullMQ would ignore, by their fields in the queue's `meta`. */
export const IGNORED_LIMITS = [
  { field: 'concurrency', name: 'global concurrency', setter: 'setGlobalConcurrency' },
  { field: 'max', name: 'global rate limit', setter: 'setGlobalRateLimit' },
].filter(({ setter }) => !(setter in Queue.prototype));

/**
 * A Worker for BullMQ's manual processing, on the link's connection. The `data` of its jobs is their JSON text: parsing
 * would round large numbers, and would throw on a job that txwire must hold as unreadable.
 */
export class ManualWorker extends Worker<string> {
  /** When the last `getNextJob` said to look again, because of a rate limit or a delayed job. */
  retryInMs: number | undefined;
  readonly #client: RedisClient;
  readonly #loan: Loan;

  constructor(client: RedisClient, queue: string, { prefix, claimAfterMs, keepCompleted }: Settings) {
    const loan = new Loan(client, `${prefix}:${queue}:`);
    super(queue, null, {
      connection: loan.client,
      prefix,
      skipVersionCheck: true,
      autorun: false,
      lockDuration: claimAfterMs,
      stalledInterval: Math.ceil(claimAfterMs / UPKEEPS_PER_CLAIM),
      // Core counts attempts, and knows which message killed the process. A stall only means "deliver it again".
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      // A completed job blocks a repeat of its id, and answers `waitUntilFinished`.
      ...(keepCompleted !== undefined && { removeOnComplete: { count: keepCompleted } }),
    });
    this.#client = client;
    this.#loan = loan;
    // BullMQ's own would have the Worker wait by the wall clock. It is private, so it cannot be overridden.
    Reflect.set(this, 'updateDelays', (rateLimitMs = 0, delayedUntil = 0) => {
      this.retryInMs = rateLimitMs || (delayedUntil ? Math.max(1, delayedUntil - Date.now()) : undefined);
    });
  }

  /** A handle on a job by its id, without reading it. */
  jobOf(id: string, opts: JobsOptions = {}): Job {
    return new Job(this as unknown as MinimalQueue, '', null, opts, id);
  }

  protected override async nextJobFromJobData(json?: JobJson, id?: string, token?: string): Promise<Job<string>> {
    if (!json) return undefined as never;
    const job = Job.fromJSON<string>(this as unknown as MinimalQueue, { ...json, data: 'null' }, id);
    job.data = json.data || '{}';
    // An early BullMQ 5 does not read this field, which a later one sets on a parent whose child has failed.
    job.deferredFailure ??= Reflect.get(json, 'defa');
    // A plain Worker may have marked it to fail for stalling too often. For txwire a stall is only a redelivery.
    if (job.deferredFailure === STALL_FAILURE) job.deferredFailure = '';
    if (job.parent) this.#loan.reaches(`${job.parent.queueKey}:`);
    if (!job.repeatJobKey) return job;

    // A series goes on only if whoever takes one of its jobs adds the next.
    if (!('jobScheduler' in Worker.prototype && (await isScheduler(this.#client, this, job.repeatJobKey)))) {
      await addNextInSeries(this.#client, this, job, job.data);
    } else if (!(await super.nextJobFromJobData(json, id, token))) {
      throw new Error(`the job that follows ${id} could not be scheduled`);
    }
    return job;
  }
}
