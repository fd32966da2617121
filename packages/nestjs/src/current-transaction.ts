// biome-ignore-all lint/suspicious/noExplicitAny: the same defaults as txwire().
import { type Bus, type TransactionOptions, type Tx, TxwireError } from '@txwire/core';
import type { TransactionHostLike } from './cls.ts';
import { currentScope, enter } from './enter.ts';
import { type Scope, scopes } from './scope.ts';

/**
 * The transaction that the calling code runs in: a handler's, one of `run`, `join`, `bus.transaction` or `bus.once`, or
 * one of `@Transactional()`. Outside any, `db`, `send`, `cancel` and `request` fail with `NOT_IN_TRANSACTION`.
 */
export class CurrentTransaction<Bodies extends Record<string, any> = Record<string, any>, Db = any> {
  readonly #bus: Bus;
  readonly #host: TransactionHostLike | undefined;

  /** @internal Inject it. */
  constructor(bus: Bus, host: TransactionHostLike | undefined) {
    this.#bus = bus;
    this.#host = host;
  }

  get isActive(): boolean {
    return this.#find() !== undefined;
  }

  get db(): Db {
    const { db } = this.#require('db');
    return (this.#host ? this.#host.tx : db) as Db;
  }

  /** As `tx.send`, but a message that cannot be sent is a rejection, so await it. */
  readonly send = (async (...args: Parameters<Tx['send']>) => (await this.#require('send').tx()).send(...args)) as Tx<
    Bodies,
    Db
  >['send'];

  /** As `tx.cancel`. Await it. */
  readonly cancel: Tx<Bodies, Db>['cancel'] = async (destination, id) =>
    (await this.#require('cancel').tx()).cancel(destination, id);

  /** As `tx.request`. Await it. */
  readonly request = (async (...args: Parameters<Tx['request']>) =>
    (await this.#require('request').tx()).request(...args)) as Tx<Bodies, Db>['request'];

  /** Runs `work` in the current transaction, or else in a new one, to which the options apply. */
  async run<T>(work: (tx: Tx<Bodies, Db>) => T, options?: TransactionOptions): Promise<Awaited<T>> {
    const scope = this.#find();
    if (scope) return await work((await scope.tx()) as Tx<any, any>);
    const last = scopes.getStore();
    // What is left of a failed callback, such as a route that timed out, must not commit: its retry would do it again.
    if (last?.bus === this.#bus && last.state === 'failed')
      throw new TxwireError(
        'TRANSACTION_CLOSED',
        'CurrentTransaction.run was called by work whose transaction has failed. To commit all the same, use bus.transaction.',
      );
    return this.#bus.transaction(work as (tx: Tx<any, any>) => T, options);
  }

  /** As `bus.join`, and makes the app's transaction the current one while `work` runs. */
  join<Handle, T>(handle: Handle, work: (tx: Tx<Bodies, Handle>) => T): Promise<Awaited<T>> {
    return this.#bus.join(handle, (tx) => enter(this.#bus, this.#host, tx, () => work(tx as Tx<any, any>)));
  }

  #find(): Scope | undefined {
    return currentScope(this.#bus, this.#host);
  }

  #require(member: string): Scope {
    const scope = this.#find();
    if (scope) return scope;
    throw new TxwireError(
      'NOT_IN_TRANSACTION',
      `CurrentTransaction.${member} was used outside a transaction. Use it in a handler, in run or join, or under ` +
        '@Transactional() with the "transactionHost" option. For a message that stands alone, use bus.send.',
    );
  }
}
