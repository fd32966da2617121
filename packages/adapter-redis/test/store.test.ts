import assert from 'node:assert/strict';
import type { OpenStore, Session } from '@txwire/core/adapter';
import { Cluster, Redis } from 'ioredis';
import { Redis as Redis5 } from 'ioredis5';
import {
  begin,
  claimOf,
  held,
  holding,
  message,
  NAMESPACE,
  payloads,
  pluck,
  put,
} from '../../testing/src/conformance/store-kit.ts';
import { type Server, startServer, tcpProxy, uniqueName, until } from '../../testing/src/index.ts';
import { Connection } from '../src/connection.ts';
import { type RedisDb, type RedisSource, type RedisStoreOptions, redisStore } from '../src/index.ts';
import { ruleOf, WRITES, type WriteName } from '../src/store/commands.ts';
import { startCluster } from './support.ts';

describe('redisStore', () => {
  let server: Server;
  let app: Redis;
  const cleanups: (() => unknown)[] = [];

  async function open(source: RedisSource = server.url, options?: RedisStoreOptions) {
    const store = await redisStore(source, options).open({ onError() {} });
    cleanups.push(() => store.close());
    return { store, session: await store.session() };
  }
  const claim = async (session: Session<RedisDb>, id = 'a') =>
    (await begin(session, { claim: claimOf([id]) })).db as RedisDb;
  const recorded = async (store: OpenStore) => pluck(await store.get('ledger', NAMESPACE, ['a', 'b']), 'id');

  async function proxied() {
    const proxy = await tcpProxy(server.url);
    cleanups.push(() => proxy.close());
    return { proxy, ...(await open(proxy.url)) };
  }

  async function userWith(...rules: string[]): Promise<string> {
    const name = uniqueName('user');
    await app.call('acl', 'setuser', name, 'on', '>secret', '+@all', ...rules);
    return server.url.replace('//', `//${name}:secret@`);
  }

  before(async () => {
    server = await startServer('redis');
    app = new Redis(server.url);
  });
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
    await app.flushall();
  });
  after(async () => {
    app.disconnect();
    await server.stop();
  });

  it('counts the held rows that the first release wrote, or goes on writing', async () => {
    const { store } = await open();
    await store.write(
      holding(Array.from({ length: 1200 }, (_, n) => held(`t${n}`, { reason: 'failed', error: 'No' }))),
    );
    await app.del(await app.keys('txwire:store:held-[acers]*'));
    const counts = async () => (await store.count('held', {})).map(({ reason, rows }) => `${rows} ${reason}`).sort();
    assert.deepEqual(await counts(), ['1200 failed']);
    const { cause: _, ...row } = JSON.parse(await app.hget('txwire:store:held', 'id-t1'));
    await app.hset('txwire:store:held', 'id-t1', JSON.stringify({ ...row, reason: 'torn' }));
    await app.hdel('txwire:store:held', 'id-t2');
    assert.deepEqual(await counts(), ['1 torn', '1198 failed']);
    const [{ cause }] = await store.count('causes', { reasons: ['torn'], offset: 0, limit: 9 });
    assert.deepEqual(pluck(await store.scan('held', { reasons: ['torn'], cause, limit: 9 }), 'id'), ['id-t1']);
  });

  it('names what is wrong with its arguments, and never the password', async () => {
    assert.throws(() => redisStore('localhost'), /redis:\/\//);
    assert.throws(() => redisStore(server.url, { prefx: 'a' } as never), /"prefx" is not a known option/);
    assert.throws(() => redisStore(server.url, { prefix: '' }), /"prefix" must not be empty/);
    await assert.rejects(open(server.url.replace('//', '//nobody:hunter2@')), (error: Error) => {
      assert.match(error.message, /login/);
      return !error.cause && !error.message.includes('hunter2');
    });
  });

  it('refuses another format, at open and afterwards', async () => {
    const { store } = await open();
    await app.set('txwire:store:format', '99');
    await assert.rejects(open(), { code: 'SCHEMA_MISMATCH' });
    await assert.rejects(store.write({ enqueue: [message('a')] }), { code: 'SCHEMA_MISMATCH' });
  });

  it('stores a held row in format 1, which other releases read and write', async () => {
    const { store } = await open();
    const state = { dueAt: 5, blockedBy: 'b', stream: 's', number: 7, commitRecord: 'whole', keys: ['k'], bytes: 1 };
    const { row, parts } = held('t', { ...state, sender: 'shop', detail: '{}' }, [{ position: 1, payload: 'p' }]);
    await store.write({ held: [{ op: 'put', row, expect: null }], parts });
    assert.deepEqual(JSON.parse(String(await app.hget('txwire:store:held', 'id-t'))), {
      ...{ id: 'id-t', scope: NAMESPACE, transaction: 't', destination: 'billing', sender: 'shop', createdAt: '1' },
      ...{ version: 'v1', reason: 'waiting', dueAt: '5', leased: false, blockedBy: 'b', keys: '["k"]', stream: 's' },
      ...{ number: '7', seal: 'whole', parts: '1', bytes: '1', detail: '{}' },
      // The first release ignores this.
      cause: 'b87fbceae7ad7f93',
    });
    const members = (index: string) => app.zrange(`txwire:store:held-${index}:${NAMESPACE}`, '0', '-1');
    const indexed = await Promise.all(['order', 'due', 'blocked', 'numbers'].map(members));
    assert.deepEqual(indexed.flat(), ['id-t', 'id-t', 'b\0id-t', ['s', 7, 'id-t'].join('\0')]);
    assert.deepEqual(await app.hgetall('txwire:store:parts:id-t'), { 1: 'p' });
  });

  it('refuses to join a MULTI', async () => {
    await assert.rejects((await open()).store.join(app.multi()), { code: 'UNSUPPORTED' });
  });

  it("queues writes until the commit, and reads at once, under the client's keyPrefix", async () => {
    for (const Client of [Redis, Redis5 as unknown as typeof Redis]) {
      const keyPrefix = `${uniqueName('app')}:`;
      const { session } = await open(new Client(server.url, { keyPrefix, lazyConnect: true }));
      await app.set(`${keyPrefix}was`, 'text');
      const db = await claim(session);
      const bytes = Buffer.from([0, 255, 128]);
      db.set('bytes', bytes, 'PX', 60_000);
      bytes.fill(1);
      db.del('was', 'never');
      db.hset('was', { cents: 2n ** 60n, owner: 'é' });
      db.sadd('set', ['a', 'b']);
      assert.deepEqual(await db.mget('was', 'bytes'), ['text', null]);
      await assert.rejects(db.hget('was', 'cents'), { code: 'INVALID_OPTION', message: /WRONGTYPE/ });
      await session.commit({});
      const next = await claim(session, 'b');
      assert.deepEqual(await next.hgetall('was'), { cents: `${2n ** 60n}`, owner: 'é' });
      assert.deepEqual(await next.getBuffer('bytes'), Buffer.from([0, 255, 128]));
      assert.equal(await app.scard(`${keyPrefix}set`), 2);
      await assert.rejects(db.get('bytes'), { code: 'TRANSACTION_CLOSED' });
    }
  });

  it('agrees with the server on the arguments of every write', async () => {
    for (const name of Object.keys(WRITES) as WriteName[]) {
      const [[, arity]] = (await app.call('command', 'info', name)) as [[string, number]];
      const { least, exact } = ruleOf(name);
      assert.ok(exact ? arity === least + 2 : arity < 0 && least + 2 >= -arity, name);
    }
  });

  it('refuses a bad command when it is queued', async () => {
    const db = await claim((await open()).session);
    assert.throws(() => db.set('k', undefined as never), /not undefined/);
    assert.throws(() => db.incrby('k', Number.NaN), /not NaN/);
    assert.throws(() => db.hincrby('k', 'field'), /takes 2 arguments/);
    assert.throws(() => db.incr('k', 5), /takes 0 arguments/);
    assert.throws(() => db.hset('k', 'a', 1, 'b'), /a value for every field/);
    assert.throws(() => db.rpush('k', Array(8000).fill(1)), /to 7000/);
    assert.throws(() => db.del('txwire:store:ledger'), /belong to the store/);
  });

  it('rejects a commit whose first command fails, and calls it torn if a later one does', async () => {
    const { store, session } = await open();
    await app.set('text', 'no number');
    (await claim(session)).incr('text');
    await assert.rejects(session.commit({}), { code: 'COMMIT_REJECTED', message: /INCR on "text"/ });
    const db = await claim(session, 'b');
    for (const key of ['before', 'text', 'after']) db.incr(key);
    await assert.rejects(session.commit({ enqueue: [message('b')] }), { code: 'COMMIT_TORN', message: /2 of 3/ });
    assert.deepEqual(await app.mget('before', 'after'), ['1', null]);
    assert.deepEqual([await recorded(store), await payloads(store)], [['b'], []]);
    assert.equal(JSON.parse(String(await app.lindex('txwire:store:torn', 0))).id, 'b');
  });

  it("checks the Redis user's rights before it writes", async () => {
    await assert.rejects(open(await userWith('~*', '-unlink')), /may not run UNLINK/);
    const { session } = await open(await userWith('~txwire:*', '~mine'));
    const db = await claim(session);
    for (const key of ['mine', 'theirs']) db.incr(key);
    await assert.rejects(session.commit({}), { code: 'COMMIT_REJECTED', message: /"theirs"/ });
    assert.equal(await app.get('mine'), null);
  });

  it('writes nothing while Redis is full, and frees the claim', async () => {
    const { store, session } = await open();
    (await claim(session)).incr('count');
    await app.config('SET', 'maxmemory', '1');
    await assert
      .rejects(session.commit({}), { code: 'STORE_UNAVAILABLE', message: /OOM/ })
      .finally(() => app.config('SET', 'maxmemory', '0'));
    await claim(session);
    assert.deepEqual([await app.get('count'), await recorded(store)], [null, []]);
  });

  it('gives the same answer, and has one effect, when every script runs twice', async () => {
    const { run } = Connection.prototype;
    cleanups.push(() => Object.assign(Connection.prototype, { run }));
    Connection.prototype.run = async function <T>(this: Connection, work: (client: never) => Promise<T>) {
      const [first, second] = await Promise.all([run.call(this, work as never), run.call(this, work as never)]);
      assert.deepEqual(second, first);
      return second as T;
    };
    const { store, session } = await open();
    await claim(session);
    await session.rollback();
    (await claim(session)).incr('count');
    await session.commit({ enqueue: [message('a')], records: [put('a', { expect: null, size: 3 })] });
    await store.write(holding([held('t')]));
    assert.deepEqual([await app.get('count'), await payloads(store)], ['1', ['a']]);
  });

  it('learns the outcome of a commit whose answer was lost', async () => {
    const { proxy, store, session } = await proxied();
    (await claim(session)).incr('count');
    proxy.stall('replies');
    const committed = session.commit({ enqueue: [message('a')] });
    await until(() => app.get('count'));
    proxy.cut();
    proxy.restore();
    await committed;
    assert.deepEqual([await app.get('count'), await payloads(store)], ['1', ['a']]);
  });

  it('tells an unknown outcome from an outage, and frees stranded claims when it is over', async () => {
    const { proxy, store, session } = await proxied();
    (await claim(session)).incr('count');
    proxy.stall('requests');
    const unknown = assert.rejects(session.commit({}), { code: 'COMMIT_UNKNOWN' });
    await new Promise(setImmediate);
    proxy.cut();
    await unknown;
    await assert.rejects(store.write({}), { code: 'STORE_UNAVAILABLE' });
    proxy.restore();
    const rival = (await open()).session;
    await until(async () => (await rival.begin({ claim: claimOf(['a']) })) !== 'busy');
    assert.equal(await app.get('count'), null);
  });

  it('renews a claim while its transaction is open and in use, and lets a silent process lose it in seconds', async () => {
    const { proxy, store: cutOff, session: lost } = await proxied();
    const { store, session: rival } = await open();
    const [unbounded, reading, writing] = [await store.session(), await store.session(), await store.session()];
    await begin(unbounded, { claim: claimOf(['unbounded']) });
    await begin(reading, { claim: claimOf(['reading']), idleMs: 2000 });
    const db = (await begin(writing, { claim: claimOf(['writing']), idleMs: 2000 })).db as RedisDb;
    await begin(lost, { claim: claimOf(['a']), idleMs: 600_000 });
    await begin(await cutOff.session(), { claim: claimOf(['b']) });
    proxy.cut();

    // The claims that must last are older than those that must lapse.
    await until(async () => {
      await reading.get('ledger', NAMESPACE, ['']);
      db.set('key', 'value');
      return (await rival.begin({ claim: claimOf(['a', 'b']) })) !== 'busy';
    });
    await rival.commit({});
    for (const id of ['unbounded', 'reading', 'writing'])
      assert.equal(await rival.begin({ claim: claimOf([id]) }), 'busy');
    for (const session of [unbounded, reading, writing]) await session.commit({});
    assert.deepEqual(await app.keys('txwire:store:claim:*'), []);
  });

  it('commits under a lapsed claim, unless another worker has had it since', async () => {
    const { store, session: slow } = await open();
    const [ousted, heir] = [await store.session(), await store.session()];
    await begin(slow, { claim: claimOf(['a']), idleMs: 20 });
    await begin(ousted, { claim: claimOf(['b']), idleMs: 20 });
    await until(async () => (await heir.begin({ claim: claimOf(['b']) })) !== 'busy');
    await heir.rollback();
    await slow.commit({});
    await assert.rejects(ousted.commit({}), { code: 'STORE_UNAVAILABLE' });
    assert.deepEqual(await recorded(store), ['a']);
  });

  it('goes on after the script cache is flushed', async () => {
    const { store } = await open();
    await store.write({ enqueue: [message('a')] });
    await app.script('FLUSH');
    await store.write({ enqueue: [message('b')] });
    assert.deepEqual(await payloads(store), ['a', 'b']);
  });

  it('works in one slot of a cluster, and refuses keys outside it', async () => {
    const { seeds, stop } = await startCluster();
    const cluster = new Cluster(seeds);
    cleanups.push(stop, () => cluster.disconnect());
    assert.throws(() => redisStore(cluster), /needs a hash tag/);
    // One tag for each of the two nodes.
    for (const tag of ['{a}', '{b}']) {
      const { store, session } = await open(cluster, { prefix: `${tag}:txwire:` });
      const db = await claim(session);
      assert.throws(() => db.incr('count'), /needs the hash tag/);
      db.incr(`${tag}:count`);
      await session.commit({ enqueue: [message('a')] });
      assert.deepEqual([await cluster.get(`${tag}:count`), await payloads(store)], ['1', ['a']]);
      assert.equal(await (await claim(session, 'b')).get(`${tag}:count`), '1');
    }
  });
});
