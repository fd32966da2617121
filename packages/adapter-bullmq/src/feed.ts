import { randomUUID } from 'node:crypto';
import type { Batch, Feed, RedisClient, Upkeep } from '@txwire/adapter-redis/shared';
import { describeError, hasCode, TxwireError } from '@txwire/core/adapter';
import { type Job, UnrecoverableError } from 'bullmq';
import { TakenJob } from './job.ts';
import type { Settings } from './options.ts';
import { CHECK_QUEUE, END_DEDUPLICATION, GIVE_BACK } from './scripts.ts';
import type { Topology } from './topology.ts';
import { IGNORED_LIMITS, ManualWorker } from './worker.ts';

/** Each job costs a command, even when there is none to take. So a read starts small, and grows while it finds jobs. */
const FIRST_READ = 2;
const MAX_READ = 250;
/** How BullMQ says that a job is no longer this consumer's. Early releases give these errors no code. */
const TAKEN_BACK = /^(Missing key for job|Missing lock for job|Lock mismatch for job|Job .* is not in the \w+ state)/;

export interface QueueFeedOptions {
  readonly topology: Topology;
  readonly queue: string;
  readonly group: string | undefined;
  readonly sole: boolean;
  readonly settings: Settings;
  onError(error: Error): void;
}

/** Processes one queue's jobs manually: takes and locks them, renews the locks, and completes. */
export class QueueFeed implements Feed<TakenJob> {
  readonly watchKey: string;
  readonly #options: QueueFeedOptions;
  readonly #token = randomUUID();
  #current: { readonly client: RedisClient; readonly worker: ManualWorker; checksStalls?: true } | undefined;
  #released = false;
  #opened = false;
  #readSize = FIRST_READ;

  constructor(options: QueueFeedOptions) {
    this.watchKey = options.topology.key(options.queue, 'marker');
    this.#options = options;
  }

