import assert from 'node:assert/strict';
import { overriding } from './support/process.ts';
import { containing, range, record, SECOND, scenario, sorted } from './support/world.ts';

const EXCLUSIVE = { destinations: { billing: { exclusive: true } } };

async function sendAll(shop, numbers) {
  for (const n of numbers) await shop.send('billing', n, { key: 'k' });
}

const resent = async (shop) => (await shop.stats()).destinations.billing.resent;

describe('slow replicas whose polls coincide', () => {
  scenario('each get to say what they have in hand, so neither reports a gap', async (world) => {
    // Every write takes a while, so the second replica has read before the first one's lands.
    const shared = world.store('billing', { latencyMs: 0 });
    async function open(context) {
      const store = await shared.open(context);
      return overriding(store, { write: (writes) => world.pass(50).then(() => store.write(writes)) });
    }
    const replicas = [];
    for (const _ of range(2)) {
      replicas.push(await world.bus('billing', { ...EXCLUSIVE, store: { open } }));
      await world.pass(10);
    }
    const handler = (message, tx) => world.pass(20 * SECOND).then(() => record()(message, tx));
    await Promise.all(replicas.map((billing) => billing.subscribe('billing', handler)));
    const shop = await world.bus('shop', EXCLUSIVE);
    for (const n of range(8)) await shop.send('billing', n).then(() => world.pass(20));
    await world.settle(8);
    assert.deepEqual([await resent(shop), world.logged], [0, []]);
  });
});

describe('redundant paths', () => {
  scenario(
    'ten messages over two brokers, one of which stops after five and comes back: each once, in order',
    async (world) => {
      const brokers = { old: world.broker, next: world.newBroker() };
      const { shop, billing } = await world.pair({ brokers });
      await sendAll(shop, range(5));
      await world.settle(5);
      brokers.old.cut();
      await sendAll(shop, range(5, 5));
      await world.until(() => world.effects().length === 10, SECOND);
      assert.equal((await shop.stats()).destinations.billing.paths.old.backlog, 5);
      await world.pass(60 * SECOND);
      brokers.old.restore();
      assert.deepEqual(await world.settle(10), range(10));
      const [sent, got] = await Promise.all(
        [shop, billing].map(async (bus) => (await bus.stats()).destinations.billing.paths),
      );
      assert.deepEqual([sent.old.confirmed, sent.next.confirmed, sent.old.backlog], [10, 10, 0]);
      assert.deepEqual(
        [got.old.received, got.next.received, got.old.first + got.next.first, got.old.queued],
        [10, 10, 10, 0],
      );
      assert.ok(got.next.first >= 5);
    },
  );

  scenario('a path that is down does not delay start-up', async (world) => {
    const brokers = { old: world.broker, next: world.newBroker() };
    brokers.old.cut();
    const start = world.clock.now();
    const { shop } = await world.pair({ brokers });
    await sendAll(shop, [1]);
    await world.until(() => world.effects().length === 1);
    assert.ok(world.clock.now() - start < SECOND);
    assert.deepEqual(
      Object.entries((await shop.health()).paths).map(([name, { ok }]) => [name, ok]),
      [
        ['old', false],
        ['next', true],
      ],
    );
  });

  scenario('sendVia and receiveVia choose among them', async (world) => {
    const brokers = { old: world.broker, next: world.newBroker() };
    const { shop } = await world.pair({
      brokers,
      destinations: { billing: { sendVia: ['old'], receiveVia: ['next'] } },
    });
    await sendAll(shop, [1]);
    assert.deepEqual([await world.settle(0), brokers.next.published], [[], []]);
    await shop.resend({ destination: 'billing', via: 'next' });
    assert.deepEqual(await world.settle(1), [1]);
  });

  scenario('what only a dead path was given moves to the path that replaces it', async (world) => {
    const next = world.newBroker();
    await (await world.bus('billing', { broker: next })).subscribe('billing', record());
    world.broker.cut();
    const shop = await world.bus('shop');
    await sendAll(shop, range(3));
    await shop.close();
    await sendAll(await world.bus('shop', { brokers: { next } }), [3]);
    assert.deepEqual(await world.settle(4), range(4));
  });
});

