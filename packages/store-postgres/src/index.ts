import './signature.ts';

export type { PostgresOptions, SchemaSqlOptions } from './options.ts';
export { drizzle } from './orms/drizzle.ts';
export { knex } from './orms/knex.ts';
export { kysely } from './orms/kysely.ts';
export type { Orm } from './orms/orm.ts';
export { prisma } from './orms/prisma.ts';
export { typeorm } from './orms/typeorm.ts';
export { schemaSql } from './schema/script.ts';
export { postgres } from './store.ts';
