import { demand, transactionClosed } from '../errors.ts';
import { refuseIsolation, requireIsolation } from './isolation.ts';
import { type Driver, type Orm, type Recognise, throughConnection, type Wrap } from './orm.ts';
import { expectShape, rehearse } from './shape.ts';

export interface DataSourceLike<Manager> {
  createQueryRunner(): { readonly manager: Manager };
}

export interface TypeormOptions {
  /** Accepts subscribers that have transaction hooks, such as `afterTransactionCommit`, which do not run for `tx.db`. */
  readonly skipTransactionHooks?: boolean | undefined;
}

const HOOKS = ['Start', 'Commit', 'Rollback'].flatMap((step) => [
  `beforeTransaction${step}`,
  `afterTransaction${step}`,
]);

/** Makes `tx.db` a transactional `EntityManager` of an initialised `DataSource`. */
export function typeorm<Manager, Client>(
  driver: Driver<Client>,
  dataSource: DataSourceLike<Manager>,
  { skipTransactionHooks }: TypeormOptions = {},
): Orm<Manager, Client> {
  const types = driver.typeormTypes;
  demand(
    types.includes(Object(dataSource).options?.type),
    'typeorm',
    `pass a DataSource with type: '${types.join("' or '")}'`,
  );
  const wrap: Wrap<Manager, Client> = (client) => {
    const runner = Object(dataSource.createQueryRunner());
    const nest = runner.startTransaction;
    // At depth 1, TypeORM starts no transaction for a `save`, and a savepoint for a nested `transaction`.
    return Object.assign(runner, {
      isTransactionActive: true,
      transactionDepth: 1,
      databaseConnection: driver.pooled(client),
      async startTransaction(level?: string) {
        // The savepoint first, since TypeORM answers a failure here by rolling back its innermost transaction.
        await nest.call(runner);
        if (level) await requireIsolation(driver, client, 'typeorm', level);
      },
    }).manager;
  };
  return {
    store: driver.store,
    async openForTxwire() {
      refuseIsolation(driver, 'typeorm', "the DataSource's isolationLevel", Object(dataSource).options.isolationLevel);
      if (!skipTransactionHooks) refuseHooks(Object(dataSource).subscribers);
      return rehearse(driver, 'TypeORM', wrap, async (manager, { client }) => {
        const fresh = Object(dataSource.createQueryRunner());
        const counts = fresh.isTransactionActive === false && fresh.transactionDepth === 0;
        expectShape(counts, 'TypeORM', 'its QueryRunner does not count nested transactions');
        const runner = Object(manager).queryRunner;
        const connection = await runner.connect();
        await runner.release();
        expectShape(
          connection === driver.pooled(client),
          'TypeORM',
          'its QueryRunner ignores the connection that it is given',
        );
      });
    },
  };
}

/** TypeORM calls these from its own BEGIN, COMMIT and ROLLBACK. */
function refuseHooks(subscribers: readonly object[]): void {
  for (const subscriber of subscribers) {
    const hook = HOOKS.find((name) => name in subscriber);
    demand(
      !hook,
      'typeorm',
      `txwire begins and ends each transaction, so ${subscriber.constructor.name}.${hook} would not run for tx.db. ` +
        'Do that work in the handler or in tx.afterCommit, and pass { skipTransactionHooks: true }',
    );
  }
}

/** Takes an `EntityManager` or its `QueryRunner`. */
export const recogniseTypeorm: Recognise = (driver, handle) => {
  const runner = Object(Object(handle).queryRunner ?? handle);
  if (!runner.isTransactionActive || !driver.typeormTypes.includes(runner.driver?.options?.type)) return undefined;
  return throughConnection(driver, () => {
    if (!runner.isTransactionActive) throw transactionClosed();
    return runner.connect();
  });
};
