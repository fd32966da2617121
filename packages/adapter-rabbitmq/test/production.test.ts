import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { freePort, type RabbitServer, startServer, uniqueName, until } from '@txwire/testing';
import { rabbitmq } from '../src/index.ts';
import { markerOf } from '../src/new-queue.ts';
import { bareConnection, cleanUp, hear, insist, listen, message, open, outcomes, selfSigned } from './support.ts';

const PASSWORD = 'p@ss/w:rd';
const MAX_MESSAGE_BYTES = 100_000;
const OWN_NAMES = '^(txwire|fresh)$';

const definitions = {
  vhosts: [{ name: '/' }, { name: 'replicated', metadata: { default_queue_type: 'quorum' } }],
  users: [
    { name: 'guest', password: 'guest', tags: '' },
    { name: 'mute', password: 'mute', tags: '' },
    { name: 'narrow', password: 'narrow', tags: '' },
    { name: 'app', password: PASSWORD, tags: '' },
  ],
  permissions: [
    { user: 'guest', vhost: '/', configure: '.*', write: '.*', read: '.*' },
    { user: 'guest', vhost: 'replicated', configure: '.*', write: '.*', read: '.*' },
    { user: 'mute', vhost: '/', configure: '^txwire', write: '^$', read: '^$' },
    { user: 'narrow', vhost: '/', configure: OWN_NAMES, write: OWN_NAMES, read: OWN_NAMES },
    { user: 'app', vhost: '/', configure: '^$', write: '^events$', read: '^orders$' },
  ],
  topic_permissions: [{ user: 'app', vhost: '/', exchange: 'events', write: '^order\\.', read: '.*' }],
  exchanges: [{ name: 'events', vhost: '/', type: 'topic', durable: true, auto_delete: false, arguments: {} }],
  queues: [{ name: 'orders', vhost: '/', durable: true, auto_delete: false, arguments: {} }],
  bindings: [
    { source: 'events', vhost: '/', destination: 'orders', destination_type: 'queue', routing_key: '#', arguments: {} },
  ],
};

