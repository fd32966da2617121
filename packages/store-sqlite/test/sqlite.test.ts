import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { OpenStore, Session } from '@txwire/core/adapter';
import Sqlite, { type Database } from 'better-sqlite3';
import {
  begin,
  claimOf,
  held,
  holding,
  message,
  NAMESPACE,
  payloads,
  put,
} from '../../testing/src/conformance/store-kit.ts';
import { type SqliteOptions, sqlite } from '../src/index.ts';
import { Sql } from '../src/sql.ts';
import { temporaryFile } from './support.ts';

const CLOSED = { code: 'TRANSACTION_CLOSED' };

describe('sqlite', () => {
  let file: ReturnType<typeof temporaryFile>;
  let app: Database;
  let store: OpenStore<Database>;
  let session: Session<Database>;
  const opened: OpenStore<Database>[] = [];

  async function open(options?: SqliteOptions, path = file.path): Promise<OpenStore<Database>> {
    const next = await sqlite(path, options).open({ onError: assert.fail });
    opened.push(next);
    return next;
  }
  const transaction = async (lazy = false) => (await begin(session, { claim: claimOf(['a']), lazy })).db as Database;
  const notes = () => app.prepare('select value from notes').pluck().all();

  beforeEach(async () => {
    file = temporaryFile();
    app = new Sqlite(file.path).exec('create table notes (value unique)');
    store = await open();
    session = await store.session();
  });

  afterEach(async () => {
    for (const each of opened.splice(0)) await each.close();
    app.close();
    file.remove();
  });

  it('names what is wrong with its arguments', async () => {
    assert.throws(() => sqlite(''), /path of a database file/);
    assert.throws(() => sqlite(app as never), /path of a database file/);
    assert.throws(() => sqlite('a.db', { lockTimeout: 1 } as never), /"lockTimeout" is not a known option/);
    assert.throws(() => sqlite('a.db', { lockTimeoutMs: -1 }), /"lockTimeoutMs" must be/);
    await assert.rejects(open({}, `${file.path}.d/missing.db`), { code: 'STORE_UNAVAILABLE', message: /missing\.db/ });
  });

  it('opens a newer schema whose migrations are all compatible', async () => {
    app.exec('alter table txwire_migrations add breaking integer; insert into txwire_migrations values (999, 0)');
    await (await open()).write({});
  });

  it('groups by their exact error the held rows that the first release wrote, or goes on writing', async () => {
    await store.write(holding(['a', 'b', 'c'].map((name) => held(name, { reason: 'failed', error: 'No' }))));
    app.exec(`drop trigger txwire_held_inserted; drop trigger txwire_held_changed; drop index txwire_held_cause;
      drop index txwire_held_reason; alter table txwire_held drop cause`);
    const reopened = await open();
    app.exec(`update txwire_held set reason = 'torn' where id = 'id-c'`);
    const causes = await reopened.count('causes', { reasons: ['failed', 'torn'], offset: 0, limit: 9 });
    assert.deepEqual([causes.map(({ rows }) => rows), new Set(causes.map(({ cause }) => cause)).size], [[2, 1], 2]);
    assert.equal((await reopened.scan('held', { reasons: ['failed'], cause: causes[0].cause, limit: 9 })).length, 2);
  });

  it('refuses a newer schema', async () => {
    app.exec('insert into txwire_migrations values (999)');
    await assert.rejects(open(), { code: 'SCHEMA_MISMATCH' });
  });

  it('syncs every commit but a lazy one, and gives even an empty write something to sync', async () => {
    for (const [lazy, level] of [
      [false, 2],
      [true, 1],
      [false, 2],
    ] as const) {
      const db = await transaction(lazy);
      assert.deepEqual(
        [db.pragma('synchronous', { simple: true }), db.pragma('journal_mode', { simple: true })],
        [level, 'wal'],
      );
      await session.commit({});
    }
    const before = statSync(`${file.path}-wal`).size;
    await store.write({});
    assert.ok(statSync(`${file.path}-wal`).size > before);
  });

  it('shares a new file among processes that start together', async () => {
    const path = `${file.path}.shared`;
    const worker = fileURLToPath(new URL('worker.ts', import.meta.url));
    const args = ['--conditions=txwire-source', '--import=tsx', worker, path, '1500'];
    await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, args)));
    const shared = new Sqlite(path);
    assert.deepEqual(shared.prepare('select count(*), count(distinct value) from notes').raw().get(), [1500, 1500]);
    shared.close();
  });

  it('waits for a lock without blocking the event loop, up to lockTimeoutMs', async () => {
    const hasty = await open({ lockTimeoutMs: 10 });
    app.exec('begin immediate');
    const patient = store.write({ enqueue: [message('a')] });
    await assert.rejects(hasty.write({}), { code: 'STORE_UNAVAILABLE', message: /lockTimeoutMs/ });
    app.exec('commit');
    await patient;
    assert.deepEqual(await payloads(store), ['a']);
  });

  it('lets another store write while a session runs transactions back to back', async () => {
    const other = await open({ lockTimeoutMs: 10_000 });
    await transaction(true);
    let waiting = true;
    const written = other.write({ enqueue: [message('a')] }).finally(() => {
      waiting = false;
    });
    while (waiting) await Promise.all([session.commit({}), transaction(true)]);
    await written;
    assert.deepEqual(await payloads(store), ['a']);
  });

  it('keeps statements, iterators and transaction functions inside their own transaction', async () => {
    const db = await transaction();
    assert.ok(db instanceof Sqlite);
    const insert = db.prepare('insert into notes values (?)');
    const both = db.transaction(() => [1, 2].map((value) => insert.run(value)));
    both.immediate();
    assert.throws(
      db.transaction(() => [3, 1].map((value) => insert.run(value))),
      /UNIQUE/,
    );
    const rows = db.prepare('select value from notes').pluck().iterate();
    assert.equal(rows.next().value, 1);
    await session.commit({});
    const next = await transaction();
    const uses = [() => insert.run(9), () => insert.database.exec('select 1'), () => db.pragma('user_version'), both];
    for (const use of [...uses, () => rows.next()]) assert.throws(use, CLOSED);
    assert.deepEqual(next.prepare('select value from notes').get(), { value: 1 });
    assert.throws(() => next.close(), { code: 'UNSUPPORTED' });
    assert.deepEqual(notes(), [1, 2]);
  });

  it("refuses a handler's own COMMIT", async () => {
    const db = await transaction();
    assert.throws(() => db.exec('insert into notes values (1); commit'), /FOREIGN KEY/);
    await session.rollback();
    assert.deepEqual([notes(), await store.get('ledger', NAMESPACE, ['a'])], [[], []]);
  });

  it('commits nothing after a statement has rolled the transaction back', async () => {
    const db = await transaction();
    assert.throws(() => db.exec('insert or rollback into notes values (1), (1)'), /UNIQUE/);
    assert.throws(() => db.exec('insert into notes values (2)'), CLOSED);
    await assert.rejects(session.commit({ enqueue: [message('a')] }), { code: 'COMMIT_REJECTED' });
    (await transaction()).exec('rollback; begin; insert into notes values (3)');
    await assert.rejects(session.commit({ enqueue: [message('a')] }), { code: 'COMMIT_REJECTED' });
    assert.deepEqual([notes(), await payloads(store)], [[], []]);
  });

  it('joins only a Database on its own file', async () => {
    const elsewhere = new Sqlite(`${file.path}.other`).exec('begin');
    await assert.rejects(store.join(elsewhere), { code: 'INVALID_OPTION', message: /store's file/ });
    elsewhere.close();
    await assert.rejects(store.join({}), { code: 'INVALID_OPTION' });
    const joined = await store.join(app.exec('begin'));
    app.exec('commit');
    await assert.rejects(joined.write({ enqueue: [message('a')] }), { code: 'NOT_IN_TRANSACTION' });
  });

  it("waits for a session's lock when it joins a deferred transaction, and writes all or nothing", async () => {
    await transaction();
    const joined = await store.join(app.defaultSafeIntegers().exec('begin'));
    const written = joined.write({ enqueue: [message('a')] });
    await session.commit({});
    await written;
    await assert.rejects(joined.write({ records: [put('a'), put('b', { expect: 'v0' })] }), { code: 'CONFLICT' });
    app.exec('commit');
    assert.deepEqual([await payloads(store), await store.get('state', NAMESPACE, ['a'])], [['a'], []]);
    assert.equal(app.pragma('busy_timeout', { simple: true }), 5000n);
  });

  it('finds every row on the message path through an index, in order', async () => {
    const ran = new Map<string, unknown[]>();
    const methods = ['run', 'get', 'all', 'iterate'] as const;
    const originals = Object.fromEntries(methods.map((name) => [name, Sql.prototype[name]]));
    for (const name of methods) {
      Reflect.set(Sql.prototype, name, function (this: Sql, text: string, ...values: unknown[]) {
        ran.set(text, values);
        return Reflect.apply(originals[name] as Sql['run'], this, [text, ...values]);
      });
    }
    try {
      await exerciseMessagePath(store, session);
    } finally {
      Object.assign(Sql.prototype, originals);
    }
    const queries = [...ran].filter(([text]) => /where/.test(text) && !/txwire_latch/.test(text));
    assert.ok(queries.length > 25);
    for (const [text, values] of queries) {
      const plan = app.prepare<unknown[], { detail: string }>(`explain query plan ${text}`).all(...values);
      for (const { detail } of plan) {
        assert.doesNotMatch(detail, /SCAN (txwire|outbox)|TEMP B-TREE|\((shelf=\? AND )?scope=\?\)|kind=\?\)/, text);
      }
    }
  });
});

