import assert from 'node:assert/strict';
import { ACCEPTED, PermanentError, RetryLater, txwire } from '@txwire/core';
import { containing, DAY, SECOND, scenario } from './support/world.ts';

const id = 'p1';
const patient = { id, timeoutMs: DAY };
const failing = () => assert.fail('secret');

async function start(world, server, options = {}) {
  const billing = await world.bus('billing');
  await billing.serve('charge', server, options);
  return { billing, shop: await world.bus('shop') };
}

const dispatch = (shop, options = {}) =>
  assert.rejects(shop.request('charge', 1, { id, timeoutMs: 0, ...options }), { code: 'NOT_READY' });

/** Waits until each bus shows that progress, with the destination named and without. */
async function shows(world, buses, state, reason?) {
  for (const bus of buses) {
    for (const destination of ['charge', undefined]) {
      await world.until(async () => {
        const { progress } = await bus.requests.status(id, destination);
        return progress?.state === state && progress.reason === reason;
      });
    }
  }
}

describe('requests.status', () => {
  for (const [form, ask] of Object.entries({
    request: dispatch,
    'tx.request': (shop) => shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' })),
  })) {
    scenario(`follows a ${form} on both sides, from running through held to its response`, async (world) => {
      let broken = true;
      const slow = () => world.pass(5 * SECOND).then(broken ? failing : () => 'paid');
      const { shop, billing } = await start(world, slow, { maxAttempts: 2, backoffMs: 5 * SECOND });
      await ask(shop);
      assert.deepEqual(await shop.requests.status(id, 'charge'), { state: 'dispatched' });
      await shows(world, [shop, billing], 'running');
      await shows(world, [shop, billing], 'held', 'retrying');
      await shows(world, [shop, billing], 'held', 'failed');
      broken = false;
      await billing.held.retry({ reason: 'failed' });
      await shows(world, [shop, billing], 'running');
      await world.pass(10 * SECOND);
      for (const bus of [shop, billing]) {
        assert.deepEqual(await bus.requests.status(id), { state: 'responded', response: 'paid' });
        assert.deepEqual(await bus.requests.status(id, 'charg'), { state: 'unknown' });
      }
      assert.deepEqual(await shop.held.list(), []);
      assert.ok(!world.broker.published.some(({ message }) => message.body.includes('secret')));
    });
  }

  scenario('a notice that comes late does not replace a newer one', async (world) => {
    const { shop } = await start(world, () => world.pass(3 * SECOND).then(failing), { maxAttempts: 1 });
    world.broker.delay(containing('running'), { delayMs: 5 * SECOND });
    await dispatch(shop);
    await world.pass(60 * SECOND);
    assert.equal((await shop.requests.status(id)).progress.reason, 'failed');
  });

  scenario('a prompt answer, or a caller that asks for no notices, gets none', async (world) => {
    const { shop, billing } = await start(world, ({ body }) => body || failing(), { maxAttempts: 1 });
    await shop.request('charge', 1);
    const meta = { request: { id, fingerprint: 'f', destination: 'charge' }, replyTo: ['txwire.reply.old'] };
    const { message } = world.broker.published.find(({ destination }) => destination === 'charge');
    const { 'txw-check': _, ...headers } = message.headers;
    const renamed = Object.entries(headers).map(([name, value]) => [name, value.replace(message.id, 'other')]);
    await world.publish('charge', {
      id: 'other',
      body: 0,
      headers: { ...Object.fromEntries(renamed), 'txw-counter': '2', 'txw-meta': JSON.stringify(meta) },
    });
    await shows(world, [billing], 'held', 'failed');
    await world.pass(10 * SECOND);
    const replies = world.broker.published.filter(({ destination }) => destination.startsWith('txwire.reply.'));
    assert.ok(replies.length > 0 && !replies.some(({ message }) => message.body.includes('progress')));
  });
});

