// Times the store alone, on a private server. docs/postgres.md has the command and the results.
import assert from 'node:assert/strict';
import { postgres } from '@txwire/store-postgres';
import { startServer } from '@txwire/testing';
import { context, FAR, messages, sql } from './support.ts';

const ROWS = 1_000_000;
const [scope, stream] = ['billing', 'shop/billing/epoch'];
const { url, stop } = await startServer('postgres');
const store = await postgres(url).open(context);
let claimed = 0;

async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function report(name, work, items?) {
  const times = [await milliseconds(work), await milliseconds(work), await milliseconds(work)];
  const median = times.sort((a, b) => a - b)[1];
  console.log(`${name}: ${items ? `${Math.round((items / median) * 1000)}/s` : `${median.toFixed(1)} ms`}`);
}

async function claim(transactions, size, handle?) {
  const session = await store.session();
  let committed = Promise.resolve();
  for (let count = 0; count < transactions; count++) {
    const from = claimed + 1;
    const entries = Array.from({ length: size }, () => {
      claimed++;
      return { id: String(claimed).padStart(20, '0'), stream, number: claimed, keepUntil: FAR };
    });
    const spans = [{ stream, from, to: claimed }];
    const begun = session.begin({ claim: { scope, entries, probes: [], spans, held: [] }, idleMs: 60_000, lazy: true });
    const [{ db, existing }] = await Promise.all([begun, committed]);
    assert.equal(existing.length, 0);
    await handle?.(db);
    committed = session.commit({});
  }
  await committed;
  session.release();
}

async function drain(rows) {
  for (let left = rows; left > 0; left -= 4000) {
    const batch = await store.outbox('shop', 0, 4000, 2 * 2 ** 20);
    assert.equal(batch.length, 4000);
    const value = JSON.stringify(batch.map(({ payload }) => payload));
    await store.write({
      records: [{ op: 'put', shelf: 'sent', scope, key: batch[0].position, value, version: 'v', dueAt: FAR }],
      dequeue: { sender: 'shop', positions: batch.map(({ position }) => position) },
    });
  }
}

const inEightSessions = (handle?) => () => Promise.all(Array.from({ length: 8 }, () => claim(2000, 1, handle)));
await sql(url, 'create table effects (n integer)');
await report('single claims', inEightSessions(), 16_000);
const insertOne = (db) => db.query('insert into effects values ($1)', [1]);
await report('single claims, each with one insert', inEightSessions(insertOne), 16_000);
await report('claims of 2,000 entries', () => claim(50, 2000), 100_000);

await store.write({ enqueue: Array(ROWS).fill(messages('x'.repeat(300)).enqueue[0]) });
await report('outbox drain, first 300,000 rows', () => drain(100_000), 100_000);
await drain(400_000);
await report('outbox drain, last 300,000 rows', () => drain(100_000), 100_000);

await sql(
  url,
  `insert into txwire.held (id, scope, transaction, destination, sender, reason, created_at, leased, blocked_by, stream,
    number, version, keys, detail)
  select md5(i::text), $1, 't' || i, 'billing', 'shop', 'waiting', i, false, 't' || i - 1, $2, i, 'v',
    json_build_array('k' || i % 1000), repeat('x', 100) from generate_series(1, ${ROWS}) i`,
  [scope, stream],
);
await report('held rows: tally', () => store.heldTally());
await report('held rows: a page by key', () => store.heldList({ key: 'k7' }, { limit: 100 }));
await report('held rows: a search that finds nothing', () => store.heldList({ search: 'none' }, { limit: 100 }));
await report('held rows: lease', () => store.lease({ scope, now: 1, until: 2, version: 'w', limit: 10, depth: 3 }));

await store.close();
await stop();
