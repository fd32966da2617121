import 'reflect-metadata';
import assert from 'node:assert/strict';
import { NestFactory } from '@nestjs/core';
import { ClsPluginTransactional, Propagation, TransactionHost } from '@nestjs-cls/transactional';
import { TransactionalAdapterPrisma } from '@nestjs-cls/transactional-adapter-prisma';
import { TransactionalAdapterTypeOrm } from '@nestjs-cls/transactional-adapter-typeorm';
import { CurrentTransaction, Subscribe, TxwireBus, TxwireModule, withTxwire } from '@txwire/nestjs';
import { TxwireTester, TxwireTestingModule } from '@txwire/nestjs/testing';
import { postgres } from '@txwire/store-postgres';
import { memoryStore, testbed, uniqueName, until } from '@txwire/testing';
import { ClsModule } from 'nestjs-cls';
import pg from 'pg';
import { sql } from '../../../packages/store-postgres/test/support.ts';
import { CREATE_NOTES, ORMS } from './orm-fixtures.ts';

const ADAPTERS = {
  TypeORM: (manager) => [manager.connection, new TransactionalAdapterTypeOrm({ dataSourceToken: 'db' })],
  Prisma: (client) => [client, new TransactionalAdapterPrisma({ prismaInjectionToken: 'db', sqlFlavor: 'postgresql' })],
};

function boot(db, adapter, optionsFor) {
  const database = { module: class Database {}, providers: [{ provide: 'db', useFactory: () => db }], exports: ['db'] };
  const imports = [
    ClsModule.forRoot({ plugins: [new ClsPluginTransactional({ imports: [database], adapter })] }),
    // A provider that throws when it is touched outside a request.
    ClsModule.forFeatureAsync({ provide: 'user', strict: true, useFactory: () => ({}) }),
    TxwireModule.forRootAsync({ inject: [TransactionHost], useFactory: optionsFor }),
    TxwireTestingModule.register(),
  ];
  return NestFactory.createApplicationContext(
    { module: class App {}, imports },
    { logger: false, abortOnError: false },
  );
}

describe('NestJS with a pool that the app ends in onModuleDestroy', () => {
  it('commits the running handler, and closes without waiting for the store', async () => {
    await using bed = await testbed({ store: 'postgres', shared: true });
    const url = await bed.storeUrl('shop');
    await sql(url, CREATE_NOTES);
    const pool = new pg.Pool({ connectionString: url });
    let started = false;
    class Notes {
      async add(_message, tx) {
        started = true;
        await tx.db.query('select pg_sleep(0.1)');
        await tx.db.query("insert into orm_notes (note_text) values ('a')");
        tx.send('receipts', 'a');
      }
      onModuleDestroy() {
        return pool.end();
      }
    }
    Subscribe('notes')(Notes.prototype, 'add', { value: Notes.prototype.add });
    const imports = [TxwireModule.forRoot({ name: 'shop', store: postgres(pool), broker: bed.broker })];
    const root = { module: class App {}, imports, providers: [Notes] };
    const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
    await app.get(TxwireBus).send('notes', 1);
    await until(() => started);
    const closing = performance.now();
    await app.close();
    assert.ok(performance.now() - closing < 8000, 'It waited out the time limit.');
    assert.deepEqual(await sql(url, 'select note_text from orm_notes'), [{ note_text: 'a' }]);
  });
});

