// One replica of a service in the events test. It takes its settings as JSON, and closes in good order on SIGTERM.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Bus, txwire } from '@txwire/core';
import { draw } from '../../support/fleet/workload.ts';
import { type BrokerPlace, brokerAt, type StorePlace, storeAt, TIMING, writeBook } from '../../support/wiring.ts';

export interface Settings {
  readonly role: keyof typeof roles;
  readonly to: string;
  readonly store: StorePlace;
  readonly paths: Record<string, { place: BrokerPlace; options?: object }>;
  readonly sendVia?: string[];
  /** What the shop sends, or what billing has handlers for. */
  readonly types?: string[];
}

const KEYS = 4;
const PAUSE_MS = 80;

const { role, to, store, paths, sendVia, types }: Settings = JSON.parse(process.argv[2]);
const stopping = new AbortController();
process.on('SIGTERM', () => stopping.abort());

async function noteEffects(messages, tx): Promise<void> {
  const [{ commit }] = (await tx.db.query('select txid_current() as commit')).rows;
  for (const { body } of [messages].flat()) await writeBook(store, tx.db, { message: body, commit });
}

/** Notes what it sends in the same transaction. The first has one message of each type, and every seventh rolls back. */
async function placeOrder(bus: Bus, serial: number): Promise<void> {
  const id = `${process.pid}.${serial}`;
  const drawn = Array.from({ length: 1 + draw(4, serial) }, (_, n) => types[draw(types.length, serial, n)]);
  const messages = (serial === 0 ? types : drawn).map((type, n) => {
    return { id: `${id}.${n} ${type}`, type, key: `order-${draw(KEYS, serial, 'key', n >> 1)}` };
  });
  const rollback = new Error('Rolled back on purpose');
  const committing = bus.transaction(async (tx) => {
    await writeBook(store, tx.db, { id, messages, sendVia });
    for (const { id, type, key } of messages) tx.send(to, id, { type, key });
    if (serial % 7 === 6) throw rollback;
  });
  await committing.catch((error) => error === rollback || Promise.reject(error));
}

const roles = {
  shop: (bus: Bus) => placeOrder(bus, 0),
  billing: (bus: Bus) =>
    bus.subscribe(to, Object.fromEntries(types.map((type) => [type, noteEffects])), { group: 'billing' }),
  shipping: (bus: Bus) => bus.subscribeTransactions(to, noteEffects, { group: 'shipping' }),
};

const brokers = {};
for (const [path, { place, options }] of Object.entries(paths)) brokers[path] = await brokerAt(place, options);
const bus = await txwire({
  name: store.name,
  store: await storeAt(store),
  brokers,
  destinations: { [to]: { sendVia } },
  timing: TIMING,
});
bus.on('gap', (gap) => console.log(`gap ${JSON.stringify(gap)}`));
await roles[role](bus);
console.log('ready');
for (let serial = 1; role === 'shop' && !stopping.signal.aborted; serial++) {
  await placeOrder(bus, serial);
  await sleep(PAUSE_MS);
}
if (!stopping.signal.aborted) await once(stopping.signal, 'abort');
await bus.close();
console.log('closed');
