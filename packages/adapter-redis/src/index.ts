export type { RedisSource } from './connection.ts';
export { diagnoseRedis } from './diagnose.ts';
export { redis } from './streams/broker.ts';
export type { RedisBrokerOptions, RedisRoute } from './streams/options.ts';
