// biome-ignore-all lint/suspicious/noExplicitAny: the same defaults as txwire().
import { type Bus, type Tx, TxwireError } from '@txwire/core';
import { extend } from '@txwire/core/extension';
import { adopt, type TransactionHostLike } from './cls.ts';
import { runIn, type Scope, scopes } from './scope.ts';

/** The open transaction of this bus that the calling code runs in. */
export function currentScope(bus: Bus, host: TransactionHostLike | undefined): Scope | undefined {
  const scope = scopes.getStore();
  if (scope?.bus !== bus || scope.state !== 'open') return undefined;
  // The host knows when `withoutTransaction` or a propagation mode has stepped out of it.
  return host?.isTransactionActive() === false ? undefined : scope;
}

/** Makes `tx` the current transaction, and the host's, while `work` runs. */
export function enter<T>(
  bus: Bus,
  host: TransactionHostLike | undefined,
  tx: Tx<any, any>,
  work: () => T,
): Promise<Awaited<T>> {
  const scope: Scope = { bus, db: tx.db, tx: () => tx, state: 'open' };
  return runIn(scope, () => (host ? adopt(host, scope, work) : work())) as Promise<Awaited<T>>;
}

/** Makes each transaction that the bus opens the current one: a handler's, and those of `transaction` and `once`. */
export function enterEachTransaction(bus: Bus, host: TransactionHostLike | undefined): void {
  // What is not a function goes on as it is, for the bus to refuse.
  const entering = (work: (tx: Tx<any, any>) => any): typeof work =>
    typeof work === 'function' ? (tx) => enter(bus, host, tx, () => work(tx)) : work;
  const [transaction, once] = [bus.transaction.bind(bus), bus.once.bind(bus)];
  bus.transaction = (work, options) => transaction(entering(work), options);
  bus.once = (id, options, work) => once(id, options, entering(work));
  extend(bus).use({ handle: (_message, tx, next) => enter(bus, host, tx, next) });
}

/** A service that injects the bus cannot see whether its caller is in a transaction. */
export function refuseSendsBeside(bus: Bus, host: TransactionHostLike | undefined): void {
  const send = bus.send.bind(bus);
  bus.send = async (...args: Parameters<Bus['send']>) => {
    if (!currentScope(bus, host)) return send(...args);
    throw new TxwireError(
      'NESTED_TRANSACTION',
      'bus.send was called inside a transaction. It would commit by itself, so a rollback would not undo it, and a retry ' +
        'would repeat it. Use tx.send or CurrentTransaction. To commit apart on purpose, use bus.transaction.',
    );
  };
}
