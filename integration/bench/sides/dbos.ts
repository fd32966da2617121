import { DBOS } from '@dbos-inc/dbos-sdk';
import { handlers } from '../handlers.ts';
import type { Run } from '../run.ts';
import type { Body } from '../trial.ts';
import type { OrderSide } from '../workloads/orders.ts';

/** A workflow is registered once for the process, and so serves each run in turn. */
let step: (n: number) => Promise<void>;

const order = DBOS.registerWorkflow(
  async ({ n }: Body) => {
    for (const [index, name] of ['reserve', 'charge', 'ship'].entries())
      await DBOS.runStep(() => step(n + index), { name });
  },
  { name: 'order' },
);

/** A step's insert commits by itself, before DBOS records the step. Each caller waits for its workflow to end. */
export async function openOrders(run: Run): Promise<OrderSide> {
  const pool = run.pool(16);
  const { one } = handlers(run);
  step = (n) => one(pool, run.body(n));
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: run.job.urls.postgres,
    systemDatabasePoolSize: 20,
    runAdminServer: false,
    logLevel: 'error',
  });
  await DBOS.launch();
  run.defer(() => DBOS.shutdown());
  return { place: (n) => order(run.body(3 * n)) };
}
