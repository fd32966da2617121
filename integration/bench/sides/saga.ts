import type { Message, Tx } from '@txwire/core';
import { type Instance, saga } from '@txwire/sagas';
import type { PoolClient } from 'pg';
import { handlers } from '../handlers.ts';
import type { Run } from '../run.ts';
import type { Body } from '../trial.ts';
import type { OrderSide } from '../workloads/orders.ts';
import { Buses } from './buses.ts';

/** Each step sends the message for the next through the broker. */
export async function openOrders(run: Run): Promise<OrderSide> {
  const buses = await Buses.open(run);
  const bus = await buses.bus(run.job.name);
  const destination = buses.outgoing[0] as string;
  const { one } = handlers(run);
  const step =
    (next?: string) =>
    async (it: Instance<{ steps: number }>, { body }: Message<Body>, tx: Tx) => {
      await one(tx.db as PoolClient, body);
      it.state.steps++;
      if (next) tx.send(destination, run.body(body.n + 1), { type: next });
      else it.complete();
    };
  await saga(bus, {
    name: 'order',
    destination,
    correlate: ({ body }) => Math.floor(body.n / 3),
    startedBy: ['reserve'],
    initial: () => ({ steps: 0 }),
    on: { reserve: step('charge'), charge: step('ship'), ship: step() },
  });
  return { place: (n) => bus.send(destination, run.body(3 * n), { type: 'reserve' }) };
}
