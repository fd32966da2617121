import { demand, transactionClosed } from '../errors.ts';
import { refuseIsolation, requireIsolation } from './isolation.ts';
import type { Orm, Recognise, Wrap } from './orm.ts';
import { throughClient } from './pg.ts';
import { expectShape, rehearse } from './shape.ts';

export interface DataSourceLike<Manager> {
  createQueryRunner(): { readonly manager: Manager };
}

/** Makes `tx.db` a transactional `EntityManager` of an initialised `DataSource` of type `postgres`. */
export function typeorm<Manager>(dataSource: DataSourceLike<Manager>): Orm<Manager> {
  demand(Object(dataSource).options?.type === 'postgres', 'typeorm', `pass a DataSource with type: 'postgres'`);
  const wrap: Wrap<Manager> = (client) => {
    const runner = Object(dataSource.createQueryRunner());
    const nest = runner.startTransaction;
    // At depth 1, TypeORM starts no transaction for a `save`, and a savepoint for a nested `transaction`.
    return Object.assign(runner, {
      isTransactionActive: true,
      transactionDepth: 1,
      databaseConnection: client,
      async startTransaction(level?: string) {
        // The savepoint first, since TypeORM answers a failure here by rolling back its innermost transaction.
        await nest.call(runner);
        if (level) await requireIsolation(client, 'typeorm', level);
      },
    }).manager;
  };
  return {
    async openForTxwire() {
      refuseIsolation('typeorm', "the DataSource's isolationLevel", Object(dataSource).options.isolationLevel);
      return rehearse('TypeORM', wrap, async (manager, { client }) => {
        const fresh = Object(dataSource.createQueryRunner());
        const counts = fresh.isTransactionActive === false && fresh.transactionDepth === 0;
        expectShape(counts, 'TypeORM', 'its QueryRunner does not count nested transactions');
        const runner = Object(manager).queryRunner;
        const connection = await runner.connect();
        await runner.release();
        expectShape(connection === client, 'TypeORM', 'its QueryRunner ignores the connection that it is given');
      });
    },
  };
}

/** Takes an `EntityManager` or its `QueryRunner`. */
export const recogniseTypeorm: Recognise = (handle) => {
  const runner = Object(Object(handle).queryRunner ?? handle);
  if (!runner.isTransactionActive || runner.driver?.options?.type !== 'postgres') return undefined;
  return throughClient(() => {
    if (!runner.isTransactionActive) throw transactionClosed();
    return runner.connect();
  });
};
