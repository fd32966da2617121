import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { faulty } from '@txwire/testing';
import { containing, DAY, range, SECOND, scenario, sorted } from './support/world.ts';

/** Gives another response each time that it runs. */
const charge = ({ body }, tx) => {
  tx.db.append('effects', body);
  return { receipt: tx.db.read('effects').length };
};

async function start(world, server = charge, options = {}) {
  const billing = await world.bus('billing');
  await billing.serve('charge', server, options);
  return { billing, shop: await world.bus('shop') };
}

const id = 'p1';

describe('request and serve', () => {
  scenario('callers that share a commit each get their own outcome, though some of their ids clash', async (world) => {
    const { shop } = await start(world, ({ body }, tx) => {
      tx.db.append('effects', body);
      return -body;
    });
    const ask = (bus, numbers) => Promise.all(numbers.map((n) => bus.request('charge', n, { id: `p${n}` })));
    const [mine, theirs] = [[...range(20, 1), 3, 3], range(20, 15)];
    const other = await world.bus('shop');
    await Promise.all([ask(shop, [100]), ask(other, [101])]);
    const responses = await Promise.all([ask(shop, mine), ask(other, theirs)]);
    assert.deepEqual(responses, [mine.map((n) => -n), theirs.map((n) => -n)]);
    assert.deepEqual(sorted(await world.settle(36)), [...range(34, 1), 100, 101]);
    assert.equal(world.broker.published.filter(({ destination }) => destination === 'charge').length, 36);
  });

  scenario('a repeat gets the stored response with no broker traffic', async (world) => {
    const { shop } = await start(world);
    assert.deepEqual(await shop.requests.status(id), { state: 'unknown' });
    await assert.rejects(shop.request('charge', { a: 1, b: 2 }, { id, timeoutMs: 0 }), { code: 'NOT_READY' });
    assert.deepEqual(await shop.requests.status(id), { state: 'dispatched' });
    assert.deepEqual(await shop.request('charge', { b: 2, a: 1 }, { id }), { receipt: 1 });
    world.broker.cut();
    assert.deepEqual(await shop.request('charge', { a: 1, b: 2 }, { id, timeoutMs: 0 }), { receipt: 1 });
    assert.deepEqual(await shop.requests.status(id), { state: 'responded', response: { receipt: 1 } });
    assert.deepEqual(await shop.requests.status('p'), { state: 'unknown' });
    assert.equal(world.broker.published.filter(({ destination }) => destination === 'charge').length, 1);
  });

  scenario('responses come back as they went in', async (world) => {
    const responses = [undefined, null, '', 0, false, 'é\0', Buffer.of(0, 255), { a: [1] }];
    const { shop } = await start(world, ({ body }) => responses[body]);
    assert.deepEqual(await Promise.all(responses.map((_, index) => shop.request('charge', index))), responses);
  });

  scenario('the body is taken when the call is made', async (world) => {
    const { shop } = await start(world, ({ body }) => body.cents);
    const body = {};
    const calls = range(3).map((cents) => shop.request('charge', Object.assign(body, { cents })));
    assert.deepEqual(await Promise.all(calls), [0, 1, 2]);
  });

  scenario('stage two answers a caller that has no record, and refuses other content', async (world) => {
    const { shop } = await start(world);
    await shop.request('charge', 900, { id });
    await assert.rejects(shop.request('charge', 100, { id }), { code: 'ID_REUSED' });
    const other = await world.bus('kiosk');
    await assert.rejects(other.request('charge', 100, { id }), { code: 'ID_REUSED' });
    assert.deepEqual(await other.request('charge', 900, { id }), { receipt: 1 });
    assert.deepEqual(world.effects(), [900]);
  });

  scenario("a waiter on another replica never gets other content's response", async (world) => {
    const { shop } = await start(world);
    await shop.request('charge', 900, { id });
    const broker = faulty(world.servers.get(world.broker), { runtime: world.clock });
    const waiter = await world.bus('kiosk', { broker });
    broker.cut('kiosk');
    const refused = assert.rejects(waiter.request('charge', 100, { id, timeoutMs: DAY }), { code: 'ID_REUSED' });
    await world.pass(SECOND);
    world.processOf(waiter).freeze();
    const other = await world.bus('kiosk');
    await world.until(async () => (await other.requests.status(id)).state === 'responded');
    await other.request('charge', 900, { id });
    world.processOf(waiter).thaw();
    await refused;
  });

  scenario('a PermanentError is the response, and undoes the writes before it', async (world) => {
    let calls = 0;
    const { shop, billing } = await start(world, (request, tx) => {
      charge(request, tx);
      throw ++calls < 3 ? new Error('busy') : new PermanentError('Card declined');
    });
    for (const caller of [shop, shop, await world.bus('kiosk')])
      await assert.rejects(caller.request('charge', 1, { id }), { name: 'PermanentError', message: 'Card declined' });
    assert.deepEqual([calls, world.effects(), await billing.held.list()], [3, [], []]);
  });

  scenario('a request that keeps failing is held, and answered after a retry', async (world) => {
    let broken = true;
    const { shop, billing } = await start(world, () => (broken ? assert.fail() : 'ok'), { maxAttempts: 2 });
    await assert.rejects(shop.request('charge', 1, { id }), { code: 'NOT_READY' });
    broken = false;
    assert.equal(await billing.held.retry({ reason: 'failed' }), 1);
    assert.equal(await shop.request('charge', 1, { id }), 'ok');
  });

  scenario('a request that expires never runs, and says so', async (world) => {
    const shop = await world.bus('shop');
    for (const cut of [false, true]) {
      if (cut) world.broker.cut('shop');
      await assert.rejects(shop.request('charge', 1, { id: `${cut}`, ttlMs: SECOND }), { code: 'NOT_READY' });
    }
    world.broker.restore('shop');
    await start(world);
    for (const id of ['false', 'true']) await assert.rejects(shop.request('charge', 1, { id }), { code: 'EXPIRED' });
    assert.deepEqual(world.effects(), []);
  });

  scenario('a response that the broker loses is sent again', async (world) => {
    const { shop } = await start(world);
    const end = world.broker.drop(containing('receipt'));
    await assert.rejects(shop.request('charge', 1, { id, timeoutMs: SECOND }), { code: 'NOT_READY' });
    end();
    assert.deepEqual(await shop.request('charge', 1, { id, timeoutMs: 120 * SECOND }), { receipt: 1 });
  });

  scenario('closing ends a wait, and the next process gets the response', async (world) => {
    const shop = await world.bus('shop');
    const waiting = assert.rejects(shop.request('charge', 1, { id }), { code: 'CLOSED' });
    await world.pass(SECOND);
    await Promise.all([shop.close(), waiting]);
    assert.deepEqual(await (await start(world)).shop.request('charge', 1, { id }), { receipt: 1 });
  });

  for (const victim of ['shop', 'billing']) {
    scenario(`it runs once wherever in its work ${victim} dies`, async (world) => {
      for (let step = 1, died = true; died; step++) {
        const buses = await start(world);
        const process = world.processOf(buses[victim]);
        let calls = 0;
        process.onCall = () => void (++calls === step && process.kill());
        const ask = (shop) => shop.request('charge', step, { id: `p${step}`, timeoutMs: 120 * SECOND });
        const first = ask(buses.shop).catch((error) => error);
        await Promise.race([first, world.until(() => calls >= step || !died).catch(() => undefined)]);
        process.onCall = () => undefined;
        died = process.dead;
        const spares = await start(world);
        assert.deepEqual(await ask(spares.shop), { receipt: step });
        if (victim === 'billing') assert.deepEqual(await first, { receipt: step });
        assert.deepEqual(world.effects(), range(step, 1));
        for (const bus of Object.values(buses).concat(Object.values(spares)))
          if (!world.processOf(bus).dead) await bus.close();
      }
      assert.ok(world.effects().length > 10);
    });
  }

  scenario('a handler that awaits a request gets its reply, or an error at once on a single writer', async (world) => {
    await start(world);
    world.store('solo', { maxSessions: 1 });
    for (const name of ['shop', 'solo']) {
      const bus = await world.bus(name);
      await bus.subscribe(name, async ({ body }, tx) => {
        tx.db.append(
          'answers',
          await bus.request('charge', body).then(
            () => 'reply',
            ({ code }) => code,
          ),
        );
      });
      await Promise.all(range(20).map((body) => bus.send(name, body)));
      const expected = name === 'shop' ? 'reply' : 'NESTED_TRANSACTION';
      assert.deepEqual(await world.settle(20, 'answers', name), Array(20).fill(expected));
    }
  });
});

