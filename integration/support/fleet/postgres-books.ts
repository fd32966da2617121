import type { Effect } from '@txwire/testing';
import pg from 'pg';
import type { Books, Entry, Progress } from './books.ts';
import { now, type Plan } from './workload.ts';

// `effects` has no constraint at all, so a message that is handled twice shows twice.
const SCHEMA = `
  create table orders (id text primary key, position bigserial, messages int not null, owed int not null);
  create table effects (
    position bigserial, commit bigint default txid_current(), at float8, book text, entries int, ids text[], digests text[]
  )`;

/**
 * The business row. Its position is drawn under a lock on each key that lasts until the commit, as a row lock on an
 * account would. So positions give the order in which a key's transactions entered the outbox, whichever replica ran them.
 */
export async function placeOrder(db: pg.ClientBase, id: string, { keys, messages, owed }: Plan): Promise<void> {
  await db.query(
    `insert into orders (id, messages, owed) select $1, $2, $3
     from (select count(pg_advisory_xact_lock(hashtext(key))) from unnest($4::text[]) key) locks`,
    [id, messages.length, owed, keys.toSorted()],
  );
}

export async function writeEffects(db: pg.ClientBase, book: string, entries: readonly Entry[]): Promise<void> {
  await db.query('insert into effects (at, book, entries, ids, digests) values ($1, $2, $3, $4, $5)', [
    now(),
    book,
    entries.length,
    entries.map(({ id }) => id),
    entries.map(({ digest }) => digest),
  ]);
}

export async function createDatabase(serverUrl: string, name: string): Promise<void> {
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query(`create database ${pg.escapeIdentifier(name)}`).finally(() => client.end());
}

export const openBooks = (url: string): Books => new PostgresBooks(url);

class PostgresBooks implements Books {
  readonly #pool: pg.Pool;

  constructor(url: string) {
    // Idle connections break whenever the database is killed, and the pool then replaces them.
    this.#pool = new pg.Pool({ connectionString: url, max: 2 }).on('error', () => {});
  }

  async create(): Promise<void> {
    await this.#pool.query(SCHEMA);
  }

  async progress(): Promise<Omit<Progress, 'handled'>> {
    const { rows } = await this.#pool.query(
      `select coalesce(sum(messages), 0)::int as committed, coalesce(sum(owed), 0)::int as owed,
              array(select json_build_array(book, sum(entries)) from effects group by book) as books
       from orders`,
    );
    return { ...rows[0], books: new Map(rows[0].books) };
  }

  /** The position of each order that committed. */
  async orders(): Promise<Map<string, number>> {
    const { rows } = await this.#pool.query('select id, position::int from orders');
    return new Map(rows.map(({ id, position }) => [id, position]));
  }

  async effects(book: string): Promise<Effect[]> {
    const { rows } = await this.#pool.query<{ commit: string; at: number; ids: string[]; digests: string[] }>(
      'select commit, at, ids, digests from effects where book = $1 order by position',
      [book],
    );
    return rows.flatMap(({ commit, at, ids, digests }) =>
      ids.map((message, n) => ({ message, commit, at, digest: digests[n] })),
    );
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
