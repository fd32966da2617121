import { commitRecordOf, type Fragment } from '../../model/wire/fragment.ts';
import { keysOf, type Notes, newRow } from '../../storage/held-row.ts';
import { partsOf, type Staging } from '../../storage/parts.ts';
import type { SubscriptionContext } from '../context.ts';
import type { Transaction } from '../transaction.ts';

type Needs = Pick<SubscriptionContext, 'events' | 'replica' | 'runtime' | 'subscription' | 'timing'>;

/** The write that adds fragments of one transaction to its held row, which it makes if there is none. */
export function stagingOf(context: Needs, sender: string, fragments: readonly Fragment[], notes: Notes): Staging {
  const { timing, runtime, subscription } = context;
  const parts = [...new Map(fragments.flatMap(partsOf).map((part) => [part.position, part])).values()];
  const committed = fragments.find(({ uncommitted }) => !uncommitted);
  const commitRecord = fragments.map(commitRecordOf).find(Boolean);
  const identity = {
    namespace: subscription.namespace,
    transaction: (fragments[0] as Fragment).id,
    destination: subscription.destination.name,
    sender,
  };
  const row = newRow(context, identity, committed ? 'incomplete' : 'staged', {
    ...notes,
    partsSeen: parts.length,
  });
  return {
    row: {
      ...row,
      dueAt: runtime.now() + (committed ? timing.tornMs : timing.stagedMs),
      keys: keysOf(fragments.flatMap(({ letters }) => letters)),
      stream: committed?.stream ?? null,
      number: committed?.number ?? null,
      commitRecord: commitRecord ? JSON.stringify(commitRecord) : null,
    },
    parts,
  };
}

/** A transaction that was assembled in memory, as one fragment. */
export function fragmentOf({ id, commitRecord, messages = [] }: Transaction): Fragment {
  return { ...commitRecord, id, letters: messages.map(({ message }) => message) };
}
