import { brokerConformance } from '@txwire/testing';
import { Redis } from 'ioredis';
import { redis } from '../src/index.ts';

const broker = (url: string) => redis(url, { claimAfterMs: 2000 });

describe('redis', () => {
  brokerConformance({
    describe,
    it,
    server: 'redis',
    broker,
    fanOut: broker,
    brokerIds: true,
    async deleteDestination(url, destination) {
      const connection = new Redis(url);
      await connection.del(destination);
      await connection.quit();
    },
  });
});
