import PgBoss from 'pg-boss';
import { handlers, inTransaction } from '../handlers.ts';
import type { Run } from '../run.ts';
import { type Body, inWindows, range } from '../trial.ts';
import type { Side } from './side.ts';

const QUEUE = 'bench';
const WORKERS = 4;

/** `work()` pauses for half a second between batches, so this uses `fetch()`, and completes in the effects' transaction. */
export async function open(run: Run): Promise<Side> {
  const boss = await new PgBoss({ connectionString: run.job.urls.postgres }).start();
  const pool = run.pool(WORKERS);
  run.defer(() => boss.stop({ graceful: false, wait: true }));
  await boss.createQueue(QUEUE);
  const { many } = handlers(run);

  async function work(): Promise<void> {
    for (;;) {
      const jobs = await boss.fetch<Body>(QUEUE, { batchSize: 500, priority: false });
      if (jobs.length === 0) return;
      await inTransaction(pool, async (client) => {
        const [ids, bodies] = [jobs.map(({ id }) => id), jobs.map(({ data }) => data)];
        await many(client, bodies);
        const db = { executeSql: (text: string, values: unknown[]) => client.query(text, values) };
        // Its types leave the data out for a list of ids, but its code reads the options only after it.
        await boss.complete(QUEUE, ids as never, {}, { db });
      });
    }
  }

  return {
    async fill() {
      await inWindows(run.trial.count, 1000, (ns) => boss.insert(ns.map((n) => ({ name: QUEUE, data: run.body(n) }))));
      await run.admin.query('analyze pgboss.job');
    },
    relay: async () => void (await Promise.all(range(WORKERS).map(work))),
  };
}
