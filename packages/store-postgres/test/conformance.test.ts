import { postgres } from '@txwire/store-postgres';
import { sharedServer, storeConformance, uniqueName } from '@txwire/testing';
import pg from 'pg';
import { startPgBouncer } from './support.ts';

async function fixture(url) {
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

storeConformance({
  describe,
  it,
  name: 'PostgreSQL',
  create: async () => fixture((await sharedServer('postgres')).url),
});

describe('behind PgBouncer in transaction mode', () => {
  let bouncer: Awaited<ReturnType<typeof startPgBouncer>>;
  before(async () => {
    bouncer = await startPgBouncer((await sharedServer('postgres')).url);
  });
  after(() => bouncer?.stop());

  storeConformance({ describe, it, name: 'PostgreSQL', largeList: 11_000, create: () => fixture(bouncer.url) });
});
