import { Redis } from 'ioredis';
import type { Run } from '../run.ts';
import { BARE_PREFETCH, type Client, PREFETCH } from './client.ts';

type Entry = [entry: string, fields: [string, id: string, string, json: string]];

export async function open(run: Run): Promise<Client> {
  const stream = run.job.name;
  const redis = new Redis(run.url(), { enableAutoPipelining: true });
  run.defer(() => redis.quit());
  await redis.ping();

  /** Reads again whenever `take` resolves. */
  async function read(count: number, take: (entries: Entry[]) => unknown): Promise<void> {
    await redis.xgroup('CREATE', stream, 'app', '0', 'MKSTREAM');
    const reader = new Redis(run.url());
    run.defer(() => reader.quit());
    run.repeat(async () => {
      const reply = await reader.xreadgroup('GROUP', 'app', 'a', 'COUNT', count, 'BLOCK', 200, 'STREAMS', stream, '>');
      if (reply) await take((reply as [[string, Entry[]]])[0][1]);
    });
  }

  return {
    async publish(messages) {
      const pipeline = redis.pipeline();
      for (const { id, json } of messages) pipeline.xadd(stream, '*', 'id', id, 'json', json);
      for (const [error] of (await pipeline.exec()) ?? []) if (error) throw error;
    },
    consume(handle) {
      const inHand = new Set<Promise<void>>();
      return read(PREFETCH / 2, async (entries) => {
        for (const [entry, [, id, , json]] of entries) {
          const done: Promise<void> = handle({ id, json }).then(() => {
            inHand.delete(done);
            void redis.xack(stream, 'app', entry);
          });
          inHand.add(done);
        }
        while (inHand.size > PREFETCH / 2) await inHand.values().next().value;
      });
    },
    consumeBare: (handle) =>
      read(BARE_PREFETCH, (entries) => {
        for (const [, fields] of entries) handle(fields[3]);
        void redis.xack(stream, 'app', ...entries.map(([entry]) => entry));
      }),
  };
}
