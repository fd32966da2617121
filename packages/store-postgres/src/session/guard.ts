import { type Savepoints, TxwireError } from '@txwire/core/adapter';
import { Line, OWN_ENDING, refuseRelease, transactionClosed } from '@txwire/sql';
import type { PoolClient } from 'pg';
import { isLostRace, unavailable } from '../errors.ts';
import type { Link } from '../pool/link.ts';
import { effectsOf, onlyChangesRows } from '../sql/scan.ts';

/** A query object such as pg-cursor's or pg-query-stream's, which occupies the connection until it is closed. */
interface Cursor {
  close?(done: () => void): unknown;
  destroy?(): unknown;
}

/** Stands between the user and the connection for one transaction, and notes what the user's statements did. */
export class Guard implements ProxyHandler<PoolClient>, Pick<Savepoints, 'moved'> {
  /** The user's handle. */
  readonly client: PoolClient;
  moved = false;
  roleMayDiffer = false;
  /** A statement failed, or was of a kind whose failure does not show here. */
  mayHaveFailed = false;
  /** The server refused a statement because of a concurrent transaction. */
  lostRace = false;
  triedToEnd = false;
  hasReset = false;
  readonly #link: Link;
  readonly #cursors: Cursor[] = [];
  #onEnd: (() => void) | undefined;
  #closed = false;
  /** The user's statements that have been sent and not answered. */
  #running = 0;
  #onIdle: (() => void) | undefined;
  /** The steps that are waiting for their turn on the connection. */
  readonly #line = new Line();

  constructor(link: Link) {
    this.#link = link;
    this.client = new Proxy(link.client, this);
  }

  get busy(): boolean {
    return this.#running > 0 || this.#line.busy;
  }

  get busyForUser(): boolean {
    return this.#running > 0;
  }

  /** Runs the store's own step after the user's earlier statements, and before any later one. */
  inTurn<T>(step: () => Promise<T>): Promise<T> {
    return this.#line.add(async () => {
      if (this.#running > 0) {
        await new Promise<void>((resolve) => {
          this.#onIdle = resolve;
        });
      }
      return step();
    });
  }

  /** Called as soon as the end is asked for, so that no later query can land in the next transaction. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#link.patient = false;
    for (const cursor of this.#cursors) closeCursor(cursor);
    this.#onEnd?.();
  }

  onEnd(listener: () => void): void {
    if (this.#closed) listener();
    else this.#onEnd = listener;
  }

  get(client: PoolClient, property: string | symbol): unknown {
    if (property === 'query') return this.#query;
    if (property === 'release' || property === 'end') return refuseRelease;
    return Reflect.get(client, property);
  }

  /** Takes every form of pg's `query`, and reports a refusal in the way that each form reports any error. */
  readonly #query = (...args: unknown[]): unknown => {
    const config = Object(args[0]);
    const refusal = this.#inspect(typeof args[0] === 'string' ? args[0] : config.text);
    if (typeof config.submit === 'function') return refusal ? fail(refusal) : this.#openCursor(args);
    const callback = typeof args.at(-1) === 'function' ? args.pop() : config.callback;
    if (config.callback) args[0] = { ...config, callback: undefined };
    const run = (): Promise<unknown> => this.#run(args);
    const answer = refusal ? Promise.reject(refusal) : this.#line.busy ? this.#afterLine(run) : run();
    if (typeof callback !== 'function') return answer;
    answer.then(
      (result) => process.nextTick(callback, null, result),
      (error) => process.nextTick(callback, error),
    );
    return undefined;
  };

  #inspect(sql: unknown): Error | undefined {
    if (this.#closed) return transactionClosed();
    if (this.#link.lost) return unavailable(this.#link.lost);
    const text = typeof sql === 'string' ? sql : '';
    const { ends, savepoint, resets } = effectsOf(text);
    this.moved ||= savepoint;
    this.hasReset ||= resets;
    this.roleMayDiffer ||= !onlyChangesRows(text);
    if (!ends) return undefined;
    this.triedToEnd = true;
    return new TxwireError('UNSUPPORTED', `tx.db refuses COMMIT and ROLLBACK: ${OWN_ENDING}`);
  }

  async #run(args: unknown[]): Promise<unknown> {
    const { client, lost } = this.#link;
    if (lost) throw unavailable(lost);
    this.#running++;
    try {
      return await Reflect.apply(client.query, client, args);
    } catch (error) {
      this.mayHaveFailed = true;
      this.lostRace ||= isLostRace(error);
      throw error;
    } finally {
      if (--this.#running === 0) this.#onIdle?.();
    }
  }

  #openCursor(args: unknown[]): unknown {
    const { client } = this.#link;
    const open = (): unknown => {
      this.#link.patient = !this.#closed;
      return Reflect.apply(client.query, client, args);
    };
    this.mayHaveFailed = true;
    this.#cursors.push(args[0] as Cursor);
    if (!this.#line.busy) return open();
    void this.#line.add(async () => void open());
    return args[0];
  }

  /** Waits in line to send the statement, but does not keep the line waiting for its answer. */
  #afterLine(start: () => Promise<unknown>): Promise<unknown> {
    return new Promise((resolve) => void this.#line.add(async () => resolve(start())));
  }
}

/** A cursor that was left open would keep the transaction from ending. Both calls do nothing to one that is done. */
function closeCursor(cursor: Cursor): void {
  if (cursor.close) cursor.close(() => {});
  else cursor.destroy?.();
}

function fail(error: Error): never {
  throw error;
}
