import assert from 'node:assert/strict';
import { answer } from './child.ts';
import { TABLES } from './handlers.ts';
import { peakMiB } from './proc.ts';
import { Run } from './run.ts';
import type { Job, WorkloadName } from './trial.ts';
import * as command from './workloads/command.ts';
import * as flow from './workloads/flow.ts';
import * as operation from './workloads/operation.ts';
import * as orders from './workloads/orders.ts';
import * as transactions from './workloads/transactions.ts';

const workloads: Record<WorkloadName, (run: Run) => Promise<void>> = {
  ...command,
  ...flow,
  ...operation,
  ...orders,
  ...transactions,
};

answer(async (job: Job) => {
  const run = new Run(job);
  await run.admin.query(TABLES);
  await workloads[job.trial.workload](run);
  // After the stop, so that a late duplicate is counted too.
  await run.stop();
  const found = { effects: await run.effects.count(), distinct: await run.effects.distinct() };
  assert.deepEqual(found, { effects: run.expected, distinct: run.expected });
  if (job.trial.heavy) run.figures.peakMiB = peakMiB();
  if (job.trial.work === 'shared-rows') {
    run.figures.deadlocks = await run.number(
      'select deadlocks from pg_stat_database where datname = current_database()',
    );
  }
  await run.admin.end();
  return run.figures;
});
