import { createHash } from 'node:crypto';
import { sleep, TxwireError } from '@txwire/core/adapter';
import { schemaMismatch } from '@txwire/sql';
import { errnoOf, unavailable } from '../errors.ts';
import type { Settings } from '../options.ts';
import type { Connections } from '../pool/connections.ts';
import type { Link } from '../pool/link.ts';
import { number, type Sql, text } from '../sql.ts';
import { MIGRATIONS, statementsAfter } from './migrations.ts';

const SCHEMA_VERSION = MIGRATIONS.length;
const NO_SUCH_TABLE = 1146;
/** How long to wait for another replica's migration. */
const MIGRATION_WAIT_MS = 120_000;

/** Checks the server, and migrates or verifies the schema. */
export async function prepareSchema(connections: Connections, { prefix, migrate }: Settings): Promise<void> {
  await connections.read(checkServer);
  let found = await connections.read(installed);
  if (found.version < SCHEMA_VERSION && migrate === 'auto') {
    await connections.use(migrateAlone);
    found = await connections.read(installed);
  }
  if (found.version < SCHEMA_VERSION || found.lastBreaking > SCHEMA_VERSION)
    throw schemaMismatch(`The schema with prefix "${prefix}"`, found.version, SCHEMA_VERSION);
}

async function checkServer(sql: Sql): Promise<void> {
  const [[cell] = []] = await sql.rows('select version()');
  const version = text(cell);
  const [product, oldest] = version.includes('MariaDB') ? ['MariaDB', '10.6'] : ['MySQL', '8.0.29'];
  if (version.localeCompare(oldest, 'en', { numeric: true }) < 0)
    throw new TxwireError('UNSUPPORTED', `txwire needs ${product} ${oldest} or later, not ${version}`);
}

async function installed(sql: Sql): Promise<{ version: number; lastBreaking: number }> {
  try {
    const [[version, lastBreaking] = []] = await sql.rows(
      'select coalesce(max(version), 0), coalesce(max(version * breaking), 0) from @_migrations',
    );
    return { version: number(version), lastBreaking: number(lastBreaking) };
  } catch (error) {
    if (errnoOf(error) !== NO_SUCH_TABLE) throw error;
    return { version: 0, lastBreaking: 0 };
  }
}

async function migrateAlone(link: Link): Promise<void> {
  const lock = `'txwire ${createHash('sha1').update(link.target.names).digest('hex')}'`;
  const deadline = Date.now() + MIGRATION_WAIT_MS;
  while (String((await link.rows(`select get_lock(${lock}, 0)`))[0]?.[0]) !== '1') {
    if (Date.now() > deadline) throw unavailable('another process is still migrating the schema');
    await sleep(20);
  }
  try {
    for (const statement of statementsAfter((await installed(link)).version)) await link.rows(statement);
  } finally {
    await link.rows(`do release_lock(${lock})`);
  }
}
