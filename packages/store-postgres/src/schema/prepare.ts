import { TxwireError } from '@txwire/core/adapter';
import { schemaMismatch } from '@txwire/sql';
import { NOTICE_CLOSE } from '../operations/claims.ts';
import type { Settings } from '../options.ts';
import type { Runner } from '../runner.ts';
import { call } from '../sql/call.ts';
import { json } from '../sql/query.ts';
import { migrationScript, SCHEMA_VERSION } from './script.ts';

const MIN_SERVER_VERSION = 14;

export interface Server {
  readonly version: number;
  readonly encoding: string;
  readonly database: string;
  readonly role: string;
  readonly installed: boolean;
}

const DESCRIBE_SERVER = `
  select json_build_object(
    'version', current_setting('server_version_num')::integer / 10000,
    'encoding', current_setting('server_encoding'),
    'database', current_database(),
    'role', current_user,
    'installed', exists (select from pg_tables where schemaname = $1 and tablename = 'migrations')
  )`;

/** Checks the server, and migrates or verifies the schema. */
export async function prepareSchema(runner: Runner, { schema, migrate }: Settings): Promise<Server> {
  const server = await runner.ask(json<Server>(call(DESCRIBE_SERVER, schema)));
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

  const readVersion = () => runner.ask(json<number>(call('select coalesce(max(version), 0) from @.migrations')));
  let version = server.installed ? await readVersion() : 0;
  if (version < SCHEMA_VERSION && migrate === 'auto') {
    await runner.commit([call(migrationScript(schema))]);
    version = await readVersion();
  }
  if (version === SCHEMA_VERSION) return server;
  const breaks = call(`select to_json(bool_or(breaking)) from @.migrations where version > ${SCHEMA_VERSION}`);
  if (version > SCHEMA_VERSION && !(await runner.ask(json<boolean>(breaks)))) return server;

  throw schemaMismatch(`Schema "${schema}"`, version, SCHEMA_VERSION);
}

/** A server refuses the setting on a platform that cannot check for a closed socket, such as Windows. */
export async function noticesClose(runner: Runner): Promise<boolean> {
  const probe = `do $$ begin ${NOTICE_CLOSE}; exception when invalid_parameter_value then end $$;
    select to_json(current_setting('client_connection_check_interval') <> '0')`;
  return runner.ask(json<boolean>(call(probe)));
}