describe('serve with an outside processor', () => {
  const deadlineMs = 2 * SECOND;
  const never = () => new Promise(() => {});

  /** `faults` has what happens to each dispatch in turn. It does not deduplicate. */
  function provider(world, ...faults) {
    const self = {
      charges: 0,
      dispatches: 0,
      queries: 0,
      busy: false,
      processor: {
        deadlineMs,
        async dispatch() {
          const fault = faults[self.dispatches++];
          if (fault === 'drops the request') return never();
          if (fault === 'refuses the connection') throw new Error('ECONNREFUSED');
          if (fault === 'declines') throw new PermanentError('Declined');
          self.busy = true;
          await world.pass(fault === 'is slow' ? 5 * deadlineMs : 100);
          self.busy = false;
          self.charges++;
          return fault === 'drops the response' ? never() : 'paid';
        },
        query() {
          self.queries++;
          if (self.busy) return { state: 'processing' };
          return self.charges > 0 ? { state: 'processed', result: 'paid' } : { state: 'never-seen' };
        },
        commit: (_, result, tx) => tx.db.append('effects', result),
      },
    };
    return self;
  }

  for (const fault of ['works', 'is slow', 'drops the request', 'refuses the connection', 'drops the response']) {
    scenario(`one that ${fault} is charged once, for callers with no store in common`, async (world) => {
      const bank = provider(world, fault);
      const [{ shop }] = [await start(world, bank.processor), await start(world, bank.processor)];
      const callers = [shop, await world.bus('kiosk'), await world.bus('app')];
      const responses = await Promise.all(callers.map((caller) => caller.request('charge', 1, { id })));
      assert.deepEqual([responses, await world.settle(1), bank.charges], [['paid', 'paid', 'paid'], ['paid'], 1]);
    });
  }

  scenario('a second copy is answered without waiting for the deadline', async (world) => {
    const { shop } = await start(world, { ...provider(world).processor, deadlineMs: DAY });
    const callers = [shop, await world.bus('kiosk')];
    assert.deepEqual(await Promise.all(callers.map((bus) => bus.request('charge', 1, { id }))), ['paid', 'paid']);
  });

  scenario('after a death in mid-dispatch it asks, and does not dispatch', async (world) => {
    const bank = provider(world);
    const { shop, billing } = await start(world, bank.processor);
    const response = shop.request('charge', 1, { id });
    await world.until(() => bank.busy);
    world.kill(billing);
    await start(world, bank.processor);
    assert.deepEqual([await response, bank.dispatches, bank.queries], ['paid', 1, 1]);
  });

  for (const [what, query] of Object.entries({ fails: () => assert.fail(), hangs: never, 'is unclear': () => ({}) })) {
    scenario(`it never dispatches again when the query ${what}`, async (world) => {
      const bank = provider(world, 'drops the request');
      const { shop, billing } = await start(world, { ...bank.processor, query }, { maxAttempts: 3 });
      await assert.rejects(shop.request('charge', 1, { id }), { code: 'NOT_READY' });
      await world.held(billing, 'failed');
      assert.equal(bank.dispatches, 1);
    });
  }

  scenario('a dispatch that never works is held in the end', async (world) => {
    const bank = provider(world, ...Array(50).fill('refuses the connection'));
    const { shop, billing } = await start(world, bank.processor, { maxAttempts: 3 });
    await assert.rejects(shop.request('charge', 1, { id }), { code: 'NOT_READY' });
    assert.match((await world.held(billing, 'failed'))[0].error, /unknown: ECONNREFUSED/);
    assert.equal(bank.dispatches, 3);
  });

  scenario('a decline is the response', async (world) => {
    const { shop } = await start(world, provider(world, 'declines').processor);
    await assert.rejects(shop.request('charge', 1, { id }), { code: 'PERMANENT', message: 'Declined' });
    assert.deepEqual(world.effects(), []);
  });

  for (const [fault, outcome] of [
    ['drops the response', 'paid'],
    ['drops the request', 'EXPIRED'],
  ]) {
    scenario(`an expired request is ${outcome} if the provider ${fault}`, async (world) => {
      const bank = provider(world, fault);
      const { shop } = await start(world, bank.processor);
      assert.equal(await shop.request('charge', 1, { ttlMs: SECOND }).catch(({ code }) => code), outcome);
      assert.equal(bank.dispatches, 1);
    });
  }

  scenario('a misspelt member is refused', async (world) => {
    await assert.rejects(start(world, { ...provider(world).processor, comit() {} }), /"comit" is not a known option/);
  });
});

