// Compiled and never run: naming the bodies must not cost the type of `tx.db`.
import { type RedisDb, redisStore } from '@txwire/adapter-redis';
import { type Bus, type Store, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sqlite } from '@txwire/store-sqlite';
import type { Database } from 'better-sqlite3';
import type { PoolClient } from 'pg';

/** Unlike assignment, this tells `any` from every other type. */
type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(actual: Actual) => Same<Actual, Expected>;

type Bodies = { billing: { cents: number } };
const name = 'shop';

export async function eachStoreKeepsItsClient(url: string) {
  is<Bus<Bodies, PoolClient>>()(await txwire<Bodies>({ name, store: postgres(url) })) satisfies true;
  is<Bus<Bodies, Database>>()(await txwire<Bodies>({ name, store: sqlite('shop.db') })) satisfies true;
  is<Bus<Bodies, RedisDb>>()(await txwire<Bodies>({ name, store: redisStore(url) })) satisfies true;
  is<Bus<Bodies, PoolClient>>()(await txwire<Bodies, PoolClient>({ name, store: postgres(url) })) satisfies true;

  const bus = await txwire<Bodies>({ name, store: postgres(url) });
  // @ts-expect-error That is SQLite's.
  await bus.transaction((tx) => tx.db.prepare('select 1'));
}

type Custom = PoolClient & { tenant: string };

export async function anyOtherClientIsInferred(store: Store<Custom>, other: Store<{ orm: true }>) {
  is<Bus<Bodies, Custom>>()(await txwire<Bodies>()({ name, store })) satisfies true;
  await (await txwire({ name, store })).transaction((tx) => is<Custom>()(tx.db) satisfies true);
  await (await txwire<Bodies>({ name, store: other })).transaction((tx) => tx.db.anything);
  // @ts-expect-error No such destination.
  await txwire<Bodies>()({ name, store, destinations: { biling: {} } });
}
