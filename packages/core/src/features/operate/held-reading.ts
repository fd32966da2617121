import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { countSchema } from '../../model/options.ts';
import { HELD_REASONS, type HeldReason } from '../../model/reasons.ts';
import { validate } from '../../model/validate.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { UNINDEXED } from '../../storage/held-row.ts';
import {
  checkChoice,
  filterSchema,
  type HeldChoice,
  type HeldFilter,
  type Match,
  PAGE,
  stretchesOf,
  textSchema,
} from './held-filter.ts';
import { type HeldPreview, previewsOf } from './held-search.ts';
import { type HeldItem, itemOf } from './held-view.ts';

type Needs = Pick<Context, 'runtime' | 'store'>;

export interface HeldPage {
  /** Oldest first. */
  readonly rows: readonly HeldPreview[];
  /** Pass it as `after` to go on. Left out once there is nothing more. */
  readonly next: string | undefined;
  /** Its time ran out before it had filled the page. */
  readonly gaveUp: boolean;
}

/** What a retry or a discard of the same choice would touch. */
export interface HeldCount {
  readonly transactions: number;
  readonly messages: number;
  readonly reasons: Partial<Record<HeldReason, number>>;
  /** The first 20. */
  readonly keys: readonly string[];
  readonly moreKeys: boolean;
  /** The first five. */
  readonly sample: readonly HeldPreview[];
  /** If not, its time ran out, and there may be more. */
  readonly complete: boolean;
  /** Add it to the filter, so that nothing is touched that came to match after the count. */
  readonly asOf: number;
}

/** The rows of one subscription that are held for one reason, and whose errors differ only in numbers, ids and keys. */
export interface HeldGroup extends Pick<HeldItem, 'cause' | 'destination' | 'group' | 'reason' | 'error'> {
  readonly transactions: number;
  /** The id of its oldest row, which `error` and `since` are from. */
  readonly sample: string;
  readonly since: number;
  /** Chooses its rows. */
  readonly filter: HeldFilter;
}

export interface BulkOptions {
  /** Gets the number of transactions so far. */
  onProgress?: ((transactions: number) => void) | undefined;
  /** Stops it between two steps, and has it reject. What is done by then stays done. */
  signal?: AbortSignal | undefined;
}

const limitSchema = (usual: number) => v.optional(v.pipe(countSchema, v.maxValue(10_000)), usual);
export const patienceSchema = (usual: number) => v.optional(v.pipe(v.number(), v.minValue(0)), usual);
export const offsetSchema = (usual: number) =>
  v.strictObject({
    limit: limitSchema(usual),
    offset: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(2 ** 30)), 0),
  });
export const bulkSchema = v.strictObject({
  onProgress: v.optional(v.function()),
  signal: v.optional(v.instance(AbortSignal)),
});
const listSchema = v.strictObject({ ...filterSchema.entries, limit: limitSchema(100), after: textSchema });
const pageSchema = v.strictObject({ ...listSchema.entries, limit: limitSchema(50), timeoutMs: patienceSchema(800) });
const countingSchema = v.strictObject({ ...bulkSchema.entries, timeoutMs: patienceSchema(5000) });

const NAMED_KEYS = 20;
const SAMPLE_ROWS = 5;

/** Up to `limit` matches. `stoppedAt` is where its time ran out, if it did. */
async function find(
  { store, runtime }: Needs,
  { limit, after, timeoutMs, ...filter }: v.InferOutput<typeof pageSchema>,
): Promise<{ matches: Match[]; stoppedAt?: string }> {
  const deadline = runtime.elapsed() + timeoutMs;
  const pageRows =
    filter.search || filter.asOf !== undefined || filter.cause?.startsWith(UNINDEXED) ? Math.max(limit, PAGE) : limit;
  const matches: Match[] = [];
  for await (const stretch of stretchesOf(store, filter, { after, pageRows })) {
    for (const match of stretch.matches) if (matches.push(match) === limit) return { matches };
    if (pageRows > limit && runtime.elapsed() > deadline) return { matches, stoppedAt: stretch.last };
  }
  return { matches };
}

