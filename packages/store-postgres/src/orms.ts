import * as sql from '@txwire/sql';
import type { PoolClient } from 'pg';
import { driver } from './driver.ts';

/** What `tx.db` is made by. */
export type Orm<Db> = sql.Orm<Db, PoolClient>;

/** Makes `tx.db` a Kysely `Transaction` with the plugins of `db`, which must use `PostgresDialect`. */
export function kysely<Tx>(db: sql.KyselyLike<Tx>): Orm<Tx> {
  return sql.kysely(driver, db);
}

/** Makes `tx.db` a Drizzle transaction with the schema, casing and logger of `db`, from `drizzle-orm/node-postgres`. */
export function drizzle<Tx>(db: sql.DrizzleLike<Tx>): Orm<Tx> {
  return sql.drizzle(driver, db);
}

/** Makes `tx.db` a Knex transaction with the configuration of `db`, which must use the `pg` client. */
export function knex<Tx>(db: sql.KnexLike<Tx>): Orm<Tx> {
  return sql.knex(driver, db);
}

/** Makes `tx.db` a transactional `EntityManager` of an initialised `DataSource` of type `postgres`. */
export function typeorm<Manager>(dataSource: sql.DataSourceLike<Manager>, options?: sql.TypeormOptions): Orm<Manager> {
  return sql.typeorm(driver, dataSource, options);
}

/**
 * Makes `tx.db` a Prisma transaction client. A PrismaClient cannot be pointed at a given connection, so `create`
 * makes a second one, around an adapter that borrows txwire's:
 *
 * `prisma(new PrismaPg(pool), (adapter) => new PrismaClient({ adapter }))`
 */
export function prisma<Adapter extends sql.PrismaAdapterLike, Tx>(
  adapter: Adapter,
  create: (adapter: Adapter) => sql.PrismaLike<Tx>,
): Orm<Tx> {
  return sql.prisma(driver, adapter, create);
}
