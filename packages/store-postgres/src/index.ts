import './signature.ts';

export type { PostgresOptions, SchemaSqlOptions } from './options.ts';
export { drizzle, knex, kysely, type Orm, prisma, typeorm } from './orms.ts';
export { schemaSql } from './schema/script.ts';
export { postgres } from './store.ts';
