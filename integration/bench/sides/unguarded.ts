import { openClient } from '../clients/client.ts';
import { handlers, inTransaction, placeOrder } from '../handlers.ts';
import type { Run } from '../run.ts';
import type { LiveSide } from './side.ts';

/** Commits, and then publishes. The consumer inserts, and then acknowledges. It guarantees nothing, and is the limit for live traffic. */
export async function open(run: Run): Promise<Pick<LiveSide, 'order' | 'relay'>> {
  const [consumers, producers] = [run.pool(16), run.pool(20)];
  const { one } = handlers(run);
  await (await openClient(run)).consume((message) => one(consumers, JSON.parse(message.json)));
  const publisher = await openClient(run);
  return {
    async relay() {},
    async order(n) {
      await inTransaction(producers, (db) => placeOrder(db, n));
      await publisher.publish([{ id: '', json: JSON.stringify(run.body(n)) }]);
    },
  };
}
