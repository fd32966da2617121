import assert from 'node:assert/strict';
import { txwire } from '@txwire/core';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { held, holding, NAMESPACE } from '../../testing/src/conformance/store-kit.ts';
import { type RedisSource, type RedisStoreOptions, redis, redisStore } from '../src/index.ts';
import { startSentinel } from './sentinel.ts';
import { afterTest, bareClient, cleanUp, open, privateServer, proxyTo } from './support.ts';

describe('redisStore under pressure', () => {
  afterEach(cleanUp);

  async function startBus(source: RedisSource, brokerUrl: string, store: RedisStoreOptions = {}, options = {}) {
    const bus = await txwire({ name: 'shop', store: redisStore(source, store), broker: redis(brokerUrl), ...options });
    bus.on('error', () => {});
    afterTest(() => bus.close({ timeoutMs: 200 }));
    return bus;
  }

  it('refuses a commit whole when it is full, and recovers by draining the outbox and pruning', async () => {
    const [{ url }, broker] = [await privateServer(), await proxyTo((await sharedServer('redis')).url)];
    const [admin, name] = [bareClient(url), uniqueName('full')];
    const used = async () => Number((await admin.info('memory')).match(/used_memory:(\d+)/)?.[1]);
    const bus = await startBus(url, broker.url, {}, { retention: { sentMs: 1000 } });
    const order = (i: number) =>
      bus.transaction((tx) => {
        tx.db.incr('first');
        tx.db.incr('second');
        tx.send(name, { i, padding: 'x'.repeat(200_000) });
      });
    broker.cut();
    const empty = await used();
    for (let i = 0; i < 60; i++) await order(i);
    await admin.config('SET', 'maxmemory', empty + 6e6);
    await assert.rejects(order(-1), { code: 'STORE_UNAVAILABLE', message: /OOM/ });
    assert.deepEqual(await admin.mget('first', 'second'), ['60', '60']);

    broker.restore();
    await until(() =>
      order(60).then(
        () => true,
        () => false,
      ),
    );
    assert.deepEqual(await admin.mget('first', 'second'), ['61', '61']);
    const listener = await open(redis(broker.url)).listen(name);
    await until(() => new Set(listener.bodies().map(({ i }) => i)).size === 61);
  });

  it('prunes, leases and deletes, but holds nothing new, when it is full', async () => {
    const { url } = await privateServer();
    const store = await redisStore(url).open({ onError() {} });
    afterTest(() => store.close());
    const withPart = (name: string) => held(name, { dueAt: 1 }, [{ position: 1, payload: 'p' }]);
    const [old, namespace] = [withPart('old'), NAMESPACE];
    await store.write(holding([old]));
    await bareClient(url).config('SET', 'maxmemory', '1');
    await assert.rejects(store.write(holding([withPart('new')])), { code: 'STORE_UNAVAILABLE', message: /OOM/ });
    assert.deepEqual(await store.scan('held', { namespace, dueBy: 1, limit: 9 }), [old.row]);
    await store.write({ held: [{ op: 'put', row: { ...old.row, leased: true, version: 'v2' }, expect: 'v1' }] });
    await store.write({
      forget: [{ namespace, id: 'old' }],
      ranges: [{ namespace, stream: 's', from: 1, to: 1, kind: 'taken' }],
      held: [{ op: 'delete', namespace, transaction: 'old', expect: 'v2' }],
    });
    assert.deepEqual(await store.count('held', {}), []);
  });

  it('fails 200 queued transactions within its timeout when the server is silent', async () => {
    const { url } = await sharedServer('redis');
    const proxy = await proxyTo(url);
    const bus = await startBus(proxy.url, url, { prefix: `${uniqueName('silent')}:`, timeoutMs: 2000 });
    proxy.stall();
    const startedAt = performance.now();
    const calls = Array.from({ length: 200 }, () => bus.transaction((tx) => tx.db.incr(uniqueName('count'))));
    await Promise.all(calls.map((call) => assert.rejects(call, { code: /^(STORE_UNAVAILABLE|COMMIT_UNKNOWN)$/ })));
    const tookMs = performance.now() - startedAt;
    assert.ok(tookMs < 2800, `took ${tookMs} ms`);
  });

  it('does not take its own blocked event loop for a silent server', async () => {
    const { url } = await sharedServer('redis');
    const store = await redisStore(url, { prefix: `${uniqueName('busy')}:`, timeoutMs: 400 }).open({ onError() {} });
    afterTest(() => store.close());
    await new Promise(setImmediate);
    const reading = store.get('ledger', NAMESPACE, ['a']);
    await new Promise(process.nextTick)
      .then(() => new Promise(process.nextTick))
      .then(() => new Promise(process.nextTick));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
    assert.deepEqual(await reading, []);
  });

  it('connects past sentinels that are down, and follows a failover', async () => {
    const { client, newPrimary, failOver } = await startSentinel();
    const bus = await startBus(client, (await sharedServer('redis')).url, { timeoutMs: 3000 });
    await bus.transaction((tx) => tx.db.set('before', 1));
    await until(() => newPrimary.get('before'));
    await failOver();
    await until(() =>
      bus
        .transaction((tx) => tx.db.set('after', 2))
        .then(
          () => true,
          () => false,
        ),
    );
    assert.equal(await newPrimary.get('after'), '2');
  });
});
