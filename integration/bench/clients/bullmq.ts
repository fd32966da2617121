import { type Job, Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import type { Run } from '../run.ts';
import { type Client, PREFETCH } from './client.ts';

export async function open(run: Run): Promise<Client> {
  const { name } = run.job;
  const connection = new Redis(run.url(), { maxRetriesPerRequest: null });
  run.defer(() => connection.quit());
  const queue = new Queue(name, { connection, defaultJobOptions: { removeOnComplete: true } });
  run.defer(() => queue.close());
  await queue.waitUntilReady();

  // BullMQ has no batched acknowledgement. Its docs advise a concurrency of 100 to 300 for jobs that wait on I/O.
  async function work(process: (job: Job<string>) => Promise<void>): Promise<void> {
    const worker = new Worker(name, process, { connection, concurrency: PREFETCH });
    run.defer(() => worker.close());
    await worker.waitUntilReady();
  }

  return {
    async publish(messages) {
      await queue.addBulk(
        messages.map(({ id, json }) => ({ name: 'bench', data: json, opts: id ? { jobId: id } : {} })),
      );
    },
    consume: (handle) => work((job) => handle({ id: job.id as string, json: job.data })),
    consumeBare: (handle) => work(async (job) => handle(job.data)),
  };
}
