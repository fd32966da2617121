/** What txwire's SQL stores have in common. It is for authors of stores: an app has no need to import it. */

export * from './connections.ts';
export * from './errors.ts';
export * from './join.ts';
export * from './line.ts';
export * from './lists.ts';
export * from './options.ts';
export { type DrizzleLike, drizzle } from './orms/drizzle.ts';
export { type KnexLike, knex } from './orms/knex.ts';
export { type KyselyLike, kysely } from './orms/kysely.ts';
export { type AskStore, type Driver, type Execute, hasMethods, type Orm, type Wrap } from './orms/orm.ts';
export { type PrismaAdapterLike, type PrismaLike, prisma } from './orms/prisma.ts';
export { type DataSourceLike, type TypeormOptions, typeorm } from './orms/typeorm.ts';
