import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { memoryBroker, PermanentError, txwire } from '@txwire/core';
import { inspectSagas, saga } from '@txwire/sagas';
import { orderFlow } from '../../../examples/orders/flow.ts';
import { DAY, range, SECOND, scenario } from '../../core/test/support/world.ts';
import { sqlite } from '../../store-sqlite/src/index.ts';
import { temporaryFile } from '../../store-sqlite/test/support.ts';
import { until } from '../../testing/src/until.ts';

const HOUR = 3600 * SECOND;
const note = (it, tx, what) => tx.db.append('effects', `${it.id} ${what}`);

/** A saga whose steps note what they did. A body's `fail` makes its step throw. */
const order = ({ on, ...changes } = {}) => ({
  name: 'order',
  destination: 'orders',
  correlate: ({ body }) => body.order,
  startedBy: ['placed'],
  initial: () => ({ items: 0 }),
  on: {
    placed(it, { body }, tx) {
      note(it, tx, it.isNew ? 'placed' : 'placed again');
      if (body.fail) throw new Error('It cannot be placed.');
      if (body.unpaidMs) it.setTimeout('unpaid', { afterMs: body.unpaidMs });
    },
    'item.*'(it, { body }, tx) {
      note(it, tx, `item ${++it.state.items}`);
      if (body.fail) throw new Error('There is no such item.');
    },
    paid(it, _, tx) {
      note(it, tx, 'paid');
      it.clearTimeout('unpaid');
    },
    closed: (it) => it.complete(),
    ...on,
  },
  timeouts: { unpaid: (it, tx) => note(it, tx, 'unpaid') },
  ...changes,
});

async function start(world, changes?, options?, busOptions?) {
  const bus = await world.bus('billing', busOptions);
  const orders = await saga(bus, order(changes), options);
  const shop = await world.bus('shop', busOptions);
  const send = (type, id, more = {}, key = id) => shop.send('orders', { order: id, ...more }, { type, key });
  return { bus, orders, shop, send };
}

const nothingHeld = async (bus) => assert.deepEqual(await bus.held.list(), []);

