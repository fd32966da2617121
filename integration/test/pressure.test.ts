// Crowded pools, large held messages, slow or blocking handlers, and outages of what handlers depend on.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { txwire } from '@txwire/core';
import { systemRuntime } from '@txwire/core/adapter';
import { postgres } from '@txwire/store-postgres';
import { tcpProxy, until } from '@txwire/testing';
import pg from 'pg';
import { hasDied, hasSaid, startActor } from '../support/actor.ts';
import { eventually, latch, lines } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { storeAt } from '../support/wiring.ts';

const range = (count) => Array.from({ length: count }, (_, index) => index);
const sendMany = (bus, to, bodies, options?) => Promise.all(bodies.map((body) => bus.send(to, body, options)));

scenes('sharing the store', (test) => {
  async function billingOnPool(scene, max?) {
    const { url, name } = await scene.store('billing');
    const pool = new pg.Pool({ connectionString: url, max });
    scene.defer(() => pool.end());
    return scene.bus('billing', { store: postgres(pool, { schema: name }) });
  }

  for (const outer of ['once', 'transaction']) {
    test(
      `100 ${outer} calls that each make a transaction of their own all finish`,
      ['nats', 'nats+redis'],
      async (scene) => {
        const shop = await scene.bus('shop');
        const inner = (n) => () => shop.transaction((tx) => scene.note(tx, n, 'shop'));
        await Promise.all(
          range(100).map((n) => (outer === 'once' ? shop.once(`${n}`, {}, inner(n)) : shop.transaction(inner(n)))),
        );
        assert.equal((await scene.book('shop')).length, 100);
      },
    );
  }

  test('so do such calls from handlers and the app at once, on a default pool', ['nats'], async (scene) => {
    const billing = await billingOnPool(scene);
    const nested = (n) => billing.transaction(() => billing.transaction((tx) => scene.note(tx, n)));
    await billing.subscribe(scene.to, ({ body }) => nested(body));
    await sendMany(billing, scene.to, range(60));
    await Promise.all(range(60).map(nested));
    await scene.noted(120);
  });

  test('so do two subscriptions whose handlers do', ['nats'], async (scene) => {
    const [shop, billing] = [await scene.bus('shop'), await scene.bus('billing')];
    const destinations = [scene.to, scene.name('refunds')];
    const crowded = latch();
    const started: string[] = [];
    for (const to of destinations) {
      await billing.subscribe(to, async ({ body }) => {
        started.push(to);
        await crowded.passed;
        await billing.transaction((tx) => scene.note(tx, body));
      });
    }
    for (const to of destinations) await sendMany(shop, to, range(200));
    // No call is made until the handlers have all the sessions that they can get.
    await eventually(() => started.length >= 16 && new Set(started).size === 2);
    crowded.open();
    await scene.noted(400);
    assert.deepEqual(scene.events.held, []);
  });

  for (const { connections, taken } of [
    { connections: 10, taken: 5 },
    { connections: 21, taken: 16 },
  ]) {
    test(
      `two slow subscriptions keep neither the app nor a third one waiting, with ${connections} connections`,
      ['nats'],
      async (scene) => {
        const [shop, billing] = [await scene.bus('shop'), await billingOnPool(scene, connections)];
        const slow = latch();
        const running = { first: 0, second: 0 };
        for (const name of Object.keys(running)) {
          await billing.subscribe(scene.name(name), () => ++running[name] && slow.passed, { timeoutMs: 170_000 });
        }
        for (const name in running) await sendMany(shop, scene.name(name), range(40));
        await eventually(() => running.first && running.second && running.first + running.second >= taken);
        await billing.subscribe(scene.to, scene.noteBody);
        await shop.send(scene.to, 'third');
        await scene.noted(1);
        await billing.transaction((tx) => scene.note(tx, 'app'));
        slow.open();
        assert.deepEqual(await scene.book(), ['third', 'app']);
      },
    );
  }

  test('200 calls on a silent store all fail at their one deadline', ['nats'], async (scene) => {
    const { url, name } = await scene.store('shop');
    const proxy = scene.own(await tcpProxy(url));
    const shop = await scene.bus('shop', { store: postgres(proxy.url, { schema: name, timeoutMs: 3000 }) });
    await proxy.stall();
    const calls = range(200).map(() => shop.transaction(() => {}).catch((error) => error.code));
    // Calls that ran out in turns, one for each session, would need ten times as long as one call.
    const outcome = Promise.race([Promise.all(calls), setTimeout(6000, 'still waiting', { ref: false })]);
    await eventually(async () => !(await shop.health()).ready);
    assert.deepEqual(await outcome, Array(200).fill('STORE_UNAVAILABLE'));
    await proxy.restore();
  });

  test('a prefetch cap leaves the rest in the broker', ['rabbitmq', 'nats'], async (scene) => {
    const [shop, billing] = [await scene.bus('shop'), await scene.bus('billing')];
    let [running, most] = [0, 0];
    const handler = async (message, tx) => {
      most = Math.max(most, ++running);
      await scene.noteBody(message, tx).finally(() => running--);
    };
    await billing.subscribe(scene.to, handler, { maxPrefetch: 3 });
    await sendMany(shop, scene.to, range(150));
    await scene.noted(150);
    assert.ok(most <= 3, `${most} at once`);
  });
});

