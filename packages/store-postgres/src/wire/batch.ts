import type { Connection, Submittable } from 'pg';
import { isRefusal } from '../errors.ts';
import type { Row } from '../sql/call.ts';

export interface Result {
  readonly tag: string;
  readonly rows: readonly Row[];
}

/** The results of the statements that succeeded, and the error of the next one, after which none ran. */
export interface Outcome {
  readonly results: readonly Result[];
  readonly error: Error | undefined;
}

const SYNC_BYTES = 5;

/** Several statements in one socket write and one round trip. pg calls the `handle` methods. */
export class Batch implements Submittable {
  /** pg sets this to stop the timer of its `query_timeout`. */
  callback: (() => void) | undefined;
  /** How many checks in a row have found no new answer. */
  silentChecks = 0;
  /** False while it waits behind the user's statements. */
  submitted = false;
  /** Its answers come only with those to a user's statement. */
  ridden = false;
  readonly #results: Result[] = [];
  readonly #messages: readonly Buffer[];
  #rows: Row[] = [];
  #settle: ((outcome: Outcome) => void) | undefined;

  constructor(messages: readonly Buffer[], settle: (outcome: Outcome) => void) {
    this.#messages = messages;
    this.#settle = settle;
  }

  submit({ stream }: Connection): void {
    // One that was given up while it waited must not commit anything.
    if (!this.#settle) return;
    this.submitted = true;
    stream.cork();
    for (const message of this.#messages) stream.write(message);
    stream.uncork();
  }

  get finished(): boolean {
    return !this.#settle;
  }

  /** For a `Rider`, which sends the Sync. */
  submitWithoutSync({ stream }: Connection): void {
    this.submitted = this.ridden = true;
    for (const message of this.#messages)
      stream.write(message === this.#messages.at(-1) ? message.subarray(0, -SYNC_BYTES) : message);
  }

  handleDataRow(message: { fields: Row }): void {
    this.silentChecks = 0;
    this.#rows.push(message.fields);
  }

  handleCommandComplete(message: { text: string }): void {
    this.silentChecks = 0;
    this.#results.push({ tag: message.text, rows: this.#rows });
    this.#rows = [];
  }

  handleError(error: Error, connection: Connection): void {
    // pg reports an error at once, but the state of the transaction is known only when the server is ready again.
    if (isRefusal(error)) connection.once('readyForQuery', () => this.finish(error));
    else this.finish(error);
  }

  handleReadyForQuery(): void {
    this.finish(undefined);
  }

  finish(error: Error | undefined): void {
    const settle = this.#settle;
    this.#settle = undefined;
    this.callback?.();
    settle?.({ results: this.#results, error });
  }
}
