import type { HeldRow } from '../../ports/store-rows.ts';
import { notesOf } from '../../storage/held-row.ts';
import type { SubscriptionContext } from '../context.ts';
import { Order, siblingsOf } from '../gate/order.ts';
import { survey } from '../held/loader.ts';
import type { Scheduler } from '../scheduler.ts';
import { Hold, type Outcome, Transaction } from '../transaction.ts';

type Needs = Pick<SubscriptionContext, 'registration' | 'retention' | 'runtime' | 'store' | 'subscription'>;

/**
 * Makes each of these transactions whole, by giving it those of its later siblings that are in hand or held. It then waits for
 * their predecessors too, claims their ids with its own, and is handled with their messages. When their own turn comes, the
 * ledger has them. Resolves to the transactions that must be held instead.
 */
export async function gatherSiblings(
  context: Needs,
  scheduler: Scheduler,
  order: Order,
  transactions: readonly Transaction[],
): Promise<Map<Transaction, Outcome>> {
  const { store, subscription } = context;
  const faulty = new Map<Transaction, Outcome>();
  const ids = transactions.flatMap((transaction) => siblingsOf(transaction, 'later').map(({ id }) => id as string));
  // Taken before the store is read: one that leaves meanwhile is on its way there, and might be found in neither place.
  const inHand = new Map(ids.map((id) => [id, scheduler.get(id)]));
  // One that has a row is read from there, where an operator may have discarded it since it was taken in hand.
  const elsewhere = ids.filter((id) => !inHand.get(id)?.messages || inHand.get(id)?.row);
  const found = elsewhere.length > 0 ? await store.get('held', subscription.namespace, elsewhere) : [];
  const rows = new Map(found.filter((row) => notesOf(row).whole).map((row) => [row.transaction, row]));

  for (const transaction of transactions) {
    const companions: Transaction[] = [];
    try {
      for (const { id = '' } of siblingsOf(transaction, 'later')) {
        const [sibling, row] = [inHand.get(id), rows.get(id)];
        if (row) companions.push(await read(context, order, row, transaction));
        else if (sibling?.messages) companions.push(copy(order, sibling));
      }
    } catch (error) {
      if (!(error instanceof Hold)) throw error;
      faulty.set(transaction, error.outcome);
      continue;
    }
    Order.lead(transaction, companions);
  }
  return faulty;
}

/** The sibling itself stays with the scheduler, which may let go of it or of its messages. */
function copy(order: Order, { id, sender, commitRecord, notes, arrivedAt, messages = [] }: Transaction): Transaction {
  const companion = new Transaction(id, sender, commitRecord, notes, arrivedAt, messages);
  order.start(companion);
  order.addFrom(companion, messages);
  return companion;
}

/** Its messages stay in the store until they are handled. An operator's word on the first sibling holds for it too. */
async function read(context: Needs, order: Order, row: HeldRow, first: Transaction): Promise<Transaction> {
  const companion = Transaction.inRow(row, { ...notesOf(row), overruled: first.notes.overruled }, first.arrivedAt);
  order.start(companion);
  if (companion.discarded || first.discarded) companion.messages = [];
  else await survey(context, order, companion);
  return companion;
}
