import { type Message, PermanentError } from '@txwire/core';

const MOST_TRANSACTIONS = 10_000;

/** The name of the errors that are no step's fault, and so are never compensated. A name outlives its process. */
export const NO_STEP_FAILED = 'SagaError';

export class Refusal extends PermanentError {
  override name = NO_STEP_FAILED;
}

/** Remembers in which step a sender's transaction stopped, since one transaction can have many steps. */
export class Blame {
  readonly #byTransaction = new Map<string, { step: string; attempt: number }>();

  set({ transaction, attempt }: Message, step: string): void {
    this.#byTransaction.set(transaction.id, { step, attempt });
    if (this.#byTransaction.size <= MOST_TRANSACTIONS) return;
    const [oldest] = this.#byTransaction.keys();
    this.#byTransaction.delete(oldest as string);
  }

  clear({ transaction }: Message): void {
    this.#byTransaction.delete(transaction.id);
  }

  /** Nothing, if the last attempt ran in another process, or failed outside its steps, as at its commit. */
  of({ transaction, attempt }: Message): string | undefined {
    const found = this.#byTransaction.get(transaction.id);
    return found && found.attempt >= attempt - 1 ? found.step : undefined;
  }
}
