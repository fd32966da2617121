import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { containing, range, record, SECOND, scenario, sorted } from './support/world.ts';

/** Fails for good on the bodies in `bad`. */
const refusing = (bad) => (message, tx) => {
  if (bad.has(message.body)) throw new PermanentError('refused');
  record()(message, tx);
};

async function sendKeyed(shop, ...bodies) {
  for (const body of bodies) await shop.send('billing', body, { key: body[0] });
}

describe('order by key', () => {
  for (const form of ['subscribe', 'subscribeBatches']) {
    scenario(`holds for ${form} across replicas, retries, reordering and two sending replicas`, async (world) => {
      world.broker.reorder(0.3);
      world.broker.delay(0.1);
      const handler = (input, tx) => {
        record()(input, tx);
        if ([input].flat().some(({ body, attempt }) => body % 11 === 0 && attempt < 3)) throw new Error('again');
      };
      const shops = [];
      for (const _ of range(3)) shops.push((await world.pair({}, { form, handler })).shop);
      for (const n of range(300)) await shops[n % 2].send('billing', n, { key: `k${n % 5}` });
      const effects = await world.settle(300);
      for (const key of range(5))
        assert.deepEqual(
          effects.filter((n) => n % 5 === key),
          range(60).map((n) => 5 * n + key),
        );
    });
  }

  scenario('packs reach the broker in order, though only the small ones can go as they are stored', async (world) => {
    const { shop } = await world.pair({ destinations: { billing: { exclusive: true } } });
    const bodies = range(130).map((n) => `${n} ${'€'.repeat(1000)}`);
    await Promise.all(bodies.map((body) => shop.send('billing', body, { key: 'k' })));
    assert.deepEqual(await world.settle(130), bodies);
    const packs = world.broker.published.filter(({ message }) => message.headers['txw-kind'] === 'pack');
    assert.deepEqual(
      packs.flatMap(({ message }) => JSON.parse(message.body).slices.map(({ number }) => number)),
      range(130, 1),
    );
  });

  for (const when of ['before', 'after']) {
    scenario(`a successor that is claimed with a commit which breaks ${when} it lands waits for it`, async (world) => {
      const calls = [];
      const handler = async (message, tx) => {
        calls.push([message.body, [...world.effects()]]);
        await world.pass(50);
        record()(message, tx);
      };
      const { shop, billing } = await world.pair({}, { handler });
      let commits = 0;
      world.processOf(billing).onCall = (name, at) => name === 'commit' && at === when && ++commits === 2 && 'fail';
      await sendKeyed(shop, 'k1', 'k2', 'k3');
      assert.deepEqual(await world.settle(3), ['k1', 'k2', 'k3']);
      assert.deepEqual(
        calls.filter(([body]) => body === 'k3'),
        [['k3', ['k1', 'k2']]],
      );
    });
  }

  scenario('commit A, die before publishing, restart, commit B: A, then B', async (world) => {
    const { shop } = await world.pair();
    world.processOf(shop).onCall = (name) => name === 'publish' && world.kill(shop);
    await world.pass(100);
    await sendKeyed(shop, 'k1');
    await world.until(() => world.processOf(shop).dead);
    await sendKeyed(await world.bus('shop'), 'k2');
    assert.deepEqual(await world.settle(2), ['k1', 'k2']);
  });

  scenario('a failed transaction blocks its key and no other, until it is retried', async (world) => {
    const bad = new Set(['a1']);
    const { shop, billing } = await world.pair({}, { handler: refusing(bad) });
    await sendKeyed(shop, 'a1', 'a2', 'b1', 'a3', 'b2');
    assert.deepEqual(await world.settle(2), ['b1', 'b2']);
    const [failed, second, third] = await billing.held.list({ key: 'a' });
    assert.deepEqual(
      [failed.reason, second.reason, second.blockedBy, third.blockedBy],
      ['failed', 'waiting', failed.transaction, second.transaction],
    );
    assert.deepEqual((await billing.stats()).gaps, []);
    bad.clear();
    // From a process that runs no subscription, as the command line does.
    await (await world.bus('billing', { relay: false })).held.retry(failed.id);
    assert.deepEqual((await world.settle(5)).slice(2), ['a1', 'a2', 'a3']);
  });

  scenario('discarding one in the middle of a chain lets nothing overtake its head', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: refusing(new Set(['a1'])) });
    await sendKeyed(shop, 'a1', 'a2', 'a3');
    const [second] = await world.held(billing, 'waiting', 2);
    await billing.held.discard(second.id);
    assert.deepEqual(await world.settle(0), []);
    const [head, last] = (await billing.held.page()).rows.toSorted((a, b) => a.reason.localeCompare(b.reason));
    assert.deepEqual([head.blockerId, last.blockerId], [undefined, head.id]);
    await billing.held.discard({ reason: 'failed' });
    await shop.resend({ destination: 'billing' });
    assert.deepEqual(await world.settle(1), ['a3']);
    assert.equal((await billing.stats()).destinations.billing.discarding, 0);
  });

  scenario('skip lets successors pass a failed transaction, which can still be retried', async (world) => {
    const bad = new Set(['a1']);
    const { shop, billing } = await world.pair({}, { handler: refusing(bad) });
    await sendKeyed(shop, 'a1', 'a2', 'a3');
    await world.held(billing, 'waiting', 2);
    assert.equal(await billing.held.skip({ destination: 'billing', sender: 'shop', key: 'a' }), 1);
    assert.deepEqual(await world.settle(2), ['a2', 'a3']);
    bad.clear();
    await billing.held.retry({ reason: 'failed' });
    assert.deepEqual(await world.settle(3), ['a2', 'a3', 'a1']);
  });

  scenario('skip stops the wait for a lost transaction, which is still handled if it comes', async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair();
    world.broker.drop(containing('a2'), { times: 1 });
    await sendKeyed(shop, 'a1', 'a2', 'a3');
    assert.deepEqual(await world.settle(1), ['a1']);
    await billing.held.skip({ destination: 'billing', sender: 'shop', key: 'a' });
    assert.deepEqual(await world.settle(2), ['a1', 'a3']);
    assert.deepEqual((await billing.stats()).gaps, []);
    await shop.resend({ destination: 'billing' });
    assert.deepEqual(await world.settle(3), ['a1', 'a3', 'a2']);
  });

  for (const [what, key] of Object.entries({ 'one key': 'a', 'every key': undefined })) {
    scenario(`skip of ${what} keeps the order of what lies between several lost transactions`, async (world) => {
      world.signals = false;
      const { shop, billing } = await world.pair();
      for (const lost of ['a2', 'a6']) world.broker.drop(containing(lost), { times: 1 });
      await sendKeyed(shop, ...range(8, 1).map((n) => `a${n}`));
      await world.held(billing, 'waiting', 5);
      await billing.held.skip({ destination: 'billing', key });
      assert.deepEqual(await world.settle(6), ['a1', 'a3', 'a4', 'a5', 'a7', 'a8']);
    });
  }

  const slowly = (world) => async (message, tx) => {
    await world.pass(50);
    record()(message, tx);
  };

  scenario("skip keeps a key's order across a restart of its sender", async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair({}, { handler: slowly(world) });
    for (const lost of ['a2', 'a6']) world.broker.drop(containing(lost), { times: 1 });
    await sendKeyed(shop, ...range(6, 1).map((n) => `a${n}`));
    await world.held(billing, 'waiting', 3);
    await shop.close();
    await sendKeyed(await world.bus('shop'), 'a7', 'a8');
    await world.held(billing, 'waiting', 5);
    await billing.held.skip({ destination: 'billing', key: 'a' });
    assert.deepEqual(await world.settle(6), ['a1', 'a3', 'a4', 'a5', 'a7', 'a8']);
  });

  scenario("skip keeps a key's order for a transaction that is waiting on another key", async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair({}, { handler: slowly(world) });
    for (const lost of ['a2', 'a6', 'b1']) world.broker.drop(containing(lost), { times: 1 });
    await sendKeyed(shop, ...range(6, 1).map((n) => `a${n}`), 'b1', 'b2');
    await shop.transaction((tx) => {
      for (const body of ['b3', 'a7']) tx.send('billing', body, { key: body[0] });
    });
    await world.held(billing, 'waiting', 5);
    await world.pass(60 * SECOND);
    await billing.held.skip({ destination: 'billing' });
    const ofA = (await world.settle(7)).filter((body) => body[0] === 'a');
    assert.deepEqual(ofA, ['a1', 'a3', 'a4', 'a5', 'a7']);
  });

  scenario('health reports a gap that is not repaired, until it is skipped', async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair();
    world.broker.drop(containing('a2'), { times: 1 });
    await sendKeyed(shop, 'a1', 'a2', 'a3');
    await world.pass(30 * SECOND);
    assert.deepEqual([(await billing.stats()).gaps.length, (await billing.health()).ok], [1, true]);
    await world.pass(60 * SECOND);
    const { ok, ready, problems } = await billing.health();
    assert.deepEqual([ok, ready], [false, true]);
    assert.deepEqual(problems, ['"billing" has a gap that shop has not repaired. Resend or skip it.']);
    await billing.held.skip({ destination: 'billing' });
    assert.equal((await billing.health()).ok, true);
  });

  scenario('the expiry of a failed transaction releases its key', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: refusing(new Set(['a1'])) });
    await shop.send('billing', 'a1', { key: 'a', ttlMs: 60 * SECOND });
    await sendKeyed(shop, 'a2');
    assert.deepEqual(await world.settle(0), []);
    assert.deepEqual(await world.settle(1), ['a2']);
    await world.held(billing, 'expired');
  });

  /** Sends a transaction of two, of which the broker loses the message `lost`. */
  async function sendTorn(world, shop, lost, { keys = 'aa', ttlMs } = {}) {
    world.broker.drop(containing(lost), { times: 1 });
    await shop.transaction((tx) => ['x', 'y'].map((body, at) => tx.send('billing', body, { key: keys[at], ttlMs })));
  }

  for (const lost of ['x', 'y']) {
    scenario(`one that lacks ${lost} expires only once it is whole, and in its turn`, async (world) => {
      world.signals = false;
      const { shop, billing } = await world.pair({}, { handler: refusing(new Set(['a1'])) });
      await sendKeyed(shop, 'a1');
      await sendTorn(world, shop, lost, { ttlMs: SECOND });
      await sendKeyed(shop, 'a2');
      await world.pass(600 * SECOND);
      assert.deepEqual(world.effects(), []);
      await shop.resend({ destination: 'billing' });
      assert.deepEqual(await world.settle(0), []);
      await billing.held.discard({ reason: 'failed' });
      assert.deepEqual(await world.settle(1), ['a2']);
      await world.held(billing, 'expired');
    });
  }

  for (const [how, keys, restart] of [
    ['discard', 'aa', false],
    ['discard', 'ba', false],
    ['discard', 'aa', true],
    ['retry', 'ba', true],
  ]) {
    const title = `${how} of one with no last message passes nothing held (keys ${keys}, new sender: ${restart})`;
    scenario(title, async (world) => {
      world.signals = false;
      const bad = new Set(['a1', 'c1']);
      const handler = (message, tx) => world.pass(100).then(() => refusing(bad)(message, tx));
      const { shop: first, billing } = await world.pair({}, { handler });
      await sendKeyed(first, 'c1', 'a1', 'a2', 'a3');
      if (restart) await first.close();
      const shop = restart ? await world.bus('shop') : first;
      await sendTorn(world, shop, 'y', { keys });
      await sendKeyed(shop, 'a4');
      const [torn] = await world.held(billing, 'torn');
      await billing.held[how](torn.id, how === 'retry' ? { partial: true } : {});
      assert.deepEqual(await world.settle(0), []);
      bad.clear();
      await billing.held.retry({ key: 'a', reason: 'failed' });
      assert.deepEqual(await world.settle(4), ['a1', 'a2', 'a3', ...(how === 'retry' ? ['x'] : []), 'a4']);
    });
  }

  scenario('a key stays blocked after the sender has forgotten it', async (world) => {
    const bad = new Set(['a1']);
    const { shop, billing } = await world.pair(
      { retention: { sentMs: 60 * SECOND, idsMs: 60 * SECOND } },
      { handler: refusing(bad) },
    );
    await sendKeyed(shop, 'a1');
    await world.pass(200 * SECOND);
    await sendKeyed(await world.bus('shop'), 'a2', 'b1');
    assert.deepEqual(await world.settle(1), ['b1']);
    bad.clear();
    await billing.held.retry({ reason: 'failed' });
    assert.deepEqual(await world.settle(3), ['b1', 'a1', 'a2']);
  });

  scenario('a slow key with a long queue holds up no other', async (world) => {
    const handler = (message, tx) => world.pass(message.key === 'slow' ? 200 : 0).then(() => record()(message, tx));
    const { shop } = await world.pair({}, { handler });
    await Promise.all(range(400).map((n) => shop.send('billing', n, { key: 'slow' })));
    await shop.send('billing', -1, { key: 'quick' });
    await world.until(() => world.effects().includes(-1), 5 * SECOND);
    assert.deepEqual(
      (await world.settle(401)).filter((n) => n >= 0),
      range(400),
    );
  });

  for (const exclusive of [false, true]) {
    scenario(
      `a transaction with many keys waits for the last of each${exclusive ? ', on an exclusive destination' : ''}`,
      async (world) => {
        const bad = new Set([650]);
        const { shop, billing } = await world.pair(
          { destinations: { billing: { exclusive } } },
          { handler: refusing(bad) },
        );
        await Promise.all(range(700).map((n) => shop.send('billing', n, { key: `k${n}` })));
        await shop.transaction(async (tx) => {
          for (const n of range(3000)) {
            await tx.send('billing', 1000 + n, { key: `k${n}`, headers: { pad: 'x'.repeat(200) } });
            if (n === 100) await world.pass(100);
          }
        });
        assert.equal((await world.settle(699)).length, 699);
        bad.clear();
        await billing.held.retry({ reason: 'failed' });
        assert.deepEqual((await world.settle(3700)).slice(699), [650, ...range(3000, 1000)]);
      },
    );
  }
});

