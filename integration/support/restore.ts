import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Store } from '@txwire/core';
import { findProgram, tempFolder } from '@txwire/testing';
import { lines, type Scene, sendEach } from './scene.ts';
import { storeAt } from './wiring.ts';

async function run(program: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(await findProgram(program, 'postgresql'), args);
}

/** Dumps the shop's store now, and returns a way to restore that into another database. */
async function dump(scene: Scene): Promise<() => Promise<Store>> {
  const place = await scene.store('shop');
  const file = join(scene.own(await tempFolder()).path, 'shop.dump');
  await run('pg_dump', '--format=custom', `--schema=${place.name}`, `--file=${file}`, place.url);
  return async () => {
    const database = scene.name('restored');
    const { href: url } = new URL(`/${database}`, place.url);
    await (await scene.client('shop')).query(`create database ${database}`);
    await run('pg_restore', '--single-transaction', `--dbname=${url}`, file);
    return storeAt({ ...place, url });
  };
}

/**
 * The dump has two pending messages. Before it is restored, the shop sends `a:6` to `a:8`, or with `goesOn: false` nothing
 * at all. A sender that took up its old numbers again would have its new messages refused as duplicates.
 */
export async function playRestoredSender(scene: Scene, { goesOn }: { goesOn: boolean }): Promise<void> {
  await scene.billing();
  const first = await scene.bus('shop');
  await sendEach(first, scene.to, lines('a', 1, 3));
  await scene.expect(lines('a', 1, 3));
  await first.close();
  const writer = await scene.bus('shop', { relay: false });
  await sendEach(writer, scene.to, lines('a', 4, 5));
  await writer.close();
  const restore = await dump(scene);

  const forgotten = goesOn ? lines('a', 6, 8) : [];
  if (goesOn) {
    const second = await scene.bus('shop');
    await sendEach(second, scene.to, forgotten);
    await scene.expect(lines('a', 1, 8));
    await second.close();
  }
  await sendEach(await scene.bus('shop', { store: await restore() }), scene.to, lines('a', 9, 14));
  await scene.expect([...lines('a', 1, 5), ...forgotten, ...lines('a', 9, 14)]);
}
