import { describeError, refuseUnknown } from '@txwire/core/adapter';
import { checkSqlOptions, demand, LEAST_CONNECTIONS, type SqlOptions, type SqlSettings } from '@txwire/sql';
import pg, { type Pool, type PoolClient } from 'pg';

export interface PostgresOptions<Db> extends SqlOptions<Db, PoolClient> {
  /** The schema that holds txwire's tables, and nothing else. Default `txwire`. */
  readonly schema?: string | undefined;
}

export interface SchemaSqlOptions {
  /** Default `txwire`. */
  readonly schema?: string | undefined;
  /** The role that the app connects as. It must exist already. */
  readonly role?: string | undefined;
}

export interface Settings extends SqlSettings {
  readonly schema: string;
}

function checkSchema(call: string, schema: unknown = 'txwire'): string {
  demand(
    typeof schema === 'string' && /^(?!pg_)[\w-]{1,63}$/.test(schema),
    call,
    '"schema" must be 1 to 63 letters, digits, underscores or hyphens, and not start with pg_',
  );
  return schema;
}

export function checkOptions(options: PostgresOptions<unknown>): Settings {
  const call = 'postgres';
  refuseUnknown(options, ['schema', 'migrate', 'orm', 'isolation', 'timeoutMs'], call);
  return { ...checkSqlOptions(call, options), schema: checkSchema(call, options.schema) };
}

export function checkSource(source: string | Pool): void {
  const call = 'postgres';
  if (typeof source === 'string') {
    demand(/^(postgres(ql)?:\/\/|socket:|\/)/.test(source), call, 'the URL must start with postgres://');
    try {
      // Only parses the URL, and reads the certificate files that it names.
      new pg.Client(source);
    } catch (error) {
      demand(false, call, `the URL cannot be used: ${describeError(error)}`);
    }
    return;
  }
  demand(typeof source?.connect === 'function' && source.options?.max, call, 'pass a URL or a pg.Pool');
  const { max, binary } = source.options as Pool['options'] & { binary?: boolean };
  demand(max >= LEAST_CONNECTIONS, call, `the pool's "max" is ${max}, and must be at least ${LEAST_CONNECTIONS}`);
  demand(!binary, call, 'txwire reads its rows as text, so pass a pool without "binary", or a URL');
}

export function checkSchemaSqlOptions(options: SchemaSqlOptions): { schema: string; role: string | undefined } {
  const call = 'schemaSql';
  refuseUnknown(options, ['schema', 'role'], call);
  const { role } = options;
  demand(role === undefined || (typeof role === 'string' && /^[^\0]+$/.test(role)), call, '"role" must be a name');
  return { schema: checkSchema(call, options.schema), role };
}
