import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { appProject } from './orm-fixtures.ts';

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));

const APP = `
import { PrismaPg } from '@prisma/adapter-pg';
import { txwire } from '@txwire/core';
import type { Store } from '@txwire/core/adapter';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { pgTable, text } from 'drizzle-orm/pg-core';
import type { Knex } from 'knex';
import type { Kysely, Transaction } from 'kysely';
import type { PoolClient } from 'pg';
import type { DataSource, EntityManager } from 'typeorm';
import { drizzle, knex, kysely, postgres, prisma, typeorm } from ${JSON.stringify(fromHere('../../../packages/store-postgres/src/index.ts'))};
import { PrismaClient } from './generated/client.ts';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function dbOf<Db>(store: Store<Db>): Db;
declare function is<Expected>(): <Actual>(actual: Actual) => Same<Actual, Expected>;

type Tables = { notes: { note: string } };
const notes = pgTable('notes', { note: text().notNull() });
declare const url: string;
declare const apps: {
  kysely: Kysely<Tables>; drizzle: NodePgDatabase<{ notes: typeof notes }>; knex: Knex; typeorm: DataSource;
};

is<PoolClient>()(dbOf(postgres(url, { schema: 'a' }))) satisfies true;
is<Transaction<Tables>>()(dbOf(postgres(url, { orm: kysely(apps.kysely) }))) satisfies true;
is<Knex.Transaction>()(dbOf(postgres(url, { orm: knex(apps.knex) }))) satisfies true;
is<EntityManager>()(dbOf(postgres(url, { orm: typeorm(apps.typeorm) }))) satisfies true;

const bus = await txwire<{ billing: number }>()({ name: 'shop', store: postgres(url, { orm: kysely(apps.kysely) }) });
await bus.subscribe('billing', ({ body }, tx) => {
  is<number>()(body) satisfies true;
  is<Transaction<Tables>>()(tx.db) satisfies true;
});

const drizzleTx = dbOf(postgres(url, { orm: drizzle(apps.drizzle) }));
is<{ note: string }[]>()(await drizzleTx.query.notes.findMany()) satisfies true;
drizzleTx.rollback satisfies () => never;

const orm = prisma(new PrismaPg({ connectionString: url }), (adapter) => new PrismaClient({ adapter }));
const prismaTx = dbOf(postgres(url, { orm }));
is<{ id: number; noteText: string }[]>()(await prismaTx.note.findMany()) satisfies true;
// @ts-expect-error A transaction cannot disconnect.
prismaTx.$disconnect();
`;

describe('PostgreSQL store: types', () => {
  it("gives tx.db the type of each ORM's transaction", async () => {
    const project = await appProject();
    const typeRoots = [fromHere('../../../node_modules/@types')];
    await project.write({
      'app.ts': APP,
      'tsconfig.json': JSON.stringify({
        extends: fromHere('../../../tsconfig.json'),
        compilerOptions: {
          typeRoots,
          rootDir: '/',
          rewriteRelativeImportExtensions: false,
          allowImportingTsExtensions: true,
        },
        include: ['app.ts'],
      }),
    });
    const tsc = spawnSync(fromHere('../../../node_modules/.bin/tsc'), ['-p', project.path], { encoding: 'utf8' });
    assert.deepEqual({ output: tsc.stdout, status: tsc.status }, { output: '', status: 0 });
  });
});
