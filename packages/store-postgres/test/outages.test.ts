import assert from 'node:assert/strict';
import { postgres } from '@txwire/store-postgres';
import { type Server, sharedServer, startServer, tcpProxy, uniqueName, until } from '@txwire/testing';
import {
  appPool,
  claimOf,
  cleanups,
  context,
  insertHeld,
  messages,
  openStore,
  outboxRows,
  recorded,
  sql,
  urlWith,
} from './support.ts';

const succeeds = (work) =>
  until(() =>
    work().then(
      () => true,
      () => false,
    ),
  );

describe('PostgreSQL store: a server that commits asynchronously by default', () => {
  const later = cleanups();
  let server: Server;
  before(async () => {
    // Left alone, this server flushes its log only every ten seconds.
    const config = 'synchronous_commit = off\nfull_page_writes = off\nwal_writer_delay = 10s\nautovacuum = off';
    server = await startServer('postgres', { config });
  });
  after(() => server?.stop());

  async function commitLazily(store, id, writes = {}) {
    const session = await store.session();
    await session.begin({ claim: claimOf(id), lazy: true });
    await session.commit(writes);
    session.release();
  }

  it('is diagnosed', async () => {
    const settings = async (url) =>
      (await (await openStore(later, url)).store.diagnose()).map(({ setting, severity }) => `${setting} ${severity}`);
    assert.deepEqual(await settings(server.url), ['full_page_writes danger', 'synchronous_commit danger']);
    const { url } = await sharedServer('postgres');
    assert.deepEqual(await settings(url), []);
  });

  it('keeps a new schema through a crash', async () => {
    const schema = uniqueName('s');
    await (await postgres(server.url, { schema }).open(context)).close();
    await server.restart();
    await assert.doesNotReject(openStore(later, server.url, { schema, migrate: 'verify' }));
  });

  it('keeps lazy commits through a crash once a write has followed, even an empty one', async () => {
    const { store } = await openStore(later, server.url);
    await commitLazily(store, 'a');
    await store.write({});
    await server.restart();
    await succeeds(() => store.write({}));
    assert.deepEqual(await recorded(store, ['a']), ['a']);
  });

  it('flushes a commit that is not lazy, and a lease', async () => {
    const { store, schema } = await openStore(later, server.url);
    const flushes = async (work) => {
      const [{ lsn }] = await sql(server.url, 'select pg_current_wal_insert_lsn() as lsn');
      await work();
      return (await sql(server.url, 'select pg_current_wal_flush_lsn() > $1 as flushed', [lsn]))[0].flushed;
    };
    const session = await store.session();
    for (const options of [{}, { claim: claimOf('a') }]) {
      await session.begin(options);
      assert.ok(await flushes(() => session.commit(messages('x'))));
    }
    await sql(server.url, insertHeld(schema, 't'));
    const [row] = await store.scan('held', { limit: 1 });
    assert.ok(
      await flushes(() => store.write({ held: [{ op: 'put', row: { ...row, leased: true }, expect: row.version }] })),
    );
  });

  it('refuses to dequeue rows that were read before a crash, which may have lost them', async () => {
    const { store, payloads } = await openStore(later, server.url);
    await commitLazily(store, 'a', messages('maybe lost'));
    const [{ position }] = await outboxRows(store);
    await server.restart();
    await succeeds(() => store.write(messages('new')));
    await assert.rejects(store.write({ dequeue: { sender: 'shop', positions: [position] } }), { code: 'CONFLICT' });
    assert.equal((await payloads()).at(-1), 'new');
  });

  it('keeps a stronger synchronous_commit', async () => {
    const source = urlWith(server.url, { synchronous_commit: 'remote_apply' });
    const { store, schema, notes, readNotes } = await openStore(later, server.url, { source });
    await sql(
      server.url,
      `create function "${schema}".note() returns trigger language plpgsql as
        $$ begin insert into ${notes} (note) values (current_setting('synchronous_commit')); return null; end $$;
      create constraint trigger note after insert on "${schema}".outbox initially deferred
        for each row execute function "${schema}".note()`,
    );
    await store.write(messages('x'));
    assert.deepEqual(await readNotes(), ['remote_apply']);
  });
});

describe('PostgreSQL store: a failing network', () => {
  const later = cleanups();

  async function throughProxy(makeSource = (url) => url) {
    const { url } = await sharedServer('postgres');
    const proxy = await tcpProxy(url);
    later(() => proxy.close());
    const source = makeSource(proxy.url);
    const direct = await openStore(later, url);
    return { proxy, source, ...(await openStore(later, url, { source, schema: direct.schema, timeoutMs: 1000 })) };
  }

  it("survives cut connections of the app's pool, idle or in a handler", async () => {
    const { store, proxy, source, addNote, readNotes } = await throughProxy((connectionString) =>
      appPool(later, { connectionString }),
    );
    const session = await store.session();
    const { db } = await session.begin({ claim: claimOf('a') });
    await addNote(db, 'lost');
    await store.write({});
    await proxy.cut();
    await until(() => source.idleCount === 0);
    await assert.rejects(addNote(db, 'late'));
    await assert.rejects(store.write({}), { code: 'STORE_UNAVAILABLE' });
    await assert.rejects(session.rollback(), { code: 'STORE_UNAVAILABLE' });

    await proxy.restore();
    const again = await until(async () => {
      const begun = await session.begin({ claim: claimOf('a') });
      return begun !== 'busy' && begun;
    });
    await addNote(again.db, 'kept');
    await session.commit({});
    assert.deepEqual(await readNotes(), ['kept']);
  });

  it('gives up on a silent server, says which outcomes are unknown, and recovers', async () => {
    const { store, proxy } = await throughProxy();
    const session = await store.session();
    await session.begin({ claim: claimOf('a') });
    await Promise.all([store.count('held', {}), store.count('held', {})]);
    await proxy.stall();
    await Promise.all([
      assert.rejects(session.commit({}), { code: 'COMMIT_UNKNOWN' }),
      assert.rejects(store.write({}), { code: 'COMMIT_UNKNOWN' }),
      assert.rejects(store.count('held', {}), { code: 'STORE_UNAVAILABLE' }),
      // This one needs a new connection.
      assert.rejects(store.write({}), { code: 'STORE_UNAVAILABLE' }),
    ]);
    await proxy.restore();
    await succeeds(() => store.write({}));
    assert.deepEqual((await session.begin({ claim: claimOf('b') })).existing, []);
  });

  it('closes while the server is silent', async () => {
    const { store, proxy } = await throughProxy();
    await Promise.all([store.count('held', {}), store.count('held', {})]);
    await proxy.stall();
    const reading = assert.rejects(store.count('held', {}), { code: 'CLOSED' });
    await store.close();
    await reading;
    await assert.rejects(store.session(), { code: 'CLOSED' });
  });

  it('stops waiting for a pool that the app has emptied', async () => {
    const { store, source } = await throughProxy((connectionString) => appPool(later, { connectionString, max: 3 }));
    const clients = await Promise.all([source.connect(), source.connect(), source.connect()]);
    await assert.rejects(store.write({}), { code: 'STORE_UNAVAILABLE', message: /3 of the pool's 3 are in use/ });
    for (const client of clients) client.release();
    await store.write({});
    await until(() => source.idleCount === 3);
  });
});
