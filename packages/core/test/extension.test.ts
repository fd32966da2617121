import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { extend, sendSeparately } from '@txwire/core/extension';
import { DAY, range, record, SECOND, scenario } from './support/world.ts';

describe("an extension's records", () => {
  scenario('commit with a handler, and a lost race spends no attempt', async (world) => {
    const attempts = new Set();
    for (const _ of range(2)) {
      const billing = await world.bus('billing');
      const totals = extend(billing).records('totals');
      const add = async ({ body, attempt }, tx) => {
        attempts.add(attempt);
        await totals.put(tx, 'all', ((await totals.get('all', tx)) ?? 0) + body);
        tx.db.append('effects', body);
      };
      await billing.subscribe('billing', add, { concurrency: 3 });
    }
    const shop = await world.bus('shop');
    await Promise.all(
      range(10, 1).map((n) => shop.transaction((tx) => [n, 100].map((body) => tx.send('billing', body)))),
    );
    assert.equal((await world.settle(20)).length, 20);
    assert.deepEqual(
      await extend(await world.bus('billing'))
        .records('totals')
        .list(),
      [{ key: 'all', value: 1055 }],
    );
    assert.deepEqual([...attempts], [1]);
  });

  scenario('roll back with their transaction, expire, and stay apart from other sets', async (world) => {
    const bus = await world.bus('shop');
    const [notes, others] = ['notes', 'notes2'].map((name) => extend(bus).records(name));
    await bus.transaction(async (tx) => {
      await Promise.all([
        notes.put(tx, 'a', 1),
        notes.put(tx, 'b', 2, { keepMs: 60 * SECOND }),
        others.put(tx, 'a', 3),
      ]);
    });
    await assert.rejects(
      bus.transaction((tx) => notes.delete(tx, 'a').then(() => assert.fail('no'))),
      /no/,
    );
    assert.deepEqual(await notes.list({ after: 'a' }), [{ key: 'b', value: 2 }]);
    await world.pass(90 * SECOND);
    assert.deepEqual(await notes.list(), [{ key: 'a', value: 1 }]);
    await assert.rejects(
      bus.transaction((tx) => notes.put(tx, 'a\0', 1)),
      /The key of a record/,
    );
  });
});

describe('middleware', () => {
  const tenant = new AsyncLocalStorage();
  const middleware = [
    {
      send(message, next) {
        if (tenant.getStore()) message.headers.tenant = tenant.getStore();
        next();
      },
      handle: (message, _, next) => tenant.run(message.headers.tenant, next),
    },
  ];

  scenario('carries a tenant through two services, and never mixes two in one batch', async (world) => {
    const { shop } = await world.pair({ middleware }, { handler: ({ body }, tx) => tx.send('audit', body) });
    const audit = await world.bus('audit', { middleware });
    for (const name of ['a', 'a', 'b', 'a']) await tenant.run(name, () => shop.send('billing', name, { key: 'k' }));
    await world.pass(SECOND);
    await audit.subscribeBatches('audit', (messages, tx) =>
      tx.db.append('calls', [tenant.getStore(), ...messages.map(({ body }) => body)]),
    );
    assert.deepEqual(await world.settle(3, 'calls', 'audit'), [
      ['a', 'a', 'a'],
      ['b', 'b'],
      ['a', 'a'],
    ]);
  });

  scenario('cannot lose a message by calling next late, or commit a handler that failed', async (world) => {
    const late = await world.bus('late', { middleware: [{ send: (_, next) => world.pass(1).then(next) }] });
    await assert.rejects(late.send('billing', 1), /must call next/);
    const careless = [{ handle: (_, __, next) => void next(), send: async (_, next) => next() }];
    const handler = async (message, tx) => {
      record()(message, tx);
      await world.pass(10);
      throw new Error('no');
    };
    const { shop, billing } = await world.pair({ middleware: careless }, { handler, maxAttempts: 1 });
    await assert.rejects(shop.send('billing', Number.NaN), { code: 'INVALID_MESSAGE' });
    await shop.send('billing', 1);
    await world.held(billing, 'failed');
    assert.deepEqual(world.effects(), []);
  });

  scenario("wraps a served request without losing its response, and an extension's can be taken out", async (world) => {
    const billing = await world.bus('billing');
    const seen = [];
    const remove = extend(billing).use({ handle: async ({ body }, _, next) => void seen.push(body, await next()) });
    await billing.serve('double', ({ body }) => 2 * body);
    const shop = await world.bus('shop');
    assert.equal(await shop.request('double', 1), 2);
    remove();
    assert.equal(await shop.request('double', 2), 4);
    assert.deepEqual(seen, [1, 2]);
  });
});

