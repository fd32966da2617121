import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import {
  AckPolicy,
  DiscardPolicy,
  headers,
  type JetStreamManager,
  type NatsConnection,
  nanos,
  RetentionPolicy,
  StorageType,
} from 'nats';
import { nats } from '../src/index.ts';
import { bareConnection, cleanUp, insist, listen, message, open, outcomes, skipAhead } from './support.ts';

describe('nats beside plain clients', () => {
  let url: string;
  let client: NatsConnection;
  let manager: JetStreamManager;
  let name: string;
  const stored = async (stream: string) => (await manager.streams.info(stream)).state.messages;

  beforeEach(async () => {
    ({ url } = await sharedServer('nats'));
    client = await bareConnection(url);
    manager = await client.jetstreamManager();
    name = uniqueName('interop');
  });
  afterEach(cleanUp);

  it("states the types that a durable's filter and its stream let through, unless the filter is for other subjects", async () => {
    await manager.streams.add({ name, subjects: [`${name}.order.*`, `${name}.stock.*`, `${name}-other.>`] });
    const filters = { all: undefined, orders: `${name}.order.*`, other: `${name}-other.>` };
    for (const [durable_name, filter_subject] of Object.entries(filters))
      await manager.consumers.add(name, { durable_name, filter_subject, ack_policy: AckPolicy.Explicit });
    const groups = { all: 'all', orders: 'orders', other: 'other', missing: 'missing' };
    const { link } = open(
      nats(url, { routes: { events: { subject: name, subjectFromType: true, stream: name, groups } } }),
    );
    const types = ['order.paid', 'order.item.added', 'stock.moved', 'user.seen'];
    const stated = await Promise.all(Object.keys(groups).map((group) => link.boundTypes('events', group)));
    assert.deepEqual(
      stated.map((isBound) => isBound && types.filter(isBound)),
      [['order.paid', 'stock.moved'], ['order.paid'], undefined, undefined],
    );
  });

  it('gives a plain consumer the body and headers, and stores a repeated copy once', async () => {
    const { link } = open(nats(url));
    const copy = message('hello', { copyId: 'copy-1', contentType: 'text/plain', headers: { tenant: 'é' } });
    assert.deepEqual(await outcomes(link, name, copy, copy), ['confirmed', 'confirmed']);
    const stream = await manager.streams.find(name);
    assert.equal(await stored(stream), 1);
    await manager.consumers.add(stream, { durable_name: 'plain', ack_policy: AckPolicy.Explicit });
    const got = await (await client.jetstream().consumers.get(stream, 'plain')).next();
    assert.deepEqual(
      [got?.string(), ...['Nats-Msg-Id', 'Content-Type', 'tenant'].map((header) => got?.headers?.get(header))],
      ['hello', 'copy-1', 'text/plain', 'é'],
    );
  });

  it('reads plain producers from the stream that covers the subject, and only that subject', async () => {
    await manager.streams.add({ name, subjects: [`${name}.>`] });
    const plain = headers();
    for (const tag of ['a', 'b']) plain.append('tag', tag);
    await client.jetstream().publish(`${name}.other`, 'other');
    await client.jetstream().publish(`${name}.mine`, 'first', { msgID: '100%25', headers: plain });
    await client.jetstream().publish(`${name}.mine`);
    const [first, second] = await listen(open(nats(url)).link, `${name}.mine`).take(2);
    assert.deepEqual([first.message.id, first.message.headers], ['100%25', { tag: 'a, b' }]);
    assert.deepEqual(first.message.native, { subject: `${name}.mine`, stream: name, sequence: 2 });
    assert.deepEqual([second.message.id, second.message.body.length], [undefined, 0]);
  });

  it('creates a stream on disk that keeps a message until every group has acknowledged it', async () => {
    const destination = `txwire.reply.{é}/a:b-${name}`;
    const { link } = open(nats(url));
    const audit = listen(link, destination, { group: 'a.b/é' });
    await audit.consumer.ready;
    await link.publish(destination, [message('a')]);
    const { config } = await manager.streams.info(await manager.streams.find(destination));
    assert.deepEqual([config.storage, config.discard], [StorageType.File, DiscardPolicy.New]);
    (await audit.take(1))[0].ack();
    await audit.consumer.close();
    (await listen(link, destination).take(1))[0].ack();
    await until(async () => (await stored(config.name)) === 0);
  });

  it('loses nothing when several processes create one stream at once', async () => {
    const links = Array.from({ length: 6 }, () => open(nats(url)).link);
    const results = await Promise.all(links.map((link) => outcomes(link, name, message('a'))));
    assert.deepEqual(results.flat(), Array(6).fill('confirmed'));
    assert.equal(await links[0].backlog(name, undefined), 6);
  });

  it('stops counting a delivery that the durable never gives out again', async () => {
    await manager.streams.add({ name, subjects: [name] });
    await manager.consumers.add(name, { durable_name: 'own', ack_policy: AckPolicy.Explicit, ack_wait: nanos(400) });
    const { link } = open(nats(url, { routes: { [name]: { stream: name, durable: 'own' } } }));
    await link.publish(name, [message('a')]);
    await listen(link, name).take(1);
    assert.equal(await link.backlog(name, undefined), 1);
    await until(async () => (await link.backlog(name, undefined)) === 0);
    assert.equal((await manager.consumers.info(name, 'own')).num_ack_pending, 1);
  });

  it('keeps what it sends to an interest stream that nobody reads yet', async () => {
    await manager.streams.add({ name, subjects: [`${name}.*`], retention: RetentionPolicy.Interest });
    const { link } = open(nats(url));
    await link.publish(`${name}.a`, [message('kept')]);
    assert.deepEqual(await listen(link, `${name}.a`).texts(1), ['kept']);
  });

  it('makes the durable that keeps its messages again, with no consumer running', async () => {
    const { link } = open(nats(url));
    await link.publish(name, [message('before')]);
    await manager.consumers.delete(`txwire_${name}`, `txwire_${name}`);
    skipAhead(10_000);
    await link.publish(name, [message('after')]);
    assert.equal((await manager.streams.getMessage(`txwire_${name}`, { seq: 2 })).string(), 'after');
  });

  it('tries again for a full stream, and refuses what is too large for it', async () => {
    await manager.streams.add({ name, max_msgs: 1, max_msg_size: 500, discard: DiscardPolicy.New });
    const { link } = open(nats(url));
    const second = message('second');
    const results = await outcomes(link, name, message('x'.repeat(600)), message('first'), second);
    assert.deepEqual(results, ['refused', 'confirmed', 'unknown']);
    assert.deepEqual(await outcomes(link, name, second), ['unknown']);
    await manager.streams.purge(name);
    await insist(link, name, second);
    assert.deepEqual(await listen(link, name).texts(1), ['second']);
  });

  it("takes no plain subscriber's answer for a confirm", async () => {
    client.subscribe(name, { callback: (_, request) => request.respond('{"ok":true}') });
    await client.flush();
    const { link } = open(nats(url, { routes: { [name]: {} }, timeoutMs: 300 }));
    assert.deepEqual(await outcomes(link, name, message('a')), ['unknown']);
  });

  it('keeps a delivery for longer than the ack wait', async () => {
    const { link } = open(nats(url, { ackWaitMs: 1500 }));
    await link.publish(name, [message('slow')]);
    const inbox = listen(link, name);
    await inbox.take(1);
    const signs = client.subscribe(`$JS.ACK.txwire_${name}.>`);
    await until(() => signs.getReceived() >= 5);
    assert.equal(inbox.deliveries.length, 1);
  });

  it('starts a sole consumer with what a dead one held, without the ack wait', async () => {
    const { link } = open(nats(url, { ackWaitMs: 600_000 }));
    await link.publish(
      name,
      ['a', 'b', 'c', 'd'].map((text) => message(text)),
    );
    const dead = await client.jetstream().consumers.get(`txwire_${name}`, `txwire_${name}`);
    await dead.next();
    await (await dead.next())?.ackAck();
    await dead.next();
    assert.deepEqual(await listen(link, name, { sole: true }).texts(3), ['a', 'c', 'd']);
  });

  it('takes more bytes at once than the server would hold for a client', async () => {
    const { link, errors } = open(nats(url, { timeoutMs: 30_000 }));
    const body = Buffer.alloc(1_000_000);
    await link.publish(
      name,
      Array.from({ length: 80 }, () => message('', { body })),
    );
    const deliveries = await listen(link, name).take(80);
    assert.deepEqual([new Set(deliveries.map(({ brokerId }) => brokerId)).size, errors], [80, []]);
    await link.close();
    await manager.streams.delete(`txwire_${name}`);
  });

  describe('routes', () => {
    it('routes by type onto an existing stream and durable, and refuses only what no stream covers', async () => {
      await manager.streams.add({ name, subjects: [`${name}.order.*`] });
      await manager.consumers.add(name, { durable_name: 'audit', ack_policy: AckPolicy.Explicit, max_batch: 2 });
      const route = { subject: name, subjectFromType: true, stream: name, groups: { audit: 'audit' } };
      const { link } = open(nats(url, { routes: { events: route } }));
      assert.equal(link.routesByType('events'), true);
      const messages = ['order.paid', 'fee.paid', 'order.sent'].map((type) => message(type, { type }));
      assert.deepEqual(await outcomes(link, 'events', ...messages), ['confirmed', 'refused', 'confirmed']);
      await client.jetstream().publish(`${name}.order.plain`);
      const deliveries = await listen(link, 'events', { group: 'audit' }).take(3);
      assert.deepEqual(
        deliveries.map((delivery) => delivery.message.type),
        ['order.paid', 'order.sent', 'order.plain'],
      );
      for (const type of [undefined, 'a b', 'a.>', 'a..b', 'a\r\nPING']) {
        assert.throws(() => link.check('events', { headers: {}, type }), { code: 'INVALID_MESSAGE' });
      }
      assert.throws(() => listen(link, 'events'), { code: 'UNSUPPORTED' });
    });

    it('creates nothing, and refuses a durable that is missing or would lose messages', async () => {
      await manager.streams.add({ name });
      await manager.consumers.add(name, { durable_name: 'all', ack_policy: AckPolicy.All });
      const { link } = open(
        nats(url, { routes: { [name]: { stream: name, durable: 'gone', groups: { all: 'all' } } } }),
      );
      await assert.rejects(listen(link, name).consumer.ready, { code: 'BROKER_REFUSED', message: /no durable "gone"/ });
      await assert.rejects(listen(link, name, { group: 'all' }).consumer.ready, /explicit acknowledgements/);
      assert.equal((await manager.streams.info(name)).state.consumer_count, 1);
    });
  });

  it('names the settings that lose messages, and none of its own', async () => {
    const limits = { max_msgs: 10, max_msgs_per_subject: 5, max_age: nanos(600_000) };
    await manager.streams.add({ name, storage: StorageType.Memory, ...limits });
    await manager.consumers.add(name, { durable_name: 'd', ack_policy: AckPolicy.Explicit, max_deliver: 3 });
    const { link } = open(nats(url, { routes: { [name]: { stream: name, durable: 'd' } } }));
    await link.publish(`${name}-own`, [message('a')]);
    const findings = await link.diagnose([name, `${name}-own`]);
    assert.deepEqual(
      findings.map(({ severity, setting }) => `${severity} ${setting.split(' ')[0]}`),
      [
        ...['storage', 'discard', 'max_msgs_per_subject', 'max_age', 'max_deliver'].map((each) => `danger ${each}`),
        'notice sync_interval',
      ],
    );
  });

  it("lets no user's text pass for one of the server's headers", async () => {
    const { link } = open(nats(url));
    for (const given of [{ 'Nats-Rollup': 'all' }, { note: 'see Nats-Rollup: all' }, { 'Txwire-Id': 'x' }]) {
      assert.throws(() => link.check(name, { headers: given }), { code: 'INVALID_MESSAGE' });
    }
    const text = 'Nats-Expected-Stream: other 100%';
    assert.deepEqual(await outcomes(link, name, message('a', { id: text, copyId: text, type: text })), ['confirmed']);
    const [{ message: got }] = await listen(link, name).take(1);
    assert.deepEqual([got.id, got.type], [text, text]);
  });

  it('refuses bad names and options, without showing the URL', () => {
    const { link } = open(nats(url));
    for (const bad of ['a..b', 'a.', '_INBOX.a'])
      assert.throws(() => link.check(bad, { headers: {} }), { code: 'INVALID_NAME' });
    assert.throws(() => link.check(name, { headers: {}, native: { priority: 1 } }), /"priority"/);
    assert.throws(() => nats(url, { replica: 3 } as never), /"replica" is not a known option/);
    assert.throws(() => nats(url, { routes: { a: { durable: 'd' } } }), /needs the "stream"/);
    for (const source of ['http://me:secret@127.0.0.1', 'nats://me:secret@', undefined, {}]) {
      assert.throws(
        () => nats(source as never),
        (error: Error) => /pass nats:/.test(error.message) && !error.cause,
      );
    }
  });
});
