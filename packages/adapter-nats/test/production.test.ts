import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { connect as connectSuccessor } from '@nats-io/transport-node';
import { freePort, type Server, startServer, until } from '@txwire/testing';
import { nats } from '../src/index.ts';
import {
  afterTest,
  bareConnection,
  cleanUp,
  hear,
  insist,
  listen,
  message,
  open,
  outcomes,
  selfSigned,
} from './support.ts';

const PASSWORD = 'p@ss,w:rd';

describe('nats on a locked-down server', () => {
  let server: Server;
  let connection: { tls: { ca: string } };
  const urlOf = (user: string, password = PASSWORD) =>
    `tls://${user}:${encodeURIComponent(password)}@127.0.0.1:${server.port}`;

  before(async () => {
    const { cert, key } = await selfSigned();
    connection = { tls: { ca: cert } };
    server = await startServer('nats', {
      files: { 'cert.pem': cert, 'key.pem': key },
      config: `tls { cert_file: "{dir}/cert.pem", key_file: "{dir}/key.pem" }
max_payload: 65536
authorization { users: [
  { user: admin, password: "${PASSWORD}" }
  { user: app, password: "${PASSWORD}", permissions: {
    publish: ["orders.paid", "$JS.API.CONSUMER.INFO.>", "$JS.API.CONSUMER.MSG.NEXT.>", "$JS.ACK.>"]
    subscribe: ["_APP.>"]
  } }
] }`,
    });
  });
  afterEach(cleanUp);
  after(() => server.stop());

  it("works over TLS with the URL's credentials, and learns the server's size limit", async () => {
    const { link } = open(nats(urlOf('admin'), { connection }));
    await link.publish('orders.paid', [message('a')]);
    assert.deepEqual(await listen(link, 'orders.paid').texts(1), ['a']);
    assert.equal(link.maxMessageBytes, 65_536 - 4096);
  });

  for (const client of ['nats', '@nats-io/transport-node']) {
    it(`serves a user who may create nothing, and refuses only what that user may not do, on ${client}`, async () => {
      const admin = open(nats(urlOf('admin'), { connection })).link;
      await listen(admin, 'orders.paid').consumer.ready;
      await admin.close();
      const stream = await (
        await (await bareConnection(server.url, { user: 'admin', pass: PASSWORD, ...connection })).jetstreamManager()
      ).streams.find('orders.paid');

      const routes = { orders: { subject: 'orders', subjectFromType: true, stream, durable: stream } };
      const options = { ...connection, inboxPrefix: '_APP' };
      const { link, errors } = open(
        client === 'nats'
          ? nats(urlOf('app'), { routes, connection: options })
          : nats(() => connectSuccessor({ servers: server.url, user: 'app', pass: PASSWORD, ...options }), { routes }),
      );
      const denied = hear(link, 'topic');
      link.signals.send('topic', 'denied');
      await link.ping();
      await link.ping();
      assert.deepEqual([denied.listenings, errors], [0, []]);
      const messages = ['refunded', 'paid'].map((type) => message(client, { type }));
      assert.deepEqual(await outcomes(link, 'orders', ...messages), ['refused', 'confirmed']);
      const inbox = listen(link, 'orders');
      await until(() => inbox.deliveries.some((delivery) => delivery.message.id === messages[1].id));
      assert.deepEqual([await link.boundTypes('orders', undefined), errors], [undefined, []]);
      await assert.rejects(listen(link, 'unrouted').consumer.ready, { code: 'BROKER_REFUSED' });
      const [finding] = await link.diagnose(['orders']);
      assert.deepEqual([finding.severity, finding.setting], ['notice', 'stream and durables of "orders"']);
    });
  }

  it('drops what no stream covers if the route says so, even while a plain subscriber listens', async () => {
    const bare = await bareConnection(server.url, { user: 'admin', pass: PASSWORD, ...connection });
    const route = { subject: 'events', subjectFromType: true, stream: 'EVENTS', unwanted: 'drop' } as const;
    const { link } = open(nats(urlOf('admin'), { connection, routes: { events: route }, timeoutMs: 2000 }));
    const send = (...types: string[]) => outcomes(link, 'events', ...types.map((type) => message(type, { type })));
    assert.deepEqual(await send('kept'), ['refused']);
    bare.subscribe('events.watched');
    await (await bare.jetstreamManager()).streams.add({ name: 'EVENTS', subjects: ['events.kept'] });
    assert.deepEqual(await send('kept', 'other', 'watched'), ['confirmed', 'unwanted', 'unwanted']);
    assert.deepEqual([link.isRouted('events'), link.isRouted('other'), link.redeliveryMs], [true, false, 10_000]);
  });

  it('does not trust an unknown certificate, or a server with none', async () => {
    await assert.rejects(open(nats(urlOf('admin'))).link.ping(), /self.signed certificate/);
    await using plain = await startServer('nats');
    await assert.rejects(open(nats(`tls://127.0.0.1:${plain.port}`)).link.ping(), /tls/i);
  });

  it('reports a wrong password without showing it, and blames no message', async () => {
    const { link, errors } = open(nats(urlOf('admin', 'wrong-secret'), { connection }));
    await assert.rejects(listen(link, 'a').consumer.ready, { code: 'BROKER_REFUSED' });
    assert.deepEqual(await outcomes(link, 'a', message('a')), ['unknown']);
    assert.match(inspect(errors), /Authorization Violation/);
    assert.doesNotMatch(inspect(errors, { depth: 9 }), /wrong-secret/);
  });
});

