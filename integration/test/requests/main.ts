import { randomUUID } from 'node:crypto';
import { writeBook } from '../../support/wiring.ts';
import { openBus, script, step } from './mortal.ts';

const { role, to, store } = script;

const bus = await openBus(({ records = [] }, when) => {
  const record = records.find(({ table, op }) => table === 'requests' && op === 'put');
  if (record) step(`${role} ${when} storing the ${JSON.parse(record.value).response ? 'response' : 'request'}`);
});

if (role === 'billing') {
  await bus.serve(to, async (_, tx) => {
    const receipt = randomUUID();
    await writeBook(store, tx.db, receipt);
    return receipt;
  });
}

process.on('message', async (repeat) => {
  const response = await bus.request(to, { cents: 900 }, { id: 'p1', timeoutMs: 120_000 });
  process.send({ repeat, response });
});
process.send('ready');
