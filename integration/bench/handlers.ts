import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import type { Run } from './run.ts';
import type { Body } from './trial.ts';

export const TABLES = `
  create table effects (n integer not null);
  create table orders (n integer primary key);
  create table accounts (id integer primary key, cents bigint not null default 0);
  insert into accounts select generate_series(0, 99)`;

export type Sql = Pick<pg.ClientBase, 'query'>;

/** How a handler writes its effects through one kind of `db`. */
export interface Writer<Db> {
  one(db: Db, n: number): unknown;
  many?(db: Db, ns: number[]): unknown;
}

export const prepared = (db: Sql, name: string, text: string, ...values: unknown[]) => db.query({ name, text, values });

export const placeOrder = (db: Sql, n: number) => prepared(db, 'order', 'insert into orders values ($1)', n);

export async function inTransaction<T>(pool: pg.Pool, work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
  const client = await pool.connect();
  await client.query('begin');
  const result = await work(client);
  await client.query('commit');
  client.release();
  return result;
}

export const sqlWriter: Writer<Sql> = {
  one: (db, n) => prepared(db, 'effect', 'insert into effects values ($1)', n),
  many: (db, ns) => prepared(db, 'effects', 'insert into effects select unnest($1::integer[])', ns),
};

/** The lower id goes first, so the handlers themselves cannot deadlock. */
async function transfer(db: Sql, n: number): Promise<void> {
  const from = (n * 37) % 100;
  const to = (from + 1 + (n % 97)) % 100;
  for (const id of [Math.min(from, to), Math.max(from, to)]) {
    await prepared(db, 'transfer', 'update accounts set cents = cents + $2 where id = $1', id, id === to ? 1 : -1);
  }
}

/** The application's code, which is the same on every side. */
export function handlers<Db = Sql>(run: Run, writer = sqlWriter as Writer<Db>) {
  const { work } = run.trial;
  return {
    async one(db: Db, body: Body): Promise<void> {
      run.onHandler?.(body);
      if (work === 'wait-20ms') await sleep(20);
      if (work === 'shared-rows') await transfer(db as Sql, body.n);
      await writer.one(db, body.n);
      run.handled++;
    },
    async many(db: Db, bodies: readonly Body[]): Promise<void> {
      const ns = bodies.map(({ n }) => n);
      if (writer.many) await writer.many(db, ns);
      else for (const n of ns) await writer.one(db, n);
      run.handled += ns.length;
    },
  };
}
