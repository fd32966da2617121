import type { Announcement } from '../model/wire/control.ts';
import type { Fragment, Predecessor } from '../model/wire/fragment.ts';
import type { SubscriptionContext } from './context.ts';

/** Where features attach to each subscription of a bus, for as long as it runs. */
export interface ReceiveHooks {
  /** For a subscription that gets all of its queue. `onWaived` is to be called once some numbers are no longer waited for. */
  watchStreams(context: SubscriptionContext, inHand: () => Iterable<InHand>, onWaived: () => void): StreamWatcher;
  boundAhead(context: SubscriptionContext): AheadBound;
}

/** A transaction, or part of one, that is in this process's memory. */
export interface InHand {
  readonly stream?: string | undefined;
  readonly number?: number | undefined;
  readonly arrivedAt?: number | undefined;
}

/** Repair's hook: it hears of every number that a subscription learns of. */
export interface StreamWatcher {
  notice(fragment: Fragment, redelivered: boolean): void;
  /** A transaction of the stream `by` says that this one came before it. */
  mention(predecessor: Predecessor, by: string | undefined): void;
  announced(announcement: Announcement, type: string | undefined): void;
  stop(): Promise<void>;
}

/** Staging's hook: it is asked before fragments that were sent ahead of their commit are held. */
export interface AheadBound {
  /** Those that there is room for. There is always room for committed ones. */
  admit(fragments: readonly Fragment[]): Promise<Fragment[]>;
  stop(): Promise<void>;
}
