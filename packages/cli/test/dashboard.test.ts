import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { dashboard } from '@txwire/cli';
import { memoryBroker, PermanentError } from '@txwire/core';
import { faulty, findProgram, tcpProxy, testbed, until } from '@txwire/testing';
import express from 'express';
import { chromium } from 'playwright-core';
import { History } from '../assets/history.js';
import { badDeploy, collections, sendAndHold } from './dashboard-incident.ts';
import { killAll, QUICK, SLOW_MS, start } from './support.ts';

const TOKEN = 'a-token-for-these-tests';
const MARKUP = '<img src=x onerror="document.title=1">';

describe('the dashboard', function () {
  this.timeout(SLOW_MS);
  let browser, page, complaints, cleanups;
  const region = (name) => page.getByRole('region', { name });
  const dialog = (name) => page.getByRole('dialog', { name });
  const button = (within, name) => within.getByRole('button', { name, exact: true });
  const rowsOf = (name) => region(name).locator('tbody tr');
  const heldRows = () => rowsOf('Held transactions');
  const tile = (name) => page.getByRole('group', { name }).locator('b');
  const says = (within, text) => within.getByText(text).first().waitFor();
  const toasts = (text) => says(page.locator('#toast'), text);
  const openTab = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
  const leaveRows = () => page.mouse.move(0, 0);
  /** The page asks again when it comes into view, which saves a test the wait for its next turn. */
  const refresh = () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

  async function search(text) {
    await page.getByRole('searchbox').fill(text);
    await page.keyboard.press('Enter');
  }

  async function services(options, billingOptions) {
    const bed = await testbed(options);
    cleanups.push(bed.close);
    return {
      bed,
      shop: await bed.bus('shop', QUICK),
      billing: await bed.bus('billing', { ...QUICK, ...billingOptions }),
    };
  }

  async function serve(handler) {
    const server = createServer(handler);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cleanups.push(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  const mount = async (bus, options) =>
    `${await serve(dashboard(bus, { token: TOKEN, basePath: '/admin/txwire', ...options }))}/admin/txwire`;

  async function visit(url, tab) {
    await page.goto(`${url}/#token=${TOKEN}`);
    if (tab) await openTab(tab);
  }

  /** So many keys each have a failed invoice, which goes on failing until the story is mended. */
  async function failing(length) {
    const { shop, billing, bed } = await services();
    const story = { shop, billing, bed, broken: true, handled: [] };
    story.subscription = await billing.subscribe('invoices', ({ key }) => {
      if (story.broken) throw new PermanentError('card declined');
      story.handled.push(key);
    });
    const messages = Array.from({ length }, (_, n) => [`customer-${n}`, { invoice: n }]);
    await sendAndHold(shop, billing, messages, { failed: length });
    return story;
  }

  before(async function () {
    this.timeout(600_000);
    browser = await chromium.launch({ executablePath: await findProgram('chromium') });
  });
  beforeEach(async () => {
    [page, complaints, cleanups] = [await browser.newPage({ viewport: { width: 1280, height: 800 } }), [], []];
    page.on('pageerror', (error) => complaints.push(error.stack));
    page.on('request', (it) => new URL(it.url()).hostname === '127.0.0.1' || complaints.push(it.url()));
  });
  afterEach(async () => {
    killAll();
    await page.close();
    for (const cleanup of cleanups.reverse()) await cleanup();
    assert.deepEqual(complaints, []);
  });
  after(() => browser?.close());

  async function clearIncident(story, billing) {
    const cause = (text) => rowsOf('Failures by cause').filter({ hasText: text });
    await says(region('State'), '500 transactions need an operator.');
    assert.equal(await region('State').getByRole('listitem').count(), 0);
    await cause('EURO').waitFor();
    assert.deepEqual(await region('Failures by cause').locator('.count').allInnerTexts(), ['440', '59', '1']);

    await button(cause('Cannot price'), 'Inspect').click();
    assert.match(
      await dialog('Details').innerText(),
      /Cannot price invoice.*Caused by Error \[42P01\]: relation.*at taxRateOf.*"cents".*Recent attempts/s,
    );
    await button(dialog('Details'), 'Close').click();
    story.deployed = false;
    await button(cause('Cannot price'), 'Retry all').click();
    await says(dialog('Retry'), 'Retry 440 transactions?');
    assert.equal(story.handled.length, 0);
    const [reply] = await Promise.all([
      page.waitForResponse(/api\/retry/),
      button(dialog('Retry'), 'Retry 440').click(),
    ]);
    assert.equal(reply.headers()['content-type'], 'application/x-ndjson');
    await says(dialog('Retry'), '440 of 440 transactions handled');
    await button(dialog('Retry'), 'Close').click();

    await button(cause('EURO'), 'Inspect').click();
    await button(dialog('Details'), 'Edit').click();
    await page.getByLabel('Body').fill('{"invoice":4000,');
    await button(dialog('Edit'), 'Save and retry').click();
    await says(dialog('Edit').getByRole('alert'), /JSON/);
    await page.getByLabel('Body').fill('{"invoice":4000,"currency":"€"}');
    await button(dialog('Edit'), 'Save and retry').click();
    await toasts('It ran, and was handled.');

    await openTab('Held');
    await search('LOAD test');
    await says(region('Held transactions'), 'Showing what matches.');
    await button(page, 'Discard all that match').click();
    await says(dialog('Discard'), 'This deletes 50 messages for good.');
    await button(dialog('Discard'), 'Discard 50 for good').click();
    await toasts('Discarded 50 transactions.');

    await page.getByRole('link', { name: 'Show all' }).click();
    await says(region('Held transactions'), 'Showing all.');
    await until(async () => (await heldRows().count()) === 9);
    await page.getByLabel('Select this page').check();
    await button(page, 'Discard 9 selected').click();
    await button(dialog('Discard'), 'Discard 9 for good').click();
    await toasts('Discarded 9 transactions.');
    await leaveRows();
    await says(region('State'), 'Nothing needs an operator.');

    await until(() => story.handled.length === 440 + 14 + 2);
    const of = (key) => story.handled.filter((it) => it.key === key).map((it) => it.currency ?? it.invoice);
    assert.deepEqual(
      [of('customer-3'), of('customer-700')],
      [
        [1003, 5003],
        ['€', 4001],
      ],
    );
    assert.deepEqual(await billing.held.list(), []);
  }

  it('served by the command on PostgreSQL, outlasts an outage of the store and clears 500 failures', async () => {
    const { bed, shop, billing } = await services({ store: 'postgres', shared: true });
    const link = await tcpProxy(await bed.storeUrl('billing'));
    cleanups.push(link.close);
    const story = await badDeploy(shop, billing);
    const command = start(['dashboard', '--port', '0', '--name', 'billing', '--store', link.url]);
    const [, url, token] = await command.says(/(http:\/\/127\.0\.0\.1:\d+\/)#token=(\S+)\n/);
    await page.goto(`${url}#token=${token}`);
    await says(tile('Needs an operator'), '500');
    assert.equal(page.url(), url);
    // The command was given no broker, so it cannot know.
    await says(region('Backlog'), 'in the broker –');

    link.cut();
    await page.reload();
    await says(page.getByRole('alert'), 'The store does not answer');
    assert.deepEqual(await region('Summary').locator('b').allInnerTexts(), Array(5).fill('–'));
    link.restore();
    await clearIncident(story, billing);

    const scrape = async () => (await fetch(`${url}metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
    await until(async () => /^txwire_handled_messages_total\{.*replica=.*\} 456$/m.test(await scrape()));
    assert.equal((await command.stop()).code, 0);
    await refresh();
    await says(page.getByRole('alert'), 'The dashboard cannot be reached.');
  });

  it("mounted behind Express's body parsers on SQLite, takes a pasted address and clears 500 failures", async () => {
    const { shop, billing } = await services({ store: 'sqlite' });
    const story = await badDeploy(shop, billing);
    const app = express()
      .use(express.json(), express.urlencoded())
      .use('/txwire', dashboard(billing, { token: TOKEN }));
    const url = `${await serve(app)}/txwire`;
    await page.goto(url);
    await page.getByLabel('Token').fill('the-wrong-token');
    await button(page, 'Open').click();
    await says(page, 'That token was refused.');
    await page.getByLabel('Token').fill(`The dashboard of "billing" is at ${url}/#token=${TOKEN} `);
    await button(page, 'Open').click();
    await clearIncident(story, billing);
  });

  it('says that its process is frozen, wherever the page is scrolled to, and recovers by itself', async () => {
    const { billing } = await failing(12);
    const link = await tcpProxy(await mount(billing));
    cleanups.push(link.close);
    await page.setViewportSize({ width: 1280, height: 400 });
    await visit(link.url);
    await says(tile('Needs an operator'), '12');
    await region('Destinations').scrollIntoViewIfNeeded();

    link.stall();
    await refresh();
    const alarm = page.getByRole('alert');
    await alarm.getByText('gave no answer within 4 s').waitFor({ timeout: 15_000 });
    const { y, height } = await alarm.boundingBox();
    assert.ok(y >= 0 && y + height <= 400 && (await page.evaluate(() => scrollY)) > 0);
    assert.equal(await tile('Needs an operator').innerText(), '–');
    assert.equal(await page.locator('.top .green, .verdict.green').count(), 0);

    await billing.held.discard({ key: 'customer-0' });
    link.restore();
    await tile('Needs an operator').getByText('11').waitFor({ timeout: 15_000 });
    assert.equal(await alarm.innerText(), '');
  });

  it('keeps rows still under the pointer, and acts once on a double click', async () => {
    const story = await failing(3);
    const { billing } = story;
    // Once this leads the page, its name takes more lines.
    const name = 'refunds-that-are-above-the-limit-and-need-a-review';
    await billing.triggers.put({ name, destination: 'refunds', rules: [{ when: 'body > 9', stop: true }] });
    const changes = [];
    page.on('request', (it) => it.method() === 'POST' && changes.push(new URL(it.url()).pathname.split('/').at(-1)));
    await page.setViewportSize({ width: 390, height: 1200 });
    await visit(await mount(billing), 'Held');
    await says(region('State'), '3 transactions need an operator.');
    story.broken = false;
    const places = () => heldRows().evaluateAll((rows) => rows.map((row) => row.getBoundingClientRect().top));
    const moved = async () => (await places()).map((top, index) => Math.round(Math.abs(top - before[index])));
    await button(heldRows().first(), 'Retry').hover();
    const before = await places();
    await page.mouse.down();
    await page.mouse.up();
    await says(page, 'Rows keep still');
    await page.locator('tr.gone').waitFor();
    assert.deepEqual(await moved(), [0, 0, 0]);
    await page.mouse.down();
    await page.mouse.up();
    await billing.held.discard({ reason: 'failed' });
    await refresh();
    await region('State').getByRole('heading', { name: 'Nobody is running the trigger' }).waitFor();
    assert.deepEqual(await moved(), [0, 0, 0]);
    await leaveRows();
    await says(page, 'Nothing is held.');

    // The second click of this pair comes after the button has turned into its opposite.
    await openTab('Replicas');
    await button(region('Triggers'), 'Disable').click();
    await region('Triggers').locator('button:not([aria-busy])', { hasText: 'Enable' }).waitFor();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await openTab('Held');
    await says(page, 'Nothing is held.');
    assert.deepEqual(changes, ['retry', 'disable']);
    assert.equal(story.handled.length, 1);
    assert.equal((await billing.triggers.list())[0].enabled, false);
  });

  it('keeps the focus as rows change, keeps the filter over a reload, and leaves an emptied last page', async () => {
    const story = await failing(28);
    const { billing } = story;
    const held = await billing.held.list();
    await visit(await mount(billing), 'Held');
    await region('Held transactions').getByLabel('Reason').selectOption('failed');
    await search('declined');
    await page.waitForURL(/search=declined/);
    await page.reload();
    assert.equal(await page.getByRole('searchbox').inputValue(), 'declined');
    assert.equal(await page.getByLabel('Reason').inputValue(), 'failed');

    await leaveRows();
    const focus = () =>
      page.evaluate(() => [
        document.activeElement.closest('tr')?.querySelector('code').textContent,
        document.activeElement.textContent,
      ]);
    await button(heldRows().nth(2), 'Inspect').focus();
    await page.keyboard.press('Tab');
    await billing.held.discard(held[0].id);
    await refresh();
    await heldRows().getByText(held[0].key, { exact: true }).waitFor({ state: 'detached' });
    assert.deepEqual(await focus(), [held[2].key, 'Retry']);
    story.broken = false;
    await page.keyboard.press('Enter');
    await page.locator('tr.gone').waitFor();
    assert.deepEqual(await focus(), [held[2].key, 'Retry']);
    for (const _ of ['Discard', 'the next row']) await page.keyboard.press('Tab');
    assert.equal((await focus())[0], held[3].key);

    await button(page, 'Next').click();
    await until(async () => (await heldRows().count()) === 1);
    await leaveRows();
    await billing.held.discard(held.at(-1).id);
    await refresh();
    await until(async () => (await heldRows().count()) === 25);
  });

  it('reaches every blocked key past a busy one, and says what a skip releases and what a retry came to', async () => {
    const story = await failing(14);
    const { shop, billing } = story;
    await shop.transaction((tx) => ['north', 'south'].map((key) => tx.send('invoices', {}, { key })));
    const busy = Array.from({ length: 599 }, () => ['customer-0', {}]);
    const others = ['north', 'south', ...Array.from({ length: 13 }, (_, n) => `customer-${n + 1}`)];
    await sendAndHold(shop, billing, [...busy, ...others.map((key) => [key, {}])], { waiting: 599 + 15 });
    await visit(await mount(billing));
    const rows = rowsOf('Blocked keys');
    const keys = () => rows.locator('.lead').allInnerTexts();
    assert.match(await rows.first().innerText(), /customer-0.*card declined.*599/s);
    const first = await keys();
    await button(region('Blocked keys'), 'Next').click();
    await until(async () => (await rows.count()) === 6);
    assert.deepEqual([...first, ...(await keys())].sort(), ['customer-0', ...others].sort());
    await button(rows.last(), 'Retry').click();
    await toasts('It failed again: card declined.');

    await page.goto(page.url().replace(/#.*|$/, '#tab=held&key=south&reason=waiting'));
    await button(heldRows(), 'Retry').click();
    await toasts('It cannot run yet: it waits for');
    await button(heldRows(), 'Inspect').click();
    await button(dialog('Details'), 'Skip').click();
    await says(dialog('Skip'), 'Release 2 keys?');
    assert.deepEqual((await dialog('Skip').locator('code').allInnerTexts()).sort(), ['north', 'south']);
    story.broken = false;
    await button(dialog('Skip'), 'Skip and release').click();
    await until(() => story.handled.length === 2);
    assert.deepEqual(story.handled.sort(), ['north', 'south']);
  });

  it('says when a search gave up, searches on, and discards no more than it counted', async () => {
    const { shop, billing } = await failing(3);
    await sendAndHold(shop, billing, [['early', { note: 'needle' }]], { failed: 4 });
    const pageOf = billing.held.page.bind(billing.held);
    billing.held.page = (options) => pageOf({ ...options, timeoutMs: 0 });
    await visit(await mount(billing), 'Held');
    await search('needle');
    await says(page, 'The search gave up before it had read everything');
    await button(page, 'Keep searching').click();
    await says(heldRows(), '{"note":"needle"}');

    await button(page, 'Discard all that match').click();
    await says(dialog('Discard'), 'Discard 1 transaction?');
    await sendAndHold(shop, billing, [['late', { note: 'needle' }]], { failed: 5 });
    await button(dialog('Discard'), 'Discard 1 for good').click();
    await toasts('Discarded 1 transaction.');
    assert.deepEqual(
      (await billing.held.list({ search: 'needle' })).map(({ key }) => key),
      ['late'],
    );
  });

  it('says that a torn transaction cannot run, handles a part on request, and can stop waiting for a retry', async () => {
    const bed = await testbed();
    cleanups.push(bed.close);
    const options = { ...QUICK, timing: { ...QUICK.timing, tornMs: 200 }, broker: faulty(memoryBroker()) };
    const [shop, billing] = [await bed.bus('shop', options), await bed.bus('billing', options)];
    const handled = [];
    const subscription = await billing.subscribe('invoices', ({ body }) => {
      if (body === 'bad') throw new PermanentError('card declined');
      handled.push(body);
    });
    options.broker.drop((_, { body }) => body.includes('lost'));
    await shop.transaction((tx) => ['came', 'lost'].map((body) => tx.send('invoices', body)));
    await sendAndHold(shop, billing, [['customer-1', 'bad']], { torn: 1, failed: 1 });
    await visit(await mount(billing), 'Held');
    const torn = heldRows().filter({ hasText: 'torn' });
    await button(torn, 'Retry').click();
    await toasts('It cannot run: some of its messages are missing.');
    await button(torn, 'Inspect').click();
    await button(dialog('Details'), 'Handle what came').click();
    await button(dialog('Retry'), 'Handle what came').click();
    await toasts('It ran, and was handled.');
    assert.deepEqual(handled, ['came']);

    await subscription.close();
    const retryAndWait = billing.held.retryAndWait.bind(billing.held);
    let stopped = false;
    billing.held.retryAndWait = (which, options) =>
      retryAndWait(which, { ...options, waitMs: SLOW_MS }).finally(() => {
        stopped = true;
      });
    await openTab('Overview');
    await button(rowsOf('Failures by cause'), 'Retry all').click();
    await button(dialog('Retry'), 'Retry 1').click();
    await dialog('Retry').getByRole('progressbar', { name: '0 of 1' }).waitFor();
    await until(async () => (await billing.held.list({ reason: 'retrying' })).length === 1);
    await button(dialog('Retry'), 'Stop').click();
    await toasts('Stopped.');
    await until(() => stopped);
  });

  it('fits 390 px, shows content as text, and discards and erases only when told to', async () => {
    const { shop, billing } = await services();
    const key = `${MARKUP}${'-long'.repeat(20)}`;
    await billing.subscribe('invoices', () => {
      throw new PermanentError(`declined ${key}`);
    });
    await sendAndHold(shop, billing, [[key, { note: MARKUP }]], { failed: 1 });
    await sendAndHold(shop, billing, [[key, { note: 'secret' }]], { waiting: 1 });
    await page.setViewportSize({ width: 390, height: 844 });
    await visit(await mount(billing));
    const outside = () =>
      page
        .locator('td, button, input, select, dialog')
        .evaluateAll((all) => all.filter((it) => it.getBoundingClientRect().right > 390).map((it) => it.outerHTML));
    await rowsOf('Blocked keys').waitFor();
    assert.deepEqual(await outside(), []);
    await openTab('Held');
    await button(heldRows().first(), 'Inspect').click();
    assert.ok((await dialog('Details').innerText()).includes(`declined ${MARKUP}`));
    await button(dialog('Details'), 'Discard').click();
    await says(dialog('Discard'), 'This deletes 1 message for good.');
    assert.deepEqual(await outside(), []);
    assert.equal(await page.locator('main img, dialog img').count(), 0);
    await button(dialog('Discard'), 'Cancel').click();
    assert.equal((await billing.held.list()).length, 2);

    await button(dialog('Details'), 'Erase key').click();
    await button(dialog('Erase'), 'Erase for good').click();
    await says(dialog('Erase'), '2 transactions had yet to be published or handled');
    assert.deepEqual(await billing.held.list({ search: 'secret' }), []);
  });

  it('calls out a mistyped name, and a subscription and a trigger that nobody runs', async () => {
    const { bed, billing, subscription } = await failing(1);
    await visit(await mount(await bed.bus('biling', { ...QUICK, store: await bed.store('billing'), relay: false })));
    await says(region('State'), 'no trace of a service named "biling"');
    await says(region('State'), 'It knows "billing".');
    assert.equal(await tile('Handled').innerText(), '–');

    await billing.triggers.put({ name: 'big', destination: 'refunds', rules: [{ when: 'body > 9', stop: true }] });
    await visit(await mount(billing), 'Replicas');
    await says(region('State'), 'Nobody is running the trigger big.');
    await says(rowsOf('Subscriptions'), '1 replica');
    await says(rowsOf('Replicas').filter({ hasText: `:${process.pid}` }), 'alive');
    await subscription.close();
    await says(region('State'), 'Nobody is running the subscription to invoices.');
  });

  it("shows delayed messages, schedules, sagas, a trace, gaps and a migration's progress", async () => {
    const bed = await testbed();
    cleanups.push(bed.close);
    const brokers = { old: faulty(memoryBroker()), next: memoryBroker() };
    const via = (path) => ({ ...QUICK, brokers, destinations: { invoices: { sendVia: [path] } } });
    const [early, late] = [await bed.bus('early', via('old')), await bed.bus('late', via('next'))];
    const billing = await bed.bus('billing', { ...QUICK, brokers });
    await billing.subscribe('invoices', () => {});
    // Every copy is dropped, or repair would close the gap.
    brokers.old.drop((_, { body }) => body.includes('lost'));
    await early.send('invoices', 'lost');
    let id;
    for (const sender of [early, late, late, late]) id = await sender.send('invoices', 1);
    await collections(late, billing);
    await billing.schedules.put({ name: 'dunning', cron: '0 6 * * *', destination: 'reminders', body: { days: 14 } });
    await billing.send('reminders', { invoice: 977 }, { delayMs: 3_600_000 });

    await visit(await mount(billing), 'Delayed');
    await says(rowsOf('Schedules').filter({ hasText: 'dunning' }), '0 6 * * *');
    await says(rowsOf('Delayed messages').filter({ hasText: '{"invoice":977}' }), /in (59|60) min/);
    await openTab('Sagas');
    assert.match(await rowsOf('Sagas').first().innerText(), /debt-9.*running.*4200.*timeout remind in 2[34] h/s);
    await search('debt-1');
    await until(async () => (await rowsOf('Sagas').count()) === 1);
    await button(rowsOf('Sagas'), 'Inspect').click();
    await says(dialog('Details'), '"cents": 150');
    await page.keyboard.press('Escape');

    await openTab('Overview');
    await region('Destinations')
      .getByRole('row', { name: /next.*75%/ })
      .waitFor();
    await region('Gaps')
      .getByRole('row', { name: /^invoices early early@\S+ 1$/ })
      .waitFor();
    await page.getByLabel('Message id').fill(id);
    await button(page, 'Trace').click();
    await says(dialog('Trace'), 'handled');
  });

  it('refuses requests with no token or from another site, and every change when it is read-only', async () => {
    const { billing } = await failing(1);
    const [{ id }] = await billing.held.list();
    const [url, writable] = [await mount(billing, { readOnly: true }), await mount(billing)];
    const authorization = `Bearer ${TOKEN}`;
    async function check(base, line, headers, status, body?) {
      const [method, path] = line.split(' ');
      const [response] = await once(request(base + path, { method, headers }).end(body), 'response');
      assert.equal(response.resume().statusCode, status, `${line} ${Object.keys(headers)}`);
    }
    const looks = ['held', 'groups', 'count', 'replicas', 'delayed', 'schedules', 'sagas'].map((it) => `/api/${it}`);
    const changes = ['retry', 'discard', 'skip', 'edit', 'erase', 'enable', 'disable'].map(
      (it) => `/api/${it}?id=${id}`,
    );
    for (const [paths, method, status] of [
      [[...looks, '/metrics'], 'GET', 200],
      [changes, 'POST', 403],
    ]) {
      for (const line of paths.map((path) => `${method} ${path}`)) {
        await check(url, line, { authorization }, status);
        await check(writable, line, { authorization: `${authorization}x` }, 401);
        await check(writable, line, { authorization, 'sec-fetch-site': 'same-site' }, 403);
      }
    }
    await check(url, 'GET /api/held', {}, 401);
    await check(url, 'GET /api/held', { authorization, origin: 'http://127.0.0.1:1' }, 403);
    await check(url, 'GET /none.js', {}, 404);
    const badInput = [
      ['GET /api/held?reason=none', 400],
      ['GET /api/delayed?after={', 400],
      ['GET /api/groups?after=x', 400],
      [`GET /api/discard?id=${id}`, 404],
      ['POST /api/discard', 400],
      ['POST /api/discard?search=', 400],
      ['POST /api/discard?reasn=failed', 400],
      ['POST /api/edit?id=none', 404, '{}'],
      [`POST /api/edit?id=${id}`, 400, Buffer.from([0xff])],
      [`POST /api/edit?id=${id}`, 413, Buffer.alloc(2 ** 20 + 1, '1')],
    ];
    for (const [line, status, body] of badInput) await check(writable, line, { authorization }, status, body);
    assert.deepEqual((await billing.held.get(id)).parts[0].body, { invoice: 0 });

    await visit(url, 'Held');
    await heldRows().waitFor();
    assert.deepEqual(await region('Held transactions').getByRole('button').allInnerTexts(), ['Search', 'Inspect']);
    assert.throws(() => dashboard(billing, { token: 'short' }), { code: 'INVALID_OPTION' });
    assert.throws(() => dashboard(billing, { token: TOKEN, readonly: true }), /"readonly" is not a known option/);
  });
});

describe("the dashboard's rates", () => {
  it('are unknown until they span the rhythm in which replicas share counts, at first and after a break', () => {
    const history = new History();
    const rateAt = (seconds) => {
      // 100 a second, shared every 5 s.
      history.add(seconds * 1000, [{ handled: 500 * Math.floor(seconds / 5), held: {}, paths: {} }]);
      return history.latest.handled;
    };
    assert.deepEqual([4, 6, 8, 12, 14, 16].map(rateAt), [undefined, undefined, undefined, undefined, 100, 100]);
    assert.deepEqual([104, 106, 114].map(rateAt), [undefined, undefined, 100]);
  });
});