describe('a saga', () => {
  scenario('keeps state for each instance, through a restart', async (world) => {
    const { bus, send } = await start(world);
    for (const [type, id] of [
      ['placed', 'a'],
      ['item.book', 'a'],
    ])
      await send(type, id);
    await world.settle(2);
    world.kill(bus);
    const { orders } = await start(world);
    await send('item.lamp', 'a');
    await world.settle(3);
    await send('placed', 7, {}, 'k');
    assert.deepEqual(await world.settle(4), ['a placed', 'a item 1', 'a item 2', '7 placed']);
    assert.deepEqual((await orders.get('a')).state, { items: 2 });
    assert.equal(await orders.get('b'), undefined);
  });

  scenario('makes one instance of concurrent starts, and no lost race spends an attempt', async (world) => {
    const slow = async (it, _, tx) => {
      await world.pass(500);
      note(it, tx, `item ${++it.state.items}`);
    };
    const replicas = [];
    for (const _ of range(3)) replicas.push(await start(world, { on: { 'item.*': slow } }, { maxAttempts: 1 }));
    const [{ bus, shop }] = replicas;
    const sendMany = (count, type) =>
      Promise.all(range(count).map(() => shop.send('orders', { order: 'a' }, { type })));
    await sendMany(6, 'placed');
    await world.settle(6);
    await sendMany(120, 'item.book');
    assert.deepEqual(await world.settle(126), [
      'a placed',
      ...range(5).map(() => 'a placed again'),
      ...range(120, 1).map((n) => `a item ${n}`),
    ]);
    await nothingHeld(bus);
  });

  scenario('does not count a step that failed because another overtook it', async (world) => {
    // As an insert of the app's own row would, it fails once the other start has committed.
    const placed = async (it, { body }, tx) => {
      await world.pass(body.ms);
      if (it.isNew && world.effects().length > 0) throw new PermanentError('The row exists.');
      note(it, tx, it.isNew);
    };
    const { bus, send } = await start(world, { on: { placed }, onFailure: (it, _, tx) => note(it, tx, 'undone') });
    await Promise.all([100, 900].map((ms) => send('placed', 'a', { ms }, `k${ms}`)));
    assert.deepEqual(await world.settle(2), ['a true', 'a false']);
    await nothingHeld(bus);
  });

  scenario('takes a whole number for the same id as its digits', async (world) => {
    const { orders, shop } = await start(world);
    await shop.send('orders', { order: 10 }, { type: 'placed' });
    assert.equal((await world.until(() => orders.get(10))).id, '10');
  });

  scenario('holds what it cannot correlate, with the cause, and compensates nothing', async (world) => {
    const { bus, shop } = await start(world, { onFailure: (it, _, tx) => note(it, tx, 'undone') });
    for (const body of [null, {}, { order: 'a\n' }, { order: 1.5 }]) {
      await shop.send('orders', body, { type: 'placed' });
      await world.pass(SECOND);
    }
    const errors = (await world.held(bus, 'failed', 4)).map(({ error }) => error);
    for (const [index, cause] of [/of null/, /returned undefined/, /control characters/, /whole number/].entries()) {
      assert.match(errors[index], /Saga "order" cannot correlate/);
      assert.match(errors[index], cause);
    }
    await shop.send('orders', { order: 'a' }, { type: 'unheard' });
    await world.held(bus, 'unhandled');
    await shop.send('billing.saga.order', { order: 'a' }, { type: 'placed' });
    assert.match((await world.held(bus, 'failed', 5)).at(-1).error, /Send its messages to "orders"/);
    assert.deepEqual(world.effects(), []);
  });

  scenario('is not made again by a late start, until the retention is over', async (world) => {
    const { bus, orders, send } = await start(world, {}, {}, { retention: { idsMs: 60 * SECOND } });
    await send('placed', 'a', { unpaidMs: HOUR });
    await send('closed', 'a');
    await send('placed', 'a');
    assert.match((await world.held(bus, 'failed'))[0].error, /has completed "a"/);
    const { status, timeouts } = await orders.get('a');
    assert.deepEqual([status, timeouts, await bus.delayed.list()], ['completed', [], []]);
    await world.until(async () => !(await orders.get('a')));
    assert.deepEqual(world.effects(), ['a placed']);
  });

  scenario('gives late messages to onLate', async (world) => {
    const onLate = (it, { type }, tx) => note(it, tx, `late ${type} ${it.completed} ${it.state.items}`);
    const { send } = await start(world, { onLate });
    for (const type of ['placed', 'item.book', 'closed', 'paid', 'placed']) await send(type, 'a');
    assert.deepEqual((await world.settle(4)).slice(2), ['a late paid true 1', 'a late placed true 1']);
  });

  scenario('shares a destination with another saga, and a schema with its own timeouts', async (world) => {
    const validate = (value) => (value.order ? { value } : { issues: [{ message: 'no order' }] });
    const destinations = { orders: { schema: { '~standard': { version: 1, vendor: 'test', validate } } } };
    const { bus, send } = await start(world, {}, {}, { destinations });
    await saga(bus, order({ name: 'audit' }), { group: 'audit', types: ['placed'] });
    await send('placed', 'a', { unpaidMs: SECOND });
    assert.deepEqual(await world.settle(4), ['a placed', 'a placed', 'a unpaid', 'a unpaid']);
  });

  scenario('upgrades old state, and leaves newer state to newer replicas', async (world) => {
    const old = await start(world, {}, { maxAttempts: 1 });
    await old.send('placed', 'a');
    await world.settle(1);
    await old.orders.close();
    const upgrade = ({ items }, version) => ({ items: items + 10, from: version });
    const { orders } = await start(world, { version: 2, upgrade });
    assert.deepEqual((await orders.list())[0].state, { items: 10, from: 1 });
    await old.send('item.book', 'a');
    await world.settle(2);
    await orders.close();
    await saga(old.bus, order(), { maxAttempts: 1 });
    await old.send('item.book', 'a');
    await world.pass(30 * SECOND);
    assert.equal(world.effects().length, 2);
    assert.match((await world.until(async () => (await old.bus.held.list())[0])).error, /version 2/);
    await start(world, { version: 2, upgrade });
    assert.deepEqual(await world.settle(3), ['a placed', 'a item 11', 'a item 12']);
  });

  scenario('backs off from newer state that no replica knows, and holds the message after an hour', async (world) => {
    const timing = { pollMs: 5 * SECOND, leaseMs: 15 * SECOND };
    const { bus, orders, send } = await start(world, { version: 2, upgrade: (state) => state }, {}, { timing });
    await send('placed', 'a');
    await world.settle(1);
    await orders.close();
    let tries = 0;
    const correlate = ({ body }) => ++tries && body.order;
    await saga(bus, order({ correlate, onFailure: (it, _, tx) => note(it, tx, 'undone') }));
    await send('item.book', 'a');
    await world.pass(HOUR - 60 * SECOND);
    assert.deepEqual(await bus.held.list({ reason: 'failed' }), []);
    assert.match((await world.held(bus, 'failed'))[0].error, /version 2.*in an hour/);
    assert.ok(tries < 100, `${tries} tries`);
    assert.deepEqual(world.effects(), ['a placed']);
  });

  for (const fails of [false, true])
    scenario(
      `gives a slow step a turn among quick ones, which ends when it ${fails ? 'fails' : 'commits'}`,
      async (world) => {
        let runs = 0;
        const unpaid = async (it, tx) => {
          await world.pass(2 * SECOND);
          if (++runs > 5 && fails) throw new PermanentError('It cannot be released.');
          note(it, tx, 'unpaid');
        };
        const { bus, send } = await start(world, { timeouts: { unpaid } }, { maxAttempts: 1 });
        await start(world, { timeouts: { unpaid } }, { maxAttempts: 1 });
        await send('placed', 'a', { unpaidMs: SECOND });
        for (const _ of range(80)) await send('item.book', 'a').then(() => world.pass(500));
        assert.equal(world.effects().includes('a unpaid'), !fails);
        assert.equal((await world.settle(fails ? 81 : 82)).at(-1), 'a item 80');
        assert.deepEqual([runs, (await bus.held.list()).length], [6, Number(fails)]);
      },
    );

  scenario('refuses a bad definition, and leaves nothing running', async (world) => {
    const bus = await world.bus('billing');
    for (const [changes, cause, options] of [
      [{ name: 'a b' }, /"name" must be letters/],
      [{ correlate: undefined }, /"correlate" is required/],
      [{ startedBy: [] }, /must name a type/],
      [{ startedBy: ['plcaed'] }, /"plcaed", for which "on" has no step/],
      [{ timeout: {} }, /"timeout" is not a known option/],
      [{ timeouts: { unpaid: 5 } }, /"timeouts.unpaid"/],
      [{ version: 2 }, /needs "upgrade"/],
      [{ inbox: 'orders' }, /must differ/],
      [{}, /belongs in the definition/, { onFailure() {} }],
      [{}, /"group"/, { group: 'a b' }],
    ])
      await assert.rejects(saga(bus, order(changes), options), { code: 'INVALID_OPTION', message: cause });
    assert.deepEqual(await inspectSagas(bus).sagas(), []);
    await saga(bus, order());
    await assert.rejects(saga(bus, order({ destination: 'others' })), /has the name "order"/);
    await assert.rejects(saga(bus, order({ name: 'audit' })), /has the destination "orders"/);
  });

  scenario('fails a step that misuses its instance', async (world) => {
    let kept;
    const misuses = [
      [(it) => it.setTimeout('toString', { afterMs: 1 }), /no "toString" in "timeouts"/],
      [(it) => it.setTimeout('unpaid', {}), /either "afterMs" or "at"/],
      [(it) => it.setTimeout('unpaid', { afterMs: Number.NaN }), /"afterMs"/],
      [(it) => [it.complete(), it.setTimeout('unpaid', { afterMs: 1 })], /has completed/],
      [(it) => it.request('charged', 'charges', 1), /no "charged" in "outcomes"/],
      [(it) => Object.assign(it.state, { items: new Map() }), /state of "5".*items is of type Map/],
    ];
    const placed = (it) => {
      kept = it;
      misuses[it.id][0](it);
    };
    const { bus, orders, send } = await start(world, { on: { placed } }, { maxAttempts: 1 });
    for (const [index, [, cause]] of misuses.entries()) {
      await send('placed', String(index));
      assert.match((await world.held(bus, 'failed', index + 1)).at(-1).error, cause);
    }
    assert.deepEqual(await orders.list(), []);
    assert.throws(() => kept.complete(), { code: 'TRANSACTION_CLOSED' });
  });
});

