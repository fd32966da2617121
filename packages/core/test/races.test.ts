import assert from 'node:assert/strict';
import { PermanentError, TxwireError } from '@txwire/core';
import { containing, range, record, SECOND, scenario } from './support/world.ts';

const noId = (body, redelivered = false) => ({
  message: { body: Buffer.from(JSON.stringify(body)), headers: {} },
  redelivered,
});

describe('an operator and a worker', () => {
  for (const action of ['discard', 'skip']) {
    scenario(`${action} during a last attempt still releases the key`, async (world) => {
      const handler = async (message, tx) => {
        if (message.body === 'next') return record()(message, tx);
        if (message.attempt === 2) await world.pass(10 * SECOND);
        throw new Error('no');
      };
      const { shop, billing } = await world.pair({}, { handler, maxAttempts: 2 });
      for (const body of ['first', 'next']) await shop.send('billing', body, { key: 'k' });
      await world.pass(2 * SECOND);
      await billing.held[action](action === 'skip' ? { destination: 'billing', key: 'k' } : { reason: 'retrying' });
      assert.deepEqual(await world.settle(1), ['next']);
    });
  }

  for (const commits of [true, false]) {
    scenario(
      `discard outlasts a running handler, and counts only one that fails (commits: ${commits})`,
      async (world) => {
        const handler = async (message, tx) => {
          if (message.attempt === 2) await world.pass(10 * SECOND);
          if (message.attempt === 1 || !commits) throw new Error('no');
          record()(message, tx);
        };
        const { shop } = await world.pair({}, { handler });
        const operator = await world.bus('billing', { relay: false });
        await shop.send('billing', 1);
        await world.pass(3 * SECOND);
        const result = [await operator.held.discard({ reason: 'retrying' }), [...world.effects()]];
        assert.deepEqual(result, commits ? [0, [1]] : [1, []]);
        assert.deepEqual(await world.settle(0), result[1]);
      },
    );
  }

  scenario('discard rejects if a handler is still running after a minute', async (world) => {
    const handler = ({ attempt }) => (attempt === 1 ? Promise.reject(new Error('no')) : world.pass(90 * SECOND));
    const { shop, billing } = await world.pair({}, { handler, timeoutMs: 100 * SECOND });
    await shop.send('billing', 1);
    await world.pass(3 * SECOND);
    await assert.rejects(billing.held.discard({ reason: 'retrying' }), { code: 'NOT_READY' });
  });

  scenario(
    'a discarded transaction with many keys keeps its successors behind each of its predecessors',
    async (world) => {
      const handler = (message, tx) =>
        message.body === 'first 19' ? Promise.reject(new PermanentError('no')) : record()(message, tx);
      const { shop, billing } = await world.pair({}, { handler });
      for (const n of range(20)) await shop.send('billing', `first ${n}`, { key: `k${n}` });
      await shop.transaction((tx) => range(20).map((n) => tx.send('billing', 'second', { key: `k${n}` })));
      await world.held(billing, 'waiting');
      await billing.held.discard({ reason: 'waiting' });
      await shop.send('billing', 'third', { key: 'k19' });
      assert.equal((await world.settle(19)).length, 19);
    },
  );

  scenario('retrying a long chain keeps only a bounded part of it in hand', async (world) => {
    let broken = true;
    const handler = (message, tx) =>
      broken ? Promise.reject(new PermanentError('no')) : world.pass(200).then(() => record()(message, tx));
    const { shop, billing } = await world.pair({}, { handler });
    await Promise.all(range(1500).map((n) => shop.send('billing', n, { key: 'k' })));
    await world.until(async () => (await billing.stats()).destinations.billing.held.waiting === 1499);
    broken = false;
    await billing.held.retry({ destination: 'billing' });
    await world.pass(10 * SECOND);
    assert.ok((await billing.stats()).destinations.billing.inHand < 1100);
    assert.deepEqual(world.effects(), range(world.effects().length));
    assert.ok(world.effects().length > 20);
  });

  scenario('retrying an unreadable message with no id does not lose it', async (world) => {
    const faulty = await world.bus('billing', { destinations: { billing: { plain: { id: () => assert.fail() } } } });
    await (await faulty.intake('billing', record())).accept(noId('kept'));
    await world.held(faulty, 'unreadable');
    await faulty.close();
    await (await world.pair()).billing.held.retry({ reason: 'unreadable' });
    assert.deepEqual(await world.settle(1), ['kept']);
  });
});

