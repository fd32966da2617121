/**
 * Makes docs/dashboard.png from a shop in an incident: `node --conditions=txwire-source --import tsx` this file.
 * Given a folder, it also leaves every view there, at two widths.
 */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { dashboard } from '@txwire/cli';
import { memoryBroker } from '@txwire/core';
import { findProgram, testbed } from '@txwire/testing';
import { chromium } from 'playwright-core';
import { badDeploy, collections } from './dashboard-incident.ts';

const SECONDS = 40;
const TOKEN = 'a-token-for-the-screenshot';
const [folder] = process.argv.slice(2);

const bed = await testbed();
const brokers = { old: memoryBroker(), next: memoryBroker() };
const options = { brokers, logger: { warn() {}, error() {} } };
const via = (path) => ({ ...options, destinations: { invoices: { sendVia: [path] }, debts: { sendVia: [path] } } });
const [store, web] = [await bed.bus('store', via('old')), await bed.bus('web', via('next'))];
const billing = await bed.bus('billing', options);
await badDeploy(web, billing, 2);
await billing.schedules.put({ name: 'dunning', cron: '0 6 * * *', destination: 'reminders', body: { days: 14 } });
await billing.send('reminders', { invoice: 977 }, { delayMs: 3_600_000, key: 'customer-12' });
await collections(web, billing);

const server = createServer(dashboard(billing, { token: TOKEN }));
await once(server.listen(0, '127.0.0.1'), 'listening');
const browser = await chromium.launch({ executablePath: await findProgram('chromium') });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
await page.goto(`http://127.0.0.1:${server.address().port}/#token=${TOKEN}`);

for (let tick = 0; tick < SECONDS * 10; tick++) {
  const senders = Array.from({ length: 8 + (tick >> 6) }, (_, index) => (index < 3 ? store : web));
  await Promise.all(senders.map((sender) => sender.send('invoices', { cents: 900 })));
  await sleep(100);
}
await page.screenshot({ path: fileURLToPath(new URL('../../../docs/dashboard.png', import.meta.url)), fullPage: true });

const rules = [{ when: 'body.cents > 100000', run: { send: 'review' }, consume: true }];
await billing.triggers.put({ name: 'large-refunds', destination: 'refunds', rules });
for (const width of folder ? [1280, 390] : []) {
  const shoot = async (name, fullPage = false) => {
    await page.mouse.move(0, 0);
    await sleep(1000);
    await page.screenshot({ path: `${folder}/${name}-${width}.png`, fullPage });
  };
  await page.setViewportSize({ width, height: 844 });
  for (const tab of ['Held', 'Replicas', 'Delayed', 'Sagas', 'Overview']) {
    await page.getByRole('navigation').getByRole('link', { name: tab }).click();
    await shoot(tab.toLowerCase(), tab !== 'Held');
  }
  for (const name of ['Inspect', 'Discard all']) {
    await page.getByRole('button', { name }).first().click();
    await shoot(name.toLowerCase().replace(' ', '-'));
    await page.keyboard.press('Escape');
  }
}
await browser.close();
server.close();
await bed.close();
