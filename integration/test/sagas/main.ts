import { PermanentError, txwire } from '@txwire/core';
import { orderFlow } from '../../../examples/orders/flow.ts';
import { brokerAt, storeAt, TIMING } from '../../support/wiring.ts';

/** One replica of the example's shop. Its provider is the parent process, which outlives it. */
const { store, broker, provider } = JSON.parse(process.argv[2]);
process.on('disconnect', () => process.exit());

const bus = await txwire({
  name: store.name,
  store: await storeAt(store),
  broker: await brokerAt(broker),
  timing: TIMING,
  logger: { warn() {}, error() {} },
});

async function call(path: string, { id, body }, { signal }) {
  const query = new URLSearchParams({ id, card: body.card, sentAt: String(Date.now()) });
  const response = await fetch(`${provider}/${path}?${query}`, { signal });
  const state = await response.text();
  if (state === 'declined') throw new PermanentError('The card was declined.');
  return state;
}

await bus.serve(
  'charges',
  {
    deadlineMs: 1500,
    dispatch: (request, options) => call('charge', request, options),
    query: async (request, options) => ({
      state: (await call('find', request, options)) === 'paid' ? 'processed' : 'never-seen',
    }),
  },
  { maxAttempts: 100 },
);
for (const destination of ['shipping', 'refunds', 'emails']) {
  await bus.subscribeBatches(destination, (messages, { db }) =>
    db.query('insert into effects select $1, unnest($2::text[])', [
      destination,
      messages.map(({ body }) => body.order),
    ]),
  );
}
await orderFlow(bus);
process.send('ready');
