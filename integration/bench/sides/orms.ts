import { execFile } from 'node:child_process';
import { symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import * as store from '@txwire/store-postgres';
import { tempFolder } from '@txwire/testing';
import type { Writer } from '../handlers.ts';
import type { Run } from '../run.ts';
import type { OrmName } from '../trial.ts';
import type { Storage } from './stores.ts';

function storage<Db>(run: Run, orm: store.Orm<Db>, one: Writer<Db>['one']): Storage<Db> {
  return { store: store.postgres(run.job.urls.postgres, { orm }), writer: { one } };
}

/** Each inserts the effect with its own query builder. */
export const orms: Record<OrmName, (run: Run) => Promise<Storage>> = {
  async kysely(run) {
    const { Kysely, PostgresDialect } = await import('kysely');
    const db = new Kysely<{ effects: { n: number } }>({ dialect: new PostgresDialect({ pool: run.pool(1) }) });
    return storage(run, store.kysely(db), (tx, n) => tx.insertInto('effects').values({ n }).execute());
  },

  async drizzle(run) {
    const { drizzle } = await import('drizzle-orm/node-postgres');
    const { integer, pgTable } = await import('drizzle-orm/pg-core');
    const effects = pgTable('effects', { n: integer() });
    return storage(run, store.drizzle(drizzle(run.pool(1))), (tx, n) => tx.insert(effects).values({ n }));
  },

  async knex(run) {
    const db = (await import('knex')).default({ client: 'pg', connection: run.job.urls.postgres });
    run.defer(() => db.destroy());
    return storage(run, store.knex(db), (tx, n) => tx('effects').insert({ n }));
  },

  async typeorm(run) {
    const { DataSource, EntitySchema } = await import('typeorm');
    const effect = new EntitySchema<{ n: number }>({ name: 'effects', columns: { n: { type: 'int', primary: true } } });
    const source = await new DataSource({
      type: 'postgres',
      url: run.job.urls.postgres,
      entities: [effect],
    }).initialize();
    run.defer(() => source.destroy());
    return storage(run, store.typeorm(source), (tx, n) => tx.insert(effect, { n }));
  },

  async prisma(run) {
    const { PrismaPg } = await import('@prisma/adapter-pg');
    generated ??= generatePrismaClient();
    const { PrismaClient } = await generated;
    const orm = store.prisma(new PrismaPg(run.pool(1)), (adapter) => new PrismaClient({ adapter }));
    return storage(run, orm, (tx, n) => (tx as PrismaTx).effects.create({ data: { n } }));
  },
};

interface PrismaTx {
  effects: { create(row: object): Promise<unknown> };
}

const PRISMA_SCHEMA = `
generator client {
  provider = "prisma-client"
  output   = "./client"
}
datasource db {
  provider = "postgresql"
}
model effects {
  n Int @id
}`;

let generated: ReturnType<typeof generatePrismaClient> | undefined;

async function generatePrismaClient() {
  const { path, write } = await tempFolder();
  await write({ 'schema.prisma': PRISMA_SCHEMA, 'package.json': '{ "type": "module" }' });
  await symlink(fileURLToPath(new URL('../../node_modules', import.meta.url)), join(path, 'node_modules'));
  const cli = createRequire(import.meta.url).resolve('prisma/build/index.js');
  // Generating needs no schema engine, and naming one keeps the command from downloading it.
  const env = { ...process.env, CHECKPOINT_DISABLE: '1', PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };
  await promisify(execFile)(process.execPath, [cli, 'generate', '--schema', 'schema.prisma'], { cwd: path, env });
  return import(pathToFileURL(join(path, 'client/client.ts')).href);
}
