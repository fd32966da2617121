import type { Run } from '../run.ts';
import { inParallel } from '../trial.ts';

/** A way to run an order of three steps. Step `s` of order `n` handles the body numbered `3n + s`. */
export interface OrderSide {
  place(n: number): Promise<unknown>;
}

/** 64 callers. Its rate is in orders. */
export async function orders(run: Run): Promise<void> {
  const side: OrderSide = await (await import(`../sides/${run.trial.side}.ts`)).openOrders(run);
  run.expected = 3 * run.trial.count;
  await run.timed(async () => {
    await inParallel(run.trial.count, 64, side.place);
    await run.finished();
  });
}