describe('repair', () => {
  scenario('where signals are not permitted, a loss is a gap event that resend fills', async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair();
    const gaps = [];
    billing.on('gap', (gap) => gaps.push(gap));
    world.broker.drop((_, { body }) => ['1', '2', '4'].includes(String(body)), { times: 3 });
    await sendAll(shop, range(6));
    assert.deepEqual(await world.settle(1), [0]);
    assert.deepEqual(
      gaps.map(({ sender, missing }) => [sender, missing]),
      [
        [
          'shop',
          [
            { from: 2, to: 3 },
            { from: 5, to: 5 },
          ],
        ],
      ],
    );
    assert.deepEqual((await billing.stats()).gaps, gaps);
    await shop.resend(gaps[0]);
    assert.deepEqual(await world.settle(6), range(6));
    assert.deepEqual([await resent(shop), (await billing.stats()).gaps], [3, []]);
  });

  scenario("the loss of a process's last message is noticed when the next process sends", async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair();
    world.broker.drop(containing('lost'), { times: 1 });
    await shop.send('billing', 'lost');
    await shop.close();
    await (await world.bus('shop')).send('billing', 'next');
    await world.settle(1);
    assert.deepEqual((await billing.stats()).gaps[0].missing, [{ from: 1, to: 1 }]);
    assert.equal(await billing.held.skip({ destination: 'billing', sender: 'shop' }), 1);
    await world.pass(20 * SECOND);
    assert.deepEqual((await billing.stats()).gaps, []);
  });

  for (const [what, lost] of [
    ['a middle', [2]],
    ['the tail', [4]],
    ['a whole stream', range(5)],
  ]) {
    scenario(`on an exclusive destination the loss of ${what} mends itself`, async (world) => {
      const { shop } = await world.pair(EXCLUSIVE);
      for (const n of lost) world.broker.drop(containing(`"body":"${n}"`), { times: 1 });
      for (const n of range(5)) await sendAll(shop, [n]).then(() => world.pass(50));
      assert.deepEqual(await world.settle(5), range(5));
      assert.equal(await resent(shop), lost.length);
    });
  }

  scenario(
    'a broker that is wiped before any receiver has started, and after its sender died, loses nothing',
    async (world) => {
      const options = { ...EXCLUSIVE, retention: { sentMs: 60 * SECOND } };
      const shop = await world.bus('shop', options);
      await sendAll(shop, range(20));
      await world.pass(SECOND);
      world.kill(shop);
      const next = await world.bus('shop', options);
      await world.pass(600 * SECOND);
      world.wipe();
      await sendAll(next, [20]);
      await (await world.bus('billing', options)).subscribe('billing', record());
      assert.deepEqual(await world.settle(21), range(21));
    },
  );

  scenario('a receiver that is stopped, and then slow, causes no resend', async (world) => {
    const handler = (message, tx) => world.pass(3 * SECOND).then(() => record()(message, tx));
    const { shop, billing } = await world.pair(EXCLUSIVE, { handler, concurrency: 2 });
    for (const n of range(60)) await shop.send('billing', n).then(() => world.pass(300));
    await billing.close();
    await world.pass(300 * SECOND);
    for (const _ of range(2)) await world.pair(EXCLUSIVE, { handler, concurrency: 1 });
    assert.deepEqual(sorted(await world.settle(60)), range(60));
    assert.deepEqual([await resent(shop), world.logged], [0, []]);
  });

  scenario(
    'what a known subscription never confirmed outlives the retention time, until it is forgotten',
    async (world) => {
      const options = { ...EXCLUSIVE, retention: { sentMs: 60 * SECOND } };
      const { shop } = await world.pair(options);
      const audit = await world.bus('audit', options);
      await audit.subscribe('billing', record(), { group: 'audit' });
      await sendAll(shop, [0]);
      await world.settle(1);
      await audit.close();
      await sendAll(shop, [1]);
      await world.pass(600 * SECOND);
      world.wipe();
      const back = await world.bus('audit', options);
      await back.subscribe('billing', record(), { group: 'audit' });
      assert.deepEqual(await world.settle(2, 'effects', 'audit'), [0, 1]);

      await back.close();
      await sendAll(shop, [2]);
      await shop.forget({ destination: 'billing', group: 'audit' });
      await world.pass(600 * SECOND);
      const before = await resent(shop);
      await shop.resend({ destination: 'billing' });
      await world.pass(5 * SECOND);
      assert.equal(await resent(shop), before);
    },
  );

  for (const running of [false, true]) {
    scenario(
      `after the sender's database is restored${running ? ' under a running process' : ''}, nothing is doubled or taken for a duplicate`,
      async (world) => {
        let { shop } = await world.pair();
        await sendAll(shop, range(3));
        await world.settle(3);
        await sendAll(await world.bus('shop', { relay: false }), [3]);
        const dump = world.store('shop').snapshot();
        await world.settle(4);
        await sendAll(shop, [4, 5]);
        await world.settle(6);
        if (!running) world.kill(shop);
        world.store('shop').restore(dump);
        if (!running) shop = await world.bus('shop');
        await sendAll(shop, [6, 7]);
        assert.deepEqual(await world.settle(8), range(8));
        assert.doesNotMatch(world.logged.join(), /missing/);
      },
    );
  }
});