describe("a message before a saga's start", () => {
  scenario('waits without blocking its key, and runs in order after the start', async (world) => {
    const { bus, orders, send } = await start(world);
    for (const type of ['item.book', 'paid']) await send(type, 'a');
    await world.pass(10 * SECOND);
    const { status, state, early } = await orders.get('a');
    assert.deepEqual([status, state, early.map(({ type }) => type)], ['unstarted', undefined, ['item.book', 'paid']]);
    await send('placed', 'a', { unpaidMs: SECOND });
    await send('item.lamp', 'a');
    assert.deepEqual(await world.settle(4), ['a placed', 'a item 1', 'a paid', 'a item 2']);
    assert.deepEqual(await bus.delayed.list(), []);
  });

  scenario('keeps bytes and what a schema made, or is held', async (world) => {
    class Money {}
    const made = { bytes: Buffer.from([0, 255]), dated: { at: new Date(5), cents: 5n }, money: { due: [new Money()] } };
    const validate = (body) => ({ value: made[body.order] ?? body });
    const destinations = { orders: { schema: { '~standard': { version: 1, vendor: 'test', validate } } } };
    const got = [];
    const changes = { correlate: ({ key }) => key, on: { paid: (_, { body }) => got.push(body) } };
    const { bus, send } = await start(world, changes, {}, { destinations });
    for (const id of Object.keys(made)) await send('paid', id);
    assert.match((await world.held(bus, 'failed'))[0].error, /an instance of Money/);
    for (const key of ['bytes', 'dated']) await send('placed', 'x', {}, key).then(() => world.pass(SECOND));
    assert.deepEqual(got, [made.bytes, made.dated]);
  });

  scenario('is held if no start comes, and can be retried after one', async (world) => {
    const { bus, orders, send } = await start(world, { startWithinMs: 60 * SECOND });
    await send('paid', 'a');
    const [held] = await world.held(bus, 'failed');
    assert.match(held.error, /"a", whose start has not come/);
    assert.deepEqual([await orders.list(), await orders.list({ waitedMs: 0 })], [[], []]);
    await send('placed', 'a');
    await world.settle(1);
    await bus.held.retry(held.id);
    assert.deepEqual(await world.settle(2), ['a placed', 'a paid']);
  });

  for (const [how, fail] of Object.entries({
    throws: () => Promise.reject(new PermanentError('It is broken.')),
    hangs: () => new Promise(() => {}),
  }))
    scenario(`is held with those behind it, and not with the start, if its step ${how}`, async (world) => {
      let broken = true;
      const on = { odd: (it, _, tx) => (broken ? fail() : note(it, tx, 'odd')) };
      const { bus, send } = await start(world, { on }, { maxAttempts: how === 'hangs' ? 2 : 1, timeoutMs: SECOND });
      for (const type of ['item.book', 'odd', 'paid', 'placed']) await send(type, 'a');
      const [held] = await world.held(bus, 'failed');
      assert.deepEqual([held.destination, world.effects()], ['billing.saga.order', ['a placed', 'a item 1']]);
      broken = false;
      await bus.held.retry(held.id);
      assert.deepEqual((await world.settle(4)).slice(2), ['a odd', 'a paid']);
    });

  for (const action of ['retry', 'discard'])
    scenario(
      `that has failed holds up the later messages of its key, and no others, until a ${action}`,
      async (world) => {
        let broken = true;
        const odd = (it, _, tx) => (broken ? Promise.reject(new PermanentError('It is broken.')) : note(it, tx, 'odd'));
        const { bus, orders, send } = await start(world, { on: { odd } });
        for (const type of ['odd', 'placed']) await send(type, 'a');
        const [held] = await world.held(bus, 'failed');
        await send('paid', 'a');
        await send('item.book', 'a', {}, 'another key');
        assert.deepEqual(await world.settle(2), ['a placed', 'a item 1']);
        broken = false;
        await bus.held[action](held.id);
        await send('item.lamp', 'a');
        const rest = [...(action === 'retry' ? ['a odd'] : []), 'a paid', 'a item 2'];
        assert.deepEqual((await world.settle(4)).slice(2), rest);
        // The key's messages no longer go by way of the inbox.
        await send('item.none', 'a', { fail: true });
        assert.equal((await world.held(bus, 'retrying'))[0].destination, 'orders');
        assert.equal((await orders.get('a')).state.items, 2);
      },
    );

  scenario('is held if its instance is aborted', async (world) => {
    const { bus, orders, send } = await start(world);
    await send('paid', 'a');
    await world.until(() => orders.get('a'));
    assert.equal(await orders.abort('a'), true);
    await world.held(bus, 'failed');
    assert.deepEqual([await orders.list(), await bus.delayed.list()], [[], []]);
  });

  scenario('is held by itself if the instance completes before its turn', async (world) => {
    const { bus, send } = await start(world);
    for (const type of ['closed', 'paid', 'placed']) await send(type, 'a');
    assert.match((await world.held(bus, 'failed'))[0].error, /has completed "a"/);
    assert.deepEqual(world.effects(), ['a placed']);
  });
});