  async open(client: RedisClient): Promise<void> {
    await this.#join(client);
    await client.eval(CHECK_QUEUE, 1, this.#key(''));
    if (this.#options.sole && !this.#opened) await client.eval(GIVE_BACK, 1, this.#key(''));
    this.#closeWorker();
    await this.#worker(client).waitUntilReady();
    this.#opened = true;
  }

  async take(client: RedisClient, room: number): Promise<Batch<TakenJob>> {
    const worker = this.#worker(client);
    const length = Math.min(room, this.#readSize);
    const replies = await Promise.allSettled(
      Array.from({ length }, () => worker.getNextJob(this.#token, { block: false })),
    );
    const items: TakenJob[] = [];
    let drained = false;
    for (const reply of replies) {
      drained = reply.status === 'fulfilled' && !reply.value;
      // A job that could not be made ready stays locked, and the next upkeep gives it back.
      if (reply.status === 'rejected') this.#onFailure(reply.reason);
      else if (reply.value) {
        const job = reply.value;
        if (job.name === undefined || job.deferredFailure) await this.#dispose(job);
        else items.push(new TakenJob(String(job.id), job));
      }
    }
    this.#readSize = drained ? FIRST_READ : Math.min(this.#readSize * 4, MAX_READ);
    if (!drained) return { items };
    // A job that is due later than this needs no timer: an upkeep comes first, and looks again.
    const { retryInMs = Number.POSITIVE_INFINITY } = worker;
    const soon = retryInMs < this.#options.settings.claimAfterMs;
    return { items, drained: { cursor: '', retryInMs: soon ? retryInMs : undefined } };
  }

  async ack(client: RedisClient, taken: readonly TakenJob[]): Promise<void> {
    const worker = this.#worker(client);
    for (const { id, opts } of taken) {
      // A BullMQ that predates deduplication leaves the option under its stored name, `de`, and would never free its id.
      const { de } = opts as { de?: { id: string } };
      if (de) await client.eval(END_DEDUPLICATION, 1, this.#key(`de:${de.id}`), id);
    }
    await this.#finish(taken.map(({ id, opts }) => worker.jobOf(id, opts).moveToCompleted(null, this.#token, false)));
  }

  async keep(client: RedisClient, inHand: readonly string[]): Promise<Upkeep> {
    const worker = this.#worker(client);
    const { claimAfterMs } = this.#options.settings;
    const [renewed, inUse] = await Promise.all([
      Promise.all(inHand.map((id) => worker.jobOf(id).extendLock(this.#token, claimAfterMs))),
      client.exists(['wait', 'prioritized', 'delayed', 'active'].map((name) => this.#key(name))),
      this.#giveBackExcept(client, inHand),
      this.#join(client),
    ]);
    await this.#checkStallsIf(inUse > 0 && !this.#released);
    return { revoked: inHand.filter((_, i) => !renewed[i]), waiting: inUse > 0 };
  }

  async close(client: RedisClient): Promise<void> {
    if (this.#opened) await this.#giveBackExcept(client, []);
  }

  release(): void {
    this.#released = true;
    this.#closeWorker();
  }

  /** Each check writes to Redis, so an empty queue is spared them. Only closing a Worker ends its checks. */
  async #checkStallsIf(wanted: boolean): Promise<void> {
    const current = this.#current;
    if (!current || wanted === Boolean(current.checksStalls)) return;
    if (!wanted) return this.#closeWorker();
    current.checksStalls = true;
    await current.worker.startStalledCheckTimer();
  }

  #closeWorker(): void {
    this.#current?.worker.close(true).catch(() => {});
    this.#current = undefined;
  }

  async #join(client: RedisClient): Promise<void> {
    const { topology, queue, group } = this.#options;
    if ((await topology.join(client, queue, group)) && this.#opened) {
      this.#report('BROKER_LOST_DATA', 'its group had vanished, and was registered again');
    }
    for (const { field, name } of IGNORED_LIMITS) {
      if (!(await client.hexists(this.#key('meta'), field))) continue;
      const problem = `The queue "${queue}" has a ${name}, which the installed BullMQ would ignore. Upgrade BullMQ`;
      throw new TxwireError('BROKER_REFUSED', problem);
    }
  }

  /** Finishes a job that must not be delivered: its data is gone, or it is a flow's parent whose child has failed. */
  #dispose(job: Job): Promise<void> {
    if (job.deferredFailure) {
      return this.#finish([job.moveToFailed(new UnrecoverableError(job.deferredFailure), this.#token, false)]);
    }
    this.#report('BROKER_LOST_DATA', `the data of job ${job.id} was evicted or deleted`);
    job.opts.removeOnComplete = true;
    return this.#finish([job.moveToCompleted(null, this.#token, false)]);
  }

  async #giveBackExcept(client: RedisClient, inHand: readonly string[]): Promise<void> {
    await client.call('eval', [GIVE_BACK, 1, this.#key(''), this.#token, ...inHand]);
  }

  /** Waits for moves out of the active state. A job that is no longer ours is another consumer's to finish. */
  async #finish(moves: readonly Promise<unknown>[]): Promise<void> {
    for (const result of await Promise.allSettled(moves)) {
      if (result.status === 'rejected' && !TAKEN_BACK.test(result.reason.message)) this.#onFailure(result.reason);
    }
  }

  /** Redis's failures fail the whole call. BullMQ's concern one job, and the others go on. */
  #onFailure(error: unknown): void {
    if (hasCode(error, 'BROKER_UNAVAILABLE', 'BROKER_REFUSED')) throw error;
    this.#report('BROKER_REFUSED', describeError(error));
  }

  #report(code: 'BROKER_LOST_DATA' | 'BROKER_REFUSED', what: string): void {
    this.#options.onError(new TxwireError(code, `BullMQ queue "${this.#options.queue}": ${what}`));
  }

  #worker(client: RedisClient): ManualWorker {
    if (this.#current?.client !== client) {
      this.#closeWorker();
      const worker = new ManualWorker(client, this.#options.queue, this.#options.settings);
      // An outage is the link's to report.
      worker.on('error', (error) => {
        if (!hasCode(error, 'BROKER_UNAVAILABLE')) this.#report('BROKER_REFUSED', describeError(error));
      });
      this.#current = { client, worker };
    }
    return this.#current.worker;
  }

  #key(name: string): string {
    return this.#options.topology.key(this.#options.queue, name);
  }
}