describe('a delayed message', () => {
  scenario('is sent for a date, listed, replaced by its id, and cancelled only by a commit', async (world) => {
    const { shop } = await world.pair();
    const at = new Date(world.clock.now() + 60 * SECOND);
    const generated = await shop.send('billing', 'cancelled', { delayMs: DAY });
    await shop.send('billing', 'replaced', { id: 'b', delayMs: SECOND });
    await shop.transaction((tx) => ['kept', 'b'].map((id) => tx.send('billing', id, { id, at })));
    await assert.rejects(
      shop.transaction((tx) => tx.cancel('billing', 'kept').then(() => assert.fail('no'))),
      /no/,
    );
    assert.equal((await shop.stats()).destinations.billing.delayed, 3);
    await shop.transaction((tx) => tx.cancel('billing', generated));
    const [first] = await shop.delayed.list({ destination: 'billing', limit: 1 });
    assert.deepEqual([first.id, first.body, first.dueAt], ['b', 'b', at.getTime()]);
    assert.deepEqual(
      (await shop.delayed.list({ after: first })).map(({ id }) => id),
      ['kept'],
    );
    await world.pass(59 * SECOND);
    assert.deepEqual(world.effects(), []);
    assert.deepEqual((await world.settle(2)).sort(), ['b', 'kept']);
    assert.deepEqual(await shop.delayed.list(), []);
  });

  scenario('is counted by destination, however many there are', async (world) => {
    const shop = await world.bus('shop');
    const counts = { a: 3, b: 2100, c: 2050, d: 1 };
    await shop.transaction((tx) =>
      Object.entries(counts).map(([to, n]) => range(n).map((body) => tx.send(to, body, { delayMs: DAY }))),
    );
    const { destinations } = await shop.stats();
    assert.deepEqual(
      Object.keys(counts).map((to) => destinations[to].delayed),
      Object.values(counts),
    );
  });
});

describe('afterCommit', () => {
  scenario('runs once, and only for a commit that is durable', async (world) => {
    const calls = [];
    let runs = 0;
    const handler = (_, tx) => {
      const run = ++runs;
      tx.afterCommit(() => calls.push(run));
      if (run === 1) throw new Error('no');
      // The lazy commit is visible by then, and not yet durable.
      if (run === 2) world.pass(5).then(() => world.store('billing').crash({ lose: 1 }));
    };
    const { shop } = await world.pair({}, { handler });
    await shop.transaction((tx) => {
      tx.send('billing', 1);
      tx.afterCommit(() => Promise.reject(new Error('It is only reported.')));
    });
    await world.pass(20 * SECOND);
    assert.deepEqual(calls, [runs]);
    assert.ok(world.logged.includes('It is only reported.'));
  });
});

describe('sending separately', () => {
  // Enough to leave memory more than once.
  const bodies = range(600).map((n) => `${n} ${'x'.repeat(1000)}`);
  const sendAll = (shop, last) =>
    shop.transaction(async (tx) => {
      sendSeparately(tx);
      for (const body of bodies) await tx.send('billing', body, { key: 'a' });
      last();
    });

  scenario('commits all or none, and gives receivers each message by itself, in order', async (world) => {
    const calls = [];
    await (await world.bus('billing')).subscribeTransactions('billing', (messages, tx) => {
      calls.push(messages.length);
      tx.db.append('effects', messages[0].body);
    });
    const shop = await world.bus('shop');
    await assert.rejects(
      sendAll(shop, () => assert.fail('declined')),
      /declined/,
    );
    await sendAll(shop, () => {});
    assert.deepEqual([await world.settle(600), new Set(calls)], [bodies, new Set([1])]);
  });

  scenario('is refused after a send, which it could overtake', async (world) => {
    const late = (await world.bus('shop')).transaction(async (tx) => {
      await tx.send('billing', 'first', { key: 'a' });
      sendSeparately(tx);
    });
    await assert.rejects(late, { code: 'INVALID_OPTION', message: /before the first send/ });
  });
});