scenes('large held messages, in a heap of 256 MB', (test) => {
  /** Each of these waits is for half a gigabyte to pass through the servers. */
  const atLength = (condition) => until(condition, { timeoutMs: 150_000, intervalMs: 250 });
  const large = (line, bytes) => line.padEnd(bytes);

  test('64 of 8 MB wait behind one that fails for a while', ['rabbitmq'], async (scene) => {
    const [shop, billing] = [await scene.bus('shop'), await scene.bus('billing')];
    const actor = await startActor(scene, 'billing', 'weigh', {
      heapMiB: 256,
      firstFails: true,
      subscribe: { maxAttempts: 1 },
    });
    for (const line of lines('k', 1, 64)) await shop.send(scene.to, large(line, 8e6), { key: 'k' });
    await atLength(async () => hasDied(actor) || (await scene.stats(billing)).held.waiting === 63);
    await billing.held.retry({ reason: 'failed' });
    await atLength(async () => hasDied(actor) || (await scene.book()).length === 64);
    assert.deepEqual(await scene.book(), lines('k', 1, 64));
  });

  test('600 of 900 KB are retried into batches', ['rabbitmq'], async (scene) => {
    const [shop, before] = [await scene.bus('shop'), await scene.bus('billing')];
    const failing = await before.subscribe(scene.to, () => Promise.reject(new Error('no')), { maxAttempts: 1 });
    for (const line of lines('k', 1, 600)) await shop.send(scene.to, large(line, 9e5));
    await atLength(async () => (await scene.stats(before)).held.failed === 600);
    await failing.close();
    await before.held.retry({ reason: 'failed' });
    const actor = await startActor(scene, 'billing', 'weigh', { heapMiB: 256, form: 'subscribeBatches' });
    await atLength(async () => hasDied(actor) || (await scene.book()).length === 600);
    assert.deepEqual((await scene.book()).sort(), lines('k', 1, 600).sort());
  });
});

