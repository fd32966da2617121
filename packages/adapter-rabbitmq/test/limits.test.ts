import assert from 'node:assert/strict';
import { freePort, type RabbitServer, sharedServer, startServer, tcpProxy, uniqueName, until } from '@txwire/testing';
import { connect } from 'amqplib';
import { rabbitmq } from '../src/index.ts';
import { afterTest, bareConnection, cleanUp, insist, listen, message, open, outcomes, skipAhead } from './support.ts';

const large = () => message('large', { headers: { note: 'x'.repeat(9000) } });

describe('rabbitmq with few channels and small frames', () => {
  let server: RabbitServer;
  const classic = { queueType: 'classic' } as const;
  const forty = () => Array.from({ length: 40 }, () => uniqueName('limits'));

  before(async () => {
    server = await startServer('rabbitmq', { config: 'channel_max = 32\nframe_max = 8192' });
  });
  afterEach(cleanUp);
  after(() => server.stop());

  it('publishes to 40 destinations on 32 channels, at once and in turn', async () => {
    const { link, errors } = open(rabbitmq(server.url, classic));
    const names = forty();
    const results = await Promise.all(names.map((name) => outcomes(link, name, message('a'))));
    for (const name of names) results.push(await outcomes(link, name, message('b')));
    skipAhead(10_000);
    results.push(...(await Promise.all(names.map((name) => outcomes(link, name, message('c'))))));
    assert.deepEqual([results.flat(), errors], [Array(120).fill('confirmed'), []]);
    const channel = await (await bareConnection(server.url)).createChannel();
    for (const name of names) assert.equal((await channel.checkQueue(name)).messageCount, 3);
  });

  it("leaves channels on the app's connection for the app", async () => {
    const connection = await bareConnection(server.url);
    const { link } = open(rabbitmq(connection, classic));
    for (const name of forty()) assert.deepEqual(await outcomes(link, name, message('a')), ['confirmed']);
    await Promise.all(Array.from({ length: 10 }, () => connection.createChannel()));
  });

  it('refuses the subscriptions that get no channel, and goes on serving the others', async () => {
    const { link } = open(rabbitmq(await bareConnection(server.url), { ...classic, timeoutMs: 4000 }));
    const names = forty();
    const inboxes = names.map((name) => listen(link, name));
    const results = await Promise.allSettled(inboxes.map(({ consumer }) => consumer.ready));
    const refused = results.filter((result) => result.status === 'rejected');
    assert.equal(refused.length, 10);
    for (const { reason } of refused) assert.match(`${reason.code} ${reason.message}`, /BROKER_REFUSED.*channel_max/);
    const served = results.findIndex((result) => result.status === 'fulfilled');
    await insist(link, names[served], message('a'));
    assert.deepEqual(await inboxes[served].texts(1), ['a']);
    assert.equal(await link.backlog(names[served], undefined), 1);
  });

  for (const source of ['a URL', 'a function', "the app's connection"]) {
    it(`keeps within the server's frame size, and loses no connection, given ${source}`, async () => {
      const dial = () => connect(`${server.url}?frameMax=131072`);
      const given = source === 'a URL' ? server.url : source === 'a function' ? dial : await bareConnection(server.url);
      const { link, errors } = open(rabbitmq(given, classic));
      const name = uniqueName('frames');
      assert.deepEqual([await outcomes(link, name, large(), message('a')), errors], [['refused', 'confirmed'], []]);
      assert.throws(() => link.check(name, large()), { code: 'MESSAGE_TOO_LARGE', message: /8192/ });
    });
  }
});