describe('nats on a cluster of three', () => {
  afterEach(cleanUp);

  it('loses no confirmed message when the leader is killed under load', async function () {
    this.timeout(120_000);
    const ports = [await freePort(), await freePort(), await freePort()];
    const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`);
    const servers = await Promise.all(
      ports.map(async (port, index) => {
        const config = `server_name: n${index}\ncluster { name: test, listen: "127.0.0.1:${port}", routes: [${routes}] }`;
        const server = await startServer('nats', { backend: 'process', config });
        afterTest(server.stop);
        return server;
      }),
    );
    const urls = servers.map((server) => server.url);
    const { link } = open(nats(urls.join(','), { timeoutMs: 2000, ackWaitMs: 2000 }));
    const send = (text: string) => insist(link, 'orders', message(text), 60_000);
    await send('first');
    const seen = new Set<string>();
    listen(link, 'orders', {
      onDelivery(delivery) {
        seen.add(String(delivery.message.body));
        delivery.ack();
      },
    });
    const { streams } = await (await bareConnection(urls)).jetstreamManager();
    const { config, cluster } = await streams.info('txwire_orders');
    assert.equal(config.num_replicas, 3);

    const rivals = urls.map((url) => open(nats(url, { timeoutMs: 2000 })).link);
    await Promise.all(rivals.map((rival) => rival.ping()));
    const copies = urls.map((url) => message(url));
    const contested = await Promise.all(rivals.map((rival, index) => outcomes(rival, 'contested', copies[index])));
    assert.ok(!contested.flat().includes('refused'), 'a race to create a stream was taken for a refusal');
    await Promise.all(rivals.map((rival, index) => insist(rival, 'contested', copies[index])));
    assert.deepEqual(new Set(await listen(link, 'contested').texts(3)), new Set(urls));

    const sent = ['first'];
    for (let round = 0; round < 20; round++) {
      const texts = Array.from({ length: 20 }, (_, index) => `${round}.${index}`);
      sent.push(...texts);
      await Promise.all([...texts.map(send), round === 10 && servers[Number(cluster?.leader?.slice(1))].kill()]);
    }
    await until(() => seen.size >= sent.length, { timeoutMs: 60_000, what: () => `all, and got ${seen.size}` });
    assert.deepEqual(seen, new Set(sent));
  });
});
