import type { Context } from '../environment/context.ts';
import type { TransactionEvent } from '../environment/events.ts';
import type { Outbox } from '../send/open-transaction.ts';
import type { Attempt } from './attempt.ts';
import type { Feeds } from './feeds.ts';
import type { LastErrors } from './giving-up.ts';
import type { ReceiveHooks } from './hooks.ts';
import type { Registration } from './registration.ts';
import type { Replicas } from './replicas.ts';
import type { SubscriptionSettings } from './settings.ts';
import type { Transaction } from './transaction.ts';
import type { Lines } from './types/lines.ts';
import type { Takers } from './types/takers.ts';
import type { TypeRecord } from './types/type-record.ts';

/** What a subscription does with whole transactions, inside the store's transaction. */
export interface Processor {
  /** It runs none of the user's code, and those who have sessions may be waiting for it. */
  readonly brief?: true;
  /** Whether it answers this transaction itself if it has expired. */
  takesExpired?(transaction: Transaction): boolean;
  run(transactions: readonly Transaction[], attempt: Attempt): Promise<void>;
  /** Adds to the commit in which `onFailure` discards this transaction. */
  onDiscard?(transaction: Transaction, attempt: Attempt): Promise<void>;
  /** Ids to claim beside a transaction's own, so that no two workers have the same one open. */
  locks?(transaction: Transaction): string[];
}

/** What all the subscriptions of a bus share. */
export interface ReceiveContext extends Context {
  readonly outbox: Outbox;
  readonly replicas: Replicas;
  readonly hooks: ReceiveHooks;
}

/** What a subscription has from `subscribe` to `close`, besides that. */
export interface SubscriptionBasics extends ReceiveContext {
  readonly subscription: SubscriptionSettings;
  readonly registration: Registration;
  readonly typeRecord: TypeRecord;
  /** txwire's own subscriptions take every type, and have none. */
  readonly takers: Takers | undefined;
}

/** What the parts of a running subscription can ask for. */
export interface SubscriptionContext extends SubscriptionBasics {
  readonly feeds: Feeds;
  readonly lines: Lines;
  readonly lastErrors: LastErrors;
}

export function eventOf(
  { subscription }: SubscriptionContext,
  { id, sender }: { id: string; sender: string },
): TransactionEvent {
  const { destination, group } = subscription;
  return { destination: destination.name, group, sender: sender || undefined, transaction: id };
}

export function countDuplicate(
  context: SubscriptionContext,
  of: { id: string; sender: string },
  messages: number,
): void {
  context.counters.of(context.subscription.destination.name).duplicates += messages;
  context.events.emit('duplicate', eventOf(context, of));
}
