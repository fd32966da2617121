import assert from 'node:assert/strict';
import { showingBindings } from './support/process.ts';
import { containing, range, record, SECOND, scenario } from './support/world.ts';

const EVENTS = { events: { types: ['order.*'], groups: { all: ['#'] } } };
const typeOf = (body) => ({ c: 'order.created', p: 'order.paid', s: 'stock.moved' })[body[0]];
const keyOf = (body) => body.slice(1, 2);

/** Bodies such as `c1` and `p1`: a letter for the type, and a key. An array of them is one transaction. */
async function send(bus, ...transactions) {
  for (const bodies of transactions) {
    await bus.transaction((tx) => {
      for (const body of [bodies].flat()) tx.send('events', body, { type: typeOf(body), key: keyOf(body) });
    });
  }
}

function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

const wholly = (messages, tx) => tx.db.append('effects', messages.map(({ body }) => body).join(' '));

async function replica(world, handler = record(), { form = 'subscribe', bus: settings, ...options } = {}) {
  const bus = await world.bus('billing', settings);
  await bus[form]('events', handler, options);
  return bus;
}

const counted = async (bus) => {
  const { handled, ignored, discarded } = (await bus.stats()).destinations.events;
  return { handled, ignored, discarded };
};

describe('a route by type', () => {
  const topic = (world) => {
    world.broker = world.newBroker({ routes: EVENTS });
  };

  for (const replicas of [1, 3]) {
    scenario(`keeps each key's order across types, with ${replicas} replicas`, async (world) => {
      topic(world);
      const slowly = async (message, tx) => {
        if (message.type === 'order.created') await world.pass(50);
        record()(message, tx);
      };
      for (const _ of range(replicas)) await replica(world, slowly);
      await send(await world.bus('shop'), ...range(10).flatMap((key) => [`c${key}`, `s${key}`, `p${key}`, `c${key}+`]));
      const effects = await world.settle(30);
      for (const key of range(10))
        assert.deepEqual(
          effects.filter((body) => keyOf(body) === String(key)),
          [`c${key}`, `p${key}`, `c${key}+`],
        );
      assert.deepEqual(world.logged, []);
    });

    for (const form of ['subscribeTransactions', 'subscribeBatches']) {
      scenario(
        `gives ${form} the bound types of a mixed transaction as one, with ${replicas} replicas`,
        async (world) => {
          topic(world);
          const seen = (messages, tx) => {
            for (const { body, transaction } of messages)
              tx.db.append('effects', `${body} ${transaction.position}/${transaction.count}`);
          };
          for (const _ of range(replicas)) await replica(world, seen, { form });
          await send(await world.bus('shop'), ['s1', 'c1', 'p1', 's1+', 'c1+'], ['p1!', 's1!'], ['p1?', 'c1?']);
          assert.deepEqual(await world.settle(6), ['c1 1/3', 'p1 2/3', 'c1+ 3/3', 'p1! 1/1', 'p1? 1/2', 'c1? 2/2']);
          assert.deepEqual([await (await world.bus('billing')).held.list(), world.logged], [[], []]);
        },
      );
    }
  }

  scenario('delays a key behind an unbound type once, briefly, and never again', async (world) => {
    topic(world);
    await replica(world);
    const shop = await world.bus('shop');
    await send(shop, 's1', 'p1');
    await world.until(() => world.effects().length === 1, 6 * SECOND);
    await send(shop, 's1+', 'p1+');
    await world.until(() => world.effects().length === 2, 100);
  });

  scenario('counts an event that nobody is bound to, and holds nothing, if the route says so', async (world) => {
    world.broker = world.newBroker({ routes: { events: { types: ['order.*'], unwanted: 'drop' } } });
    const shop = await world.bus('shop');
    await send(shop, 's1', 'p1');
    await world.pass(10 * SECOND);
    assert.deepEqual(
      [(await shop.stats()).destinations.events.paths.default.unwanted, await shop.held.list()],
      [1, []],
    );
  });

  scenario('holds a mixed transaction until its lost sibling has been repaired', async (world) => {
    topic(world);
    await replica(world, wholly, { form: 'subscribeTransactions' });
    const shop = await world.bus('shop');
    await send(shop, ['c1', 'p1']);
    await world.settle(1);
    for (const lost of ['c2', 'p3']) world.broker.drop(containing(lost), { times: 1 });
    await send(shop, ['c2', 'p2'], ['c3', 'p3']);
    assert.deepEqual((await world.settle(3)).sort(), ['c1 p1', 'c2 p2', 'c3 p3']);
  });

  for (const delayMs of range(8, 20)) {
    scenario(
      `keeps a mixed transaction whole when a sibling's predecessor fails ${delayMs} ms after it came`,
      async (world) => {
        topic(world);
        const { promise: gate, resolve: open } = deferred();
        let failures = 1;
        const handler = async (messages, tx) => {
          if (messages[0].body === 'p2 bad' && failures-- > 0) await gate.then(assert.fail);
          wholly(messages, tx);
        };
        await replica(world, handler, { form: 'subscribeTransactions' });
        const shop = await world.bus('shop');
        await send(shop, 'c0', 'p0', 'p2 bad');
        await world.pass(2 * SECOND);
        await send(shop, ['c1', 'p2']);
        await world.pass(delayMs).then(open);
        assert.deepEqual((await world.settle(4)).slice(2), ['p2 bad', 'c1 p2']);
      },
    );
  }

  scenario('does not take a type that is behind a backlog for an unbound one', async (world) => {
    topic(world);
    const shop = await world.bus('shop', { relay: false });
    await send(shop, ['cX', 'pX'], ...range(200).map((n) => `c${n % 10} ${n}`));
    const slowly = (messages, tx) => world.pass(SECOND).then(() => wholly(messages, tx));
    await replica(world, slowly, { form: 'subscribeTransactions', concurrency: 4 });
    await world.bus('shop');
    assert.ok((await world.settle(201)).includes('cX pX'));
  });

  scenario('repairs the very first message of a type that the handlers name', async (world) => {
    topic(world);
    const handlers = { 'order.created': record(), 'order.paid': record() };
    await (await replica(world, handlers)).close();
    const shop = await world.bus('shop');
    await send(shop, 'c1');
    await world.pass(60 * SECOND);
    world.wipe();
    await send(shop, 'p1');
    await replica(world, handlers);
    assert.deepEqual(await world.settle(2), ['c1', 'p1']);
  });

  for (const exclusive of [false, true]) {
    const destinations = { events: { exclusive } };
    const on = exclusive ? 'an exclusive destination' : 'an ordinary one';

    scenario(`neither waits for nor fetches a type that is named and not bound, on ${on}`, async (world) => {
      topic(world);
      await replica(world, { 'order.paid': record(), 'stock.moved': record() });
      const shop = await world.bus('shop', { destinations });
      await send(shop, 's1', 'p1');
      await world.until(() => world.effects().length === 1, 12 * SECOND);
      await send(shop, 's1+', 'p1+');
      await world.until(() => world.effects().length === 2, 100);
      assert.deepEqual([await world.settle(2), (await shop.stats()).destinations.events.resent], [['p1', 'p1+'], 0]);
      assert.ok(world.logged.every((message) => /taken not to be bound/.test(message)));
    });

    scenario(`repairs the lost first messages of a type that no handler names, on ${on}`, async (world) => {
      topic(world);
      const billing = await replica(world);
      const shop = await world.bus('shop', { destinations });
      await send(shop, 'c1');
      await world.settle(1);
      await billing.close();
      await send(shop, 'p2', 'p3');
      await world.pass(600 * SECOND);
      world.wipe();
      await send(shop, 'p2+');
      await replica(world);
      assert.deepEqual(
        (await world.settle(4)).filter((body) => keyOf(body) === '2'),
        ['p2', 'p2+'],
      );
    });
  }

  scenario('gives a newly bound type no history, though the subscription was down for some of it', async (world) => {
    const types = ['order.*'];
    world.broker = world.newBroker({ routes: { events: { types, unwanted: 'drop' } } });
    const billing = await replica(world);
    const shop = await world.bus('shop');
    await send(shop, 'c1', 's2');
    await world.settle(1);
    await billing.close();
    await send(shop, 's3');
    await world.pass(600 * SECOND);
    types.push('stock.*');
    await send(shop, 's4');
    await replica(world);
    assert.deepEqual([await world.settle(2), world.logged], [['c1', 's4'], []]);
  });

  scenario('fetches nothing that a key went past before a deploy wanted its type', async (world) => {
    const types = ['order.*'];
    world.broker = world.newBroker({ routes: { events: { types, unwanted: 'drop' } } });
    const billing = await replica(world, record(), { types: ['order.*'] });
    const shop = await world.bus('shop');
    await send(shop, 'ck0');
    await world.pass(60 * SECOND);
    await send(shop, 'sk1', 'pk1');
    await world.pass(10 * SECOND);
    await billing.close();
    types.push('stock.*');
    await replica(world, record(), { types: ['order.*', 'stock.*'] });
    await send(shop, 'sk2', 'pk2');
    await world.pass(60 * SECOND);
    assert.deepEqual([world.effects(), world.logged], [['ck0', 'pk1', 'sk2', 'pk2'], []]);
  });

  scenario('learns by itself that a type has been unbound, and that it is bound again', async (world) => {
    const types = ['order.paid', 'order.created'];
    world.broker = world.newBroker({ routes: { events: { types, unwanted: 'drop' } } });
    await replica(world);
    const shop = await world.bus('shop');
    await send(shop, 'c1', 'p1');
    await world.settle(2);
    types.pop();
    for (const n of range(45)) await send(shop, `c2 ${n}`).then(() => world.pass(SECOND));
    const before = world.effects().length;
    assert.match(world.logged.at(-1), /"order.created" that shop sends, so it is taken not to be bound/);
    await send(shop, 'c1+', 'p1+');
    await world.until(() => world.effects().at(-1) === 'p1+', 100);
    await world.pass(40 * SECOND);
    types.push('order.created');
    await send(shop, 'c1!');
    assert.deepEqual((await world.settle(before + 2)).slice(before), ['p1+', 'c1!']);
  });

  const named = () => ({ 'order.created': record(), 'order.paid': record() });

  scenario("does not take a second path's loss for an unbinding, while the route is out of reach", async (world) => {
    topic(world);
    const brokers = { old: world.broker, next: world.newBroker() };
    await replica(world, named(), { bus: { brokers } });
    const shop = await world.bus('shop', { brokers });
    await send(shop, 'p1');
    await world.settle(1);
    brokers.old.cut();
    brokers.next.drop(containing('c1'), { times: 1 });
    await send(shop, 'c1');
    await world.pass(40 * SECOND);
    await send(shop, 'c1+');
    assert.deepEqual(await world.settle(3), ['p1', 'c1', 'c1+']);
  });

  scenario('repairs a first message that was wiped in downtime, though the clock was then set back', async (world) => {
    topic(world);
    const billing = await replica(world, named());
    const shop = await world.bus('shop');
    await send(shop, 'p0');
    await world.pass(100 * SECOND);
    await billing.close();
    await send(shop, 'c1');
    await world.pass(10 * SECOND);
    world.wipe();
    world.clock.step(-30 * SECOND);
    await send(shop, 'p1');
    await replica(world, named());
    assert.deepEqual(await world.settle(3), ['p0', 'c1', 'p1']);
  });

  scenario('fetches a first message that it took for unbound, once the next shows otherwise', async (world) => {
    topic(world);
    await replica(world, named());
    const shop = await world.bus('shop');
    world.broker.drop(containing('c1'), { times: 1 });
    await send(shop, 'c1');
    await world.pass(15 * SECOND);
    await send(shop, 'c2');
    assert.deepEqual((await world.settle(2)).sort(), ['c1', 'c2']);
  });

  scenario('does not take one purge after another for an unbinding', async (world) => {
    topic(world);
    let billing = await replica(world);
    const shop = await world.bus('shop');
    await send(shop, 'c1');
    for (const n of range(5, 1)) {
      await world.settle(n);
      await billing.close();
      await send(shop, `c1 ${n}`);
      await world.pass(SECOND);
      world.wipe();
      billing = await replica(world);
    }
    await world.settle(6);
  });

  scenario('takes a new type from a second path while the route is out of reach', async (world) => {
    topic(world);
    const brokers = { old: world.broker, next: world.newBroker() };
    await replica(world, record(), { bus: { brokers } });
    const shop = await world.bus('shop', { brokers });
    await shop.send('events', 'p1', { type: 'order.paid', delayMs: 60 * SECOND });
    await send(shop, 'c1');
    await world.pass(55 * SECOND);
    for (const name of ['shop', 'billing']) world.broker.cut(name);
    assert.deepEqual(await world.settle(2), ['c1', 'p1']);
  });

  scenario('fails, retries and discards a mixed transaction as one', async (world) => {
    topic(world);
    const bad = new Set(['p1', 'p2']);
    const picky = (message, tx) => (bad.has(message.body) ? assert.fail() : record()(message, tx));
    const billing = await replica(world, picky, { maxAttempts: 1 });
    await send(await world.bus('shop'), ['c1', 'p1'], 'c1+', ['c2', 'p2'], 'p2+');
    await world.held(billing, 'failed', 2);
    assert.deepEqual(await world.settle(0), []);
    bad.clear();
    await billing.held.retry({ key: '1', reason: 'failed' });
    assert.deepEqual(await world.settle(3), ['c1', 'p1', 'c1+']);
    await billing.held.discard({ key: '2', reason: 'failed' });
    assert.deepEqual([(await world.settle(4)).slice(3), await billing.held.list()], [['p2+'], []]);
  });

  scenario('does not handle a sibling that was discarded while it waited in memory', async (world) => {
    topic(world);
    const [started, allowed] = [deferred(), deferred()];
    let broken = true;
    const handler = async (message, tx) => {
      assert.ok(!broken);
      started.resolve();
      await allowed.promise;
      record()(message, tx);
    };
    const billing = await replica(world, handler, { maxAttempts: 1 });
    await send(await world.bus('shop'), 'c1', ['c1+', 'p1']);
    const sibling = (await world.held(billing, 'waiting', 2)).find(({ transaction }, _, rows) =>
      rows.every(({ blockedBy }) => blockedBy !== transaction),
    );
    await world.held(billing, 'failed');
    broken = false;
    await billing.held.retry({ reason: 'failed' });
    await started.promise;
    assert.equal(await billing.held.discard(sibling.id), 1);
    allowed.resolve();
    assert.deepEqual(await world.settle(2), ['c1', 'c1+']);
  });

  scenario('does not handle a second copy of a sibling that was discarded', async (world) => {
    topic(world);
    const [started, allowed] = [deferred(), deferred()];
    const handler = async (message, tx) => {
      started.resolve();
      await allowed.promise;
      record()(message, tx);
    };
    const billing = await replica(world, handler, { concurrency: 1 });
    const shop = await world.bus('shop');
    await send(shop, 'c0');
    await started.promise;
    world.signals = false;
    world.broker.drop(containing('c1'), { times: 1 });
    await send(shop, ['c1', 'p2']);
    const [sibling] = await world.held(billing, 'waiting');
    await shop.resend({ destination: 'events' });
    await world.pass(SECOND);
    assert.equal(await billing.held.discard(sibling.id), 1);
    allowed.resolve();
    assert.deepEqual([await world.settle(2), await billing.held.list()], [['c0', 'c1'], []]);
  });

  scenario('skips a failed mixed transaction for all of its types', async (world) => {
    topic(world);
    const picky = (message, tx) => (message.body === 'c1' ? assert.fail() : record()(message, tx));
    const billing = await replica(world, picky, { maxAttempts: 1 });
    await send(await world.bus('shop'), ['c1', 'p1'], 'p1+');
    await world.held(billing, 'waiting', 2);
    await billing.held.skip({ destination: 'events', key: '1' });
    assert.deepEqual(await world.settle(1), ['p1+']);
  });

  scenario('merges siblings that are too large for memory', async (world) => {
    topic(world);
    await replica(world);
    const bodies = range(5000).map((n) => `${'cps'[n % 3]}1 ${n}`);
    await send(await world.bus('shop'), bodies);
    const bound = bodies.filter((body) => body[0] !== 's');
    assert.deepEqual(await world.settle(bound.length), bound);
  });

  scenario('gives a plain consumer each key in order, and nothing but the messages', async (world) => {
    topic(world);
    const seen = await world.plainConsumer('events');
    await send(await world.bus('shop'), ['p1', 'c1', 's1', 'p1+'], 'c1+', 'p1!');
    await world.pass(60 * SECOND);
    assert.deepEqual(
      seen.map(({ body }) => String(body)),
      ['p1', 'c1', 'p1+', 'c1+', 'p1!'],
    );
  });

  scenario('migrates to a broker with no bindings, which then delivers what the binding did', async (world) => {
    topic(world);
    const brokers = { old: world.broker, next: world.newBroker() };
    const round = (bus, mark) => send(bus, `c1${mark}`, `s1${mark}`, [`s1${mark}+`, `p1${mark}`]);
    let [billing, shop] = [await replica(world, record(), { bus: { brokers } }), await world.bus('shop')];
    await round(shop, 'a');
    await shop.close();
    shop = await world.bus('shop', { brokers });
    await round(shop, 'b');
    await world.settle(4);
    await shop.close();
    shop = await world.bus('shop', { brokers: { next: brokers.next } });
    await round(shop, 'c');
    await world.settle(6);
    await billing.close();
    billing = await replica(world, record(), { bus: { brokers: { next: brokers.next } } });
    await round(shop, 'd');
    const expected = [...'abcd'].flatMap((mark) => [`c1${mark}`, `p1${mark}`]);
    assert.deepEqual([await world.settle(8), await billing.held.list(), world.logged], [expected, [], []]);
  });

  scenario('stops waiting for a type that is unbound once the subscription is told to forget', async (world) => {
    topic(world);
    const billing = await replica(world);
    const shop = await world.bus('shop');
    await send(shop, 'c1', 'p1');
    await world.settle(2);
    await billing.forget({ destination: 'events' });
    await world.pass(2 * SECOND);
    world.broker.drop((_, { type }) => type === 'order.created');
    await send(shop, 'c1+', 'p1+');
    assert.deepEqual([await world.settle(3), world.logged], [['c1', 'p1', 'p1+'], []]);
  });
});

