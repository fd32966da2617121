import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sharedServer, until } from '@txwire/testing';
import { appPool, claimOf, cleanups, openStore, sql } from './support.ts';

const CLEAN = { existing: [], found: [], taken: [], versions: [] };
const reserved = (id) => ({ claim: claimOf(id), lazy: true, reserved: CLEAN });

describe('PostgreSQL store: shared round trips', () => {
  const later = cleanups();

  /** A store with these ids reserved, whose session has already prepared its statements, as it has under load. */
  async function warm(ids = ['a', 'b', 'c']) {
    const { url } = await sharedServer('postgres');
    const counts = { roundTrips: 0 };
    const source = appPool(later, { connectionString: url, max: 20 });
    source.on('connect', (client) => client.connection.on('readyForQuery', () => counts.roundTrips++));
    const opened = await openStore(later, url, { source });
    const session = await opened.store.session();
    later(() => session.release());
    const reserver = await opened.store.reserver('billing', 60_000);
    later(() => reserver.close());
    await reserver.exchange([], claimOf('warm', ...ids));
    await session.begin(reserved('warm'));
    await session.commit({});
    await session.begin({});
    await session.commit({});
    return { ...opened, url, session, counts };
  }

  it("sends a commit, a reserved claim and the handler's first query as one", async () => {
    const { session, addNote, readNotes, counts, store } = await warm();
    counts.roundTrips = 0;
    let committed;
    for (const id of ['a', 'b', 'c']) {
      const { db } = await session.begin(reserved(id));
      assert.equal((await addNote(db, id)).rowCount, 1);
      committed = session.commit({});
    }
    await committed;
    assert.equal(counts.roundTrips, 4);
    assert.deepEqual(
      [await readNotes(), (await store.recorded('billing', ['a', 'b', 'c'])).length],
      [['a', 'b', 'c'], 3],
    );
  });

  it('runs the query once, in its own transaction, when the commit before it fails', async () => {
    const { session, addNote, readNotes } = await warm();
    const first = await session.begin(reserved('a'));
    await addNote(first.db, 'twice');
    await addNote(first.db, 'twice');
    const refused = assert.rejects(session.commit({}), { code: 'COMMIT_REJECTED' });
    const { db } = await session.begin(reserved('b'));
    await Promise.all([addNote(db, 'b'), refused]);
    assert.deepEqual(await readNotes(), []);
    await session.commit({});
    assert.deepEqual(await readNotes(), ['b']);
  });

  const forms = {
    'with values': (db, notes) => db.query(`insert into ${notes} (note) values ($1)`, ['x']),
    'with no values': (db, notes) => db.query(`insert into ${notes} (note) values ('x')`),
    'with a callback': (db, notes) =>
      new Promise((resolve, reject) =>
        db.query(`insert into ${notes} (note) values ($1)`, ['x'], (error) => (error ? reject(error) : resolve())),
      ),
  };
  for (const [form, query] of Object.entries(forms)) {
    it(`never runs a query ${form} if the reserved claim proves wrong`, async () => {
      const { session, notes, readNotes } = await warm();
      const { db } = await session.begin(reserved('warm'));
      await assert.rejects(query(db, notes), { code: 'STORE_UNAVAILABLE' });
      await assert.rejects(session.commit({}), { code: 'STORE_UNAVAILABLE' });
      assert.deepEqual(await readNotes(), []);
    });

    it(`commits a query ${form} that was not awaited, and rolls one back`, async () => {
      const { session, notes, readNotes } = await warm();
      for (const end of [() => session.rollback(), () => session.commit({})]) {
        const { db } = await session.begin({});
        await Promise.all([query(db, notes), end()]);
      }
      assert.deepEqual(await readNotes(), ['x']);
    });
  }

  it("gives the query its own rows and its own errors, the server's and pg's", async () => {
    const { session } = await warm();
    const first = async (...args) => {
      const { db } = await session.begin(reserved('a'));
      return db.query(...args).finally(() => session.rollback());
    };
    assert.deepEqual((await first({ name: 'n', text: 'select $1::int as n', values: [7] })).rows, [{ n: 7 }]);
    await assert.rejects(first('select 1 / $1', [0]), { code: '22012' });
    await assert.rejects(first('select $1', [{ toPostgres: () => assert.fail('no text') }]), /no text/);
    await assert.rejects(first({ name: 'n', text: 'select $1::text', values: [7] }), /must be unique/);
    assert.deepEqual((await first({ name: 'n', text: 'select $1::int as n', values: [8] })).rows, [{ n: 8 }]);
  });

  it('keeps reserved ids from other workers until they are given up', async () => {
    const { store, session, url, schema } = await warm([]);
    const { store: other } = await openStore(later, url, { schema });
    const [mine, theirs] = [await store.reserver('billing', 60_000), await other.reserver('billing', 60_000)];
    later(() => Promise.all([mine.close(), theirs.close()]));
    await session.begin({ claim: claimOf('open') });
    assert.deepEqual((await mine.exchange([], claimOf('a', 'b', 'open', 'warm'))).existing.toSorted(), [
      'open',
      'warm',
    ]);
    await session.rollback();
    assert.equal(await session.begin({ claim: claimOf('a') }), 'busy');
    await mine.exchange(['a'], claimOf());
    assert.deepEqual((await theirs.exchange([], claimOf('a', 'b'))).existing, ['b']);
    await Promise.all([mine.close(), theirs.close()]);
    assert.deepEqual((await session.begin({ claim: claimOf('b') })).existing, []);
  });

  it('lets a reserved claim stand when its number is taken meanwhile, unless the reservation has gone', async () => {
    const { store, session } = await warm([]);
    const numbered = (id, number) => ({
      ...claimOf(),
      entries: [{ ...claimOf(id).entries[0], stream: 's', number }],
      spans: [{ stream: 's', from: number, to: number }],
    });
    const reserver = await store.reserver('billing', 60_000);
    later(() => reserver.close());
    await reserver.exchange([], claimOf('a', 'b'));
    await store.write({ ranges: [{ scope: 'billing', kind: 'taken', stream: 's', from: 1, to: 2 }] });
    await session.begin({ claim: numbered('a', 1), reserved: CLEAN });
    await session.commit({});
    await reserver.close();
    await session.begin({ claim: numbered('b', 2), reserved: CLEAN });
    await assert.rejects(session.commit({}), { code: 'STORE_UNAVAILABLE' });
    assert.deepEqual(await store.recorded('billing', ['a', 'b']), ['a']);
  });

  it('rolls back, and goes on, when an ORM fails to wrap a transaction that has already left', async () => {
    const { url } = await sharedServer('postgres');
    let broken = true;
    const orm = { openForTxwire: () => async (client) => (broken ? Promise.reject(new Error('no')) : client) };
    const { store, addNote, readNotes } = await openStore(later, url, { orm });
    const session = await store.session();
    later(() => session.release());
    await assert.rejects(session.begin({}), { message: 'no' });
    broken = false;
    await addNote((await session.begin({})).db, 'next');
    await session.commit({});
    assert.deepEqual(await readNotes(), ['next']);
  });

  it('finds the duplicates in a long claim, and inserts the rest', async () => {
    const { session, store } = await warm([]);
    const ids = Array.from({ length: 100 }, (_, index) => `id${index}`);
    assert.deepEqual((await session.begin({ claim: claimOf(...ids, 'warm') })).existing, ['warm']);
    await session.commit({});
    assert.equal((await store.recorded('billing', ids)).length, 100);
  });

  it("runs no successor whose claim left with its predecessor's refused commit", async () => {
    const { url, schema, addNote, readNotes } = await warm([]);
    const bus = await txwire({ name: 'shop', store: postgres(url, { schema }), broker: memoryBroker() });
    later(() => bus.close());
    const bodies = ['k1', 'k2', 'k3', 'k4'];
    await Promise.all(bodies.map((body) => bus.on('held', () => {}).send('billing', body, { key: 'k' })));
    await until(async () => (await bus.stats()).destinations.billing.paths.default?.confirmed === 4);
    const calls = [];
    const handler = async ({ body, attempt }, { db }) => {
      calls.push(body);
      await addNote(db, body);
      if (body === 'k2' && attempt === 1) await addNote(db, body);
    };
    await bus.subscribe('billing', handler, { backoffMs: 1 });
    await until(async () => (await readNotes()).length === 4);
    assert.deepEqual([calls, await readNotes()], [['k1', 'k2', 'k2', 'k3', 'k4'], bodies]);
  });

  it('calls each handler once for a backlog that two replicas both get, with failures among it', async () => {
    const { url, schema, addNote } = await warm([]);
    const brokers = { one: memoryBroker(), two: memoryBroker() };
    const open = async (name, options) => {
      const bus = await txwire({ name, store: postgres(url, { schema }), brokers, ...options });
      later(() => bus.close());
      return bus.on('held', () => {});
    };
    const shop = await open('shop');
    const sent = Array.from({ length: 1500 }, (_, index) => index);
    await Promise.all(sent.map((n) => shop.send('billing', n)));
    await shop.close();
    const calls = [];
    const handler = async ({ body, attempt }, { db }) => {
      calls.push(body);
      await addNote(db, body);
      // The deferred constraint fails this commit, and with it the round trip that the next claim is in.
      if (body % 100 === 50 && attempt === 1) await addNote(db, body);
    };
    const replicas = await Promise.all(
      Object.keys(brokers).map((path) => open('billing', { destinations: { billing: { receiveVia: [path] } } })),
    );
    await Promise.all(replicas.map((bus) => bus.subscribe('billing', handler)));
    await until(async () => (await sql(url, `select count(*)::int as n from "${schema}".notes`))[0].n === sent.length, {
      timeoutMs: 50_000,
    });
    const innocent = (n) => n % 100 !== 50;
    assert.deepEqual(
      calls.filter(innocent).sort((a, b) => a - b),
      sent.filter(innocent),
    );
  });
});
