import { demand } from '../errors.ts';
import type { AskStore, Driver } from './orm.ts';

/**
 * An ORM's connection hook does not run on the store's connections. It may be unsafe there, and Kysely does not even show
 * that it has one. So this compares what the hook has done with what a handler would get. Keep the ORM's connection
 * meanwhile, or a pool that the two share would give the store the same one.
 */
export async function requireSameSettings(
  { store, settings }: Driver<unknown>,
  orm: { readonly call: string; readonly hook: string; readonly carried?: string | undefined },
  askOrm: (sql: string) => Promise<readonly unknown[]>,
  askStore: AskStore,
): Promise<void> {
  const names = Object.keys(settings).filter((name) => name !== orm.carried);
  const sql = `select concat_ws('|', ${names.map((name) => settings[name])}) as settings`;
  const theirs = String(Object.values(Object((await askOrm(sql))[0]))[0]).split('|');
  const ours = String(await askStore(sql)).split('|');
  const differing = names.filter((_, index) => theirs[index] !== ours[index]);
  demand(
    differing.length === 0,
    orm.call,
    `its connections differ from the store's in ${differing.join(' and ')}, and tx.db runs on the store's, without ${orm.hook}. ` +
      `Make the same settings on the pool or URL that you give to ${store}()`,
  );
}
