import { Semaphore } from '@txwire/core/adapter';
import { demand } from '../errors.ts';
import { refuseIsolation, requireIsolation } from './isolation.ts';
import type { Driver, Orm, Wrap } from './orm.ts';
import { expectShape, rehearse } from './shape.ts';

/** txwire's own timeout ends a handler, so Prisma's are put out of reach. */
const NO_LIMITS = { timeout: 2 ** 31 - 1, maxWait: 2 ** 31 - 1 };

export interface PrismaAdapterLike {
  readonly adapterName: string;
  connect(): Promise<object>;
}

export interface PrismaLike<Tx> {
  $transaction(work: (transaction: Tx) => Promise<unknown>, options?: typeof NO_LIMITS): Promise<unknown>;
}

/**
 * Makes `tx.db` a Prisma transaction client. A PrismaClient cannot be pointed at a given connection, so `create`
 * makes a second one, around an adapter that borrows txwire's.
 */
export function prisma<Adapter extends PrismaAdapterLike, Tx, Client>(
  driver: Driver<Client>,
  adapter: Adapter,
  create: (adapter: Adapter) => PrismaLike<Tx>,
): Orm<Tx, Client> {
  const { adapterName, adapterClass, eagerPool } = driver.prisma;
  const valid = adapter?.adapterName === adapterName && typeof create === 'function';
  demand(valid, 'prisma', `pass a ${adapterClass} adapter, and a function that makes a PrismaClient from an adapter`);

  // Prisma asks for a connection without saying for which transaction, so only one starts at a time.
  const turn = new Semaphore(1);
  let offered: object | undefined;
  const take = async () => {
    const taken = offered;
    offered = undefined;
    return taken;
  };
  const lender = { connect: take, getConnection: take };
  let hasPool = true;
  const connect = async () => {
    const connected = await adapter.connect();
    hasPool = 'client' in connected;
    if (eagerPool) await Object(connected).dispose();
    return Object.create(connected, { client: { value: lender }, ...(eagerPool && { dispose: { value: ignore } }) });
  };
  const db = create(Object.create(adapter, { connect: { value: connect } }));

  const wrap: Wrap<Tx, Client> = async (client, onEnd) => {
    const done = await turn.acquire();
    return new Promise<Tx>((resolve, reject) => {
      let ended = false;
      // Prisma's BEGIN and its last COMMIT go nowhere: txwire sends its own.
      const connection = driver.prisma.lend(client, (sql) => sql === 'BEGIN' || (sql === 'COMMIT' && ended));
      offered = { on: ignore, off: ignore, removeListener: ignore, release: ignore, ...connection };
      const hold = async (transaction: Tx): Promise<void> => {
        expectShape(hasPool, 'Prisma', 'its adapter cannot be given a connection');
        demand(!offered, 'prisma', 'the function must give its PrismaClient the adapter that it receives');
        resolve(checkNested(driver, transaction, client));
        await new Promise<void>((end) => onEnd(end));
        ended = true;
      };
      db.$transaction(hold, NO_LIMITS).catch(reject);
    }).finally(done);
  };

  return {
    store: driver.store,
    openForTxwire: () =>
      rehearse(driver, 'Prisma', wrap, (_, { statements }) => {
        const level = /isolation level (.+)/i.exec(statements.join('\n'))?.[1];
        refuseIsolation(driver, 'prisma', "the PrismaClient's transactionOptions.isolationLevel", level);
        expectShape(statements.length === 0, 'Prisma', 'its transaction does not start with a bare BEGIN');
      }),
  };
}

/** Makes a transaction, and those nested in it, check the isolation level that a nested one asks for. */
function checkNested<Tx, Client>(driver: Driver<Client>, transaction: Tx, client: Client): Tx {
  const target = Object(transaction);
  const nest = async (work: unknown, options?: { isolationLevel?: string }): Promise<unknown> => {
    if (options?.isolationLevel) await requireIsolation(driver, client, 'prisma', options.isolationLevel);
    const checked = typeof work === 'function' ? (inner: Tx) => work(checkNested(driver, inner, client)) : work;
    return target.$transaction(checked, options);
  };
  return new Proxy(target, { get: (_, name) => (name === '$transaction' ? nest : target[name]) });
}

function ignore(): void {}