describe('rabbitmq on a locked-down server', () => {
  let server: RabbitServer;
  let ca: string;
  let tlsPort: number;
  const appUrl = (password: string) => `amqps://app:${encodeURIComponent(password)}@127.0.0.1:${tlsPort}`;
  const routes = { orders: { exchange: 'events', routingKeyFromType: true } };

  before(async () => {
    const { cert, key } = await selfSigned();
    ca = cert;
    tlsPort = await freePort();
    server = await startServer('rabbitmq', {
      backend: 'process',
      files: { 'cert.pem': cert, 'key.pem': key, 'definitions.json': JSON.stringify(definitions) },
      config: `listeners.ssl.1 = 127.0.0.1:${tlsPort}
ssl_options.certfile = {dir}/cert.pem
ssl_options.keyfile = {dir}/key.pem
load_definitions = {dir}/definitions.json
max_message_size = ${MAX_MESSAGE_BYTES}`,
    });
  });
  afterEach(cleanUp);
  after(() => server.stop());

  it('works over TLS for a user who may configure nothing, and refuses only what that user may not do', async () => {
    const { link } = open(rabbitmq(appUrl(PASSWORD), { routes, socket: { ca } }));
    const messages = ['refund.made', 'order.paid'].map((type) => message(type, { type }));
    assert.deepEqual(await outcomes(link, 'orders', ...messages), ['refused', 'confirmed']);
    assert.equal(await link.backlog('orders', undefined), 1);
    assert.deepEqual(await listen(link, 'orders').texts(1), ['order.paid']);
    assert.deepEqual(await outcomes(link, 'unrouted', message('a')), ['refused']);
    await assert.rejects(listen(link, 'unrouted').consumer.ready, { code: 'BROKER_REFUSED' });
    const [finding] = await link.diagnose(['orders']);
    assert.deepEqual([finding.severity, finding.setting], ['notice', 'arguments of queue "orders"']);
  });

  it('does without signals, and says nothing, for users who may not use them', async () => {
    const permitted = hear(open(rabbitmq(server.url)).link, 'topic');
    await permitted.echo('first');
    for (const url of [appUrl(PASSWORD), appUrl('mute').replace('app:', 'mute:')]) {
      const { link, errors } = open(rabbitmq(url, { routes, socket: { ca } }));
      const denied = hear(link, 'topic');
      for (let round = 0; round < 10; round++) {
        link.signals.send('topic', 'x'.repeat(60_000));
        await link.backlog('orders', undefined).catch((error) => assert.equal(error.code, 'BROKER_REFUSED'));
        await link.ping();
      }
      assert.deepEqual([denied.listenings, errors], [0, []]);
    }
    await permitted.echo('last');
    assert.deepEqual(permitted.texts, ['first', 'last']);
  });

  it('drops what no queue is bound to if the route says so, and still refuses a missing exchange', async () => {
    const [exchange, channel] = [uniqueName('unwanted'), await (await bareConnection(server.url)).createChannel()];
    const route = { exchange, routingKeyFromType: true, unwanted: 'drop' } as const;
    const { link } = open(rabbitmq(server.url, { routes: { events: route } }));
    const send = () => outcomes(link, 'events', ...['bound', 'unbound'].map((type) => message(type, { type })));
    assert.deepEqual(await send(), ['refused', 'refused']);
    await channel.assertExchange(exchange, 'topic');
    await channel.bindQueue((await channel.assertQueue('', { exclusive: true })).queue, exchange, 'bound');
    assert.deepEqual(await send(), ['confirmed', 'unwanted']);
    assert.deepEqual([link.isRouted('events'), link.isRouted('other'), link.redeliveryMs], [true, false, 30_000]);
    assert.throws(() => rabbitmq(server.url, { routes: { a: { unwanted: 'drop' } } }), /needs an "exchange"/);
  });

  it('does not trust an unknown certificate', async () => {
    await assert.rejects(open(rabbitmq(appUrl(PASSWORD))).link.ping(), /self.signed certificate/);
  });

  it('waits for a new quorum queue, as a user who may not ask for its marker', async () => {
    const channel = await (await bareConnection(server.url)).createChannel();
    await channel.assertQueue('fresh', { arguments: { 'x-queue-type': 'quorum' } });
    await channel.assertQueue(markerOf('fresh'));
    const startedAt = performance.now();
    await listen(open(rabbitmq(server.url.replace('guest:guest', 'narrow:narrow'))).link, 'fresh').consumer.ready;
    assert.ok(performance.now() - startedAt > 1000);
  });

  it("from 3.13, knows a quorum queue that has its type from the virtual host's default", async function () {
    const url = `${server.url}/replicated`;
    const connection = await bareConnection(url);
    const { version } = connection.connection.serverProperties;
    if (version.localeCompare('3.13', 'en', { numeric: true }) < 0) this.skip();
    const channel = await connection.createChannel();
    await channel.assertQueue('default');
    await channel.assertQueue('classic', { arguments: { 'x-queue-type': 'classic' } });
    assert.deepEqual(
      (await open(rabbitmq(url)).link.diagnose(['default', 'classic'])).map(({ setting }) => setting),
      [
        ...(version.startsWith('3.') ? [] : ['x-delivery-limit of queue "default"']),
        'x-queue-type of queue "classic"',
        'policies',
      ],
    );
  });

  it('reports a wrong password without showing it, and blames no message', async () => {
    const { link, errors } = open(rabbitmq(appUrl('wrong-secret'), { routes, socket: { ca } }));
    await assert.rejects(listen(link, 'orders').consumer.ready, { code: 'BROKER_REFUSED' });
    assert.deepEqual(await outcomes(link, 'orders', message('a', { type: 'order.paid' })), ['unknown']);
    assert.match(inspect(errors), /ACCESS_REFUSED/);
    assert.doesNotMatch(inspect(errors, { depth: 9 }), /wrong-secret/);
  });

  it("learns the server's lower size limit from its first refusal", async () => {
    const { link } = open(rabbitmq(server.url));
    const large = message('x'.repeat(MAX_MESSAGE_BYTES + 1));
    assert.deepEqual(await outcomes(link, uniqueName('size'), large, message('a')), ['refused', 'confirmed']);
    assert.equal(link.maxMessageBytes, MAX_MESSAGE_BYTES);
  });

  it('goes on consuming through a memory alarm, and publishes again after it', async () => {
    const name = uniqueName('alarm');
    const [{ link, errors }, closing] = [0, 1].map(() => open(rabbitmq(server.url, { timeoutMs: 1500 })));
    await insist(link, name, message('a'));
    await insist(closing.link, name, message('b'));
    await server.ctl(['set_vm_memory_high_watermark', '0.000001']);
    const blocked = (each: typeof link) =>
      until(async () => (await outcomes(each, name, message('c')))[0] === 'unknown');
    await Promise.all([blocked(link), blocked(closing.link)]);
    assert.match(errors[0].message, /blocked publishing.*memory/);
    await assert.rejects(link.ping(), /blocked/);

    const inbox = listen(link, name, { prefetch: 1 });
    (await inbox.take(1))[0].ack();
    assert.deepEqual(await inbox.texts(2), ['a', 'b']);
    await Promise.all([closing.link.close(), server.ctl(['set_vm_memory_high_watermark', '0.9'])]);
    await insist(link, name, message('d'));
  });

  it('has a refusal while the server answers and its quorum queue does not, as when that has no leader', async () => {
    const name = uniqueName('leaderless');
    const channel = await (await bareConnection(server.url)).createChannel();
    await channel.assertQueue(name, { arguments: { 'x-queue-type': 'quorum' } });
    await server.ctl(['eval', `sys:suspend('%2F_${name}').`]);
    const { consumer, texts } = listen(open(rabbitmq(server.url, { timeoutMs: 1500 })).link, name);
    assert.match((await until(() => consumer.refusal)).message, /no leader/);
    await server.ctl(['eval', `sys:resume('%2F_${name}').`]);
    channel.sendToQueue(name, Buffer.from('back'));
    assert.deepEqual(await texts(1), ['back']);
    await until(() => !consumer.refusal);
  });

  it('keeps what it confirmed through a crash, in quorum queues that another bus has only just created', async () => {
    const name = uniqueName('young');
    const [creator, other] = [0, 1].map(() => open(rabbitmq(server.url, { queueType: 'quorum' })).link);
    const bare = await bareConnection(server.url);
    const exists = async (queue: string) => {
      const channel = (await bare.createChannel()).on('error', () => {});
      return channel.checkQueue(queue).catch(() => false);
    };
    const groups = [undefined, 'audit'];
    for (const group of groups) listen(creator, name, { group });
    await until(async () => (await exists(name)) && exists(`${name}@audit`), { intervalMs: 5 });
    await listen(other, name, { group: 'audit' }).consumer.ready;
    assert.deepEqual(await outcomes(other, name, message('a')), ['confirmed']);
    await server.kill();
    await Promise.all([creator.close(), other.close(), server.restart()]);

    const { link } = open(rabbitmq(server.url));
    await insist(link, name, message('b'));
    for (const group of groups) {
      const { deliveries } = listen(link, name, { group });
      const texts = () => deliveries.map((delivery) => String(delivery.message.body));
      await until(() => texts().includes('b'));
      assert.deepEqual([...new Set(texts())], ['a', 'b']);
    }
  });
});