describe('once', () => {
  scenario('runs once across replicas, and commits its sends', async (world) => {
    const sent = await world.plainConsumer('receipts');
    const replicas = [await world.bus('billing'), await world.bus('billing')];
    const work = async (tx) => {
      await world.pass(SECOND);
      tx.send('receipts', 1);
      return charge({ body: 1 }, tx);
    };
    const run = (index, options) => replicas[index % 2].once(id, { fingerprint: 1, ...options }, work);
    const all = Promise.all(range(50).map((index) => run(index)));
    await world.pass(100);
    for (const index of [0, 1]) await assert.rejects(run(index, { timeoutMs: 0 }), { code: 'NOT_READY' });
    assert.deepEqual(await all, Array(50).fill({ receipt: 1 }));
    assert.deepEqual(
      await Promise.all(range(9).map((index) => run(index, { timeoutMs: 0 }))),
      Array(9).fill({ receipt: 1 }),
    );
    await assert.rejects(run(0, { fingerprint: 2 }), { code: 'ID_REUSED' });
    assert.deepEqual([await world.settle(1), sent.length], [[1], 1]);
  });

  scenario('stores a PermanentError, and no other', async (world) => {
    const bus = await world.bus('billing');
    const failing = (error) => bus.once(id, {}, (tx) => Promise.reject(error, charge({ body: 1 }, tx)));
    await assert.rejects(failing(new Error('busy')), /busy/);
    await assert.rejects(failing(new PermanentError('no')), /no/);
    await assert.rejects(bus.once(id, {}, assert.fail), { code: 'PERMANENT', message: 'no' });
    assert.deepEqual(world.effects(), []);
  });

  scenario('forgets a response after the retention', async (world) => {
    const bus = await world.bus('billing', { retention: { idsMs: 60 * SECOND } });
    const run = () => bus.once(id, {}, (tx) => charge({ body: 1 }, tx));
    for (const [waitMs, receipt] of [
      [0, 1],
      [50 * SECOND, 1],
      [20 * SECOND, 2],
    ]) {
      await world.pass(waitMs);
      assert.deepEqual(await run(), { receipt });
    }
  });
});
