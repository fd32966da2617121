import pg, { type Connection, type QueryResult } from 'pg';
import type { Batch } from './batch.ts';
import { gather } from './gather.ts';

/** The part of pg's `Query` that its client calls, and that its types leave out. */
interface QueryInternals {
  readonly rows?: number;
  requiresPreparation(): boolean;
  submit(connection: Connection): Error | null;
  handleDataRow(message: Parameters<Batch['handleDataRow']>[0]): void;
  handleCommandComplete(message: { text: string }, connection: Connection): void;
  handleError(error: Error, connection: Connection): void;
  handleReadyForQuery(connection: Connection): void;
}

export type QueryCallback = (error: Error | null | undefined, result: QueryResult) => void;

const Query = pg.Query as unknown as new (config: unknown, values: unknown, callback: QueryCallback) => QueryInternals;

/** A user's query that leaves in one write with a batch of the store's, behind it and under the same Sync. */
export class Rider extends Query {
  /** It never ran, and its callback will not be called. */
  skipped = false;
  readonly #batch: Batch;
  #ahead: number;
  #submitting = false;

  /** `statements` is how many the batch has. None of them may need a Parse, which pg would take for this query's. */
  constructor(batch: Batch, statements: number, [config, values]: readonly unknown[], callback: QueryCallback) {
    super(config, values, callback);
    this.#batch = batch;
    this.#ahead = statements;
  }

  /** After a failure the server skips to the next Sync, which a simple query or a paged one does not send. */
  get mayRide(): boolean {
    return this.requiresPreparation() && !this.rows;
  }

  override submit(connection: Connection): null {
    gather(connection.stream);
    this.#batch.submitWithoutSync(connection);
    this.#submitting = true;
    if (super.submit(connection)) {
      this.skipped = true;
      connection.sync();
    }
    this.#submitting = false;
    return null;
  }

  override handleDataRow(message: Parameters<Batch['handleDataRow']>[0]): void {
    if (this.#ahead > 0) this.#batch.handleDataRow(message);
    else super.handleDataRow(message);
  }

  override handleCommandComplete(message: { text: string }, connection: Connection): void {
    if (this.#ahead === 0) {
      super.handleCommandComplete(message, connection);
      return;
    }
    this.#batch.handleCommandComplete(message);
    if (--this.#ahead === 0) this.#batch.finish(undefined);
  }

  override handleError(error: Error, connection: Connection): void {
    if (this.#ahead === 0 || (this.#batch.finished && !this.#submitting)) {
      if (!this.skipped) super.handleError(error, connection);
      return;
    }
    // While submitting, pg has refused the query itself. Sent again in the usual way, it fails in the usual way.
    this.skipped = true;
    if (!this.#submitting) this.#batch.handleError(error, connection);
  }

  override handleReadyForQuery(connection: Connection): void {
    if (!this.skipped) super.handleReadyForQuery(connection);
  }
}
