// Compiled and never run, in an app that has neither NATS nor SQLite.
import { bullmq, wrapProcessor } from '@txwire/adapter-bullmq';
import { rabbitmq } from '@txwire/adapter-rabbitmq';
import { redis } from '@txwire/adapter-redis';
import { dashboard } from '@txwire/cli';
import { PermanentError, txwire } from '@txwire/core';
import { type Broker, TxwireError } from '@txwire/core/adapter';
import { expressIdempotency } from '@txwire/http';
import { saga } from '@txwire/sagas';
import { postgres } from '@txwire/store-postgres';
import { testbed } from '@txwire/testing';
import { connect } from 'amqplib';
import type { Redis } from 'ioredis';
import type { Pool } from 'pg';

export const others = [dashboard, expressIdempotency, PermanentError, saga, testbed, TxwireError, wrapProcessor];

export async function main(pool: Pool, ioredis: Redis) {
  const brokers: Broker[] = [rabbitmq(await connect('amqp://mq')), redis(ioredis), bullmq(ioredis)];
  // @ts-expect-error Not amqplib's.
  rabbitmq(pool);
  const bus = await txwire<{ billing: number }>({ name: 'shop', store: postgres(pool), broker: brokers[0] });
  await bus.transaction(async (tx) => {
    await tx.db.query('select 1');
    // @ts-expect-error Not a method of pg's client.
    tx.db.prepare('select 1');
  });
}
