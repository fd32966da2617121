import type * as v from 'valibot';
import { type Destination, requirePaths } from '../environment/destinations.ts';
import { TxwireError } from '../model/errors.ts';
import { namespaces } from '../model/names.ts';
import { type RateLimit, type SubscribeOptions, subscribeSchema } from '../model/options.ts';
import { validate } from '../model/validate.ts';
import type { IsolationLevel } from '../ports/store.ts';
import type { Processor } from './context.ts';
import type { Declaration } from './types/type-record.ts';

/** A subscription's settings, with the defaults filled in. */
export interface SubscriptionSettings {
  readonly destination: Destination;
  readonly group: string | undefined;
  readonly namespace: string;
  readonly processor: Processor;
  /** Left out for txwire's own subscriptions, which take every type. */
  readonly declaration: Declaration | undefined;
  readonly concurrency: number;
  /** 0 for one transaction a call. */
  readonly batchSize: number;
  readonly maxAttempts: number;
  readonly backoffMs: NonNullable<SubscribeOptions['backoffMs']>;
  readonly timeoutMs: number;
  readonly outageMs: number;
  readonly isolation: IsolationLevel | undefined;
  readonly maxPrefetch: number | undefined;
  readonly partial: boolean;
  /** Whether a message that never came can be taken for lost. The app's own loop may have skipped it, unless the app says otherwise. */
  readonly repairs: boolean;
  readonly rateLimit: RateLimit | undefined;
  readonly onFailure: SubscribeOptions['onFailure'] | undefined;
  /**
   * `keys` is the usual order. `arrival` also keeps unnumbered transactions as they came, and `serial` also keeps each
   * sender's in number order. Both need a single consumer.
   */
  readonly order: 'keys' | 'arrival' | 'serial';
  /** Where deliveries come from: txwire's own consumers, the app's, or nowhere but held rows. */
  readonly source: 'broker' | 'app' | 'store';
}

export type Settings = v.InferOutput<typeof subscribeSchema>;

export type Form = Partial<Pick<SubscriptionSettings, 'batchSize' | 'order' | 'source' | 'declaration'>>;

export const DEFAULT_SETTINGS: Settings = validate(subscribeSchema, {}, 'subscribe');
export const DEFAULT_BATCH_SIZE = 1000;
const DEFAULT_OUTAGE_MS = 3_600_000;

export function subscriptionOf(
  destination: Destination,
  processor: Processor,
  settings: Settings,
  { batchSize = 0, order = 'keys', source = 'broker', declaration }: Form = {},
): SubscriptionSettings {
  const { group, concurrency, partial, maxAttempts, backoffMs, timeoutMs, outageMs, isolation, maxPrefetch } = settings;
  const { rateLimit, onFailure } = settings;
  if (source === 'broker') requirePaths(destination.receiveVia, 'A subscription');
  if (partial && destination.exclusive) {
    throw new TxwireError(
      'INVALID_OPTION',
      `"${destination.name}" is exclusive, so no other consumer takes part of it. Drop partial or exclusive.`,
    );
  }
  return {
    destination,
    group,
    namespace: namespaces.subscription(destination.name, group),
    processor,
    declaration,
    concurrency: concurrency ?? (batchSize > 0 ? 2 : 16),
    batchSize: Math.min(batchSize, rateLimit && !rateLimit.byKey ? rateLimit.max : batchSize),
    maxAttempts,
    backoffMs: backoffMs as SubscriptionSettings['backoffMs'],
    timeoutMs,
    // Whoever asks for few attempts wants to hear of failures soon.
    outageMs: outageMs ?? (maxAttempts < DEFAULT_SETTINGS.maxAttempts ? 0 : DEFAULT_OUTAGE_MS),
    isolation,
    maxPrefetch,
    partial: partial ?? false,
    repairs: source === 'broker' || partial === false,
    rateLimit: rateLimit as RateLimit | undefined,
    onFailure,
    order,
    source,
  };
}