describe("a saga's timeout", () => {
  scenario('runs once at its time, unless it is cleared or replaced', async (world) => {
    const at = new Date(world.clock.now() + 200 * SECOND);
    const { bus, orders, send } = await start(world, { on: { later: (it) => it.setTimeout('unpaid', { at }) } });
    for (const id of ['a', 'b', 'c']) await send('placed', id, { unpaidMs: 100 * SECOND });
    await send('paid', 'b');
    await send('later', 'c');
    await world.pass(99 * SECOND);
    assert.deepEqual((await orders.get('c')).timeouts, [{ name: 'unpaid', dueAt: at.getTime() }]);
    assert.equal((await bus.delayed.list()).length, 2);
    const fired = () => world.effects().filter((line) => line.endsWith('unpaid'));
    assert.deepEqual(fired(), []);
    await world.pass(100 * SECOND);
    assert.deepEqual(fired(), ['a unpaid']);
    await world.pass(100 * SECOND);
    assert.deepEqual(fired(), ['a unpaid', 'c unpaid']);
  });

  scenario('does not run if it is cleared while it is being handled', async (world) => {
    let running = false;
    const unpaid = async (it, tx) => {
      running = true;
      await world.pass(5 * SECOND);
      note(it, tx, 'unpaid');
    };
    const { bus, send } = await start(world, { timeouts: { unpaid } });
    await send('placed', 'a', { unpaidMs: SECOND });
    await world.until(() => running);
    await send('paid', 'a');
    assert.deepEqual(await world.settle(2), ['a placed', 'a paid']);
    await nothingHeld(bus);
  });
});

