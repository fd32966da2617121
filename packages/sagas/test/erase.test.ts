import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { inspectSagas, saga } from '@txwire/sagas';
import { SECOND, scenario } from '../../core/test/support/world.ts';

describe('erasing a key', () => {
  for (const name of ['billing', 'another'])
    scenario(
      `reaches the state, timeouts and waiting messages of sagas, with no definitions, from ${name}`,
      async (world) => {
        const bus = await world.bus('billing');
        const note = (it, { body }) => void it.state.notes.push(body.note);
        const orders = await saga(bus, {
          name: 'order',
          destination: 'orders',
          correlate: ({ body }) => body.order,
          startedBy: ['placed'],
          startWithinMs: 60 * SECOND,
          initial: () => ({ notes: [] }),
          on: {
            placed(it, message) {
              note(it, message);
              it.setTimeout('unpaid', { afterMs: 3600 * SECOND });
            },
            paid: note,
          },
          onLate: note,
          timeouts: { unpaid: (it, tx) => tx.db.append('effects', it.id) },
        });
        const shop = await world.bus('shop');
        const send = (type, order, key) =>
          shop.send('orders', { order, note: key === 'ann' ? 'secret' : key }, { type, key });
        await send('paid', 'never started', 'ann');
        await world.held(bus, 'failed');
        for (const key of ['ann', 'bob'])
          await Promise.all([send('placed', `of ${key}`, key), send('paid', 'early', key)]);
        await world.until(
          async () => (await orders.list()).length === 3 && (await orders.get('early')).early.length === 2,
        );

        const operator = await world.bus(name, { relay: false, store: world.store('billing') });
        const which = { destination: 'orders', key: 'ann' };
        assert.ok((await operator.erase(which)).unreached.includes('saga/order'));
        inspectSagas(operator);
        assert.deepEqual((await operator.erase(which)).unreached, []);
        const { data } = world.store('billing').snapshot();
        const stored = ['records', 'outbox', 'held', 'parts'].map((table) => data.rows(table));
        assert.doesNotMatch(inspect(stored, { depth: null, maxArrayLength: null, maxStringLength: null }), /secret/);

        await send('placed', 'early', 'bob');
        await send('placed', 'of ann', 'ann');
        await world.pass(3600 * SECOND);
        assert.deepEqual((await world.settle(2)).sort(), ['early', 'of bob']);
        assert.deepEqual(
          (await orders.list()).map(({ state }) => state?.notes),
          [['bob', 'bob'], undefined, ['bob']],
        );
        assert.deepEqual(
          (await bus.held.list()).map(({ error }) => error),
          ['Saga "order" has erased "of ann".'],
        );
      },
    );
});
