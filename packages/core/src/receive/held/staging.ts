import { type Slice, sealOf } from '../../model/wire/slice.ts';
import type { Staging } from '../../ports/store-held.ts';
import { keysOf, type Notes, newRow, partsOf } from '../../storage/held-row.ts';
import type { Site, Work } from '../work.ts';

/** The write that adds slices of one transaction to its held row, which it makes if there is none. */
export function stagingOf({ context, plan }: Site, sender: string, slices: readonly Slice[], notes: Notes): Staging {
  const { timing, runtime } = context;
  const parts = [...new Map(slices.flatMap(partsOf).map((part) => [part.position, part])).values()];
  const committed = slices.find(({ uncommitted }) => !uncommitted);
  const seal = slices.map(sealOf).find(Boolean);
  const identity = {
    scope: plan.scope,
    transaction: (slices[0] as Slice).id,
    destination: plan.destination.name,
    sender,
  };
  const row = newRow(context, identity, committed ? 'incomplete' : 'staged', {
    ...notes,
    partsSeen: parts.length,
    expiresAt: committed?.expiresAt,
  });
  return {
    row: {
      ...row,
      dueAt: runtime.now() + (committed ? timing.tornMs : timing.stagedMs),
      keys: keysOf(slices.flatMap(({ letters }) => letters)),
      stream: committed?.stream ?? null,
      number: committed?.number ?? null,
      seal: seal ? JSON.stringify(seal) : null,
    },
    parts,
  };
}

/** A transaction that was assembled in memory, as one slice. */
export function sliceOf({ id, seal, letters = [] }: Work): Slice {
  return { ...seal, id, letters: letters.map(({ letter }) => letter) };
}
