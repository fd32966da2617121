import type { Context } from '../../environment/context.ts';
import { HELD_REASONS } from '../../model/reasons.ts';
import { validate } from '../../model/validate.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { labelsOf } from '../../receive/gate/blockers.ts';
import { causeOf } from '../../storage/held-cause.ts';
import { notesOf } from '../../storage/held-row.ts';
import { ensure } from '../../support/collections.ts';
import { causesOf, offsetSchema } from './held-reading.ts';
import { type HeldItem, itemOf } from './held-view.ts';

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
  /** Transactions that wait. One with several keys counts for its first. */
  readonly waiting: number;
  /** When the first of them was held. */
  readonly since: number;
  /** The held transaction that they all wait for; or else `missing` names one that has not come. */
  readonly cause: HeldItem | undefined;
  readonly missing: string | undefined;
}

export interface Blocked {
  /** Those with most waiting come first. */
  readonly keys: readonly BlockedKey[];
  /** If not, there is another page. */
  readonly complete: boolean;
}

const MAX_STEPS = 20;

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

  async #oldestOfKey(row: HeldRow): Promise<HeldRow | undefined> {
    const [oldest] = await this.#store.scan('held', { reasons: ['waiting'], cause: causeOf(row), limit: 1 });
    return oldest?.id === row.id ? undefined : oldest;
  }
}

/** A page of the keys that wait, each with what blocks it. */
export async function blockedKeys(context: Context, options: { limit?: number; offset?: number }): Promise<Blocked> {
  const { causes, more } = await causesOf(context, ['waiting'], validate(offsetSchema(100), options, 'blocked'));
  const chains = new Chains(
    context,
    causes.map(({ oldest }) => oldest),
  );
  const keys: BlockedKey[] = [];
  for (const { rows, oldest } of causes) {
    const { destination, group, sender, key, heldAt } = itemOf(oldest);
    const chain = await chains.of(oldest);
    keys.push({
      destination,
      group,
      sender,
      key,
      waiting: rows,
      since: heldAt,
      cause: causeIn(chain),
      missing: chain.missing,
    });
  }
  return { keys, complete: !more };
}

/** A discarded or staged row is in the chain, and is nothing that an operator can act on. */
export function causeIn({ blockers, missing }: Chain): HeldItem | undefined {
  const last = blockers.at(-1);
  return missing === undefined && last && HELD_REASONS.includes(last.reason) ? last : undefined;
}
