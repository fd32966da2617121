import { demand, transactionClosed } from '../errors.ts';
import type { Orm, Recognise } from './orm.ts';
import { throughClient } from './pg.ts';

export interface DataSourceLike<Manager> {
  createQueryRunner(): { readonly manager: Manager };
}

/** Makes `tx.db` a transactional `EntityManager` of an initialised `DataSource` of type `postgres`. */
export function typeorm<Manager>(dataSource: DataSourceLike<Manager>): Orm<Manager> {
  demand(Object(dataSource).options?.type === 'postgres', 'typeorm', `pass a DataSource with type: 'postgres'`);
  // At depth 1, TypeORM starts no transaction for a `save`, and a savepoint for a nested `transaction`.
  const begun = { isTransactionActive: true, transactionDepth: 1 };
  return {
    openForTxwire: () => (databaseConnection) =>
      Object.assign(dataSource.createQueryRunner(), begun, { databaseConnection }).manager,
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
