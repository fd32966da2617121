export type { PostgresOptions, SchemaSqlOptions } from './options.ts';
export type { Orm } from './orms/orm.ts';
export { schemaSql } from './schema/script.ts';
export { postgres } from './store.ts';
