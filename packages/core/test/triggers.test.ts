import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { loadCel } from '../src/features/triggers/cel.ts';
import { range, record, SECOND, scenario, sorted } from './support/world.ts';

const trigger = (rules, more = {}) => ({ name: 'rules', destination: 'billing', rules, ...more });
const run = (module) => ({ module });
const modules = { a: record('a'), b: record('b'), c: record('c') };

async function start(world, rules, { app = true, service = {}, ...more } = {}) {
  const billing = await world.bus('billing');
  await billing.triggers.put(trigger(rules, more));
  await billing.triggers.start({ modules, ...service });
  if (app) await billing.subscribe('billing', app === true ? record() : app, { maxAttempts: 1 });
  const shop = await world.bus('shop');
  const send = async (bodies, options) => {
    for (const body of bodies) await shop.send('billing', body, options);
  };
  return { billing, shop, send };
}

describe('triggers', () => {
  // Virtual time does not wait for a module to load.
  before(loadCel);

  scenario('peek, stop and consume decide who else gets a message', async (world) => {
    const { billing, send } = await start(world, [
      { when: 'body == 1', run: run('a'), consume: true },
      { when: 'body == 2', run: run('a'), stop: true },
      { run: run('b') },
    ]);
    await billing.triggers.put(trigger([{ run: run('c') }], { name: 'second' }));
    await send([1, 2, 3], { key: 'k' });
    assert.deepEqual(await world.settle(2), [2, 3]);
    assert.deepEqual(
      ['a', 'b', 'c'].map((list) => world.effects(list)),
      [[1, 2], [3], [2, 3]],
    );
    assert.deepEqual(await billing.held.list(), []);
  });

  scenario('a replica that repeats a put gives way at once, as the first did', async (world) => {
    const replicas = [await world.bus('billing'), await world.bus('billing')];
    for (const billing of replicas) await billing.subscribe('billing', record());
    const shop = await world.bus('shop');
    for (const billing of replicas) await billing.triggers.put(trigger([{ run: run('a') }]));
    await replicas[0].triggers.start({ modules });
    for (const body of range(4)) await shop.send('billing', body);
    await world.settle(4);
    assert.deepEqual(sorted(world.effects('a')), range(4));
  });

  scenario('a replica that repeats a disable reads the broker again at once', async (world) => {
    const timing = { pollMs: 60 * SECOND, leaseMs: 120 * SECOND };
    const [first, second] = [await world.bus('billing'), await world.bus('billing', { timing })];
    await first.triggers.put(trigger([{ run: run('a') }]));
    await second.subscribe('billing', record());
    await first.triggers.disable('rules');
    await world.pass(5 * SECOND);
    await second.triggers.disable('rules');
    await (await world.bus('shop')).send('billing', 1);
    await world.until(() => world.effects().length === 1, SECOND);
  });

  scenario('the rest of a transaction reaches the application whole, with its ids', async (world) => {
    const seen = [];
    const rules = [{ run: run('see') }, { when: 'transaction.position == 2', consume: true }];
    const see = ({ id, sender, transaction }) => seen.push([id, sender, transaction.id]);
    const { billing, shop } = await start(world, rules, { app: false, service: { modules: { see } } });
    await billing.subscribeTransactions('billing', (messages, tx) =>
      tx.db.append(
        'effects',
        messages.map(({ id, sender, transaction }) => [id, sender, transaction.id]),
      ),
    );
    await assert.rejects(shop.transaction((tx) => tx.send('billing', 0).then(() => assert.fail())));
    await shop.transaction((tx) => range(3).map((body) => tx.send('billing', body)));
    assert.deepEqual(await world.settle(1), [[seen[0], seen[2]]]);
    assert.equal(seen.length, 3);
  });

  scenario('a transaction too large for memory is passed on in order', async (world) => {
    const { shop } = await start(world, [{ when: 'body % 2 == 0', consume: true }]);
    await shop.transaction((tx) => range(5000).map((body) => tx.send('billing', body)));
    assert.deepEqual(
      await world.settle(2500),
      range(2500).map((half) => 2 * half + 1),
    );
  });

  for (const fate of ['consumed', 'discarded']) {
    scenario(`key order survives when the middle of a chain is ${fate}`, async (world) => {
      let broken = true;
      const app = ({ body }, tx) => (broken && body === 1 ? assert.fail() : tx.db.append('effects', body));
      const middle = () => fate === 'discarded' && Promise.reject(new PermanentError('no'));
      const rules = [{ when: 'body == 2', run: run('middle'), consume: true }];
      const { billing, send } = await start(world, rules, { app, service: { modules: { middle } } });
      await send([1, 2], { key: 'k' });
      await world.held(billing, 'failed', fate === 'discarded' ? 2 : 1);
      // Long enough for the records of finished keys to be swept.
      await world.pass(700 * SECOND);
      await send([3], { key: 'k' });
      await send([4], { key: 'other' });
      for (const { id, error } of await billing.held.list({ reason: 'failed' }))
        if (error.includes('trigger')) await billing.held.discard(id);
      assert.deepEqual(await world.settle(1), [4]);
      broken = false;
      await billing.held.retry({ reason: 'failed' });
      assert.deepEqual(await world.settle(3), [4, 1, 3]);
    });
  }

  scenario('what is passed on stays held until the application subscribes', async (world) => {
    const { billing, send } = await start(world, [{ run: run('a') }], { app: false });
    await send(range(20), { key: 'k' });
    await world.held(billing, 'waiting', 20);
    await billing.triggers.remove('rules');
    await send([20], { key: 'k' });
    await (await world.bus('billing')).subscribe('billing', record());
    assert.deepEqual(await world.settle(21), range(21));
    assert.deepEqual(world.effects('a'), range(20));
  });

  scenario('send and forward carry the bytes as they came', async (world) => {
    const [copies, rest] = [await world.plainConsumer('copies'), await world.plainConsumer('rest')];
    const rules = [{ when: 'type == "secret"', consume: true }, { run: { send: 'copies' } }];
    const { billing, send } = await start(world, rules, { app: false, forward: 'rest' });
    const body = Buffer.from('{ "cents": 1.50 }');
    await send(['hidden'], { type: 'secret' });
    await world.publish('billing', { id: 'm1', body, headers: { region: 'eu', 'odd name': 'x' } });
    await world.until(() => copies.length + rest.length === 2);
    for (const [message] of [copies, rest]) assert.deepEqual([message.body, message.headers.region], [body, 'eu']);
    assert.equal(rest[0].id, 'm1');
    assert.deepEqual(await billing.held.list(), []);
  });

  scenario('a failed action undoes the firing, is retried, and is held with its rule', async (world) => {
    let calls = 0;
    const flaky = () => ++calls <= 3 && assert.fail('no ink');
    const rules = [{ run: run('a') }, { name: 'print', run: run('flaky') }];
    const { billing, send } = await start(world, rules, {
      service: { modules: { ...modules, flaky }, maxAttempts: 3 },
    });
    await send([1]);
    const [{ id, error }] = await world.held(billing, 'failed');
    assert.equal(error, 'In trigger "rules", rule "print": no ink');
    assert.deepEqual([world.effects('a'), world.effects()], [[], []]);
    await billing.held.retry(id);
    assert.deepEqual([await world.settle(1), world.effects('a')], [[1], [1]]);
  });

  scenario('a missing field is false and counted; a wrong type is also reported, once', async (world) => {
    const { billing, send } = await start(world, [{ when: 'body.order.cents > 5', run: run('a') }]);
    const order = (cents) => ({ order: { cents } });
    await send([{}, 'text', order(null), order('9'), order('9'), order(1), order(9)]);
    assert.equal((await world.settle(7)).length, 7);
    assert.deepEqual(world.effects('a'), [order(9)]);
    assert.equal((await billing.stats()).process.billing.missingFields, 5);
    assert.equal(world.logged.filter((line) => line.includes('rule 1')).length, 1);
  });

  scenario('other processes follow changes, and each message is handled once through them', async (world) => {
    const shop = await world.bus('shop');
    const [app, service, admin] = [await world.bus('billing'), await world.bus('billing'), await world.bus('billing')];
    await app.subscribe('billing', record());
    await service.triggers.start({ modules });
    const steps = [
      () => admin.triggers.put(trigger([{ run: run('a') }])),
      () => admin.triggers.disable('rules'),
      () => admin.triggers.put(trigger([{ run: run('b') }], { mode: 'serial' })),
      () => admin.triggers.enable('rules'),
      () => admin.triggers.put(trigger([{ run: run('c') }])),
      () => admin.triggers.remove('rules'),
    ];
    for (const [index, step] of steps.entries()) {
      await step();
      await world.pass(5 * SECOND);
      await shop.send('billing', index, { key: 'k' });
      await world.pass(SECOND);
    }
    assert.deepEqual(await world.settle(6), range(6));
    assert.deepEqual(
      ['a', 'b', 'c'].map((list) => world.effects(list)),
      [[0], [3], [4]],
    );
  });

  for (const actionMs of [0, 3 * SECOND]) {
    scenario(`key order holds while triggers come and go, with actions of ${actionMs} ms`, async (world) => {
      const [shop, app, service] = [await world.bus('shop'), await world.bus('billing'), await world.bus('billing')];
      await app.subscribe('billing', record());
      await service.triggers.start({ modules: { ...modules, wait: () => world.pass(actionMs) } });
      for (const body of range(160)) {
        if (body % 80 === 10) await service.triggers.put(trigger([{ run: run('a') }, { run: run('wait') }]));
        if (body % 80 === 50) await service.triggers.remove('rules');
        await shop.send('billing', body, { key: 'k' });
        await world.pass(150);
      }
      assert.deepEqual(await world.settle(160), range(160));
      assert.ok(world.effects('a').length > 0);
    });
  }

  scenario('a failed message still blocks its key, and no other, after the last trigger goes', async (world) => {
    let broken = true;
    const app = ({ body }, tx) => (broken && body === 1 ? assert.fail() : tx.db.append('effects', body));
    const { billing, send } = await start(world, [{ run: run('a') }], { app });
    await send([1], { key: 'k' });
    await world.held(billing, 'failed');
    await billing.triggers.remove('rules');
    await send([2], { key: 'k' });
    await send([3], { key: 'other' });
    assert.deepEqual(await world.settle(1), [3]);
    broken = false;
    await billing.held.retry({ reason: 'failed' });
    await send([4], { key: 'k' });
    assert.deepEqual([await world.settle(4), world.effects('a')], [[3, 1, 2, 4], [1]]);
  });

  scenario('serial mode keeps order across replicas, a retry and a death', async (world) => {
    const [shop, first, second] = [await world.bus('shop'), await world.bus('billing'), await world.bus('billing')];
    await first.triggers.put(trigger([{ run: run('slow'), consume: true }], { mode: 'serial' }));
    for (const bus of [first, second]) {
      const slow = async ({ body, attempt }, tx) => {
        await world.pass(20 - (body % 20));
        if (body === 3 && attempt === 1) assert.fail();
        if (body === 15 && bus === first) world.kill(first);
        else tx.db.append('effects', body);
      };
      await bus.triggers.start({ modules: { slow } });
    }
    for (const body of range(30)) await shop.send('billing', body);
    assert.deepEqual(await world.settle(30), range(30));
    assert.ok(world.processOf(first).dead);
  });

  scenario('concurrent mode runs up to its limit', async (world) => {
    let [running, most] = [0, 0];
    const slow = async () => {
      most = Math.max(most, ++running);
      await world.pass(100);
      running--;
    };
    const { send } = await start(world, [{ run: run('slow') }], { concurrency: 3, service: { modules: { slow } } });
    await send(range(20));
    assert.deepEqual(sorted(await world.settle(20)), range(20));
    assert.equal(most, 3);
  });

  scenario('a rule can only name what the service was started with', async (world) => {
    const [billing, admin, shop] = [await world.bus('billing'), await world.bus('billing'), await world.bus('shop')];
    const service = await billing.triggers.start({ modules });
    const unknown = { code: 'INVALID_TRIGGER', message: /rule 1: "run" names the (module|program)/ };
    await assert.rejects(billing.triggers.put(trigger([{ run: run('constructor') }])), unknown);
    await admin.triggers.put(trigger([{ run: { program: 'echo' } }]));
    await shop.send('billing', 1);
    assert.match((await world.held(billing, 'failed'))[0].error, /program "echo", which the trigger service was not/);
    await service.close();
    await assert.rejects(billing.triggers.start({ modules }), unknown);
    await billing.triggers.start({ modules, destinations: ['other'] });
    await assert.rejects(billing.triggers.start({ module: {} }), /"module" is not a known option/);
    await assert.rejects(billing.triggers.disable('rule'), /there is no trigger "rule"/);
  });

  scenario('a request passes through triggers to its server', async (world) => {
    const { billing, shop } = await start(world, [{ run: run('a') }], { app: false });
    await billing.serve('billing', ({ body }) => body + 1);
    assert.equal(await shop.request('billing', 1), 2);
    assert.deepEqual(world.effects('a'), [1]);
  });
});
