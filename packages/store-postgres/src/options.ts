import { describeError, ISOLATION_LEVELS, type IsolationLevel, refuseUnknown } from '@txwire/core/adapter';
import pg, { type Pool } from 'pg';
import { demand } from './errors.ts';
import type { Orm } from './orms/orm.ts';

/** One for a session, one for the store's own statements, and one that is left to the app. */
const LEAST_CONNECTIONS = 3;

export interface PostgresOptions<Db> {
  /** The schema that holds txwire's tables, and nothing else. Default `txwire`. */
  readonly schema?: string | undefined;
  /** `auto`, the default, creates or upgrades the schema at start. `verify` only checks it, and runs no DDL. */
  readonly migrate?: 'auto' | 'verify' | undefined;
  /** Makes `tx.db` a transaction of the app's ORM, as in `orm: kysely(db)`. By default it is pg's client. */
  readonly orm?: Orm<Db> | undefined;
  /** The level of handlers and other transactions that ask for none. Default: the database's. */
  readonly isolation?: IsolationLevel | undefined;
  /**
   * How long to wait for a connection, or for any answer to one of txwire's own statements. It does not limit the
   * app's statements. Default 15,000.
   */
  readonly timeoutMs?: number | undefined;
}

export interface SchemaSqlOptions {
  /** Default `txwire`. */
  readonly schema?: string | undefined;
  /** The role that the app connects as. It must exist already. */
  readonly role?: string | undefined;
}

export interface Settings {
  readonly schema: string;
  readonly migrate: 'auto' | 'verify';
  readonly isolation: IsolationLevel | undefined;
  readonly timeoutMs: number;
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
  const { migrate = 'auto', timeoutMs = 15_000, orm, isolation } = options;
  demand(
    isolation === undefined || ISOLATION_LEVELS.includes(isolation),
    call,
    `"isolation" must be one of '${ISOLATION_LEVELS.join("', '")}'`,
  );
  demand(migrate === 'auto' || migrate === 'verify', call, `"migrate" must be 'auto' or 'verify'`);
  demand(
    Number.isInteger(timeoutMs) && timeoutMs >= 100 && timeoutMs < 2 ** 31,
    call,
    '"timeoutMs" must be a whole number from 100 to 2,147,483,647',
  );
  demand(
    orm === undefined || typeof orm?.openForTxwire === 'function',
    call,
    '"orm" must be the result of kysely(), drizzle(), knex(), typeorm() or prisma() from this package',
  );
  return { schema: checkSchema(call, options.schema), migrate, isolation, timeoutMs };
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
