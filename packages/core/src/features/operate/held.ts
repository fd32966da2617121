import * as v from 'valibot';
import { TxwireError } from '../../model/errors.ts';
import { countSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import type { HeldPut } from '../../ports/store-writes.ts';
import { hasTornCommit, notesOf } from '../../storage/held-row.ts';
import { untilWon } from '../../storage/records.ts';
import { groupBy } from '../../support/collections.ts';
import {
  discarding,
  isForced,
  isRunning,
  isUnsendable,
  type Operator,
  type RetryOptions,
  retrial,
} from './held-changes.ts';
import { withHeldPredecessors } from './held-earlier.ts';
import { edit, editsKey, editsOf, type HeldEdit } from './held-edit.ts';
import {
  type HeldChoice,
  type HeldFilter,
  isStillChosen,
  PAGE,
  requireNarrow,
  rowWithId,
  stretchesOf,
} from './held-filter.ts';
import {
  type BulkOptions,
  bulkSchema,
  countHeld,
  groupHeld,
  type HeldCount,
  type HeldGroup,
  type HeldPage,
  listHeld,
  pageHeld,
  patienceSchema,
} from './held-reading.ts';
import { outlastHandlers } from './held-running.ts';
import { planSkip, type SkipOptions, type SkipPlan, skip } from './held-skip.ts';
import { detailOf, type HeldDetail, type HeldItem } from './held-view.ts';
import { type RetryReport, RetryWatch } from './retry-watch.ts';

const getSchema = v.object({
  limit: v.optional(countSchema, 100),
  after: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(2 ** 31 - 1)), 0),
});
const retrySchema = v.strictObject({
  ...bulkSchema.entries,
  partial: v.optional(v.boolean()),
  again: v.optional(v.boolean()),
});
const waitSchema = v.strictObject({ ...retrySchema.entries, waitMs: patienceSchema(5000) });

const SHOWN_BYTES = 16 * 1024 * 1024;

interface Change extends BulkOptions {
  /** It may leave some of the rows alone. */
  amend(rows: readonly HeldRow[]): Promise<HeldPut[]>;
  readonly discards?: boolean;
  /** Gets each chosen row, as it was before the write. */
  onRow?(row: HeldRow): void;
}

/** What an operator can do with held transactions. Any bus on the store can: the replicas carry it out. */
export class Held {
  readonly #operator: Operator;
  readonly #enter: (call: string) => void;

  /** @internal */
  constructor(operator: Operator, enter: (call: string) => void) {
    this.#operator = operator;
    this.#enter = enter;
  }

