import type { Message } from '@txwire/core';
import type { Effect } from '@txwire/testing';
import pg from 'pg';
import type { Books, Progress } from './books.ts';
import { type Charge, digestOf, now, type Plan } from './workload.ts';

// `effects` has no constraint at all, so a message that is handled twice shows twice.
const SCHEMA = `
  create table orders (id text primary key, position bigserial, messages int not null);
  create table effects (
    position bigserial, commit bigint default txid_current(), at float8, destination text, ids text[], digests text[]
  )`;

/**
 * The business row. Its position is drawn under a lock on each key that lasts until the commit, as a row lock on an
 * account would. So positions give the order in which a key's transactions entered the outbox, whichever replica ran them.
 */
export async function placeOrder(db: pg.ClientBase, id: string, { keys, messages }: Plan): Promise<void> {
  await db.query(
    `insert into orders (id, messages) select $1, $2
     from (select count(pg_advisory_xact_lock(hashtext(key))) from unnest($3::text[]) key) locks`,
    [id, messages.length, keys.toSorted()],
  );
}

export async function writeEffects(db: pg.ClientBase, destination: string, messages: Message<Charge>[]): Promise<void> {
  await db.query('insert into effects (at, destination, ids, digests) values ($1, $2, $3, $4)', [
    now(),
    destination,
    messages.map(({ body }) => body.id),
    messages.map(digestOf),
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

  async progress(): Promise<Progress> {
    const { rows } = await this.#pool.query(
      `select (select coalesce(sum(messages), 0)::int from orders) as committed,
              (select coalesce(sum(cardinality(ids)), 0)::int from effects) as handled`,
    );
    return rows[0];
  }

  /** The position of each order that committed. */
  async orders(): Promise<Map<string, number>> {
    const { rows } = await this.#pool.query('select id, position::int from orders');
    return new Map(rows.map(({ id, position }) => [id, position]));
  }

  async effects(destination: string): Promise<Effect[]> {
    const { rows } = await this.#pool.query<{ commit: string; at: number; ids: string[]; digests: string[] }>(
      'select commit, at, ids, digests from effects where destination = $1 order by position',
      [destination],
    );
    return rows.flatMap(({ commit, at, ids, digests }) =>
      ids.map((message, n) => ({ message, commit, at, digest: digests[n] })),
    );
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
