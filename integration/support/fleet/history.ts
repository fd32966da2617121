import type { Excuse, History, SentMessage, SentTransaction } from '@txwire/testing';
import type { Books } from './books.ts';
import type { JournalEntry } from './journal.ts';
import { serviceName } from './service.ts';
import { bookOf, digestOf, gets, planOf, readersOf, type Workload } from './workload.ts';

export interface FleetMessage extends SentMessage {
  readonly type: string | undefined;
  readonly cents: number;
}

export interface FleetHistory extends Required<Pick<History, 'subscriptions' | 'excuses' | 'stuck'>> {
  readonly transactions: readonly (SentTransaction & { messages: readonly FleetMessage[] })[];
}

/** What the senders say that they did, beside what the database shows. */
export async function historyOf(
  workload: Workload,
  journal: readonly JournalEntry[],
  books: Books,
): Promise<Omit<FleetHistory, 'stuck'>> {
  const orders = await books.orders();
  const excuses: Excuse[] = [];
  const transactions = journal.map((entry) => ({
    ...entry,
    sender: serviceName(workload, 'sender'),
    stateCommitted: orders.has(entry.id),
    order: orders.get(entry.id),
    messages: planOf(workload, entry.id).messages.map((message) => {
      const { route, key, type, body } = message;
      for (const reader of readersOf(route)) {
        if (!gets(reader, type))
          excuses.push({ message: body.id, reason: 'filtered', subscription: bookOf(route, reader) });
      }
      return { id: body.id, destination: route.destination, key, type, cents: body.cents, digest: digestOf(message) };
    }),
  }));
  const subscriptions = await Promise.all(
    workload.routes.flatMap((route) =>
      readersOf(route).map(async (reader) => {
        const name = bookOf(route, reader);
        return { name, destination: route.destination, effects: await books.effects(name) };
      }),
    ),
  );
  return { transactions, subscriptions, excuses };
}
