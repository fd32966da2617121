import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { TxwireError } from '../../model/errors.ts';
import { nameSchema, namespaces, toLabel } from '../../model/names.ts';
import { countSchema } from '../../model/options.ts';
import { HELD_REASONS, type HeldReason, type Reason } from '../../model/reasons.ts';
import { validate } from '../../model/validate.ts';
import { RECORDED_PREDECESSORS } from '../../model/wire/fragment.ts';
import { senderOf } from '../../model/wire/stream.ts';
import type { HeldWhere } from '../../ports/store-reads.ts';
import type { HeldRow, Range } from '../../ports/store-rows.ts';
import type { HeldPut, Writes } from '../../ports/store-writes.ts';
import {
  amend,
  commitRecordIn,
  hasTornCommit,
  heldPages,
  keyLabel,
  type Notes,
  notesOf,
} from '../../storage/held-row.ts';
import { waitersOf, wake } from '../../storage/leases.ts';
import { partPages } from '../../storage/parts.ts';
import { untilWon } from '../../storage/records.ts';
import { taken } from '../../storage/spans.ts';
import { groupBy } from '../../support/collections.ts';
import { labelOf, labelsOf } from '../gate/blockers.ts';
import { streamsOf } from '../gate/watch.ts';
import { withType } from '../types/lines.ts';
import { detailOf, type HeldDetail, type HeldItem, itemOf } from './view.ts';

export interface HeldFilter {
  destination?: string;
  /** `null` is the destination's own subscription. Default: every group. */
  group?: string | null;
  sender?: string;
  key?: string;
  reason?: HeldReason;
  /** The sender's transaction id. */
  transaction?: string;
  /** Text in the error, a key or the transaction id. */
  search?: string;
}

const text = v.optional(v.pipe(v.string(), v.maxLength(1000), v.regex(/^[^\0]*$/, 'must not have a NUL')));
const filterSchema = v.strictObject({
  destination: text,
  group: v.nullish(nameSchema),
  sender: text,
  key: v.optional(v.string()),
  reason: v.optional(v.picklist(HELD_REASONS)),
  transaction: text,
  search: text,
});
const listSchema = v.strictObject({
  ...filterSchema.entries,
  limit: v.optional(v.pipe(countSchema, v.maxValue(10_000)), 100),
  after: text,
});
const getSchema = v.object({
  limit: v.optional(countSchema, 100),
  after: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(2 ** 31 - 1)), 0),
});
const skipSchema = v.strictObject({
  destination: v.string(),
  group: v.optional(nameSchema),
  sender: text,
  key: v.optional(v.string()),
});
const retrySchema = v.strictObject({ partial: v.optional(v.boolean()), again: v.optional(v.boolean()) });

/** The hook for what must commit with discarding these rows of one namespace. Their messages can still be read. */
export type OnDiscard = (rows: readonly HeldRow[]) => Promise<Writes>;

const PAGE = 500;
const SHOWN_BYTES = 16 * 1024 * 1024;

/** What an operator can do with held transactions. Any bus on the store can: the replicas carry it out. */
export class Held {
  readonly #context: Context;
  readonly #enter: (call: string) => void;
  readonly #onDiscard: OnDiscard;
  readonly #wake: (namespace: string) => void;

  /** @internal */
  constructor(
    context: Context,
    enter: (call: string) => void,
    onChange: (namespace: string) => void,
    onDiscard: OnDiscard,
  ) {
    this.#onDiscard = onDiscard;
    this.#context = context;
    this.#enter = enter;
    this.#wake = onChange;
  }

