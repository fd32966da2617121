import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import type { ConfirmChannel } from 'amqplib';
import { rabbitmq } from '../src/index.ts';
import { bareConnection, cleanUp, listen, message, open, outcomes, skipAhead } from './support.ts';

describe('rabbitmq beside plain clients', () => {
  let url: string;
  let channel: ConfirmChannel;
  let name: string;
  const next = (queue: string) => until(() => channel.get(queue, { noAck: true }));

  beforeEach(async () => {
    ({ url } = await sharedServer('rabbitmq'));
    channel = await (await bareConnection(url)).createConfirmChannel();
    name = uniqueName('interop');
  });
  afterEach(cleanUp);

  it('gives a plain consumer the body, persistent, with standard properties', async () => {
    const { link } = open(rabbitmq(url));
    const fields = { id: 'm1', type: 'paid', contentType: 'text/plain', headers: { tenant: 'é' } };
    await link.publish(name, [message('hello', { ...fields, native: { priority: 3, correlationId: 'c' } })]);
    const { content, properties } = await next(name);
    const { messageId, type, contentType, deliveryMode, priority, correlationId, headers } = properties;
    assert.deepEqual(
      [String(content), messageId, type, contentType, deliveryMode, priority, correlationId, headers?.tenant],
      ['hello', 'm1', 'paid', 'text/plain', 2, 3, 'c', 'é'],
    );
  });

  it('reads what a plain producer sends straight to the queue, with headers of any type', async () => {
    const inbox = listen(open(rabbitmq(url)).link, name);
    await inbox.consumer.ready;
    const headers = { text: 'a', number: 7, flag: true, bytes: Buffer.from('b'), table: { list: [1] } };
    channel.sendToQueue(name, Buffer.from('plain'), { headers, replyTo: 'me' });
    const [{ message: got }] = await inbox.take(1);
    assert.deepEqual([got.id, got.type, String(got.body)], [undefined, undefined, 'plain']);
    assert.deepEqual(got.headers, { text: 'a', number: '7', flag: 'true', bytes: 'b', table: '{"list":[1]}' });
    assert.deepEqual(got.native, { exchange: '', routingKey: name, replyTo: 'me' });
  });

  it('uses an existing queue whatever its arguments, and reports a full one as worth another try', async () => {
    await channel.assertQueue(name, { maxPriority: 5, maxLength: 1, overflow: 'reject-publish' });
    const { link } = open(rabbitmq(url, { queueType: 'quorum' }));
    assert.deepEqual(await outcomes(link, name, message('a')), ['confirmed']);
    assert.deepEqual(await outcomes(link, name, message('b')), ['unknown']);
    assert.deepEqual(await listen(link, name).texts(1), ['a']);
  });

  it('keeps an auto-delete queue through a resize', async () => {
    await channel.assertQueue(name, { autoDelete: true });
    const { link, errors } = open(rabbitmq(url));
    await link.publish(name, [message('a'), message('b')]);
    const inbox = listen(link, name, { prefetch: 1 });
    await inbox.take(1);
    inbox.consumer.resize(2);
    assert.deepEqual([await inbox.texts(2), errors], [['a', 'b'], []]);
  });

  it('acknowledges what overtakes a slow delivery, however large the prefetch', async () => {
    const { link } = open(rabbitmq(url));
    await link.publish(
      name,
      Array.from({ length: 201 }, (_, index) => message(String(index))),
    );
    const inbox = listen(link, name, { prefetch: 200 });
    (await inbox.take(200))[5].ack();
    assert.equal((await inbox.texts(201)).at(-1), '200');
  });

  it('carries every kind of character that a name may hold', async () => {
    const destination = `txwire.reply.{é}/a:b-${name}`;
    const { link } = open(rabbitmq(url));
    const audit = listen(link, destination, { group: 'audit' });
    await audit.consumer.ready;
    await link.publish(destination, [message('a')]);
    assert.deepEqual([String((await next(destination)).content), await audit.texts(1)], ['a', ['a']]);
  });

  it('binds a queue again that a plain client made again while a group kept publishes routable', async () => {
    await channel.assertQueue(name);
    const { link } = open(rabbitmq(url, { queueType: 'classic' }));
    await listen(link, name, { group: 'audit' }).consumer.ready;
    await link.publish(name, [message('before')]);
    await channel.deleteQueue(name);
    await channel.assertQueue(name);
    skipAhead(10_000);
    await link.publish(name, [message('after')]);
    assert.equal(String((await next(name)).content), 'after');
  });

  describe('quorum queues', () => {
    it('drops nothing after many redeliveries, and shows the same headers each time', async () => {
      const { link } = open(rabbitmq(url, { queueType: 'quorum' }));
      await link.publish(name, [message('a', { headers: { mine: '1' } })]);
      for (let round = 0; round < 25; round++) {
        const inbox = listen(link, name, { prefetch: 1 });
        assert.deepEqual({ ...(await inbox.take(1))[0].message.headers }, { mine: '1' });
        await inbox.consumer.close();
      }
      assert.deepEqual(
        (await link.diagnose([name])).map((finding) => finding.setting),
        ['policies'],
      );
    });

    it('goes on consuming a routed queue that is deleted and made again at once', async () => {
      const create = () => channel.assertQueue(name, { arguments: { 'x-queue-type': 'quorum' } });
      await create();
      const inbox = listen(open(rabbitmq(url, { routes: { [name]: {} } })).link, name);
      await inbox.consumer.ready;
      await channel.deleteQueue(name);
      await create();
      channel.sendToQueue(name, Buffer.from('after'));
      assert.deepEqual(await inbox.texts(1), ['after']);
    });

    it('keeps order and redelivers nothing while it is resized under load', async () => {
      await channel.assertQueue(name, { arguments: { 'x-queue-type': 'quorum' } });
      const { link, errors } = open(rabbitmq(url));
      const texts = Array.from({ length: 3000 }, (_, index) => String(index));
      await link.publish(
        name,
        texts.map((text) => message(text)),
      );
      const seen: string[] = [];
      const { consumer } = listen(link, name, {
        onDelivery(delivery) {
          if (seen.push(`${delivery.message.body}${delivery.redelivered ? '!' : ''}`) % 250 === 0) {
            consumer.resize(seen.length % 500 === 0 ? 20 : 150);
          }
          setImmediate(() => delivery.ack());
        },
      });
      await until(() => seen.length >= texts.length);
      assert.deepEqual([seen, errors], [texts, []]);
    });
  });

  describe('routes', () => {
    it('routes by type, and refuses only what no queue is bound for', async () => {
      await channel.assertExchange(name, 'topic');
      await channel.assertQueue(`${name}-paid`);
      await channel.bindQueue(`${name}-paid`, name, '*.paid');
      const route = { exchange: name, routingKeyFromType: true, groups: { paid: `${name}-paid` } };
      const { link } = open(rabbitmq(url, { routes: { events: route } }));
      assert.equal(link.routesByType('events'), true);
      const messages = ['order.paid', 'order.lost', 'fee.paid'].map((type) => message(type, { type }));
      assert.deepEqual(await outcomes(link, 'events', ...messages), ['confirmed', 'refused', 'confirmed']);
      channel.publish(name, 'plain.paid', Buffer.from(''));
      const deliveries = await listen(link, 'events', { group: 'paid' }).take(3);
      assert.deepEqual(
        deliveries.map((delivery) => delivery.message.type),
        ['order.paid', 'fee.paid', 'plain.paid'],
      );
      assert.throws(() => link.check('events', { headers: {} }), { code: 'INVALID_MESSAGE' });
      assert.throws(() => listen(link, 'events', { group: 'constructor' }), { code: 'UNSUPPORTED' });
    });

    it('declares nothing, and leaves other destinations unharmed by a route that does not exist', async () => {
      const { link, errors } = open(rabbitmq(url, { routes: { gone: { exchange: `${name}-x`, queue: `${name}-q` } } }));
      await link.publish(name, [message('first')]);
      const many = Array.from({ length: 2000 }, () => message('x'.repeat(4000)));
      const [gone, other] = await Promise.all([outcomes(link, 'gone', ...many), outcomes(link, name, ...many)]);
      assert.deepEqual([new Set(gone), new Set(other)], [new Set(['refused']), new Set(['confirmed'])]);
      await assert.rejects(listen(link, 'gone').consumer.ready, { code: 'BROKER_REFUSED', message: /no queue/ });
      assert.deepEqual([await link.backlog('gone', undefined), errors], [0, []]);
    });
  });

  it('refuses the one message that the server objects to, and delivers those around it', async () => {
    const { link, errors } = open(rabbitmq(url));
    const others = Array.from({ length: 200 }, (_, index) => message(String(index).padEnd(20_000)));
    const forged = message('forged', { native: { userId: 'somebody-else' } });
    const results = await outcomes(link, name, others[0], forged, ...others.slice(1));
    assert.deepEqual([results, errors], [['confirmed', 'refused', ...others.slice(1).map(() => 'confirmed')], []]);
    const ids = new Set<string | undefined>();
    listen(link, name, { prefetch: 500, onDelivery: (delivery) => ids.add(delivery.message.id) });
    await until(() => ids.size >= others.length);
    assert.deepEqual(ids, new Set(others.map(({ id }) => id)));
  });

  it('names the queue arguments that lose messages', async () => {
    await channel.assertQueue(name, { arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 5 }, maxLength: 9 });
    await channel.assertQueue(`${name}-2`, {
      durable: true,
      autoDelete: true,
      messageTtl: 60_000,
      deadLetterExchange: '',
    });
    const findings = await open(rabbitmq(url)).link.diagnose([name, `${name}-2`]);
    const dangers = findings.filter(({ severity, setting }) => severity === 'danger' && !/queue-type/.test(setting));
    assert.deepEqual(
      dangers.map(({ setting }) => setting.replace(name, 'q')),
      [
        'x-max-length of queue "q"',
        'x-delivery-limit of queue "q"',
        'auto-delete of queue "q-2"',
        'x-message-ttl of queue "q-2"',
      ],
    );
    assert.match(dangers[1].problem, /dropped after 5 /);
  });

  it('checks names, headers and native fields before anything is sent', () => {
    const { link } = open(rabbitmq(url));
    assert.throws(() => link.check('amq.mine', { headers: {} }), { code: 'INVALID_NAME' });
    assert.throws(() => link.check(name, { headers: { CC: 'other' } }), { code: 'INVALID_MESSAGE' });
    assert.throws(() => link.check(name, { headers: {}, type: 'é'.repeat(128) }), { code: 'INVALID_MESSAGE' });
    assert.throws(() => link.check(name, { headers: { big: 'x'.repeat(66_000) } }), { code: 'MESSAGE_TOO_LARGE' });
    assert.throws(
      () => link.check(name, { headers: {}, native: { persistent: false } }),
      /"persistent" is not a known/,
    );
  });

  it('refuses bad options, without showing the URL', () => {
    assert.throws(() => rabbitmq(url, { queuetype: 'quorum' } as never), /"queuetype" is not a known option/);
    assert.throws(() => rabbitmq(url, { routes: { a: { routingKey: 'k' } } }), /needs an "exchange"/);
    for (const source of ['http://me:secret@127.0.0.1', 'amqp://me:secret@', undefined, channel]) {
      assert.throws(
        () => rabbitmq(source as never),
        (error: Error) => /pass an amqp:/.test(error.message) && !/secret/.test(error.message),
      );
    }
  });
});
