// biome-ignore-all lint/suspicious/noExplicitAny: these describe nestjs-cls's types without importing them.
import { type Bus, TxwireError } from '@txwire/core';
import { joiningOnDemand, type Scope, scopes } from './scope.ts';

/** `TransactionHost` of @nestjs-cls/transactional fits. */
export interface TransactionHostLike {
  readonly tx: unknown;
  isTransactionActive(): boolean;
  withTransaction(propagation: any, options: any, work: () => Promise<any>): Promise<any>;
}

type Wrap = (options: any, work: () => Promise<any>, setTx: (db?: any) => void, ...rest: any[]) => Promise<any>;

/** The adapters of @nestjs-cls/transactional fit. */
export interface TransactionalAdapterLike {
  optionsFactory(
    connection: any,
    extraProviders: any[],
  ): { wrapWithTransaction: Wrap; wrapWithNestedTransaction?: Wrap };
}

/** Among a transaction's options, it tells the adapter to take over a scope's transaction, and open none. */
const ADOPT = Symbol('txwire: adopt');

/** What `host.tx` is for work that outlives an adopted transaction. */
const ENDED = new Proxy(
  {},
  {
    get(_target, property) {
      // Promises and loggers look for these on any value.
      if (typeof property === 'symbol' || property === 'then') return undefined;
      throw new TxwireError(
        'TRANSACTION_CLOSED',
        'host.tx was used after its transaction ended. Await all work inside the callback. To commit apart, use ' +
          'bus.transaction or Propagation.RequiresNew.',
      );
    },
  },
);

/**
 * Makes an adapter of @nestjs-cls/transactional share transactions with txwire, and returns it. `@Transactional()` then
 * continues a handler's transaction, and `CurrentTransaction` sends inside those that `@Transactional()` opens.
 */
export function withTxwire<Adapter extends TransactionalAdapterLike>(adapter: Adapter): Adapter {
  const optionsFactory = adapter.optionsFactory.bind(adapter);
  adapter.optionsFactory = (...args) => {
    const own = optionsFactory(...args);
    const nest = own.wrapWithNestedTransaction?.bind(own);
    /** Known from `introduce` on. */
    let bus: Bus | undefined;

    const wrapWithTransaction: Wrap = async (options, work, setTx) => {
      const adopted: Scope | undefined = options?.[ADOPT];
      if (adopted) {
        bus = adopted.bus;
        setTx(adopted.db);
        await work();
        setTx(ENDED);
        // If this settled, the host would forget the transaction, and let late work commit by itself.
        return new Promise(() => {});
      }
      let db: unknown;
      return own.wrapWithTransaction(
        options,
        () => (bus ? joiningOnDemand(bus, db, work) : work()),
        (opened) => {
          db = opened;
          setTx(opened);
        },
      );
    };
    if (!nest) return { ...own, wrapWithTransaction };

    const wrapWithNestedTransaction: Wrap = async (...nested) => {
      // A join cannot outlive a rollback to a savepoint that is older than itself.
      if (bus) await scopes.getStore()?.tx();
      return nest(...nested);
    };
    return { ...own, wrapWithTransaction, wrapWithNestedTransaction };
  };
  return adapter;
}

/** Runs `work` with the scope's transaction as the host's. The outcome goes around the host, whose call never ends. */
export function adopt<T>(host: TransactionHostLike, scope: Scope, work: () => T): Promise<Awaited<T>> {
  const run = async (): Promise<Awaited<T>> => await work();
  return new Promise((resolve, reject) => {
    host.withTransaction('REQUIRES_NEW', { [ADOPT]: scope }, () => run().then(resolve, reject)).catch(reject);
  });
}

/** Tells the host's adapter which bus is its own, and checks that `withTxwire` has wrapped it. */
export async function introduce(host: TransactionHostLike, bus: Bus): Promise<void> {
  const probe = { bus, db: {} } as Scope;
  if (typeof host.withTransaction === 'function' && (await adopt(host, probe, () => host.tx === probe.db))) return;
  throw new TxwireError(
    'INVALID_OPTION',
    'TxwireModule: "transactionHost" must be a TransactionHost whose adapter is wrapped, as in ' +
      'new ClsPluginTransactional({ adapter: withTxwire(adapter) }).',
  );
}