export async function listHeld(context: Needs, options: unknown): Promise<HeldItem[]> {
  const { matches } = await find(context, {
    ...validate(listSchema, options, 'held.list'),
    timeoutMs: Number.POSITIVE_INFINITY,
  });
  return matches.map(({ row }) => itemOf(row));
}

export async function pageHeld(context: Needs, options: unknown): Promise<HeldPage> {
  const { limit, ...rest } = validate(pageSchema, options, 'held.page');
  const { matches, stoppedAt } = await find(context, { ...rest, limit: limit + 1 });
  const rows = await previewsOf(context.store, matches.slice(0, limit), rest.search);
  return {
    rows,
    next: matches.length > limit ? rows.at(-1)?.id : stoppedAt,
    gaveUp: stoppedAt !== undefined && rows.length < limit,
  };
}

export async function countHeld({ store, runtime }: Needs, given: HeldChoice, options: unknown): Promise<HeldCount> {
  const { timeoutMs, onProgress, signal } = validate(countingSchema, options, 'held.count');
  const which = checkChoice(given, 'held.count');
  const { asOf = runtime.now(), search } = which as HeldFilter;
  const deadline = runtime.elapsed() + timeoutMs;
  const tally = { transactions: 0, messages: 0, reasons: {} as HeldCount['reasons'], complete: true, asOf };
  const [keys, sample] = [new Set<string>(), [] as Match[]];
  // As the filter will be when it is acted on.
  const chosen = typeof which === 'string' || Array.isArray(which) ? which : { ...which, asOf };
  for await (const { matches } of stretchesOf(store, chosen)) {
    signal?.throwIfAborted();
    for (const match of matches) {
      const { row } = match;
      tally.transactions++;
      tally.messages += row.parts;
      tally.reasons[row.reason as HeldReason] = (tally.reasons[row.reason as HeldReason] ?? 0) + 1;
      for (const key of row.keys) if (keys.size <= NAMED_KEYS) keys.add(key);
      if (sample.length < SAMPLE_ROWS) sample.push(match);
    }
    if (matches.length > 0) onProgress?.(tally.transactions);
    tally.complete = runtime.elapsed() <= deadline;
    if (!tally.complete) break;
  }
  const named = { keys: [...keys].slice(0, NAMED_KEYS), moreKeys: keys.size > NAMED_KEYS };
  return {
    ...tally,
    ...named,
    sample: await previewsOf(store, sample, typeof which === 'string' ? undefined : search),
  };
}

/** A page of the causes that the store has counted, each with its oldest row. */
export async function causesOf(
  { store }: Needs,
  reasons: readonly HeldReason[],
  { limit, offset }: { limit: number; offset: number },
): Promise<{ causes: { cause: string; rows: number; oldest: HeldRow }[]; more: boolean }> {
  const tallies = await store.count('causes', { reasons, offset, limit: limit + 1 });
  const causes = [];
  for (const { reason, cause, rows } of tallies.slice(0, limit)) {
    const [oldest] = await store.scan('held', { reasons: [reason], cause, limit: 1 });
    if (oldest) causes.push({ cause, rows, oldest });
  }
  return { causes, more: tallies.length > limit };
}

export async function groupHeld(context: Needs, options: unknown): Promise<{ groups: HeldGroup[]; more: boolean }> {
  const reasons = HELD_REASONS.filter((reason) => reason !== 'waiting');
  const { causes, more } = await causesOf(context, reasons, validate(offsetSchema(50), options, 'held.groups'));
  const groups = causes.map(({ cause, rows, oldest }): HeldGroup => {
    const { id, destination, group, reason, error, heldAt } = itemOf(oldest);
    const about = { cause, destination, group, reason, error };
    return { ...about, transactions: rows, sample: id, since: heldAt, filter: { destination, reason, cause } };
  });
  return { groups, more };
}
