import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import { postgres, schemaSql } from '@txwire/store-postgres';
import { freePort, sharedServer, uniqueName } from '@txwire/testing';
import pg from 'pg';
import { appPool, claimOf, cleanups, context, messages, openStore, outboxRows, sql, urlWith } from './support.ts';

describe('PostgreSQL store: setting up', () => {
  const later = cleanups();
  let url = '';
  before(async () => {
    ({ url } = await sharedServer('postgres'));
  });

  it('names the fault in bad arguments', () => {
    const refused = (call, message) => assert.throws(call, { code: 'INVALID_OPTION', message });
    refused(() => postgres(url, { shema: 'x' }), /"shema" is not a known option/);
    refused(() => postgres(url, { schema: 'a"; drop' }), /"schema" must be/);
    refused(() => postgres(url, { migrate: true }), /"migrate" must be/);
    refused(() => postgres(url, { timeoutMs: 0 }), /"timeoutMs" must be/);
    refused(() => postgres(url, { orm: {} }), /"orm" must be/);
    refused(() => postgres('mysql://x'), /must start with postgres:/);
    refused(() => postgres(undefined), /a URL or a pg.Pool/);
    refused(() => postgres(new pg.Client()), /a URL or a pg.Pool/);
    refused(() => postgres(new pg.Pool({ max: 2 })), /at least 3/);
    refused(() => postgres(new pg.Pool({ binary: true })), /"binary"/);
    refused(() => postgres(url, { isolation: 'strict' }), /"isolation" must be/);
    refused(() => schemaSql({ rol: 'app' }), /"rol" is not a known option/);
  });

  it('keeps the password out of its errors', async () => {
    for (const host of [`127.0.0.1:${await freePort()}`, '127.0.0.1:port']) {
      const open = async () => postgres(`postgres://app:hunter2@${host}/shop`).open(context);
      await assert.rejects(open, (error) => {
        assert.doesNotMatch(inspect(error, { depth: 9, showHidden: true }), /hunter2/);
        return error.code === (host.endsWith('port') ? 'INVALID_OPTION' : 'STORE_UNAVAILABLE');
      });
    }
  });

  it('migrates once when replicas start together, whatever the default isolation', async () => {
    const source = urlWith(url, { default_transaction_isolation: 'serializable' });
    const schema = uniqueName('Mixed-Case');
    const stores = await Promise.all(Array.from({ length: 6 }, () => postgres(source, { schema }).open(context)));
    await Promise.all(stores.map((store) => store.close()));
    assert.deepEqual(await sql(url, `select version from "${schema}".migrations order by 1`), [
      { version: 1 },
      { version: 2 },
      { version: 3 },
    ]);
  });

  it('replaces the routines of an older schema, and keeps its rows', async () => {
    const { store, schema } = await openStore(later, url);
    await store.write(messages('kept'));
    await sql(
      url,
      `delete from "${schema}".migrations where version > 1; alter table "${schema}".migrations drop breaking; drop function "${schema}".scan_outbox;
      drop function "${schema}".give_cause cascade; alter table "${schema}".held drop cause`,
    );
    await assert.rejects(postgres(url, { schema, migrate: 'verify' }).open(context), { message: /at version 1/ });
    assert.deepEqual(await (await openStore(later, url, { schema })).payloads(), ['kept']);
  });

  it('starts on a newer schema whose migrations are all compatible, and leaves it as it is', async () => {
    const { schema } = await openStore(later, url);
    await sql(url, `insert into "${schema}".migrations (version, breaking) values (98, false), (99, false)`);
    for (const migrate of ['auto', 'verify']) await (await openStore(later, url, { schema, migrate })).store.write({});
    await sql(url, `update "${schema}".migrations set breaking = true where version = 98`);
    await assert.rejects(postgres(url, { schema }).open(context), { code: 'SCHEMA_MISMATCH' });
  });

  it('refuses a newer schema, and a missing one when told only to verify', async () => {
    const { schema } = await openStore(later, url);
    await sql(url, `insert into "${schema}".migrations values (99)`);
    await assert.rejects(postgres(url, { schema }).open(context), { code: 'SCHEMA_MISMATCH', message: /version 99/ });
    await assert.rejects(postgres(url, { schema: uniqueName('s'), migrate: 'verify' }).open(context), {
      code: 'SCHEMA_MISMATCH',
      message: /not installed/,
    });
  });

  it('has a migration for every change to its tables and routines', () => {
    const script = schemaSql().replace(/\s+/g, ' ');
    const digest = createHash('sha256').update(script).digest('hex').slice(0, 16);
    assert.equal(digest, 'b751918c130448ed', 'Databases get this change only with a new item in MIGRATIONS');
  });

  it('works as a role that may not run DDL, once schemaSql has been applied', async () => {
    const [schema, role] = [uniqueName('s'), uniqueName('App')];
    await sql(url, `create role "${role}" login`);
    const source = Object.assign(new URL(url), { username: role }).href;
    await assert.rejects(postgres(source, { schema }).open(context), { code: 'SCHEMA_MISMATCH', message: /schemaSql/ });

    await sql(url, schemaSql({ schema, role }));
    await sql(url, schemaSql({ schema, role }));
    for (const migrate of ['verify', 'auto']) {
      const { store } = await openStore(later, url, { source, schema, migrate });
      const session = await store.session();
      await session.begin({ claim: claimOf(migrate) });
      await session.commit(messages(migrate));
      const rows = await outboxRows(store);
      assert.deepEqual(
        rows.map((row) => row.payload),
        [migrate],
      );
      await store.write({ dequeue: { sender: 'shop', positions: [rows[0].position] } });
    }
    await assert.rejects(sql(source, `delete from "${schema}".migrations`), { code: '42501' });
  });

  it('refuses a database that cannot hold every character', async () => {
    const name = uniqueName('latin');
    await sql(url, `create database "${name}" encoding 'LATIN1' locale 'C' template template0`);
    const source = Object.assign(new URL(url), { pathname: name }).href;
    await assert.rejects(postgres(source).open(context), { code: 'UNSUPPORTED', message: /LATIN1/ });

    const { store } = await openStore(later, url);
    const client = await appPool(later, { connectionString: source }).connect();
    later(() => client.release(true));
    await client.query('begin');
    await assert.rejects(store.join(client), { code: 'NOT_IN_TRANSACTION', message: /but the store is in/ });
  });

  it('refuses to join a pool, a failed transaction or anything else', async () => {
    const { store } = await openStore(later, url);
    const pool = appPool(later, { connectionString: url });
    const client = await pool.connect();
    later(() => client.release(true));
    await assert.rejects(client.query('begin; select 1 / 0'));
    for (const handle of [pool, client, {}, undefined, 'client']) {
      await assert.rejects(store.join(handle), { code: 'NOT_IN_TRANSACTION' });
    }
  });

  it("shares the app's pool among buses, and leaves it as it was", async () => {
    const types = { getTypeParser: () => () => 'mangled' };
    const source = appPool(later, { connectionString: url, max: 4, types, query_timeout: 30_000 });
    const [a, b] = [await openStore(later, url, { source }), await openStore(later, url, { source })];
    assert.equal(a.store.maxSessions, 2);
    for (const { store } of [a, b]) await (await store.session()).begin({});

    let third = false;
    const waiting = b.store.session().then(() => {
      third = true;
    });
    await b.store.write(messages('x'));
    assert.deepEqual(await b.payloads(), ['x']);
    assert.equal(third, false);
    await a.store.close();
    await waiting;

    await b.store.close();
    assert.equal(source.listenerCount('error'), 0);
    assert.equal(source.idleCount, source.totalCount);
    assert.equal((await source.query('select 1')).rowCount, 1);
  });

  it('goes on after the app discards the state of its connections', async () => {
    const source = appPool(later, { connectionString: url, max: 3 });
    const { store, payloads } = await openStore(later, url, { source });
    await store.write(messages('a'));
    await source.query('discard all');
    await store.write(messages('b'));
    assert.deepEqual(await payloads(), ['a', 'b']);
  });

  it("never takes the app's last connection", async () => {
    const source = appPool(later, { connectionString: url, max: 4 });
    const { store, schema } = await openStore(later, url, { source });
    const blocker = new pg.Client(url);
    await blocker.connect();
    later(() => blocker.end());
    await blocker.query(`begin; lock "${schema}".outbox`);
    for (let n = 0; n < store.maxSessions; n++) await (await store.session()).begin({});
    const writes = Array.from({ length: 10 }, () => store.write(messages('x')));
    assert.equal((await source.query('select pg_sleep(0.05)')).rowCount, 1);
    assert.equal((await source.query('select 1')).rowCount, 1);
    await blocker.query('commit');
    await Promise.all(writes);
  });

  it('lets a query finish that the app left running in its pool', async () => {
    const source = appPool(later, { connectionString: url, max: 3 });
    const { store, notes, readNotes } = await openStore(later, url, { source });
    const client = await source.connect();
    const running = client.query(`insert into ${notes} (note) select 'kept' from pg_sleep(0.1)`);
    client.release();
    await Promise.all([store.write({}), running]);
    assert.deepEqual(await readNotes(), ['kept']);
  });

  it('never commits a transaction that the app left open in its pool', async () => {
    const source = appPool(later, { connectionString: url, max: 3 });
    const { store, addNote, readNotes } = await openStore(later, url, { source });
    const client = await source.connect();
    await client.query('begin');
    await addNote(client, 'abandoned');
    client.release();
    await store.write(messages('a'));
    assert.deepEqual(await readNotes(), []);
  });
});
