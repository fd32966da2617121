import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { Queue } from 'bullmq';
import { serverCases } from '../../adapter-redis/test/server-cases.ts';
import { afterTest, bareClient, message, open, privateServer } from '../../adapter-redis/test/support.ts';
import { bullmq } from '../src/index.ts';

describe('bullmq on others’ servers', () => {
  serverCases(bullmq, (destination) => `bull:${destination}:wait`);

  it('has a refusal while a routed queue is gone', async () => {
    const [{ url }, name] = [await sharedServer('redis'), uniqueName('routed')];
    const connection = bareClient(url);
    const queue = new Queue(name, { connection });
    afterTest(() => queue.close());
    await until(() => connection.exists(queue.toKey('meta')));
    const { consumer } = await open(bullmq(url, { claimAfterMs: 400, routes: { a: { queue: name } } })).listen('a');
    await queue.obliterate();
    await until(() => /does not exist/.test(String(consumer.refusal)));
    await connection.hset(queue.toKey('meta'), 'opts.maxLenEvents', 10_000);
    await until(() => !consumer.refusal);
  });

  it('has a refusal while Redis is too full to hand out a job', async () => {
    const { url } = await privateServer();
    const [admin, bus] = [bareClient(url), open(bullmq(url, { claimAfterMs: 400 }))];
    await bus.send('a', 1, 2);
    const { consumer, received } = await bus.listen('a', { prefetch: 1, ack: false });
    await received(1);
    await admin.config('SET', 'maxmemory', '1');
    consumer.resize(2);
    await until(() => /OOM/.test(String(consumer.refusal)));
    assert.equal((await bus.link.publish('a', [message(3)]))[0].outcome, 'unknown');
    await admin.config('SET', 'maxmemory', '0');
    assert.deepEqual(await received(2), [1, 2]);
    await until(() => !consumer.refusal);
  });

  it('goes on after the script cache is flushed', async () => {
    const { url } = await privateServer();
    const bus = open(bullmq(url, { claimAfterMs: 400 }));
    const listener = await bus.listen('a');
    await bus.send('a', 1);
    await bus.drained('a');
    await bareClient(url).script('FLUSH');
    const sent = message(2);
    await until(async () => (await bus.link.publish('a', [sent]))[0].outcome === 'confirmed');
    assert.deepEqual(await listener.received(2), [1, 2]);
  });

  it('delivers a job whose data is not JSON, for core to hold', async () => {
    const [{ url }, name] = [await sharedServer('redis'), uniqueName('broken')];
    const bus = open(bullmq(url));
    await bus.link.publish(name, [message(1, { copyId: 'a' })]);
    await bareClient(url).hset(`bull:${name}:txw-a`, 'data', '{broken');
    const { deliveries } = await bus.listen(name);
    await bus.drained(name);
    assert.equal(String(deliveries[0].message.body), '{broken');
  });
});
