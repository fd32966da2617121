// Compiled and never run: against the sources, and against each kind of install as both ESM and CommonJS.
import { bullmq } from '@txwire/adapter-bullmq';
import { nats } from '@txwire/adapter-nats';
import { rabbitmq } from '@txwire/adapter-rabbitmq';
import { type RedisDb, redis, redisStore } from '@txwire/adapter-redis';
import { type Broker, type Bus, type Message, memoryBroker, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sqlite } from '@txwire/store-sqlite';
import { type MemoryDb, testbed } from '@txwire/testing';
import type { Database } from 'better-sqlite3';
import type { Redis } from 'ioredis';
import type { Client, Pool, PoolClient } from 'pg';

/** Unlike assignment, this tells `any` from every other type. */
type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(actual: Actual) => Same<Actual, Expected>;
declare function dbOf<Bodies, Db>(bus: Bus<Bodies, Db>): Db;

type Invoice = { id: string; cents: number };
type Bodies = { billing: Invoice; audit: string };

export async function clientFollowsTheStore(pool: Pool, client: Client, ioredis: Redis) {
  const bus = await txwire({ name: 'shop', store: postgres(pool), broker: memoryBroker() });
  await bus.transaction((tx) => is<PoolClient>()(tx.db) satisfies true);
  await bus.subscribe('billing', (_, tx) => is<PoolClient>()(tx.db) satisfies true);
  await bus.join(client, (tx) => is<Client>()(tx.db) satisfies true);
  is<Database>()(dbOf(await txwire({ name: 'shop', store: sqlite('shop.db') }))) satisfies true;
  is<RedisDb>()(dbOf(await txwire({ name: 'shop', store: redisStore(ioredis) }))) satisfies true;
  is<PoolClient>()(dbOf(await (await testbed({ store: 'postgres' })).bus('shop'))) satisfies true;
  is<MemoryDb>()(dbOf(await (await testbed()).bus('shop'))) satisfies true;
  // @ts-expect-error Not this store's client.
  await txwire<Bodies, Database>({ name: 'shop', store: postgres(pool) });
}

export async function destinationsAreTyped(pool: Pool, invoice: Invoice) {
  const bus = await txwire<Bodies>({ name: 'shop', store: postgres(pool) });
  is<string>()(await bus.send('billing', invoice, { key: invoice.id })) satisfies true;
  await bus.subscribe('billing', ({ body }) => is<Invoice>()(body) satisfies true);
  await bus.subscribeTransactions('audit', (messages) => is<Message<string>[]>()(messages) satisfies true);
  await bus.subscribeBatches('billing', (messages) => is<Message<Invoice>[]>()(messages) satisfies true);
  await bus.serve('billing', ({ body }) => is<Invoice>()(body) satisfies true);

  // @ts-expect-error No such destination.
  await bus.send('biling', invoice);
  // @ts-expect-error No such destination.
  await bus.subscribe('biling', () => {});
  // @ts-expect-error No such destination.
  await txwire<Bodies>({ name: 'shop', store: postgres(pool), destinations: { biling: {} } });
  // @ts-expect-error Another destination's body.
  await bus.send('audit', invoice);
  // @ts-expect-error A field is missing.
  await bus.transaction((tx) => tx.send('billing', { id: 'a' }));
  // @ts-expect-error A field has the wrong type.
  await bus.subscribe('audit', (_, tx) => tx.send('billing', { id: 'a', cents: '900' }));
  // @ts-expect-error A request is a body too.
  await bus.request('billing', 'a');
}

export async function resultsAndOptionsAreTyped(bus: Bus<Bodies, PoolClient>) {
  is<number>()(await bus.transaction(async () => 1 + 1)) satisfies true;
  is<{ paid: boolean }>()(await bus.once('a', {}, () => ({ paid: true }))) satisfies true;
  // @ts-expect-error A misspelt option.
  await bus.send('audit', 'a', { ttl: 1000 });
  // @ts-expect-error A misspelt event.
  bus.on('hold', () => {});
}

export function adaptersTakeAUrlOrTheirOwnClient(url: string, ioredis: Redis, pool: Pool) {
  [rabbitmq(url), nats(url), redis(url), redis(ioredis), bullmq(url)] satisfies Broker[];
  // @ts-expect-error Not amqplib's.
  rabbitmq(pool);
  // @ts-expect-error Not ioredis's.
  redis(pool);
  // @ts-expect-error Not a NATS client's.
  nats(pool);
  // @ts-expect-error Not pg's.
  postgres(ioredis);
}