describe('a waiter', () => {
  scenario(
    'that is held just after its predecessor went, by a process that then dies, is woken by another',
    async (world) => {
      const { shop, billing } = await world.pair();
      world.broker.delay(containing('first'), { delayMs: SECOND });
      const process = world.processOf(billing);
      process.onCall = (name, when, [writes]) => {
        if (name === 'write' && when === 'before' && writes.parts?.length) process.freeze();
        if (name === 'write' && when === 'after' && writes.held?.[0]?.row?.blockedBy) process.kill();
      };
      for (const body of ['first', 'next']) await shop.send('billing', body, { key: 'k' });
      await world.pass(500);
      const other = world.newBroker();
      await world.pair({ broker: other });
      await world.publish('billing', { ...world.broker.published[0].message, via: other });
      await world.until(() => world.effects().length === 1);
      await world.pass(100);
      process.thaw();
      await world.until(() => world.effects().length === 2, 15 * SECOND);
      assert.deepEqual([world.effects(), process.dead], [['first', 'next'], true]);
    },
  );
});

describe('a copy', () => {
  scenario('that is redelivered with no id runs once, even if its held original comes second', async (world) => {
    const billing = await world.bus('billing');
    let calls = 0;
    const intake = await billing.intake(
      'billing',
      (message, tx) => (++calls === 1 ? assert.fail() : record()(message, tx)),
      { backoffMs: 5 * SECOND },
    );
    await intake.accept(noId('pay'));
    await intake.accept(noId('pay', true));
    assert.deepEqual(await world.settle(1), ['pay']);
    await world.held(billing, 'maybe-duplicate');
  });

  scenario('of a transaction that was handled whole is refused after the subscription turns partial', async (world) => {
    const { shop, billing } = await world.pair();
    await shop.transaction((tx) => [1, 2].map((n) => tx.send('billing', n)));
    await world.settle(2);
    await billing.close();
    await world.pair({}, { partial: true });
    await shop.resend({ destination: 'billing' });
    assert.deepEqual(await world.settle(2), [1, 2]);
  });

  scenario("of flagged messages is not made when a commit's answer is lost", async (world) => {
    const { billing } = await world.pair({ destinations: { billing: { boundaries: 'flags' } } });
    let commits = 0;
    world.processOf(billing).onCall = (name, when) =>
      name === 'commit' && when === 'after' && ++commits === 1 ? 'fail' : undefined;
    await world.publish(
      'billing',
      { body: 'a', headers: { 'txw-first': '1', 'txw-counter': '1' } },
      { body: 'b', headers: { 'txw-last': '1', 'txw-counter': '1' } },
    );
    await world.until(() => world.effects().length > 0, 5 * SECOND);
    assert.deepEqual(await world.settle(2), ['a', 'b']);
  });
});

describe('slow handlers', () => {
  scenario('on a single-writer store are not taken for dead processes', async (world) => {
    world.store('billing', { maxSessions: 1 });
    const attempts = [];
    const handler = async ({ attempt }) => {
      attempts.push(attempt);
      await world.pass(5500);
      throw new Error('slow no');
    };
    const { shop, billing } = await world.pair({}, { handler, maxAttempts: 3 });
    await shop.send('billing', 1);
    assert.equal((await world.held(billing, 'failed'))[0].error, 'slow no');
    assert.deepEqual(attempts, [1, 2, 3]);
  });

  scenario('after a fast spell do not keep its large window in hand', async (world) => {
    const handler = (message, tx) =>
      world.pass(message.body < 3000 ? 0 : 20 * SECOND).then(() => record()(message, tx));
    const shop = await world.bus('shop');
    await Promise.all(range(4500).map((n) => shop.send('billing', n)));
    const { billing } = await world.pair({}, { handler });
    await world.pass(200 * SECOND);
    const { inHand } = (await billing.stats()).destinations.billing;
    assert.ok(inHand < 512, `${inHand} in hand`);
  });

  scenario('that time out during an outage spend no attempt', async (world) => {
    let calls = 0;
    const handler = (message, tx) =>
      world.pass(++calls === 1 ? 60 * SECOND : 0).then(() => tx.db.append('effects', message.attempt));
    const { shop, billing } = await world.pair({}, { handler, timeoutMs: SECOND });
    await shop.send('billing', 1);
    await world.until(() => calls === 1);
    world.processOf(billing).onCall = (name) => (name === 'ack' ? undefined : 'fail');
    await world.pass(5 * SECOND);
    world.processOf(billing).onCall = () => undefined;
    assert.deepEqual(await world.settle(1), [1]);
  });
});

