import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sharedServer, until } from '@txwire/testing';
import { cleanups, openStore, sql, startPgBouncer } from './support.ts';

describe('PostgreSQL store: under a bus', () => {
  const later = cleanups();

  async function openBus(pooled = false) {
    const { url } = await sharedServer('postgres');
    const bouncer = pooled ? await startPgBouncer(url) : undefined;
    later(() => bouncer?.stop());
    const opened = await openStore(later, url);
    const store = postgres(bouncer?.url ?? url, { schema: opened.schema });
    const bus = await txwire({ name: 'shop', store, broker: memoryBroker() });
    later(() => bus.close());
    bus.on('error', () => {});
    bus.on('held', () => {});
    return { ...opened, bus };
  }

  it('handles keyed messages once and in order behind PgBouncer', async () => {
    const { bus, addNote, readNotes } = await openBus(true);
    await bus.subscribe('billing', ({ body }, tx) => addNote(tx.db, body));
    const sent = Array.from({ length: 100 }, (_, index) => `note ${index}`);
    for (const body of sent) await bus.transaction((tx) => tx.send('billing', body, { key: 'k' }));
    await until(async () => (await readNotes()).length >= sent.length);
    assert.deepEqual(await readNotes(), sent);
  });

  for (const statement of ['commit', 'select 1; rollback', 'select 1; commit', 'BEGIN; select 1; COMMIT;']) {
    it(`holds a message as failed, with nothing committed, when its handler runs ${statement}`, async () => {
      const { bus, addNote, readNotes } = await openBus();
      const handle = async (_, tx) => {
        await addNote(tx.db, 'work');
        await tx.db.query(statement);
      };
      await bus.subscribe('billing', handle, { maxAttempts: 1 });
      await bus.send('billing', 'x');
      await until(async () => (await bus.held.list({ reason: 'failed' })).length === 1);
      assert.deepEqual(await readNotes(), []);
    });
  }

  async function openOn() {
    const { url } = await sharedServer('postgres');
    return { url, ...(await openStore(later, url)) };
  }

  it("runs no successor whose claim left with its predecessor's refused commit", async () => {
    const { url, schema, addNote, readNotes } = await openOn();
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
    const { url, schema, addNote } = await openOn();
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