describe('every request ends', () => {
  const discarded = { code: 'DISCARDED', message: 'An operator discarded the request.' };
  const unanswered = { code: 'UNANSWERED', inDoubt: true };

  scenario('one that any bus on the store discards, for every caller', async (world) => {
    const { shop, billing } = await start(world, failing, { maxAttempts: 1 });
    const outcomes = await world.plainConsumer('orders');
    await dispatch(shop);
    await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' }));
    await world.held(billing, 'failed', 2);
    const operator = await txwire({ name: 'operator', store: world.store('billing'), runtime: world.clock });
    assert.equal(await operator.held.discard({ reason: 'failed' }), 2);
    await operator.close();
    for (const caller of [shop, await world.bus('kiosk')])
      await assert.rejects(caller.request('charge', 1, patient), discarded);
    await world.until(() => outcomes.length > 0);
    assert.deepEqual(JSON.parse(outcomes[0].body), { destination: 'charge', id, ok: false, error: discarded });
    assert.deepEqual(await billing.requests.status(id), { state: 'responded', error: discarded });
  });

  scenario('a handler that is running at the discard does not commit', async (world) => {
    const handler = async ({ attempt }, tx) => {
      if (attempt === 1) failing();
      tx.db.append('effects', 1);
      await billing.held.discard({ destination: 'charge' });
    };
    const { shop, billing } = await start(world, handler);
    await assert.rejects(shop.request('charge', 1, patient), discarded);
    assert.deepEqual(await world.settle(0), []);
  });

  scenario("discarding a group's copy ends nothing", async (world) => {
    const { shop, billing } = await start(world, () => world.pass(20 * SECOND).then(() => 'paid'));
    await billing.subscribe('charge', failing, { group: 'audit', maxAttempts: 1 });
    await dispatch(shop);
    await billing.held.discard((await world.held(billing, 'failed'))[0].id);
    assert.equal(await shop.request('charge', 1, patient), 'paid');
  });

  for (const form of ['subscribe', 'subscribeBatches']) {
    scenario(`one that ${form} handles, ignores or finds expired`, async (world) => {
      const [shop, billing] = [await world.bus('shop'), await world.bus('billing')];
      await dispatch(shop, { ttlMs: SECOND, type: 'card' });
      await world.pass(5 * SECOND);
      await billing[form]('charge', (_, tx) => tx.db.append('effects', 1), { types: ['card'] });
      const unhandled = { code: 'DISCARDED', message: /Use serve. That has not handled it/, inDoubt: true };
      await assert.rejects(shop.request('charge', 1, { ...patient, type: 'card' }), unhandled);
      const handled = { ...unhandled, message: /Use serve. Its handler has run/ };
      await assert.rejects(shop.request('charge', 2, { type: 'card' }), handled);
      await assert.rejects(shop.request('charge', 3, { type: 'cash' }), unhandled);
      assert.deepEqual([await world.settle(1), await billing.held.list()], [[1], []]);
    });
  }

  scenario('a subscriber on one of two paths leaves it to the server on the other', async (world) => {
    const far = world.newBroker();
    await (await world.bus('audit', { broker: far })).subscribe('charge', () => {});
    await (await world.bus('billing')).serve('charge', () => world.pass(5 * SECOND).then(() => 'paid'));
    const shop = await world.bus('shop', { brokers: { near: world.broker, far } });
    assert.equal(await shop.request('charge', 1, patient), 'paid');
  });

  scenario("one that a subscriber's onFailure discards", async (world) => {
    const [shop, billing] = [await world.bus('shop'), await world.bus('billing')];
    const onFailure = ([{ body }], _, tx) => {
      tx.db.append('effects', body);
      return body === 1 ? 'discard' : undefined;
    };
    await billing.subscribe('charge', failing, { maxAttempts: 1, onFailure });
    await assert.rejects(shop.request('charge', 1), { code: 'DISCARDED', message: /Use serve/, inDoubt: true });
    await assert.rejects(shop.request('charge', 2, { id }), { code: 'NOT_READY' });
    await billing.held.discard((await world.held(billing, 'failed'))[0].id);
    await assert.rejects(shop.request('charge', 2, { id }), { code: 'DISCARDED', inDoubt: true });
    assert.deepEqual(world.effects(), [1, 2]);
  });

  scenario('one that expires unread, until a server tells the truth', async (world) => {
    const shop = await world.bus('shop');
    const startedAt = world.clock.now();
    await assert.rejects(shop.request('charge', 1, { id, ttlMs: SECOND, timeoutMs: 100 * SECOND }), unanswered);
    assert.equal(Math.round((world.clock.now() - startedAt) / SECOND), 61);
    await assert.rejects(shop.request('charge', 1, { id, timeoutMs: 0 }), unanswered);
    assert.equal((await shop.requests.status(id)).error.code, 'UNANSWERED');
    await start(world, failing);
    await world.pass(5 * SECOND);
    await assert.rejects(shop.request('charge', 1, { id }), { code: 'EXPIRED' });
  });

  scenario("one with no expiry, of which only a group's copy was read, after the retention time", async (world) => {
    const retention = { idsMs: 200 * SECOND };
    const [shop, audit] = [await world.bus('shop', { retention }), await world.bus('audit')];
    await audit.subscribe('charge', failing, { group: 'audit', maxAttempts: 1 });
    await dispatch(shop);
    await audit.held.discard((await world.held(audit, 'failed'))[0].id);
    await world.pass(190 * SECOND);
    await dispatch(shop);
    await world.pass(100 * SECOND);
    await assert.rejects(shop.request('charge', 1, { id }), unanswered);
  });

  scenario('but none lapses while it runs, waits outside, or has a response in the queue', async (world) => {
    const slow = () => world.pass(100 * SECOND).then(() => 'paid');
    const { shop, billing } = await start(world, slow, { timeoutMs: 200 * SECOND });
    await billing.serve('payout', { deadlineMs: 600 * SECOND, dispatch: () => ACCEPTED, query: failing });
    await billing.serve('quick', () => 'done');
    const options = { id, ttlMs: SECOND, timeoutMs: 0 };
    const script = await world.bus('script');
    await assert.rejects(script.request('quick', 1, options), { code: 'NOT_READY' });
    world.broker.delay(containing('done'), { delayMs: 5 * SECOND });
    await script.close();
    await assert.rejects(shop.request('payout', 1, options), { code: 'NOT_READY' });
    assert.equal(await shop.request('charge', 1, { ...options, ...patient }), 'paid');
    await assert.rejects(shop.request('payout', 1, options), { code: 'NOT_READY' });
    assert.equal(await (await world.bus('script')).request('quick', 1, { id }), 'done');
  });

  scenario('a tx.request that no server reads, once, after the retention time', async (world) => {
    const shop = await world.bus('shop');
    const outcomes = await world.plainConsumer('orders');
    await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders', ttlMs: SECOND }));
    await shop.transaction((tx) => tx.request('charge', 2, { id: 'p2', replyTo: 'orders' }));
    await shop.transaction((tx) => tx.request('refund', 3, { id: 'p3', replyTo: 'orders' }));
    await world.pass(100 * SECOND);
    assert.equal(outcomes.length, 0);
    await shop.close();
    const billing = await world.bus('billing');
    await billing.serve('refund', () => 'refunded');
    await world.pass(10 * SECOND);
    await billing.close();
    world.clock.step(8 * DAY);
    const [replica] = await Promise.all([world.bus('shop'), world.bus('shop')]);
    await world.until(() => outcomes.length === 3);
    await start(world, failing);
    await world.until(async () => (await replica.requests.status('p2')).error.code === 'EXPIRED');
    await world.pass(10 * SECOND);
    const ends = outcomes.map(({ body }) => JSON.parse(body)).map(({ id, error }) => [id, error?.code, error?.inDoubt]);
    assert.deepEqual(ends.sort(), [
      [id, 'UNANSWERED', true],
      ['p2', 'UNANSWERED', true],
      ['p3', undefined, undefined],
    ]);
  });

  scenario('one that expires while it is held as unreadable', async (world) => {
    const schema = { '~standard': { version: 1, vendor: 'test', validate: () => ({ issues: [{ message: 'No' }] }) } };
    const billing = await world.bus('billing', { destinations: { charge: { schema } } });
    await billing.serve('charge', failing);
    const shop = await world.bus('shop');
    await dispatch(shop, { ttlMs: 10 * SECOND });
    await world.held(billing, 'unreadable');
    await assert.rejects(shop.request('charge', 1, { id }), { code: 'EXPIRED' });
  });

  for (const form of ['serve', 'subscribe']) {
    scenario(`one that expires at ${form}, in a held row too large to be read ahead`, async (world) => {
      const [shop, billing] = [await world.bus('shop'), await world.bus('billing')];
      await billing[form]('charge', failing, { maxAttempts: 1 });
      const code = form === 'serve' ? 'EXPIRED' : 'DISCARDED';
      await assert.rejects(shop.request('charge', 'x'.repeat(9 * 2 ** 20), { ttlMs: 5 * SECOND }), { code });
    });
  }

  scenario('one whose response the broker refuses, once that is discarded', async (world) => {
    const open = (context) => {
      const link = world.broker.open(context);
      const publish = link.publish.bind(link);
      const refused = { outcome: 'refused', error: new Error('It is too large.') };
      link.publish = async (to, messages) =>
        messages.some(({ body }) => body.includes('huge')) ? messages.map(() => refused) : publish(to, messages);
      return link;
    };
    const [shop, billing] = [
      await world.bus('shop'),
      await world.bus('billing', { broker: { ...world.broker, open } }),
    ];
    await billing.serve('charge', () => 'huge');
    const outcomes = await world.plainConsumer('orders');
    await dispatch(shop);
    await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' }));
    await world.held(billing, 'unsendable', 2);
    await billing.held.discard({ reason: 'unsendable' });
    const doubt = { code: 'DISCARDED', message: /discarded the response/, inDoubt: true };
    await assert.rejects(shop.request('charge', 1, { id }), doubt);
    await world.until(() => outcomes.length > 0);
    assert.equal(JSON.parse(outcomes[0].body).error.inDoubt, true);
  });

  scenario('one that is discarded as unsendable on one of two paths, unless a server has it', async (world) => {
    const far = world.newBroker({ routes: { charge: {}, refund: {} } });
    await (await world.bus('billing')).serve('refund', () => world.pass(100 * SECOND), { timeoutMs: 200 * SECOND });
    const shop = await world.bus('shop', { brokers: { near: world.broker, far } });
    await dispatch(shop);
    const refund = shop.request('refund', 1, patient);
    await world.held(shop, 'unsendable', 2);
    await shop.held.discard({ reason: 'unsendable' });
    await assert.rejects(shop.request('charge', 1, { id, timeoutMs: 70 * SECOND }), unanswered);
    await refund;
  });

  scenario('one that is discarded at a bridge, in doubt', async (world) => {
    const to = { broker: world.newBroker({ routes: { charge: {} } }) };
    const bridge = await world.bridge({ from: { broker: world.broker, destination: 'charge' }, to });
    const shop = await world.bus('shop');
    await dispatch(shop);
    await bridge.held.discard((await world.held(bridge, 'unsendable'))[0].id);
    await assert.rejects(shop.request('charge', 1, { id }), { code: 'DISCARDED', inDoubt: true });
  });

  scenario('one that the broker refuses, once it is discarded', async (world) => {
    const shop = await world.bus('shop', { broker: world.newBroker({ routes: { charge: {} } }) });
    await dispatch(shop);
    await shop.held.discard((await world.held(shop, 'unsendable'))[0].id);
    await assert.rejects(shop.request('charge', 1, patient), discarded);
  });

  scenario('one that expires behind triggers, or that a rule consumes', async (world) => {
    const { shop, billing } = await start(world, failing);
    const rules = [{ when: 'true', run: { module: 'note' }, consume: true }];
    await billing.triggers.put({ name: 'all', destination: 'charge', rules });
    await world.pass(10 * SECOND);
    await dispatch(shop, { ttlMs: SECOND });
    await world.pass(10 * SECOND);
    await billing.triggers.start({ modules: { note: ({ body }, tx) => tx.db.append('effects', body) } });
    await assert.rejects(shop.request('charge', 1, patient), { code: 'EXPIRED' });
    await assert.rejects(shop.request('charge', 2), { code: 'DISCARDED', message: /trigger consumed/ });
    assert.deepEqual([await world.settle(1), await billing.held.list()], [[2], []]);
  });

  for (const [form, serverOf] of Object.entries({
    handler: (work) => work,
    'outside processor': (work) => ({ deadlineMs: SECOND, dispatch: work, query: () => ({ state: 'never-seen' }) }),
  })) {
    scenario(`an error of a ${form} that no caller will hear is held`, async (world) => {
      let declines = true;
      const paid = [];
      const work = ({ body }) => (declines ? Promise.reject(new PermanentError('Declined')) : paid.push(body));
      const shop = await world.bus('shop');
      await shop.send('charge', 1);
      await shop.send('charge', 2, { ttlMs: SECOND });
      await world.pass(5 * SECOND);
      const { billing } = await start(world, serverOf(work));
      assert.equal((await world.held(billing, 'failed'))[0].error, 'Declined');
      await world.held(billing, 'expired');
      declines = false;
      await billing.held.retry({ destination: 'charge' });
      await world.pass(20 * SECOND);
      assert.deepEqual([paid.toSorted(), await billing.held.list()], [[1, 2], []]);
    });
  }
});

