import type { Bus, Handler, Intake, Message, SubscribeOptions } from '@txwire/core';
import { hasCode, TxwireError } from '@txwire/core/adapter';
import { DelayedError, type Job } from 'bullmq';
import { TakenJob } from './job.ts';

/** Long enough that a Worker whose bus has closed does not spin on the job. */
const HAND_OVER_MS = 1000;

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
