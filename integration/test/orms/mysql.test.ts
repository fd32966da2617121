import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { knex, mysql } from '@txwire/store-mysql';
import { postgres } from '@txwire/store-postgres';
import { until } from '@txwire/testing';
import connectKnex from 'knex';
import {
  claimOf,
  cleanups,
  messages,
  newDatabase,
  openStore,
  payloads,
  sql,
} from '../../../packages/store-mysql/test/support.ts';
import { CREATE_NOTES, ORMS } from './mysql-fixtures.ts';
import { RAW } from './orm-fixtures.ts';

const AWKWARD = `'"\\ ? :a $1 😀`;

describe("MySQL store with an ORM's connection hook", () => {
  const later = cleanups();

  it("refuses settings that the store's connections lack", async () => {
    const url = await newDatabase();
    const afterCreate = (connection, done) =>
      connection.query('set session transaction isolation level serializable', done);
    const db = connectKnex({ client: 'mysql2', connection: url, pool: { afterCreate } });
    later(() => db.destroy());
    await assert.rejects(openStore(later, url, { orm: knex(db) }), { message: /in the isolation level, and/ });
  });
});

for (const [name, setUp] of Object.entries(ORMS)) {
  describe(`MySQL store with ${name}`, () => {
    const later = cleanups();
    let app, url;
    const committed = async () =>
      (await sql(url, 'select note_text from orm_notes order by id')).map((row) => row.note_text);
    before(async () => {
      url = await newDatabase();
      await sql(url, CREATE_NOTES);
      app = await setUp(url);
    });
    beforeEach(() => sql(url, 'delete from orm_notes'));
    after(() => app?.close());

    it("joins the ORM's transaction, and only while it is open", async () => {
      const store = await openStore(later, url, { prefix: 'joins' });
      const record = { op: 'put', table: 'state', namespace: 's', key: AWKWARD, value: '', version: 'v1', dueAt: null };
      const work = (text) => async (tx) => {
        await app.add(tx, text);
        const joined = await store.join(tx);
        await joined.write({ ...messages(text, AWKWARD), records: [record] });
        await joined.write({ records: [{ ...record, expect: 'v1', version: 'v2' }] });
        await assert.rejects(joined.write({ records: [{ ...record, expect: null }] }), { code: 'CONFLICT' });
        if (text === 'undone') throw new Error('no');
        return { tx, joined };
      };
      await assert.rejects(app.transaction(work('undone')), { message: 'no' });
      const { tx, joined } = await app.transaction(work('kept'));
      for (const handle of [app.db, tx]) await assert.rejects(store.join(handle), { code: 'NOT_IN_TRANSACTION' });
      await assert.rejects(joined.write(messages('late')), { code: 'TRANSACTION_CLOSED' });
      assert.deepEqual([await payloads(store), await committed()], [['kept', AWKWARD], ['kept']]);
    });

    it("gives each session the ORM's transaction, which ends with the claim", async () => {
      assert.throws(() => postgres('postgres://db/x', { orm: app.orm }), { code: 'INVALID_OPTION' });
      const store = await openStore(later, url, { orm: app.orm });
      const ids = [AWKWARD, 'b', 'c'];
      const sessions = await Promise.all(ids.map(() => store.session()));
      const begun = await Promise.all(ids.map((id, n) => sessions[n].begin({ claim: claimOf(id) })));
      for (const [n, { db }] of begun.entries()) {
        await app.add(db, ids[n]);
        assert.deepEqual(
          (await app.read(db)).map((row) => row.noteText),
          [ids[n]],
        );
      }
      if (app.levels) {
        await app.nested(begun[2].db, async (inner) => app.add(inner, 'weak'), app.levels.weak);
        await assert.rejects(async () => app.nested(begun[2].db, async () => {}, app.levels.strong), {
          code: 'INVALID_OPTION',
        });
      }
      assert.deepEqual(await committed(), []);
      await Promise.all(sessions.map((session, n) => (n === 1 ? session.rollback() : session.commit({}))));
      await assert.rejects(async () => app.add(begun[0].db, 'late'));
      assert.deepEqual(await committed(), [AWKWARD, 'c', ...(app.levels ? ['weak'] : [])]);
    });

    for (const way of ['transaction', 'join']) {
      it(`undoes a send with its savepoint in ${way}, and no other`, async () => {
        const bus = await txwire({
          name: 'shop',
          store: mysql(url, { prefix: way, orm: app.orm }),
          broker: memoryBroker(),
        });
        later(() => bus.close());
        const bodies = [];
        await bus.subscribe('out', ({ body }) => bodies.push(body));
        const work = async (tx) => {
          const send = (n) => void tx.send('out', n, { key: 'k' });
          const undone = async (n) => {
            if (app.nested)
              return app.nested(tx.db, async () => Promise.reject(send(n) ?? new Error('no'))).catch(() => {});
            await RAW[name](tx.db, 'savepoint n');
            send(n);
            await RAW[name](tx.db, 'rollback to n');
          };
          send(1);
          await undone(2);
          send(3);
          await undone(4);
          await (app.nested ? app.nested(tx.db, async () => send(5)) : send(5));
          await undone(6);
        };
        await (way === 'join' ? app.transaction((handle) => bus.join(handle, work)) : bus.transaction(work));
        await bus.send('out', 'last', { key: 'k' });
        await until(() => bodies.at(-1) === 'last');
        assert.deepEqual(bodies, [1, 3, 5, 'last']);
      });
    }

    if (name !== 'Prisma') return;
    it("reads each type of column through tx.db as Prisma's own driver does", async () => {
      await sql(
        url,
        `create table kinds (i int, u int unsigned, b bigint, d decimal(30, 9), f double, t text, y blob,
        at datetime(3), day date, clock time, j json, e enum('a'), flag boolean, bits bit(1))`,
      );
      await sql(
        url,
        `insert into kinds values (-1, 4294967295, 9007199254740993, 12345678901234567890.123456789, 0.1, 'é😀',
        x'ff00', '2020-01-02 03:04:05.678', '2020-01-02', '03:04:05', '{"a":1}', 'a', true, 1), (${Array(14).fill('null')})`,
      );
      const session = await (await openStore(later, url, { orm: app.orm })).session();
      const read = (db) => db.$queryRaw`select * from kinds limit ${2}`;
      assert.deepEqual(await read((await session.begin({})).db), await read(app.db));
    });
  });
}
