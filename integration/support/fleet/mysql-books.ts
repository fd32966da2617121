import { randomUUID } from 'node:crypto';
import type { Message } from '@txwire/core';
import mysql2, { type Connection } from 'mysql2/promise';
import type { Books } from './books.ts';
import { type Charge, digestOf, now, type Plan } from './workload.ts';

// `effects` has no constraint on its messages, so one that is handled twice shows twice.
const TABLES = [
  'create table key_locks (name varbinary(200) primary key)',
  'create table orders (id varbinary(200) primary key, position serial, messages int not null)',
  'create table effects (position serial, commit text, at double, destination text, messages int, ids longtext, digests longtext)',
];

/** The business row. Its position is drawn under a lock on each key, so it gives the order of a key's transactions. */
export async function placeOrder(db: Connection, id: string, { keys, messages }: Plan): Promise<void> {
  const names = keys.toSorted().map((key) => [key]);
  if (names.length > 0) await db.query('insert into key_locks values ? on duplicate key update name = name', [names]);
  await db.query('insert into orders (id, messages) values (?, ?)', [id, messages.length]);
}

/** The server has no transaction id to show. Each transaction has a `db` of its own, so this names them by that. */
const commits = new WeakMap<Connection, string>();

export async function writeEffects(db: Connection, destination: string, messages: Message<Charge>[]): Promise<void> {
  const lists = [messages.map(({ body }) => body.id), messages.map(digestOf)].map((list) => JSON.stringify(list));
  if (!commits.has(db)) commits.set(db, randomUUID());
  await db.query('insert into effects values (null, ?)', [
    [commits.get(db), now(), destination, messages.length, ...lists],
  ]);
}

export async function createDatabase(serverUrl: string, name: string): Promise<void> {
  const connection = await mysql2.createConnection(serverUrl);
  await connection.query('create database ??', [name]).finally(() => connection.end());
}

export function openBooks(url: string): Books {
  const pool = mysql2.createPool({ uri: url, connectionLimit: 2, decimalNumbers: true });
  const rows = async (sql: string, ...values: string[]) => (await pool.query(sql, values))[0];
  return {
    async create() {
      for (const table of TABLES) await rows(table);
    },
    async progress() {
      const total = (table: string) => `(select coalesce(sum(messages), 0) from ${table})`;
      return (await rows(`select ${total('orders')} as committed, ${total('effects')} as handled`))[0];
    },
    orders: async () =>
      new Map((await rows('select id, position from orders')).map(({ id, position }) => [String(id), position])),
    async effects(destination) {
      return (await rows('select * from effects where destination = ? order by position', destination)).flatMap(
        ({ commit, at, ids, digests }) => {
          const digestList = JSON.parse(digests);
          return JSON.parse(ids).map((message, n) => ({
            message,
            commit,
            at,
            digest: digestList[n],
          }));
        },
      );
    },
    close: () => pool.end(),
  };
}