describe('an outside processor that answers later', () => {
  const paid = { ok: true, value: { a: 1, b: 2 } };

  async function accepting(world, overrides = {}, options = {}) {
    const calls = { dispatches: 0, queries: 0, answer: { state: 'processing' } };
    const processor = {
      deadlineMs: 2 * SECOND,
      answerMs: 600 * SECOND,
      dispatch: () => ++calls.dispatches && ACCEPTED,
      query: () => ++calls.queries && calls.answer,
      commit: (_, result, tx) => tx.db.append('effects', result),
      ...overrides,
    };
    const buses = await start(world, processor, options);
    await dispatch(buses.shop);
    return { ...buses, calls, processor };
  }

  scenario('is answered by any replica, once, and soon', async (world) => {
    const { shop, billing, calls } = await accepting(world);
    await shows(world, [shop, billing], 'outside');
    await world.pass(300 * SECOND);
    const webhook = await world.bus('billing');
    const respond = (outcome) => webhook.requests.respond('charge', id, outcome);
    assert.deepEqual(await Promise.all([respond(paid), respond(paid)]), [true, true]);
    assert.deepEqual(await shop.request('charge', 1, { id, timeoutMs: 2 * SECOND }), paid.value);
    assert.equal(await respond({ ok: true, value: { b: 2, a: 1 } }), true);
    assert.equal(await respond({ ok: false, error: { message: 'No' } }), false);
    assert.deepEqual([await world.settle(1), calls.dispatches, calls.queries], [[paid.value], 1, 0]);
  });

  scenario('can be refused', async (world) => {
    const { shop, billing } = await accepting(world);
    await shows(world, [billing], 'outside');
    await billing.requests.respond('charge', id, { ok: false, error: { message: 'Declined' } });
    await assert.rejects(shop.request('charge', 1, patient), { name: 'PermanentError', message: 'Declined' });
    assert.deepEqual(world.effects(), []);
  });

  scenario('can be answered before its dispatch returns', async (world) => {
    const webhook = await world.bus('billing');
    const early = () => webhook.requests.respond('charge', id, paid).then(() => ACCEPTED);
    const { shop } = await accepting(world, { dispatch: early });
    assert.deepEqual(await shop.request('charge', 1, { id, timeoutMs: SECOND }), paid.value);
    assert.deepEqual(await world.settle(1), [paid.value]);
  });

  scenario('is asked when no answer comes, across a restart', async (world) => {
    const { shop, billing, calls, processor } = await accepting(world);
    await world.until(() => calls.queries === 1, 700 * SECOND);
    await world.pass(SECOND);
    world.kill(billing);
    await start(world, processor);
    calls.answer = { state: 'processed', result: 'paid' };
    assert.deepEqual([await shop.request('charge', 1, patient), calls.dispatches, calls.queries], ['paid', 1, 2]);
  });

  scenario('is never dispatched again, and an answer rescues it from failed', async (world) => {
    const { shop, billing, calls } = await accepting(world, { answerMs: SECOND }, { maxAttempts: 2 });
    calls.answer = { state: 'never-seen' };
    assert.match((await world.held(billing, 'failed'))[0].error, /accepted the request, and now says/);
    await billing.requests.respond('charge', id, paid);
    assert.deepEqual([await shop.request('charge', 1, patient), calls.dispatches], [paid.value, 1]);
  });

  scenario('spends no attempt on RetryLater, and is asked before the next dispatch', async (world) => {
    const steps = [];
    const dispatch = () => (steps.push('dispatch') < 3 ? Promise.reject(new RetryLater({ afterMs: 10 })) : 'paid');
    const query = () => steps.push('query') && { state: 'never-seen' };
    const { shop } = await accepting(world, { dispatch, query }, { maxAttempts: 1 });
    assert.deepEqual([await shop.request('charge', 1, { id }), steps], ['paid', ['dispatch', 'query', 'dispatch']]);
  });

  scenario('leaves its caller warned if it is discarded', async (world) => {
    const { shop, billing } = await accepting(world);
    await shows(world, [billing], 'outside');
    await billing.held.discard((await world.held(billing, 'waiting'))[0].id);
    const doubt = { code: 'DISCARDED', message: /may have carried it out/, inDoubt: true };
    await assert.rejects(shop.request('charge', 1, patient), doubt);
    assert.equal(await billing.requests.respond('charge', id, paid), false);
    const outcomes = await world.plainConsumer('orders');
    await shop.transaction((tx) => tx.request('charge', 1, { id, replyTo: 'orders' }));
    await world.until(() => outcomes.length > 0);
    assert.equal(JSON.parse(outcomes[0].body).error.inDoubt, true);
  });

  for (const [form, result] of Object.entries({ dispatch: 'paid', respond: ACCEPTED })) {
    scenario(`a success from ${form} that is discarded before its commit is in doubt`, async (world) => {
      const { shop, billing } = await accepting(world, { dispatch: () => result, commit: failing }, { maxAttempts: 1 });
      await world.pass(5 * SECOND);
      if (result === ACCEPTED) await billing.requests.respond('charge', id, paid);
      await billing.held.discard((await world.held(billing, 'failed'))[0].id);
      const doubt = { code: 'DISCARDED', message: /had carried it out/, inDoubt: true };
      await assert.rejects(shop.request('charge', 1, patient), doubt);
    });
  }

  for (const action of ['retry', 'discard']) {
    scenario(`a refusal of what came by send leaves nothing behind after a ${action}`, async (world) => {
      const { billing, shop } = await start(world, {
        deadlineMs: 600 * SECOND,
        dispatch: () => ACCEPTED,
        query: () => ({ state: 'processed', result: 'paid' }),
      });
      await shop.send('charge', 1, { id });
      await world.held(billing, 'waiting');
      await billing.requests.respond('charge', id, { ok: false, error: { message: 'Declined' } });
      const [row] = await world.held(billing, 'failed');
      assert.equal(row.error, 'Declined');
      await billing.held[action](row.id);
      await world.pass(5 * SECOND);
      const { state, response, error } = await billing.requests.status(id, 'charge');
      assert.deepEqual([state, response ?? error.code], ['responded', action === 'retry' ? 'paid' : 'DISCARDED']);
      assert.deepEqual(await billing.held.list(), []);
    });
  }

  scenario('bad answers are refused', async (world) => {
    const { billing } = await accepting(world);
    await assert.rejects(billing.requests.respond('charge', 'other', paid), { code: 'UNKNOWN_REQUEST' });
    for (const outcome of [undefined, 'paid', { ok: false }, { ok: true, result: 1 }])
      await assert.rejects(billing.requests.respond('charge', id, outcome), { code: 'INVALID_OPTION' });
    await assert.rejects(billing.requests.respond('charge', id, { ok: true, value: 1n }), { code: 'INVALID_MESSAGE' });
  });
});
