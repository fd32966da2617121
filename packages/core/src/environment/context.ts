import type { MiddlewareChain } from '../model/middleware.ts';
import type { Retention, Timing } from '../model/options.ts';
import type { Runtime } from '../ports/runtime.ts';
import type { OpenStore } from '../ports/store.ts';
import type { Semaphore } from '../support/semaphore.ts';
import type { Counters } from './counters.ts';
import type { Destinations } from './destinations.ts';
import type { Events } from './events.ts';
import type { Nesting } from './nesting.ts';
import type { Poller } from './poller.ts';
import type { Sessions } from './sessions.ts';

/** What every part of one bus shares. */
export interface Context {
  readonly name: string;
  /** This process's own id among the replicas. */
  readonly replica: string;
  /** Whether it publishes what its name has in the outbox. */
  readonly relays: boolean;
  readonly runtime: Runtime;
  readonly store: OpenStore;
  readonly sessions: Sessions;
  readonly destinations: Destinations;
  readonly timing: Timing;
  readonly retention: Retention;
  readonly maxStagedBytes: number;
  readonly middleware: MiddlewareChain;
  readonly events: Events;
  readonly counters: Counters;
  readonly poller: Poller;
  readonly nesting: Nesting;
  /** Lets one suspect run at a time, so that the next crash names the guilty transaction. */
  readonly suspects: Semaphore;
  /** Reports a background failure. */
  report(error: unknown): void;
}
