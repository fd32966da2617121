import type { IsolationLevel } from '@txwire/core/adapter';
import type { CustomTypesConfig, PoolClient, QueryArrayConfig, QueryArrayResult } from 'pg';
import { isRefusal, sqlState } from '../errors.ts';
import type { Row, Statement } from '../sql/call.ts';

/** What one statement of a query gave. */
export interface Result {
  readonly command: string;
  readonly rowCount: number | null;
  readonly rows: readonly Row[];
}

/** How a connection is set up. */
export interface Profile {
  readonly role: string;
  readonly isolation: IsolationLevel;
  readonly lockTimeout: string;
}

const asText = (text: string): string => text;
const AS_TEXT = { getTypeParser: () => asText } as CustomTypesConfig;

/** The server has become a standby, or the connection has been given another role. A new one may do better. */
const STALE_STATES = ['25006', '42501'];

const RELEASED = new Error('the connection was given up');

/** A connection, from when the store takes it out of the pool until it gives it back. Runs one query at a time. */
export class Link {
  readonly client: PoolClient;
  profile: Profile = { role: '', isolation: 'read committed', lockTimeout: '0' };
  /** Why the connection can no longer be used. */
  lost: Error | undefined;
  /** Set by whoever sends BEGIN, and cleared once the transaction has surely ended. */
  inTransaction = false;
  /** While set, a query may wait behind the user's cursor for as long as that stays open. */
  patient = false;
  readonly #onReleased: () => void;
  #fail: ((error: Error) => void) | undefined;
  #silentChecks = 0;
  #stale = false;
  #released = false;

  constructor(client: PoolClient, onReleased: () => void) {
    this.client = client;
    this.#onReleased = onReleased;
    client.on('error', this.#lose);
  }

  get usable(): boolean {
    return !this.lost && !this.#stale;
  }

  /**
   * Resolves to one result for each statement, or rejects with the driver's own error. A plain string costs pg less, and is
   * for statements that give no rows.
   */
  query(statement: Statement | string): Promise<Result[]> {
    return new Promise((resolve, reject) => {
      if (this.lost) throw this.lost;
      const fail = (error: Error): void => {
        this.#fail = undefined;
        if (!isRefusal(error)) this.lost ??= error;
        this.#stale ||= STALE_STATES.includes(sqlState(error) ?? '');
        reject(error);
      };
      this.#fail = fail;
      this.#silentChecks = 0;
      const config = typeof statement === 'string' ? statement : { ...statement, rowMode: 'array', types: AS_TEXT };
      this.client.query(
        config as QueryArrayConfig,
        (error: Error | undefined, result: QueryArrayResult | QueryArrayResult[]) => {
          if (error) return fail(error);
          this.#fail = undefined;
          resolve(Array.isArray(result) ? result : [result]);
        },
      );
    });
  }

  /** Leaves the connection outside any transaction, or destroys it. */
  async reset(): Promise<void> {
    try {
      if (this.inTransaction) await this.query('rollback');
      this.inTransaction = false;
    } catch (error) {
      this.lost ??= error as Error;
    }
    if (!this.usable) this.release();
  }

  /** Called at intervals. Counting calls, not time, keeps a pause of this process from being blamed on the server. */
  checkSilence(maxChecks: number, timeoutMs: number): void {
    if (this.#fail && !this.patient && ++this.#silentChecks >= maxChecks)
      this.release(new Error(`no answer in ${timeoutMs} ms`));
  }

  /** Gives the connection back to the pool if it is idle, and destroys it otherwise. */
  release(reason: Error = RELEASED): void {
    if (this.#released) return;
    this.#released = true;
    const reusable = this.usable && !this.#fail && !this.inTransaction;
    this.#lose(reason);
    if (reusable) this.client.off('error', this.#lose);
    this.client.release(!reusable);
    this.#onReleased();
  }

  readonly #lose = (error: Error): void => {
    this.lost ??= error;
    this.#fail?.(error);
  };
}