describe('a route by type whose link states its bindings', () => {
  /** Returns the patterns, for the test to change. */
  const bind = (world, types, shown = types) => {
    const broker = world.newBroker({ routes: { events: { types, unwanted: 'drop' } } });
    world.broker = showingBindings(broker, { events: { types: shown } });
    world.servers.set(world.broker, world.servers.get(broker));
    world.faults = broker;
    return types;
  };
  const resent = async (bus) => (await bus.stats()).destinations.events.resent;

  scenario(
    'never waits for or fetches a named type that is not bound, though it was sent in downtime',
    async (world) => {
      bind(world, ['order.*']);
      const handlers = { 'order.paid': record(), 'stock.moved': record() };
      await (await replica(world, handlers)).close();
      const shop = await world.bus('shop');
      await send(shop, 's1', 'p1');
      await world.pass(10 * SECOND);
      await replica(world, handlers);
      await world.until(() => world.effects().length === 1, 100);
      assert.deepEqual([await world.settle(1), await resent(shop), world.logged], [['p1'], 0, []]);
    },
  );

  scenario('repairs a bound type that only a pattern takes, however often it is lost', async (world) => {
    bind(world, ['order.*']);
    await replica(world);
    const shop = await world.bus('shop');
    await send(shop, 'p1');
    world.faults.drop((to, { type }) => to === 'events' && type === 'order.created');
    for (const n of range(5, 2)) await send(shop, `c1 ${n}`).then(() => world.settle(n));
  });

  for (const [where, exclusive, paths] of [
    ['on an ordinary destination', false, 1],
    ['on an exclusive destination', true, 1],
    ['beside a second path', false, 2],
  ]) {
    scenario(`stops a type as soon as it is unbound, ${where}`, async (world) => {
      const types = bind(world, ['order.paid', 'order.created']);
      const brokers = { old: world.broker, ...(paths > 1 && { next: world.newBroker() }) };
      await replica(world, record(), { bus: { brokers } });
      const shop = await world.bus('shop', { brokers, destinations: { events: { exclusive } } });
      await send(shop, 'c1', 'p1');
      await world.settle(2);
      types.pop();
      await world.pass(SECOND);
      await send(shop, 'c1+', 'p1+');
      await world.until(() => world.effects().includes('p1+'), 6 * SECOND);
      await send(shop, 'c1!', 'p1!');
      assert.deepEqual([await world.settle(4), await resent(shop), world.logged], [['c1', 'p1', 'p1+', 'p1!'], 0, []]);
    });
  }

  for (const [link, stated] of Object.entries({ 'says so': true, 'does not say': false })) {
    const handlers = () => ({ 'order.*': record(), 'stock.moved': record() });
    for (const [when, named, down] of [
      ['under traffic', false, false],
      ['under traffic, after it was named', true, false],
      ['during a restart', false, true],
    ]) {
      scenario(
        `fetches nothing that a key has passed when a type is bound ${when}, on a link that ${link}`,
        async (world) => {
          const types = bind(world, ['order.*']);
          if (!stated) world.broker = world.faults;
          const billing = await replica(world, named ? handlers() : record());
          const shop = await world.bus('shop');
          await send(shop, 'c1', 's1', 'p1');
          await world.settle(2);
          await send(shop, 's1+', 'p1+');
          await world.until(() => world.effects().includes('p1+'), 20 * SECOND);
          if (down) await billing.close();
          types.push('stock.*');
          await send(shop, 's1!', 'p1!');
          if (down) await replica(world);
          assert.deepEqual([await world.settle(5), await resent(shop)], [['c1', 'p1', 'p1+', 's1!', 'p1!'], 0]);
        },
      );
    }

    scenario(`repairs the first message of a type that was always bound, on a link that ${link}`, async (world) => {
      bind(world, ['order.*']);
      if (!stated) world.broker = world.faults;
      await replica(world);
      const shop = await world.bus('shop');
      await send(shop, 'p0');
      await world.pass(60 * SECOND);
      world.faults.drop(containing('c1'), { times: 1 });
      await send(shop, 'c1');
      await world.pass(15 * SECOND);
      await send(shop, 'c1+');
      assert.deepEqual(await world.settle(3), ['p0', 'c1', 'c1+']);
    });
  }

  scenario("fetches none of a type's history when it is bound and has no keys", async (world) => {
    const types = bind(world, ['order.*']);
    await replica(world);
    const shop = await world.bus('shop');
    await shop.send('events', 'paid', { type: 'order.paid' });
    for (const n of range(40)) await shop.send('events', n, { type: 'stock.moved' }).then(() => world.pass(SECOND));
    types.push('stock.*');
    await shop.send('events', 'moved', { type: 'stock.moved' });
    await world.pass(60 * SECOND);
    assert.deepEqual([world.effects(), await resent(shop), world.logged], [['paid', 'moved'], 0, []]);
  });

  for (const [next, stallMs] of [
    ['p1', 3 * SECOND],
    ['c1+', 8 * SECOND],
  ]) {
    scenario(
      `has ${next} wait for the first message of a newly bound type while another replica has it`,
      async (world) => {
        const types = bind(world, ['order.paid']);
        const stalled = world.processOf(await replica(world));
        const shop = await world.bus('shop');
        await send(shop, 'c0', 'p0');
        await world.settle(1);
        await world.pass(20 * SECOND);
        const other = await world.bus('billing');
        await other.subscribe('events', record());
        await world.pass(SECOND / 2);
        stalled.freeze();
        types.push('order.created');
        await send(shop, 'c1');
        await world.pass(100);
        await send(shop, next);
        await world.pass(stallMs);
        stalled.thaw();
        assert.deepEqual([await world.settle(3), world.logged], [['p0', 'c1', next], []]);
      },
    );
  }

  scenario("is not needed for the app's own loop to pass over a named type that is not bound", async (world) => {
    bind(world, ['order.*']);
    const billing = await world.bus('billing');
    const intake = await billing.intake('events', record(), { types: ['order.paid', 'stock.moved'] });
    const link = world.broker.open({ name: 'loop', onError: assert.ifError, onConnect() {} });
    const onDelivery = (delivery) => intake.accept(delivery).then(() => delivery.ack());
    link.consume({ destination: 'events', group: undefined, prefetch: 10, sole: false, onDelivery });
    await send(await world.bus('shop'), 's1', 'p1', 's1+', 'p1+');
    assert.deepEqual(await world.settle(2), ['p1', 'p1+']);
  });

  scenario('goes by what comes, where a type gets past the stated bindings', async (world) => {
    bind(world, ['order.*'], ['order.paid']);
    await replica(world);
    const shop = await world.bus('shop');
    await send(shop, 'c1');
    await world.settle(1);
    world.faults.drop(containing('c1+'), { times: 1 });
    await send(shop, 'c1+', 'p1');
    assert.deepEqual(await world.settle(3), ['c1', 'c1+', 'p1']);
  });
});

