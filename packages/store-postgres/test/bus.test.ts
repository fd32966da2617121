import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sharedServer, until } from '@txwire/testing';
import { cleanups, openStore, startPgBouncer } from './support.ts';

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

  for (const [statements, reason, notes] of [
    [['commit'], 'failed', []],
    [['select 1; rollback'], 'failed', []],
    [['select 1; commit'], 'torn', ['work']],
    [['select 1; commit', 'select 1'], 'torn', ['work']],
  ]) {
    it(`holds a message as ${reason} when its handler runs ${JSON.stringify(statements)}`, async () => {
      const { bus, addNote, readNotes } = await openBus();
      const handle = async (_, tx) => {
        await addNote(tx.db, 'work');
        for (const statement of statements) await tx.db.query(statement);
      };
      await bus.subscribe('billing', handle, { maxAttempts: 1 });
      await bus.send('billing', 'x');
      await until(async () => (await bus.held.list({ reason })).length === 1);
      assert.deepEqual(await readNotes(), notes);
    });
  }
});
