import mysql2, { type Connection, type Pool } from 'mysql2/promise';
import type { Writer } from '../handlers.ts';
import type { Run } from '../run.ts';

export const mysqlWriter: Writer<Connection> = { one: (db, n) => db.execute('insert into effects values (?)', [n]) };

export const placeOrder = (db: Connection, n: number) => db.execute('insert into orders values (?)', [n]);

/** Makes the run's database with the app's tables, and has the run count its effects there. */
export async function openMysql(run: Run): Promise<{ url: string; admin: Pool }> {
  const first = await mysql2.createConnection(run.url('mysql'));
  await first.query(`create database ${run.job.name}`).finally(() => first.end());
  const url = new URL(run.job.name, run.url('mysql')).href;
  const admin = mysql2.createPool({ uri: url, connectionLimit: 1 });
  await admin.query('create table effects (n integer not null)');
  await admin.query('create table orders (n integer primary key)');
  const count = async (what: string) => (await admin.query(`select count(${what}) as n from effects`))[0][0].n;
  run.effects = { count: () => count('*'), distinct: () => count('distinct n') };
  return { url, admin };
}