describe('handlers by type', () => {
  scenario('prefer the exact type, then the first pattern, and hold what nobody takes', async (world) => {
    const as = (name) => (message, tx) => tx.db.append('effects', `${name} ${message.body}`);
    const billing = await replica(world, { 'order.*': as('any'), '#.paid': as('never'), 'order.created': as('exact') });
    await send(await world.bus('shop'), 'c1', 'p1', 's1', 'c1+', 'c2');
    const [row] = await world.held(billing, 'unhandled');
    assert.match(row.error, /stock\.moved/);
    assert.deepEqual((await world.settle(3)).sort(), ['any p1', 'exact c1', 'exact c2']);
    assert.equal((await billing.health()).ok, false);
    await billing.close();
    await replica(world, { '#': as('new') });
    assert.deepEqual((await world.settle(5)).slice(3), ['new s1', 'new c1+']);
  });

  scenario('are checked by the schema of their type', async (world) => {
    const only = (wanted) => ({
      '~standard': {
        validate: (value) => (value === wanted ? { value: `${value} ok` } : { issues: [{ message: 'no' }] }),
      },
    });
    const destinations = { events: { schemas: { 'order.created': only('c1'), 'order.*': only('p1') } } };
    const billing = await replica(world, { '#': record() }, { bus: { destinations } });
    await assert.rejects(send(billing, 'c2'), { code: 'INVALID_MESSAGE' });
    await send(await world.bus('shop'), 'c1', 'p1', 's1', 'p2');
    await world.held(billing, 'unreadable');
    assert.deepEqual(await world.settle(3), ['c1 ok', 'p1 ok', 's1']);
  });

  scenario('cannot be filtered by a middleware that sees only the first of a batch', async (world) => {
    const shop = await world.bus('shop');
    await send(shop, 's1', 'c2', 'p3');
    await world.pass(SECOND);
    const middleware = [{ handle: ({ type }, _, next) => type === 'stock.moved' || next() }];
    await replica(world, record(), { form: 'subscribeBatches', bus: { middleware } });
    assert.deepEqual((await world.settle(2)).sort(), ['c2', 'p3']);
  });

  scenario("run each tenant's messages of a batch under that tenant, even from one transaction", async (world) => {
    let tenant;
    const handle = ({ headers }, _, next) => {
      tenant = headers.tenant;
      return next();
    };
    const handler = (messages, tx) => messages.map(({ body }) => tx.db.append('effects', `${tenant} ${body}`));
    const bus = await replica(world, handler, { form: 'subscribeBatches', bus: { middleware: [{ handle }] } });
    await bus.transaction((tx) => [...'ab'].map((name) => tx.send('events', name, { headers: { tenant: name } })));
    assert.deepEqual(await world.settle(2), ['a a', 'b b']);
  });

  scenario("never run a transaction of several tenants' messages under the first one", async (world) => {
    const handle = ({ headers }, tx, next) => next().then(() => tx.db.append('effects', headers));
    const bus = await replica(world, () => {}, { form: 'subscribeTransactions', bus: { middleware: [{ handle }] } });
    await bus.transaction((tx) => [...'ab'].map((tenant) => tx.send('events', 1, { headers: { tenant, app: 'x' } })));
    assert.deepEqual(await world.settle(1), [{ app: 'x' }]);
  });

  scenario('refuse an empty map, a * inside a word, and `types` beside it', async (world) => {
    const bus = await world.bus('billing');
    await assert.rejects(bus.subscribe('events', {}), /must have a type/);
    await assert.rejects(bus.subscribe('events', record(), { types: ['order*'] }), /inside a word/);
    await assert.rejects(bus.subscribe('events', { a: record() }, { types: ['a'] }), /types/);
  });
});

