import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { memoryStore } from '@txwire/testing';
import * as v from 'valibot';
import { range, record, SECOND, scenario, sorted } from './support/world.ts';

describe('sending', () => {
  scenario('messages become visible if and only if the transaction commits', async (world) => {
    const { shop } = await world.pair();
    const order = (id, fail) =>
      shop.transaction(async (tx) => {
        tx.db.append('orders', id);
        tx.send('billing', { id });
        if (fail === 'throw') throw new Error('no stock');
        if (fail === 'commit') tx.db.spoil();
        return id;
      });
    assert.equal(await order(1), 1);
    await assert.rejects(order(2, 'throw'), /no stock/);
    await assert.rejects(order(3, 'commit'), { code: 'COMMIT_REJECTED' });
    assert.deepEqual(await world.settle(1), [{ id: 1 }]);
    assert.deepEqual(world.effects('orders', 'shop'), [1]);
  });

  scenario('join sends with the transaction that the app opened, however late it commits', async (world) => {
    const { shop } = await world.pair();
    const [kept, undone] = [world.store('shop').begin(), world.store('shop').begin()];
    await shop.join(kept.db, (tx) => tx.send('billing', 'kept'));
    await shop.join(undone.db, (tx) => tx.send('billing', 'undone'));
    await shop.send('billing', 'later');
    assert.deepEqual(await world.settle(1), ['later']);
    kept.commit();
    undone.rollback();
    assert.deepEqual(await world.settle(2), ['later', 'kept']);
  });

  for (const exclusive of [false, true]) {
    scenario(`bodies and options come back as they went in${exclusive ? ', through packs' : ''}`, async (world) => {
      const seen = [];
      const { shop } = await world.pair(
        { destinations: { billing: { exclusive } } },
        { handler: (message) => seen.push(message) },
      );
      const bodies = [
        null,
        0,
        false,
        [],
        { a: { b: ['é', '\0', '\ud800'] } },
        '',
        '{"not":"json"}',
        '\ufeffnaïve\0',
        Buffer.from([0, 255, 128]),
        Buffer.from('text'),
        Buffer.alloc(0),
        'x'.repeat(100_000),
      ];
      const headers = { plain: 'é', empty: '', spaced: ' a ', lines: 'a\r\nb: c', controls: '\0\x7f\x85', quoted: '"' };
      await shop.transaction((tx) => {
        for (const body of bodies) tx.send('billing', body, { key: ' k\n', type: 'a.b', headers });
        tx.send('billing', 1, { id: 'mine' });
      });
      await world.until(() => seen.length === bodies.length + 1);
      assert.deepEqual(
        seen.map(({ body }) => body),
        [...bodies, 1],
      );
      const { key, type, sender, attempt, transaction } = seen[2];
      assert.deepEqual(
        { key, type, sender, attempt, headers: seen[2].headers },
        { key: ' k\n', type: 'a.b', sender: 'shop', attempt: 1, headers },
      );
      assert.deepEqual([transaction.position, transaction.count], [3, seen.length]);
      assert.equal(seen.at(-1).id, 'mine');
      assert.equal(new Set(seen.map(({ id }) => id)).size, seen.length);
    });
  }

  scenario('a plain consumer gets the body untouched, with the boundaries in headers', async (world) => {
    const seen = await world.plainConsumer('billing');
    const shop = await world.bus('shop');
    const id = await shop.send('billing', { cents: 1 }, { headers: { tenant: 'a' } });
    await shop.transaction((tx) => ['a', 'b', 'c'].map((body) => tx.send('billing', body)));
    await world.until(() => seen.length === 4);
    await world.pass(60 * SECOND);
    assert.deepEqual(
      seen.map(({ body }) => String(body)),
      ['{"cents":1}', 'a', 'b', 'c'],
    );
    assert.deepEqual([seen[0].id, seen[0].contentType, seen[0].headers.tenant], [id, 'application/json', 'a']);
    const boundaries = seen.map(({ headers }) => [headers['txw-counter'], headers['txw-first'], headers['txw-last']]);
    assert.deepEqual(boundaries, [
      ['1', '1', '1'],
      ['2', '1', undefined],
      ['2', undefined, undefined],
      ['2', undefined, '3'],
    ]);
  });

  scenario('a delayed message stays in the outbox until due, through a restart', async (world) => {
    const { shop } = await world.pair();
    await shop.transaction((tx) => {
      tx.send('billing', 'late', { delayMs: 90 * SECOND, ttlMs: 10 * SECOND });
      tx.send('billing', 'soon', { delayMs: 300 });
      tx.send('billing', 'now');
    });
    await world.pass(250);
    assert.deepEqual(world.effects(), ['now']);
    await world.pass(100);
    assert.deepEqual(world.effects(), ['now', 'soon']);
    assert.equal((await shop.stats()).destinations.billing.delayed, 1);
    world.kill(shop);
    await world.bus('shop');
    await world.pass(85 * SECOND);
    assert.equal(world.effects().length, 2);
    assert.deepEqual(await world.settle(3), ['now', 'soon', 'late']);
  });

  scenario('callers that send at once share commits, and keep their order', async (world) => {
    const { shop } = await world.pair();
    let commits = 0;
    world.processOf(shop).onCall = (name, when, [writes]) => {
      if (name === 'write' && when === 'before' && writes.enqueue) commits++;
    };
    await Promise.all(range(256).map((n) => shop.send('billing', n, { key: 'k' })));
    assert.ok(commits <= 2, `${commits} commits`);
    assert.deepEqual(await world.settle(256), range(256));
  });

  scenario('sends go on while the broker is down, and arrive when it is back', async (world) => {
    const { shop } = await world.pair();
    world.broker.cut('shop');
    for (const n of range(20)) await shop.send('billing', n);
    await world.pass(30 * SECOND);
    const { backlog, oldestAgeMs } = (await shop.stats()).destinations.billing.paths.default;
    assert.equal(backlog, 20);
    assert.ok(oldestAgeMs >= 30 * SECOND);
    assert.equal((await shop.health()).ok, false);
    world.broker.restore();
    assert.deepEqual(sorted(await world.settle(20)), range(20));
    assert.equal((await shop.stats()).destinations.billing.paths.default.backlog, 0);
  });

  scenario('a rolling deploy that removes a route has it withdrawn', async (world) => {
    const old = await world.bus('shop', { broker: world.newBroker({ routes: { billing: { types: ['#'] } } }) });
    const next = await world.bus('shop');
    const send = (bus) => bus.send('billing', 1).then(() => world.pass(3 * SECOND));
    for (const bus of [old, next, old]) await send(bus);
    assert.equal((await next.replicas()).missingRoutes.length, 1);
    await old.close();
    await world.pass(60 * SECOND);
    await send(next);
    assert.deepEqual((await next.replicas()).missingRoutes, []);
  });

  scenario('close publishes what was committed, and then refuses calls', async (world) => {
    const { shop } = await world.pair();
    const sending = shop.transaction(async (tx) => {
      await world.pass(500);
      tx.send('billing', 'last');
    });
    await shop.close();
    await sending;
    assert.deepEqual(await world.settle(1), ['last']);
    await assert.rejects(shop.send('billing', 1), { code: 'CLOSED' });
    await assert.rejects(shop.subscribe('billing', record()), { code: 'CLOSED' });
  });

  scenario('an idle bus asks its store at most twice a second, and leaves no timer when closed', async (world) => {
    const { shop, billing } = await world.pair({ destinations: { billing: { exclusive: true } } });
    await shop.send('billing', 1, { key: 'k' });
    await world.settle(1);
    const calls = [0, 0];
    for (const [index, bus] of [shop, billing].entries()) {
      world.processOf(bus).onCall = (_, when) => {
        if (when === 'before') calls[index]++;
      };
    }
    await world.pass(100 * SECOND);
    assert.ok(Math.max(...calls) <= 200, String(calls));
    await world.close();
    assert.equal(world.clock.timers, 0);
  });
});

