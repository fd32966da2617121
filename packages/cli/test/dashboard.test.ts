import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { dashboard } from '@txwire/cli';
import { memoryBroker } from '@txwire/core';
import { faulty, findProgram, testbed, until } from '@txwire/testing';
import { chromium } from 'playwright-core';
import { killAll, QUICK, SLOW_MS, start, stuckKey } from './support.ts';

const TOKEN = 'a-token-for-these-tests';
const MARKUP = '<img src=x onerror="document.title=1">';

describe('the dashboard', function () {
  this.timeout(SLOW_MS);
  let browser, bed, page, server, complaints;
  const region = (name) => page.getByRole('region', { name });
  const button = (within, name) => within.getByRole('button', { name, exact: true });

  async function mount(bus, options) {
    server = createServer(dashboard(bus, { token: TOKEN, basePath: '/admin/txwire', ...options }));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${server.address().port}/admin/txwire`;
  }

  before(async function () {
    this.timeout(600_000);
    browser = await chromium.launch({ executablePath: await findProgram('chromium') });
  });
  beforeEach(async () => {
    [bed, page, complaints] = [await testbed({ store: 'sqlite' }), await browser.newPage(), []];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('request', (it) => new URL(it.url()).hostname === '127.0.0.1' || complaints.push(it.url()));
  });
  afterEach(async () => {
    killAll();
    await page.close();
    server?.close().closeAllConnections();
    await bed.close();
    assert.deepEqual(complaints, []);
  });
  after(() => browser?.close());

  it('served by the command, finds a stuck key and its cause, retries it, and its successors run in order', async () => {
    const story = await stuckKey(await bed.bus('shop', QUICK), await bed.bus('billing', QUICK));
    const command = start(['dashboard', '--port', '0', '--name', 'billing', '--store', await bed.storeUrl('billing')]);
    const [, url, token] = await command.says(/(http:\/\/127\.0\.0\.1:\d+\/)#token=(\S+)\n/);
    await page.goto(`${url}#token=${token}`);

    const row = region('Blocked keys').getByRole('row', { name: 'customer-7' });
    assert.match(await row.innerText(), /billing\s+shop\s+2\s.*failed\s+card declined/s);
    assert.equal(page.url(), url);
    await button(row, 'Inspect').click();
    const details = page.getByRole('dialog', { name: 'Details' });
    assert.match(await details.innerText(), /card declined.*\{"invoice":1\}/s);
    story.broken = false;
    await button(details, 'Retry').click();
    await region('Held transactions').getByText('No held transaction matches.').waitFor();
    await row.waitFor({ state: 'detached' });
    assert.deepEqual(story.handled, [100, 1, 2, 3]);

    await page.getByLabel('Message id').fill(story.ids[2]);
    await button(page, 'Trace').click();
    assert.match(await details.innerText(), /handled/);
    const scrape = async () => (await fetch(`${url}metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
    await until(async () => /^txwire_handled_messages_total\{.*replica=.*\} 4$/m.test(await scrape()));
    assert.equal((await command.stop()).code, 0);
    await page.getByRole('alert').getByText('may be out of date').waitFor();
  });

  it('mounted in an app, asks for the token, shows content as text, and confirms a discard', async () => {
    const billing = await bed.bus('billing', QUICK);
    const stuck = { key: MARKUP, error: `declined ${MARKUP}`, body: { note: MARKUP } };
    const story = await stuckKey(await bed.bus('shop', QUICK), billing, stuck);
    await page.goto(await mount(billing));
    for (const token of ['the-wrong-token', TOKEN]) {
      await page.getByLabel('Token').fill(token);
      await button(page, 'Open').click();
      if (token !== TOKEN) await page.getByText('That token was refused.').waitFor();
    }

    const held = region('Held transactions');
    const rows = held.locator('tbody tr');
    await until(async () => (await rows.count()) === 3);
    await held.getByRole('searchbox').fill('declined');
    await button(held, 'Search').click();
    await until(async () => (await rows.count()) === 1);
    await button(rows, 'Inspect').click();
    const details = page.getByRole('dialog', { name: 'Details' });
    assert.ok((await details.innerText()).includes(`declined ${MARKUP}`));
    assert.equal(await page.locator('main img, dialog img').count(), 0);

    story.broken = false;
    await button(details, 'Discard').click();
    await button(page, 'Cancel').click();
    assert.equal((await billing.held.list()).length, 3);
    await button(details, 'Discard').click();
    await button(page, 'Discard for good').click();
    await until(() => story.handled.length === 3);
    assert.deepEqual(story.handled, [100, 2, 3]);
  });

  it("shows a migration's progress, gaps, triggers and live charts", async () => {
    const brokers = { old: faulty(memoryBroker()), next: memoryBroker() };
    const via = (path) => ({ ...QUICK, brokers, destinations: { billing: { sendVia: [path] } } });
    const [early, late] = [await bed.bus('early', via('old')), await bed.bus('late', via('next'))];
    const billing = await bed.bus('billing', { ...QUICK, brokers });
    await billing.subscribe('billing', () => {});
    await billing.triggers.put({ name: 'big', destination: 'refunds', rules: [{ when: 'body > 9', stop: true }] });
    await page.goto(`${await mount(billing)}/#token=${TOKEN}`);
    await button(region('Triggers'), 'Disable').click();
    await until(async () => !(await billing.triggers.list())[0].enabled);

    // Every copy is dropped, or repair would close the gap.
    brokers.old.drop((_, { body }) => body.includes('lost'));
    await early.send('billing', 'lost');
    for (const sender of [early, late, late, late]) await sender.send('billing', 1);
    await region('Destinations')
      .getByRole('row', { name: /next.*75%/ })
      .waitFor();
    await region('Gaps')
      .getByRole('row', { name: /^billing early early@\S+ 1$/ })
      .waitFor();
    await region('Throughput')
      .getByText(/^handled (?!0$)\d/)
      .waitFor();
  });

  it('refuses requests with no token or from another site, and changes when it is read-only', async () => {
    const billing = await bed.bus('billing', QUICK);
    await stuckKey(await bed.bus('shop', QUICK), billing);
    const [{ id }] = await billing.held.list({ reason: 'failed' });
    const url = await mount(billing, { readOnly: true });
    const authorization = `Bearer ${TOKEN}`;
    const cases = [
      ['GET /api/held', { authorization }, 200],
      ['GET /metrics', { authorization }, 200],
      ['GET /api/held', {}, 401],
      ['GET /metrics', { authorization: `${authorization}x` }, 401],
      ['GET /api/held', { authorization, 'sec-fetch-site': 'same-site' }, 403],
      ['GET /api/held', { authorization, origin: 'http://127.0.0.1:1' }, 403],
      ['GET /api/held?reason=none', { authorization }, 400],
      [`GET /api/discard?id=${id}`, { authorization }, 404],
      [`POST /api/discard?id=${id}`, { authorization }, 403],
      ['GET /none.js', {}, 404],
    ];
    for (const [line, headers, status] of cases) {
      const [method, path] = line.split(' ');
      const [response] = await once(request(url + path, { method, headers }).end(), 'response');
      assert.equal(response.resume().statusCode, status, `${line} ${Object.keys(headers)}`);
    }
    assert.equal((await billing.held.list()).length, 3);
    assert.throws(() => dashboard(billing, { token: 'short' }), { code: 'INVALID_OPTION' });
    assert.throws(() => dashboard(billing, { token: TOKEN, readonly: true }), /"readonly" is not a known option/);
  });
});
