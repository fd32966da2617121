import assert from 'node:assert/strict';
import { mysql, schemaSql, schemaStatements } from '@txwire/store-mysql';
import { startServer, uniqueName, until } from '@txwire/testing';
import mysql2 from 'mysql2/promise';
import { held } from '../../testing/src/conformance/store-kit.ts';
import { addNote, claimOf, cleanups, messages, newDatabase, openStore, payloads, readNotes, sql } from './support.ts';

describe('MySQL store: its schema, pool and server', () => {
  const later = cleanups();
  let server, url;
  before(async () => {
    server = await startServer('mysql', { config: 'max-allowed-packet = 1M' });
  });
  after(() => server?.stop());
  beforeEach(async () => {
    url = await newDatabase(server.url);
  });

  function appPool(options) {
    const pool = mysql2.createPool({ uri: url, connectionLimit: 3, ...options });
    later(() => pool.end());
    return pool;
  }

  it('names what is wrong with its arguments', () => {
    for (const [source, options, message] of [
      ['postgres://db/x', {}, /mysql:\/\//],
      ['mysql://user:secret@db', {}, /^(?!.*secret).*DATABASE/],
      [{}, {}, /mysql2 pool/],
      [appPool({ connectionLimit: 2 }), {}, /at least 3/],
      [url, { prefix: 'a`b' }, /"prefix"/],
      [url, { procedures: 'yes' }, /"procedures"/],
      [url, { schema: 'a' }, /"schema"/],
    ])
      assert.throws(() => mysql(source, options), { code: 'INVALID_OPTION', message });
  });

  it('finishes a migration that was cut short, and verifies only a whole one', async () => {
    for (const count of [0, 1, 5, schemaStatements().length - 2]) {
      const prefix = `p${count}`;
      for (const statement of schemaStatements({ prefix }).slice(0, count)) await sql(url, statement);
      await assert.rejects(openStore(later, url, { prefix, migrate: 'verify' }), { code: 'SCHEMA_MISMATCH' });
      await Promise.all([1, 2, 3].map(() => openStore(later, url, { prefix })));
      await (await openStore(later, url, { prefix, migrate: 'verify' })).write(messages('a'));
    }
  });

  it('runs on a later schema unless that is marked breaking', async () => {
    await openStore(later, url);
    await sql(url, 'insert into txwire_migrations values (2, false)');
    await openStore(later, url);
    await sql(url, 'insert into txwire_migrations values (3, true)');
    await assert.rejects(openStore(later, url), { code: 'SCHEMA_MISMATCH', message: /Upgrade txwire/ });
  });

  it('works as a user who may run no DDL, on the schema from schemaSql', async () => {
    for (const statement of schemaSql().split('//\n').slice(1, -1)) await sql(url, statement);
    const limited = Object.assign(new URL(url), { username: uniqueName('u').slice(0, 32) });
    await sql(url, 'create user ?', [limited.username]);
    await sql(url, 'grant select, insert, update, delete, execute on * to ?', [limited.username]);
    const store = await openStore(later, limited.href, { migrate: 'verify' });
    const session = await store.session();
    await session.begin({ claim: claimOf('a'), idleMs: 5000 });
    await session.commit(messages('a'));
    assert.deepEqual([await payloads(store), await store.diagnose()], [['a'], []]);
  });

  it('reports settings and tables that can lose or repeat work', async () => {
    await sql(url, 'set global innodb_flush_log_at_trx_commit = 2');
    later(() => sql(url, 'set global innodb_flush_log_at_trx_commit = 1'));
    await sql(url, 'create table old (n int) engine = MyISAM');
    const findings = await (await openStore(later, url)).diagnose();
    assert.deepEqual(
      findings.map(({ setting }) => setting),
      ['innodb_flush_log_at_trx_commit', 'engine'],
    );
  });

  it("reports MySQL's doublewrite buffer that detects half-written pages and cannot repair them", async function () {
    if (/MariaDB/.test(await server.logs())) this.skip();
    await sql(url, 'set global innodb_doublewrite = DETECT_ONLY');
    later(() => sql(url, 'set global innodb_doublewrite = ON'));
    const findings = await (await openStore(later, url)).diagnose();
    assert.deepEqual(
      findings.map(({ setting }) => setting),
      ['innodb_doublewrite'],
    );
  });

  it('keeps, searches and at last sweeps values longer than max_allowed_packet', async () => {
    const store = await openStore(later, url);
    const value = `${'x'.repeat(2 ** 17 - 3)}needle${'é'.repeat(2 ** 20)}`;
    const name = { table: 'state', namespace: 's', key: 'k' };
    const { row, parts } = held('t', { keys: [value, 'k'], detail: value, commitRecord: value }, [
      { position: 0, payload: value },
    ]);
    const records = [{ ...name, op: 'put', value, version: 'v', dueAt: null }];
    await store.write({ ...messages(value, 'short'), records, held: [{ op: 'put', row, expect: null }], parts });
    await sweep(await openStore(later, url));
    const found = await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: 9, search: 'needle' });
    const [[record], [part], [kept]] = await Promise.all([
      store.get('state', 's', ['k']),
      store.scan('parts', { heldIds: [row.id], limit: 1 }),
      store.scan('held', { key: 'k', limit: 1 }),
    ]);
    assert.ok(
      [found[0].payload, record.value, part.payload, kept.detail, kept.commitRecord, kept.keys[0]].every(
        (text) => text === value,
      ),
    );
    assert.equal(found.length, 1);
    await store.write({
      dequeue: { sender: 'shop', positions: [found[0].position] },
      records: [{ ...name, op: 'delete' }],
      held: [{ ...row, op: 'delete' }],
    });
    await sweep(await openStore(later, url));
    assert.deepEqual(await sql(url, 'select kind from txwire_pieces'), []);

    async function sweep(fresh) {
      await sql(url, `insert into txwire_marks values (0, 0, '', 0, 0, 0)`);
      await fresh.write({});
      await until(async () => (await sql(url, 'select 1 from txwire_marks')).length === 0);
    }
  });

  it("leaves the app's last connection free, and gives the others back as they were", async () => {
    const pool = appPool({ namedPlaceholders: true, nestTables: true, charset: 'latin1', typeCast: () => 'cast' });
    pool.pool.on('connection', (connection) =>
      connection.query(`set autocommit = 0, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'`),
    );
    const [store, other] = [await openStore(later, pool), await openStore(later, pool.pool)];
    const mine = await pool.getConnection();
    const session = await store.session();
    await session.begin({ claim: claimOf('a'), idleMs: 5000 });
    await Promise.all([1, 2, 3].map(() => other.write(messages('\\😀'))));
    await session.commit({});
    session.release();
    assert.deepEqual([store.maxSessions, await payloads(store)], [1, Array(3).fill('\\😀')]);
    mine.release();
    for (const connection of await Promise.all([1, 2, 3].map(() => pool.getConnection()))) {
      const same = '@@wait_timeout = @@global.wait_timeout and @@innodb_lock_wait_timeout = 50 and not @@autocommit';
      assert.equal((await connection.query(`select 1 from dual where ${same}`))[0].length, 1);
    }
  });

  it('spends no round trip on a setting', async () => {
    const sent = [];
    const store = await openStore(later, appPool({ queryFormat: (text) => sent.push(text) && text }));
    const session = await store.session();
    await session.begin({ claim: claimOf('a'), idleMs: 5000 });
    await session.commit({});
    session.release();
    await store.write(messages('a'));
    assert.deepEqual(
      sent.filter((text) => text.startsWith('set ')),
      [],
    );
  });

  it('does not commit a transaction that the app left open in the pool', async () => {
    const pool = appPool();
    const store = await openStore(later, pool);
    const careless = await pool.getConnection();
    await careless.query('begin');
    await addNote(careless, 'abandoned');
    careless.release();
    await store.write(messages('a'));
    assert.deepEqual(await readNotes(url), []);
  });

  it('ends each wait on a silent server, and comes back after a crash', async () => {
    const store = await openStore(later, url, { timeoutMs: 500 });
    await store.write(messages('a'));
    const [{ position }] = await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: 1 });
    const session = await store.session();
    await session.begin({ claim: claimOf('a') });
    await server.freeze();
    await Promise.all([
      assert.rejects(session.commit({}), { code: 'COMMIT_UNKNOWN' }),
      assert.rejects(store.write({}), { code: 'STORE_UNAVAILABLE' }),
      assert.rejects(payloads(store), { code: 'STORE_UNAVAILABLE' }),
    ]);
    await server.restart();
    assert.deepEqual((await session.begin({ claim: claimOf('a') })).existing, []);
    await assert.rejects(store.write({ dequeue: { sender: 'shop', positions: [position] } }), { code: 'CONFLICT' });
    assert.deepEqual(await payloads(store), ['a']);
  });
});
