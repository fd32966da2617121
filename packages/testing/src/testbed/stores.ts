import { join } from 'node:path';
import type { redisStore } from '@txwire/adapter-redis';
import type { Store } from '@txwire/core/adapter';
import type { Database } from 'better-sqlite3';
import type { PoolConnection } from 'mysql2/promise';
import type { PoolClient } from 'pg';
import { type MemoryStore, memoryStore } from '../memory-store.ts';
import { loadPeer } from '../servers/peers.ts';
import { tempFolder } from '../servers/temp-folder.ts';
import type { Server } from '../servers/types.ts';
import { uniqueName } from '../unique-name.ts';
import { commonServer, type Ground, privateServer, withPath } from './ground.ts';

export interface StorePlace<S = Store> {
  readonly server?: Server | undefined;
  /** A new, empty store, whose application data is apart from every other's too. */
  create(): Promise<{ readonly store: S; readonly url?: string }>;
}

interface Stores {
  memory: MemoryStore;
  // Not the store package's own type. Where SQLite's types are absent, its signature for `txwire` would fit any store.
  sqlite: Store<Database>;
  postgres: Store<PoolClient>;
  mysql: Store<PoolConnection>;
  redis: ReturnType<typeof redisStore>;
}

export type StoreKind = keyof Stores;
export type StoreOf<K extends StoreKind> = Stores[K];

/** The type of `tx.db` on this kind of store. */
export type DbOf<K extends StoreKind> = StoreOf<K> extends Store<infer Db> ? Db : never;

export const stores: { [K in StoreKind]: (ground: Ground, options: object) => Promise<StorePlace<Stores[K]>> } = {
  async memory(_ground, options) {
    return { create: async () => ({ store: memoryStore(options) }) };
  },

  async sqlite(ground, options) {
    const { sqlite } = await loadPeer<typeof import('@txwire/store-sqlite')>('@txwire/store-sqlite', 'better-sqlite3');
    const folder = await tempFolder();
    ground.defer(folder.remove);
    return {
      async create() {
        const path = join(folder.path, `${uniqueName('store')}.db`);
        return { store: sqlite(path, options), url: path };
      },
    };
  },

  async postgres(ground, options) {
    const { postgres } = await loadPeer<typeof import('@txwire/store-postgres')>('@txwire/store-postgres', 'pg');
    const { default: pg } = await loadPeer<typeof import('pg')>('pg');
    const server = ground.shared ? undefined : await privateServer('postgres', ground);
    const { url: adminUrl } = server ?? (await commonServer('postgres', ground));

    async function administer(sql: string): Promise<void> {
      const client = new pg.Client(adminUrl);
      await client.connect();
      await client.query(sql).finally(() => client.end());
    }

    return {
      server,
      async create() {
        const database = uniqueName('testbed');
        await administer(`create database ${database}`);
        if (!server) ground.defer(() => administer(`drop database ${database} with (force)`));
        const url = withPath(adminUrl, database);
        return { store: postgres(url, options), url };
      },
    };
  },

  async mysql(ground, options) {
    const { mysql } = await loadPeer<typeof import('@txwire/store-mysql')>('@txwire/store-mysql', 'mysql2');
    const { default: mysql2 } = await loadPeer<{ default: typeof import('mysql2') }>('mysql2');
    const server = ground.shared ? undefined : await privateServer('mysql', ground);
    const { url: adminUrl } = server ?? (await commonServer('mysql', ground));

    async function administer(sql: string): Promise<void> {
      const connection = mysql2.createConnection(adminUrl).promise();
      await connection.query(sql).finally(() => connection.end());
    }

    return {
      server,
      async create() {
        const database = uniqueName('testbed');
        await administer(`create database ${database} character set utf8mb4`);
        if (!server) ground.defer(() => administer(`drop database ${database}`));
        const url = withPath(adminUrl, database);
        return { store: mysql(url, options), url };
      },
    };
  },

  async redis(ground, options) {
    const { redisStore } = await loadPeer<typeof import('@txwire/adapter-redis')>('@txwire/adapter-redis', 'ioredis');
    const server = await privateServer('redis', ground, { config: 'databases 1024' });
    let databases = 0;
    return {
      server,
      async create() {
        const url = withPath(server.url, String(databases++));
        return { store: redisStore(url, options), url };
      },
    };
  },
};
