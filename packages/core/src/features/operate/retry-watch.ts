import type { Context } from '../../environment/context.ts';
import { type HeldReason, PASSING_REASONS } from '../../model/reasons.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { passedOverOf } from '../../receive/selection.ts';
import { hasTornCommit, notesOf } from '../../storage/held-row.ts';
import { ensure } from '../../support/collections.ts';
import { sleep } from '../../support/time.ts';
import { Chains, causeIn } from './chains.ts';
import { PAGE } from './held-filter.ts';
import { type HeldItem, itemOf } from './held-view.ts';

/**
 * - `handled`: it ran and committed, or if it was unsendable, it was published.
 * - `failed`: it failed again, or is held for an operator again.
 * - `waiting`, `torn`: it cannot run, because of a predecessor, or of missing messages or a torn commit.
 * - `discarded`: someone discarded it meanwhile, or it was an unreadable delivery, and has been taken in afresh.
 * - `pending`: no replica has finished it yet.
 */
export type RetryOutcome = 'handled' | 'failed' | 'waiting' | 'torn' | 'discarded' | 'pending';

export interface RetryReport {
  readonly transactions: number;
  readonly outcomes: Readonly<Record<RetryOutcome, number>>;
  /** The first 20 that are still held. */
  readonly rows: readonly (HeldItem & { readonly outcome: RetryOutcome })[];
}

export interface Watching {
  readonly waitMs: number;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((soFar: RetryReport) => unknown) | undefined;
}

const MOST_FOLLOWED = 100_000;
const SHOWN_ROWS = 20;
const LOOK_MS = 100;

/** Follows retried rows until each has run or cannot. */
export class RetryWatch {
  readonly #context: Context;
  /** By namespace and transaction: when it had last failed before the retry. */
  readonly #open = new Map<string, Map<string, number | undefined>>();
  readonly #ended = { handled: 0, failed: 0, waiting: 0, torn: 0, discarded: 0, pending: 0 };
  readonly #shown: RetryReport['rows'][number][] = [];
  #transactions = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  add(row: HeldRow): void {
    if (++this.#transactions > MOST_FOLLOWED) this.#ended.pending++;
    else ensure(this.#open, row.namespace, () => new Map()).set(row.transaction, lastFailedAt(row));
  }

  /** Before any has been looked at. */
  get marked(): RetryReport {
    return { transactions: this.#transactions, outcomes: { ...this.#ended, pending: this.#transactions }, rows: [] };
  }

  /** Gives up once `waitMs` have passed with no more of them ended. */
  async follow({ waitMs, signal, onProgress }: Watching): Promise<RetryReport> {
    const { runtime } = this.#context;
    for (let [left, movedAt] = [Number.POSITIVE_INFINITY, 0]; ; ) {
      signal?.throwIfAborted();
      const startedAt = runtime.elapsed();
      const { report, moving } = await this.#look();
      const open = report.outcomes.pending + report.outcomes.waiting;
      if (open < left) [left, movedAt] = [open, runtime.elapsed()];
      onProgress?.(report);
      if (!moving || runtime.elapsed() - movedAt >= waitMs) return report;
      // The store is left to the replicas for at least half of the time.
      await sleep(Math.max(LOOK_MS, runtime.elapsed() - startedAt), signal, runtime);
    }
  }

  async #look(): Promise<{ report: RetryReport; moving: boolean }> {
    const { store } = this.#context;
    const still = { waiting: 0, pending: 0 };
    const shown: RetryReport['rows'][number][] = [];
    let moving = false;
    for (const [namespace, open] of this.#open) {
      /** The waiters at the heads of their chains. */
      const heads: HeldRow[] = [];
      for (const left = [...open.keys()]; left.length > 0; ) {
        const ids = left.splice(0, PAGE);
        const rows = new Map((await store.get('held', namespace, ids)).map((row) => [row.transaction, row]));
        const gone = ids.flatMap((id) => (rows.has(id) ? [] : `${namespace} ${id}`));
        const passedOver = await passedOverOf(this.#context).getMany(store, gone);
        for (const id of ids) {
          const row = rows.get(id);
          const done = passedOver.get(`${namespace} ${id}`)?.value === 'discarded' ? 'discarded' : 'handled';
          const outcome = row ? outcomeOf(row, open.get(id)) : done;
          const isOpen = outcome === 'waiting' || outcome === 'pending';
          const list = isOpen ? shown : this.#shown;
          if (row && outcome !== 'discarded' && list.length < SHOWN_ROWS) list.push({ ...itemOf(row), outcome });
          if (isOpen) still[outcome]++;
          else this.#ended[outcome] += Number(open.delete(id));
          if (row && outcome === 'waiting' && !open.has(row.blockedBy ?? '')) heads.push(row);
        }
      }
      moving ||= still.pending > 0 || (await this.#anyAboutToRun(heads));
    }
    const outcomes = { ...this.#ended, waiting: still.waiting, pending: still.pending + this.#ended.pending };
    return {
      moving,
      report: { transactions: this.#transactions, outcomes, rows: [...this.#shown, ...shown].slice(0, SHOWN_ROWS) },
    };
  }

  /** A waiter whose predecessor has only just finished has not been woken yet. */
  async #anyAboutToRun(heads: readonly HeldRow[]): Promise<boolean> {
    const chains = new Chains(this.#context);
    for (const head of heads) {
      const chain = await chains.of(head);
      const cause = causeIn(chain);
      if (!cause && chain.missing === undefined) return true;
      const done =
        chain.missing !== undefined && (await this.#context.store.get('ledger', head.namespace, [chain.missing]));
      if (done && done.length > 0) return true;
    }
    return false;
  }
}

const lastFailedAt = (row: HeldRow): number | undefined => notesOf(row).failures?.at(-1)?.at;

function outcomeOf(row: HeldRow, failedAt: number | undefined): RetryOutcome {
  const notes = notesOf(row);
  if (row.reason === 'discarded') return 'discarded';
  if (hasTornCommit(row, notes)) return 'torn';
  if (lastFailedAt(row) !== failedAt) return 'failed';
  if (row.reason === 'unsendable') return row.dueAt === null ? 'failed' : 'pending';
  if (!notes.whole || row.reason === 'torn') return 'torn';
  if (row.reason === 'waiting' && row.dueAt === null) return 'waiting';
  return PASSING_REASONS.includes(row.reason as HeldReason) ? 'pending' : 'failed';
}
