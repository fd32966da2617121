import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { mysql } from '@txwire/store-mysql';
import { until } from '@txwire/testing';
import mysql2 from 'mysql2/promise';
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

  it("tells statements from the user's text", () => {
    for (const text of [
      `select 'a\\'; commit'`,
      'select 1 # ; commit',
      'select `;commit`;',
      '(select 1)',
      "set @transaction_id = 'autocommit'",
      'create temporary table t (n int)',
    ])
      assert.deepEqual(effectsOf(text, true), {}, text);
    for (const text of ['select 1; commit', 'select 1--1; commit', '/*!99999 select */ commit', 'set `autocommit` = 1'])
      assert.ok(effectsOf(text, true).refused, text);
    assert.ok(effectsOf(`select 'a\\'; commit`, false).refused);
  });

  it('reports a procedure that ends the transaction as torn, and keeps the claim', async () => {
    await sql(url, `create procedure plain() insert into notes (note) values ('plain')`);
    await sql(url, 'create procedure commits() begin call plain(); start transaction; call plain(); end');
    await sql(url, 'create procedure restarts() begin rollback; call plain(); commit; end');
    for (const name of ['commits', 'restarts']) {
      const { db } = await session.begin({ claim: claimOf(name) });
      await assert.rejects(db.query(`call ${name}()`), { code: 'COMMIT_REJECTED' });
      await assert.rejects(name === 'commits' ? session.commit({}) : session.rollback(), { code: 'COMMIT_TORN' });
    }
    await (await session.begin({ claim: claimOf('plain') })).db.query('call plain()');
    await session.commit({});
    assert.equal((await recorded(store, ['commits', 'restarts', 'plain'])).length, 3);
    assert.equal((await readNotes(url)).length, 3);
    const [[{ on }]] = await (await session.begin({})).db.query('select @@autocommit as `on`');
    assert.equal(on, 1);
  });

  it('takes a deadlock that a procedure passes on for a lost race', async () => {
    await sql(url, `create procedure locks() ${lockRow(2)}`);
    const { db, lostRace } = await session.begin({ claim: claimOf('a') });
    await ambush(db);
    await assert.rejects(db.query('call locks()'), { code: 'ER_LOCK_DEADLOCK' });
    await session.rollback();
    assert.deepEqual([lostRace(), await recorded(store, ['a'])], [true, []]);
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
    await until(
      async () =>
        (
          await sql(
            url,
            `select 1 from information_schema.processlist where db = database() and info like 'insert into%ledger%'`,
          )
        ).length === 3,
    );
    await session.rollback();
    assert.equal((await Promise.all(rivals)).filter((begun) => begun !== 'busy').length, 1);
  });

  it('answers writers that deadlock over a new row with CONFLICT', async () => {
    const records = [
      { op: 'put', table: 'state', namespace: 's', key: 'k', value: '', version: 'v', dueAt: null, expect: null },
    ];
    await session.begin({});
    await session.write({ records });
    const rivals = [1, 2, 3].map(() =>
      store.write({ records }).then(
        () => 'won',
        ({ code }) => code,
      ),
    );
    await until(
      async () =>
        (
          await sql(
            url,
            `select 1 from information_schema.processlist where db = database() and info like 'insert into%records%'`,
          )
        ).length === 3,
    );
    await session.rollback();
    assert.deepEqual((await Promise.all(rivals)).sort(), ['CONFLICT', 'CONFLICT', 'won']);
  });
});
