import { PrismaMariaDb } from '@prisma/adapter-mariadb';
import * as txwire from '@txwire/store-mysql';
import { int, mysqlTable, text } from 'drizzle-orm/mysql-core';
import { drizzle } from 'drizzle-orm/mysql2';
import knex from 'knex';
import { CamelCasePlugin, Kysely, MysqlDialect } from 'kysely';
import mysql2 from 'mysql2';
import { DataSource, EntitySchema } from 'typeorm';
import { prismaClient } from './orm-fixtures.ts';

export const CREATE_NOTES = 'create table orm_notes (id int auto_increment primary key, note_text text not null)';

/** Each ORM as an app would set it up, with a mapping of names that `tx.db` must keep. */
export const ORMS = {
  async Kysely(url) {
    const dialect = new MysqlDialect({ pool: mysql2.createPool(url) });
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
    const notes = mysqlTable('orm_notes', { id: int().autoincrement(), noteText: text() });
    const db = drizzle(url, { schema: { notes }, mode: 'default', casing: 'snake_case' });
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
    const db = knex({ client: 'mysql2', connection: url });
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
    const dataSource = await new DataSource({
      type: 'mysql',
      connectorPackage: 'mysql2',
      driver: mysql2,
      url,
      entities: [Note],
    }).initialize();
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
    const PrismaClient = await prismaClient('mysql');
    const adapter = new PrismaMariaDb(url);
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
