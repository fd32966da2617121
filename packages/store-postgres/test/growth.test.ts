import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { claimOf, cleanups, FAR, messages, openStore, outboxRows, sql } from './support.ts';

const ROWS = 12_000;
const namespace = 'billing';
const series = `from generate_series(1, ${ROWS}) i`;

function fill(schema) {
  return `
    set search_path = "${schema}";
    insert into outbox (sender, destination, due_at, created_at, messages, payload)
      select 'shop', 'billing', 0, 1, 1, 'p' ${series};
    insert into ledger (id, scope, keep_until) select 't' || i, '${namespace}', ${FAR} ${series};
    insert into ranges select '${namespace}', 's', 'taken', 10 * i, 10 * i + 2 ${series};
    insert into state select '${namespace}', 't' || i, 'v', ${FAR}, 0, 'value' ${series};
    insert into parts select md5(i::text), 0, 'p' ${series};
    insert into held (id, scope, transaction, destination, sender, reason, created_at, due_at, leased, blocked_by,
      stream, number, version, keys, detail)
      select md5(i::text), '${namespace}', 't' || i, 'billing', 'shop', 'waiting', 1, ${FAR}, false, 't' || i - 1,
        's', i, 'v', json_build_array('k' || i % 3000), '' ${series};`;
}

/** Everything that core does for each message or on each tick. */
async function work(store, n) {
  const [id, next] = [`t${n}`, `t${n + 1}`];
  const spans = [{ stream: 's', from: n, to: n }];
  const session = await store.session();
  const entries = [{ id: `new${n}`, stream: 's', number: n, keepUntil: FAR }];
  for (const claim of [
    { ...claimOf(), entries, spans, probes: [id], held: [entries[0].id] },
    { ...claimOf('x', 'y'), probes: [id], spans, held: [id] },
  ]) {
    await session.begin({ claim });
    await session.commit(messages('x'));
  }
  session.release();
  const [{ position }] = await outboxRows(store, 2);
  await store.write({
    expectRecorded: { namespace, ids: ['x', 'y'] },
    records: [id, next].map((key) => ({ op: 'touch', table: 'state', namespace, key, version: 'v', dueAt: 1 })),
    dequeue: { sender: 'shop', positions: [position] },
    forget: [{ namespace, id }],
    ranges: [{ namespace, kind: 'taken', ...spans[0] }],
    held: [
      { op: 'touch', namespace, transaction: next, version: 'v', dueAt: 1 },
      { op: 'delete', namespace, transaction: id },
    ],
  });
  const names = { id: `own${n}`, transaction: `own${n}`, destination: 'billing', sender: 'shop', reason: 'waiting' };
  const row = {
    ...names,
    namespace,
    createdAt: 1,
    version: 'v',
    leased: false,
    keys: [],
    parts: 1,
    bytes: 1,
    detail: '',
  };
  await store.write({
    held: [{ op: 'put', row, expect: null }],
    parts: [{ heldId: row.id, position: 1, payload: 'p' }],
  });
  await store.scan('parts', { heldIds: [row.id, id], limit: 5 });
  await store.scan('parts', { heldIds: [row.id], after: 0, limit: 5, maxBytes: 1000 });
  await store.write({ held: [{ op: 'put', row, expect: 'v', dropParts: true }] });
  await store.write({ held: [{ op: 'delete', namespace, transaction: row.transaction, expect: 'v' }] });
  await store.scan('held', { namespace, dueBy: 1, limit: 5 });
  await store.scan('held', { namespace, blockedBy: [id, next], limit: 5 });
  await store.scan('held', { namespace, stream: 's', number: n, limit: 5 });
  await store.get('held', namespace, [id, next]);
  const due = ['state', 'held', 'ledger'].map((table) => ({ table, namespace }));
  await store.poll({ now: 0, due: [...due, { table: 'outbox', namespace: 'shop' }], watch: [{ namespace, key: id }] });
  await store.get('state', namespace, [id, next]);
  await store.scan('state', { namespace, dueBy: 1, limit: 5 });
  await store.scan('state', { namespace, after: id, limit: 5 });
  await store.get('ledger', namespace, [id, next]);
  await store.scan('ledger', { dueBy: 1, limit: 5 });
  await store.ranges(namespace, spans, 1000);
}

describe('PostgreSQL store: growing tables', () => {
  const later = cleanups();
  let url = '';
  before(async () => {
    ({ url } = await sharedServer('postgres'));
  });

  for (const statistics of ['none', 'of nearly empty tables']) {
    it(`reads few rows of large tables with plans made for empty ones (statistics: ${statistics})`, async () => {
      const name = uniqueName('app');
      const { store, schema } = await openStore(later, url, { source: `${url}?application_name=${name}` });
      await work(store, 1);
      if (statistics !== 'none') {
        const tables = ['outbox', 'ledger', 'ranges', 'state', 'parts', 'held'];
        await sql(url, `vacuum analyze ${tables.map((table) => `"${schema}".${table}`)}`);
      }
      for (let n = 2; n < 9; n++) await work(store, n);
      await sql(url, fill(schema));
      await work(store, ROWS / 2 + 5);
      await store.close();

      // A backend reports its counts as it exits.
      await until(async () => !(await sql(url, 'select from pg_stat_activity where application_name = $1', [name]))[0]);
      const counts = await sql(
        url,
        `select relname as name, seq_tup_read::int as read from pg_stat_user_tables where schemaname = $1
        union all select indexrelname, idx_tup_read::int from pg_stat_user_indexes where schemaname = $1`,
        [schema],
      );
      assert.ok(counts.some(({ read }) => read > 0));
      assert.deepEqual(
        counts.filter(({ read }) => read > ROWS / 10),
        [],
      );
    });
  }

  it('pages through rare matches among many held rows, in both directions', async () => {
    const { store, schema } = await openStore(later, url);
    await sql(url, fill(schema));
    const expected = await sql(url, `select id from "${schema}".held where number % 3000 = 7 order by id`);
    assert.equal(expected.length, 4);
    for (const reverse of [false, true]) {
      const first = await store.scan('held', { key: 'k7', limit: 3, reverse });
      const rest = await store.scan('held', { key: 'k7', limit: 3, reverse, after: first.at(-1).id });
      const found = [...first, ...rest].map(({ id }) => ({ id }));
      assert.deepEqual(found, reverse ? expected.toReversed() : expected);
    }
  });

  it('vacuums the outbox after many deletes', async () => {
    const { store, schema } = await openStore(later, url);
    await store.write({ enqueue: Array(50_000).fill(messages('x').enqueue[0]) });
    const positions = (await outboxRows(store, 50_000)).map(({ position }) => position);
    await store.write({ dequeue: { sender: 'shop', positions } });
    const vacuumed = `select from pg_stat_user_tables where schemaname = $1 and relname = 'outbox' and vacuum_count > 0`;
    await until(async () => (await sql(url, vacuumed, [schema])).length === 1);
  });
});