describe('`types`', () => {
  scenario('takes patterns, and trace and stats tell handled, ignored and discarded apart', async (world) => {
    const picky = (message, tx) => (message.body === 'p2' ? assert.fail() : record()(message, tx));
    const billing = await replica(world, picky, { types: ['order.*'], maxAttempts: 1 });
    const ids = [];
    for (const body of ['c1', 's1', 'p2']) ids.push(await billing.send('events', body, { type: typeOf(body) }));
    await billing.send('events', 's3', { type: 'stock.moved', id: 'chosen' });
    await billing.held.discard((await world.held(billing, 'failed'))[0].id);
    assert.deepEqual(await world.settle(1), ['c1']);
    const states = await Promise.all([...ids, 'chosen'].map(async (id) => (await billing.trace(id)).state));
    assert.deepEqual(states, ['handled', 'ignored', 'discarded', 'ignored']);
    assert.deepEqual(await counted(billing), { handled: 1, ignored: 2, discarded: 1 });
  });

  for (const where of ['one bus', 'two processes']) {
    scenario(
      `two subscriptions on ${where} handle everything in order, a backlog and mixed transactions too`,
      async (world) => {
        const shop = await world.bus('shop');
        const bodies = range(12).flatMap((n) => [
          `c1 ${n}`,
          `p1 ${n}`,
          [`p1 ${n}a`, `c1 ${n}b`, `s1 ${n}`, `p1 ${n}c`],
        ]);
        await send(shop, ...bodies);
        const only = (type) => (message, tx) => record()({ body: message.type === type && message.body }, tx);
        const first = await replica(world, only('order.created'), { types: ['order.created'] });
        await world.pass(200);
        const second = where === 'one bus' ? first : await world.bus('billing');
        await second.subscribe('events', only('order.paid'), { types: ['order.paid'] });
        const expected = bodies.flat().filter((body) => body[0] !== 's');
        assert.deepEqual([await world.settle(expected.length), await first.held.list()], [expected, []]);
      },
    );
  }

  scenario("holds a separate subscription's messages while it is down, though the two share a type", async (world) => {
    const second = await replica(world, record(), { types: ['order.paid', 'stock.moved'] });
    const first = await replica(world, record(), { types: ['order.created', 'stock.moved'] });
    await world.pass(10 * SECOND);
    world.kill(second);
    await send(await world.bus('shop'), 'p1');
    await world.held(first, 'unhandled');
    await replica(world, record(), { types: ['order.paid', 'stock.moved'] });
    assert.deepEqual(await world.settle(1), ['p1']);
  });

  scenario('a rolling deploy that adds a type loses nothing, even if it goes down for a while', async (world) => {
    const form = 'subscribeTransactions';
    const old = await replica(world, wholly, { form, types: ['order.created'] });
    const shop = await world.bus('shop');
    await world.pass(60 * SECOND);
    const next = await replica(world, wholly, { form, types: ['order.*'] });
    await send(shop, ...range(10).map((key) => [`c${key}`, `p${key}`]));
    assert.deepEqual(
      (await world.settle(10)).sort(),
      range(10).map((key) => `c${key} p${key}`),
    );
    await next.close();
    await send(shop, 'p1+');
    await world.held(old, 'unhandled');
    await old.forget({ destination: 'events' });
    await send(shop, 'c1+');
    assert.deepEqual([(await world.settle(11)).slice(10), await old.held.list()], [['c1+'], []]);
  });

  scenario('a deploy that drops a type has it ignored', async (world) => {
    await (await replica(world, record(), { types: ['order.*'] })).close();
    const next = await replica(world, record(), { types: ['order.created'] });
    await send(await world.bus('shop'), 'p1', 'c1');
    assert.deepEqual([await world.settle(1), await next.held.list(), world.logged], [['c1'], [], []]);
  });
});
