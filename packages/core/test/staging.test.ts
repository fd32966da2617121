import assert from 'node:assert/strict';
import { containing, range, record, SECOND, scenario, sorted } from './support/world.ts';

const EXCLUSIVE = { destinations: { billing: { exclusive: true } } };
const staged = async (bus) => (await bus.stats()).destinations.billing.staged;

/** Sends ten at a time, so that they travel in several packs, and then waits for `end`. */
function slowly(world, shop, count, end = () => undefined) {
  return shop.transaction(async (tx) => {
    for (const n of range(count)) {
      await tx.send('billing', n, { key: 'k' });
      if (n % 10 === 9) await world.pass(100);
    }
    await end(tx);
  });
}

describe('optimistic staging', () => {
  scenario('one that began long ago and commits last does not hold up those of its key before it', async (world) => {
    const { shop } = await world.pair({ ...EXCLUSIVE, retention: { sentMs: 8 * SECOND } });
    await shop.transaction(async (tx) => {
      tx.send('billing', 'last', { key: 'k' });
      await world.pass(20 * SECOND);
      await shop.send('billing', 'first', { key: 'k' });
      await world.until(() => world.effects().length === 1, SECOND);
    });
    assert.deepEqual(await world.settle(2), ['first', 'last']);
  });

  scenario('messages travel ahead over three replicas, unseen until the commit, and only once', async (world) => {
    await world.pair(EXCLUSIVE);
    await world.pair(EXCLUSIVE);
    const { shop, billing } = await world.pair(EXCLUSIVE);
    await slowly(world, shop, 60, async () => {
      await world.pass(30 * SECOND);
      const { transactions, messages } = await staged(billing);
      assert.deepEqual([transactions, messages, world.effects(), await billing.held.list()], [1, 60, [], []]);
    });
    await world.until(() => world.effects().length > 0, 200);
    assert.deepEqual(await world.settle(60), range(60));
    assert.equal((await staged(billing)).transactions, 0);
    assert.equal((await billing.stats()).destinations.billing.paths.default.received, 60);
  });

  scenario('a short transaction, and one that the app opened, send nothing ahead', async (world) => {
    const { shop } = await world.pair(EXCLUSIVE);
    await shop.transaction((tx) => range(5).map((n) => tx.send('billing', n)));
    const open = world.store('shop').begin();
    await shop.join(open.db, (tx) => tx.send('billing', 5).then(() => world.pass(SECOND)));
    open.commit();
    await world.settle(6);
    assert.deepEqual(
      world.broker.published.filter(({ message }) => message.body.includes('uncommitted')),
      [],
    );
  });

  scenario('a rollback deletes what was staged', async (world) => {
    const { shop, billing } = await world.pair(EXCLUSIVE);
    await assert.rejects(
      slowly(world, shop, 30, () => Promise.reject(new Error('no stock'))),
      /no stock/,
    );
    await world.until(async () => (await staged(billing)).transactions === 0, SECOND);
    assert.deepEqual(await world.settle(0), []);
  });

  scenario('what a sender that died before COMMIT left expires', async (world) => {
    const { shop, billing } = await world.pair(EXCLUSIVE);
    slowly(world, shop, 30, () => world.kill(shop));
    await world.until(async () => world.processOf(shop).dead && (await staged(billing)).messages === 30);
    await world.until(async () => (await staged(billing)).transactions === 0, 1300 * SECOND);
    assert.deepEqual([world.effects(), await billing.held.list()], [[], []]);
  });

  scenario('a sender that dies just after COMMIT is finished by the next', async (world) => {
    const { shop } = await world.pair(EXCLUSIVE);
    world.processOf(shop).onCall = (name, when) => name === 'commit' && when === 'after' && world.kill(shop);
    slowly(world, shop, 30);
    await world.until(() => world.processOf(shop).dead);
    await world.bus('shop', EXCLUSIVE);
    assert.deepEqual(await world.settle(30), range(30));
  });

  scenario('the commit record may overtake the parts', async (world) => {
    const { shop, billing } = await world.pair(EXCLUSIVE);
    world.broker.delay(containing('uncommitted'), { delayMs: 2 * SECOND });
    await slowly(world, shop, 30);
    await world.held(billing, 'incomplete');
    assert.deepEqual(await world.settle(30), range(30));
  });

  for (const [what, options, interfere] of [
    ['are lost', {}, (world) => world.broker.drop(containing('uncommitted'), { times: 2 })],
    ['pass their bound', { maxStagedBytes: 600 }, () => undefined],
    ['expire before the commit', { timing: { stagedMs: 2 * SECOND } }, () => undefined],
  ]) {
    scenario(`parts that ${what} are refilled from the outbox`, async (world) => {
      const { shop, billing } = await world.pair({ ...EXCLUSIVE, ...options });
      interfere(world);
      await slowly(world, shop, 50, async () => {
        await world.pass(10 * SECOND);
        assert.ok((await staged(billing)).messages < 50);
      });
      assert.deepEqual(await world.settle(50), range(50));
    });
  }

  scenario('behind a bridge, a plain consumer gets only what committed', async (world) => {
    const seen = await world.plainConsumer('plain');
    await world.bridge({
      from: { broker: world.broker, destination: 'billing' },
      to: { broker: world.broker, destination: 'plain' },
    });
    const shop = await world.bus('shop', EXCLUSIVE);
    await assert.rejects(slowly(world, shop, 30, () => Promise.reject(new Error('no stock'))));
    await slowly(world, shop, 20, () => assert.deepEqual(seen, []));
    await world.pass(60 * SECOND);
    assert.deepEqual(
      seen.map(({ body }) => Number(body)),
      range(20),
    );
  });
});

