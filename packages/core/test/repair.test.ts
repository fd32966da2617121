import assert from 'node:assert/strict';
import { containing, range, record, SECOND, scenario, sorted } from './support/world.ts';

describe('repair on an ordinary destination', () => {
  const sendAll = async (bus, bodies) => {
    for (const body of bodies) await bus.send('billing', body, { key: 'k' });
  };
  const resent = async (bus) => (await bus.stats()).destinations.billing.resent;

  for (const [what, lost] of [
    ['a middle', [2]],
    ['the tail', [4]],
    ['a whole stream', range(5)],
  ]) {
    scenario(`the loss of ${what} mends itself, and another group gets no second copy`, async (world) => {
      const { shop } = await world.pair();
      const audit = await world.bus('audit');
      await audit.subscribe('billing', record(), { group: 'audit' });
      for (const n of lost)
        world.broker.drop((to, { body }) => to === 'billing' && String(body) === String(n), { times: 1 });
      await sendAll(shop, range(5));
      await world.until(() => world.effects().length === 5, 15 * SECOND);
      assert.deepEqual([await world.settle(5), world.effects('effects', 'audit')], [range(5), range(5)]);
      assert.deepEqual(
        [await resent(shop), (await audit.stats()).destinations.billing.duplicates],
        [2 * lost.length, 0],
      );
    });
  }

  scenario('a wipe while both ends are down is mended when they are back', async (world) => {
    const { shop, billing } = await world.pair();
    await billing.close();
    await sendAll(shop, range(5));
    await shop.close();
    world.wipe();
    await world.pass(3600 * SECOND);
    await world.pair();
    await world.until(() => world.effects().length === 5, 15 * SECOND);
  });

  scenario('a late joiner is owed what was sent after it joined, and no history', async (world) => {
    const shop = await world.bus('shop');
    await sendAll(shop, range(3));
    await world.pass(10 * SECOND);
    world.wipe();
    const billing = await world.bus('billing');
    await (await billing.subscribe('billing', record(), { group: 'late' })).close();
    await sendAll(shop, range(3, 3));
    await world.pass(SECOND);
    world.wipe();
    await billing.subscribe('billing', record(), { group: 'late' });
    assert.deepEqual(await world.settle(3), [3, 4, 5]);
  });

  scenario('a slow, stopped or just-killed receiver causes no resend and no gap', async (world) => {
    const slowly = (message, tx) => world.pass(2 * SECOND).then(() => record()(message, tx));
    const { shop, billing } = await world.pair({}, { handler: slowly, concurrency: 1 });
    const other = await world.bus('billing');
    const subscription = await other.subscribe('billing', slowly, { concurrency: 1 });
    for (const n of range(150)) await shop.send('billing', n);
    await world.pass(30 * SECOND);
    world.kill(billing);
    await world.pass(30 * SECOND);
    await subscription.pause();
    await world.pass(60 * SECOND);
    await subscription.resume();
    await world.until(() => world.effects().length === 150, 600 * SECOND);
    assert.deepEqual([sorted(world.effects()), await resent(shop), world.logged], [range(150), 0, []]);
  });

  scenario('what a plain consumer takes from the same queue is reported, and not sent again', async (world) => {
    const { shop, billing } = await world.pair();
    const seen = await world.plainConsumer('billing');
    for (const n of range(6)) await shop.send('billing', n);
    await world.settle(3);
    assert.deepEqual([world.effects().length + seen.length, await resent(shop)], [6, 0]);
    assert.equal((await billing.stats()).gaps.length, 1);
  });

  scenario('a replica that was killed does not hide a plain consumer', async (world) => {
    const { shop } = await world.pair();
    const doomed = await world.bus('billing');
    await doomed.subscribe('billing', record());
    world.kill(doomed);
    const seen = await world.plainConsumer('billing');
    for (const n of range(6)) await shop.send('billing', n);
    await world.settle(3);
    assert.deepEqual([world.effects().length + seen.length, await resent(shop)], [6, 0]);
  });

  scenario('what an earlier consumer handled is history, though it left an older message', async (world) => {
    const shop = await world.bus('shop');
    await sendAll(shop, range(5));
    const link = world.broker.open({ name: 'old', onError: assert.ifError, onConnect() {} });
    const onDelivery = (delivery) => String(delivery.message.body) === '0' || delivery.ack();
    link.consume({ destination: 'billing', group: undefined, prefetch: 10, sole: false, onDelivery });
    await world.pass(10 * SECOND);
    await link.close();
    await (await world.bus('billing')).subscribe('billing', record());
    await sendAll(shop, [5]);
    assert.deepEqual([await world.settle(2), await resent(shop), world.logged], [[0, 5], 0, []]);
  });

  scenario('a rolling restart that removes partial doubles nothing', async (world) => {
    const { shop, billing } = await world.pair({}, { partial: true });
    await (await world.bus('billing')).subscribe('billing', record());
    for (const n of range(5)) await shop.transaction((tx) => range(3, 3 * n).map((each) => tx.send('billing', each)));
    await world.settle(15);
    await billing.close();
    assert.deepEqual(sorted(await world.settle(15)), range(15));
  });

  for (const listens of [true, false]) {
    scenario(
      `what a dead path had comes by the new one, with the dead one ${listens ? 'still listed' : 'removed'}`,
      async (world) => {
        const brokers = { old: world.broker, next: world.newBroker() };
        const onlyNext = { brokers: { next: brokers.next } };
        const { shop, billing } = await world.pair({ brokers: { old: brokers.old } });
        await sendAll(shop, [0]);
        await world.settle(1);
        await billing.close();
        await sendAll(shop, [1, 2]);
        await shop.close();
        brokers.old.cut();
        await world.bus('shop', onlyNext);
        await (await world.bus('billing', listens ? { brokers } : onlyNext)).subscribe('billing', record());
        await world.until(() => world.effects().length === 3, 30 * SECOND);
        assert.deepEqual(await world.settle(3), range(3));
      },
    );
  }

  scenario('what a plain consumer took on an old path is not sent to a subscription on the new one', async (world) => {
    const next = { brokers: { next: world.newBroker() } };
    await (await world.bus('billing', next)).subscribe('billing', record());
    const seen = await world.plainConsumer('billing');
    const before = await world.bus('shop');
    for (const n of range(3)) await before.send('billing', n);
    await before.close();
    await (await world.bus('shop', next)).send('billing', 3);
    await world.pass(60 * SECOND);
    assert.deepEqual([seen.length, world.effects()], [3, [3]]);
  });

  const ownLoop = async (world, options = {}, passes = (_) => true) => {
    const intake = await (await world.bus('billing')).intake('billing', record(), { partial: false, ...options });
    const link = world.broker.open({ name: 'loop', onError: assert.ifError, onConnect() {} });
    const onDelivery = (delivery) =>
      passes(delivery.message) ? intake.accept(delivery).then(() => delivery.ack()) : delivery.ack();
    return () => link.consume({ destination: 'billing', group: undefined, prefetch: 10, sole: false, onDelivery });
  };

  for (const [what, lost] of Object.entries({ 'a middle': 2, 'the tail': 4 })) {
    scenario(`the loss of ${what} on the way to the app's own loop mends itself`, async (world) => {
      (await ownLoop(world))();
      world.broker.drop((to, { body }) => to === 'billing' && String(body) === String(lost), { times: 1 });
      await sendAll(await world.bus('shop'), range(5));
      await world.until(() => world.effects().length === 5, 20 * SECOND);
      assert.deepEqual(await world.settle(5), range(5));
    });
  }

  for (const [what, skipped] of Object.entries({ 'a middle': 2, 'the tail': 4 })) {
    scenario(`${what} that the app's own loop skips is not fetched by default`, async (world) => {
      (await ownLoop(world, { partial: undefined }, ({ body }) => String(body) !== String(skipped)))();
      const shop = await world.bus('shop');
      for (const n of range(5)) await shop.send('billing', n);
      await world.pass(120 * SECOND);
      assert.deepEqual([world.effects(), await resent(shop)], [range(5).filter((n) => n !== skipped), 0]);
    });
  }

  for (const [queue, group] of Object.entries({ 'its usual queue': undefined, 'a queue by another name': 'own' })) {
    scenario(`nothing passes the app's own loop while that is paused, on ${queue}`, async (world) => {
      const consume = await ownLoop(world, { group });
      const [consumer, shop] = [consume(), await world.bus('shop')];
      await sendAll(shop, [0]);
      await world.settle(1);
      await consumer.close();
      await sendAll(shop, [1, 2]);
      await world.pass(120 * SECOND);
      assert.deepEqual(world.effects(), [0]);
      consume();
      assert.deepEqual([await world.settle(3), await resent(shop), world.logged], [range(3), 0, []]);
    });
  }

  scenario('a loss is asked for though the first try to record it always fails', async (world) => {
    const { shop, billing } = await world.pair();
    let triedAt = Number.NEGATIVE_INFINITY;
    world.processOf(billing).onCall = (name, when, [writes]) => {
      if (name !== 'write' || when !== 'before' || !JSON.stringify(writes.records)?.includes('asked')) return undefined;
      const isFirst = world.clock.now() - triedAt > 2 * SECOND;
      triedAt = world.clock.now();
      return isFirst ? 'fail' : undefined;
    };
    world.broker.drop((to, { body }) => to === 'billing' && String(body) === '1', { times: 1 });
    await sendAll(shop, range(3));
    assert.deepEqual(await world.settle(3), range(3));
    assert.ok(Number.isFinite(triedAt));
  });

  scenario('a busy stream that lacks nothing is not looked at in every poll', async (world) => {
    const { shop, billing } = await world.pair();
    let looks = 0;
    world.processOf(billing).onCall = (name, when) => {
      if (name === 'ranges' && when === 'before') looks++;
    };
    for (const n of range(40)) await shop.send('billing', n).then(() => world.pass(SECOND / 2));
    assert.ok(looks <= 7, `${looks} looks in 20 polls`);
  });

  scenario('a partial subscription asks for nothing', async (world) => {
    const { shop } = await world.pair({}, { partial: true });
    world.broker.drop(containing('1'), { times: 1 });
    await sendAll(shop, range(3));
    assert.deepEqual([sorted(await world.settle(2)), await resent(shop)], [[0, 2], 0]);
  });
});

describe("a receiver's database is restored while its sender is quiet", () => {
  for (const exclusive of [false, true]) {
    for (const running of [false, true]) {
      const title = `${exclusive ? 'an exclusive' : 'an ordinary'} destination is repaired ${running ? 'under a running process' : 'at its start'}`;
      scenario(title, async (world) => {
        const { shop, billing } = await world.pair({ destinations: { billing: { exclusive } } });
        const dump = world.store('billing').snapshot();
        for (const n of range(3)) await shop.send('billing', n, { key: 'k' });
        await world.settle(3);
        await world.pass(running ? 0 : 3600 * SECOND);
        if (!running) world.kill(billing);
        world.store('billing').restore(dump);
        // The first resend is lost too.
        if (exclusive)
          world.broker.drop((to, { headers }) => to === 'billing' && headers['txw-kind'] !== 'control', { times: 1 });
        if (!running) await (await world.bus('billing')).subscribe('billing', record());
        await world.until(() => world.effects().length === 3, (running ? 600 : 120) * SECOND);
        assert.deepEqual(await world.settle(3), range(3));
      });
    }
  }
});
