import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { faulty, testbed } from '@txwire/testing';
import { eventually, latch, lines, sendEach } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { routeByType } from '../support/topics.ts';
import { BROKERS } from '../support/wiring.ts';

const EVERYWHERE = [...BROKERS, 'quorum', 'nats+sqlite', 'redis+redis'] as const;

scenes('the feature tour', (test) => {
  test('sends what commits, as it was given, and nothing that rolls back', EVERYWHERE, async (scene) => {
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    const bodies = [{ cents: 900, note: 'é\0😀' }, 'text', '', Buffer.from([0, 255, 128]), null, 7];
    const options = { key: ' clé ', type: 'invoice.made', headers: { tenant: 'Zoë\r\nx: 1' } };
    const order = (id, fails) =>
      shop.transaction(async (tx) => {
        await scene.note(tx, id, 'shop');
        for (const body of bodies) tx.send(scene.to, body, options);
        if (fails) throw new Error('declined');
      });
    await assert.rejects(order('refused', true), /declined/);
    await order('taken', false);

    const got = [];
    await billing.subscribe(scene.to, ({ body, key, type, headers, sender, transaction }, tx) => {
      got.push({ body, key, type, headers, sender });
      return scene.note(tx, transaction.position);
    });
    await scene.expect([1, 2, 3, 4, 5, 6]);
    assert.deepEqual(
      got,
      bodies.map((body) => ({ body, ...options, sender: shop.name })),
    );
    assert.deepEqual(await scene.book('shop'), ['taken']);
  });

  test(
    'hands over whole transactions once and in key order, to replicas on a faulty broker',
    EVERYWHERE,
    async (scene) => {
      const broker = faulty(scene.broker);
      broker.duplicate(0.2);
      broker.reorder(0.3);
      const calls = [];
      for (const billing of [await scene.bus('billing'), await scene.bus('billing')]) {
        await billing.subscribeTransactions(scene.to, async (messages, tx) => {
          calls.push(messages.map(({ body }) => body).join());
          for (const message of messages) await scene.noteBody(message, tx);
        });
      }
      const shop = await scene.bus('shop', { broker });
      const sent = [];
      for (let round = 0; round < 6; round++) {
        for (const key of ['a', 'b', 'c']) {
          const bodies = lines(key, 10 * round, 11 * round);
          await shop.transaction((tx) => Promise.all(bodies.map((body) => tx.send(scene.to, body, { key }))));
          sent.push(bodies);
        }
      }
      await scene.expectByKey(sent.flat());
      assert.deepEqual(calls.sort(), sent.map(String).sort());
      assert.ok(broker.published.some(({ fault }) => fault === 'duplicate'));
    },
  );

  test('middleware carries a tenant from an HTTP request through two services', BROKERS, async (scene) => {
    const tenant = new AsyncLocalStorage<string | undefined>();
    const middleware = [
      {
        send(message, next) {
          if (tenant.getStore()) message.headers.tenant = tenant.getStore();
          next(message);
        },
        handle: (message, _tx, next) => tenant.run(message.headers.tenant, next),
      },
    ];
    const [shop, stock, billing] = await Promise.all(
      ['shop', 'stock', 'billing'].map((role) => scene.bus(role, { middleware })),
    );
    await stock.subscribe(scene.name('orders'), ({ body }, tx) => tx.send(scene.to, body));
    await billing.subscribe(scene.to, ({ body }, tx) => scene.note(tx, `${body}:${tenant.getStore()}`));
    const server = createServer((request, response) =>
      tenant.run(request.headers['x-tenant'], async () =>
        response.end(await shop.send(scene.name('orders'), request.url)),
      ),
    ).listen(0, '127.0.0.1');
    scene.defer(() => server.close().closeAllConnections());
    await once(server, 'listening');

    const order = (path, headers) => fetch(`http://127.0.0.1:${server.address().port}${path}`, { headers });
    await Promise.all([order('/a', { 'x-tenant': 'acme' }), order('/b', { 'x-tenant': 'bolt' }), order('/c', {})]);
    await scene.expectByKey(['/a:acme', '/b:bolt', '/c:undefined']);
  });

  test('retries, then holds a failure, which blocks only its key until it is retried', EVERYWHERE, async (scene) => {
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    const attempts = [];
    let broken = true;
    const handler = async (message, tx) => {
      await scene.noteBody(message, tx);
      if (message.body !== 'a:1' || !broken) return;
      attempts.push(message.attempt);
      throw new Error('no such account');
    };
    await billing.subscribe(scene.to, handler, { maxAttempts: 3, backoffMs: 10 });
    await sendEach(shop, scene.to, ['a:1', 'a:2', 'b:1']);
    await scene.expect(['b:1']);
    const [failed] = await billing.held.list({ reason: 'failed' });
    const [waiting] = await billing.held.list({ reason: 'waiting' });
    assert.deepEqual([attempts, failed.key, waiting.blockedBy], [[1, 2, 3], 'a', failed.transaction]);
    assert.match(failed.error, /no such account/);

    broken = false;
    await billing.held.retry(failed.id);
    await scene.expect(['b:1', 'a:1', 'a:2']);
    assert.deepEqual(await billing.held.list(), []);
  });

  test(
    'a discard waits for a running handler, and does not count what it commits',
    ['nats', 'redis+redis'],
    async (scene) => {
      const billing = await scene.bus('billing');
      const [started, allowed] = [latch(), latch()];
      const handler = async (message, tx) => {
        assert.ok(message.attempt > 1);
        started.open();
        await allowed.passed;
        await scene.noteBody(message, tx);
      };
      await billing.subscribe(scene.to, handler, { backoffMs: 10 });
      await billing.send(scene.to, 'a:1');
      await started.passed;
      const discarded = billing.held.discard({ destination: scene.to });
      await eventually(async () => (await billing.held.list()).length === 0, 'the discard');
      allowed.open();
      assert.equal(await discarded, 0);
      await scene.expect(['a:1']);
    },
  );

  test('gives every group each message, and a delayed one only when it is due', EVERYWHERE, async (scene) => {
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    const early = [];
    for (const group of [undefined, 'audit']) {
      const handler = ({ body }, tx) => {
        if (Date.now() < body.dueAt) early.push(body);
        return scene.note(tx, `${group ?? 'own'} ${body.name}`);
      };
      await billing.subscribe(scene.to, handler, { group });
    }
    await shop.send(scene.to, { name: 'later', dueAt: Date.now() + 1500 }, { delayMs: 1500 });
    await shop.send(scene.to, { name: 'now', dueAt: 0 });
    await scene.expectByKey(['own now', 'own later', 'audit now', 'audit later']);
    assert.deepEqual(early, []);
  });

  test('packs an exclusive destination, and repairs it by itself', EVERYWHERE, async (scene) => {
    scene.exclusive = true;
    const broker = faulty(scene.broker);
    broker.drop((destination) => destination === scene.to, { times: 1 });
    await scene.billing();
    const shop = await scene.bus('shop', { broker });
    await sendEach(shop, scene.to, ['a:0']);
    await shop.transaction((tx) =>
      Promise.all(lines('a', 1, 200).map((body) => tx.send(scene.to, body, { key: 'a' }))),
    );
    await scene.expect(lines('a', 0, 200));
    assert.ok((await scene.stats(shop)).resent > 0);
    assert.ok(broker.published.length < 200);
  });

  test('answers a repeated request from its one execution', EVERYWHERE, async (scene) => {
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing')]);
    await billing.serve(scene.to, async (request, tx) => {
      await scene.noteBody(request, tx);
      return { charged: request.body };
    });
    const charge = (cents) => shop.request(scene.to, cents, { id: 'order-1', timeoutMs: 45_000 });
    assert.deepEqual([await charge(900), await charge(900)], [{ charged: 900 }, { charged: 900 }]);
    await assert.rejects(charge(100), { code: 'ID_REUSED' });
    await scene.expect([900]);
  });

  test('carries transactions over a bridge to another broker, whole and in order', EVERYWHERE, async (scene) => {
    const far = await scene.otherBroker();
    await scene.bridge({ from: { broker: scene.broker, destination: scene.to }, to: { broker: far } });
    const [shop, billing] = await Promise.all([scene.bus('shop'), scene.bus('billing', { broker: far })]);
    await billing.subscribeTransactions(scene.to, (messages, tx) =>
      scene.note(
        tx,
        messages.map(({ body, sender, headers }) => [body, sender, headers.tenant]),
      ),
    );
    const sent = [lines('a', 1, 3), ['a:4'], lines('a', 5, 6)];
    const options = { key: 'a', headers: { tenant: 'eu' } };
    for (const bodies of sent)
      await shop.transaction((tx) => Promise.all(bodies.map((body) => tx.send(scene.to, body, options))));
    await scene.expect(sent.map((bodies) => bodies.map((body) => [body, shop.name, 'eu'])));
  });

  test(
    'sees no false gap behind a binding that selects types, and still sees a real one',
    ['rabbitmq', 'nats'],
    async (scene) => {
      await routeByType(scene);
      await scene.billing();
      const broker = faulty(scene.broker);
      const shop = await scene.bus('shop', { broker });
      for (const body of lines('a', 1, 4)) {
        await shop.send(scene.to, 'unbound', { key: 'a', type: 'stock.moved' });
        await shop.transaction((tx) => {
          tx.send(scene.to, 'unbound', { key: 'a', type: 'stock.moved' });
          tx.send(scene.to, body, { key: 'a', type: 'order.made' });
        });
      }
      await scene.expect(lines('a', 1, 4));

      // A false gap would be older than this real one, and so would be reported no later.
      broker.drop(1, { times: 1 });
      for (const body of ['lost', 'next']) await shop.send(scene.to, body, { type: 'order.made' });
      await eventually(() => scene.events.gap.length > 0);
      assert.deepEqual(
        scene.events.gap.flatMap(({ missing }) => missing),
        [{ from: 5, to: 5 }],
      );
      await shop.resend(scene.events.gap[0]);
      await scene.expect([...lines('a', 1, 4), 'next', 'lost']);
    },
  );
});

describe('three services on a testbed', () => {
  it("forward a handler's messages only with its commit", async () => {
    const bed = await testbed({ broker: 'nats', store: 'postgres', shared: true });
    try {
      const [shop, billing, mail] = await Promise.all(['shop', 'billing', 'mail'].map((name) => bed.bus(name)));
      const mailed = [];
      await mail.subscribe('receipts', ({ body }) => mailed.push(body));
      await billing.subscribe('invoices', ({ body, attempt }, tx) => {
        tx.send('receipts', { body, attempt });
        if (attempt === 1) throw new Error('not yet');
      });
      await shop.send('invoices', 900);
      await bed.settled();
      assert.deepEqual(mailed, [{ body: 900, attempt: 2 }]);
    } finally {
      await bed.close();
    }
  });
});
