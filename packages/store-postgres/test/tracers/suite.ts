// tracers.test.ts runs this in a process that has a tracer loaded.
import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { storeConformance, until } from '@txwire/testing';
import { cleanups, fixture, openStore, sql } from '../support.ts';

const url = process.env.TRACED_DATABASE_URL;

storeConformance({ describe, it, name: 'PostgreSQL', largeList: 11_000, create: () => fixture(url) });

describe('a bus', () => {
  const later = cleanups();

  it('keeps nothing of a transaction that threw, and handles a backlog once', async () => {
    const { schema } = await openStore(later, url);
    const table = `"${schema}".effects`;
    await sql(url, `create table ${table} (n int)`);
    const bus = await txwire({ name: 'shop', store: postgres(url, { schema }), broker: memoryBroker() });
    later(() => bus.close());
    const sent = Array.from({ length: 200 }, (_, n) => n);
    for (const n of [-1, ...sent]) {
      const sending = bus.transaction(async (tx) => {
        tx.send('billing', { n, text: 'a secret body' });
        if (n >= 0) return;
        await tx.db.query(`insert into ${table} values ($1)`, [n]);
        throw new Error('undone');
      });
      await (n < 0 ? assert.rejects(sending, /undone/) : sending);
    }
    const handler = async ({ body, attempt }, tx) => {
      await tx.db.query(`insert into ${table} values ($1)`, [body.n]);
      if (body.n % 20 === 0 && attempt === 1) throw new Error('once more');
    };
    await bus.on('held', () => {}).subscribe('billing', handler, { backoffMs: 1 });
    await until(async () => (await bus.stats()).destinations.billing.handled === sent.length);
    assert.deepEqual(
      (await sql(url, `select n from ${table} order by n`)).map(({ n }) => n),
      sent,
    );
  });
});
