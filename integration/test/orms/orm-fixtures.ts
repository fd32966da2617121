import { execFile } from 'node:child_process';
import { symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { PrismaPg } from '@prisma/adapter-pg';
import * as txwire from '@txwire/store-postgres';
import { tempFolder } from '@txwire/testing';
import { drizzle } from 'drizzle-orm/node-postgres';
import { pgTable, serial, text } from 'drizzle-orm/pg-core';
import knex from 'knex';
import { CamelCasePlugin, Kysely, sql as kyselySql, PostgresDialect } from 'kysely';
import pg from 'pg';
import { DataSource, EntitySchema } from 'typeorm';

export const CREATE_NOTES = 'create table orm_notes (id serial primary key, note_text text not null)';

const prismaSchema = (provider) => `
generator client {
  provider = "prisma-client"
  output   = "./generated"
}
datasource db {
  provider = "${provider}"
}
model Note {
  id       Int    @id @default(autoincrement())
  noteText String @map("note_text")
  @@map("orm_notes")
}`;

const projects = {};

/** A folder like an app's, with a generated Prisma client. */
export function appProject(provider = 'postgresql'): ReturnType<typeof makeProject> {
  projects[provider] ??= makeProject(provider);
  return projects[provider];
}

async function makeProject(provider) {
  const folder = await tempFolder();
  await folder.write({ 'schema.prisma': prismaSchema(provider), 'package.json': '{ "type": "module" }' });
  await symlink(fileURLToPath(new URL('../../node_modules', import.meta.url)), join(folder.path, 'node_modules'));
  const cli = createRequire(import.meta.url).resolve('prisma/build/index.js');
  // Generating does not run the schema engine. Naming any file as that keeps the CLI from downloading it.
  const env = { ...process.env, CHECKPOINT_DISABLE: '1', PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };
  await promisify(execFile)(process.execPath, [cli, 'generate', '--schema', 'schema.prisma'], {
    cwd: folder.path,
    env,
  });
  return folder;
}

export async function prismaClient(provider?) {
  return (await import(pathToFileURL(join((await appProject(provider)).path, 'generated/client.ts')).href))
    .PrismaClient;
}

/** Each ORM as an app would set it up, with a mapping of names that `tx.db` must keep. */
export const ORMS = {
  async Kysely(url) {
    const dialect = new PostgresDialect({ pool: new pg.Pool({ connectionString: url }) });
    const db = new Kysely({ dialect, plugins: [new CamelCasePlugin()] });
    return {
      db,
      orm: txwire.kysely(db),
      transaction: (work) => db.transaction().execute(work),
      add: (tx, noteText) => tx.insertInto('ormNotes').values({ noteText }).execute(),
      read: (tx) => tx.selectFrom('ormNotes').selectAll().execute(),
      close: () => db.destroy(),
    };
  },

  async Drizzle(url) {
    const notes = pgTable('orm_notes', { id: serial(), noteText: text() });
    const db = drizzle(url, { schema: { notes }, casing: 'snake_case' });
    return {
      db,
      orm: txwire.drizzle(db),
      transaction: (work) => db.transaction(work),
      add: (tx, noteText) => tx.insert(notes).values({ noteText }),
      read: (tx) => tx.query.notes.findMany(),
      nested: (tx, work) => tx.transaction(work),
      close: () => db.$client.end(),
    };
  },

  async Knex(url) {
    const db = knex({ client: 'pg', connection: url });
    return {
      db,
      orm: txwire.knex(db),
      transaction: (work) => db.transaction(work),
      add: (tx, note) => tx('orm_notes').insert({ note_text: note }),
      read: (tx) => tx('orm_notes').select({ noteText: 'note_text' }),
      nested: (tx, work, isolationLevel?) => tx.transaction(work, { isolationLevel }),
      levels: { weak: 'read committed', strong: 'serializable' },
      close: () => db.destroy(),
    };
  },

  async TypeORM(url) {
    const Note = new EntitySchema({
      name: 'Note',
      tableName: 'orm_notes',
      columns: { id: { type: Number, primary: true, generated: true }, noteText: { type: String, name: 'note_text' } },
    });
    const dataSource = await new DataSource({ type: 'postgres', url, entities: [Note] }).initialize();
    return {
      db: dataSource.manager,
      orm: txwire.typeorm(dataSource),
      transaction: (work) => dataSource.transaction(work),
      add: (manager, noteText) => manager.save(Note, { noteText }),
      read: (manager) => manager.find(Note),
      nested: (manager, work, level?) => (level ? manager.transaction(level, work) : manager.transaction(work)),
      levels: { weak: 'READ COMMITTED', strong: 'SERIALIZABLE' },
      close: () => dataSource.destroy(),
    };
  },

  async Prisma(url) {
    const PrismaClient = await prismaClient();
    const adapter = new PrismaPg({ connectionString: url });
    const db = new PrismaClient({ adapter });
    return {
      db,
      orm: txwire.prisma(adapter, (adapter) => new PrismaClient({ adapter })),
      transaction: (work) => db.$transaction(work),
      add: (tx, noteText) => tx.note.create({ data: { noteText } }),
      read: (tx) => tx.note.findMany(),
      nested: (tx, work, isolationLevel?) => tx.$transaction(work, { isolationLevel }),
      levels: { weak: 'ReadCommitted', strong: 'Serializable' },
      close: () => db.$disconnect(),
    };
  },
};

/** Each ORM's most direct way to run a statement, which is the likeliest to overtake one of txwire's. */
export const RAW = {
  Kysely: (tx, text) => kyselySql.raw(text).execute(tx),
  Drizzle: (tx, text) => tx.execute(text),
  Knex: (tx, text) => tx.raw(text),
  TypeORM: (tx, text) => tx.query(text),
  Prisma: (tx, text) => tx.$executeRawUnsafe(text),
};
