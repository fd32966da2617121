import pg from 'pg';
import { claimRoutines } from '../operations/claims.ts';
import { heldReadRoutines } from '../operations/held-reads.ts';
import { heldWriteRoutines } from '../operations/held-writes.ts';
import { ledgerRoutines } from '../operations/ledger.ts';
import { outboxRoutines } from '../operations/outbox.ts';
import { partRoutines } from '../operations/parts.ts';
import { pollRoutines } from '../operations/poll.ts';
import { rangeRoutines } from '../operations/ranges.ts';
import { recordRoutines } from '../operations/records.ts';
import { COMMIT_SYNCHRONOUSLY, transactionRoutines } from '../operations/transactions.ts';
import { checkSchemaSqlOptions, type SchemaSqlOptions } from '../options.ts';
import { inSchema } from '../sql/call.ts';
import { MIGRATIONS } from './migrations.ts';

export const SCHEMA_VERSION = MIGRATIONS.length;

const ROUTINES = [
  transactionRoutines,
  claimRoutines,
  ledgerRoutines,
  rangeRoutines,
  outboxRoutines,
  recordRoutines,
  heldWriteRoutines,
  heldReadRoutines,
  partRoutines,
  pollRoutines,
].flat();

/**
 * One statement that brings any older schema up to date and leaves any other alone. It looks before it creates,
 * because `if not exists` asks for the privilege to create even when there is nothing to do.
 */
export function migrationScript(schema: string): string {
  const steps = MIGRATIONS.map(
    ({ sql, breaking }, index) => `
  if _version < ${index + 1} then ${sql}
    insert into @.migrations ${breaking ? `(version) values (${index + 1})` : `(version, breaking) values (${index + 1}, false)`};
  end if;`,
  );
  return `do $migrate$
declare
  _version integer;
begin
  perform pg_advisory_xact_lock(hashtextextended('txwire migrates ${schema}', 0));
  if not exists (select from pg_namespace where nspname = '${schema}') then
    create schema "${schema}";
  end if;
  if not exists (select from pg_tables where schemaname = '${schema}' and tablename = 'migrations') then
    create table @.migrations (version integer primary key, applied_at timestamptz not null default now());
  end if;
  select coalesce(max(version), 0) into _version from @.migrations;
  if _version >= ${SCHEMA_VERSION} then return; end if;
${COMMIT_SYNCHRONOUSLY}
${steps.join('\n')}
${ROUTINES.map(({ ddl }) => ddl).join('\n')}
end $migrate$`;
}

/**
 * The SQL that creates txwire's schema or brings it up to date, for apps that may not run DDL themselves. It is safe
 * to run again. With `role`, it also grants that role what the store needs.
 */
export function schemaSql(options: SchemaSqlOptions = {}): string {
  const { schema, role } = checkSchemaSqlOptions(options);
  const script = `${inSchema(migrationScript(schema), schema)};\n`;
  if (role === undefined) return script;
  const grantee = pg.escapeIdentifier(role);
  return `${script}
grant usage on schema "${schema}" to ${grantee};
grant select, insert, update, delete on all tables in schema "${schema}" to ${grantee};
revoke insert, update, delete on "${schema}".migrations from ${grantee};
grant execute on all functions in schema "${schema}" to ${grantee};
`;
}