  /** Oldest first. Pass the last row's `id` as `after` for the next page. A search takes as long as it needs. */
  async list(options: HeldFilter & { limit?: number; after?: string } = {}): Promise<HeldItem[]> {
    this.#enter('held.list');
    return listHeld(this.#operator.context, options);
  }

  /** As `list`, for a front end: each row shows some of a message, and a search stops after `timeoutMs` (default 800). */
  async page(options: HeldFilter & { limit?: number; after?: string; timeoutMs?: number } = {}): Promise<HeldPage> {
    this.#enter('held.page');
    return pageHeld(this.#operator.context, options);
  }

  /** All but the `waiting` rows, by cause, largest group first. */
  async groups(options: { limit?: number; offset?: number } = {}): Promise<{ groups: HeldGroup[]; more: boolean }> {
    this.#enter('held.groups');
    return groupHeld(this.#operator.context, options);
  }

  /** It reads each row, and stops after `timeoutMs` (default 5 s). */
  async count(which: HeldChoice = {}, options: BulkOptions & { timeoutMs?: number } = {}): Promise<HeldCount> {
    this.#enter('held.count');
    return countHeld(this.#operator.context, which, options);
  }

  /**
   * One row with its messages past the position `after`: at most `limit` of them, and none past the one that brings them
   * to 16 MiB.
   */
  async get(id: string, options: { limit?: number; after?: number } = {}): Promise<HeldDetail | undefined> {
    this.#enter('held.get');
    const { limit, after } = validate(getSchema, options, 'held.get');
    const { store } = this.#operator.context;
    const row = await rowWithId(store, id);
    return row && detailOf(row, await store.scan('parts', { heldIds: [row.id], after, limit, maxBytes: SHOWN_BYTES }));
  }

  /**
   * Has them tried again now, with their attempts counted afresh, and resolves to how many. An expired or doubtful one is
   * handled all the same. A torn one is handled only if it has become whole, or as the options say.
   */
  async retry(which: HeldChoice, options: RetryOptions & BulkOptions = {}): Promise<number> {
    const settings = validate(retrySchema, options, 'held.retry');
    return this.#change('held.retry', which, {
      ...settings,
      amend: this.#retrial(settings, typeof which === 'string'),
    });
  }

  /** Retries them, and says what came of that. It stops waiting once `waitMs` (default 5 s) pass with no progress. */
  async retryAndWait(
    which: HeldChoice,
    options: RetryOptions & { waitMs?: number; signal?: AbortSignal; onProgress?: (soFar: RetryReport) => void } = {},
  ): Promise<RetryReport> {
    const settings = validate(waitSchema, options, 'held.retryAndWait');
    const watch = new RetryWatch(this.#operator.context);
    const change = {
      signal: settings.signal,
      amend: this.#retrial(settings, false),
      onRow: (row: HeldRow) => watch.add(row),
      onProgress: () => settings.onProgress?.(watch.marked),
    };
    await this.#change('held.retryAndWait', which, change);
    return watch.follow(settings);
  }

  /**
   * Deletes their messages for good, lets their successors run in order, and resolves to how many. It waits for any handler that
   * is running one of them, and does not count one that commits. After a minute of that, it rejects with `NOT_READY`.
   */
  async discard(which: HeldChoice, options: BulkOptions = {}): Promise<number> {
    const amend = (rows: readonly HeldRow[]) => discarding(this.#operator.context, rows);
    return this.#change('held.discard', which, {
      ...validate(bulkSchema, options, 'held.discard'),
      amend,
      discards: true,
    });
  }

  /**
   * Replaces one message's body, keeps the original, and unless `retry` is false retries the transaction in its place in its
   * keys' order. Resolves to false if no such transaction is held.
   */
  async edit(id: string, change: HeldEdit, options: { retry?: boolean } = {}): Promise<boolean> {
    this.#enter('held.edit');
    return edit(this.#operator, id, change, options);
  }

  /**
   * Stops waiting for what blocks a key: a failed transaction stays held and can be retried later, and a lost one is
   * still handled if it comes. With no `key`, it does so for every key, and closes the sender's gaps. Resolves to how many
   * blockers and gaps were skipped.
   */
  async skip(options: SkipOptions): Promise<number> {
    this.#enter('held.skip');
    return skip(this.#operator, options);
  }

  /** What `skip` would do, with every key that it would release. It changes nothing. */
  async planSkip(options: SkipOptions): Promise<SkipPlan> {
    this.#enter('held.planSkip');
    return planSkip(this.#operator.context, options);
  }

  #retrial(options: RetryOptions, refuseTorn: boolean): Change['amend'] {
    const { context } = this.#operator;
    const one = async (row: HeldRow): Promise<HeldPut | undefined> => {
      if (isRunning(context, row)) return undefined;
      let notes = notesOf(row);
      if (isForced(row, notes, options)) notes = await withHeldPredecessors(context.store, row, notes);
      if (options.again || !hasTornCommit(row, notes)) return retrial(context, row, notes, options);
      if (!refuseTorn) return undefined;
      throw new TxwireError(
        'COMMIT_TORN',
        `Part of this handler's work has taken effect, and a retry would repeat it. Retry with "again" to do so all the same, or discard it.`,
      );
    };
    return async (rows) => {
      const puts: (HeldPut | undefined)[] = [];
      for (const row of rows) puts.push(await one(row));
      return puts.filter((put) => put !== undefined);
    };
  }

  async #change(call: string, given: HeldChoice, change: Change): Promise<number> {
    this.#enter(call);
    const which = requireNarrow(given, call);
    let changed = 0;
    const chosen: HeldRow[] = [];
    const flush = async (): Promise<void> => {
      for (const [namespace, rows] of groupBy(chosen.splice(0), (row) => row.namespace)) {
        const written = await untilWon(() => this.#write(namespace, rows, which, change));
        const ids = change.discards ? written.filter((row) => !isUnsendable(row)).map((row) => row.transaction) : [];
        const handled =
          ids.length > 0 ? await outlastHandlers(this.#operator.context, namespace, ids, change.signal) : 0;
        changed += written.length - handled;
        this.#operator.wake(namespace);
        change.onProgress?.(changed);
      }
    };
    // A discard releases successors, which may fail in the same way. Newest first, it does not come to them after that.
    for await (const { matches } of stretchesOf(this.#operator.context.store, which, { reverse: change.discards })) {
      change.signal?.throwIfAborted();
      if (chosen.push(...matches.map(({ row }) => row)) >= PAGE / 2) await flush();
    }
    await flush();
    return changed;
  }

  async #write(namespace: string, rows: readonly HeldRow[], which: HeldChoice, change: Change): Promise<HeldRow[]> {
    const { context } = this.#operator;
    const before = new Map(rows.map((row) => [row.transaction, row]));
    const current = (await context.store.get('held', namespace, [...before.keys()])).filter((row) =>
      isStillChosen(which, before.get(row.transaction) as HeldRow, row),
    );
    const held = await change.amend(current);
    const { records = [], ...also } = change.discards ? await this.#operator.onDiscard(current) : {};
    const edited = change.discards ? current.filter((row) => notesOf(row).editedAt) : [];
    await context.store.write({
      ...also,
      records: [...records, ...edited.map((row) => editsOf(context).delete(editsKey(row)))],
      held,
    });
    for (const row of current) change.onRow?.(row);
    return held.map(({ row }) => row);
  }
}
