import { Redis } from 'ioredis';
import { sharedServer, storeConformance, uniqueName } from '../../testing/src/index.ts';
import { type RedisDb, redisStore } from '../src/index.ts';

storeConformance<RedisDb>({
  describe,
  it,
  name: 'redisStore',
  cannot: { join: 'EXEC goes on after a command fails' },
  // Past the 8,000 values that Lua can unpack.
  largeList: 10_000,
  async create() {
    const { url } = await sharedServer('redis');
    const name = uniqueName('store');
    const app = new Redis(url);
    return {
      store: redisStore(url, { prefix: `${name}:txwire:` }),
      append: (db, value) => db.rpush(`${name}:notes`, value),
      committed: () => app.lrange(`${name}:notes`, 0, -1),
      spoil: (db) => db.hset(`${name}:notes`, 'a list', 'is no hash'),
      dispose: () => app.quit(),
    };
  },
});
