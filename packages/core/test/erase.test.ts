import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { PermanentError } from '@txwire/core';
import { containing, range, record, SECOND, scenario } from './support/world.ts';

const ANN = { destination: 'billing', key: 'ann' };
const EVERYTHING = { depth: null, maxArrayLength: null, maxStringLength: null };

/** Whether anything at all in the store has the word. */
function hasSecret(world, name) {
  const { data } = world.store(name).snapshot();
  return inspect(
    ['records', 'outbox', 'held', 'parts'].map((table) => data.rows(table)),
    EVERYTHING,
  ).includes('secret');
}

/** Billing quotes the secrets that it refuses. */
function refusing(message, tx) {
  if (String(message.body).includes('secret')) throw new PermanentError(`Cannot take ${message.body}`);
  record()(message, tx);
}

async function erase(world, bus, options = ANN) {
  assert.ok(hasSecret(world, bus.name));
  const erased = await bus.erase(options);
  assert.equal(hasSecret(world, bus.name), false);
  return erased;
}

const sendMixed = (shop) =>
  shop.transaction((tx) => {
    tx.send('billing', 'of bob', { key: 'bob', type: 'b' });
    tx.send('billing', 'secret', { key: 'ann', type: 'a' });
  });

describe('bus.erase', () => {
  scenario('removes held bodies, originals and errors, and still refuses a copy', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: refusing });
    await shop.send('billing', 'secret 1', { key: 'ann', headers: { name: 'secret' } });
    await shop.send('billing', 'secret 2', { key: 'ann' });
    await world.held(billing, 'waiting');
    await billing.held.edit((await world.held(billing, 'failed'))[0].id, { body: 'secret 3' }, { retry: false });
    assert.deepEqual(await erase(world, billing), {
      removed: 3,
      undelivered: 2,
      torn: [],
      unreadable: [],
      unreached: [],
    });
    await shop.resend({ destination: 'billing' });
    await shop.send('billing', 'later', { key: 'ann' });
    assert.deepEqual(await world.settle(1), ['later']);
    assert.deepEqual([await billing.held.list(), hasSecret(world, 'billing')], [[], false]);
    assert.equal((await erase(world, shop)).undelivered, 0);
  });

  scenario('takes messages out of the outbox and the delayed ones, and keeps the order of the rest', async (world) => {
    const billing = await world.bus('billing');
    await billing.subscribe('billing', refusing);
    const shop = await world.bus('shop', { relay: false });
    const send = (n) => shop.send('billing', n % 2 ? 'secret' : n, { key: n % 2 ? 'ann' : 'bob' });
    await Promise.all(range(500).map(send));
    for (const n of range(500, 500)) await send(n);
    await shop.send('billing', 'secret', { key: 'ann', delayMs: SECOND });
    await shop.send('audit', 'elsewhere', { key: 'ann' });
    assert.deepEqual(await erase(world, shop), {
      removed: 501,
      undelivered: 501,
      torn: [],
      unreadable: [],
      unreached: [],
    });
    await world.bus('shop');
    await shop.send('billing', 'later', { key: 'ann' });
    const effects = await world.settle(501);
    assert.deepEqual([effects.length, effects.filter(Number.isInteger)], [501, range(500).map((n) => 2 * n)]);
    assert.deepEqual((await shop.stats()).destinations.audit.paths.default.confirmed, 1);
  });

  for (const [kind, options, signals] of [
    ['an ordinary destination', {}, true],
    ['an exclusive destination', { destinations: { billing: { exclusive: true } } }, true],
    ['a destination with no repair', {}, false],
  ]) {
    scenario(`lets a key go on past what was numbered and not published, on ${kind}`, async (world) => {
      world.signals = signals;
      const { shop, billing } = await world.pair(options, { handler: refusing });
      await shop.send('billing', 'first', { key: 'ann' });
      await world.settle(1);
      world.broker.cut('shop');
      const id = await shop.send('billing', 'secret', { key: 'ann' });
      await world.until(async () => (await shop.trace(id)).state === 'numbered');
      await shop.close({ timeoutMs: 0 });
      assert.equal((await erase(world, await world.bus('shop', { relay: false }))).undelivered, 1);
      world.broker.restore();
      await (await world.bus('shop', options)).send('billing', 'later', { key: 'ann' });
      assert.deepEqual(await world.settle(2), ['first', 'later']);
      assert.deepEqual([await billing.held.list(), (await billing.stats()).gaps], [[], []]);
    });
  }

  for (const relay of [false, true]) {
    scenario(`removes a body that is kept apart, ${relay ? 'after' : 'before'} it is numbered`, async (world) => {
      world.broker.cut('shop');
      const shop = await world.bus('shop', { relay });
      await shop.send('billing', 'secret'.repeat(10_000), { key: 'ann' });
      await shop.send('billing', 'b'.repeat(60_000), { key: 'bob' });
      await world.pass(SECOND);
      assert.equal((await erase(world, shop)).removed, 1);
      world.kill(shop);
      world.broker.restore();
      await world.pair();
      assert.deepEqual(await world.settle(1), ['b'.repeat(60_000)]);
    });
  }

  scenario('keeps a running relay from publishing what was erased while its broker was away', async (world) => {
    const { shop } = await world.pair({}, { handler: refusing });
    world.broker.cut('shop');
    for (const body of ['secret', 'secret']) await shop.send('billing', body, { key: 'ann' });
    await world.pass(5 * SECOND);
    await erase(world, shop);
    await shop.send('billing', 'later', { key: 'ann' });
    world.broker.restore();
    assert.deepEqual(await world.settle(1), ['later']);
    assert.ok(world.broker.published.every(({ message }) => !message.body.includes('secret')));
  });

  scenario('repairs a lost message with its tombstone', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: refusing });
    world.broker.drop(containing('secret'));
    await shop.send('billing', 'secret', { key: 'ann' });
    await shop.flush();
    await erase(world, shop);
    await shop.send('billing', 'later', { key: 'ann' });
    assert.deepEqual(await world.settle(1), ['later']);
    assert.deepEqual([await billing.held.list(), (await billing.stats()).gaps], [[], []]);
  });

  for (const count of [1, 100]) {
    scenario(`loses no other key's message from a transaction of ${2 * count}`, async (world) => {
      const billing = await world.bus('billing');
      await billing.subscribe('billing', refusing);
      const shop = await world.bus('shop', { relay: false });
      await shop.transaction((tx) => {
        for (const n of range(count)) {
          tx.send('billing', 'secret'.repeat(1000), { key: 'ann' });
          tx.send('billing', n, { key: 'bob' });
        }
      });
      await shop.send('billing', 'later', { key: 'bob' });
      const { removed, unreadable } = await erase(world, shop);
      await world.bus('shop');
      const [{ id, transaction }] = await world.held(billing, 'unreadable');
      assert.deepEqual([removed, unreadable], [count, [transaction]]);
      assert.deepEqual((await billing.erase(ANN)).torn, [id]);
      assert.equal((await billing.held.retryAndWait(id)).outcomes.torn, 1);
      assert.deepEqual(world.effects(), []);
      await billing.held.retry(id, { partial: true });
      assert.deepEqual(await world.settle(count + 1), [...range(count), 'later']);
    });
  }

  scenario('removes an unsendable message, and releases its key at the receiver', async (world) => {
    const large = await world.bus('shop', { relay: false });
    for (const body of ['secret'.repeat(10_000), 'later']) await large.send('billing', body, { key: 'ann' });
    world.broker = world.newBroker({ maxMessageBytes: 20_000 });
    const { shop, billing } = await world.pair({}, { handler: refusing });
    await Promise.all([world.held(shop, 'unsendable'), world.held(billing, 'waiting')]);
    await erase(world, shop);
    assert.deepEqual([await world.settle(1), await shop.held.list()], [['later'], []]);
  });

  scenario('discards siblings of several types together, and only if they have nothing else', async (world) => {
    world.broker = world.newBroker({ routes: { billing: { types: ['#'] } } });
    const { shop, billing } = await world.pair({}, { handler: refusing });
    for (const key of ['bob', 'ann']) {
      await shop.transaction((tx) => {
        tx.send('billing', 'secret', { key: 'ann', type: 'a' });
        tx.send('billing', key, { key, type: 'b' });
        tx.send('billing', 'secret', { key: 'ann', type: 'a' });
      });
    }
    await world.held(billing, 'waiting', 3);
    await erase(world, shop);
    const { torn } = await erase(world, billing);
    await shop.send('billing', 'later', { key: 'ann', type: 'b' });
    assert.deepEqual([torn.length, await world.settle(0)], [1, []]);
    await billing.held.retry(torn, { partial: true });
    assert.deepEqual([await world.settle(2), await billing.held.list()], [['bob', 'later'], []]);
  });

  scenario('removes parts that came ahead of their commit', async (world) => {
    const { shop, billing } = await world.pair({ destinations: { billing: { exclusive: true } } });
    await assert.rejects(
      shop.transaction(async (tx) => {
        tx.send('billing', 'secret', { key: 'ann' });
        await world.until(() => hasSecret(world, 'billing'));
        await erase(world, billing);
        throw new Error('Rolled back');
      }),
      /Rolled back/,
    );
  });

  scenario('removes responses at both ends, and runs no request again', async (world) => {
    const billing = await world.bus('billing');
    await billing.serve('billing', ({ key }, tx) => {
      tx.db.append('effects', key);
      return key === 'ann' ? 'secret' : 'kept';
    });
    const shop = await world.bus('shop');
    const ask = (bus, key) => bus.request('billing', 1, { id: key, key }).catch(({ code, inDoubt }) => [code, inDoubt]);
    assert.deepEqual([await ask(shop, 'ann'), await ask(shop, 'bob')], ['secret', 'kept']);
    for (const bus of [shop, billing]) await erase(world, bus);
    for (const bus of [shop, await world.bus('till')])
      assert.deepEqual([await ask(bus, 'ann'), await ask(bus, 'bob')], [['DISCARDED', true], 'kept']);
    assert.deepEqual(world.effects(), ['ann', 'bob']);
  });

  scenario('ends a request that it removes, at the server or the caller', async (world) => {
    const billing = await world.bus('billing');
    await billing.serve('billing', ({ body }) => Promise.reject(new Error(body)), { maxAttempts: 1 });
    const shop = await world.bus('shop');
    const ask = (bus, id) =>
      bus.request('billing', 'secret', { id, key: 'ann', timeoutMs: 600 * SECOND }).catch((error) => error.code);
    const held = ask(shop, 'held');
    await world.held(billing, 'failed');
    await erase(world, billing);
    assert.equal(await held, 'DISCARDED');
    await shop.close();
    const idle = await world.bus('shop', { relay: false });
    const unsent = ask(idle, 'unsent');
    await world.until(async () => (await idle.stats()).destinations.billing.outbox === 1);
    await erase(world, idle);
    await world.bus('shop');
    assert.equal(await unsent, 'DISCARDED');
  });

  scenario('lets no successor run before it is reached, though one came before the failure', async (world) => {
    const handler = (message, tx) => (message.body === 'secret 0' ? refusing : record())(message, tx);
    world.signals = false;
    const { shop, billing } = await world.pair({}, { handler });
    const crm = await world.bus('crm');
    // Another sender's rows keep the erase busy between the failure and each of its successors.
    const pad = () => Promise.all(range(10).map(() => crm.send('billing', 'secret 0', { key: 'ann' })));
    const held = (count) => world.until(async () => (await billing.held.list()).length === count);
    let lost = true;
    world.broker.drop((_, { body }) => lost && body.includes('secret 0'));
    for (const n of range(2)) {
      await shop.send('billing', `secret ${n}`, { key: 'ann' });
      await shop.flush();
    }
    await held(1);
    lost = false;
    await pad();
    await held(11);
    await shop.resend({ destination: 'billing' });
    await held(12);
    await pad();
    await held(22);
    await shop.send('billing', 'secret 2', { key: 'ann' });
    await held(23);
    await world.pass(5 * SECOND);
    assert.equal((await erase(world, billing)).removed, 23);
    assert.deepEqual(await world.settle(0), []);
  });

  scenario('brings nothing back when two keys of one outbox row are erased at once', async (world) => {
    const shop = await world.bus('shop', { relay: false });
    for (const _ of range(2)) await Promise.all(['ann', 'bob', 'cy'].map((key) => shop.send('billing', key, { key })));
    await Promise.all(['ann', 'bob'].map((key) => shop.erase({ destination: 'billing', key })));
    await world.pair();
    assert.deepEqual(await world.settle(2), ['cy', 'cy']);
  });

  scenario('leaves a row publishable if the relay takes it first, and the erase then dies', async (world) => {
    const script = await world.bus('shop', { relay: false });
    await script.send('billing', 'x'.repeat(40_000), { key: 'ann' });
    await (await world.bus('billing')).subscribe('billing', record());
    const readsBody = (name, args) => name === 'get' && JSON.stringify(args).includes('"body ');
    const eraser = world.processOf(script);
    let frozen = false;
    eraser.onCall = (name, when, args) => {
      if (!frozen && when === 'after' && readsBody(name, args)) {
        frozen = true;
        eraser.freeze();
      } else if (frozen && name === 'scan' && args[0] === 'sent') eraser.kill();
    };
    void script.erase(ANN);
    await world.until(() => frozen);
    const shop = await world.bus('shop');
    world.processOf(shop).onCall = (name, when, args) =>
      !eraser.dead && when === 'before' && readsBody(name, args) ? 'fail' : undefined;
    await world.pass(100);
    eraser.thaw();
    await world.until(() => eraser.dead);
    await shop.send('billing', 'later', { key: 'ann' });
    assert.equal((await world.settle(2)).at(-1), 'later');
  });

  scenario('gives up on a relay that wins every turn, and finishes when it is run again', async (world) => {
    world.store('shop', { latencyMs: 200 });
    const shop = await world.bus('shop', { relay: false });
    await shop.send('billing', 'secret', { key: 'ann' });
    const startedAt = world.clock.elapsed();
    world.processOf(shop).onCall = (name, when, [writes]) => {
      if (name !== 'write' || when !== 'before' || !writes.dequeue) return;
      assert.ok(world.clock.elapsed() - startedAt < 120 * SECOND);
      writes.records.at(-1).expect = 'a turn that has been taken';
    };
    await assert.rejects(shop.erase(ANN), { code: 'CONFLICT', message: /relay of "shop" took every turn.*again/ });
    world.processOf(shop).onCall = () => undefined;
    assert.equal((await erase(world, shop)).removed, 1);
  });

  scenario('reads an outbox of large rows a few megabytes at a time', async (world) => {
    const shop = await world.bus('shop', { relay: false });
    for (const _ of range(160)) await shop.send('billing', 'secret'.repeat(5000), { key: 'ann' });
    const bounds = [];
    world.processOf(shop).onCall = (name, _, [table, scan]) =>
      void (name === 'scan' && table === 'outbox' && bounds.push(scan.maxBytes));
    assert.equal((await erase(world, shop)).removed, 160);
    assert.ok(bounds.length > 0 && bounds.every((bytes) => bytes < 160 * 30_000));
  });

  for (const [kind, routes] of [
    ['a transaction', {}],
    ['a later sibling', { billing: { types: ['#'] } }],
  ]) {
    scenario(`keeps a replica from running ${kind} that it had read before`, async (world) => {
      world.broker = world.newBroker({ routes });
      let [broken, open] = [true, undefined];
      const handler = (message, tx) => {
        if (message.body === 'slow') return new Promise((resolve) => (open = resolve));
        return (broken ? refusing : record())(message, tx);
      };
      const { shop, billing } = await world.pair({}, { handler, concurrency: 1 });
      await sendMixed(shop);
      const [{ id }] = await world.held(billing, 'failed');
      broken = false;
      await shop.send('billing', 'slow', { key: 'cy', type: 'b' });
      await world.until(() => open);
      await billing.held.retry(id);
      await world.pass(SECOND);
      await erase(world, billing);
      await world.pass(2 * SECOND);
      open();
      assert.equal((await world.settle(0)).includes('secret'), false);
    });
  }

  scenario('lets no resend fill an erased place in an incomplete transaction', async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair();
    let lost = true;
    world.broker.drop((_, { body }) => lost && body.includes('of bob'));
    await sendMixed(shop);
    const [{ id }] = await world.held(billing, 'torn');
    await erase(world, billing);
    lost = false;
    await shop.resend({ destination: 'billing' });
    assert.deepEqual([await world.settle(0), hasSecret(world, 'billing')], [[], false]);
    await billing.held.retry(id, { partial: true });
    assert.deepEqual(await world.settle(1), ['of bob']);
  });

  for (const how of ['erase', 'discard']) {
    scenario(`refuses a repeat of a message's own id after ${how}`, async (world) => {
      const { shop, billing } = await world.pair({}, { handler: refusing });
      await shop.transaction((tx) => {
        for (const key of ['ann', 'bob']) tx.send('billing', key === 'ann' ? 'secret' : key, { key, id: key });
      });
      await shop.send('billing', 'secret', { key: 'ann', id: 'alone' });
      await world.held(billing, 'waiting');
      if (how === 'erase') await billing.held.retry((await billing.erase(ANN)).torn, { partial: true });
      else await billing.held.discard(ANN);
      for (const id of ['ann', 'alone', 'new']) await shop.send('billing', id, { key: 'ann', id });
      assert.deepEqual(await world.settle(1), how === 'erase' ? ['bob', 'new'] : ['new']);
    });
  }

  scenario('reaches what other buses on the store have sent', async (world) => {
    const billing = await world.bus('billing');
    await billing.subscribe('billing', () => {});
    const shop = await world.bus('shop', { store: world.store('billing') });
    await shop.send('billing', 'secret', { key: 'ann' });
    await shop.send('billing', 'secret', { key: 'ann', delayMs: 600 * SECOND });
    await shop.flush();
    assert.equal((await erase(world, billing)).removed, 2);
  });

  scenario('removes the original of an unreadable delivery that was edited', async (world) => {
    const { billing } = await world.pair();
    const headers = { 'txw-id': 'x', 'txw-transaction': 'x', 'txw-position': 'junk', 'txw-key': 'ann' };
    await world.publish('billing', { body: 'secret', headers });
    await billing.held.edit((await world.held(billing, 'unreadable'))[0].id, { body: 'fixed' }, { retry: false });
    await erase(world, billing);
  });
});
