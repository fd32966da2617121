import type { Context } from '../environment/context.ts';
import type { Subscriptions } from '../receive/subscriptions.ts';
import type { Relay } from '../send/relay.ts';
import type { Eraser } from './operate/erase.ts';

/** What a bus offers to a feature that has public calls. */
export interface Host {
  readonly context: Context;
  readonly relay: Relay;
  readonly subscriptions: Subscriptions;
  /** These are stopped before the subscriptions. */
  readonly services: Set<{ stop(): Promise<void> }>;
  /** The extensions' parts in `erase`, by name. */
  readonly erasers: Map<string, Eraser>;
  /** Every public call that uses the store starts with this. */
  enter(call: string): void;
  /** Runs a call that `close` waits for. */
  track<T>(call: string, work: () => Promise<T>): Promise<T>;
}