describe("a saga's request", () => {
  const charging = {
    on: { card: (it, { body }) => it.request('charged', 'charges', body, body.options) },
    outcomes: {
      charged(it, outcome, tx) {
        if (outcome.value === 'poison') throw new PermanentError('It cannot be shipped.');
        note(it, tx, `${outcome.ok ? outcome.value : outcome.error.message}${it.completed ? ', late' : ''}`);
      },
    },
  };
  const serve = async (world) =>
    (await world.bus('bank')).serve('charges', ({ body }) => {
      if (!body.card) throw new PermanentError('declined');
      return body.card;
    });

  scenario('brings its outcome to the instance that made it', async (world) => {
    const { orders, send } = await start(world, charging);
    await serve(world);
    for (const id of ['a', 'b "é"']) await send('placed', id);
    await send('card', 'a', { card: 'visa' });
    await send('card', 'b "é"');
    assert.deepEqual((await world.settle(4)).slice(2).sort(), ['a visa', 'b "é" declined']);
    assert.deepEqual((await orders.get('a')).requests, []);
  });

  scenario('keeps a completed instance until its outcome has run', async (world) => {
    const { orders, send } = await start(world, charging, {}, { retention: { idsMs: 30 * SECOND } });
    await send('placed', 'a');
    await send('card', 'a', { card: 'visa', options: { id: 'c1', ttlMs: DAY } });
    await send('closed', 'a');
    await world.pass(90 * SECOND);
    const [{ status, requests }] = await orders.list({ waitedMs: 60 * SECOND });
    assert.deepEqual([status, requests[0].name, requests[0].id], ['completed', 'charged', 'c1']);
    await serve(world);
    assert.deepEqual(await world.settle(2), ['a placed', 'a visa, late']);
    await world.until(async () => !(await orders.get('a')));
  });

  scenario('has the body that it was given, though the step changes that later', async (world) => {
    const card = (it, { body }) => {
      it.request('charged', 'charges', body);
      body.card = 'changed';
    };
    const { send } = await start(world, { ...charging, on: { card } });
    await serve(world);
    for (const type of ['placed', 'card']) await send(type, 'a', { card: 'visa' });
    assert.deepEqual(await world.settle(2), ['a placed', 'a visa']);
  });

  it('is undone by a rollback to a savepoint, as are changes to timeouts and a completion', async () => {
    const file = temporaryFile();
    using _ = { [Symbol.dispose]: () => file.remove() };
    await using bus = await txwire({ name: 'billing', store: sqlite(file.path), broker: memoryBroker() });
    const at = new Date(Date.now() + HOUR);
    const placed = (it, _, { db }) => {
      it.setTimeout('unpaid', { at });
      db.exec('savepoint a');
      it.request('charged', 'charges', 'undone');
      it.setTimeout('unpaid', { afterMs: 0 });
      it.clearTimeout('unpaid');
      db.exec('rollback to savepoint a');
      it.request('charged', 'charges', 'kept');
      db.exec('savepoint b');
      it.complete();
      db.exec('rollback to savepoint b');
      it.setTimeout('reminder', { at });
    };
    const charged = (it, { value }) => Object.assign(it.state, { [value]: true });
    const orders = await saga(
      bus,
      order({ on: { placed }, outcomes: { charged }, timeouts: { unpaid() {}, reminder() {} } }),
    );
    await bus.serve('charges', ({ body }) => body);
    await bus.send('orders', { order: 'a' }, { type: 'placed' });
    await until(async () => (await orders.get('a'))?.requests.length === 0);
    const { status, state, timeouts } = await orders.get('a');
    assert.deepEqual(
      [status, state, timeouts.map(({ dueAt }) => dueAt)],
      ['running', { items: 0, kept: true }, [+at, +at]],
    );
  });

  scenario('is no longer waited for after an abort, though an outcome that comes still runs', async (world) => {
    const { bus, orders, send } = await start(world, charging, {}, { retention: { idsMs: 90 * SECOND } });
    await send('placed', 'a', { unpaidMs: HOUR });
    for (const card of ['visa', 'poison']) await send('card', 'a', { card });
    await world.settle(1);
    assert.deepEqual((await Promise.all(['a', 'a', 'b'].map(orders.abort))).sort(), [false, false, true]);
    await assert.rejects(orders.abort(''), /abort: the id/);
    const { status, requests } = await orders.get('a');
    const waiting = await orders.list({ waitedMs: 0 });
    assert.deepEqual([status, requests, waiting, await bus.delayed.list()], ['completed', [], [], []]);
    await serve(world);
    await bus.held.discard((await world.held(bus, 'failed'))[0].id);
    assert.deepEqual(await world.settle(2), ['a placed', 'a visa, late']);
    await world.until(async () => !(await orders.get('a')));
  });

  scenario('is compensated if its step fails, but not after the instance has completed', async (world) => {
    const onFailure = (it, { kind, name, outcome }, tx) => note(it, tx, `undone ${kind} ${name} ${outcome.value}`);
    const { bus, send } = await start(world, { ...charging, onFailure });
    for (const id of ['a', 'b']) for (const type of ['placed', 'card']) await send(type, id, { card: 'poison' });
    await send('closed', 'b');
    await world.settle(2);
    await serve(world);
    await world.held(bus, 'failed');
    assert.deepEqual((await world.settle(3)).slice(2), ['a undone outcome charged poison']);
  });

  scenario("carries a middleware's context to outcomes and timeouts", async (world) => {
    const tenant = new AsyncLocalStorage();
    const middleware = [
      {
        send: (message, next) => next({ ...message, headers: { ...message.headers, tenant: tenant.getStore() ?? '' } }),
        handle: ({ headers }, _, next) => tenant.run(headers.tenant, next),
      },
    ];
    const steps = {
      on: charging.on,
      timeouts: { unpaid: (it, tx) => note(it, tx, `unpaid ${tenant.getStore()}`) },
      outcomes: { charged: (it, _, tx) => note(it, tx, `charged ${tenant.getStore()}`) },
    };
    const { send } = await start(world, steps, {}, { middleware });
    await serve(world);
    for (const type of ['placed', 'card']) await tenant.run('t1', () => send(type, 'a', { unpaidMs: 10 * SECOND }));
    assert.deepEqual(await world.settle(3), ['a placed', 'a charged t1', 'a unpaid t1']);
  });
});

