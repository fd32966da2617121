import { brokerConformance } from '@txwire/testing';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { bullmq } from '../src/index.ts';

const broker = (url: string) => bullmq(url, { claimAfterMs: 2000 });

describe('bullmq', () => {
  brokerConformance({
    describe,
    it,
    server: 'redis',
    broker,
    fanOut: broker,
    brokerIds: true,
    async deleteDestination(url, destination) {
      const connection = new Redis(url);
      await new Queue(destination, { connection }).obliterate({ force: true });
      await connection.quit();
    },
  });
});
