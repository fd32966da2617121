import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { countSchema } from '../../model/options.ts';
import { HELD_REASONS } from '../../model/reasons.ts';
import { validate } from '../../model/validate.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { labelsOf } from '../../receive/gate/blockers.ts';
import { type HeldItem, itemOf } from '../../receive/held/view.ts';
import { notesOf } from '../../storage/held-row.ts';
import { ensure } from '../../support/collections.ts';

/** What a held transaction waits for, step by step. */
export interface Chain {
  /** Its held predecessors, nearest first. A long chain is cut short, and then ends with the oldest one of its key. */
  readonly blockers: readonly HeldItem[];
  /** The transaction at the end of the chain, if that has not come. */
  readonly missing: string | undefined;
}

export interface BlockedKey {
  readonly destination: string;
  readonly group: string | undefined;
  readonly sender: string | undefined;
  readonly key: string | undefined;
  /** Transactions that wait, among those that were looked at. */
  readonly waiting: number;
  /** When the first of them was held. */
  readonly since: number;
  /** The held transaction that they all wait for; or else `missing` names one that has not come. */
  readonly cause: HeldItem | undefined;
  readonly missing: string | undefined;
}

export interface Blocked {
  /** Longest blocked first. */
  readonly keys: readonly BlockedKey[];
  /** Whether every waiting transaction was looked at. If not, there may be more keys, and each may have more waiting. */
  readonly complete: boolean;
}

const MAX_STEPS = 20;
const optionsSchema = v.strictObject({ limit: v.optional(v.pipe(countSchema, v.maxValue(10_000)), 500) });

/** Follows `blockedBy`, and reads no row twice. */
export class Chains {
  readonly #store: Context['store'];
  readonly #rows = new Map<string, Promise<HeldRow | undefined>>();

  constructor({ store }: Context, known: readonly HeldRow[] = []) {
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

  async #oldestOfKey({ id, namespace, sender, keys: [key] }: HeldRow): Promise<HeldRow | undefined> {
    const [oldest] = await this.#store.scan('held', { namespace, sender, key, reasons: ['waiting'], limit: 1 });
    return oldest?.id === id ? undefined : oldest;
  }
}

/** The keys of the `limit` transactions that have waited longest, each with what blocks it. */
export async function blockedKeys(context: Context, options: { limit?: number }): Promise<Blocked> {
  const { limit } = validate(optionsSchema, options, 'blocked');
  const rows = await context.store.scan('held', { reasons: ['waiting'], limit });
  const chains = new Chains(context, rows);
  const byKey = new Map<string, HeldRow[]>();
  for (const row of rows) ensure(byKey, JSON.stringify([row.namespace, row.sender, row.keys[0]]), () => []).push(row);
  const keys = await Promise.all(
    [...byKey.values()].map(async (waiters): Promise<BlockedKey> => {
      const first = waiters[0] as HeldRow;
      const { destination, group, sender, key, heldAt } = itemOf(first);
      const chain = await chains.of(first);
      const { missing } = chain;
      return {
        destination,
        group,
        sender,
        key,
        waiting: waiters.length,
        since: heldAt,
        cause: causeIn(chain),
        missing,
      };
    }),
  );
  return { keys, complete: rows.length < limit };
}

/** A discarded or staged row is in the chain, and is nothing that an operator can act on. */
export function causeIn({ blockers, missing }: Chain): HeldItem | undefined {
  const last = blockers.at(-1);
  return missing === undefined && last && HELD_REASONS.includes(last.reason) ? last : undefined;
}