describe('a subscription that joins late', () => {
  for (const exclusive of [false, true]) {
    scenario(`waits for no history${exclusive ? ', on an exclusive destination' : ''}`, async (world) => {
      const options = { destinations: { billing: { exclusive } } };
      const { shop: first } = await world.pair(options);
      await sendKeyed(first, 'a1', 'b1', 'c1');
      await first.close();
      const shop = await world.bus('shop', options);
      await sendKeyed(shop, 'a2');
      await world.settle(4);
      const audit = await world.bus('audit', options);
      await audit.subscribe('billing', record(), { group: 'audit' });
      await sendKeyed(shop, 'a3', 'b2', 'a4');
      assert.deepEqual((await world.settle(3, 'effects', 'audit')).sort(), ['a3', 'a4', 'b2']);
      await sendKeyed(shop, 'c2');
      assert.equal((await world.settle(4, 'effects', 'audit')).at(-1), 'c2');
      assert.deepEqual([(await audit.stats()).gaps, world.logged], [[], []]);
    });
  }

  scenario('is owed every message of a stream that opens after it', async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair();
    world.broker.drop(containing('a1'), { times: 1 });
    await sendKeyed(shop, 'a1', 'a2');
    assert.deepEqual(await world.settle(0), []);
    assert.deepEqual((await billing.stats()).gaps[0].missing, [{ from: 1, to: 1 }]);
  });
});

describe('a partial subscription', () => {
  scenario(
    'deduplicates its share, and neither assembles nor orders; made whole, it repeats nothing',
    async (world) => {
      const { shop, billing } = await world.pair({}, { partial: true });
      world.broker.drop((_, { body }) => Number(body) % 2 === 0, { times: 5 });
      world.broker.duplicate(1);
      for (const n of range(5))
        await shop.transaction((tx) => range(2).map((part) => tx.send('billing', 2 * n + part, { key: 'k' })));
      assert.deepEqual(sorted(await world.settle(5)), [1, 3, 5, 7, 9]);
      assert.deepEqual([await billing.held.list(), (await billing.stats()).gaps], [[], []]);
      await billing.close();
      await world.pair();
      await shop.resend({ destination: 'billing' });
      assert.deepEqual(sorted(await world.settle(10)), range(10));
    },
  );
});
