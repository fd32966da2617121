import { TxwireError } from '@txwire/core/adapter';
import type { Settings } from '../options.ts';
import type { Runner } from '../runner.ts';
import { oneOff } from '../sql/call.ts';
import { json } from '../sql/query.ts';
import { migrationScript, SCHEMA_VERSION } from './script.ts';

const MIN_SERVER_VERSION = 14;

interface Server {
  readonly version: number;
  readonly encoding: string;
  readonly database: string;
  readonly installed: boolean;
}

const DESCRIBE_SERVER = `
  select json_build_object(
    'version', current_setting('server_version_num')::integer / 10000,
    'encoding', current_setting('server_encoding'),
    'database', current_database(),
    'installed', exists (select from pg_tables where schemaname = $1 and tablename = 'migrations')
  )`;

/** Checks the server, and migrates or verifies the schema. Resolves to the database's name. */
export async function prepareSchema(runner: Runner, { schema, migrate }: Settings): Promise<string> {
  const server = await runner.ask(json<Server>(oneOff(DESCRIBE_SERVER, schema)));
  if (server.version < MIN_SERVER_VERSION) {
    throw new TxwireError(
      'UNSUPPORTED',
      `txwire needs PostgreSQL ${MIN_SERVER_VERSION} or later, not ${server.version}`,
    );
  }
  // SQL_ASCII passes bytes through unchanged. Any other encoding would refuse some messages.
  if (server.encoding !== 'UTF8' && server.encoding !== 'SQL_ASCII') {
    throw new TxwireError('UNSUPPORTED', `txwire needs a database whose encoding is UTF8, not ${server.encoding}`);
  }

  const readVersion = () => runner.ask(json<number>(oneOff('select coalesce(max(version), 0) from @.migrations')));
  let version = server.installed ? await readVersion() : 0;
  if (version < SCHEMA_VERSION && migrate === 'auto') {
    await runner.commit([oneOff(migrationScript(schema))]);
    version = await readVersion();
  }
  if (version === SCHEMA_VERSION) return server.database;

  const found = version ? `is at version ${version}` : 'is not installed';
  const advice = version > SCHEMA_VERSION ? 'Upgrade txwire' : `Apply schemaSql(), or set migrate: 'auto'`;
  throw new TxwireError(
    'SCHEMA_MISMATCH',
    `Schema "${schema}" ${found}, and this txwire needs version ${SCHEMA_VERSION}. ${advice}`,
  );
}
