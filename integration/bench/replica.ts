import { answer } from './child.ts';
import { peakMiB } from './proc.ts';
import { Run } from './run.ts';
import { Buses } from './sides/buses.ts';
import { subscribe } from './sides/subscribe.ts';
import type { Job } from './trial.ts';

export interface ReplicaQuestion {
  start?: Job;
  stop?: true;
}

let run: Run;

answer(async ({ start, stop }: ReplicaQuestion) => {
  if (start) {
    run = new Run(start);
    await subscribe(await Buses.open(run));
  }
  if (!stop) return run.handled;
  await run.stop();
  await run.admin.end();
  return peakMiB();
});