describe("a saga's step that fails for good", () => {
  const onFailure = (it, { kind, name, error }, tx) => note(it, tx, `undone ${kind} ${name}: ${error.message}`);
  const undone = (id) => `${id} undone message item.book: There is no such item.`;

  scenario('is held, with the state as it was', async (world) => {
    const { bus, orders, send } = await start(world, {}, { maxAttempts: 2 });
    await send('placed', 'a');
    await send('item.book', 'a', { fail: true });
    await world.held(bus, 'failed');
    assert.deepEqual([(await orders.get('a')).state, world.effects()], [{ items: 0 }, ['a placed']]);
  });

  scenario('is compensated once, and its key goes on', async (world) => {
    const { bus, orders, send } = await start(world, { onFailure }, { maxAttempts: 3 });
    await send('placed', 'a');
    await send('item.book', 'a', { fail: true });
    await send('item.book', 'a');
    assert.deepEqual(await world.settle(3), ['a placed', undone('a'), 'a item 1']);
    assert.equal((await orders.get('a')).failure.error, 'There is no such item.');
    await nothingHeld(bus);
  });

  scenario('is compensated alone, among the other steps of its transaction', async (world) => {
    const { shop, send } = await start(world, { onFailure }, { maxAttempts: 1 });
    await send('item.book', 'c', { fail: true });
    await world.pass(SECOND);
    await shop.transaction((tx) => {
      tx.send('orders', { order: 'a' }, { type: 'placed' });
      tx.send('orders', { order: 'a', fail: true }, { type: 'item.book' });
      tx.send('orders', { order: 'b' }, { type: 'placed' });
    });
    await world.settle(3);
    await send('placed', 'c');
    assert.deepEqual(await world.settle(5), ['a placed', undone('a'), 'b placed', 'c placed', undone('c')]);
  });

  scenario('is found again by a replica that did not see it fail', async (world) => {
    let dying = 0;
    const hanging = () => new Promise(() => dying++);
    const { bus, shop, send } = await start(world, { onFailure: hanging }, { maxAttempts: 1 });
    await send('item.book', 'c', { fail: true });
    await world.pass(SECOND);
    await send('placed', 'c');
    await shop.transaction((tx) => {
      tx.send('orders', { order: 'a' }, { type: 'placed' });
      tx.send('orders', { order: 'a', fail: true }, { type: 'item.book' });
    });
    await world.until(() => dying === 2);
    world.kill(bus);
    await start(world, { onFailure }, { maxAttempts: 1 });
    assert.deepEqual((await world.settle(4)).sort(), ['a placed', undone('a'), 'c placed', undone('c')]);
  });

  scenario('is held if a second step of its transaction fails too', async (world) => {
    const { bus, shop } = await start(world, { onFailure }, { maxAttempts: 1 });
    await shop.transaction((tx) =>
      ['a', 'b'].map((id) => tx.send('orders', { order: id, fail: true }, { type: 'placed' })),
    );
    await world.held(bus, 'failed');
    assert.deepEqual(world.effects(), []);
  });

  scenario('is compensated if it is a timeout that hangs', async (world) => {
    const timeouts = { unpaid: () => new Promise(() => {}) };
    const { orders, send } = await start(world, { onFailure, timeouts }, { maxAttempts: 1, timeoutMs: SECOND });
    await send('placed', 'a', { unpaidMs: SECOND });
    assert.match((await world.settle(2))[1], /^a undone timeout unpaid/);
    assert.deepEqual((await orders.get('a')).timeouts, []);
  });

  scenario('is compensated from the newest state, if another step overtakes the compensation', async (world) => {
    let running = false;
    const slow = async (it, _, tx) => {
      running = true;
      await world.pass(5 * SECOND);
      note(it, tx, `undone with ${it.state.items}`);
    };
    const { bus, send } = await start(world, { onFailure: slow }, { maxAttempts: 1 });
    await send('placed', 'a');
    await send('item.book', 'a', { fail: true });
    await world.until(() => running);
    await send('item.lamp', 'a', {}, 'other');
    assert.deepEqual(await world.settle(3), ['a placed', 'a item 1', 'a undone with 1']);
    await nothingHeld(bus);
  });
});