describe('a bridge', () => {
  scenario(
    'keeps bodies, headers, boundaries and order, and a receiver on both sides sees each message once',
    async (world) => {
      const far = world.newBroker();
      await world.bridge({
        from: { broker: world.broker, destination: 'billing', group: 'bridge' },
        to: { broker: far },
      });
      const handler = (messages, tx) =>
        tx.db.append(
          'effects',
          messages.map(({ body, headers, sender }) => [body, headers.tenant, sender]),
        );
      await (await world.bus('billing', { brokers: { near: world.broker, far } })).subscribeTransactions(
        'billing',
        handler,
      );
      await (await world.bus('audit', { broker: far })).subscribeTransactions('billing', handler, { group: 'audit' });
      world.broker.duplicate(0.3);
      world.broker.reorder(0.3);
      const shop = await world.bus('shop');
      for (const n of range(20))
        await shop.transaction((tx) =>
          range(3).map((part) => tx.send('billing', 3 * n + part, { key: 'k', headers: { tenant: 'é' } })),
        );
      const expected = range(20).map((n) => range(3, 3 * n).map((body) => [body, 'é', 'shop']));
      assert.deepEqual([await world.settle(20), world.effects('effects', 'audit')], [expected, expected]);
    },
  );

  scenario(
    "gives a plain producer's messages an id and an expiry, and keeps their order through its own death",
    async (world) => {
      const far = world.newBroker();
      const seen = await world.plainConsumer('invoices', far);
      const ends = {
        from: { broker: world.broker, destination: 'billing' },
        to: { broker: far, destination: 'invoices' },
      };
      const [first] = [await world.bridge(ends), await world.bridge(ends)];
      let commits = 0;
      world.processOf(first).onCall = (name, when) =>
        name === 'commit' && when === 'after' && ++commits === 2 && world.kill(first);
      await world.publish(
        'billing',
        ...range(300).map((n) => ({ body: Buffer.from([255, n >> 8, n & 255]), headers: { 'odd name': 'kept' } })),
      );
      // What the dead one had published and not yet recorded comes again, under the same ids.
      const firsts = () => [...new Set(seen.map(({ body }) => body.readUInt16BE(1)))];
      await world.until(() => firsts().length === 300);
      await world.pass(20 * SECOND);
      assert.deepEqual(firsts(), range(300));
      assert.equal(new Set(seen.map(({ id }) => id)).size, 300);
      assert.ok(world.processOf(first).dead && Number(seen[0].headers['txw-expires']) > world.clock.now());
      assert.deepEqual([seen[0].contentType, seen[0].headers['odd%20name']], [undefined, 'kept']);
    },
  );

  async function plainCrossing(world) {
    const far = world.newBroker();
    const seen = await world.plainConsumer('invoices', far);
    return {
      ends: { from: { broker: world.broker, destination: 'billing' }, to: { broker: far, destination: 'invoices' } },
      publish: (body) => world.publish('billing', { body, id: `m${body}` }),
      bodies: () => seen.map(({ body }) => Number(body)),
    };
  }

  scenario('lets nothing pass what a replica died publishing', async (world) => {
    const { ends, publish, bodies } = await plainCrossing(world);
    const first = await world.bridge(ends);
    await world.pass(50);
    await world.bridge(ends);
    await publish(0);
    await world.pass(5 * SECOND);
    world.processOf(first).onCall = (name) => name === 'publish' && world.kill(first);
    await publish(1);
    await world.until(() => world.processOf(first).dead);
    await publish(2);
    await world.until(() => bodies().length === 3);
    assert.deepEqual(bodies(), [0, 1, 2]);
  });

  scenario('lets nothing pass a large transaction that it failed to read back', async (world) => {
    const far = world.newBroker();
    const seen = await world.plainConsumer('billing', far);
    let failed = false;
    async function open(context) {
      const store = await world.store('bridge').open(context);
      async function get(table, namespace, keys) {
        if (failed || !namespace.startsWith('(chunks)')) return store.get(table, namespace, keys);
        failed = true;
        throw new Error('The store is away.');
      }
      return overriding(store, { get });
    }
    await world.bridge({
      from: { broker: world.broker, destination: 'billing' },
      to: { broker: far },
      store: { open },
    });
    const shop = await world.bus('shop');
    const send = (tx, n) => tx.send('billing', { n, padding: '.'.repeat(10_000) }, { key: 'k' });
    await shop.transaction((tx) => Promise.all(range(60).map((n) => send(tx, n))));
    await world.until(() => failed);
    await shop.transaction((tx) => send(tx, 60));
    await world.until(() => seen.length >= 61);
    assert.deepEqual(
      seen.map(({ body }) => JSON.parse(body).n),
      range(61),
    );
  });

  /** A bridge's store, on which the next writes of the lease wait for `delays`, in milliseconds. */
  function slowLease(world) {
    const slow = { delays: [], open };
    async function open(context) {
      const store = await world.store('bridge').open(context);
      async function write(writes) {
        if (!writes.records?.[0]?.namespace.startsWith('lease')) return store.write(writes);
        await world.pass(slow.delays.shift() ?? 0);
        return store.write(writes);
      }
      return overriding(store, { write });
    }
    return slow;
  }

  scenario('is reading once it has opened, though a poll came while it took its lease', async (world) => {
    const { ends, publish, bodies } = await plainCrossing(world);
    const store = Object.assign(slowLease(world), { delays: [1500] });
    await world.bridge({ ...ends, store, timing: { leaseMs: 30 * SECOND } });
    await publish(1);
    await world.until(() => bodies().length === 1, SECOND);
  });

  scenario('stops reading when its lease lapses and is lost between two polls', async (world) => {
    const { ends, publish, bodies } = await plainCrossing(world);
    const store = slowLease(world);
    const first = await world.bridge({ ...ends, store });
    store.delays = [1200, 0, 2700];
    await world.pass(500);
    await world.bridge(ends);
    await world.pass(20 * SECOND);
    for (const n of range(20)) await publish(n);
    await world.until(() => bodies().length === 20);
    assert.deepEqual([bodies(), (await first.stats()).process.billing?.handled ?? 0], [range(20), 0]);
  });

  scenario('reads again after its lease lapsed during a slow renewal', async (world) => {
    const { ends, publish, bodies } = await plainCrossing(world);
    const store = slowLease(world);
    await world.bridge({ ...ends, store });
    await world.pass(1500);
    store.delays = [2500];
    await world.pass(10 * SECOND);
    await publish(1);
    await world.until(() => bodies().length === 1);
  });
});
