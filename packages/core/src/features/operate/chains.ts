import { HELD_REASONS, type HeldReason } from '../../model/reasons.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { labelsOf } from '../../receive/gate/blockers.ts';
import { causeOf } from '../../storage/held-cause.ts';
import { notesOf } from '../../storage/held-row.ts';
import { ensure } from '../../support/collections.ts';
import { type HeldItem, itemOf } from './held-view.ts';

/** What a held transaction waits for, step by step. */
export interface Chain {
  /** Its held predecessors, nearest first. A long chain is cut short, and then ends with the oldest one of its key. */
  readonly blockers: readonly HeldItem[];
  /** The transaction at the end of the chain, if that has not come. */
  readonly missing: string | undefined;
}

const MAX_STEPS = 20;

/** Follows `blockedBy`, and reads no row twice. */
export class Chains {
  readonly #store: Reads;
  readonly #rows = new Map<string, Promise<HeldRow | undefined>>();

  constructor({ store }: { store: Reads }, known: readonly HeldRow[] = []) {
    this.#store = store;
    for (const row of known)
      for (const label of labelsOf(row.transaction, row))
        this.#rows.set(`${row.namespace}\n${label}`, Promise.resolve(row));
  }

  async of(row: HeldRow): Promise<Chain> {
    const passed = [row];
    for (let last = row, jumped = false; last.reason === 'waiting' && passed.length < 2 * MAX_STEPS; ) {
      const jump: boolean = passed.length === MAX_STEPS && !jumped;
      const next = (jump ? await this.#oldestOfKey(last) : undefined) ?? (await this.#blockerOf(last));
      if (!next) return { blockers: passed.slice(1).map(itemOf), missing: last.blockedBy ?? undefined };
      jumped ||= jump;
      passed.push(next);
      last = next;
    }
    return { blockers: passed.slice(1).map(itemOf), missing: undefined };
  }

  /** The first of its blockers that an operator can see. A discarded row only passes the wait on. */
  async nearest(row: HeldRow): Promise<HeldRow | undefined> {
    let next = await this.#blockerOf(row);
    for (let steps = 1; next?.reason === 'discarded' && steps < MAX_STEPS; steps++) next = await this.#blockerOf(next);
    return next && HELD_REASONS.includes(next.reason as HeldReason) ? next : undefined;
  }

  #blockerOf(row: HeldRow): Promise<HeldRow | undefined> {
    const { namespace, blockedBy } = row;
    return ensure(this.#rows, `${namespace}\n${blockedBy}`, async () => {
      if (blockedBy === null) return undefined;
      const { id, stream, number } = notesOf(row).blocker ?? { id: blockedBy };
      const found =
        id === undefined
          ? this.#store.scan('held', { namespace, stream, number, limit: 1 })
          : this.#store.get('held', namespace, [id]);
      return (await found)[0];
    });
  }

  async #oldestOfKey(row: HeldRow): Promise<HeldRow | undefined> {
    const [oldest] = await this.#store.scan('held', { reasons: ['waiting'], cause: causeOf(row), limit: 1 });
    return oldest?.id === row.id ? undefined : oldest;
  }
}

/** A discarded or staged row is in the chain, and is nothing that an operator can act on. */
export function causeIn({ blockers, missing }: Chain): HeldItem | undefined {
  const last = blockers.at(-1);
  return missing === undefined && last && HELD_REASONS.includes(last.reason) ? last : undefined;
}
