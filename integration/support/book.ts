import Database from 'better-sqlite3';
import { Redis } from 'ioredis';
import pg from 'pg';
import type { StorePlace } from './wiring.ts';

/** A service's own data, read from outside txwire: the lines that committed, oldest first. */
export interface Book {
  lines(): Promise<string[]>;
  close(): unknown;
}

export async function openBook({ kind, url, name }: StorePlace): Promise<Book> {
  if (kind === 'redis') {
    const client = new Redis(url).on('error', () => {});
    return { lines: () => client.lrange(`${name}:book`, 0, -1), close: () => client.disconnect() };
  }
  if (kind === 'sqlite') {
    const db = new Database(url).exec('create table book (serial integer primary key, line text)');
    const select = db.prepare('select line from book order by serial').pluck();
    return { lines: async () => select.all(), close: () => db.close() };
  }
  const pool = new pg.Pool({ connectionString: url, max: 1 }).on('error', () => {});
  await pool.query(`create table ${name}_book (serial serial, line text)`);
  return {
    lines: async () => (await pool.query(`select line from ${name}_book order by serial`)).rows.map(({ line }) => line),
    close: () => pool.end(),
  };
}
