import type { Bus, OptionsWithBodies } from '@txwire/core';
import type { PoolConnection } from 'mysql2/promise';

declare module '@txwire/core' {
  interface Txwire {
    /** Opens a bus on MySQL or MariaDB, and starts the relay. It does not wait for brokers. */
    // biome-ignore lint/style/useShorthandFunctionType: only an interface can be merged.
    <Bodies = never>(options: OptionsWithBodies<Bodies, PoolConnection>): Promise<Bus<Bodies, PoolConnection>>;
  }
}