describe('the orders example', () => {
  for (const late of [false, true])
    scenario(`refunds a charge that is in doubt${late ? ', after the order has timed out' : ''}`, async (world) => {
      const query = async () => ({ rowCount: 1 });
      const handle = (_, tx, next) => Object.assign(tx.db, { query }) && next();
      const bus = await world.bus('billing', { middleware: [{ handle }] });
      await orderFlow(bus);
      for (const to of ['refunds', 'emails'])
        await bus.subscribe(to, ({ body }, tx) => tx.db.append('effects', body.state ?? 'refund'));
      const bank = await world.bus('bank');
      const lost = () => Promise.reject(new Error('The answer was lost.'));
      await bank.serve('charges', { deadlineMs: SECOND, dispatch: lost, query: lost }, { maxAttempts: 1 });
      const body = {
        order: 'a',
        item: 'lamp',
        cents: 9,
        address: 'Main',
        card: 'visa',
        payWithinMs: late ? SECOND : DAY,
      };
      for (const type of ['placed', 'card']) await bus.send('orders', body, { type, key: 'a' });
      await world.pass(10 * SECOND);
      await bank.held.discard((await world.held(bank, 'failed'))[0].id);
      assert.deepEqual((await world.settle(2)).toSorted(), [late ? 'timed out' : 'failed', 'refund'].sort());
    });
});

