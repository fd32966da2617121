import './signature.ts';

export type { RedisSource } from './connection.ts';
export { diagnoseRedis } from './diagnose.ts';
export type { RedisDb } from './store/db.ts';
export { type RedisStoreOptions, redisStore } from './store/store.ts';
export { redis } from './streams/broker.ts';
export type { RedisBrokerOptions, RedisRoute } from './streams/options.ts';
export { type EntriesHandler, type WrapEntriesOptions, wrapEntries } from './streams/wrap-entries.ts';
