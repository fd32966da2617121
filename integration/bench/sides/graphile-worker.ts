import assert from 'node:assert/strict';
import { Logger, makeWorkerUtils, run as runWorkers } from 'graphile-worker';
import { handlers } from '../handlers.ts';
import type { Run } from '../run.ts';
import { type Body, inWindows } from '../trial.ts';
import type { Side } from './side.ts';

/** The settings of its docs' page on performance. */
const worker = { concurrentJobs: 24, localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };

export async function open(run: Run): Promise<Side> {
  const pgPool = run.pool(worker.concurrentJobs + 1);
  const fail = (error: Error) => assert.fail(error);
  pgPool.on('error', fail).on('connect', (client) => client.on('error', fail));
  const options = { pgPool, logger: new Logger(() => () => {}), noHandleSignals: true, preset: { worker } };
  const utils = await makeWorkerUtils(options);
  run.defer(() => utils.release());
  await utils.migrate();
  const { one } = handlers(run);
  return {
    async fill() {
      await inWindows(run.trial.count, 1000, (ns) =>
        utils.addJobs(ns.map((n) => ({ identifier: 'bench', payload: run.body(n) }))),
      );
      await run.admin.query('analyze graphile_worker._private_jobs');
    },
    async relay() {
      const runner = await runWorkers({ ...options, taskList: { bench: (body) => one(pgPool, body as Body) } });
      run.defer(() => runner.stop());
    },
  };
}
