import type { Bus, OptionsWithBodies } from '@txwire/core';
import type { Database } from 'better-sqlite3';

declare module '@txwire/core' {
  interface Txwire {
    /** Opens a bus on SQLite, and starts the relay. It does not wait for brokers. */
    // biome-ignore lint/style/useShorthandFunctionType: only an interface can be merged.
    <Bodies = never>(options: OptionsWithBodies<Bodies, Database>): Promise<Bus<Bodies, Database>>;
  }
}
