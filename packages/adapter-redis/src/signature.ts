import type { Bus, OptionsWithBodies } from '@txwire/core';
import type { RedisDb } from './store/db.ts';

declare module '@txwire/core' {
  interface Txwire {
    /** Opens a bus on the Redis store, and starts the relay. It does not wait for brokers. */
    // biome-ignore lint/style/useShorthandFunctionType: only an interface can be merged.
    <Bodies = never>(options: OptionsWithBodies<Bodies, RedisDb>): Promise<Bus<Bodies, RedisDb>>;
  }
}
