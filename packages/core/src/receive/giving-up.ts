import type { Notes } from '../storage/held-row.ts';
import type { Attempt } from './attempt.ts';
import type { SubscriptionContext } from './context.ts';
import { Hold, type Transaction } from './transaction.ts';

const MOST_ERRORS = 1000;

/** The errors that transactions have just failed for good with, so that `onFailure` gets what was thrown and not a copy. */
export class LastErrors {
  readonly #errors = new Map<string, Error>();

  keep(id: string, error: Error): void {
    this.#errors.set(id, error);
    if (this.#errors.size > MOST_ERRORS) this.#errors.delete(this.#errors.keys().next().value as string);
  }

  /** After a restart, or at another replica, only its name and text are left. */
  get({ id, name, error }: NonNullable<Notes['givingUp']>): Error {
    return this.#errors.get(id) ?? Object.assign(new Error(error), { name });
  }
}

/** Runs in place of the subscription's processor, for a transaction that has failed for good. */
export async function callOnFailure(
  context: Pick<SubscriptionContext, 'lastErrors' | 'subscription'>,
  transaction: Transaction,
  attempt: Attempt,
): Promise<void> {
  const { onFailure, processor } = context.subscription;
  const { selection } = attempt;
  const givingUp = transaction.notes.givingUp as NonNullable<Notes['givingUp']>;
  const failed = { reason: 'failed', error: givingUp.error } as const;
  if (!onFailure || selection.progress.gaveUp === givingUp.id) throw new Hold(failed);
  const messages = await attempt.messages([transaction]);
  const error = context.lastErrors.get(givingUp);
  const verdict =
    messages.length > 0 && (await attempt.invoke(messages, () => onFailure(messages, error, attempt.open.tx)));
  if (verdict !== 'discard') return selection.fail(failed, givingUp.id);
  selection.discard(transaction);
  await processor.onDiscard?.(transaction, attempt);
}
