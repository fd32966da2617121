import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { startServer } from '@txwire/testing';
import { connect } from 'amqplib';
import { Redis } from 'ioredis';
import pg from 'pg';
import { eventually, latch } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { brokerAt } from '../support/wiring.ts';

/** Waits until the bus says so, and a problem of its matches the pattern if there is one. */
function becomes(bus, { ok, ready }, pattern?: RegExp) {
  return eventually(async () => {
    const health = await bus.health();
    const explained = pattern ? health.problems.some((problem) => pattern.test(problem)) : health.problems.length === 0;
    return health.ok === ok && health.ready === ready && explained;
  }, `ok ${ok}, ready ${ready}, ${pattern}`);
}

const WELL = { ok: true, ready: true };
const STUCK = { ok: false, ready: true };
const UNREADY = { ok: false, ready: false };

scenes('health', (test) => {
  test('is ready, and not ok, while the broker is away', ['nats'], async (scene) => {
    const { proxy, broker } = await scene.proxied();
    const billing = await scene.billing({ broker });
    await becomes(billing, WELL);
    await proxy.cut();
    await becomes(billing, STUCK);
    await proxy.restore();
    await becomes(billing, WELL);
  });

  test('is not ok at either end while a routed queue is gone', ['rabbitmq'], async (scene) => {
    const connection = await connect(scene.place.url);
    scene.defer(() => connection.close());
    const [channel, queue] = [await connection.createChannel(), scene.name('theirs')];
    await channel.assertQueue(queue);
    scene.broker = await brokerAt(scene.place, { routes: { [scene.to]: { queue } } });
    const [shop, billing] = [await scene.bus('shop'), await scene.billing()];
    await channel.deleteQueue(queue);
    await becomes(billing, STUCK, /subscription .* is stuck/);
    await shop.send(scene.to, 'late');
    await becomes(shop, STUCK, /unsendable/);
    await channel.assertQueue(queue);
    await shop.held.retry({ reason: 'unsendable' });
    await Promise.all([scene.noted(1), becomes(billing, WELL), becomes(shop, WELL)]);
  });

  test('is not ok while a message waits for an operator', ['nats'], async (scene) => {
    const billing = await scene.bus('billing');
    await billing.subscribe(scene.to, () => Promise.reject(new PermanentError('no')));
    await billing.send(scene.to, 1);
    await becomes(billing, STUCK, /1 held as failed/);
    await billing.held.discard({ reason: 'failed' });
    await becomes(billing, WELL);
  });

  test('is not ready while PostgreSQL answers and has no room', ['nats'], async (scene) => {
    const [shop, admin] = [await scene.bus('shop'), await scene.client('shop')];
    // As on a full disk, a table that must grow is refused, and a row that changes in place is not.
    await admin.query(`
      create function ${shop.name}.full() returns trigger language plpgsql as
        $$ begin raise disk_full using message = 'could not extend file: No space left on device'; end $$;
      create trigger "full" before insert on ${shop.name}.outbox execute function ${shop.name}.full()`);
    await assert.rejects(shop.send(scene.to, 1), { code: 'STORE_UNAVAILABLE' });
    await becomes(shop, UNREADY, /cannot commit.*No space left/);
    await admin.query(`drop trigger "full" on ${shop.name}.outbox`);
    await shop.send(scene.to, 1);
    await becomes(shop, WELL);
  });

  test('is not ready while Redis answers and has no room', ['nats+redis'], async (scene) => {
    const { url } = scene.own(await startServer('redis'));
    await scene.store('shop', url);
    const [shop, admin] = [await scene.bus('shop'), new Redis(url)];
    scene.defer(() => admin.disconnect());
    await admin.config('SET', 'maxmemory', '1');
    await assert.rejects(shop.send(scene.to, 1));
    await becomes(shop, UNREADY, /cannot commit/);
    await admin.config('SET', 'maxmemory', '0');
    await becomes(shop, WELL);
  });

  test("is not ready while the app's calls wait for each other", ['nats'], async (scene) => {
    const { url, name } = await scene.store('shop');
    const pool = new pg.Pool({ connectionString: url, max: 4 });
    scene.defer(() => pool.end());
    const shop = await scene.bus('shop', { store: postgres(pool, { schema: name, timeoutMs: 60_000 }) });
    const jam = latch();
    const calls = [1, 2, 3].map(() => shop.transaction(() => jam.passed));
    await becomes(shop, UNREADY, /No transaction has been able to begin/);
    jam.open();
    await Promise.all([...calls, becomes(shop, WELL)]);
  });
});