describe('inspecting sagas', () => {
  scenario('needs only the store, and finds those that have waited longest', async (world) => {
    const { send } = await start(world);
    const ids = range(130, 100).map(String);
    await Promise.all(ids.map((id) => send('placed', id, { unpaidMs: DAY })));
    await world.settle(130);
    for (const [type, id] of [
      ['closed', '100'],
      ['item.book', '102'],
      ['paid', 'early'],
      ['item.book', '101'],
    ])
      await send(type, id).then(() => world.pass(2 * SECOND));

    const bus = await txwire({ name: 'billing', store: world.store('billing'), runtime: world.clock, relay: false });
    const inspector = inspectSagas(bus);
    const listed = async (filter) => (await inspector.list('order', filter)).map(({ id }) => id);
    assert.deepEqual(await inspector.sagas(), [
      { name: 'order', destination: 'orders', inbox: 'billing.saga.order', version: 1 },
    ]);
    const { state, timeouts, createdAt } = await inspector.get('order', '101');
    assert.deepEqual([state, timeouts], [{ items: 1 }, [{ name: 'unpaid', dueAt: createdAt + DAY }]]);
    assert.deepEqual(await listed({ limit: 1000 }), [...ids, 'early']);
    assert.deepEqual(await listed({ status: 'completed' }), ['100']);
    assert.deepEqual(await listed({ status: 'unstarted' }), ['early']);
    const first = await inspector.list('order', { waitedMs: 0, limit: 127 });
    assert.deepEqual(first.map(({ id }) => id).sort(), ids.slice(3));
    assert.deepEqual(await listed({ waitedMs: 0, after: first.at(-1) }), ['102', 'early', '101']);
    assert.deepEqual(await listed({ waitedMs: 5 * SECOND, after: first.at(-1) }), ['102']);
    await assert.rejects(inspector.list('order', { state: 'running' }), /"state" is not a known option/);
    for (const call of [() => inspector.list('ordre'), () => inspector.get('ordre', '101')])
      await assert.rejects(call, { code: 'INVALID_OPTION', message: /no saga "ordre".*It has "order"/ });
    await bus.close();
  });
});
