import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { PermanentError } from '@txwire/core';
import { range, record, SECOND, scenario } from './support/world.ts';

/** Billing refuses any body with an `error`, until it is mended. */
async function incident(world, options = {}) {
  const story = { broken: true };
  const handler = (message, tx) => {
    if (story.broken && message.body.error) throw new PermanentError(message.body.error);
    record()(message, tx);
  };
  return Object.assign(story, await world.pair({}, { handler, ...options }));
}

const outcomesOf = ({ outcomes }) => Object.fromEntries(Object.entries(outcomes).filter(([, count]) => count > 0));

describe('An incident', () => {
  scenario('keeps the stack, the causes and recent attempts of a failure, and logs the error itself', async (world) => {
    const logged = [];
    const logger = { warn: (fields) => logged.push(fields), error: assert.fail };
    const root = Object.assign(new Error(`postgres://me:secret@db ${'x'.repeat(1e6)}`), { code: 'ECONNRESET' });
    let thrown: Error | undefined;
    function chargeCard({ attempt }) {
      thrown = new TypeError(`attempt ${attempt}`, { cause: root });
      root.cause = thrown;
      throw thrown;
    }
    const { shop, billing } = await world.pair({ logger }, { handler: chargeCard, maxAttempts: 7 });
    await shop.send('billing', 1);
    const [{ id }] = await world.held(billing, 'failed');
    const { errors, failures } = await billing.held.get(id);
    assert.deepEqual(
      errors.map(({ name, code }) => [name, code]),
      [
        ['TypeError', undefined],
        ['Error', 'ECONNRESET'],
      ],
    );
    assert.match(errors[0].stack, /^at .*chargeCard/);
    assert.ok(JSON.stringify(errors).length < 6000 && !JSON.stringify(errors).includes('secret'));
    assert.deepEqual(
      failures.map(({ error }) => error),
      range(5, 3).map((n) => `attempt ${n}`),
    );
    assert.ok(failures.every(({ at }, index) => index === 0 || at > failures[index - 1].at));
    assert.equal(logged[0].err, thrown);
  });

  scenario('groups failures by cause, and retries one group', async (world) => {
    const story = await incident(world);
    const { shop, billing } = story;
    for (const n of range(30)) await shop.send('billing', { error: `No order A-${n} for u${n}@x.org (status 404)` });
    for (const key of ['ann', 'bob']) await shop.send('billing', { error: `${key} is unknown` }, { key });
    await shop.send('billing', { error: 'No order A-1 for u@x.org (status 500)' });
    await world.held(billing, 'failed', 33);
    const { groups } = await billing.held.groups();
    assert.deepEqual(
      groups.map(({ transactions }) => transactions),
      [30, 2, 1],
    );
    assert.deepEqual(await billing.held.groups({ limit: 1, offset: 1 }), { groups: [groups[1]], more: true });
    assert.deepEqual(outcomesOf(await billing.held.retryAndWait(groups[1].filter)), { failed: 2 });
    story.broken = false;
    assert.deepEqual(outcomesOf(await billing.held.retryAndWait(groups[0].filter)), { handled: 30 });
    assert.equal((await billing.held.count()).transactions, 3);
  });

  scenario('discards only what was counted, though its successors then fail alike', async (world) => {
    const { shop, billing } = await incident(world);
    for (const key of ['a', 'b', 'a']) await shop.send('billing', { error: 'No' }, { key });
    const [first] = await world.held(billing, 'failed', 2);
    await world.held(billing, 'waiting');
    const { asOf, sample, ...count } = await billing.held.count({ cause: first.cause });
    assert.deepEqual(count, {
      transactions: 2,
      messages: 2,
      reasons: { failed: 2 },
      keys: ['a', 'b'],
      moreKeys: false,
      complete: true,
    });
    assert.equal(sample[0].preview.text, '{"error":"No"}');
    await billing.held.discard([first.id, 'unknown']);
    await world.held(billing, 'waiting', 0);
    await world.held(billing, 'failed', 2);
    const progress = [];
    assert.equal(await billing.held.discard({ cause: first.cause, asOf }, { onProgress: (n) => progress.push(n) }), 1);
    assert.deepEqual([progress, (await billing.held.list()).map(({ key }) => key)], [[1], ['a']]);
    for (const all of [{ search: '' }, { asOf }])
      await assert.rejects(billing.held.discard(all), { code: 'INVALID_OPTION' });
  });

  scenario('does not discard a row that came to the cause after the count', async (world) => {
    const errors = { ann: 'Bad field', bob: 'The database is down' };
    const handler = ({ key }) => Promise.reject(new Error(errors[key]));
    const { shop, billing } = await world.pair({}, { handler, backoffMs: () => 2000, maxAttempts: 100 });
    for (const key of ['ann', 'bob']) await shop.send('billing', key, { key });
    const { cause } = (await world.held(billing, 'retrying', 2)).find(({ key }) => key === 'ann');
    const { asOf } = await billing.held.count({ cause });
    errors.bob = errors.ann;
    await world.until(async () => (await billing.held.count({ cause })).transactions === 2);
    assert.equal(await billing.held.discard({ cause, asOf }), 1);
  });

  scenario('runs none of the rows that a discard by ids has chosen', async (world) => {
    const { shop, billing } = await incident(world);
    await shop.send('billing', { error: 'No' }, { key: 'ann' });
    await Promise.all(range(1500).map((n) => shop.send('billing', { error: 'No' }, { key: `k${n}` })));
    await world.until(async () => (await billing.held.groups()).groups[0]?.transactions === 1501);
    await shop.send('billing', 'successor', { key: 'ann' });
    await world.held(billing, 'waiting');
    assert.equal(await billing.held.discard((await billing.held.list({ limit: 2000 })).map(({ id }) => id)), 1502);
    assert.deepEqual(await world.settle(0), []);
  });

  scenario('refuses to edit a running transaction, also once it has been skipped', async (world) => {
    let finish: (() => void) | undefined;
    const handler = () =>
      story.broken ? Promise.reject(new PermanentError('No')) : new Promise<void>((resolve) => (finish = resolve));
    const story = await incident(world, { handler });
    const { shop, billing } = story;
    await shop.send('billing', 'wrong', { key: 'ann' });
    const [{ id }] = await world.held(billing, 'failed');
    story.broken = false;
    await billing.held.retry(id);
    await world.until(() => finish);
    assert.equal(await billing.held.skip({ destination: 'billing', key: 'ann' }), 1);
    await assert.rejects(billing.held.edit(id, { body: 'right' }), { code: 'NOT_READY' });
    finish();
  });

  scenario('finds a row of the first release by its own cause, without the index', async (world) => {
    const { shop, billing } = await incident(world);
    for (const error of ['No order 1', 'No order 2', 'Other']) await shop.send('billing', { error });
    await world.held(billing, 'failed', 3);
    const store = await world.store('billing').open({ name: 'old', onError: assert.fail });
    const rows = await store.scan('held', { limit: 3 });
    await store.write({
      held: rows.map((row) => ({ op: 'put', row: { ...row, version: row.id }, expect: row.version })),
    });
    world.processOf(billing).onCall = (name, _, [, scan]) => (name === 'scan' && scan.cause ? 'fail' : undefined);
    const [first, second] = await billing.held.list();
    assert.deepEqual(await billing.held.list({ cause: first.cause }), [first, second]);
    assert.equal(await billing.held.discard({ cause: first.cause }), 2);
    await store.close();
  });

  scenario('searches bodies and ids in any case, and says when it gave up', async (world) => {
    const { shop, billing } = await incident(world);
    for (const n of range(20)) await shop.send('billing', { error: 'No', n });
    await shop.transaction((tx) => {
      tx.send('billing', { error: 'No' });
      tx.send('billing', { pad: 'x'.repeat(500), name: 'ZOË "Σ" (a+)' }, { id: 'Invoice-9' });
    });
    const body = gzipSync('{"error":"No","name":"Packed"}');
    await world.publish('billing', { id: 'p', body, headers: { 'content-encoding': 'gzip' } });
    const pair = (await world.held(billing, 'failed', 22)).find(({ messages }) => messages === 2);
    const find = async (search) => (await billing.held.page({ search })).rows;
    for (const search of ['zoë "σ" (A+)', 'INVOICE-9', pair.id.toUpperCase(), `${pair.transaction}.1`])
      assert.deepEqual(
        (await find(search)).map(({ id }) => id),
        [pair.id],
        search,
      );
    assert.match((await find('zoë'))[0].preview.text, /^…x+","name":"ZOË/);
    assert.deepEqual([(await find('packed')).length, await find('.*')], [1, []]);

    const pages = [await billing.held.page({ search: 'packed', timeoutMs: 0 })];
    assert.deepEqual([pages[0].gaveUp, pages[0].rows], [true, []]);
    while (pages.at(-1).next)
      pages.push(await billing.held.page({ search: 'packed', timeoutMs: 0, after: pages.at(-1).next }));
    assert.equal(pages.flatMap(({ rows }) => rows).length, 1);
    assert.equal((await billing.held.count({ search: 'No' }, { timeoutMs: 0 })).complete, false);
    assert.equal((await billing.held.page({ limit: 22 })).next, undefined);
  });

  scenario('traces an id inside a large held message, and calls an unknown one unknown', async (world) => {
    const { shop, billing } = await incident(world);
    await shop.send('billing', { error: 'No', pad: 'x'.repeat(400_000) }, { id: 'large' });
    await world.held(billing, 'failed');
    assert.equal((await billing.trace('large')).state, 'held');
    assert.match((await billing.trace('mistyped')).why, /no record of it/);
  });

  scenario('says whether a retry ran, or why it cannot', async (world) => {
    const story = await incident(world);
    const { shop, billing } = story;
    for (const body of [{ error: 'No' }, {}, {}]) await shop.send('billing', body, { key: 'a' });
    await world.publish('billing', { body: 1, headers: { 'txw-id': 't.1', 'txw-transaction': 't', 'txw-first': '1' } });
    const [torn] = await world.held(billing, 'torn');
    const [, last] = await world.held(billing, 'waiting', 2);
    const report = await billing.held.retryAndWait([last.id, torn.id]);
    assert.deepEqual(outcomesOf(report), { waiting: 1, torn: 1 });
    assert.equal(report.rows.find(({ outcome }) => outcome === 'waiting').blockedBy, last.blockedBy);
    story.broken = false;
    assert.deepEqual(outcomesOf(await billing.held.retryAndWait({ key: 'a' })), { handled: 3 });
    await billing.close();
    const operator = await world.bus('billing');
    assert.deepEqual(outcomesOf(await operator.held.retryAndWait(torn.id, { partial: true })), { pending: 1 });
  });

  scenario('lists every blocked key with its count, and names all that a skip releases', async (world) => {
    const { shop, billing } = await incident(world);
    await shop.transaction((tx) => {
      for (const key of ['busy', 'k0']) tx.send('billing', { error: 'No' }, { key });
    });
    for (const _ of range(599)) await shop.send('billing', {}, { key: 'busy' });
    for (const n of range(13, 1)) await shop.send('billing', { error: 'No' }, { key: `k${n}` });
    for (const n of range(14)) await shop.send('billing', {}, { key: `k${n}` });
    await world.held(billing, 'waiting', 613);
    const [first, second] = [await billing.blocked({ limit: 10 }), await billing.blocked({ limit: 10, offset: 10 })];
    const keys = [...first.keys, ...second.keys];
    assert.deepEqual([first.complete, second.complete, new Set(keys.map(({ key }) => key)).size], [false, true, 15]);
    assert.deepEqual(
      keys.map(({ waiting, cause }) => `${waiting} ${cause.reason}`),
      ['599 failed', ...range(14).map(() => '1 failed')],
    );
    const which = { destination: 'billing', key: 'k0' };
    assert.deepEqual(await billing.held.planSkip(which), {
      blockers: 1,
      gaps: 0,
      keys: ['busy', 'k0'],
      moreKeys: false,
    });
    await billing.held.skip(which);
    await world.held(billing, 'waiting', 13);
  });

  scenario('edits a body in its place, and keeps the original', async (world) => {
    const { shop, billing } = await incident(world);
    const sent = await shop.send('billing', { error: 'No' }, { key: 'a' });
    await shop.send('billing', 2, { key: 'a' });
    const [{ id }] = await world.held(billing, 'failed');
    await assert.rejects(billing.held.edit(id, { text: '{"cents":' }), { code: 'INVALID_MESSAGE' });
    await assert.rejects(billing.held.edit(id, { text: '9007199254740993' }), { code: 'INVALID_MESSAGE' });
    await assert.rejects(billing.held.edit(id, { position: 2, body: 1 }), { code: 'INVALID_OPTION' });
    await billing.held.edit(id, { body: 0 }, { retry: false });
    await world.pass(5 * SECOND);
    const [part] = (await billing.held.get(id)).parts;
    assert.deepEqual([part.body, part.original.body, world.effects()], [0, { error: 'No' }, []]);
    await billing.held.edit(id, { position: 1, text: '1' });
    await shop.resend({ destination: 'billing' });
    assert.deepEqual(await world.settle(2), [1, 2]);
    assert.deepEqual((await billing.trace(sent)).places[0].edits[0].original, { error: 'No' });
    assert.equal(await billing.held.edit(id, { body: 1 }), false);
  });

  scenario('says which replicas are alive, and what nobody runs', async (world) => {
    const { billing } = await incident(world);
    await billing.triggers.put({
      name: 'big',
      destination: 'billing',
      rules: [{ when: 'true', run: { send: 'audit' } }],
    });
    const operator = await world.bus('biling', { store: world.store('billing') });
    const running = async () => {
      await world.pass(20 * SECOND);
      const { subscriptions, triggers, replicas } = await operator.replicas();
      return [...subscriptions, ...triggers]
        .map((it) => it.replicas)
        .concat(replicas.filter(({ alive }) => !alive).length);
    };
    assert.deepEqual(await running(), [1, 0, 0]);
    await (await world.bus('billing')).triggers.start();
    assert.deepEqual(await running(), [1, 1, 0]);
    world.kill(billing);
    assert.deepEqual(await running(), [0, 1, 1]);
    const { nameKnown, names } = await operator.replicas();
    assert.deepEqual([nameKnown, names], [false, ['billing']]);
    assert.equal((await (await world.bus('shop')).replicas()).nameKnown, false);
  });
});
