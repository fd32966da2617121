import './signature.ts';

export type { MysqlOptions } from './options.ts';
export { drizzle, knex, kysely, type Orm, prisma, typeorm } from './orms.ts';
export { type SchemaSqlOptions, schemaSql, schemaStatements } from './schema/migrations.ts';
export { mysql } from './store.ts';
