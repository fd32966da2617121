import type { PoolClient, PoolConfig, Submittable } from 'pg';
import { isRefusal, sqlState } from '../errors.ts';
import { type Call, oneOff, ROLLBACK } from '../sql/call.ts';
import { Batch, type Outcome } from './batch.ts';
import { type BackendKey, cancelStatement } from './cancel.ts';
import { type QueryCallback, Rider } from './rider.ts';
import type { Statements } from './statements.ts';

/** Clients that have been asked who they are, with their prepared statements unless they lead to a pooler. */
const known = new WeakMap<PoolClient, Set<string> | undefined>();

/** The server has become a standby, or has lost a prepared statement. A new connection may do better. */
const STALE_STATES = ['25006', '26000'];

const RELEASED = new Error('the connection was given up');

/** A connection, from when the store takes it out of the pool until it gives it back. Runs one batch at a time. */
export class Link {
  readonly client: PoolClient;
  /** Why the connection can no longer be used. */
  lost: Error | undefined;
  /** Hears the command tag of each statement that is not the store's own. */
  onForeignCommand: ((tag: string) => void) | undefined;
  /** While set, a batch may wait behind the user's statements for as long as they take. */
  lentToUser = false;
  readonly #statements: Statements;
  readonly #config: PoolConfig;
  readonly #onReleased: () => void;
  #batch: Batch | undefined;
  /** How many calls the batch has, while it waits for a rider. */
  #boarding = 0;
  #prepared: Set<string> | undefined;
  #released: Promise<void> | undefined;

  constructor(client: PoolClient, statements: Statements, config: PoolConfig, onReleased: () => void) {
    this.client = client;
    this.#statements = statements;
    this.#config = config;
    this.#onReleased = onReleased;
    this.#prepared = known.get(client);
    client.on('error', this.#lose);
    client.connection.on('commandComplete', this.#hear);
  }

  get inTransaction(): boolean {
    return this.client.getTransactionStatus() !== 'I';
  }

  /** Whether the server has yet to finish a statement, be it the store's or the user's. */
  get busy(): boolean {
    return !(this.client as PoolClient & { readyForQuery: boolean }).readyForQuery;
  }

  get busyForUser(): boolean {
    return this.busy && (!this.#batch?.submitted || this.#batch.ridden);
  }

  /** Whether it leads to the server itself, and not to a pooler. */
  get direct(): boolean {
    return this.#prepared !== undefined;
  }

  get identified(): boolean {
    return known.has(this.client);
  }

  /** A pooler makes up the process id that it gives its clients, and may not keep their prepared statements. */
  async identify(): Promise<void> {
    const { results, error } = await this.run([oneOff('select pg_backend_pid()')]);
    if (error) return this.#lose(error);
    const { client } = this;
    const direct = Number(results[0]?.rows[0]?.[0]) === (client as PoolClient & BackendKey).processID;
    const prepared = direct ? new Set<string>() : undefined;
    known.set(client, prepared);
    this.#prepared = prepared;
    if (prepared) client.connection.on('commandComplete', forgetWhenDiscarded(prepared));
  }

  /**
   * Never rejects. With no calls, it waits for the user's statements to end. With `boardable`, the calls wait for the
   * code that is ready to run now, in case that has a query to `ride` with them.
   */
  run(calls: readonly Call[], boardable = false): Promise<Outcome> {
    return new Promise((resolve) => {
      if (this.lost) return resolve({ results: [], error: this.lost });
      const preparedBefore = this.#prepared?.size;
      this.#batch = new Batch(this.#statements.encode(calls, this.#prepared), (outcome) => {
        const { error } = outcome;
        this.#batch = undefined;
        this.#boarding = 0;
        // Statements after the one that failed were skipped, and so not prepared.
        if (error && this.#prepared?.size !== preparedBefore) this.#prepared?.clear();
        if (error && (!isRefusal(error) || STALE_STATES.includes(sqlState(error) ?? ''))) this.lost ??= error;
        resolve(outcome);
      });
      if (boardable && this.#prepared && this.#prepared.size === preparedBefore && !calls.some(({ once }) => once)) {
        this.#boarding = calls.length;
        queueMicrotask(this.#departSoon);
      } else this.client.query(this.#batch);
    });
  }

  /** Sends a user's query with the calls that are waiting, if there are any and it is of a kind that can go. */
  ride(args: readonly unknown[], callback: QueryCallback): Rider | undefined {
    const timed = this.#config.query_timeout || Object(args[0]).query_timeout;
    if (!this.#batch || this.#boarding === 0 || timed || args[0] == null) return undefined;
    const rider = new Rider(this.#batch, this.#boarding, args, callback);
    if (!rider.mayRide) return undefined;
    this.#boarding = 0;
    return this.client.query(rider as Rider & Submittable);
  }

  /** A tick that a microtask asks for comes after all the microtasks. */
  readonly #departSoon = (): void => process.nextTick(this.#depart);

  readonly #depart = (): void => {
    if (!this.#batch || this.#boarding === 0) return;
    this.#boarding = 0;
    this.client.query(this.#batch);
  };

  /** Leaves the connection outside any transaction, or destroys it. */
  async reset(): Promise<void> {
    const failed = this.inTransaction && (await this.run([ROLLBACK])).error;
    if (failed || this.lost) void this.release();
  }

  /** Called at intervals. Counting calls, not time, keeps a pause of this process from being blamed on the server. */
  checkSilence(maxChecks: number, timeoutMs: number): void {
    const batch = this.#batch;
    if (!batch || (this.lentToUser && (!batch.submitted || batch.ridden)) || ++batch.silentChecks <= maxChecks) return;
    void this.release(new Error(`no answer in ${timeoutMs} ms`));
  }

  /** Gives the connection back to the pool if it is idle, and destroys it otherwise. */
  release(reason?: Error): Promise<void> {
    this.#released ??= this.#release(reason);
    return this.#released;
  }

  async #release(reason: Error | undefined): Promise<void> {
    const { client, busy } = this;
    const reusable = !this.lost && !busy && !this.inTransaction;
    this.#lose(reason ?? RELEASED);
    client.connection.off('commandComplete', this.#hear);
    if (reusable) {
      client.off('error', this.#lose);
    } else {
      // A pooler passes a cancellation on only while the client is still connected.
      if (busy && !client.connection.stream.destroyed) await cancelStatement(client, this.#config).catch(() => {});
      client.connection.stream.destroy();
    }
    client.release(!reusable);
    this.#onReleased();
  }

  readonly #lose = (error: Error): void => {
    this.lost ??= error;
    this.#batch?.finish(error);
  };

  readonly #hear = (message: { text: string }): void => {
    if (!this.#batch?.submitted) this.onForeignCommand?.(message.text);
  };
}

function forgetWhenDiscarded(prepared: Set<string>): (message: { text: string }) => void {
  return ({ text }) => {
    if (text === 'DISCARD ALL' || text === 'DEALLOCATE ALL') prepared.clear();
  };
}