async function exerciseMessagePath(store: OpenStore, session: Session): Promise<void> {
  const spans = [{ stream: 's', from: 1, to: 1 }];
  const namespace = NAMESPACE;
  const key = { namespace, transaction: 't' };
  const waiter = held('t', { dueAt: 1 }, [{ position: 0, payload: 'p' }]);
  await begin(session, { claim: claimOf(['a'], { probes: ['b'], spans, held: ['a'] }) });
  await session.commit({ enqueue: [message('a')], records: [put('a', { expect: null })] });
  await store.write(holding([waiter]));
  await store.write({ held: [{ op: 'put', row: waiter.row, expect: 'v1', dropParts: true }] });
  await store.write({ held: [{ ...key, op: 'touch', version: 'v1', dueAt: 1 }] });
  await store.write({
    expectRecorded: { namespace, ids: ['a'] },
    records: [{ op: 'touch', table: 'state', namespace, key: 'a', version: 'v2', dueAt: 1 }],
    dequeue: { sender: 'shop', positions: ['1'] },
    forget: [{ namespace, id: 'a' }],
    ranges: [{ namespace, kind: 'taken', stream: 's', from: 1, to: 1 }],
    held: [{ ...key, op: 'delete' }],
  });
  await store.get('state', namespace, ['a']);
  await store.scan('outbox', { sender: 'shop', dueBy: 1, limit: 9, maxBytes: 9 });
  await store.scan('state', { namespace, limit: 9 });
  await store.scan('state', { namespace, dueBy: 1, limit: 9 });
  await store.scan('ledger', { dueBy: 1, limit: 9 });
  await store.scan('held', { namespace, dueBy: 1, limit: 9 });
  await store.scan('held', { namespace, blockedBy: ['t'], limit: 9 });
  await store.scan('parts', { heldIds: ['a'], limit: 9, values: false });
  await store.scan('parts', { heldIds: ['a'], after: 0, limit: 9, maxBytes: 9 });
  const due = (['outbox', 'ledger', 'held', 'sent'] as const).map((table) => ({ table, namespace }));
  await store.poll({ now: 1, due, watch: [] });
}