describe('rabbitmq frames', () => {
  afterEach(cleanUp);

  it("refuses only the message whose headers pass the URL's frame size, and still receives such a one", async () => {
    const { url } = await sharedServer('rabbitmq');
    const name = uniqueName('frames');
    const { link, errors } = open(rabbitmq(`${url}?frameMax=8192`));
    const fitting = message('fitting', { headers: { note: 'x'.repeat(7800) } });
    assert.throws(() => link.check(name, large()), { code: 'MESSAGE_TOO_LARGE', message: /8192/ });
    assert.deepEqual(await outcomes(link, name, large(), fitting), ['refused', 'confirmed']);
    const channel = await (await bareConnection(url)).createChannel();
    channel.sendToQueue(name, Buffer.from('plain'), { headers: large().headers });
    assert.deepEqual([await listen(link, name).texts(2), errors], [['fitting', 'plain'], []]);
  });

  for (const recovery of [false, true]) {
    it(`sends 32 KiB of headers on the app's connection, ${recovery ? 'with' : 'without'} recovery`, async () => {
      const { url } = await sharedServer('rabbitmq');
      const name = uniqueName('frames');
      const connection = await connect(`${url}?frameMax=131072`, { recovery } as never);
      afterTest(() => connection.close());
      const { link } = open(rabbitmq(connection));
      const sent = message('large', { headers: { note: 'x'.repeat(32_000) } });
      link.check(name, sent);
      assert.deepEqual(await outcomes(link, name, sent), ['confirmed']);
      link.check(name, sent);
      const got = await (await (await bareConnection(url)).createChannel()).get(name, { noAck: true });
      assert.ok(got);
      assert.equal(got.properties.headers?.note, sent.headers.note);
    });
  }

  it('keeps to the smallest frame if amqplib hides the size, until it is told', async () => {
    const { url } = await sharedServer('rabbitmq');
    const name = uniqueName('frames');
    const connection = await bareConnection(url);
    // Frames are still cut to size, since this counts as its number.
    Reflect.set(connection.connection, 'frameMax', { valueOf: () => 131_072 });
    const { link } = open(rabbitmq(connection));
    assert.deepEqual(await outcomes(link, name, large(), message('a')), ['refused', 'confirmed']);
    const told = open(rabbitmq(connection, { frameMax: 131_072 }));
    assert.deepEqual(await outcomes(told.link, name, large()), ['confirmed']);
  });
});

describe('rabbitmq with several URLs', () => {
  afterEach(cleanUp);

  async function twoWays() {
    const { url } = await sharedServer('rabbitmq');
    const proxies = [await tcpProxy(url), await tcpProxy(url)];
    for (const proxy of proxies) afterTest(proxy.close);
    return { proxies, urls: proxies.map((proxy) => proxy.url), name: uniqueName('failover') };
  }

  for (const form of ['an array', 'one text']) {
    it(`moves to the next and back, given ${form}`, async () => {
      const { proxies, urls, name } = await twoWays();
      const { link } = open(rabbitmq(form === 'an array' ? urls : urls.join(',')));
      const seen = new Set<string>();
      listen(link, name, { onDelivery: ({ message }) => seen.add(String(message.body)) });
      await insist(link, name, message('a'));
      assert.equal(proxies[1].connections, 0);
      proxies[0].cut();
      await insist(link, name, message('b'));
      await until(() => seen.has('b'));
      proxies[0].restore();
      proxies[1].cut();
      await insist(link, name, message('c'));
      await until(() => seen.has('c'));
      const channel = await (await bareConnection(urls[0])).createChannel();
      channel.on('error', () => {});
      await assert.rejects(
        channel.assertQueue(name, { arguments: { 'x-queue-type': 'classic' } }),
        /'quorum'|x-delivery-limit/,
      );
    });
  }

  it('starts at the first attempt although one server is down and one is silent', async () => {
    const { proxies, urls, name } = await twoWays();
    proxies[0].stall();
    const { link, errors } = open(rabbitmq([`amqp://127.0.0.1:${await freePort()}`, ...urls], { timeoutMs: 4500 }));
    assert.deepEqual([await listen(link, name).consumer.ready, errors], [true, []]);
  });

  it('refuses a list with a bad member, and takes a comma in a password for what it is', () => {
    const good = 'amqp://127.0.0.1';
    for (const source of [[], [good, 7], `${good},127.0.0.2`, `${good},http://127.0.0.1`, `${good}?frameMax=big`]) {
      assert.throws(() => rabbitmq(source as never), { code: 'INVALID_OPTION' });
    }
    rabbitmq('amqp://me:a,b@127.0.0.1');
  });
});