describe('bad input', () => {
  const circular = {};
  circular.self = circular;
  const refusals = [
    ['a misspelt option', ['billing', 1, { ttl: 5 }], 'INVALID_OPTION', /"ttl" is not a known option/],
    ['a negative ttl', ['billing', 1, { ttlMs: -1 }], 'INVALID_OPTION', /ttlMs/],
    ['a number for a key', ['billing', 1, { key: 7 }], 'INVALID_OPTION', /"key" must be string/],
    ['a number in a header', ['billing', 1, { headers: { a: 1 } }], 'INVALID_OPTION', /strings/],
    ['a line break in an id', ['billing', 1, { id: 'a\nb' }], 'INVALID_OPTION', /"id"/],
    ['a reserved header', ['billing', 1, { headers: { 'TXW-id': 'x' } }], 'INVALID_MESSAGE', /TXW-id/],
    ['too many header bytes', ['billing', 1, { headers: { a: 'x'.repeat(40_000) } }], 'MESSAGE_TOO_LARGE', /headers/],
    ['a name with a space', ['bill ing', 1], 'INVALID_NAME', /bill ing/],
    ['an empty name', ['', 1], 'INVALID_NAME', /destination/],
    ['a reserved name', ['txwire.reply.shop', 1], 'INVALID_NAME', /txwire\./],
    ['no body', ['billing', undefined], 'INVALID_MESSAGE', /undefined/],
    ['a bigint', ['billing', { cents: 1n }], 'INVALID_MESSAGE', /BigInt/],
    ['NaN', ['billing', { lines: [{ cents: Number.NaN }] }], 'INVALID_MESSAGE', /body\.lines\.0\.cents is NaN/],
    ['an invalid Date', ['billing', { at: new Date('no') }], 'INVALID_MESSAGE', /body\.at is an invalid Date/],
    ['a toJSON that gives nothing', ['billing', { toJSON() {} }], 'INVALID_MESSAGE', /undefined/],
    ['a Map', ['billing', { a: new Map() }], 'INVALID_MESSAGE', /Map/],
    ['bytes inside JSON', ['billing', { a: Buffer.alloc(1) }], 'INVALID_MESSAGE', /bytes inside/],
    ['a cycle', ['billing', circular], 'INVALID_MESSAGE', /circular/],
    ['half a surrogate pair', ['billing', '\ud800'], 'INVALID_MESSAGE', /surrogate/],
    ['a body past the broker limit', ['billing', Buffer.alloc(17 * 2 ** 20)], 'MESSAGE_TOO_LARGE', /17825792 bytes/],
  ];
  for (const [what, args, code, message] of refusals) {
    scenario(`${what} is refused before anything commits`, async (world) => {
      const shop = await world.bus('shop');
      await assert.rejects(shop.send(...args), { code, message });
      const attempt = shop.transaction((tx) => {
        tx.db.append('orders', 1);
        tx.send('billing', 'fine');
        tx.send(...args);
      });
      await assert.rejects(attempt, { code });
      await world.pass(5 * SECOND);
      assert.deepEqual([world.effects('orders', 'shop'), world.broker.published], [[], []]);
    });
  }

  it('bad settings name their fault, and never repeat a value', async () => {
    const good = { name: 'shop', store: memoryStore(), broker: memoryBroker() };
    const cases = [
      [{ brokr: 1 }, /"brokr" is not a known option/],
      [{ name: 'my shop' }, /my shop/],
      [{ store: 'postgres://ann:secret@db/shop' }, /^txwire: "store" must be a store, such as postgres\(url\)$/],
      [{ broker: 'amqp://ann:secret@mq' }, /^txwire: "broker" must be a broker, such as rabbitmq\(url\)$/],
      [{ brokers: { a: good.broker } }, /not both/],
      [{ destinations: { billing: { exclusiv: true } } }, /destinations\.billing\.exclusiv/],
      [{ destinations: { billing: { sendVia: ['next'] } } }, /no path "next".*default/],
    ];
    for (const [options, message] of cases) await assert.rejects(txwire({ ...good, ...options }), { message });
  });

  scenario('bad subscriptions are refused', async (world) => {
    const bus = await world.bus('billing', { destinations: { own: { exclusive: true } } });
    await assert.rejects(bus.subscribe('billing', record(), { concurency: 2 }), /concurency/);
    await assert.rejects(bus.subscribe('billing', { group: 'a' }), /function/i);
    await assert.rejects(bus.subscribe('billing', record(), { batchSize: 2 }), /batchSize/);
    await assert.rejects(bus.subscribe('own', record(), { partial: true }), /exclusive/);
    await assert.rejects(bus.held.discard({}), /at least one field/);
    assert.throws(() => bus.on('eror', () => {}), { code: 'INVALID_OPTION' });
  });

  scenario('send after the transaction has ended is refused', async (world) => {
    const shop = await world.bus('shop');
    const tx = await shop.transaction((open) => open);
    assert.throws(() => tx.send('billing', 1), { code: 'TRANSACTION_CLOSED' });
  });

  scenario('a call to a single-writer store from inside its transaction fails at once', async (world) => {
    world.store('shop', { maxSessions: 1 });
    const shop = await world.bus('shop');
    await assert.rejects(
      shop.transaction(() => shop.send('billing', 1)),
      { code: 'NESTED_TRANSACTION' },
    );
    await shop.send('billing', 2);
  });

  for (const [kind, schema] of [
    ['a validator', v.object({ cents: v.pipe(v.number(), v.transform(Math.round)) })],
    ['an asynchronous validator', v.objectAsync({ cents: v.pipe(v.number(), v.transform(Math.round)) })],
  ]) {
    scenario(`${kind} checks bodies on both sides, and the handler gets its output`, async (world) => {
      const { shop, billing } = await world.pair({ destinations: { billing: { schema } } });
      await assert.rejects(shop.send('billing', { cents: '9' }), { code: 'INVALID_MESSAGE', message: /body\.cents/ });
      await assert.rejects(
        shop.transaction((tx) => tx.send('billing', {})),
        { code: 'INVALID_MESSAGE' },
      );
      await shop.send('billing', { cents: 8.9 });
      await world.publish('billing', { id: 'bad', body: { cents: 'nine' } });
      assert.deepEqual(await world.settle(1), [{ cents: 9 }]);
      assert.match((await world.held(billing, 'unreadable'))[0].error, /body\.cents/);
    });
  }
});
