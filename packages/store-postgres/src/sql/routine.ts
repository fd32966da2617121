import { bigintArray, booleanArray, textArray } from './arrays.ts';
import type { Call, Parameter } from './call.ts';

const ENCODERS = {
  text: (value: string) => value,
  bigint: (value: number) => String(Math.min(value, Number.MAX_SAFE_INTEGER)),
  boolean: (value: boolean) => (value ? 't' : 'f'),
  'text[]': textArray,
  'bigint[]': bigintArray,
  'boolean[]': booleanArray,
};

type Signature = Record<string, keyof typeof ENCODERS>;
type Arguments<S extends Signature> = {
  readonly [Name in keyof S]: Parameters<(typeof ENCODERS)[S[Name]]>[0] | null | undefined;
};

/**
 * The tables go from empty to millions of rows faster than statistics follow, and a plan may be kept for hours.
 * So each query is written to suit one index only, and these settings leave the planner no other choice. They last
 * only while the function runs, and never reach the user's statements.
 */
export const INDEX_PLANS = [
  'plan_cache_mode = force_generic_plan',
  'enable_seqscan = off',
  'enable_bitmapscan = off',
  'enable_sort = off',
  'enable_memoize = off',
  'jit = off',
];

/** For queries that read a whole table, or whose best plan depends on their arguments. */
export const FRESH_PLANS = ['plan_cache_mode = force_custom_plan', 'jit = off'];

interface Definition<S extends Signature> {
  readonly name: string;
  /**
   * In the body, each name has a leading underscore. SQL calls a namespace `scope`, as the columns do. PostgreSQL refuses
   * to rename a parameter of a released routine.
   */
  readonly takes: S;
  readonly returns?: string;
  readonly settings?: readonly string[];
  readonly declare?: string;
  readonly body: string;
}

/** A PL/pgSQL function, whose plans the server keeps even behind a pooler. Calling it gives the statement to send. */
export interface Routine<S extends Signature> {
  (args: Arguments<S>): Call;
  readonly ddl: string;
}

export function routine<const S extends Signature>(definition: Definition<S>): Routine<S> {
  const { name, takes, returns = 'void', settings = INDEX_PLANS, declare = '', body } = definition;
  const parameters = Object.entries(takes);
  const invocation = `@.${name}(${parameters.map(([, type], index) => `$${index + 1}::${type}`).join(', ')})`;
  const sql = /^(table|setof)\b/.test(returns) ? `select * from ${invocation}` : `select ${invocation}`;
  const ddl = `
    create or replace function @.${name}(${parameters.map(([key, type]) => `_${key} ${type}`).join(', ')})
    returns ${returns} language plpgsql ${settings.map((setting) => `set ${setting}`).join(' ')} as $body$
    #variable_conflict use_column
    declare ${declare}
    begin ${body}
    end $body$;`;
  const encoders = parameters.map(([key, type]) => {
    const encode = ENCODERS[type] as (value: unknown) => Parameter;
    return (args: Arguments<S>) => (args[key] == null ? null : encode(args[key]));
  });
  return Object.assign((args: Arguments<S>) => ({ sql, values: encoders.map((encode) => encode(args)) }), { ddl });
}

/**
 * Joins a list to a table by one index lookup for each item. `offset 0` stops the planner from turning the join
 * around, which it would do for a table that it believes to be empty.
 */
export function lookUp(columns: string, source: string): string {
  return `lateral (select ${columns} from ${source} offset 0)`;
}