describe('a sender over time', () => {
  const short = { destinations: { billing: { exclusive: true } }, retention: { sentMs: 60 * SECOND } };

  async function joinLate(world, options) {
    await (await world.bus('audit', options)).subscribe('billing', record(), { group: 'audit' });
  }

  scenario('that sends again after a long quiet owes a new group no pruned history', async (world) => {
    const { shop } = await world.pair(short);
    await shop.send('billing', 1, { key: 'k' });
    await world.pass(300 * SECOND);
    await joinLate(world, short);
    await shop.send('billing', 2, { key: 'k' });
    assert.deepEqual(await world.settle(1, 'effects', 'audit'), [2]);
  });

  scenario(
    'that stops being exclusive sends plain consumers no control message, and keeps no late joiner waiting',
    async (world) => {
      const old = await world.bus('shop', short);
      await old.send('billing', 1, { key: 'k' });
      await old.close();
      const seen = await world.plainConsumer('billing');
      await world.pass(SECOND);
      seen.length = 0;
      await joinLate(world, {});
      await (await world.bus('shop', { retention: short.retention })).send('billing', 2, { key: 'k' });
      assert.deepEqual(await world.settle(1, 'effects', 'audit'), [2]);
      await world.pass(300 * SECOND);
      assert.deepEqual(
        seen.map(({ body }) => String(body)),
        ['2'],
      );
    },
  );

  scenario('prunes what no subscription will come for, once told so', async (world) => {
    const shop = await world.bus('shop', short);
    await shop.send('billing', 1);
    await world.pass(200 * SECOND);
    await shop.forget({ destination: 'billing' });
    await world.pass(200 * SECOND);
    await shop.resend({ destination: 'billing' });
    await world.pass(5 * SECOND);
    assert.equal(world.broker.published.filter(({ message }) => containing('"body":"1"')('', message)).length, 1);
  });

  scenario(
    'resends a backlog on the path that was asked for, though the destination does not use it',
    async (world) => {
      const brokers = { old: world.broker, next: world.newBroker() };
      const shop = await world.bus('shop', { brokers, destinations: { billing: { sendVia: ['old'] } } });
      await shop.send('billing', 1);
      await world.pass(SECOND);
      brokers.next.cut();
      await shop.resend({ destination: 'billing', via: 'next' });
      await world.pass(60 * SECOND);
      brokers.next.restore();
      await world.pass(10 * SECOND);
      assert.deepEqual([brokers.old.published.length, brokers.next.published.length], [1, 1]);
    },
  );

  scenario('sends nothing of a join that throws, even if the app commits', async (world) => {
    const { shop } = await world.pair();
    const open = world.store('shop').begin();
    const attempt = shop.join(open.db, async (tx) => {
      for (const delayMs of [0, 10])
        for (const _ of range(30)) await tx.send('billing', 'x'.repeat(20_000), { delayMs });
      throw new Error('no stock');
    });
    await assert.rejects(attempt, /no stock/);
    open.commit();
    assert.deepEqual(await world.settle(0), []);
  });

  scenario('leaves no timer when it is closed at once after its first send', async (world) => {
    const shop = await world.bus('shop');
    await shop.send('billing', 1);
    await shop.close({ timeoutMs: 0 });
    await world.pass(10 * SECOND);
    assert.equal(world.clock.timers, 0);
  });
});

describe('errors', () => {
  it('are recognised across two copies of the package, and subclasses stay apart', async () => {
    const other = await import(`../src/model/errors.ts?${Date.now()}`);
    class Declined extends PermanentError {}
    assert.notEqual(other.TxwireError, TxwireError);
    assert.ok(
      new other.PermanentError('no') instanceof PermanentError &&
        new other.TxwireError('CLOSED', 'no') instanceof TxwireError,
    );
    assert.deepEqual(
      [new Declined('no'), new PermanentError('no')].map((error) => error instanceof Declined),
      [true, false],
    );
    assert.ok(
      ![new TxwireError('CLOSED', 'no'), new Error('no'), null].some((error) => error instanceof PermanentError),
    );
  });
});
