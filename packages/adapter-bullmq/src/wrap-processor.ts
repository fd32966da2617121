import type { Bus, Handler, Intake, Message, SubscribeOptions } from '@txwire/core';
import { hasCode } from '@txwire/core/adapter';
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
    const { message, redelivered, brokerId } = new TakenJob(String(job.id), job.asJSON());
    try {
      await intake.accept({ message, redelivered, brokerId });
    } catch (error) {
      if (!hasCode(error, 'CLOSED')) throw error;
      // Throwing would spend the job's attempt, which by default is its only one.
      await job.moveToDelayed(Date.now() + HAND_OVER_MS, token);
      throw new DelayedError();
    }
  }
  return Object.assign(processor, { close: intake.close });
}
