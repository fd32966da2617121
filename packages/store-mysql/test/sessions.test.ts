import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { mysql } from '@txwire/store-mysql';
import { until } from '@txwire/testing';
import mysql2 from 'mysql2/promise';
import { checkOptions } from '../src/options.ts';
import { Connections } from '../src/pool/connections.ts';
import { effectsOf } from '../src/session/scan.ts';
import {
  addNote,
  claimOf,
  cleanups,
  messages,
  newDatabase,
  openStore,
  payloads,
  readNotes,
  recorded,
  sql,
} from './support.ts';

describe('MySQL store: transactions', () => {
  const later = cleanups();
  let url, store, session;
  beforeEach(async () => {
    url = await newDatabase();
    await sql(url, 'create table accounts (id int primary key, cents int)');
    await sql(url, 'insert into accounts values (1, 0), (2, 0)');
    store = await openStore(later, url);
    session = await store.session();
  });

  async function connect() {
    const connection = await mysql2.createConnection(url);
    later(() => connection.destroy());
    return connection;
  }

  const lockRow = (id) => `update accounts set cents = cents + 1 where id = ${id}`;

  const record = (op, key, more = {}) => ({
    op,
    table: 'state',
    namespace: 's',
    key,
    value: '',
    version: 'v',
    dueAt: null,
    ...more,
  });
  const running = (pattern, count) =>
    until(
      async () =>
        (
          await sql(url, 'select 1 from information_schema.processlist where db = database() and info like ?', [
            pattern,
          ])
        ).length === count,
    );

  /** Makes the next `lockRow(2)` on `db` lose a deadlock, to a transaction that has written more. */
  async function ambush(db) {
    const rival = await connect();
    await rival.query('begin');
    await rival.query('insert into notes (note) values ?', [Array(100).fill(['rival'])]);
    await rival.query(lockRow(2));
    await db.query(lockRow(1));
    rival
      .query(lockRow(1))
      .then(() => rival.query('rollback'))
      .catch(() => {});
  }

  it('commits nothing of a handler that swallows a deadlock, and runs it again without spending an attempt', async () => {
    const bus = await txwire({ name: 'shop', store: mysql(url), broker: memoryBroker() });
    later(() => bus.close());
    const attempts = [];
    await bus.subscribe('in', async ({ attempt }, { db }) => {
      if (attempts.push(attempt) === 1) await ambush(db);
      await Promise.allSettled([db.query(lockRow(2)), addNote(db, `queued ${attempts.length}`)]);
      await addNote(db, `after ${attempts.length}`).catch(() => {});
    });
    await bus.send('in', 1);
    await until(async () => (await readNotes(url)).includes('after 2'));
    assert.deepEqual(
      [await readNotes(url), attempts],
      [
        ['queued 2', 'after 2'],
        [1, 1],
      ],
    );
  });

  it('goes on after an error that undoes only its statement', async () => {
    const { db } = await session.begin({ claim: claimOf('a') });
    await assert.rejects(db.execute('insert into accounts values (?, 0)', [1]), { code: 'ER_DUP_ENTRY' });
    await addNote(db, 'kept');
    await session.commit({});
    assert.deepEqual([await readNotes(url), await recorded(store, ['a'])], [['kept'], ['a']]);
  });

  it('refuses whatever would commit, before it runs', async () => {
    const statements = [
      'create table t (n int)',
      'truncate notes',
      '/* x */ BEGIN',
      'lock tables notes write',
      'set @@autocommit = 1',
      "execute immediate 'commit'",
      '/*!commit*/',
      'call anything()',
    ];
    for (const end of [
      ...statements.map((text) => (db) => db.query(text)),
      (db) => db.commit(),
      (db) => db.beginTransaction(),
    ]) {
      const { db } = await session.begin({ claim: claimOf('a') });
      await addNote(db, 'lost');
      await assert.rejects(end(db), { code: 'UNSUPPORTED' });
      await assert.rejects(session.commit({}), { code: 'COMMIT_REJECTED' });
    }
    assert.deepEqual([await readNotes(url), await recorded(store, ['a'])], [[], []]);
  });

  it('undoes a SET when its transaction ends, on the same connection if it can', async () => {
    const stateOf = async (db) => {
      const [[{ id, ...state }]] = await db.query(`select connection_id() as id,
        @@time_zone, @@foreign_key_checks, cast(@_tenant as char), @@collation_connection, year(now())`);
      return { id, state };
    };
    const kept = { "set time_zone = '+09:00', @@session.foreign_key_checks = 0, @_tenant := 7": true };
    const cases = {
      ...kept,
      'set names latin1': false,
      'set timestamp = 1e9': false,
      'set @_tenant = (select 1 = 1)': false,
    };
    for (const [text, keeps] of Object.entries(cases)) {
      for (const end of [() => session.commit({}), () => session.rollback()]) {
        const { db } = await session.begin({});
        const before = await stateOf(db);
        await db.query(text);
        await db.query(text);
        assert.notDeepEqual((await stateOf(db)).state, before.state);
        const [, next] = await Promise.all([end(), session.begin({})]);
        const after = await stateOf(next.db);
        await session.rollback();
        assert.deepEqual([after.state, after.id === before.id], [before.state, keeps], text);
      }
    }
  });

  it('waits for a connection for as long as the calls ahead get theirs, and no longer', async () => {
    const connections = new Connections(url, checkOptions({ timeoutMs: 3000 }));
    later(() => connections.close());
    const slowCall = () => connections.use(async (link) => Number((await link.rows('select sleep(0.25)'))[0][0]));
    assert.deepEqual(await Promise.all(Array.from({ length: 320 }, slowCall)), new Array(320).fill(0));

    await Promise.all(Array.from({ length: 20 }, () => connections.link()));
    await assert.rejects(connections.link(), { code: 'STORE_UNAVAILABLE', message: /no connection in 3000 ms/ });
  });

  it('lets a SET see the outcome of the statement before it', async () => {
    const { db } = await session.begin({});
    await db.query("insert into notes (note) values ('a'), ('b')");
    await db.query('set @added = row_count()');
    assert.equal(Number((await db.query('select @added as added'))[0][0].added), 2);
    await session.rollback();
  });

  it('refuses to change a table that cannot roll back, and reads it', async () => {
    await sql(url, 'create table Note (n int) engine = MyISAM');
    const other = await (await openStore(later, url)).session();
    for (const text of ['insert into Note (n) values (1)', 'update `Note` set n = 2', '/* all */ delete from Note']) {
      const { db } = await other.begin({});
      await db.query('insert into notes (note) select n from Note');
      await db.query('update notes join Note on note = n set note = n + 1');
      await db.query('delete notes from notes left join Note on note = n');
      await assert.rejects(db.query(text), { code: 'UNSUPPORTED', message: /"note", which cannot roll back/ });
      await other.rollback();
    }
    assert.deepEqual(await sql(url, 'select n from Note'), []);
  });

  it("tells statements from the user's text", () => {
    for (const text of [
      `select 'a\\'; commit'`,
      'select 1 # ; commit',
      'select `;commit`;',
      '(select 1)',
      'create temporary table t (n int)',
    ])
      assert.deepEqual(effectsOf(text, true), {}, text);
    assert.deepEqual(effectsOf("set @transaction_id = 'autocommit'", true), { sets: ['@transaction_id'] });
    for (const text of ['select 1; commit', 'select 1--1; commit', '/*!99999 select */ commit', 'set `autocommit` = 1'])
      assert.ok(effectsOf(text, true).refused, text);
    assert.ok(effectsOf(`select 'a\\'; commit`, false).refused);
  });

  describe('with procedures allowed', () => {
    beforeEach(async () => {
      session = await (await openStore(later, url, { procedures: true })).session();
      await sql(url, `create procedure note() insert into notes (note) values ('noted')`);
    });
    const stubborn = (name, body) =>
      sql(url, `create procedure ${name}() begin declare continue handler for sqlexception begin end; ${body}; end`);

    it('lets none commit anything, even if the process dies straight after', async () => {
      await stubborn(
        'ends',
        'call note(); commit; rollback; call note(); commit; start transaction; create table t (n int)',
      );
      const { db } = await session.begin({ claim: claimOf('a') });
      await db.query('call ends()');
      session.release();
      assert.deepEqual([await readNotes(url), await recorded(store, ['a'])], [[], []]);
    });

    it('commits their work with the claim and the sends, and keeps their settings from the next transaction', async () => {
      await sql(
        url,
        'create procedure works() begin create temporary table t (n int); call note(); set autocommit = 0; end',
      );
      const { db, savepoints } = await session.begin({ claim: claimOf('a'), idleMs: 9000, isolation: 'serializable' });
      await db.execute('call works()');
      assert.equal(await savepoints.mark(1), 0);
      const [, next] = await Promise.all([session.commit(messages('m')), session.begin({ claim: claimOf('a', 'b') })]);
      assert.deepEqual([next.existing, (await next.db.query('select @@autocommit as a'))[0]], [['a'], [{ a: 1 }]]);
      await session.rollback();
      assert.deepEqual(
        [await readNotes(url), await payloads(store), await recorded(store, ['a', 'b'])],
        [['noted'], ['m'], ['a']],
      );
    });

    it('takes a deadlock for a lost race, whether the procedure passes it on or swallows it', async () => {
      await sql(url, `create procedure passes() ${lockRow(2)}`);
      await stubborn(
        'swallows',
        `${lockRow(2)}; call note(); commit; rollback; start transaction; call note(); commit`,
      );
      for (const [name, code] of [
        ['passes', 'ER_LOCK_DEADLOCK'],
        ['swallows', 'COMMIT_REJECTED'],
      ]) {
        const { db, lostRace } = await session.begin({ claim: claimOf('a') });
        await ambush(db);
        await assert.rejects(db.query(`call ${name}()`), { code });
        await (name === 'passes' ? session.rollback() : assert.rejects(session.commit({}), { code }));
        assert.deepEqual([lostRace(), await readNotes(url), await recorded(store, ['a'])], [true, [], []]);
      }
    });
  });

  it('refuses values that NO_BACKSLASH_ESCAPES would turn into SQL, and takes them by execute', async () => {
    const pool = mysql2.createPool(url);
    later(() => pool.end());
    const other = await openStore(later, pool);
    // On the one connection so far, which the store has already seen.
    await pool.query(`set sql_mode = 'NO_BACKSLASH_ESCAPES'`);
    session = await other.session();
    const text = `x'), (0x41) -- `;
    await assert.rejects(addNote((await session.begin({})).db, text), { code: 'UNSUPPORTED', message: /NO_BACKSLASH/ });
    await session.rollback();
    const { db } = await session.begin({});
    await addNote(db, 'plain');
    await db.execute('insert into notes (note) values (?)', [text]);
    await session.commit({});
    assert.deepEqual(await readNotes(url), ['plain', text]);
  });

  it('holds up no other writer when it deletes a missing record at REPEATABLE READ', async () => {
    await session.begin({ isolation: 'repeatable read' });
    await session.write({ records: [record('delete', 'a'), record('delete', 'c', { expect: null })] });
    await store.write({ records: [record('put', 'b')] });
    await session.commit({});
    assert.deepEqual(
      (await store.get('state', 's', ['a', 'b', 'c'])).map(({ key }) => key),
      ['b'],
    );
  });

  it('deletes and changes rows without waiting for those that an open transaction has added', async () => {
    const ids = ['a', 'c', 'e'];
    await session.begin({ claim: claimOf(...ids) });
    await session.commit({ ...messages(...ids), records: ids.map((id) => record('put', id)) });
    await session.begin({ claim: claimOf('b') });
    await session.write({ ...messages('b'), records: [record('put', 'b')] });
    const rows = await store.scan('outbox', { sender: 'shop', dueBy: 0, limit: 9 });
    await store.write({ records: ids.map((id) => record('touch', id, { expect: 'v' })) });
    await store.write({
      dequeue: { sender: 'shop', positions: rows.map(({ position }) => position) },
      records: ids.map((id) => record('delete', id)),
      forget: ids.map((id) => ({ namespace: 'billing', id })),
    });
    await session.commit({});
    assert.deepEqual([await payloads(store), await recorded(store, [...ids, 'b'])], [['b'], ['b']]);
  });

  it('does not delete a record that appears while it is expected to be missing', async () => {
    await session.begin({});
    await session.write({ records: [record('put', 'b')] });
    const late = store.write({ records: [record('delete', 'a', { expect: null }), record('touch', 'b')] });
    await running('update%records%', 1);
    await store.write({ records: [record('put', 'a')] });
    await Promise.all([session.commit({}), assert.rejects(late, { code: 'CONFLICT' })]);
    assert.equal((await store.get('state', 's', ['a'])).length, 1);
  });

  it('has the server free the locks of a write whose process has frozen', async () => {
    const frozen = new Connections(url, checkOptions({ timeoutMs: 2000 }));
    later(() => frozen.close());
    await new Promise((locked, failed) => {
      const freeze = (link) => link.rows(lockRow(1)).then(() => new Promise(() => locked(undefined)));
      frozen.transact(freeze).catch(failed);
    });
    await sql(url, lockRow(1));
    assert.deepEqual(await sql(url, 'select cents from accounts where id = 1'), [{ cents: 1 }]);
  });

  it('sends nothing from a join whose transaction a deadlock has undone', async () => {
    const app = await connect();
    await app.query('begin');
    await ambush(app);
    const joined = await store.join(app);
    const losing = app.query(lockRow(2)).catch(({ code }) => code);
    await assert.rejects(joined.write(messages('phantom')), { code: 'TRANSACTION_CLOSED' });
    assert.deepEqual([await losing, await payloads(store)], ['ER_LOCK_DEADLOCK', []]);
  });

  it("keeps users' data out of its statements, and prepares the same few for any number of rows", async () => {
    const pool = mysql2.createPool({ uri: url, namedPlaceholders: true });
    later(() => pool.end());
    const seen = { query: new Set(), execute: new Set() };
    pool.pool.on('connection', (connection) => {
      for (const [method, texts] of Object.entries(seen)) {
        const run = connection[method].bind(connection);
        connection[method] = (query, ...rest) => texts.add(query.sql ?? query) && run(query, ...rest);
      }
    });
    const watched = await openStore(later, pool);
    const [own, app] = [await watched.session(), await pool.getConnection()];
    const secret = 'card 4242 4242';
    const round = async (count) => {
      const list = Array.from({ length: count }, (_, n) => n);
      const sends = messages(...list.map(() => secret));
      const records = list.map((n) => record('put', `k${n}`, { value: secret }));
      const parts = list.map((position) => ({ heldId: `h${count}`, position, payload: secret }));
      await watched.write({ records, parts });
      await own.begin({});
      await own.commit(sends);
      await app.beginTransaction();
      await (await watched.join(app)).write({ ...sends, records });
      await app.commit();
      const [{ position }] = await watched.scan('outbox', { sender: 'shop', dueBy: 0, limit: count });
      await watched.write({ rewrite: [{ sender: 'shop', position, payload: secret, messages: count }] });
      return seen.execute.size;
    };
    await round(1);
    assert.equal(await round(2), await round(7));
    app.release();
    assert.deepEqual(await payloads(watched), Array(20).fill(secret));
    const texts = [...seen.query, ...seen.execute].join();
    for (const form of ['utf8', 'hex', 'base64']) assert.ok(!texts.includes(Buffer.from(secret).toString(form)), form);
  });

  it('leaves LAST_INSERT_ID() as the user set it', async () => {
    const app = await connect();
    await app.query('begin');
    const { db } = await session.begin({});
    for (const [handle, write] of [
      [db, (writes) => session.write(writes)],
      [app, async (writes) => (await store.join(app)).write(writes)],
    ]) {
      await handle.query('do last_insert_id(77)');
      await write(messages('a'));
      assert.deepEqual((await handle.query('select last_insert_id() as id'))[0], [{ id: 77 }]);
    }
  });

  it("leaves the snapshot to the handler's first read, at the level that was asked for", async () => {
    const cents = async (db) => (await db.query('select cents from accounts where id = 1'))[0][0].cents;
    const questions = { probes: ['p'], held: ['h'], spans: [{ stream: 's', from: 1, to: 1 }] };
    const levels = [undefined, undefined, 'read committed', 'read committed', undefined];
    let ending;
    for (const [n, isolation] of levels.entries()) {
      const [{ db }] = await Promise.all([
        session.begin({ claim: { ...claimOf(`t${n}`), ...questions }, isolation }),
        ending,
      ]);
      await sql(url, lockRow(1));
      assert.equal(await cents(db), 2 * n + 1);
      await sql(url, lockRow(1));
      assert.equal(await cents(db), 2 * n + (isolation ? 2 : 1));
      ending = session.commit({});
    }
    await ending;
  });

  it('streams rows in turn with other statements', async () => {
    const { db } = await session.begin({});
    const [, rows] = await Promise.all([
      addNote(db, 'a'),
      db.connection.query('select note from notes').stream().toArray(),
    ]);
    assert.deepEqual(rows, [{ note: 'a' }]);
    await session.commit({});
    await assert.rejects(db.connection.query('select 1').stream().toArray(), { code: 'TRANSACTION_CLOSED' });
  });

  it('frees the claim at once when a session is released in the middle of a statement', async () => {
    const rival = await connect();
    await rival.query('begin');
    await rival.query(lockRow(1));
    const { db } = await session.begin({ claim: claimOf('a') });
    const waiting = assert.rejects(db.query(lockRow(1)));
    session.release();
    await waiting;
    assert.deepEqual((await (await store.session()).begin({ claim: claimOf('a') })).existing, []);
  });

  it('gives one of those that wait for a claim its turn when the holder rolls back, and the rest busy', async () => {
    await session.begin({ claim: claimOf('a') });
    const rivals = [1, 2, 3].map(async () => (await store.session()).begin({ claim: claimOf('a') }));
    await running('insert into%ledger%', 3);
    await session.rollback();
    assert.equal((await Promise.all(rivals)).filter((begun) => begun !== 'busy').length, 1);
  });

  it('answers writers that deadlock over a new row with CONFLICT', async () => {
    const records = [record('put', 'k', { expect: null })];
    await session.begin({});
    await session.write({ records });
    const rivals = [1, 2, 3].map(() =>
      store.write({ records }).then(
        () => 'won',
        ({ code }) => code,
      ),
    );
    await running('insert into%records%', 3);
    await session.rollback();
    assert.deepEqual((await Promise.all(rivals)).sort(), ['CONFLICT', 'CONFLICT', 'won']);
  });
});