describe('large transactions', () => {
  for (const exclusive of [false, true]) {
    scenario(
      `are written and read a page at a time${exclusive ? ', on an exclusive destination' : ''}`,
      async (world) => {
        const handler = async (messages, tx) => {
          let next = 0;
          for await (const { body } of messages) assert.equal(body.n, next++);
          tx.db.append('effects', [next, messages.count]);
        };
        const { shop, billing } = await world.pair(
          { destinations: { billing: { exclusive } } },
          { form: 'subscribeTransactions', handler, stream: true },
        );
        let largest = 0;
        world.processOf(shop).onCall = (_, __, [writes]) => {
          if (writes?.records || writes?.enqueue) largest = Math.max(largest, JSON.stringify(writes).length);
        };
        world.processOf(billing).onCall = (name) => assert.notEqual(name, 'parts');
        await shop.transaction(async (tx) => {
          for (const n of range(6000)) await tx.send('billing', { n, pad: 'x'.repeat(500) });
        });
        assert.deepEqual(await world.settle(1), [[6000, 6000]]);
        assert.ok(largest < 2 ** 19, `a write of ${largest} bytes`);
      },
    );
  }

  scenario('are refused at the limit, and nothing commits', async (world) => {
    const shop = await world.bus('shop');
    let sent = 0;
    const attempt = shop.transaction((tx) => {
      for (;;) sent += tx.send('billing', 0) && 1;
    });
    await assert.rejects(attempt, { code: 'TRANSACTION_TOO_LARGE' });
    assert.deepEqual([sent, world.broker.published], [1_000_000, []]);
  });
});

describe('packing', () => {
  scenario(
    "puts many messages in one under load, within the broker's limit, and delays none when idle",
    async (world) => {
      const broker = world.newBroker({ maxMessageBytes: 20_000 });
      const { shop } = await world.pair({ ...EXCLUSIVE, broker });
      await world.pass(100);
      await shop.send('billing', -1);
      await world.until(() => world.effects().length === 1, 15);
      await Promise.all([
        ...range(1000).map((n) => shop.send('billing', n)),
        shop.send('billing', '\n'.repeat(11_000)),
      ]);
      await world.settle(1002);
      const packs = broker.published.filter(({ message }) => message.headers['txw-kind'] === 'pack');
      assert.ok(
        packs.length < 20 && packs.every(({ message }) => message.body.length <= 20_000),
        `${packs.length} packs`,
      );
    },
  );

  scenario('one bad message in a pack affects only its own transaction', async (world) => {
    const handler = (message, tx) => (message.body === 2 ? Promise.reject(new Error('no')) : record()(message, tx));
    const { billing } = await world.pair(EXCLUSIVE, { handler, maxAttempts: 1 });
    const slice = (n, letters = [{ body: String(n) }]) => ({ id: `t${n}`, number: n, count: 1, letters });
    const slices = [slice(1), slice(2), slice(3, [{ body: '{' }]), slice(4, [{ body: 4 }]), slice(5)];
    await world.publish('billing', { body: { stream: 'go@1', slices }, headers: { 'txw-kind': 'pack' } });
    assert.deepEqual(sorted(await world.settle(2)), [1, 5]);
    assert.deepEqual((await billing.held.list()).map(({ reason }) => reason).sort(), [
      'failed',
      'unreadable',
      'unreadable',
    ]);
  });
});
