import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { FlowProducer, type Job, Queue, Worker } from 'bullmq';
import { Cluster, Redis } from 'ioredis';
import { commonCases } from '../../adapter-redis/test/common-cases.ts';
import { afterMore, afterTest, bareClient, message, open } from '../../adapter-redis/test/support.ts';
import { type BullmqOptions, bullmq } from '../src/index.ts';

describe('bullmq', () => {
  let url: string;
  let connection: Redis;
  let name: string;
  const start = (options: BullmqOptions = {}) => open(bullmq(url, { claimAfterMs: 2000, ...options }));

  function closing<T extends { close(): Promise<void> }>(resource: T): T {
    afterTest(() => resource.close());
    return resource;
  }
  const queueOf = (queue = name) => closing(new Queue(queue, { connection }));

  async function workOn(queue: string, count: number): Promise<Job[]> {
    const jobs: Job[] = [];
    const worker = closing(new Worker(queue, async () => {}, { connection }));
    worker.on('completed', (job) => jobs.push(job));
    await until(() => jobs.length === count);
    return jobs;
  }

  beforeEach(async () => {
    ({ url } = await sharedServer('redis'));
    connection = bareClient(url);
    name = uniqueName('queue');
  });

  commonCases(bullmq, { prefix: '{bull}' });

  it('refuses a keyPrefix, a cluster without a hash tag, and options that could drop a job', () => {
    assert.throws(() => bullmq(new Redis(url, { keyPrefix: 'a', lazyConnect: true })), /use "prefix"/);
    assert.throws(() => bullmq(new Cluster([], { lazyConnect: true })), /hash tag/);
    for (const native of [{ jobId: 'a' }, { deduplication: { id: 'a' } }, { priority: 0.5 }]) {
      assert.throws(() => start().link.check(name, { headers: {}, native }), { code: 'INVALID_MESSAGE' });
    }
  });

  describe('sending to a Worker', () => {
    it('adds ordinary jobs, which leave nothing behind', async () => {
      const sent = [
        message({ cents: 900 }, { id: 'm1', copyId: '12', type: 'paid', headers: { tenant: 'é' } }),
        message(0, { copyId: 'meta', body: Buffer.from('a "text"'), contentType: 'text/plain' }),
        message(0, { copyId: 'a:b', body: Buffer.from([255, 0]), contentType: 'application/octet-stream' }),
        message(0, { body: Buffer.from('{broken') }),
      ];
      await start().link.publish(name, sent);
      const jobs = await workOn(name, 4);
      const data = jobs.map((job) => job.data);
      assert.deepEqual(data, [{ cents: 900 }, 'a "text"', '/wA=', btoa('{broken')]);
      assert.deepEqual([jobs[0].name, jobs[1].name], ['paid', 'message']);
      assert.deepEqual(jobs[0].opts.txwire, { id: 'm1', headers: { tenant: 'é' }, contentType: 'application/json' });
      assert.equal(await queueOf().getCompletedCount(), 0);
    });

    it('passes native options on', async () => {
      const natives = [{ priority: 2, attempts: 3, backoff: 50 }, { priority: 1 }];
      const sent = natives.map((native, i) => message(i, { native }));
      await start().link.publish(name, sent);
      const [first, second] = await workOn(name, 2);
      assert.deepEqual([first.data, second.opts.attempts, second.opts.backoff], [1, 3, { type: 'fixed', delay: 50 }]);
    });

    it('adds a repeated publish once, and a resend again', async () => {
      const { link } = start();
      const sent = message(1);
      await link.publish(name, [sent, sent, { ...sent, copyId: 'again' }]);
      assert.equal(await link.backlog(name, undefined), 2);
    });
  });

  describe('receiving from a Queue', () => {
    it('delivers the data and name, and takes no job id for a message id', async () => {
      const [bus, queue] = [start(), queueOf()];
      const listener = await bus.listen(name);
      for (const timestamp of [1000, 2000]) {
        await queue.add('paid', { cents: 900 }, { jobId: 'order-7', timestamp, removeOnComplete: true });
        await bus.drained(name);
      }
      assert.deepEqual(listener.bodies(), [{ cents: 900 }, { cents: 900 }]);
      const [{ message: got, brokerId }, second] = listener.deliveries;
      assert.deepEqual([got.id, got.type, got.native?.jobId], [undefined, 'paid', 'order-7']);
      assert.notEqual(brokerId, second.brokerId);
      assert.equal(await queue.getCompletedCount(), 0);
    });

    it("keeps a producer's completed job, which blocks a repeat of its id, and removes its own", async () => {
      const [bus, queue] = [start(), queueOf()];
      const listener = await bus.listen(name);
      for (const body of [1, 2]) {
        await queue.add('paid', 'once', { jobId: 'order-7' });
        await bus.send(name, body);
        await bus.drained(name);
      }
      assert.deepEqual([listener.bodies(), await queue.getCompletedCount()], [['once', 1, 2], 1]);
    });

    it('keeps as many completed jobs as the job or the options ask for', async () => {
      const queue = queueOf();
      await queue.add('removed', 0);
      await queue.add('kept', 1, { removeOnComplete: false });
      const bus = start({ keepCompleted: 0 });
      await bus.listen(name);
      await bus.drained(name);
      assert.equal(await queue.getCompletedCount(), 1);
      await bus.link.close();
      const keeper = start({ keepCompleted: 2 });
      await keeper.send(name, 2, 3, 4);
      await keeper.listen(name);
      await keeper.drained(name);
      assert.equal(await queue.getCompletedCount(), 2);
    });

    it('honours delays, pauses and rate limits without waiting for an upkeep', async () => {
      const queue = queueOf();
      const listener = await start({ claimAfterMs: 3_600_000 }).listen(name);
      await queue.setGlobalRateLimit?.(1, 100);
      await queue.pause();
      await Promise.all([queue.add('a', 1), queue.add('a', 2)]);
      assert.deepEqual(listener.bodies(), []);
      await queue.resume();
      await listener.received(2);
      await queue.add('a', 3, { delay: 200 });
      assert.deepEqual(await listener.received(3), [1, 2, 3]);
    });

    it('keeps a job scheduler going', async function () {
      if (!('upsertJobScheduler' in Queue.prototype)) this.skip();
      await queueOf().upsertJobScheduler('tick', { every: 50, limit: 3 }, { data: { n: 1 } });
      assert.deepEqual(await (await start().listen(name)).received(3), [{ n: 1 }, { n: 1 }, { n: 1 }]);
    });

    it('releases a flow’s parent, and fails one whose child failed', async () => {
      const flows = closing(new FlowProducer({ connection }));
      const parent = { name: 'parent', queueName: name };
      const listener = await start().listen(name);
      await flows.add({ ...parent, data: 2, children: [{ name: 'child', queueName: name, data: 1 }] });
      assert.deepEqual(await listener.received(2), [1, 2]);
      const child = { name: 'child', queueName: `${name}-c`, opts: { failParentOnFailure: true } };
      const { job } = await flows.add({ ...parent, data: 3, children: [child] });
      closing(new Worker(child.queueName, () => Promise.reject(new Error('no')), { connection }));
      await until(() => job.isFailed());
      assert.deepEqual(listener.bodies(), [1, 2]);
    });

    it('reports a job whose data is gone, and goes on', async () => {
      const job = await queueOf().add('a', 1);
      await connection.del(`bull:${name}:${job.id}`);
      const bus = start();
      await bus.send(name, 2);
      assert.deepEqual(await (await bus.listen(name)).received(1), [2]);
      await bus.drained(name);
      assert.equal(bus.losses().length, 1);
    });

    it('resumes after the queue is obliterated', async () => {
      const queue = queueOf();
      const listener = await start().listen(name);
      await queue.obliterate();
      await queue.add('a', 1);
      assert.deepEqual(await listener.received(1), [1]);
    });
  });

  describe('stalls', () => {
    it('never fail a job, even one that a Worker’s check has condemned', async () => {
      const bus = start({ claimAfterMs: 400 });
      const job = await queueOf().add('a', 1);
      const listener = await bus.listen(name, { ack: false });
      for (let stalls = 1; stalls <= 3; stalls++) {
        await listener.received(stalls);
        if (stalls === 3)
          await connection.hset(`bull:${name}:${job.id}`, 'defa', 'job stalled more than allowable limit');
        else assert.equal(await connection.hexists(`bull:${name}:${job.id}`, 'defa'), 0);
        await connection.del(`bull:${name}:${job.id}:lock`);
      }
      await listener.received(4);
      assert.equal(await queueOf().getFailedCount(), 0);
    });

    it('do not happen to a live consumer', async () => {
      const bus = start();
      await bus.send(name, 1);
      const listener = await bus.listen(name, { ack: false });
      await afterMore(connection, 'smembers', 7);
      assert.deepEqual([listener.bodies(), listener.deliveries[0].revoked], [[1], false]);
    });
  });

  describe('groups and routes', () => {
    it('gives a group a queue of its own, which fills while the group is away', async () => {
      const bus = start();
      await (await bus.listen(`${name}:eu`, { group: 'audit' })).consumer.close();
      await start().send(`${name}:eu`, 1);
      for (const queue of [`${name}%3Aeu`, `${name}%3Aeu@audit`]) assert.equal((await workOn(queue, 1))[0].data, 1);
    });

    it('registers a group again if the registry is lost, and reports it', async () => {
      const bus = start();
      const listener = await bus.listen(name, { group: 'audit' });
      await connection.del(`bull:${name}:txwire:groups`);
      await until(() => bus.losses().length);
      await bus.send(name, 1);
      assert.deepEqual(await listener.received(1), [1]);
    });

    it('maps onto existing queues, and creates none', async () => {
      const bus = start({ routes: { billing: { queue: name, groups: { audit: `${name}-audit` } } } });
      assert.equal((await bus.link.publish('billing', [message(1)]))[0].outcome, 'refused');
      await assert.rejects(bus.listen('billing'), { code: 'BROKER_REFUSED' });
      await assert.rejects(bus.listen('billing', { group: 'other' }), { code: 'UNSUPPORTED' });
      assert.deepEqual(await connection.keys(`bull:${name}*`), []);
      for (const queue of [queueOf(), queueOf(`${name}-audit`)])
        await until(() => connection.exists(queue.toKey('meta')));
      await bus.send('billing', 2);
      for (const group of [undefined, 'audit']) {
        assert.deepEqual(await (await bus.listen('billing', { group })).received(1), [2]);
      }
    });
  });
});
