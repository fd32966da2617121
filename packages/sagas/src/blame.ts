import { type Message, PermanentError, RetryLater } from '@txwire/core';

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
    trim(this.#byTransaction);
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

/** Remembers the early messages whose steps did not finish, so that the start which ran them can commit without them. */
export class Suspects {
  readonly #marks = new Set<string>();

  has({ transaction }: Message, token: string): boolean {
    return this.#marks.has(`${transaction.id} ${token}`);
  }

  /** If the step fails, the start runs again and spends no attempt. One that hangs stays a suspect too. */
  async watch({ transaction }: Message, token: string, step: () => Promise<void>): Promise<void> {
    const mark = `${transaction.id} ${token}`;
    trim(this.#marks.add(mark));
    await step().catch((cause) => {
      throw new RetryLater({ afterMs: 0, cause });
    });
    this.#marks.delete(mark);
  }
}

function trim(memory: Map<string, unknown> | Set<string>): void {
  if (memory.size > MOST_TRANSACTIONS) memory.delete(memory.keys().next().value as string);
}
