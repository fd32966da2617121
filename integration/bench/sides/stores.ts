import { join } from 'node:path';
import type { Store } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import type { Database } from 'better-sqlite3';
import { sqlWriter, type Writer } from '../handlers.ts';
import type { Run } from '../run.ts';

/** A store, with the way that handlers write to it. */
export interface Storage<Db = unknown> {
  readonly store: Store<Db>;
  readonly writer: Writer<Db>;
  /** The business row of a producer, where that is not PostgreSQL's. */
  placeOrder?(db: Db, n: number): Promise<unknown>;
}

export async function openStorage(run: Run): Promise<Storage> {
  const { store, orm, senders } = run.trial;
  if (store === 'mysql') return onMysql(run);
  if (store) return store === 'sqlite' ? onSqlite(run) : onRedis(run);
  if (orm) return (await import('./orms.ts')).orms[orm](run);
  // With a pool each, many senders would use up the server's connections.
  return { store: postgres(senders ? run.pool(40) : run.job.urls.postgres), writer: sqlWriter };
}

async function onMysql(run: Run): Promise<Storage<import('mysql2/promise').PoolConnection>> {
  const { mysql } = await import('@txwire/store-mysql');
  const { mysqlWriter, openMysql, placeOrder } = await import('./mysql.ts');
  return { store: mysql((await openMysql(run)).url), writer: mysqlWriter, placeOrder };
}

async function onSqlite(run: Run): Promise<Storage<Database>> {
  const { sqlite } = await import('@txwire/store-sqlite');
  const { default: Sqlite } = await import('better-sqlite3');
  const { tempFolder } = await import('@txwire/testing');
  const path = join((await tempFolder()).path, 'bench.db');
  const reader = new Sqlite(path).exec('create table effects (n integer not null)');
  const count = async (what: string) => reader.prepare(`select count(${what}) from effects`).pluck().get() as number;
  run.effects = { count: () => count('*'), distinct: () => count('distinct n') };
  return {
    store: sqlite(path),
    writer: {
      one: (db, n) => db.prepare('insert into effects values (?)').run(n),
      many: (db, ns) => db.prepare('insert into effects select value from json_each(?)').run(JSON.stringify(ns)),
    },
  };
}

async function onRedis(run: Run): Promise<Storage<import('@txwire/adapter-redis').RedisDb>> {
  const { redisStore } = await import('@txwire/adapter-redis');
  const { Redis } = await import('ioredis');
  const reader = new Redis(run.url('redisStore'));
  run.effects = {
    count: () => reader.llen('effects'),
    distinct: async () => new Set(await reader.lrange('effects', 0, -1)).size,
  };
  return {
    store: redisStore(run.url('redisStore')),
    writer: { one: (db, n) => db.rpush('effects', n), many: (db, ns) => db.rpush('effects', ...ns) },
  };
}