for (const [name, adapt] of Object.entries(ADAPTERS)) {
  describe(`NestJS with nestjs-cls and ${name}`, () => {
    let bed, url, orm, app, host, current, tester, receipts;

    before(async () => {
      bed = await testbed({ store: 'postgres', shared: true });
      url = await bed.storeUrl('shop');
      await sql(url, CREATE_NOTES);
      orm = await ORMS[name](url);
      const [db, adapter] = adapt(orm.db);
      const options = { name: 'shop', store: postgres(url, { orm: orm.orm }), broker: bed.broker };
      app = await boot(db, withTxwire(adapter), (transactionHost) => ({ ...options, transactionHost }));
      [host, current, tester] = [TransactionHost, CurrentTransaction, TxwireTester].map((token) => app.get(token));
      receipts = await tester.collect('receipts');
    });
    beforeEach(async () => {
      receipts.length = 0;
      await sql(url, 'delete from orm_notes');
    });
    after(async () => {
      await app?.close();
      await orm?.close();
      await bed?.close();
    });

    /** What a service deep in the call stack does. */
    async function note(text) {
      await orm.add(host.tx, text);
      await current.send('receipts', text, { key: 'all' });
    }
    const undone = (propagation, text) =>
      assert.rejects(
        host.withTransaction(propagation, async () => {
          await note(text);
          throw new Error('undo');
        }),
        /undo/,
      );

    async function expectOnly(...texts) {
      await until(() => receipts.length >= texts.length);
      await tester.settled();
      const rows = (await sql(url, 'select note_text from orm_notes order by id')).map((row) => row.note_text);
      assert.deepEqual({ rows, sent: receipts.map(({ body }) => body) }, { rows: texts, sent: texts });
    }

    async function inHandler(work) {
      const destination = uniqueName('work');
      await app.get(TxwireBus).subscribe(destination, work, { backoffMs: 1 });
      await tester.bus.send(destination, 1);
    }

    it("sends in the app's transaction, all as one, and only if it commits", async () => {
      await undone(Propagation.Required, 'undone');
      await host.withTransaction(async () => {
        await note('a');
        await host.withTransaction(() => note('b'));
      });
      await expectOnly('a', 'b');
      assert.equal(receipts[0].transaction.count, 2);
    });

    it("makes a handler's transaction the host's", async () => {
      await inHandler(async ({ attempt }) => {
        await host.withTransaction(Propagation.Mandatory, () => note(`attempt ${attempt}`));
        if (attempt === 1) throw new Error('again');
      });
      await expectOnly('attempt 2');
    });

    for (const [where, inside] of [
      ["the app's transaction", (work) => host.withTransaction(work)],
      ['a handler', inHandler],
    ]) {
      it(`takes back the sends of a nested transaction in ${where}`, async () => {
        await inside(async () => {
          await undone(Propagation.Nested, 'first');
          await note('a');
          await undone(Propagation.Nested, 'second');
          await host.withTransaction(Propagation.Nested, () => note('b'));
        });
        await expectOnly('a', 'b');
      });
    }

    it('follows the host into a new transaction, and out of any', async () => {
      const outer = current.run(async () => {
        await host.withTransaction(Propagation.RequiresNew, () => note('apart'));
        await assert.rejects(
          host.withoutTransaction(() => current.send('receipts', 'outside')),
          { code: 'NOT_IN_TRANSACTION' },
        );
        await note('undone');
        throw new Error('undo');
      });
      await assert.rejects(outer, /undo/);
      await expectOnly('apart');
    });

    it('joins a transaction that the ORM opened by itself', async () => {
      await orm.transaction((handle) => current.join(handle, () => note('a')));
      await expectOnly('a');
    });

    it('commits a send that was not awaited, and refuses one that comes after the end', async () => {
      let release, late;
      await host.withTransaction(async () => {
        await orm.add(host.tx, 'a');
        late = new Promise((resolve) => (release = resolve)).then(() => current.send('receipts', 'late'));
        void current.send('receipts', 'a');
      });
      release();
      await assert.rejects(late, { name: 'TxwireError' });
      await expectOnly('a');
    });

    for (const ending of ['finished', 'failed']) {
      it(`refuses work through the host that outlives a callback which ${ending}, unless it asks to stand apart`, async () => {
        let end, late;
        const once = app.get(TxwireBus).once(ending, {}, () => {
          late = new Promise((resolve) => (end = resolve)).then(async () => {
            const add = async () => orm.add(host.tx, 'late');
            for (const work of [
              add,
              () => host.withTransaction(add),
              () => host.withTransaction(Propagation.Nested, add),
            ])
              await assert.rejects(work, { code: 'TRANSACTION_CLOSED', message: /host\.tx/ });
            await host.withTransaction(Propagation.RequiresNew, () => note('apart'));
          });
          if (ending === 'failed') throw new Error('undo');
        });
        await (ending === 'failed' ? assert.rejects(once, /undo/) : once);
        end();
        await late;
        await expectOnly('apart');
      });
    }

    it('refuses a host that is left out, or whose adapter is not wrapped', async () => {
      const options = { name: 'other', store: memoryStore() };
      await assert.rejects(
        boot(...adapt(orm.db), () => options),
        /Pass the TransactionHost/,
      );
      await assert.rejects(
        boot(...adapt(orm.db), (transactionHost) => ({ ...options, transactionHost })),
        /withTxwire/,
      );
      await (await boot(...adapt(orm.db), () => ({ ...options, transactionHost: false }))).close();
    });
  });
}
