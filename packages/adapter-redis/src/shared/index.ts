/** What @txwire/adapter-bullmq shares with this package. Not for applications: it can change in any release. */
export { brokerError, isCluster, keyPrefixOf, type RedisClient, type RedisSource, templateOf } from '../connection.ts';
export type { Batch, Feed, Item, Upkeep } from './feed.ts';
export {
  CONFIRMED,
  publishFailure,
  RedisLink,
  type Timing,
  type TimingOptions,
  timingEntries,
  UPKEEPS_PER_CLAIM,
} from './link.ts';
export { MAY_RUN } from './may-run.ts';
export { BLOCK_MS, type Block } from './watcher.ts';
