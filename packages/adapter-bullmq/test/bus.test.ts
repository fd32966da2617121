import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { type Job, Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { busCases, missing, startBus } from '../../adapter-redis/test/bus-cases.ts';
import { afterTest, bareClient } from '../../adapter-redis/test/support.ts';
import { bullmq, type WrappedProcessor, wrapProcessor } from '../src/index.ts';

describe('a bus on bullmq', () => {
  busCases(bullmq);

  it('does not ask again for what a plain Worker took, and does for what was lost', async () => {
    const { url } = await sharedServer('redis');
    const connection = bareClient(url);
    const take = (stays) => async (name) => {
      const worker = new Worker(name, async () => {}, { connection });
      afterTest(() => worker.close());
      await new Promise((resolve) => worker.once('completed', resolve));
      if (!stays) await worker.close();
    };
    assert.match(await missing(bullmq(url), take(true)), /Have the sender resend them, or skip them/);
    assert.match(await missing(bullmq(url), take(false)), /Its sender has been asked for them/);
  });

  describe('wrapProcessor', () => {
    let app: Awaited<ReturnType<typeof startBus>>;
    let connection: Redis;
    let queue: Queue;

    function work(processor: WrappedProcessor): Job[] {
      const completed: Job[] = [];
      const worker = new Worker(queue.name, processor, { connection });
      worker.on('completed', (job) => completed.push(job));
      afterTest(() => worker.close());
      return completed;
    }

    beforeEach(async () => {
      const { url } = await sharedServer('redis');
      [app, connection] = [await startBus(bullmq(url)), bareClient(url)];
      queue = new Queue(uniqueName('worker'), { connection });
      afterTest(() => queue.close());
    });

    it('handles plain jobs and whole transactions once, even on a Worker that runs one job at a time', async () => {
      const processor = await wrapProcessor(app.bus, queue.name, app.record);
      const completed = work(processor);
      await queue.add('paid', { id: 7 });
      await queue.add('paid', { id: 7 });
      await app.bus.transaction((tx) => {
        tx.send(queue.name, 'text');
        tx.send(queue.name, Buffer.from([255]));
      });
      await until(() => completed.length === 4);
      for (const job of completed) await processor(job);
      await until(async () => (await app.effects()).length >= 4);
      assert.deepEqual(await app.effects(), [{ id: 7 }, { id: 7 }, 'text', Buffer.from([255]).toJSON()]);
    });

    it('reads a job’s data as it was written, not as the Worker rounded it', async () => {
      const job = await queue.add('paid', 1);
      const data = '{"account":9007199254740993}';
      await connection.hset(queue.toKey(String(job.id)), 'data', data);
      const bodies: string[] = [];
      const intake = async () => ({ accept: async ({ message }) => void bodies.push(String(message.body)) });
      const completed = work(await wrapProcessor({ intake } as never, queue.name, () => {}));
      await until(() => completed.length === 1);
      assert.deepEqual(bodies, [data]);
    });

    it('completes a job whose handler fails, and holds the message', async () => {
      const completed = work(await wrapProcessor(app.bus, queue.name, () => Promise.reject(new PermanentError('no'))));
      await queue.add('paid', 1);
      await until(() => completed.length === 1);
      assert.equal((await app.bus.held.list({ destination: queue.name }))[0].reason, 'failed');
    });

    it('leaves a job for another Worker once the bus has closed', async () => {
      work(await wrapProcessor(app.bus, queue.name, app.record));
      await app.bus.close();
      const job = await queue.add('paid', 1);
      await until(() => job.isDelayed());
      assert.equal((await queue.getJob(String(job.id)))?.attemptsMade, 0);
    });
  });
});
