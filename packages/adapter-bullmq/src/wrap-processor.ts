import type { Bus, Handler, Intake, Message, SubscribeOptions } from '@txwire/core';
import { hasCode, TxwireError } from '@txwire/core/adapter';
import { DelayedError, type Job, type Worker } from 'bullmq';
import { TakenJob } from './job.ts';

/** Long enough that a Worker whose bus has closed does not spin on the job. */
const HAND_OVER_MS = 1000;
/** A crash stalls every job that is in hand, and it takes core several crashes to find the one that causes them. */
const LEAST_STALLS = 100;

export interface WrappedProcessor extends Pick<Intake, 'close'> {
  /** Resolves once the job is durably handled or held. If the bus closes first, the job is left for another Worker. */
  (job: Job, token?: string): Promise<void>;
}

/** Gives a Worker that the app already runs the guarantees of `subscribe`. */
export async function wrapProcessor<Bodies, Db, D extends keyof Bodies & string>(
  bus: Bus<Bodies, Db>,
  destination: D,
  handler: Handler<Message<Bodies[D]>, Bodies, Db>,
  options: SubscribeOptions = {},
): Promise<WrappedProcessor> {
  const intake = await bus.intake(destination, handler, options);

  async function processor(job: Job, token?: string): Promise<void> {
    if (await pauseIfUnsafe(job)) await handOver(job, token);
    const stored = job.asJSON();
    const data = (await storedData(job).catch(() => handOver(job, token))) ?? stored.data;
    const { message, redelivered, brokerId } = new TakenJob(String(job.id), { ...stored, data });
    try {
      await intake.accept({ message, redelivered, brokerId });
    } catch (error) {
      if (!hasCode(error, 'CLOSED')) throw error;
      await handOver(job, token);
    }
  }
  return Object.assign(processor, { close: intake.close });
}

/** Stops a Worker that would fail jobs for stalling, and has it report why. A job is the only way to its Worker. */
async function pauseIfUnsafe(job: Job): Promise<boolean> {
  const worker = Reflect.get(job, 'queue') as Worker | undefined;
  const stalls = worker?.opts?.maxStalledCount;
  if (!worker || stalls === undefined || stalls >= LEAST_STALLS) return false;
  if (worker.isPaused()) return true;
  await worker.pause(true);
  const problem = `wrapProcessor: the Worker of "${worker.name}" is paused, because with maxStalledCount ${stalls}, restarts could fail jobs that no handler has seen`;
  const advice = 'Set it to 1,000,000: txwire counts attempts itself, and holds what fails';
  worker.emit('error', new TxwireError('INVALID_OPTION', `${problem}. ${advice}`));
  return true;
}

/** Leaves a job for later. Throwing an ordinary error would spend its attempt, which by default is its only one. */
async function handOver(job: Job, token: string | undefined): Promise<never> {
  await job.moveToDelayed(Date.now() + HAND_OVER_MS, token);
  throw new DelayedError();
}

/** Where a job's Worker keeps its connection: the first in BullMQ 6, the second in BullMQ 5. */
interface Owner {
  getBackend?(): { getJobData(id: string): Promise<{ data: string } | undefined> };
  readonly client?: Promise<{ hget(key: string, field: string): Promise<string | null> }>;
}

/** The job's data as its producer wrote it, unless the job is gone. The Worker's own copy has long numbers rounded. */
function storedData(job: Job): Promise<string | null | undefined> {
  const [id, owner] = [String(job.id), Reflect.get(job, 'queue') as Owner | undefined];
  const backend = owner?.getBackend?.();
  if (backend) return backend.getJobData(id).then((stored) => stored?.data);
  if (owner?.client) return owner.client.then((client) => client.hget(`${job.queueQualifiedName}:${id}`, 'data'));
  throw new TxwireError('UNSUPPORTED', 'wrapProcessor: expected a job from a Worker of BullMQ 5 or 6');
}
