import assert from 'node:assert/strict';
import { Socket } from 'node:net';
import { sharedServer, until } from '@txwire/testing';
import pg from 'pg';
import {
  appPool,
  claimOf,
  cleanups,
  insertHeld,
  messages,
  openStore,
  recorded,
  sql,
  startPgBouncer,
  urlWith,
} from './support.ts';

describe('PostgreSQL store: sessions', () => {
  const later = cleanups();
  let url = '';
  before(async () => {
    ({ url } = await sharedServer('postgres'));
  });

  async function openSession(options?) {
    const opened = await openStore(later, url, options);
    return { ...opened, session: await opened.store.session() };
  }

  it('sends a commit, the next begin and its claim in one socket write, and so too a write', async () => {
    let writes = 0;
    class CountingSocket extends Socket {
      _write(...args) {
        writes++;
        super._write(...args);
      }
      _writev(...args) {
        writes++;
        super._writev(...args);
      }
    }
    const source = appPool(later, { connectionString: url, stream: () => new CountingSocket() });
    const { store, session } = await openSession({ source });
    writes = 0;
    await store.write({ ...messages('a'), ranges: [{ namespace: 's', stream: 't', kind: 'taken', from: 1, to: 2 }] });
    assert.equal(writes, 1);
    await session.begin({ claim: claimOf('a'), lazy: true, idleMs: 60_000 });
    assert.equal(writes, 2);
    await Promise.all([session.commit({}), session.begin({ claim: claimOf('b'), lazy: true })]);
    assert.equal(writes, 3);
    // So does a claim with a second entry, whichever comes first in order.
    for (const claim of [claimOf('c', 'a'), claimOf('a', 'd')]) {
      writes = 0;
      const next = { claim: { ...claim, probes: ['b'] }, lazy: true };
      const [, { existing, found }] = await Promise.all([session.commit({}), session.begin(next)]);
      assert.deepEqual([existing, found, writes], [['a'], ['b'], 1]);
    }
  });

  it('looks for the probe of a claim only once it has both entries', async () => {
    const { session, schema } = await openSession();
    // This stands for another transaction, which commits the probe while the claim waits for its entry.
    await sql(
      url,
      `create function "${schema}".mark() returns trigger language plpgsql as $$ begin
        insert into "${schema}".ledger (id, scope, keep_until) values ('mark', new.scope, new.keep_until); return null; end $$;
      create trigger mark after insert on "${schema}".ledger for each row when (new.id = 'b') execute function "${schema}".mark()`,
    );
    for (const claim of [claimOf('a', 'b'), claimOf('b', 'a')]) {
      assert.deepEqual((await session.begin({ claim: { ...claim, probes: ['mark'] } })).found, ['mark']);
      await session.rollback();
    }
  });

  it('gives no outdated answers under REPEATABLE READ, where it asks before it begins', async () => {
    let meanwhile: (() => Promise<unknown>) | undefined;
    const delay = async (chunks) => chunks.some((chunk) => chunk.includes('level repeatable read')) && meanwhile?.();
    class SlowSocket extends Socket {
      _write(chunk, ...rest) {
        void delay([chunk]).then(() => super._write(chunk, ...rest));
      }
      _writev(list, done) {
        void delay(list.map(({ chunk }) => chunk)).then(() => super._writev(list, done));
      }
    }
    const source = appPool(later, { connectionString: url, stream: () => new SlowSocket() });
    const { session, schema } = await openSession({ source, isolation: 'repeatable read' });
    await sql(url, insertHeld(schema, 'a'));
    const claim = { ...claimOf('a', 'b'), probes: ['mark'], held: ['a'] };
    meanwhile = () => sql(url, `delete from "${schema}".held`);
    assert.deepEqual((await session.begin({ claim })).versions, []);
    await session.rollback();
    meanwhile = () =>
      sql(
        url,
        `insert into "${schema}".ledger (id, scope, keep_until) select unnest('{b, mark}'::text[]), 'billing', 1`,
      );
    assert.equal(await session.begin({ claim }), 'busy');
  });

  it("leaves only its documented settings in the user's transaction", async () => {
    const { session } = await openSession({ source: urlWith(url, { lock_timeout: '7s' }) });
    const changed = `select name, setting from pg_settings where source = 'session' and name not like 'transaction_%'`;
    for (const claim of [claimOf('a'), { ...claimOf('b', 'c'), probes: ['a'], held: ['a'] }, undefined]) {
      const { db } = await session.begin({ claim, lazy: true, idleMs: 60_000 });
      await session.write(messages('x'));
      await session.scan('held', { limit: 1 });
      assert.deepEqual((await db.query(changed)).rows, [
        { name: 'client_connection_check_interval', setting: '250' },
        { name: 'idle_in_transaction_session_timeout', setting: '60000' },
        { name: 'synchronous_commit', setting: 'off' },
      ]);
      await session.commit({});
    }
    assert.deepEqual((await (await session.begin({})).db.query(changed)).rows, [
      { name: 'client_connection_check_interval', setting: '250' },
    ]);
  });

  it('gives each transaction the level that it asks for, or else the default', async () => {
    const { session } = await openSession({ source: urlWith(url, { default_transaction_isolation: 'serializable' }) });
    const isolation = async (options, first = '') => {
      const { db } = await session.begin(options);
      await db.query(first);
      const { rows } = await db.query('show transaction_isolation');
      await session.commit(messages('x'));
      return rows[0].transaction_isolation;
    };
    assert.equal(await isolation({ claim: claimOf('a') }), 'serializable');
    assert.equal(await isolation({ claim: claimOf('b'), isolation: 'read committed' }), 'read committed');
    assert.equal(await isolation({}), 'serializable');
    assert.equal(
      await isolation({ idleMs: 60_000 }, 'set transaction isolation level repeatable read'),
      'repeatable read',
    );
  });

  it('answers a single claim as it answers the same claim among others, or at another level', async () => {
    const { store, session, schema } = await openSession();
    await store.write({ ranges: [{ namespace: 'billing', stream: 's', kind: 'taken', from: 4, to: 6 }] });
    await sql(url, insertHeld(schema, 'old'));
    await session.begin({ claim: claimOf('old', 'before') });
    await session.commit({});
    const ask = async (claim, isolation?) => {
      const { existing, found, taken, versions } = await session.begin({ claim, isolation });
      await session.rollback();
      return { existing, found, taken, versions };
    };
    for (const id of ['old', 'new']) {
      for (const number of [3, 4, 6, 7]) {
        for (const probes of [[], ['before'], ['never']]) {
          const entry = { id, stream: 's', number, keepUntil: 1 };
          const claim = {
            namespace: 'billing',
            probes,
            spans: [{ stream: 's', from: number, to: number }],
            held: [id],
          };
          const alone = await ask({ ...claim, entries: [entry] });
          assert.deepEqual(alone, await ask({ ...claim, entries: [entry, { id: 'other', keepUntil: 1 }] }));
          assert.deepEqual(alone, await ask({ ...claim, entries: [entry] }, 'serializable'));
          assert.equal(alone.versions.length, Number(id === 'old'));
        }
      }
    }
  });

  it('rejects a commit that a deferred constraint refuses, and still begins the next transaction', async () => {
    const { session, addNote, readNotes, payloads } = await openSession();
    const { db } = await session.begin({ claim: claimOf('a'), lazy: true });
    await addNote(db, 'twice');
    await addNote(db, 'twice');
    const [commit, next] = [session.commit(messages('x')), session.begin({ claim: claimOf('a') })];
    await assert.rejects(commit, (error) => error.code === 'COMMIT_REJECTED' && error.cause.code === '23505');
    assert.deepEqual((await next).existing, []);
    await addNote((await next).db, 'once');
    await session.commit({});
    assert.deepEqual([await readNotes(), await payloads()], [['once'], []]);
  });

  for (const lazy of [true, false]) {
    const endings = ['COMMIT', ' end;', 'rollback', 'select 1; rollback', '/**/ rollback and chain', '; abort; begin'];
    it(`commits nothing after the user ends a ${lazy ? 'lazy' : 'durable'} transaction`, async () => {
      const { store, session, addNote, readNotes, payloads } = await openSession();
      for (const ending of endings) {
        const { db } = await session.begin({ claim: claimOf('a'), lazy });
        await addNote(db, 'before');
        await db.query(ending).catch((error) => assert.equal(error.code, 'UNSUPPORTED'));
        await addNote(db, 'after').catch((error) => assert.equal(error.code, 'TRANSACTION_CLOSED'));
        await assert.rejects(session.commit(messages('x')), { code: 'COMMIT_REJECTED' }, ending);
      }
      assert.deepEqual([await readNotes(), await payloads(), await recorded(store, ['a'])], [[], [], []]);
    });
  }

  it('refuses a COMMIT however it is written, and nothing that only looks like one', async () => {
    const { session, notes } = await openSession();
    const refused = [
      'select 1; commit; begin',
      '-- why\nCOMMIT',
      '/* a /* nested */ comment */ end',
      "select ';', $x$ ' $x$, E'\\''; commit",
      'select 1 as a$b$; abort',
      "prepare transaction 'x'",
      'rollback and chain',
    ];
    const allowed = [
      "select 'a; commit'",
      'select 1 as "; commit"',
      "select E'\\'; commit'",
      'select $a$ $$; commit $a$',
      'select 1 /* /* */ ; commit */',
      'select 1 -- ; commit',
      'select case when true then 1\nend',
      'do $$ begin perform 1; end $$',
      `create function ${notes}_one() returns int begin atomic select 1; end`,
      'savepoint a; rollback transaction to a',
    ];
    for (const text of [...refused, ...allowed]) {
      const { db } = await session.begin({});
      const outcome = await db.query(text).catch((error) => error);
      assert.equal(outcome.code, refused.includes(text) ? 'UNSUPPORTED' : undefined, text);
      await session.rollback();
    }
  });

  it('tells a refused commit from a busy claim that shared its round trip', async () => {
    const { store, session, addNote, readNotes } = await openSession();
    await (await store.session()).begin({ claim: claimOf('open') });
    await addNote((await session.begin({ claim: claimOf('a'), lazy: true })).db, 'kept');
    const [, next] = await Promise.all([session.commit({}), session.begin({ claim: claimOf('open') })]);
    assert.deepEqual([next, await readNotes()], ['busy', ['kept']]);

    const { db } = await session.begin({ claim: claimOf('b'), lazy: true });
    await addNote(db, 'kept');
    const [commit, after] = [session.commit({}), session.begin({ claim: claimOf('b') })];
    await assert.rejects(commit, (error) => error.code === 'COMMIT_REJECTED' && error.cause.code === '23505');
    assert.deepEqual((await after).existing, []);
  });

  it('reports a commit as done when a setting that it left makes the next claim fail', async () => {
    const { session, addNote, readNotes } = await openSession();
    const { db } = await session.begin({ claim: claimOf('a'), lazy: true });
    await addNote(db, 'kept');
    await db.query('set default_transaction_read_only = on');
    await Promise.all([session.commit({}), assert.rejects(session.begin({ claim: claimOf('b') }))]);
    assert.deepEqual([await readNotes(), (await session.begin({ claim: claimOf('b') })).existing], [['kept'], []]);
  });

  it('does not report a commit as done when a timeout comes while it is parsed with the next claim', async () => {
    const { store, session } = await openSession();
    const { db } = await session.begin({ claim: claimOf('a'), lazy: true });
    await db.query('set local statement_timeout = 2');
    const slowToParse = claimOf('b'.repeat(2e7));
    const [commit, next] = [session.commit({}), session.begin({ claim: slowToParse, lazy: true })];
    const refused = assert.rejects(next);
    await assert.rejects(commit, { code: 'COMMIT_UNKNOWN' }).finally(() => session.release());
    await refused;
    assert.deepEqual(await recorded(store, ['a']), []);
  });

  it('rejects a commit that the server turns into a rollback, and still begins the next transaction', async () => {
    const { session } = await openSession();
    const { db } = await session.begin({ claim: claimOf('a'), lazy: true });
    await assert.rejects(pg.Client.prototype.query.call(db, 'select 1 / 0'));
    const [commit, next] = [session.commit({}), session.begin({ claim: claimOf('a') })];
    await assert.rejects(commit, { code: 'COMMIT_REJECTED' });
    assert.deepEqual((await next).existing, []);
  });

  it('rejects a commit after a mark has failed, even if the next claim is busy', async () => {
    const { store, session, schema } = await openSession();
    await (await store.session()).begin({ claim: claimOf('open') });
    const { db, savepoints } = await session.begin({ claim: claimOf('a'), lazy: true });
    await db.query(`create function "${schema}".current_setting(text, boolean) returns text return (1 / 0)::text;
      set local search_path = "${schema}", pg_catalog`);
    await assert.rejects(savepoints.mark(1));
    const [commit, next] = [session.commit({}), session.begin({ claim: claimOf('open') })];
    await assert.rejects(commit, { code: 'COMMIT_REJECTED' });
    assert.deepEqual([await next, await recorded(store, ['a'])], ['busy', []]);
  });

  it('gives the losers of a race for held rows a CONFLICT, and keeps their connections', async () => {
    const source = appPool(later, { connectionString: url, max: 8 });
    let closed = 0;
    source.on('remove', () => closed++);
    const { store, session, schema } = await openSession({ source });
    await sql(url, insertHeld(schema, 'a'));
    const [first] = await store.scan('held', { limit: 1 });
    const puts = (version, expect) =>
      ['b', 'c', 'd'].map((id) => ({ op: 'put', row: { ...first, id, transaction: id, version }, expect }));
    await store.write({ held: puts('old', null) });
    const rivals = [1, 2, 3, 4, 5, 6].map((n) => (n % 2 ? puts(`v${n}`, 'old') : puts(`v${n}`, 'old').reverse()));
    const outcomes = await Promise.allSettled(rivals.map((held) => store.write({ held })));
    assert.deepEqual(
      outcomes.flatMap(({ reason }) => reason?.code ?? []),
      Array(5).fill('CONFLICT'),
    );
    await session.begin({});
    await assert.rejects(session.commit({ held: puts('late', 'old') }), { code: 'CONFLICT' });
    await session.begin({});
    assert.equal(closed, 0);
  });

  it('keeps the text of an id as text in a claim', async () => {
    const { store, session } = await openSession({ source: urlWith(url, { standard_conforming_strings: 'off' }) });
    const ids = ["a'); commit; --", "\\'", '@.ledger $1', 'é\\'];
    for (const id of ids) {
      await session.begin({ claim: claimOf(id) });
      await session.commit({});
    }
    assert.deepEqual(await recorded(store, ids), ids);
  });

  it('finds the duplicates in a long claim, and inserts the rest', async () => {
    const { session, store } = await openSession();
    const ids = Array.from({ length: 100 }, (_, index) => `id${index}`);
    await session.begin({ claim: claimOf('old') });
    await session.commit({});
    assert.deepEqual((await session.begin({ claim: claimOf(...ids, 'old') })).existing, ['old']);
    await session.commit({});
    assert.equal((await recorded(store, ids)).length, 100);
  });

  it('rolls back, and goes on, when an ORM fails to wrap a transaction', async () => {
    let broken = true;
    const orm = { openForTxwire: () => async (client) => (broken ? Promise.reject(new Error('no')) : client) };
    const { session, addNote, readNotes } = await openSession({ orm });
    await assert.rejects(session.begin({}), { message: 'no' });
    broken = false;
    await addNote((await session.begin({})).db, 'next');
    await session.commit({});
    assert.deepEqual(await readNotes(), ['next']);
  });

  it('rejects a commit when a query that was not awaited fails', async () => {
    const { session } = await openSession();
    const { db } = await session.begin({ claim: claimOf('a'), lazy: true });
    const failing = assert.rejects(db.query('select 1 / 0'), { code: '22012' });
    await assert.rejects(session.commit({}), { code: 'COMMIT_REJECTED' });
    await failing;
  });

  it('allows savepoints', async () => {
    const { session, addNote, readNotes } = await openSession();
    const { db } = await session.begin({ lazy: true });
    await db.query('savepoint a');
    await addNote(db, 'undone');
    await db.query('ROLLBACK TO SAVEPOINT a');
    await db.query('rollback work to a');
    await addNote(db, 'kept');
    await session.commit({});
    assert.deepEqual(await readNotes(), ['kept']);
  });

  it('refuses every form of a late query, and release', async () => {
    const { session } = await openSession();
    const { db } = await session.begin({});
    assert.throws(() => db.release(), { code: 'UNSUPPORTED' });
    const committing = session.commit({});
    await assert.rejects(db.query({ text: 'select 1' }), { code: 'TRANSACTION_CLOSED' });
    assert.equal((await new Promise((resolve) => db.query('select 1', resolve))).code, 'TRANSACTION_CLOSED');
    assert.throws(() => db.query({ submit() {} }), { code: 'TRANSACTION_CLOSED' });
    await committing;
  });

  it('completes a commit that was asked for before release', async () => {
    const { store, session, payloads } = await openSession();
    await session.begin({});
    const [commit, next] = [session.commit(messages('x')), session.begin({ claim: claimOf('a') })];
    session.release();
    await assert.rejects(next, { code: 'TRANSACTION_CLOSED' });
    await commit;
    assert.deepEqual([await payloads(), await recorded(store, ['a'])], [['x'], []]);
  });

  for (const pooled of [false, true]) {
    it(`stops a long statement at release, ${pooled ? 'behind PgBouncer' : 'directly'}`, async () => {
      const bouncer = pooled ? await startPgBouncer(url) : undefined;
      later(() => bouncer?.stop());
      const { store, session, schema } = await openSession({ source: bouncer?.url ?? url });
      const { db } = await session.begin({ claim: claimOf('a') });
      const text = `select pg_sleep(600) as "${schema}"`;
      const sleeping = assert.rejects(db.query(text));
      await until(async () => (await sql(url, 'select from pg_stat_activity where query = $1', [text])).length);
      const rollingBack = assert.rejects(session.rollback());
      session.release();
      await Promise.all([sleeping, rollingBack]);
      const other = await store.session();
      await until(async () => (await other.begin({ claim: claimOf('a') })) !== 'busy');
    });
  }

  it("does not time the user's statements", async () => {
    const { session, payloads } = await openSession({ timeoutMs: 1500 });
    const { db } = await session.begin({});
    await Promise.all([db.query('select pg_sleep(1.8)'), session.write(messages('x'))]);
    await session.commit({});
    assert.deepEqual(await payloads(), ['x']);
  });
});
