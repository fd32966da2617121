import assert from 'node:assert/strict';
import { sharedServer, tcpProxy, uniqueName, until } from '@txwire/testing';
import type { ConfirmChannel } from 'amqplib';
import { rabbitmq } from '../src/index.ts';
import { afterTest, bareConnection, cleanUp, listen, message, open, openBus, outcomes } from './support.ts';

describe('rabbitmq queues that cannot be served', () => {
  let url: string;
  let channel: ConfirmChannel;
  let name: string;
  let version: string;

  beforeEach(async () => {
    ({ url } = await sharedServer('rabbitmq'));
    const connection = await bareConnection(url);
    version = connection.connection.serverProperties.version;
    channel = await connection.createConfirmChannel();
    name = uniqueName('queues');
  });
  afterEach(cleanUp);

  it('refuses to subscribe to a stream queue, and still publishes to one', async () => {
    await channel.assertQueue(name, { arguments: { 'x-queue-type': 'stream' } });
    for (const options of [{}, { routes: { [name]: {} } }]) {
      const { bus, record } = await openBus('receiver', rabbitmq(url, options));
      await assert.rejects(bus.subscribe(name, record), { code: 'BROKER_REFUSED', message: /is a stream/ });
    }
    const { link } = open(rabbitmq(url));
    assert.deepEqual(await outcomes(link, name, message('a')), ['confirmed']);
    await channel.prefetch(1);
    const read = await new Promise((resolve) => {
      channel.consume(name, (raw) => resolve(String(raw?.content)), { arguments: { 'x-stream-offset': 'first' } });
    });
    assert.equal(read, 'a');
    assert.match((await link.diagnose([name]))[0].problem, /stream/);
  });

  it("refuses another connection's exclusive queue", async () => {
    await channel.assertQueue(name, { exclusive: true, durable: false });
    const { consumer } = listen(open(rabbitmq(url)).link, name);
    await assert.rejects(consumer.ready, { code: 'BROKER_REFUSED', message: /exclusive/ });
  });

  it('has a refusal while a routed queue is deleted, and none in an outage or once it is back', async () => {
    const proxy = await tcpProxy(url);
    afterTest(proxy.close);
    await channel.assertQueue(name);
    const { consumer, texts } = listen(open(rabbitmq(proxy.url, { routes: { [name]: {} } })).link, name);
    await consumer.ready;
    assert.equal(consumer.refusal, undefined);
    await channel.deleteQueue(name);
    assert.match((await until(() => consumer.refusal)).message, /no queue/);
    proxy.cut();
    await until(() => !consumer.refusal);
    proxy.restore();
    await until(() => consumer.refusal);
    await channel.assertQueue(name);
    channel.sendToQueue(name, Buffer.from('back'));
    assert.deepEqual(await texts(1), ['back']);
    await until(() => !consumer.refusal);
  });

  it('from 3.13, creates quorum queues and reports classic ones', async function () {
    if (version.localeCompare('3.13', 'en', { numeric: true }) < 0) this.skip();
    const { link } = open(rabbitmq(url));
    await link.publish(name, [message('a')]);
    const limit = version.startsWith('3.') ? {} : { 'x-delivery-limit': -1 };
    await channel.assertQueue(name, { arguments: { 'x-queue-type': 'quorum', ...limit } });
    await channel.assertQueue(`${name}-classic`);
    const findings = await link.diagnose([name, `${name}-classic`]);
    assert.deepEqual(
      findings.map(({ setting }) => setting),
      [`x-queue-type of queue "${name}-classic"`, 'policies'],
    );
    assert.deepEqual(await listen(link, name).texts(1), ['a']);
  });
});
