// Part of `pnpm test:oldest`, which would prove nothing if the preload stopped working.
import assert from 'node:assert/strict';
import { OLDEST_CLIENTS } from '../../packages/core/src/model/clients.ts';

describe('this run', () => {
  for (const client of ['amqplib', 'bullmq', 'ioredis', 'pg']) {
    it(`loads ${client} ${OLDEST_CLIENTS[client]}`, () => {
      assert.match(import.meta.resolve(client), new RegExp(`/${client}@${OLDEST_CLIENTS[client]}[/_]`));
    });
  }
});
