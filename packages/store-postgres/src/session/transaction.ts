import { TxwireError } from '@txwire/core/adapter';
import type { PoolClient } from 'pg';
import { commitRejected, transactionClosed, unavailable } from '../errors.ts';
import type { Link } from '../wire/link.ts';
import type { QueryCallback } from '../wire/rider.ts';

/** The plain ways to end a transaction. The rest are noticed afterwards, from what the server answers. */
const ENDS_TRANSACTION = /^\s*(commit|end|abort|prepare\s+transaction|rollback(?!(\s+(work|transaction))?\s+to\b))\b/i;
const OWN_ENDING = 'txwire ends this transaction itself. Return to commit, throw to roll back, or use a savepoint';

/** One transaction of a session, and the guard on the client that the user gets for it. */
export class Transaction implements ProxyHandler<PoolClient> {
  readonly lazy: boolean;
  /** The server answered ROLLBACK to the user, which it also does for a savepoint. */
  maybeReplaced = false;
  #link: Link | undefined;
  #closed = false;
  #onEnd: (() => void) | undefined;
  #committedByUser = false;
  #toldTorn = false;
  #triedToEnd = false;
  /** While the user has it and the server has yet to confirm its start: what to do for each query made so far. */
  #early: (() => void)[] | undefined;
  #neverOpened: Error | undefined;

  constructor(lazy: boolean) {
    this.lazy = lazy;
  }

  /** Returns the user's client. */
  start(link: Link): PoolClient {
    this.#link = link;
    link.lentToUser = !this.#closed;
    link.onForeignCommand = (tag) => {
      if (tag === 'ROLLBACK') this.maybeReplaced = true;
      else if (tag === 'COMMIT' || tag === 'PREPARE TRANSACTION') this.#committedByUser = true;
    };
    return new Proxy(link.client, this);
  }

  /** Returns the user's client before the server has opened the transaction. `opened` must follow. */
  startEarly(link: Link): PoolClient {
    this.#early = [];
    return this.start(link);
  }

  opened(failure?: Error): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    this.#neverOpened ??= failure;
    for (const step of early) step();
  }

  /** Called as soon as the end is asked for, so that no later query can land in the next transaction. */
  close(): void {
    if (this.#link && !this.#closed) this.#link.lentToUser = false;
    this.#closed = true;
    this.#onEnd?.();
    this.#onEnd = undefined;
  }

  onEnd(listener: () => void): void {
    if (this.#closed) listener();
    else this.#onEnd = listener;
  }

  /** Why a rollback must fail: there is nothing left to roll back, and for a torn one the user has yet to hear it. */
  get rollbackFault(): Error | undefined {
    return this.#toldTorn ? undefined : this.#damage();
  }

  /** Why nothing more can be written or committed. */
  get fault(): Error | undefined {
    const ended = this.#triedToEnd || !this.#link?.inTransaction;
    return this.#damage() ?? (ended ? endedByUser() : undefined);
  }

  get(client: PoolClient, property: string | symbol): unknown {
    if (property === 'query') return this.#query;
    if (property === 'release' || property === 'end') return refuseRelease;
    return Reflect.get(client, property);
  }

  readonly #query = (...args: unknown[]): unknown => {
    const config = args[0] as string | { text?: string } | undefined;
    const refusal = this.#refusal(typeof config === 'string' ? config : config?.text);
    return this.#early && !refusal ? this.#queryEarly(args, this.#early) : this.#issue(args, refusal);
  };

  #issue(args: unknown[], refusal: Error | undefined): unknown {
    const { client } = this.#link as Link;
    if (!refusal) return Reflect.apply(client.query, client, args);
    // Reported the way that this form of the call reports any error.
    const { submit, callback = args.at(-1) } = Object(args[0]);
    if (submit) throw refusal;
    return typeof callback === 'function' ? process.nextTick(callback, refusal) : Promise.reject(refusal);
  }

  /** No query may run before the transaction is open. The first can share its Sync, which the server skips to if it fails. */
  #queryEarly(args: unknown[], early: (() => void)[]): unknown {
    const link = this.#link as Link;
    const config = Object(args[0]);
    if (config.submit) {
      early.push(() =>
        this.#neverOpened
          ? config.handleError(this.#neverOpened, link.client.connection)
          : this.#issue(args, undefined),
      );
      return config;
    }
    const callback = config.callback ?? args.at(-1);
    if (typeof callback === 'function') {
      this.#board(args, early, callback, () => this.#issue(args, this.#neverOpened));
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const settle: QueryCallback = (error, result) => (error ? reject(error) : resolve(result));
      this.#board(args, early, settle, () => resolve((async () => this.#issue(args, this.#neverOpened))()));
    }).catch(pointAtCaller);
  }

  /** Lets the first query ride. Any that cannot, or that the server skipped, goes `later`. */
  #board(args: unknown[], early: (() => void)[], callback: QueryCallback, later: () => unknown): void {
    const rider = early.length > 0 ? undefined : (this.#link as Link).ride(args, callback);
    early.push(() => (!rider || rider.skipped) && later());
  }

  #damage(): Error | undefined {
    if (this.#neverOpened) return this.#neverOpened;
    if (this.#committedByUser) {
      return new TxwireError('COMMIT_TORN', `A COMMIT through tx.db committed only part of the work. ${OWN_ENDING}`);
    }
    return this.#link?.lost && unavailable(this.#link.lost);
  }

  #refusal(text = ''): Error | undefined {
    if (this.#closed) return transactionClosed();
    this.#toldTorn = this.#committedByUser;
    const damage = this.#damage();
    if (damage) return damage;
    if (!this.#early && !this.#link?.inTransaction) return transactionClosed();
    if (!ENDS_TRANSACTION.test(text)) return undefined;
    this.#triedToEnd = true;
    return new TxwireError('UNSUPPORTED', `tx.db refuses COMMIT and ROLLBACK: ${OWN_ENDING}`);
  }
}

export function endedByUser(): TxwireError {
  return commitRejected(`a COMMIT or ROLLBACK was sent through tx.db. ${OWN_ENDING}`);
}

/** As pg does: the stack should lead to the code that made the query, not to the socket. */
function pointAtCaller(error: Error): never {
  Error.captureStackTrace(error);
  throw error;
}

function refuseRelease(): never {
  throw new TxwireError('UNSUPPORTED', 'tx.db cannot be released or ended: txwire gives the connection back itself');
}
