import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import type { Broker } from '@txwire/core/adapter';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { Cluster, Redis } from 'ioredis';
import { Cluster as Cluster5, Redis as Redis5 } from 'ioredis5';
import {
  bareClient,
  blockedClients,
  cleanUp,
  hear,
  message,
  open,
  privateServer,
  proxyTo,
  startCluster,
  tlsServer,
} from './support.ts';

type Adapter = (source: never, options?: object) => Broker;

/** What holds for every broker that lives in Redis. `clusterOptions` are those that it needs in a cluster. */
export function commonCases(adapter: Adapter, clusterOptions: object = {}): void {
  const broker = (source: unknown, options = {}) => adapter(source as never, { claimAfterMs: 600, ...options });
  /** With upkeep out of the way, only the blocking read can bring a message in time. */
  const noUpkeep = { claimAfterMs: 3_600_000 };
  afterEach(cleanUp);

  async function roundTrip(source: unknown, options = {}, destination = uniqueName('trip')): Promise<void> {
    const bus = open(broker(source, { ...noUpkeep, ...options }));
    const first = await bus.listen(destination, { ack: false });
    await bus.send(destination, 1, 2);
    assert.deepEqual(await first.received(2), [1, 2]);
    await first.consumer.close();
    const second = await bus.listen(destination);
    assert.deepEqual(await second.received(2), [1, 2]);
    await bus.drained(destination);
    await bus.send(destination, 3);
    assert.deepEqual(await second.received(3), [1, 2, 3]);
    assert.deepEqual(await bus.link.diagnose([destination]), []);
    assert.deepEqual(bus.errors, []);
  }

  describe('connecting', () => {
    const clients = {
      'ioredis 5': (url: string) => new Redis5(url),
      'ioredis 6': (url: string) => new Redis(url),
      'ioredis 6 on RESP2': (url: string) => new Redis(url, { protocol: 2 }),
      'a client with unusual settings': (url: string) =>
        new Redis(url, { db: 3, replyMapping: 'resp3', stringNumbers: true, enableAutoPipelining: true }),
    };
    for (const [name, connect] of Object.entries(clients)) {
      it(`works with ${name}, and leaves it open`, async () => {
        const client = connect((await sharedServer('redis')).url);
        await roundTrip(client).finally(cleanUp);
        assert.equal(await client.quit(), 'OK');
      });
    }

    it('uses TLS and credentials, and verifies the certificate', async () => {
      const { port, ca } = await tlsServer('user default off\nuser shop on >s3cr@t ~* +@all');
      const url = `rediss://shop:s3cr%40t@127.0.0.1:${port}`;
      await roundTrip(new Redis(url, { tls: { ca }, lazyConnect: true }));
      await roundTrip(new Redis5(url, { tls: { ca }, lazyConnect: true }));
      await assert.rejects(open(broker(url)).link.ping(), /self.signed certificate/);
    });

    it('names a wrong password as the cause, and never shows it', async () => {
      const { port } = await privateServer('requirepass right');
      await roundTrip(`redis://:right@127.0.0.1:${port}`);
      const url = `redis://:hunter2@127.0.0.1:${port}`;
      for (const source of [url, new Redis5(url, { lazyConnect: true })]) {
        const bus = open(broker(source));
        const refusal = await bus.listen('a').catch((error) => error);
        const [result] = await bus.link.publish('a', [message(1)]);
        assert.match(refusal.message, /refused the login: WRONGPASS/);
        assert.equal(result.outcome, 'unknown');
        assert.doesNotMatch(inspect([refusal, result, bus.errors], { depth: 9, showHidden: true }), /hunter2/);
      }
    });

    it('does not fall back to database 0 when the one named does not exist', async () => {
      const { url } = await sharedServer('redis');
      await assert.rejects(open(broker(`${url}/99`)).link.ping(), /DB index is out of range/);
    });

    it('refuses a bad URL, a bad client and a misspelt option', () => {
      for (const source of ['amqp://u:hunter2@127.0.0.1', 'redis://u:hunter2@[', '', {}, undefined, null]) {
        const isClear = (error: Error) =>
          /expected a valid redis:/.test(error.message) && !/hunter2/.test(inspect(error));
        assert.throws(() => broker(source), isClear);
      }
      assert.throws(() => broker('redis://127.0.0.1:1', { rotues: {} }), { code: 'INVALID_OPTION', message: /rotues/ });
    });

    it('serves 200 destinations over two connections', async () => {
      const proxy = await proxyTo((await sharedServer('redis')).url);
      const bus = open(broker(proxy.url, noUpkeep));
      const names = Array.from({ length: 200 }, () => uniqueName('many'));
      const listeners = [];
      for (const name of names) listeners.push(await bus.listen(name));
      await Promise.all(names.map((name) => bus.send(name, name)));
      for (const [i, listener] of listeners.entries()) assert.deepEqual(await listener.received(1), [names[i]]);
      assert.equal(proxy.connections, 2);
    });

    it('blocks once for each consumer where CLIENT UNBLOCK is forbidden', async () => {
      const { url, port } = await privateServer('user shop on >pw ~* +@all -@dangerous +info');
      const [admin, bus] = [bareClient(url), open(broker(`redis://shop:pw@127.0.0.1:${port}`, noUpkeep))];
      const first = await bus.listen('a');
      await until(() => blockedClients(admin));
      const second = await bus.listen('b');
      await until(async () => (await blockedClients(admin)) === 2);
      await Promise.all([bus.send('a', 1), bus.send('b', 2)]);
      assert.deepEqual([await first.received(1), await second.received(1), bus.errors], [[1], [2], []]);
      const findings = await bus.link.diagnose([]);
      assert.deepEqual(
        findings.map((finding) => `${finding.severity} ${finding.setting}`),
        ['notice appendfsync'],
      );
    });
  });

  describe('in a cluster', () => {
    let cluster: Awaited<ReturnType<typeof startCluster>>;
    before(async () => {
      cluster = await startCluster();
    });
    after(() => cluster.stop());

    for (const [version, Client] of Object.entries({ 5: Cluster5, 6: Cluster })) {
      it(`works with ioredis ${version}`, async () => {
        const client = new Client(cluster.seeds, { lazyConnect: true });
        await hear(open(broker(client, clusterOptions)).link, 'topic').echo('signal');
        // The tags hash to different primaries.
        for (const tag of ['{a}', '{b}']) await roundTrip(client, clusterOptions, tag + uniqueName('trip'));
      });
    }

    it('resumes after the primaries restart', async () => {
      const bus = open(broker(new Cluster(cluster.seeds, { lazyConnect: true }), clusterOptions));
      const listener = await bus.listen('restarted');
      const heard = hear(bus.link, 'topic');
      await heard.echo('before');
      await Promise.all(cluster.servers.map((server) => server.restart()));
      const sent = message(1);
      await until(async () => (await bus.link.publish('restarted', [sent]))[0].outcome === 'confirmed');
      assert.equal((await listener.received(1))[0], 1);
      await until(() => heard.listenings > 1);
      await heard.echo('after');
    });
  });

  describe('under faults', () => {
    it('resumes reading, and can close, after the socket is cut during a blocking read', async () => {
      const { url } = await privateServer();
      const [admin, proxy] = [bareClient(url), await proxyTo(url)];
      const bus = open(broker(proxy.url, noUpkeep));
      const listener = await bus.listen('a');
      await until(() => blockedClients(admin));
      proxy.cut();
      await open(broker(url)).send('a', 1);
      proxy.restore();
      assert.deepEqual(await listener.received(1), [1]);
      await until(() => blockedClients(admin));
      proxy.stall();
      await bus.link.close();
      proxy.restore();
      await until(() => proxy.connections === 0);
    });

    it('recovers, in order, the messages of a reply that was lost', async () => {
      const { url } = await privateServer();
      const [admin, proxy] = [bareClient(url), await proxyTo(url)];
      const bus = open(broker(proxy.url, noUpkeep));
      await bus.send('a', 1, 2, 3, 4);
      const listener = await bus.listen('a', { prefetch: 1, ack: false });
      await listener.received(1);
      const writes = async () => (await admin.info('persistence')).match(/rdb_changes_since_last_save:(\d+)/)?.[1];
      const before = await writes();
      proxy.stall('replies');
      listener.consumer.resize(10);
      await until(async () => (await writes()) !== before);
      proxy.cut();
      proxy.restore();
      assert.deepEqual(await listener.received(4), [1, 2, 3, 4]);
      assert.equal(listener.deliveries[1].redelivered, true);
    });

    it('passes a frozen consumer’s message on, and revokes it when that one wakes', async () => {
      const { url } = await sharedServer('redis');
      const [proxy, name] = [await proxyTo(url), uniqueName('frozen')];
      const [frozen, other] = [open(broker(proxy.url)), open(broker(url))];
      await other.send(name, 1);
      const first = await frozen.listen(name, { ack: false });
      await first.received(1);
      proxy.stall();
      const second = await other.listen(name, { ack: false });
      await second.received(1);
      assert.equal(second.deliveries[0].redelivered, true);
      assert.equal(second.deliveries[0].brokerId, first.deliveries[0].brokerId);
      proxy.restore();
      await until(() => first.deliveries[0].revoked);
      first.deliveries[0].ack();
      await frozen.link.close();
      assert.equal(await other.link.backlog(name, undefined), 1);
    });

    it('refuses what the server’s size limit forbids, and sends the rest', async () => {
      const bus = open(broker((await privateServer('proto-max-bulk-len 1mb')).url));
      await until(() => bus.link.maxMessageBytes <= 2 ** 20);
      const sized = (bytes: number) => message(0, { body: Buffer.alloc(bytes, 1), contentType: 'text/plain' });
      const limit = bus.link.maxMessageBytes;
      const results = await bus.link.publish('a', [message(1), sized(limit + 1), sized(limit)]);
      assert.deepEqual(
        results.map((result) => result.outcome),
        ['confirmed', 'refused', 'confirmed'],
      );
    });
  });

  it('diagnoses eviction, a missing AOF and a lazy fsync', async () => {
    const { url } = await privateServer('maxmemory-policy allkeys-lru\nappendfsync everysec');
    const [admin, { link }] = [bareClient(url), open(broker(url))];
    const found = async () => (await link.diagnose(['a'])).map(({ severity, setting }) => `${severity} ${setting}`);
    assert.deepEqual(await found(), ['danger maxmemory-policy', 'danger appendfsync']);
    await admin.config('SET', 'appendfsync', 'always', 'no-appendfsync-on-rewrite', 'yes');
    assert.deepEqual(await found(), ['danger maxmemory-policy', 'danger no-appendfsync-on-rewrite']);
    await admin.config('SET', 'appendonly', 'no');
    assert.deepEqual(await found(), ['danger maxmemory-policy', 'danger appendonly']);
  });
}
