import type { Context } from '../../environment/context.ts';
import { validate } from '../../model/validate.ts';
import { Chains, causeIn } from './chains.ts';
import { causesOf, offsetSchema } from './held-reading.ts';
import { type HeldItem, itemOf } from './held-view.ts';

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
