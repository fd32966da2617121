// Compiled and never run.
import type { Bus, ByType } from '@txwire/core';
import { inspectSagas, saga } from '@txwire/sagas';

interface Bodies {
  orders: ByType<{ placed: { order: string; cents: number }; 'item.added': { order: string; item: string } }>;
  charges: { cents: number };
}

export async function typed(bus: Bus<Bodies>) {
  const orders = await saga(bus, {
    name: 'order',
    destination: 'orders',
    correlate: ({ body }) => body.order,
    startedBy: ['placed'],
    initial: () => ({ cents: 0 }),
    on: {
      placed(it, { body }) {
        it.state.cents = body.cents;
        it.setTimeout('unpaid', { afterMs: 1 });
        it.request('charged', 'charges', { cents: 1 });
        // @ts-expect-error Not in the state.
        it.state.paid = true;
        // @ts-expect-error Not a timeout of this saga.
        it.clearTimeout('unpiad');
        // @ts-expect-error Not an outcome of this saga.
        it.request('refunded', 'charges', { cents: 1 });
        // @ts-expect-error Not a body of that destination.
        it.request('charged', 'charges', { euros: 1 });
      },
      // @ts-expect-error Not in the body of these types.
      'item.*': (_, { body }) => body.cents,
    },
    timeouts: { unpaid: (it) => it.complete() },
    outcomes: { charged: (_, outcome) => outcome.ok || outcome.error.code },
  });
  await inspectSagas(bus).list('order', { waitedMs: 0 });
  return (await orders.get('a'))?.state?.cents satisfies number | undefined;
}

export function untyped(bus: Bus) {
  return saga(bus, {
    name: 'order',
    destination: 'orders',
    correlate: (message) => message.body.order,
    startedBy: ['placed'],
    initial: () => ({ paid: false }),
    on: {
      placed: (it) => it.setTimeout('unpaid', { afterMs: 1 }),
      paid(it, { body }, tx) {
        it.state.paid = true;
        tx.send('shipping', body.address);
      },
    },
    timeouts: { unpaid: (it) => it.complete() },
  });
}