  /** Oldest first. Pass the last row's `id` as `after` for the next page. */
  async list(options: HeldFilter & { limit?: number; after?: string } = {}): Promise<HeldItem[]> {
    this.#enter('held.list');
    const { limit, after, ...filter } = validate(listSchema, options, 'held.list');
    const pages = await Promise.all(
      rowFilters(filter).map((rows) => this.#context.store.scan('held', { ...rows, after, limit })),
    );
    return pages
      .flat()
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .slice(0, limit)
      .map(itemOf);
  }

  /**
   * One row with its messages past the position `after`: at most `limit` of them, and none past the one that brings them
   * to 16 MiB.
   */
  async get(id: string, options: { limit?: number; after?: number } = {}): Promise<HeldDetail | undefined> {
    this.#enter('held.get');
    const { limit, after } = validate(getSchema, options, 'held.get');
    const { store } = this.#context;
    const [row] = await store.scan('held', { id: toLabel(id, 100), reasons: HELD_REASONS, limit: 1 });
    return row && detailOf(row, await store.scan('parts', { heldIds: [row.id], after, limit, maxBytes: SHOWN_BYTES }));
  }

  /**
   * Has them tried again now, with their attempts counted afresh, and resolves to how many. An expired or doubtful one is
   * handled all the same. A torn one is handled only if it has become whole, or, with `partial`, as far as it came. One
   * whose commit tore runs only with `again`, which repeats whatever part of its handler's work took effect.
   */
  async retry(which: string | HeldFilter, options: { partial?: boolean; again?: boolean } = {}): Promise<number> {
    const { partial, again } = validate(retrySchema, options, 'held.retry');
    return this.#change('held.retry', which, (row, notes) => {
      const reason = row.reason as Reason;
      if (row.leased && (row.dueAt ?? 0) > this.#context.runtime.now()) return undefined;
      if (hasTornCommit(row, notes) && !again) {
        if (typeof which !== 'string') return undefined;
        throw new TxwireError(
          'COMMIT_TORN',
          `Part of this handler's work has taken effect, and a retry would repeat it. Retry with "again" to do so all the same, or discard it.`,
        );
      }
      const forced = partial && (reason === 'torn' || (reason === 'expired' && !notes.whole));
      const overruled: Reason[] = [
        ...(reason === 'expired' || reason === 'maybe-duplicate' ? [reason] : []),
        ...(forced ? ['torn' as const] : []),
      ];
      const whole = forced || notes.whole;
      const next = whole && reason !== 'waiting' ? 'retrying' : reason;
      const fresh = {
        ...notes,
        whole,
        attempts: undefined,
        crashes: undefined,
        running: undefined,
        started: undefined,
        losses: undefined,
        waitMs: 0,
        applied: undefined,
        givingUp: undefined,
        overruled: [...new Set([...(notes.overruled ?? []), ...overruled])],
      };
      return amend(this.#context, row, { reason: next, dueAt: this.#context.runtime.now() }, fresh);
    });
  }

  /** Deletes their messages for good, lets their successors run in order, and resolves to how many. A handler that is running at that moment may still commit. */
  discard(which: string | HeldFilter): Promise<number> {
    return this.#change('held.discard', which, async (row, notes) => {
      const { store, runtime } = this.#context;
      const after = [...(notes.after ?? [])];
      // Predecessors that did not fit in the commit record are in the messages, which are about to go.
      const commitRecord = commitRecordIn(row);
      if ((commitRecord?.after?.length ?? 0) >= RECORDED_PREDECESSORS || commitRecord?.across) {
        for await (const page of partPages(store, row)) {
          for (const message of page.flatMap(({ fragment }) => fragment.letters))
            after.push(...(message.after ?? []).map((each) => withType(each, message.type)), ...(message.across ?? []));
        }
      }
      const changes = { reason: 'discarded', dueAt: runtime.now() } as const;
      return amend(this.#context, row, changes, {
        ...notes,
        after: [...new Map(after.map((each) => [labelOf(each), each])).values()],
        whole: true,
        waitMs: 0,
      });
    });
  }

  /**
   * Stops waiting for what blocks a key: a failed transaction stays held and can be retried later, and a lost one is
   * still handled if it comes. With no `key`, it does so for every key, and closes the sender's gaps. Resolves to how many
   * blockers and gaps were skipped.
   */
  async skip(options: { destination: string; group?: string; sender?: string; key?: string }): Promise<number> {
    this.#enter('held.skip');
    const { group = null, ...filter } = validate(skipSchema, options, 'held.skip');
    const { store, runtime } = this.#context;
    let skipped = 0;
    for await (const page of this.#pages(rowFilters({ ...filter, group }))) {
      for (const [namespace, rows] of groupBy(page, (row) => row.namespace)) {
        const blockers = rows.flatMap((row) => (row.blockedBy && notesOf(row).blocker) || []);
        const blockedBy = await untilWon(async () => {
          const ids = new Set([
            ...rows.map(({ transaction }) => transaction),
            ...blockers.flatMap(({ id }) => id ?? []),
          ]);
          const current = await store.get('held', namespace, [...ids]);
          const present = new Set(current.flatMap((row) => labelsOf(row.transaction, row)));
          const isStuck = (row: HeldRow | undefined): boolean =>
            row !== undefined && !['waiting', 'discarded', 'expired'].includes(row.reason);
          // The later siblings of a skipped transaction go on waiting for it, so they are marked as skipped too.
          const isCarriedByStuck = (row: HeldRow): boolean =>
            notesOf(row).blocker?.kind === 'earlier' &&
            isStuck(current.find(({ transaction }) => transaction === row.blockedBy));
          const stuck = current.filter((row) => (isStuck(row) || isCarriedByStuck(row)) && !notesOf(row).skipped);
          const lost = blockers.filter(
            (blocker) => blocker.kind !== 'line' && !present.has(blocker.id ?? labelOf(blocker)),
          );
          const ranges = taken(namespace, lost).map((range) => ({ ...range, kind: 'waived' as const }));
          const amendments = stuck.map((row) => amend(this.#context, row, {}, { ...notesOf(row), skipped: true }));
          await store.write({ ranges, held: amendments });
          return [...stuck.map(({ transaction }) => transaction), ...new Set(lost.map(labelOf))];
        });
        skipped += blockedBy.length;
        const labels = [...blockedBy, ...blockers.filter(({ id }) => id === undefined).map(labelOf)];
        await wake(store, await waitersOf(store, namespace, labels), runtime.now());
        this.#wake(namespace);
      }
    }
    return (
      skipped +
      (filter.key === undefined
        ? await this.#skipGaps(namespaces.subscription(filter.destination, group ?? undefined), filter.sender)
        : 0)
    );
  }

  async #skipGaps(namespace: string, sender: string | undefined): Promise<number> {
    const { store } = this.#context;
    const streams = streamsOf(this.#context, namespace);
    return untilWon(async () => {
      const open = (await streams.due(store, Number.MAX_SAFE_INTEGER, 10_000)).filter(
        ({ key, value }) => value.missing && (sender ?? senderOf(key)) === senderOf(key),
      );
      const ranges = open.flatMap(({ key, value }) =>
        (value.missing ?? []).map((span): Range & { namespace: string } => ({
          ...span,
          namespace,
          stream: key,
          kind: 'waived',
        })),
      );
      await store.write({
        ranges,
        records: open.map((entry) => streams.replace(entry.key, entry, { ...entry.value, missing: undefined }, 0)),
      });
      return ranges.length;
    });
  }

  async #change(
    call: string,
    which: string | HeldFilter,
    change: (row: HeldRow, notes: Notes) => HeldPut | undefined | Promise<HeldPut>,
  ): Promise<number> {
    this.#enter(call);
    const { store } = this.#context;
    const filters =
      typeof which === 'string'
        ? [{ id: toLabel(which, 100), reasons: HELD_REASONS }]
        : rowFilters(validate(filterSchema, which, call));
    if (typeof which !== 'string' && Object.values(which).every((value) => value === undefined)) {
      throw new TxwireError('INVALID_OPTION', `${call} needs an id, or a filter with at least one field.`);
    }
    let changed = 0;
    for await (const page of this.#pages(filters)) {
      for (const [namespace, rows] of groupBy(page, (row) => row.namespace)) {
        changed += await untilWon(async () => {
          const reasons = filters[0]?.reasons ?? [];
          const current = (
            await store.get(
              'held',
              namespace,
              rows.map(({ transaction }) => transaction),
            )
          ).filter(({ reason }) => reasons.includes(reason));
          const amendments: HeldPut[] = [];
          for (const row of current) {
            const amendment = await change(row, notesOf(row));
            if (amendment) amendments.push(amendment);
          }
          const also = amendments[0]?.row.reason === 'discarded' ? await this.#onDiscard(current) : {};
          await store.write({ ...also, held: amendments });
          return amendments.length;
        });
        this.#wake(namespace);
      }
    }
    return changed;
  }

  async *#pages(filters: readonly HeldWhere[]): AsyncGenerator<HeldRow[]> {
    for (const filter of filters) yield* heldPages(this.#context.store, filter, PAGE);
  }
}

function rowFilters({ group, key, reason, ...rest }: HeldFilter): HeldWhere[] {
  const filter = {
    ...rest,
    key: key === undefined ? undefined : keyLabel(key),
    reasons: reason ? [reason] : HELD_REASONS,
  };
  if (group === undefined) return [filter];
  const { destination } = rest;
  if (destination === undefined)
    throw new TxwireError('INVALID_OPTION', 'A filter with a group needs a destination too.');
  return (group ? [namespaces.subscription(destination, group)] : [destination, namespaces.passed(destination)]).map(
    (namespace) => ({ ...filter, namespace }),
  );
}