scenes('handlers in trouble', (test) => {
  /** A runtime whose timers, and both of whose clocks, run this many times as fast. */
  function hurried(times) {
    const [start, startedAt] = [performance.now(), Date.now()];
    const elapsed = () => Math.floor((performance.now() - start) * times);
    const after = (delayMs, callback) => systemRuntime.after(delayMs / times, callback);
    return { ...systemRuntime, elapsed, after, now: () => startedAt + elapsed() };
  }

  test(
    'an outage is probed, with the backlog left in the broker, and nothing fails',
    ['rabbitmq', 'nats'],
    async (scene) => {
      const runtime = hurried(30);
      const timing = { pollMs: 3000, leaseMs: 300_000, settleMs: 300_000 };
      const [shop, billing] = [await scene.bus('shop'), await scene.bus('billing', { runtime, timing })];
      let [down, calls] = [true, 0];
      const handler = (message, tx) =>
        ++calls && down ? Promise.reject(new Error('502')) : scene.noteBody(message, tx);
      await billing.subscribe(scene.to, handler, { timeoutMs: 600_000 });
      await sendMany(shop, scene.to, range(600));
      await eventually(() => runtime.elapsed() > 180_000);
      const { held } = await scene.stats(billing);
      assert.ok(calls < 100 + runtime.elapsed() / 700, `${calls} calls`);
      assert.ok(held.failed === 0 && held.retrying + held.waiting < 300, JSON.stringify(held));
      assert.match(
        await eventually(async () => (await billing.health()).problems.find((it) => /502/.test(it))),
        /keeps failing/,
      );
      down = false;
      await scene.noted(600);
    },
  );

  test('an outage of 30 minutes leaves none failed', ['nats'], async (scene) => {
    const runtime = hurried(200);
    const timing = { pollMs: 20_000, leaseMs: 2_000_000, settleMs: 2_000_000 };
    const [shop, billing] = [await scene.bus('shop'), await scene.bus('billing', { runtime, timing })];
    let endsAt: number | undefined;
    const handler = (message, tx) => {
      endsAt ??= runtime.elapsed() + 1_800_000;
      return runtime.elapsed() < endsAt ? Promise.reject(new Error('502')) : scene.noteBody(message, tx);
    };
    await billing.subscribe(scene.to, handler, { timeoutMs: 4_000_000 });
    await sendMany(shop, scene.to, range(100));
    const failed = () => scene.events.held.filter(({ reason }) => reason === 'failed').length;
    await eventually(async () => failed() > 0 || (await scene.book()).length === 100);
    assert.equal(failed(), 0);
  });

  test('one bad type does not stall the others', ['nats'], async (scene) => {
    const [shop, billing] = [await scene.bus('shop'), await scene.bus('billing')];
    let [down, badCalls] = [true, 0];
    await billing.subscribe(scene.to, (message, tx) => {
      if (message.type === 'bad' && ++badCalls && down) throw new Error('502');
      return scene.noteBody(message, tx);
    });
    await sendMany(shop, scene.to, range(400), { type: 'bad' });
    await sendMany(shop, scene.to, range(50), { type: 'good' });
    await scene.noted(50);
    assert.ok(badCalls < 200, `${badCalls} calls`);
    down = false;
    await scene.noted(450);
  });

  test('retried messages that a killed process had leased run side by side again', ['nats'], async (scene) => {
    const [shop, before] = [await scene.bus('shop'), await scene.bus('billing')];
    const failing = await before.subscribe(scene.to, () => Promise.reject(new Error('no')), { maxAttempts: 1 });
    await sendMany(shop, scene.to, range(32));
    await eventually(async () => (await scene.stats(before)).held.failed === 32);
    await failing.close();
    await before.held.retry({ reason: 'failed' });
    const actor = await startActor(scene, 'billing', 'hang');
    await eventually(() => actor.logs().match(/^handling/gm)?.length === 16);
    await actor.kill();
    let running = 0;
    await before.subscribe(
      scene.to,
      async (message, tx) => {
        running++;
        await eventually(() => running >= 16);
        await scene.noteBody(message, tx);
      },
      { timeoutMs: 170_000 },
    );
    await scene.noted(32);
  });

  for (const when of ['before', 'after']) {
    test(
      `handlers that block the event loop ${when} their query all commit, and spend no attempt`,
      ['nats'],
      async (scene) => {
        const shop = await scene.bus('shop');
        const bodies = range(16).map((n) => `${when} ${n}`);
        await (await (await scene.bus('billing')).subscribe(scene.to, () => {})).close();
        await sendMany(shop, scene.to, bodies);
        const actor = await startActor(scene, 'billing', 'block', { subscribe: { timeoutMs: 3000, maxAttempts: 1 } });
        await eventually(async () => hasSaid(actor, 'held failed') || (await scene.book()).length === 16);
        assert.deepEqual((await scene.book()).sort(), bodies.sort());
      },
    );
  }

  test(
    'a retry and a timeout keep their length when the clock steps back an hour',
    ['nats', 'nats+sqlite', 'redis+redis'],
    async (scene) => {
      let stepMs = 0;
      const runtime = { ...systemRuntime, now: () => Date.now() + stepMs };
      const [shop, billing] = [await scene.bus('shop'), await scene.bus('billing', { runtime })];
      const handler = (message, tx) => {
        if (message.attempt > 1) return scene.noteBody(message, tx);
        if (message.body === 'retry') throw new Error('not yet');
        stepMs = -3_600_000;
        return new Promise(() => {});
      };
      await billing.subscribe(scene.to, handler, { backoffMs: () => 3000, timeoutMs: 2000 });
      await shop.send(scene.to, 'retry');
      await eventually(() => scene.events.held.length > 0);
      await shop.send(scene.to, 'timeout');
      await scene.noted(2);
    },
  );
});

scenes('once', (test) => {
  test('is taken over from a frozen process, but not from a slow one', ['nats'], async (scene) => {
    const actor = await startActor(scene, 'billing', 'freezeInOnce');
    await eventually(() => hasSaid(actor, 'freezing'));
    const billing = await scene.bus('billing');
    const other = await txwire({ name: billing.name, store: await storeAt(await scene.store('billing')) });
    scene.defer(() => other.close());
    const heir = latch();
    let started = false;
    const run = async (tx) => {
      started = true;
      await scene.note(tx, 'heir');
      await heir.passed;
      return 'done';
    };
    const isNotReady = (error) => assert.equal(error.code, 'NOT_READY');
    const taking = eventually(() => billing.once('the id', { timeoutMs: 1 }, run).catch(isNotReady));
    await eventually(() => started);
    await assert.rejects(other.once('the id', { timeoutMs: 4000 }, run), { code: 'NOT_READY' });
    heir.open();
    assert.deepEqual([await taking, await scene.book()], ['done', ['heir']]);
  });
});
