import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { DAY, range, SECOND, scenario, sorted } from './support/world.ts';

const replyTo = 'orders';

const charge = ({ body }, tx) => {
  if (body < 0) throw new PermanentError('Declined');
  tx.db.append('effects', body);
  return { receipt: body };
};

async function startBilling(world, server = charge) {
  const billing = await world.bus('billing');
  await billing.serve('charge', server);
  return billing;
}

async function startShop(world, options = {}) {
  const shop = await world.bus('shop', options);
  await shop.subscribe(replyTo, ({ type, key, headers, body, transaction }, tx) =>
    tx.db.append('outcomes', { type, key, headers, body, count: transaction.count }),
  );
  return shop;
}

const outcomes = (world, count) => world.settle(count, 'outcomes', 'shop');
const bodies = async (world, count) =>
  (await outcomes(world, count)).map(({ body }) => body).toSorted((a, b) => a.id.localeCompare(b.id));

describe('tx.request', () => {
  scenario('commits with the transaction, and its outcome comes as a message', async (world) => {
    const seen = [];
    await startBilling(world, (request, tx) => seen.push(request.headers) && charge(request, tx));
    const shop = await startShop(world);
    const options = { replyTo, key: 'o1', replyHeaders: { saga: 'o1' } };
    await assert.rejects(
      shop.transaction((tx) => {
        tx.request('charge', 1, { id: 'p0', ...options });
        throw new Error('undone');
      }),
      /undone/,
    );
    await shop.transaction((tx) => tx.request('charge', 900, { id: 'p1', ...options }));
    const body = { destination: 'charge', id: 'p1', ok: true, value: { receipt: 900 } };
    assert.deepEqual(await outcomes(world, 1), [
      { type: 'txwire.outcome', key: 'o1', headers: { saga: 'o1' }, body, count: 1 },
    ]);
    assert.deepEqual([world.effects(), seen, world.logged], [[900], [{}], []]);
  });

  scenario('one transaction makes several, and each ends by itself', async (world) => {
    await startBilling(world);
    const shop = await startShop(world);
    await shop.transaction((tx) => {
      tx.request('charge', 1, { id: 'a', replyTo });
      tx.request('charge', -1, { id: 'b', replyTo });
    });
    assert.deepEqual(await bodies(world, 2), [
      { destination: 'charge', id: 'a', ok: true, value: { receipt: 1 } },
      { destination: 'charge', id: 'b', ok: false, error: { code: 'PERMANENT', message: 'Declined' } },
    ]);
    assert.ok(world.effects('outcomes', 'shop').every(({ count }) => count === 1));
  });

  scenario('those of one key run in order, also within a transaction', async (world) => {
    await startBilling(world, (request, tx) => world.pass(50 - request.body).then(() => charge(request, tx)));
    const shop = await startShop(world);
    world.broker.reorder(0.5);
    for (const from of [0, 10])
      await shop.transaction((tx) => range(10, from).map((n) => tx.request('charge', n, { key: 'k', replyTo })));
    assert.deepEqual([await world.settle(20), (await outcomes(world, 20)).length], [range(20), 20]);
  });

  scenario('calls with one id run once, and each has its outcome', async (world) => {
    await startBilling(world);
    const shop = await startShop(world);
    const ask = (cents) => shop.transaction((tx) => tx.request('charge', cents, { id: 'p1', replyTo }));
    await Promise.all([ask(1), ask(1), shop.request('charge', 1, { id: 'p1' })]);
    await outcomes(world, 2);
    await ask(2);
    const found = (await outcomes(world, 3)).map(({ body }) => body.value?.receipt ?? body.error.code);
    assert.deepEqual([found, world.effects()], [[1, 1, 'ID_REUSED'], [1]]);
  });

  scenario('text, bytes and nothing are responses too', async (world) => {
    await startBilling(world, ({ body }) => ['é', Buffer.of(0, 255), undefined][body]);
    const shop = await startShop(world);
    await shop.transaction((tx) => range(3).map((n) => tx.request('charge', n, { id: `${n}`, replyTo })));
    assert.deepEqual(
      (await bodies(world, 3)).map(({ destination: _, id: __, ...rest }) => rest),
      [{ ok: true, value: 'é' }, { ok: true, value: 'AP8=', encoding: 'base64' }, { ok: true }],
    );
  });

  scenario('another process sends the outcome, however long after', async (world) => {
    const retention = { idsMs: 60 * SECOND };
    const script = await world.bus('shop', { relay: false, retention });
    await script.transaction((tx) => tx.request('charge', 1, { id: 'p1', replyTo, ttlMs: DAY }));
    await script.close();
    await startShop(world, { retention });
    await world.pass(DAY / 100);
    await startBilling(world);
    assert.equal((await outcomes(world, 1)).length, 1);
  });

  scenario('each outcome comes once, wherever in its work the caller dies', async (world) => {
    await startBilling(world);
    const ids = [];
    for (let step = 1, died = true; died; step++) {
      const shop = await startShop(world);
      await shop.transaction((tx) => tx.request('charge', step, { id: `${step}`, replyTo }));
      ids.push(step);
      const process = world.processOf(shop);
      const done = () => world.effects('outcomes', 'shop').length >= step;
      let calls = 0;
      process.onCall = () => void (++calls === step && process.kill());
      await world.until(() => process.dead || done());
      process.onCall = () => undefined;
      died = process.dead;
      const spare = await startShop(world);
      await world.until(done);
      await Promise.all([spare.close(), died || shop.close()]);
    }
    await startShop(world);
    assert.ok(ids.length > 10);
    assert.deepEqual(sorted((await bodies(world, ids.length)).map(({ value }) => value.receipt)), ids);
    assert.deepEqual(world.effects(), ids);
  });

  scenario('bad options are refused at once, and nothing is sent', async (world) => {
    await startBilling(world);
    const shop = await startShop(world);
    await shop.transaction((tx) => {
      assert.throws(() => tx.request('charge', 1, {}), /"replyTo"/);
      assert.throws(() => tx.request('charge', 1, { replyTo: 'a b' }), { code: 'INVALID_NAME' });
      assert.throws(() => tx.request('charge', 1, { replyTo, replyHeaders: { 'a b': '' } }), /header name "a b"/);
      assert.throws(() => tx.request('charge', 1, { replyTo, replyHeaders: { a: 1 } }), /"replyHeaders"/);
      assert.throws(() => tx.request('charge', 1, { replyTo, delayMs: 1 }), /"delayMs" is not a known option/);
    });
    assert.deepEqual([await outcomes(world, 0), world.effects()], [[], []]);
  });
});
