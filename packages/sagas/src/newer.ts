import { type Message, RetryLater, type Runtime } from '@txwire/core';
import { Refusal } from './blame.ts';

/** After a shorter wait this replica would wake itself, ahead of the others' polls. */
const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 60_000;
const PATIENCE_MS = 3_600_000;

/** Leaves messages to the replicas that know their instance's version. After a deploy is rolled back there is none, so it gives up. */
export class NewerVersions {
  readonly #runtime: Runtime;
  /** When this process first put off each sender's transaction, oldest first. */
  readonly #since = new Map<string, number>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  errorFor({ transaction }: Message, message: string): Error {
    const now = this.#runtime.elapsed();
    // Another replica has handled these.
    for (const [id, since] of this.#since) {
      if (now - since < 2 * PATIENCE_MS) break;
      this.#since.delete(id);
    }
    const since = this.#since.get(transaction.id) ?? now;
    if (now - since >= PATIENCE_MS) {
      this.#since.delete(transaction.id);
      return new Refusal(`${message} No other has taken it in an hour. Retry it when that version runs.`);
    }
    this.#since.set(transaction.id, since);
    // A quarter of its wait so far. In whole seconds, it falls due just after this replica's poll, and another sees it first.
    const afterMs = Math.min(Math.max(Math.floor((now - since) / 4000) * 1000, FIRST_WAIT_MS), LONGEST_WAIT_MS);
    return Object.assign(new RetryLater({ afterMs }), { message });
  }
}
