import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { Queue } from 'bullmq';
import { afterTest, bareClient, cleanUp, message, open } from '../../adapter-redis/test/support.ts';
import { bullmq } from '../src/index.ts';

const older = createRequire(new URL('../../../integration/oldest/', import.meta.url));
const TEN = Array.from({ length: 10 }, (_, i) => i + 1);

for (const release of ['bullmq', 'bullmq-last-5']) {
  const isFirst = release === 'bullmq';

  describe(`bullmq beside a bare BullMQ ${isFirst ? '5.0.0' : '5, the last'}`, () => {
    let url: string;
    let name: string;
    let queue: ReturnType<typeof bare>;
    let bus: ReturnType<typeof open>;

    function bare(kind: string, ...args: unknown[]) {
      const options = { connection: bareClient(url), ...(args.pop() as object) };
      const resource = new (older(release)[kind])(...args, options);
      afterTest(() => resource.close());
      return resource;
    }

    async function workOn(queueName: string, count: number): Promise<unknown[]> {
      const bodies: unknown[] = [];
      bare('Worker', queueName, async (job: { data: unknown }) => void bodies.push(job.data), {});
      await until(() => bodies.length >= count, { what: () => `${count} jobs, not ${bodies}` });
      return bodies;
    }

    beforeEach(async () => {
      ({ url } = await sharedServer('redis'));
      name = uniqueName('queue');
      queue = bare('Queue', name, { streams: { events: { maxLen: 77 } } });
      await queue.waitUntilReady();
      bus = open(bullmq(url, { claimAfterMs: 5000 }));
    });
    afterEach(cleanUp);

    it('loses nothing that it sends to a queue paused with jobs in it', async () => {
      await queue.add('a', 0);
      await queue.pause();
      await bus.send(name, ...TEN);
      assert.equal(await bus.link.backlog(name, undefined), 11);
      await queue.resume();
      assert.deepEqual(await workOn(name, 11), [0, ...TEN]);
    });

    it('loses nothing that it sends to a queue paused while empty', async () => {
      await queue.pause();
      await bus.send(name, ...TEN);
      await queue.add('a', 11);
      await queue.resume();
      assert.deepEqual(await workOn(name, 11), [...TEN, 11]);
    });

    it('loses no job that it gives back, or that falls due, during a pause', async () => {
      await bus.send(name, 1, 2);
      const listener = await bus.listen(name, { ack: false });
      await listener.received(2);
      await queue.pause();
      await queue.add('a', 3);
      await queue.add('a', 4, { delay: 1 });
      await until(async () => (await queue.getDelayedCount()) === 0);
      await listener.consumer.close();
      await queue.resume();
      assert.deepEqual(await workOn(name, 4), [1, 2, 3, 4]);
    });

    it('releases a flow’s parent into a paused queue', async () => {
      await queue.add('a', 1);
      await queue.pause();
      const children = [{ name: 'child', queueName: `${name}-c`, data: 0 }];
      await bare('FlowProducer', {}).add({ name: 'parent', queueName: name, data: 2, children });
      await (await bus.listen(`${name}-c`)).received(1);
      await bus.drained(`${name}-c`);
      await queue.resume();
      assert.deepEqual((await workOn(name, 2)).sort(), [1, 2]);
    });

    for (const repeat of [
      { every: 100, limit: 3 },
      { pattern: '* * * * * *', limit: 2 },
    ]) {
      it(`keeps ${JSON.stringify(repeat)} repeating, with its data, up to its limit`, async () => {
        await queue.add('tick', { n: 1 }, { repeat });
        const listener = await bus.listen(name);
        await listener.received(repeat.limit);
        await bus.drained(name);
        assert.deepEqual(listener.bodies(), new Array(repeat.limit).fill({ n: 1 }));
      });
    }

    it('hands a series back to a Worker', async () => {
      await queue.add('tick', { n: 1 }, { repeat: { every: 100 } });
      const listener = await bus.listen(name);
      await listener.received(2);
      await listener.consumer.close();
      assert.deepEqual((await workOn(name, 3)).slice(0, 3), [{ n: 1 }, { n: 1 }, { n: 1 }]);
    });

    it('ends a series that its owner removes', async () => {
      await queue.add('tick', { n: 1 }, { repeat: { every: 100 } });
      await (await bus.listen(name)).received(2);
      assert.ok(await queue.removeRepeatable('tick', { every: 100 }));
      await bus.drained(name);
    });

    it('keeps priorities, in both directions and when it gives jobs back', async () => {
      await queue.add('a', 3, { priority: 3 });
      await bus.link.publish(name, [message(2, { native: { priority: 2 } })]);
      await queue.add('a', 1, { priority: 1 });
      const listener = await bus.listen(name, { ack: false });
      assert.deepEqual(await listener.received(3), [1, 2, 3]);
      await listener.consumer.close();
      await queue.add('a', 0);
      assert.deepEqual(await workOn(name, 4), [0, 1, 2, 3]);
    });

    it('changes no digit of a job’s data, and no setting of its queue', async () => {
      const body = Buffer.from('{ "account": 9007199254740993 }');
      await bus.link.publish(name, [message(0, { body })]);
      const { deliveries } = await bus.listen(name);
      await until(() => deliveries.length);
      assert.deepEqual(deliveries[0].message.body, body);
      assert.equal(await bareClient(url).hget(`bull:${name}:meta`, 'opts.maxLenEvents'), '77');
    });

    if (isFirst) return;

    it('keeps a job scheduler going', async () => {
      await queue.upsertJobScheduler('tick', { every: 100, limit: 3 }, { data: { n: 1 } });
      const listener = await bus.listen(name);
      await listener.received(3);
      await bus.drained(name);
      assert.deepEqual(listener.bodies(), [{ n: 1 }, { n: 1 }, { n: 1 }]);
    });

    // A BullMQ from before these features knows nothing of them, so txwire refuses to consume there.
    const knowsThem = 'setGlobalRateLimit' in Queue.prototype;

    it('keeps to a global concurrency, or refuses the queue', async () => {
      await queue.setGlobalConcurrency(2);
      await bus.send(name, ...TEN);
      if (!knowsThem) return assert.rejects(bus.listen(name), { code: 'BROKER_REFUSED', message: /concurrency/ });
      const listener = await bus.listen(name, { ack: false });
      await listener.received(2);
      assert.equal(await queue.getActiveCount(), 2);
      listener.deliveries[0].ack();
      assert.deepEqual(await listener.received(3), [1, 2, 3]);
    });

    it('keeps to a global rate limit, or refuses the queue', async () => {
      await queue.setGlobalRateLimit(2, 60_000);
      await bus.send(name, ...TEN);
      if (!knowsThem) return assert.rejects(bus.listen(name), { code: 'BROKER_REFUSED', message: /rate limit/ });
      await (await bus.listen(name)).received(2);
      await until(async () => (await queue.getActiveCount()) === 0);
      assert.equal(await queue.getWaitingCount(), 8);
    });

    it('fails a flow’s parent whose child failed', async () => {
      const children = [{ name: 'child', queueName: `${name}-c`, opts: { failParentOnFailure: true } }];
      const { job } = await bare('FlowProducer', {}).add({ name: 'parent', queueName: name, children });
      bare('Worker', `${name}-c`, () => Promise.reject(new Error('no')), {});
      const listener = await bus.listen(name);
      await until(() => job.isFailed());
      assert.deepEqual(listener.bodies(), []);
    });

    it('frees a deduplication id when its job is done', async () => {
      const listener = await bus.listen(name);
      for (const body of [1, 2]) {
        await queue.add('a', body, { deduplication: { id: 'same' } });
        await bus.drained(name);
      }
      assert.deepEqual(listener.bodies(), [1, 2]);
    });
  });
}
