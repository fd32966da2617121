import { type Bus, PermanentError, type RequestOutcome, type Tx } from '@txwire/core';
import { type Instance, saga } from '@txwire/sagas';
import type { ClientBase } from 'pg';
import type { Bodies } from './shapes.ts';

type Order = Instance<{ item: string; reserved: boolean }, Bodies, never, never>;
type Step = Tx<Bodies, ClientBase>;

/** A charge in doubt is refunded too. `refunds` gives back whatever was charged under the order's id, which may be nothing. */
const mayHavePaid = (outcome: RequestOutcome) => outcome.ok || outcome.error.inDoubt;

/** Reserves, waits for a card, charges it and ships. An order that cannot get that far is undone. */
export function orderFlow(bus: Bus<Bodies, ClientBase>) {
  async function end(it: Order, tx: Step, state: string) {
    await tx.db.query('insert into orders values ($1, $2)', [it.id, state]);
    tx.send('emails', { order: it.id, state });
    it.complete();
  }

  async function cancel(it: Order, tx: Step, why: string) {
    if (it.state.reserved) await tx.db.query('update stock set units = units + 1 where item = $1', [it.state.item]);
    await end(it, tx, why);
  }

  return saga(bus, {
    name: 'order',
    destination: 'orders',
    correlate: ({ body }) => body.order,
    startedBy: ['placed'],
    initial: () => ({ item: '', cents: 0, address: '', reserved: false, paying: false }),
    on: {
      async placed(it, { body: { item, cents, address, payWithinMs } }, tx) {
        if (!it.isNew) return;
        const taken = await tx.db.query('update stock set units = units - 1 where item = $1 and units > 0', [item]);
        if (!taken.rowCount) return end(it, tx, 'sold out');
        it.state = { ...it.state, item, cents, address, reserved: true };
        it.setTimeout('unpaid', { afterMs: payWithinMs });
      },
      card(it, { body: { card } }) {
        if (it.state.paying) return;
        it.state.paying = true;
        it.request('charged', 'charges', { card, cents: it.state.cents }, { id: it.id, ttlMs: 3_600_000 });
      },
    },
    timeouts: { unpaid: (it, tx) => cancel(it, tx, 'timed out') },
    outcomes: {
      async charged(it, outcome, tx) {
        // The order may have timed out while the provider was at work.
        if (it.completed) return mayHavePaid(outcome) && tx.send('refunds', { order: it.id });
        if (!mayHavePaid(outcome)) return cancel(it, tx, 'declined');
        if (!outcome.ok) throw new PermanentError('The charge is in doubt.');
        if (!it.state.address) throw new PermanentError('There is no address to ship to.');
        tx.send('shipping', { order: it.id, item: it.state.item, address: it.state.address });
        await end(it, tx, 'shipped');
      },
    },
    async onFailure(it, failure, tx) {
      if (failure.kind === 'outcome' && mayHavePaid(failure.outcome)) tx.send('refunds', { order: it.id });
      await cancel(it, tx, 'failed');
    },
    onLate() {}, // A card that comes after the end is not charged.
  });
}
