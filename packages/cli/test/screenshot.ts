/** Makes docs/dashboard.png from a running shop: `node --conditions=txwire-source --import tsx` this file. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { dashboard } from '@txwire/cli';
import { memoryBroker } from '@txwire/core';
import { findProgram, testbed } from '@txwire/testing';
import { chromium } from 'playwright-core';
import { QUICK } from './support.ts';

const SECONDS = 50;
const TOKEN = 'a-token-for-the-screenshot';
const FAILURES = { 'customer-7': 'Account 40112 is closed', 'customer-31': 'No tax rate for region "XK"' };

const bed = await testbed();
const brokers = { old: memoryBroker(), next: memoryBroker() };
const via = (path) => ({ ...QUICK, brokers, destinations: { invoices: { sendVia: [path] } } });
const [store, web] = [await bed.bus('store', via('old')), await bed.bus('web', via('next'))];
const billing = await bed.bus('billing', { ...QUICK, brokers, destinations: { receipts: { sendVia: ['next'] } } });
const subscription = await billing.subscribe(
  'invoices',
  ({ key }, tx) => {
    if (FAILURES[key]) throw new Error(FAILURES[key]);
    tx.send('receipts', { key });
  },
  { maxAttempts: 5 },
);
const rules = [{ when: 'body.cents > 100000', run: { send: 'review' }, consume: true }];
await billing.triggers.put({ name: 'large-refunds', destination: 'refunds', rules });

const server = createServer(dashboard(billing, { token: TOKEN }));
await once(server.listen(0, '127.0.0.1'), 'listening');
const browser = await chromium.launch({ executablePath: await findProgram('chromium') });
const page = await browser.newPage({ viewport: { width: 1320, height: 900 } });
await page.goto(`http://127.0.0.1:${server.address().port}/#token=${TOKEN}`);

const stuck = { 20: 'customer-7', 60: 'customer-7', 90: 'customer-31', 110: 'customer-7', 150: 'customer-31' };
for (let tick = 0; tick < SECONDS * 10; tick++) {
  if (tick === 200) await subscription.pause();
  if (tick === 270) await subscription.resume();
  const senders = Array.from({ length: 8 + (tick >> 6) }, (_, index) => (index < 3 ? store : web));
  await Promise.all(senders.map((sender) => sender.send('invoices', { cents: 900 })));
  if (stuck[tick]) await web.send('invoices', { cents: 900 }, { key: stuck[tick] });
  await sleep(100);
}
await page.screenshot({ path: fileURLToPath(new URL('../../../docs/dashboard.png', import.meta.url)), fullPage: true });
await browser.close();
server.close();
await bed.close();
