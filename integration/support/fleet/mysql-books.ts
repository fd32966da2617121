import { randomUUID } from 'node:crypto';
import mysql2, { type Connection } from 'mysql2/promise';
import type { Books, Entry } from './books.ts';
import { now, type Plan } from './workload.ts';

// `effects` has no constraint on its messages, so one that is handled twice shows twice.
const TABLES = [
  'create table key_locks (name varbinary(200) primary key)',
  'create table orders (id varbinary(200) primary key, position serial, messages int not null, owed int not null)',
  'create table effects (position serial, commit text, at double, book varchar(200), entries int, ids longtext, digests longtext, key (book, entries))',
];

/** The business row. Its position is drawn under a lock on each key, so it gives the order of a key's transactions. */
export async function placeOrder(db: Connection, id: string, { keys, messages, owed }: Plan): Promise<void> {
  const names = keys.toSorted().map((key) => [key]);
  if (names.length > 0) await db.query('insert into key_locks values ? on duplicate key update name = name', [names]);
  await db.query('insert into orders (id, messages, owed) values (?)', [[id, messages.length, owed]]);
}

/** The server has no transaction id to show. Each transaction has a `db` of its own, so this names them by that. */
const commits = new WeakMap<Connection, string>();

export async function writeEffects(db: Connection, book: string, entries: readonly Entry[]): Promise<void> {
  const lists = [entries.map(({ id }) => id), entries.map(({ digest }) => digest)].map((list) => JSON.stringify(list));
  if (!commits.has(db)) commits.set(db, randomUUID());
  await db.query('insert into effects values (null, ?)', [[commits.get(db), now(), book, entries.length, ...lists]]);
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
      const books = await rows('select book, sum(entries) as entries from effects group by book');
      const [sent] = await rows(
        'select coalesce(sum(messages), 0) as committed, coalesce(sum(owed), 0) as owed from orders',
      );
      return { ...sent, books: new Map(books.map(({ book, entries }) => [book, entries])) };
    },
    orders: async () =>
      new Map((await rows('select id, position from orders')).map(({ id, position }) => [String(id), position])),
    async effects(book) {
      return (await rows('select * from effects where book = ? order by position', book)).flatMap(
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
