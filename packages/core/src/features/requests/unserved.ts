import type { Context } from '../../environment/context.ts';
import type { StoredMessage } from '../../model/wire/fragment.ts';
import type { Attempt } from '../../receive/attempt.ts';
import type { Processor } from '../../receive/context.ts';
import type { SubscriptionSettings } from '../../receive/settings.ts';
import type { Positioned, Transaction } from '../../receive/transaction.ts';
import { takes } from '../../receive/types/takers.ts';
import { discarded, endUnserved, type Unserved } from './ending.ts';
import { type Incoming, incomingOf } from './incoming.ts';
import { withoutToken } from './outcome.ts';
import { Server } from './server.ts';

/** Has a destination's own subscription end the requests that it takes and cannot answer, as it is not a server. */
export function endingRequests(context: Context, subscription: SubscriptionSettings): SubscriptionSettings {
  const { processor, group, source, declaration } = subscription;
  if (group !== undefined || source !== 'broker' || processor instanceof Server) return subscription;
  const destination = subscription.destination.name;
  const cause = `"${destination}" is read by subscribe, which gives no response. Use serve.`;
  // `onePath` is what its writer expected. A relay with other settings, or a resend, may have used more.
  const unhandled = discarded(cause, 'That has not handled it, but a server may have another copy.');

  /** A copy that came by one of several paths, over a bridge or by way of another destination may have a server elsewhere. */
  const isOnlyCopy = ({ messages }: Transaction): boolean => {
    const meta = messages?.length === 1 ? messages[0]?.message.meta : undefined;
    if (!meta?.request?.onePath) return false;
    return meta.replyTo?.length === 1 && withoutToken(meta.request.destination) === destination;
  };

  const messageOf = ({ messages }: Transaction): StoredMessage => (messages as [Positioned])[0].message;
  const requestIn = (transaction: Transaction): Incoming =>
    incomingOf(destination, transaction.id, messageOf(transaction));

  async function runAndEnd(transactions: readonly Transaction[], attempt: Attempt): Promise<void> {
    const now = context.runtime.now();
    const isExpired = (transaction: Transaction): boolean => isOnlyCopy(transaction) && transaction.isExpired(now);
    const requests = transactions.filter(isOnlyCopy).map((transaction): Unserved => {
      const handled = !isExpired(transaction) && (!declaration || takes(declaration, messageOf(transaction).type));
      return { ...requestIn(transaction), ending: unhandled, handled };
    });
    const live = transactions.filter((transaction) => !isExpired(transaction));
    if (live.length > 0) await processor.run(live, attempt);
    // Otherwise it stays held, for a replica that takes its type.
    if (!attempt.selection.remains)
      attempt.open.add({ records: await endUnserved(context, attempt.open, requests, cause) });
  }

  const ending: Processor = {
    takesExpired: isOnlyCopy,
    async onDiscard(transaction, { open }) {
      if (!isOnlyCopy(transaction)) return;
      open.add({ records: await endUnserved(context, open, [{ ...requestIn(transaction), handled: true }], cause) });
    },
    run: (transactions, attempt) =>
      transactions.some(isOnlyCopy) ? runAndEnd(transactions, attempt) : processor.run(transactions, attempt),
  };
  return { ...subscription, processor: ending };
}
