import { Semaphore } from '@txwire/core/adapter';
import type { PoolClient, QueryConfig } from 'pg';
import { demand } from '../errors.ts';
import { refuseIsolation, requireIsolation } from './isolation.ts';
import type { Orm, Wrap } from './orm.ts';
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
 * makes a second one, around an adapter that borrows txwire's:
 *
 * `prisma(new PrismaPg(pool), (adapter) => new PrismaClient({ adapter }))`
 */
export function prisma<Adapter extends PrismaAdapterLike, Tx>(
  adapter: Adapter,
  create: (adapter: Adapter) => PrismaLike<Tx>,
): Orm<Tx> {
  const valid = adapter?.adapterName === '@prisma/adapter-pg' && typeof create === 'function';
  demand(valid, 'prisma', 'pass a PrismaPg adapter, and a function that makes a PrismaClient from an adapter');

  // Prisma asks for a connection without saying for which transaction, so only one starts at a time.
  const turn = new Semaphore(1);
  let offered: object | undefined;
  const lender = {
    async connect() {
      const taken = offered;
      offered = undefined;
      return taken;
    },
  };
  let hasPool = true;
  const connect = async () => {
    const connected = await adapter.connect();
    hasPool = 'client' in connected;
    return Object.create(connected, { client: { value: lender } });
  };
  const db = create(Object.create(adapter, { connect: { value: connect } }));

  const wrap: Wrap<Tx> = async (client, onEnd) => {
    const done = await turn.acquire();
    return new Promise<Tx>((resolve, reject) => {
      let ended = false;
      offered = lend(client, () => ended);
      const hold = async (transaction: Tx): Promise<void> => {
        expectShape(hasPool, 'Prisma', 'its adapter cannot be given a connection');
        demand(!offered, 'prisma', 'the function must give its PrismaClient the adapter that it receives');
        resolve(checkNested(transaction, client));
        await new Promise<void>((end) => onEnd(end));
        ended = true;
      };
      db.$transaction(hold, NO_LIMITS).catch(reject);
    }).finally(done);
  };

  return {
    openForTxwire: () =>
      rehearse('Prisma', wrap, (_, { statements }) => {
        const level = /isolation level (.+)/i.exec(statements.join('\n'))?.[1];
        refuseIsolation('prisma', "the PrismaClient's transactionOptions.isolationLevel", level);
        expectShape(statements.length === 0, 'Prisma', 'its transaction does not start with a bare BEGIN');
      }),
  };
}

/** Makes a transaction, and those nested in it, check the isolation level that a nested one asks for. */
function checkNested<Tx>(transaction: Tx, client: PoolClient): Tx {
  const target = Object(transaction);
  const nest = async (work: unknown, options?: { isolationLevel?: string }): Promise<unknown> => {
    if (options?.isolationLevel) await requireIsolation(client, 'prisma', options.isolationLevel);
    const checked = typeof work === 'function' ? (inner: Tx) => work(checkNested(inner, client)) : work;
    return target.$transaction(checked, options);
  };
  return new Proxy(target, { get: (_, name) => (name === '$transaction' ? nest : target[name]) });
}

/** Prisma's BEGIN and its last COMMIT go nowhere: txwire sends its own. */
function lend(client: PoolClient, hasEnded: () => boolean): object {
  const ignore = (): void => {};
  return {
    on: ignore,
    removeListener: ignore,
    release: ignore,
    async query(config: QueryConfig, values: unknown[]) {
      const skipped = config.text === 'BEGIN' || (config.text === 'COMMIT' && hasEnded());
      return skipped ? { fields: [], rows: [] } : client.query(config, values);
    },
  };
}
