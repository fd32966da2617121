import type { Bus, OptionsWithBodies } from '@txwire/core';
import type { PoolClient } from 'pg';

declare module '@txwire/core' {
  interface Txwire {
    /** Opens a bus on PostgreSQL, and starts the relay. It does not wait for brokers. */
    // biome-ignore lint/style/useShorthandFunctionType: only an interface can be merged.
    <Bodies = never>(options: OptionsWithBodies<Bodies, PoolClient>): Promise<Bus<Bodies, PoolClient>>;
  }
}
