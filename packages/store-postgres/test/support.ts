import assert from 'node:assert/strict';
import { postgres } from '@txwire/store-postgres';
import { findProgram, freePort, startProcess, tempFolder, uniqueName } from '@txwire/testing';
import pg from 'pg';

export const FAR = 4_102_444_800_123;
export const context = { onError: assert.ifError };

/** Returns a function that registers work for the end of each test. The last registered runs first. */
export function cleanups() {
  const work = [];
  afterEach(async () => {
    for (const step of work.splice(0).reverse()) await step();
  });
  return (step) => work.push(step);
}

/** Runs SQL on a connection of its own. */
export async function sql(url, text, values?) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Opens a store in a new schema, which also has a table `notes` for the user's work. */
export async function openStore(later, url, { source = url, schema = uniqueName('s'), ...options } = {}) {
  const store = await postgres(source, { schema, ...options }).open(context);
  later(() => store.close());
  const notes = `"${schema}".notes`;
  await sql(url, `create table if not exists ${notes} (id serial, note text unique deferrable initially deferred)`);
  return {
    store,
    schema,
    notes,
    addNote: (db, note) => db.query(`insert into ${notes} (note) values ($1)`, [note]),
    readNotes: async () => (await sql(url, `select note from ${notes} order by id`)).map(({ note }) => note),
    payloads: async () => (await outboxRows(store)).map(({ payload }) => payload),
  };
}

export function appPool(later, config) {
  const pool = new pg.Pool(config);
  later(() => pool.end());
  return pool;
}

export function claimOf(...ids) {
  return { namespace: 'billing', entries: ids.map((id) => ({ id, keepUntil: FAR })), probes: [], spans: [], held: [] };
}

export function outboxRows(store, limit = 1000) {
  return store.scan('outbox', { sender: 'shop', dueBy: FAR, limit });
}

/** Those of the ids that are in the ledger. */
export async function recorded(store, ids) {
  return (await store.get('ledger', 'billing', ids)).map(({ id }) => id);
}

export function messages(...payloads) {
  const row = { sender: 'shop', destination: 'billing', dueAt: 0, createdAt: 1, messages: 1 };
  return { enqueue: payloads.map((payload) => ({ ...row, payload })) };
}

/** PgBouncer in transaction mode, with every other option at its default. */
export async function startPgBouncer(serverUrl) {
  const program = await findProgram('pgbouncer');
  const port = await freePort();
  const server = new URL(serverUrl);
  const folder = await tempFolder('nobody');
  await folder.write({
    'users.txt': `"${server.username}" ""\n`,
    'pgbouncer.ini': [
      '[databases]',
      `* = host=${server.hostname} port=${server.port}`,
      '[pgbouncer]',
      'pool_mode = transaction',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_type = trust',
      'auth_file = users.txt',
      '',
    ].join('\n'),
  });
  const running = await startProcess(program, ['pgbouncer.ini'], {
    cwd: folder.path,
    user: 'nobody',
    ready: /process up/,
  });
  server.host = `127.0.0.1:${port}`;
  return { url: server.href, stop: () => running.kill().then(folder.remove) };
}

/** The URL with settings for each of its connections. */
export function urlWith(url, settings) {
  const options = Object.entries(settings).map(([name, value]) => `-c ${name}=${value}`);
  return `${url}?options=${encodeURIComponent(options.join(' '))}`;
}

/** SQL for a held row that is due. */
export function insertHeld(schema, transaction) {
  return `insert into "${schema}".held (id, scope, transaction, destination, sender, reason, created_at, due_at, leased,
    version, keys, detail) values ('i', 'billing', '${transaction}', 'billing', 'shop', 'r', 1, 1, false, 'v', '[]', '')`;
}

/** For the conformance suite. */
export async function fixture(url) {
  const schema = uniqueName('s');
  const notes = `"${schema}".notes`;
  const app = new pg.Pool({ connectionString: url });
  await app.query(`create schema "${schema}"; create table ${notes} (id serial, note text)`);
  const clients = [];
  const connect = async () => {
    clients.push(await app.connect());
    return clients.at(-1);
  };
  return {
    store: postgres(url, { schema }),
    append: (db, note) => db.query(`insert into ${notes} (note) values ($1)`, [note]),
    committed: async () => (await app.query(`select note from ${notes} order by id`)).rows.map(({ note }) => note),
    spoil: (db) => db.query('select 1 / 0').catch(() => {}),
    idleHandle: connect,
    async appTransaction() {
      const handle = await connect();
      await handle.query('begin');
      return { handle, commit: () => handle.query('commit'), rollback: () => handle.query('rollback') };
    },
    dispose() {
      for (const client of clients) client.release();
      return app.end();
    },
  };
}
