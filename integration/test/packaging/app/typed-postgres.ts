// Compiled and never run, in an app whose only client is pg. @txwire/testing brings in the types of the other stores.
import { txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { testbed } from '@txwire/testing';

export async function main(url: string) {
  const bus = await txwire<{ billing: number }>({ name: 'shop', store: postgres(url) });
  const tested = await (await testbed({ store: 'postgres' })).bus('shop');
  await bus.transaction((tx) => tx.db.query('select 1'));
  // @ts-expect-error Not a method of pg's client.
  await bus.transaction((tx) => tx.db.prepare('select 1'));
  // @ts-expect-error Not a method of pg's client.
  await tested.transaction((tx) => tx.db.prepare('select 1'));
}
