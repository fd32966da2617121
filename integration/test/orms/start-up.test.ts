import assert from 'node:assert/strict';
import { PrismaPg } from '@prisma/adapter-pg';
import { memoryBroker, txwire } from '@txwire/core';
import { knex, kysely, postgres, prisma, typeorm } from '@txwire/store-postgres';
import { sharedServer, uniqueName } from '@txwire/testing';
import connectKnex from 'knex';
import { CompiledQuery, Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { cleanups } from '../../../packages/store-postgres/test/support.ts';
import { ORMS, prismaClient } from './orm-fixtures.ts';

describe('PostgreSQL store with ORMs: start-up', () => {
  const later = cleanups();
  let url = '';
  before(async () => {
    ({ url } = await sharedServer('postgres'));
  });

  async function open(orm, source: string | pg.Pool = url) {
    const bus = await txwire({ name: 'shop', store: postgres(source, { schema: uniqueName('s'), orm }) });
    later(() => bus.close());
  }

  async function openPrisma(adapter, options) {
    const PrismaClient = await prismaClient();
    return open(
      prisma(adapter, (adapter) => {
        const client = new PrismaClient({ adapter, ...options });
        later(() => client.$disconnect());
        return client;
      }),
    );
  }

  it("refuses Prisma's isolationLevel, and names the option to use", async () => {
    const transactionOptions = { isolationLevel: 'RepeatableRead' };
    await assert.rejects(openPrisma(new PrismaPg({ connectionString: url }), { transactionOptions }), {
      code: 'INVALID_OPTION',
      message: /transactionOptions\.isolationLevel cannot apply.*isolation: 'repeatable read' to postgres\(\)/,
    });
  });

  it("refuses TypeORM's isolationLevel, and names the option to use", async () => {
    const dataSource = await new DataSource({ type: 'postgres', url, isolationLevel: 'SERIALIZABLE' }).initialize();
    later(() => dataSource.destroy());
    await assert.rejects(open(typeorm(dataSource)), { code: 'INVALID_OPTION', message: /isolation: 'serializable'/ });
  });

  it("refuses TypeORM's transaction hooks, unless it is told to skip them", async () => {
    const dataSource = await new DataSource({ type: 'postgres', url }).initialize();
    later(() => dataSource.destroy());
    dataSource.subscribers.push(
      new (class Mailer {
        afterTransactionCommit() {}
      })(),
    );
    await assert.rejects(open(typeorm(dataSource)), { message: /Mailer\.afterTransactionCommit would not run/ });
    await open(typeorm(dataSource, { skipTransactionHooks: true }));
  });

  it("refuses Knex's afterCreate until the store's connections have its settings", async () => {
    const afterCreate = (client, done) => client.query(`set time zone 'Japan'`, done);
    const db = connectKnex({ client: 'pg', connection: url, searchPath: 'own', pool: { afterCreate } });
    later(() => db.destroy());
    await assert.rejects(open(knex(db)), { message: /in the time zone, .* without afterCreate/ });
    await open(knex(db), `${url}?options=-c%20timezone%3DAsia/Tokyo`);
  });

  it("refuses Kysely's onCreateConnection, even on a pool that it shares with the store", async () => {
    const pool = new pg.Pool({ connectionString: url, max: 3 });
    later(() => pool.end());
    const onCreateConnection = (connection) => connection.executeQuery(CompiledQuery.raw('set search_path to tenant'));
    const db = new Kysely({ dialect: new PostgresDialect({ pool, onCreateConnection }) });
    await assert.rejects(open(kysely(db), pool), { message: /in search_path, .* without onCreateConnection/ });
  });

  it("gives tx.db Knex's searchPath, for that transaction alone", async () => {
    const [schema, tenant] = [uniqueName('s'), uniqueName('Tenant A')];
    const db = connectKnex({ client: 'pg', connection: url, searchPath: [tenant, 'public'] });
    const pool = new pg.Pool({ connectionString: url, max: 3 });
    later(() => Promise.all([db.destroy(), pool.end()]));
    await db.raw('create schema ??', [tenant]);
    await using bus = await txwire({
      name: 'shop',
      store: postgres(pool, { schema, orm: knex(db) }),
      broker: memoryBroker(),
    });
    const pathOf = async (handle) => (await handle.raw('select current_schemas(false)::text[] as path')).rows[0].path;
    const path = await bus.transaction((tx) => tx.send('billing', 1).then(() => pathOf(tx.db)));
    assert.deepEqual([path, await pathOf(db)], Array(2).fill([tenant, 'public']));
    assert.deepEqual(await pathOf({ raw: (sql) => pool.query(sql) }), ['public']);
  });

  it('refuses a PrismaClient that was given another adapter', async () => {
    const adapter = new PrismaPg({ connectionString: url });
    await assert.rejects(openPrisma(adapter, { adapter }), { code: 'INVALID_OPTION', message: /that it receives/ });
  });

  it('refuses a Prisma whose adapter keeps its pool elsewhere', async () => {
    class Changed extends PrismaPg {
      async connect() {
        const real = await super.connect();
        const methods = ['startTransaction', 'getConnectionInfo', 'dispose'].map((name) => [
          name,
          real[name].bind(real),
        ]);
        return { provider: real.provider, adapterName: real.adapterName, ...Object.fromEntries(methods) };
      }
    }
    await assert.rejects(openPrisma(new Changed({ connectionString: url }), {}), {
      code: 'UNSUPPORTED',
      message: /It works with Prisma \d/,
    });
  });

  /** What another release might do, so that a handler's queries would run outside its transaction. */
  const changes = {
    Kysely(db) {
      const executor = db.getExecutor();
      executor.withConnectionProvider = () => executor;
    },
    Drizzle(db) {
      const Session = db.session.constructor;
      db.session.constructor = class extends Session {
        constructor(_, ...rest) {
          super(db.$client, ...rest);
        }
      };
    },
    Knex(db) {
      const { transactionProvider } = db.context;
      db.context.transactionProvider = () => transactionProvider.call(db.context);
    },
    TypeORM({ connection: dataSource }) {
      const create = dataSource.createQueryRunner.bind(dataSource);
      dataSource.createQueryRunner = () => {
        const runner = create();
        const { connect } = runner;
        runner.connect = () => connect.call(Object.assign(runner, { databaseConnection: undefined }));
        return runner;
      };
    },
  };
  for (const [name, change] of Object.entries(changes)) {
    it(`refuses a ${name} that would not use the transaction's connection`, async () => {
      const app = await ORMS[name](url);
      later(app.close);
      change(app.db);
      await assert.rejects(open(app.orm), {
        code: 'UNSUPPORTED',
        message: new RegExp(`is given.*works with ${name} \\d`),
      });
    });
  }
});
