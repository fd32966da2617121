import type * as v from 'valibot';
import { type Destination, requirePaths } from '../environment/destinations.ts';
import { TxwireError } from '../model/errors.ts';
import { scopes } from '../model/names.ts';
import { subscribeSchema } from '../model/options.ts';
import { validate } from '../model/validate.ts';
import type { Plan, Processor } from './work.ts';

export type Settings = v.InferOutput<typeof subscribeSchema>;

export const DEFAULT_SETTINGS: Settings = validate(subscribeSchema, {}, 'subscribe');
export const DEFAULT_BATCH_SIZE = 1000;
const DEFAULT_OUTAGE_MS = 3_600_000;

export function planOf(
  destination: Destination,
  processor: Processor,
  { group, types, concurrency, partial, maxAttempts, backoffMs, timeoutMs, outageMs, isolation, maxPrefetch }: Settings,
  { batchSize = 0, order = 'keys', source = 'broker' }: Partial<Pick<Plan, 'batchSize' | 'order' | 'source'>> = {},
): Plan {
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
    scope: scopes.subscription(destination.name, group),
    processor,
    types: types && new Set(types),
    concurrency: concurrency ?? (batchSize > 0 ? 2 : 16),
    batchSize,
    maxAttempts,
    backoffMs: backoffMs as Plan['backoffMs'],
    timeoutMs,
    // Whoever asks for few attempts wants to hear of failures soon.
    outageMs: outageMs ?? (maxAttempts < DEFAULT_SETTINGS.maxAttempts ? 0 : DEFAULT_OUTAGE_MS),
    isolation,
    maxPrefetch,
    partial,
    order,
    source,
  };
}

export function requireFunction(handler: unknown, call: string): void {
  if (typeof handler !== 'function') throw new TxwireError('INVALID_OPTION', `${call} needs a function to call.`);
}
