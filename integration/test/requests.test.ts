import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { ACCEPTED } from '@txwire/core';
import { tempFolder } from '@txwire/testing';
import { eventually, latch, type Scene } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { BROKERS } from '../support/wiring.ts';
import { Replica } from './requests/replica.ts';

const STORES = ['nats+sqlite', 'redis+redis'] as const;
const patient = { id: 'p1', timeoutMs: 60_000 };
const hasty = { id: 'p1', timeoutMs: 0 };

/** A replica of `billing` that notes a new receipt, and responds with it, each time that it runs. */
async function serve(scene: Scene, options = {}) {
  const billing = await scene.bus('billing', options);
  await billing.serve(scene.to, async (_, tx) => {
    const receipt = randomUUID();
    await scene.note(tx, receipt);
    return receipt;
  });
  return billing;
}

scenes('requests', (test) => {
  test('50 repeats through 2 callers and 2 servers, killed at each step, run once', BROKERS, async (scene) => {
    const { path } = scene.own(await tempFolder());
    const main = new URL('requests/main.ts', import.meta.url);
    const [callers] = await Promise.all(['shop', 'billing'].map((role) => Replica.pair(scene, role, main, path)));
    const responses = new Map();
    for (const [index, caller] of callers.entries()) {
      const ask = () => {
        for (let repeat = index; repeat < 50; repeat += 2) caller.child.send(repeat, () => {});
      };
      caller.on('ready', ask).on('message', ({ repeat, response }) => responses.set(repeat, response));
      ask();
    }
    await eventually(() => responses.size === 50);
    assert.deepEqual(await scene.book(), [...new Set(responses.values())]);
    assert.deepEqual((await readdir(path)).sort(), [
      'billing after storing the response',
      'billing before storing the response',
      'shop after storing the request',
      'shop after storing the response',
      'shop before storing the request',
      'shop before storing the response',
    ]);
  });

  test('each response reaches its own caller, across replicas and services', [...BROKERS, ...STORES], async (scene) => {
    for (const billing of [await scene.bus('billing'), await scene.bus('billing')])
      await billing.serve(scene.to, (request, tx) => scene.noteBody(request, tx).then(() => `for ${request.body}`));
    const callers = [await scene.bus('shop'), await scene.bus('shop'), await scene.bus('kiosk')];
    const bodies = Array.from({ length: 10 }, (_, index) => `p${index}`);
    const askAll = (bus) => Promise.all(bodies.map((id) => bus.request(scene.to, id, { ...patient, id })));
    for (const responses of await Promise.all(callers.map(askAll)))
      assert.deepEqual(
        responses,
        bodies.map((body) => `for ${body}`),
      );
    await assert.rejects(callers[0].request(scene.to, 'other', patient), { code: 'ID_REUSED' });
    await scene.expectByKey(bodies);
  });

  test('a response outlives restarts, and an expired request never runs', [...BROKERS, ...STORES], async (scene) => {
    await (await serve(scene)).close();
    const shop = await scene.bus('shop');
    await assert.rejects(shop.request(scene.to, 1, hasty), { code: 'NOT_READY' });
    await assert.rejects(shop.request(scene.to, 1, { id: 'late', ttlMs: 1, timeoutMs: 0 }), { code: 'NOT_READY' });
    await shop.close();
    const billing = await serve(scene);
    await scene.noted(1);
    await billing.close();
    await serve(scene);
    const restarted = await scene.bus('shop');
    const receipt = await restarted.request(scene.to, 1, patient);
    await assert.rejects(restarted.request(scene.to, 1, { ...patient, id: 'late' }), { code: 'EXPIRED' });
    await scene.expect([receipt]);
  });

  test('redundant paths give one execution, and either can carry the response', BROKERS, async (scene) => {
    const { proxy, broker } = await scene.proxied();
    const brokers = { first: broker, second: await scene.otherBroker() };
    await serve(scene, { brokers });
    const shop = await scene.bus('shop', { brokers });
    const byBoth = await shop.request(scene.to, 1, patient);
    await proxy.cut();
    const byOne = await shop.request(scene.to, 1, { ...patient, id: 'p2' });
    await proxy.restore();
    await scene.expect([byBoth, byOne]);
  });

  test('a request that crosses a bridge gets its response', BROKERS, async (scene) => {
    const far = await scene.otherBroker();
    await serve(scene, { broker: far });
    await scene.bridge({ from: { broker: scene.broker, destination: scene.to }, to: { broker: far } });
    await scene.expect([await (await scene.bus('shop')).request(scene.to, 1, patient)]);
  });

  test('a provider that is slow, or drops either half, charges once', [...BROKERS, ...STORES], async (scene) => {
    const faults = ['slow', 'drops request', 'drops response'];
    const [charges, dispatched, working, asked] = [[], new Set(), new Set(), latch()];
    const provider = {
      deadlineMs: 1000,
      async dispatch({ id }) {
        const again = dispatched.has(id);
        dispatched.add(id);
        if (id === 'drops request' && !again) return latch().passed;
        working.add(id);
        if (id === 'slow') await asked.passed;
        working.delete(id);
        charges.push(id);
        return id === 'drops response' ? latch().passed : `paid ${id}`;
      },
      query({ id }) {
        if (!working.has(id))
          return charges.includes(id) ? { state: 'processed', result: `paid ${id}` } : { state: 'never-seen' };
        asked.open();
        return { state: 'processing' };
      },
      commit: ({ id }, _, tx) => scene.note(tx, id),
    };
    for (const billing of [await scene.bus('billing'), await scene.bus('billing')])
      await billing.serve(scene.to, provider);
    const callers = [await scene.bus('shop'), await scene.bus('kiosk')];
    const askAll = (bus) => Promise.all(faults.map((id) => bus.request(scene.to, 900, { ...patient, id })));
    for (const responses of await Promise.all(callers.map(askAll)))
      assert.deepEqual(
        responses,
        faults.map((id) => `paid ${id}`),
      );
    await scene.expectByKey(faults);
    assert.deepEqual(charges.sort(), faults.sort());
  });

  test('a handler that awaits a request gets a reply, or an error at once', ['rabbitmq', ...STORES], async (scene) => {
    await serve(scene);
    const shop = await scene.bus('shop');
    const outcomes = new Map();
    await shop.subscribe(scene.name('orders'), async ({ id }) => {
      outcomes.set(
        id,
        await shop.request(scene.to, 1, { id }).then(
          () => 'reply',
          ({ code }) => code,
        ),
      );
    });
    await Promise.all(Array.from({ length: 30 }, () => shop.send(scene.name('orders'), 1)));
    await eventually(() => outcomes.size === 30);
    assert.deepEqual([...new Set(outcomes.values())], [scene.storeKind === 'sqlite' ? 'NESTED_TRANSACTION' : 'reply']);
  });

  test(
    "a tick's request is accepted, answered late, and ends in one outcome",
    ['rabbitmq', ...STORES],
    async (scene) => {
      const [billing, shop] = [await scene.bus('billing'), await scene.bus('shop')];
      const replyTo = scene.name('orders');
      await billing.serve(scene.to, { deadlineMs: 600_000, dispatch: () => ACCEPTED, query: () => assert.fail() });
      await billing.subscribe(replyTo, ({ headers, body }, tx) => scene.note(tx, `${headers.order} ${body.value}`));
      const ticks = new Set();
      await shop.subscribe(scene.name('ticks'), ({ id }, tx) => {
        if (ticks.add(id).values().next().value !== id) return;
        tx.request(scene.to, 900, { id: 'p1', replyTo, replyHeaders: { order: 'o1' } });
      });
      await shop.schedules.put({ name: 'beat', cron: '* * * * * *', destination: scene.name('ticks'), body: null });
      await eventually(async () => (await shop.requests.status('p1', scene.to)).progress?.state === 'outside');
      assert.equal(await shop.schedules.remove('beat'), true);
      await shop.flush();
      assert.equal(await billing.requests.respond(scene.to, 'p1', { ok: true, value: 'paid' }), true);
      await scene.expect(['o1 paid']);
    },
  );

  test('a request is undone with its savepoint', ['rabbitmq'], async (scene) => {
    const [billing, shop] = [await serve(scene), await scene.bus('shop')];
    const replyTo = scene.name('orders');
    const outcomes = [];
    await shop.subscribe(replyTo, ({ body }) => outcomes.push(body));
    await shop.transaction(async (tx) => {
      await tx.db.query('savepoint s');
      tx.request(scene.to, 1, { id: 'undone', replyTo });
      await tx.db.query('rollback to savepoint s');
      tx.request(scene.to, 1, { id: 'kept', replyTo });
    });
    await eventually(() => outcomes.length > 0);
    await scene.expect([outcomes[0].value]);
    for (const bus of [shop, billing]) assert.deepEqual(await bus.requests.status('undone'), { state: 'unknown' });
  });

  test('once runs once across replicas', ['nats', ...STORES], async (scene) => {
    const replicas = [await scene.bus('billing'), await scene.bus('billing')];
    const run = (_, index) =>
      replicas[index % 2].once('p1', { fingerprint: 900 }, (tx) => scene.note(tx, index).then(() => index));
    await scene.expect([...new Set(await Promise.all(Array.from({ length: 50 }, run)))]);
  });
});
