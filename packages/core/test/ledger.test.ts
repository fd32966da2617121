import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { DAY, range, record, SECOND, scenario, sorted } from './support/world.ts';

const SHORT = { retention: { sentMs: 60 * SECOND, idsMs: 120 * SECOND } };

async function lapsed(world, name) {
  const store = await world.store(name).open({ onError: assert.ifError });
  return store.scan('ledger', { dueBy: world.clock.now() + 365 * DAY, limit: 10_000 }).finally(() => store.close());
}

describe('the ledger', () => {
  for (const form of ['subscribe', 'subscribeTransactions', 'subscribeBatches']) {
    scenario(`${form} handles each message once, however often it is delivered`, async (world) => {
      world.broker.duplicate(0.5);
      world.broker.unconfirm(0.2);
      let calls = 0;
      const handler = (input, tx) => {
        calls += [input].flat().length;
        record()(input, tx);
      };
      const { shop, billing } = await world.pair({}, { form, handler });
      await (await world.bus('billing'))[form]('billing', handler);
      for (const n of range(50))
        await shop.transaction((tx) => range(2).map((part) => tx.send('billing', 2 * n + part)));
      assert.deepEqual(sorted(await world.settle(100)), range(100));
      assert.equal(calls, 100);
      assert.deepEqual(await billing.held.list(), []);
      const { handled, duplicates } = (await billing.stats()).destinations.billing;
      assert.equal(handled, 100);
      assert.ok(duplicates > 0);
    });
  }

  scenario('each group gets every message once', async (world) => {
    const { billing, shop } = await world.pair();
    await billing.subscribe('billing', record('audit'), { group: 'audit' });
    await billing.subscribe('billing', record('refunds'), { group: 'refunds', types: ['refund'] });
    for (const n of range(4)) await shop.send('billing', n, { key: 'k', type: n % 2 ? 'refund' : 'sale' });
    assert.deepEqual(await world.settle(4), range(4));
    assert.deepEqual([world.effects('audit'), world.effects('refunds')], [range(4), [1, 3]]);
  });

  scenario('what a handler sends commits with its writes, and is undone with them', async (world) => {
    const handler = (message, tx) => {
      tx.send('mail', message.attempt);
      if (message.attempt === 1) throw new Error('again');
    };
    const { shop } = await world.pair({}, { handler });
    await shop.subscribe('mail', record());
    await shop.send('billing', 1);
    assert.deepEqual(await world.settle(1, 'effects', 'shop'), [2]);
  });

  scenario('an id that the user chose is handled once, and the rest of its transaction still is', async (world) => {
    const { shop } = await world.pair();
    await world.publish('billing', { id: 'a', body: 'a from a plain producer' });
    await world.settle(1);
    await shop.transaction((tx) => ['a', 'b', 'b', 'c'].map((id) => tx.send('billing', id, { id })));
    await shop.send('billing', 'c again', { id: 'c', key: 'k' });
    await shop.send('billing', 'd', { key: 'k' });
    const effects = await world.settle(4);
    assert.deepEqual(effects.map((body) => body[0]).sort(), ['a', 'b', 'c', 'd']);
  });

  scenario('an expired transaction is held whole, and runs if an operator says so', async (world) => {
    const shop = await world.bus('shop');
    await shop.transaction((tx) => {
      tx.send('billing', 1, { key: 'k' });
      tx.send('billing', 2, { ttlMs: SECOND });
    });
    await shop.send('billing', 3, { key: 'k', ttlMs: DAY });
    await world.pass(2 * SECOND);
    const { billing } = await world.pair();
    assert.deepEqual(await world.settle(1), [3]);
    const [row] = await world.held(billing, 'expired');
    assert.equal(row.messages, 2);
    await billing.held.retry(row.id);
    assert.deepEqual(await world.settle(3), [3, 1, 2]);
  });

  scenario('old rows fold away, and a duplicate is still refused at any age', async (world) => {
    const { shop } = await world.pair(SHORT);
    for (const n of range(30)) await shop.send('billing', n, { key: `k${n % 3}` });
    await world.settle(30);
    const copies = world.broker.published.map(({ message }) => message);
    assert.equal((await lapsed(world, 'billing')).length, 30);
    await world.pass(200 * SECOND);
    assert.deepEqual(await lapsed(world, 'billing'), []);
    await world.publish('billing', ...copies);
    await shop.resend({ destination: 'billing' });
    await shop.send('billing', 30, { key: 'k0' });
    assert.deepEqual(sorted(await world.settle(31)), range(31));
    assert.equal(
      world.broker.published.filter(({ sender }) => sender === 'shop').length,
      31,
      'sent messages were pruned too',
    );
  });

  scenario(
    'a worker that dies between its commit and its acknowledgement causes no repeat, even days later',
    async (world) => {
      const { shop, billing } = await world.pair(SHORT);
      world.processOf(billing).onCall = (name, when) => name === 'commit' && when === 'after' && world.kill(billing);
      await shop.send('billing', 1);
      await world.settle(1);
      const next = await world.bus('billing', SHORT);
      await world.until(async () => (await lapsed(world, 'billing')).length === 0, 600 * SECOND);
      await next.subscribe('billing', record());
      assert.deepEqual(await world.settle(1), [1]);
      assert.deepEqual(await next.held.list(), []);
    },
  );

  scenario('a commit that the database loses in a crash was not yet acknowledged, and runs again', async (world) => {
    const { shop, billing } = await world.pair();
    let lost = 0;
    world.processOf(billing).onCall = (name, when) => {
      if (name === 'commit' && when === 'after' && lost === 0) lost = world.store('billing').crash({ lose: 10 });
    };
    await shop.transaction((tx) => tx.send('billing', 1, { key: 'k' }));
    await shop.transaction((tx) => tx.send('billing', 2, { key: 'k' }));
    assert.deepEqual(await world.settle(2), [1, 2]);
    assert.equal(lost, 1);
  });

  scenario('one id at two replicas: one runs, and the other takes over only if it rolls back', async (world) => {
    const [started, busy] = [[], []];
    const handler = async (message, tx) => {
      const first = !started.includes(message.body);
      started.push(message.body);
      await world.pass(2 * SECOND);
      if (first && message.body === 'falls') throw new Error('rolled back');
      record()(message, tx);
    };
    for (const _ of range(2))
      await (await world.bus('billing')).on('busy', (event) => busy.push(event)).subscribe('billing', handler);
    await world.publish(
      'billing',
      { id: 'a', body: 'stands' },
      { id: 'a', body: 'stands' },
      { id: 'b', body: 'falls' },
      { id: 'b', body: 'falls' },
    );
    assert.deepEqual(await world.settle(2), ['stands', 'falls']);
    assert.deepEqual(started.sort(), ['falls', 'falls', 'stands']);
    assert.deepEqual([...new Set(busy.map(({ transaction }) => transaction))].sort(), ['a', 'b']);
  });
});

