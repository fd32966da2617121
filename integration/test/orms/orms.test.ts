import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { drizzle, knex, kysely, postgres, prisma, typeorm } from '@txwire/store-postgres';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { claimOf, cleanups, messages, openStore, sql } from '../../../packages/store-postgres/test/support.ts';
import { CREATE_NOTES, ORMS } from './orm-fixtures.ts';

describe('PostgreSQL store with ORMs', () => {
  const later = cleanups();
  let url = '';
  const committed = async () =>
    (await sql(url, 'select note_text from orm_notes order by 1')).map((row) => row.note_text);

  before(async () => {
    ({ url } = await sharedServer('postgres'));
    await sql(url, CREATE_NOTES);
  });
  beforeEach(() => sql(url, 'delete from orm_notes'));

  it('refuses what is not the ORM that was named', () => {
    for (const wrap of [kysely, drizzle, knex, typeorm, prisma]) {
      assert.throws(() => wrap({}), { code: 'INVALID_OPTION' });
      assert.throws(() => wrap(), { code: 'INVALID_OPTION' });
    }
  });

  for (const [name, setUp] of Object.entries(ORMS)) {
    describe(name, () => {
      let app: Awaited<ReturnType<typeof setUp>>;
      before(async () => {
        app = await setUp(url);
      });
      after(() => app?.close());

      it("joins the ORM's transaction, and commits or rolls back with it", async () => {
        const { store, payloads } = await openStore(later, url);
        const work = (text) => async (tx) => {
          await app.add(tx, text);
          const joined = await store.join(tx);
          assert.equal(joined.db, tx);
          await joined.write(messages(text, `'"\\ ? $1 😀`));
          assert.deepEqual(await payloads(), []);
          if (text === 'undone') throw new Error('no');
        };
        await assert.rejects(app.transaction(work('undone')), { message: 'no' });
        await app.transaction(work('kept'));
        assert.deepEqual(await payloads(), ['kept', `'"\\ ? $1 😀`]);
        assert.deepEqual(await committed(), ['kept']);
      });

      it('refuses a handle outside a transaction, and writes nothing once the transaction has ended', async () => {
        const { store, payloads } = await openStore(later, url);
        await assert.rejects(store.join(app.db), { code: 'NOT_IN_TRANSACTION' });
        const { tx, joined } = await app.transaction(async (tx) => ({ tx, joined: await store.join(tx) }));
        await assert.rejects(store.join(tx), { code: 'NOT_IN_TRANSACTION' });
        await assert.rejects(joined.write(messages('late')), { code: 'TRANSACTION_CLOSED' });
        assert.deepEqual(await payloads(), []);
      });

      it('reports a failed expectation in a joined write as CONFLICT', async () => {
        const { store } = await openStore(later, url);
        const records = [{ op: 'delete', table: 'state', namespace: 's', key: 'k', expect: 'v1' }];
        const writing = app.transaction(async (tx) => (await store.join(tx)).write({ records }));
        await assert.rejects(writing, { code: 'CONFLICT' });
      });

      it("gives each session the ORM's transaction, which ends with the claim", async () => {
        const { store } = await openStore(later, url, { orm: app.orm });
        const ids = ['a', 'b', 'c', 'd'];
        const sessions = await Promise.all(ids.map(() => store.session()));
        const begun = await Promise.all(ids.map((id, index) => sessions[index].begin({ claim: claimOf(id) })));
        for (const [index, { db }] of begun.entries()) {
          await app.add(db, ids[index]);
          assert.deepEqual(
            (await app.read(db)).map((row) => row.noteText),
            [ids[index]],
          );
        }
        assert.deepEqual(await committed(), []);
        await Promise.all(sessions.map((session, index) => (index % 2 ? session.rollback() : session.commit({}))));
        assert.deepEqual(await committed(), ['a', 'c']);
        assert.deepEqual((await store.get('ledger', 'billing', ids)).map(({ id }) => id).sort(), ['a', 'c']);

        await sessions[0].begin({});
        await assert.rejects(async () => app.add(begun[0].db, 'late'));
        await sessions[0].commit({});
        assert.deepEqual(await committed(), ['a', 'c']);
      });

      it('handles a joined message exactly once through a bus, after a failed attempt', async () => {
        const store = postgres(url, { schema: uniqueName('s'), orm: app.orm });
        const bus = await txwire({ name: 'shop', store, broker: memoryBroker() });
        later(() => bus.close());
        bus.on('error', () => {});
        bus.on('held', () => {});
        const handle = async ({ body, attempt }, tx) => {
          await app.add(tx.db, `${body} on attempt ${attempt}`);
          if (attempt === 1) throw new Error('not yet');
        };
        await bus.subscribe('billing', handle, { backoffMs: 1 });
        await app.transaction((tx) => bus.join(tx, (joined) => joined.send('billing', 'joined')));
        await bus.transaction(async (tx) => {
          await app.add(tx.db, 'order');
          tx.send('billing', 'sent');
        });
        await until(async () => (await committed()).length >= 3);
        assert.deepEqual(await committed(), ['joined on attempt 2', 'order', 'sent on attempt 2']);
      });

      // Kysely has no nested transactions.
      if (name === 'Kysely') return;
      it('runs a nested transaction as a savepoint', async () => {
        const { store } = await openStore(later, url, { orm: app.orm });
        const session = await store.session();
        const { db } = await session.begin({ claim: claimOf('a'), lazy: true });
        await app.nested(db, async (tx) => app.add(tx, 'kept'));
        const failing = app.nested(db, async (tx) => {
          await app.add(tx, 'undone');
          throw new Error('no');
        });
        await assert.rejects(async () => failing, { message: 'no' });
        assert.deepEqual(await committed(), []);
        await session.commit({});
        assert.deepEqual(await committed(), ['kept']);
      });

      // Drizzle's nested transactions take no level.
      if (name === 'Drizzle') return;
      it('runs a nested transaction only at the isolation level that it asks for, or a stronger one', async () => {
        const open = async (isolation?) => {
          const bus = await txwire({
            name: 'shop',
            store: postgres(url, { schema: uniqueName('s'), orm: app.orm, isolation }),
          });
          later(() => bus.close());
          return bus;
        };
        const add = (db, level) => app.nested(db, async (inner) => app.add(inner, level), app.levels[level]);
        const refusal = { code: 'INVALID_OPTION', message: /isolation: 'serializable'/ };
        const weak = await open();
        await weak.transaction(async ({ db }) => {
          await assert.rejects(async () => add(db, 'strong'), refusal);
          await assert.rejects(async () => app.nested(db, async (inner) => add(inner, 'strong')), refusal);
          await add(db, 'weak');
        });
        assert.deepEqual(await committed(), ['weak']);
        const strong = await open('serializable');
        await strong.transaction(async ({ db }) => add(db, 'weak'));
        assert.deepEqual(await committed(), ['weak', 'weak']);
      });
    });
  }
});
