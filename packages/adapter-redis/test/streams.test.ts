import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { Redis } from 'ioredis';
import { Redis as Redis5 } from 'ioredis5';
import { type RedisBrokerOptions, redis } from '../src/index.ts';
import { commonCases } from './common-cases.ts';
import { afterMore, bareClient, message, open, privateServer } from './support.ts';

describe('redis', () => {
  let url: string;
  let bare: Redis;
  let name: string;
  const start = (options: RedisBrokerOptions = {}) => open(redis(url, { claimAfterMs: 600, ...options }));
  const readAs = async (group: string, count = 100) => {
    const reply = await bare.xreadgroup('GROUP', group, 'plain', 'COUNT', count, 'STREAMS', name, '>');
    return (reply as [string, [string, string[]][]][])[0][1];
  };

  beforeEach(async () => {
    ({ url } = await sharedServer('redis'));
    bare = bareClient(url);
    name = uniqueName('stream');
  });

  commonCases(redis);

  it('drains a server that is too full to take messages', async () => {
    const { url } = await privateServer();
    const [admin, bus] = [bareClient(url), open(redis(url))];
    await (await bus.listen('a')).consumer.close();
    await bus.send('a', 1, 2);
    await admin.config('SET', 'maxmemory', '1');
    assert.equal((await bus.link.publish('a', [message(3)]))[0].outcome, 'unknown');
    assert.deepEqual(await (await bus.listen('a')).received(2), [1, 2]);
    await bus.drained('a');
  });

  describe('beside plain clients', () => {
    it('writes an entry that XREADGROUP reads as it is', async () => {
      const native = { fields: { region: 'eu' } };
      await start().link.publish(name, [message({ a: 1 }, { id: 'm1', type: 'paid', headers: { h: 'é' }, native })]);
      await bare.xgroup('CREATE', name, 'old', '0');
      const [[, fields]] = await readAs('old');
      const own = ['txwire-id', 'm1', 'type', 'paid', 'content-type', 'application/json'];
      assert.deepEqual(fields, ['body', '{"a":1}', ...own, 'h', 'é', 'region', 'eu']);
    });

    it('keeps headers whose names are those of its own fields', async () => {
      const headers = JSON.parse('{"body":"b","type":"t","content-type":"c","txwire-id":"i","__proto__":"p"}');
      const bus = start();
      await bus.link.publish(name, [message(1, { id: 'm1', headers })]);
      const listener = await bus.listen(name);
      assert.deepEqual(await listener.received(1), [1]);
      const got = listener.deliveries[0].message;
      assert.deepEqual(
        [got.id, got.type, got.contentType, got.headers],
        ['m1', undefined, 'application/json', headers],
      );
    });

    it('refuses native fields that it cannot carry', () => {
      const { link } = start();
      for (const native of [
        { maxlen: 5 },
        { fields: { body: 'x' } },
        { fields: { a: 1 } },
        { fields: { 'txw-x': '' } },
      ]) {
        assert.throws(() => link.check(name, { headers: {}, native }), { code: 'INVALID_MESSAGE' });
      }
    });

    it('reads an entry without a body as JSON, and takes no `id` field for a message id', async () => {
      await bare.xadd(name, '*', 'id', '7', 'type', 'paid');
      const entryId = await bare.xadd(name, '*', 'id', '7', 'type', 'paid');
      const listener = await start().listen(name);
      assert.deepEqual((await listener.received(2))[1], { id: '7', type: 'paid' });
      const [first, second] = listener.deliveries;
      assert.deepEqual([first.message.id, first.message.type], [undefined, 'paid']);
      assert.notEqual(first.brokerId, second.brokerId);
      assert.deepEqual(second.message.native, { stream: name, entryId });
    });

    it('keeps the bytes of a binary field', async () => {
      await bare.xadd(name, '*', 'data', Buffer.from([255, 0]));
      const listener = await start().listen(name);
      await listener.received(1);
      assert.deepEqual(listener.deliveries[0].message.native?.base64, { data: '/wA=' });
    });

    it('resumes after the stream is deleted, reports it, and tells a reused entry id apart', async () => {
      const bus = start();
      const listener = await bus.listen(name);
      await bare.xadd(name, '1-1', 'body', '1');
      await listener.received(1);
      await bus.drained(name);
      await bare.multi().del(name).xadd(name, '1-1', 'body', '2').exec();
      assert.deepEqual(await listener.received(2), [1, 2]);
      assert.notEqual(listener.deliveries[0].brokerId, listener.deliveries[1].brokerId);
      assert.equal(bus.losses().length, 1);
    });

    it('refuses a key of another type, without disturbing other destinations', async () => {
      const bus = start();
      const [broken, healthy] = [await bus.listen(name), await bus.listen(`${name}.b`)];
      await bare.set(name, 'text');
      assert.equal((await bus.link.publish(name, [message(1)]))[0].outcome, 'refused');
      await assert.rejects(bus.listen(name), { code: 'BROKER_REFUSED', message: /WRONGTYPE/ });
      await bus.send(`${name}.b`, 2);
      assert.deepEqual([await healthy.received(1), broken.bodies()], [[2], []]);
    });

    it('applies the client’s keyPrefix once, on ioredis 5 and 6', async () => {
      for (const Client of [Redis5, Redis]) {
        const keyPrefix = `${uniqueName('app')}:`;
        const bus = open(redis(new Client(url, { keyPrefix, lazyConnect: true }) as Redis));
        const listener = await bus.listen(name);
        await bus.send(name, 1);
        assert.deepEqual(await listener.received(1), [1]);
        await bus.drained(name);
        assert.deepEqual(await bare.keys(`${keyPrefix}*`), [keyPrefix + name]);
      }
    });
  });

  describe('routes', () => {
    it('use an existing stream, its groups and its body field', async () => {
      for (const group of ['old', 'old-audit']) await bare.xgroup('CREATE', name, group, '0', 'MKSTREAM');
      const route = { stream: name, group: 'old', groups: { audit: 'old-audit' }, bodyField: 'payload' };
      const bus = start({ routes: { billing: route } });
      await bare.xadd(name, '*', 'payload', '1');
      await bus.send('billing', 2);
      for (const group of [undefined, 'audit']) {
        assert.deepEqual(await (await bus.listen('billing', { group })).received(2), [1, 2]);
      }
      assert.equal(((await bare.xinfo('GROUPS', name)) as unknown[]).length, 2);
      await assert.rejects(bus.listen('billing', { group: 'constructor' }), { code: 'UNSUPPORTED' });
    });

    it('create nothing', async () => {
      const bus = start({ routes: { billing: { stream: name, group: 'old' } } });
      assert.equal((await bus.link.publish('billing', [message(1)]))[0].outcome, 'refused');
      await assert.rejects(bus.listen('billing'), { code: 'BROKER_REFUSED', message: /no consumer group "old"/ });
      assert.equal(await bare.exists(name), 0);
    });
  });

  describe('pending entries', () => {
    it('stay with a live consumer for longer than claimAfterMs, even after it stops', async () => {
      const bus = start({ claimAfterMs: 2000 });
      await bus.send(name, 1);
      const holder = await bus.listen(name, { ack: false });
      await holder.received(1);
      await holder.consumer.stop();
      const rival = await start({ claimAfterMs: 2000 }).listen(name);
      await afterMore(bare, 'xclaim', 6);
      assert.deepEqual([holder.bodies(), rival.bodies()], [[1], []]);
    });

    it('stay with a plain consumer, which cannot renew them, for ten minutes', async () => {
      const bus = start();
      await bus.send(name, 1, 2, 3);
      await bare.xgroup('CREATE', name, 'txwire', '0');
      const [[slow], [dead], [ours]] = await readAs('txwire');
      await bare.xclaim(name, 'txwire', 'plain', 0, slow, 'IDLE', 9 * 60_000);
      await bare.xclaim(name, 'txwire', 'plain', 0, dead, 'IDLE', 10 * 60_000);
      await bare.xclaim(name, 'txwire', 'txwire:billing:dead', 0, ours);
      assert.deepEqual(await (await bus.listen(name)).received(2), [2, 3]);
      assert.equal((await bare.xpending(name, 'txwire', '-', '+', 9, 'plain')).length, 1);
    });

    it('count as redelivered when their group is moved back', async () => {
      const bus = start();
      await bus.send(name, 1);
      const listener = await bus.listen(name);
      await bus.drained(name);
      await bare.xgroup('SETID', name, 'txwire', '0');
      await bus.send(name, 2);
      assert.deepEqual(await listener.received(3), [1, 1, 2]);
      assert.equal(listener.deliveries[1].redelivered, true);
    });

    it('are reported once if they were trimmed, and the rest are delivered', async () => {
      const bus = start();
      await bus.send(name, 1, 2, 3);
      await bare.xgroup('CREATE', name, 'txwire', '0');
      await readAs('txwire');
      await bare.xtrim(name, 'MAXLEN', 1);
      assert.deepEqual(await (await bus.listen(name, { sole: true })).received(1), [3]);
      await bus.drained(name);
      await afterMore(bare, 'xpending', 6);
      assert.equal(bus.errors.length, 1);
      assert.match(bus.losses()[0].message, /2 unacknowledged entries/);
    });

    it('can still be handled if they are trimmed while held', async () => {
      const bus = start();
      await bus.send(name, 1);
      const listener = await bus.listen(name, { ack: false });
      await listener.received(1);
      await bare.xtrim(name, 'MAXLEN', 0);
      await until(() => bus.losses().length);
      await afterMore(bare, 'xpending', 6);
      assert.deepEqual([listener.deliveries[0].revoked, bus.losses().length], [false, 1]);
    });
  });

  describe('trimming', () => {
    /** Sends 1 to 4, and closes, which trims. Returns what is left. */
    async function leftAfter(options: RedisBrokerOptions, use: (bus: ReturnType<typeof start>) => Promise<unknown>) {
      const bus = start({ keepMs: 0, claimAfterMs: 3_600_000, ...options });
      await bus.send(name, 1, 2, 3, 4);
      await use(bus);
      await bus.link.close();
      return (await bare.xrange(name, '-', '+')).map(([, fields]) => Number(fields[1]));
    }
    const consume = (group?: string) => async (bus: ReturnType<typeof start>) => {
      await bus.listen(name, { group });
      await bus.drained(name, group);
    };

    it('goes on while the link is open', async () => {
      const bus = start({ keepMs: 0, claimAfterMs: 200 });
      await bus.listen(name);
      await bus.send(name, ...Array.from({ length: 500 }, (_, i) => i));
      await until(async () => (await bare.xlen(name)) === 1);
    });

    it('keeps what any group has pending', async () => {
      const left = await leftAfter({}, async (bus) => {
        await bare.xgroup('CREATE', name, 'old', '0');
        const entries = await readAs('old');
        await bare.xack(name, 'old', entries[0][0], entries[2][0], entries[3][0]);
        await consume()(bus);
      });
      assert.deepEqual(left, [2, 3, 4]);
    });

    it('keeps what any group has not read', async () => {
      await bare.xgroup('CREATE', name, 'old', '0', 'MKSTREAM');
      assert.deepEqual(await leftAfter({}, consume()), [1, 2, 3, 4]);
    });

    it('keeps a stream that has no group', async () => {
      assert.deepEqual(await leftAfter({ trim: 'all' }, async () => {}), [1, 2, 3, 4]);
    });

    it('waits for the destination’s own subscription', async () => {
      assert.deepEqual(await leftAfter({}, consume('audit')), [1, 2, 3, 4]);
    });

    it('keeps recent entries', async () => {
      assert.deepEqual(await leftAfter({ keepMs: undefined }, consume()), [1, 2, 3, 4]);
    });

    it('can be turned off', async () => {
      assert.deepEqual(await leftAfter({ trim: 'none' }, consume()), [1, 2, 3, 4]);
    });

    it('leaves the history of another producer’s stream alone, and says so, until asked', async () => {
      await bare.xadd(name, '*', 'body', '0');
      assert.deepEqual(await leftAfter({}, consume()), [0, 1, 2, 3, 4]);
      assert.equal((await start().link.diagnose([name]))[0].setting, 'trim');
      assert.deepEqual(await leftAfter({ trim: 'all' }, consume()), [4]);
    });
  });
});
