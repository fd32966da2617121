import assert from 'node:assert/strict';
import { mysql } from '@txwire/store-mysql';
import { sharedServer, uniqueName } from '@txwire/testing';
import mysql2 from 'mysql2/promise';

export { claimOf, cleanups, messages, recorded } from '../../store-postgres/test/support.ts';

/** Runs SQL on a connection of its own. */
export async function sql(url, text, values?) {
  const connection = await mysql2.createConnection(url);
  try {
    return (await connection.query(text, values))[0];
  } finally {
    await connection.end();
  }
}

/** A new database, with a table `notes` for the user's work. */
export async function newDatabase(serverUrl?) {
  serverUrl ??= (await sharedServer('mysql')).url;
  const name = uniqueName('d');
  await sql(serverUrl, `create database ${name} character set utf8mb4`);
  await sql(serverUrl, `create table ${name}.notes (id serial, note text)`);
  return new URL(`/${name}`, serverUrl).href;
}

export const addNote = (db, note) => db.query('insert into notes (note) values (?)', [note]);
export const readNotes = async (url) => (await sql(url, 'select note from notes order by id')).map(({ note }) => note);
export const payloads = async (store) =>
  (await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: 1000 })).map(({ payload }) => payload);

export async function openStore(later, source, options = {}) {
  const store = await mysql(source, options).open({ onError: assert.ifError });
  later(() => store.close());
  return store;
}

/** For the conformance suite. With `isolation`, the store runs on the app's pool, whose connections default to that level. */
export async function fixture(isolation?) {
  const url = await newDatabase();
  const app = mysql2.createPool(url);
  const shared = mysql2.createPool(url);
  shared.pool.on('connection', (connection) =>
    connection.query(`set session transaction isolation level ${isolation}`),
  );
  return {
    store: mysql(isolation ? shared : url),
    append: addNote,
    committed: () => readNotes(url),
    spoil: (db) => db.query('rollback').catch(() => {}),
    idleHandle: () => app.getConnection(),
    async appTransaction() {
      const handle = await app.getConnection();
      await handle.beginTransaction();
      return { handle, commit: () => handle.commit(), rollback: () => handle.rollback() };
    },
    dispose: () => Promise.all([app.end(), shared.end()]),
  };
}