describe('a backlog', () => {
  scenario('that two replicas each have a copy of runs no handler in vain', async (world) => {
    const shop = await world.bus('shop');
    await Promise.all(range(300).map((n) => shop.send('billing', n)));
    await world.pass(SECOND);
    const other = world.newBroker();
    await world.publish('billing', ...world.broker.published.map(({ message }) => ({ ...message, via: other })));
    const calls = [];
    const start = async (broker) => {
      const billing = await world.bus('billing', { broker });
      await billing.subscribe('billing', (message, tx) => record()(message, tx) ?? calls.push(message.body));
    };
    await Promise.all([start(world.broker), start(other)]);
    assert.deepEqual(sorted(await world.settle(300)), range(300));
    assert.deepEqual(sorted(calls), range(300));
  });

  scenario('keeps its order with one handler at a time', async (world) => {
    const shop = await world.bus('shop');
    await Promise.all(range(200).map((n) => shop.send('billing', n, n % 50 === 7 ? { id: `own ${n}` } : {})));
    await world.pair({}, { concurrency: 1 });
    assert.deepEqual(await world.settle(200), range(200));
  });
});

describe('plain producers', () => {
  scenario(
    'are deduplicated by their own id, a CloudEvent by its source and id, and never by content',
    async (world) => {
      await world.pair();
      const event = (source) => ({
        body: source,
        headers: { 'ce-source': source, 'ce-id': '1' },
        id: world.clock.uuid(),
      });
      const structured = { body: { source: '/c', id: '1' }, contentType: 'application/cloudevents+json' };
      await world.publish(
        'billing',
        { id: 'a', body: 'own' },
        { id: 'a', body: 'own' },
        { body: 'same' },
        { body: 'same' },
        event('/a'),
        event('/a'),
        event('/b'),
        structured,
        structured,
      );
      const effects = await world.settle(6);
      assert.deepEqual(effects.map((body) => body.source ?? body).sort(), ['/a', '/b', '/c', 'own', 'same', 'same']);
    },
  );

  scenario('plain.id and plain.decode say how to read them', async (world) => {
    const plain = { id: ({ headers }) => headers.ref, decode: ({ bytes }) => bytes.toString('latin1') };
    await world.pair({ destinations: { billing: { plain } } });
    const message = { body: Buffer.from([0xe9]), headers: { ref: '7' } };
    await world.publish('billing', message, message);
    assert.deepEqual(await world.settle(1), ['é']);
  });

  scenario('a batch of compressed bodies is kept small by what they inflate to', async (world) => {
    const sizes = [];
    await world.pair({}, { form: 'subscribeBatches', handler: (messages) => sizes.push(messages.length) });
    const body = gzipSync(randomBytes(20_000).toString('hex') + 'x'.repeat(1_000_000));
    const headers = { 'content-encoding': 'gzip' };
    await world.publish('billing', ...range(40).map((n) => ({ id: `${n}`, body, contentType: 'text/plain', headers })));
    await world.pass(10 * SECOND);
    assert.equal(
      sizes.reduce((all, size) => all + size, 0),
      40,
    );
    assert.ok(Math.max(...sizes) <= 9, `${sizes}`);
  });

  scenario('a malformed message is held with its bytes, and the rest flow on', async (world) => {
    const { billing } = await world.pair();
    const bytes = Buffer.from([0xff, 0, 1]);
    await world.publish(
      'billing',
      { id: 'a', body: bytes },
      { body: bytes, headers: { 'txw-id': 'b', 'txw-counter': 'many' } },
      { body: bytes, headers: { 'txw-kind': 'pack' } },
      { body: bytes, headers: { 'txw-first': '1' } },
      { id: 'c', body: Buffer.from('\ufeff{"fine":true}') },
    );
    assert.deepEqual(await world.settle(1), [{ fine: true }]);
    for (const { id } of await world.held(billing, 'unreadable', 4))
      assert.deepEqual((await billing.held.get(id)).parts[0].bytes, bytes);
    assert.equal(await billing.held.discard({ reason: 'unreadable' }), 4);
    assert.deepEqual(await billing.held.list(), []);
  });

  scenario('what a faulty plain.id could not read is handled after the fix, each message once', async (world) => {
    const plain = (id) => ({ destinations: { billing: { plain: { id } } } });
    const { billing } = await world.pair(plain(({ headers }) => headers.reff.trim()));
    const message = (ref) => ({ body: ref, headers: { ref } });
    await world.publish('billing', message('a'), message('a'), message('b'));
    await world.held(billing, 'unreadable', 3);
    await billing.held.retry({ reason: 'unreadable' });
    await world.pass(5 * SECOND);
    await world.held(billing, 'unreadable', 3);
    await billing.close();
    const { billing: fixed } = await world.pair(plain(({ headers }) => headers.ref.trim()));
    await fixed.held.retry({ reason: 'unreadable' });
    assert.deepEqual((await world.settle(2)).sort(), ['a', 'b']);
    assert.deepEqual(await fixed.held.list(), []);
  });

  scenario('with no id at all, only a redelivery of content that was handled is held', async (world) => {
    const billing = await world.bus('billing');
    const wrap = (message, redelivered) => ({
      message: { body: Buffer.from(`"${message}"`), headers: {} },
      redelivered,
    });
    const intake = await billing.intake('billing', record());
    await intake.accept(wrap('a', false));
    await intake.accept(wrap('a', false));
    await intake.accept(wrap('b', true));
    await intake.accept(wrap('a', true));
    assert.deepEqual(await world.settle(3), ['a', 'a', 'b']);
    const [row] = await world.held(billing, 'maybe-duplicate');
    await billing.held.retry(row.id);
    assert.deepEqual(await world.settle(4), ['a', 'a', 'b', 'a']);
  });

  scenario('those that number their messages get the gate', async (world) => {
    const plain = { origin: ({ headers }) => headers.till, sequence: ({ headers }) => headers.n };
    const { billing } = await world.pair({ destinations: { billing: { plain } } });
    const gaps = [];
    billing.on('gap', (gap) => gaps.push(gap));
    const sale = (till, n) => ({ body: `${till}${n}`, headers: { till, n: String(n) } });
    await world.publish(
      'billing',
      sale('a', 1),
      sale('a', 3),
      sale('a', 2),
      sale('a', 2),
      sale('a', 6),
      sale('b', 501),
      sale('b', 500),
    );
    const effects = await world.settle(5);
    assert.deepEqual(effects, ['a1', 'a2', 'a3', 'b500', 'b501']);
    assert.deepEqual(
      gaps.map(({ sender, missing }) => [sender, missing]),
      [['a', [{ from: 4, to: 5 }]]],
    );
    await world.publish('billing', sale('a', 5), sale('a', 4), sale('a', 1), sale('a', 'x'));
    assert.deepEqual((await world.settle(8)).slice(5), ['a4', 'a5', 'a6']);
    assert.match((await world.held(billing, 'unreadable'))[0].error, /plain\.sequence/);
  });
});
