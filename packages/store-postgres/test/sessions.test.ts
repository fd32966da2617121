import assert from 'node:assert/strict';
import { Socket } from 'node:net';
import { sharedServer, until } from '@txwire/testing';
import {
  appPool,
  claimOf,
  cleanups,
  insertHeld,
  messages,
  openStore,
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
    await store.write({ ...messages('a'), ranges: [{ scope: 's', stream: 't', kind: 'taken', from: 1, to: 2 }] });
    assert.equal(writes, 1);
    await session.begin({ claim: claimOf('a'), lazy: true, idleMs: 60_000 });
    assert.equal(writes, 2);
    await Promise.all([session.commit(messages('b')), session.begin({ claim: claimOf('b'), lazy: true })]);
    assert.equal(writes, 3);
  });

  it("leaves none of its own settings in the user's transaction, or after it", async () => {
    const { session } = await openSession({ source: urlWith(url, { lock_timeout: '7s' }) });
    const changed = `select name, setting from pg_settings where source = 'session' and name not like 'transaction_%'`;
    for (const claim of [claimOf('a'), { ...claimOf('b', 'c'), probes: ['a'], held: ['a'] }, undefined]) {
      const { db } = await session.begin({ claim, lazy: true, idleMs: 60_000 });
      await session.write(messages('x'));
      await session.heldList({}, { limit: 1 });
      assert.deepEqual((await db.query(changed)).rows, [
        { name: 'idle_in_transaction_session_timeout', setting: '60000' },
        { name: 'synchronous_commit', setting: 'off' },
      ]);
      await session.commit({});
    }
    assert.deepEqual((await (await session.begin({})).db.query(changed)).rows, []);
  });

  it('claims under READ COMMITTED, and leaves the isolation of other transactions to the app', async () => {
    const { session } = await openSession({ source: urlWith(url, { default_transaction_isolation: 'serializable' }) });
    const isolation = async (options, first = '') => {
      const { db } = await session.begin(options);
      await db.query(first);
      const { rows } = await db.query('show transaction_isolation');
      await session.commit(messages('x'));
      return rows[0].transaction_isolation;
    };
    assert.equal(await isolation({ claim: claimOf('a') }), 'read committed');
    assert.equal(await isolation({}), 'serializable');
    assert.equal(
      await isolation({ idleMs: 60_000 }, 'set transaction isolation level repeatable read'),
      'repeatable read',
    );
  });

  it('answers a single claim as it answers the same claim among others', async () => {
    const { store, session, schema } = await openSession();
    await store.write({ ranges: [{ scope: 'billing', stream: 's', kind: 'taken', from: 4, to: 6 }] });
    await sql(url, insertHeld(schema, 'old'));
    await session.begin({ claim: claimOf('old', 'before') });
    await session.commit({});
    const ask = async (claim) => {
      const { db: _, ...result } = await session.begin({ claim });
      await session.rollback();
      return result;
    };
    for (const id of ['old', 'new']) {
      for (const number of [3, 4, 6, 7]) {
        for (const probes of [[], ['before'], ['never']]) {
          const entry = { id, stream: 's', number, keepUntil: 1 };
          const claim = { scope: 'billing', probes, spans: [{ stream: 's', from: number, to: number }], held: [id] };
          const alone = await ask({ ...claim, entries: [entry] });
          assert.deepEqual(alone, await ask({ ...claim, entries: [entry, { id: 'other', keepUntil: 1 }] }));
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
      assert.deepEqual([await readNotes(), await payloads(), await store.recorded('billing', ['a'])], [[], [], []]);
    });
  }

  it('reports a COMMIT that got past the guard as torn, awaited or not', async () => {
    const { session, payloads } = await openSession();
    for (const end of [() => session.commit(messages('x')), () => session.rollback()]) {
      const { db } = await session.begin({ claim: claimOf('a'), lazy: true });
      void db.query('select 1; commit; begin');
      await assert.rejects(end(), { code: 'COMMIT_TORN' });
    }
    assert.deepEqual(await payloads(), []);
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
    assert.deepEqual([await payloads(), await store.recorded('billing', ['a'])], [['x'], []]);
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
