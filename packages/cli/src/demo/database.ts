import type { OpenStore, Store } from '@txwire/core/adapter';
import { storeAt, storeKind } from '../servers.ts';
import type { Line } from './orders.ts';

/** How the demo's services keep lists of lines, through one driver's `tx.db`. */
interface Dialect<Db> {
  prepare?(db: Db, url: string): unknown;
  append(db: Db, list: string, line: string): unknown;
  read(db: Db, list: string): string[] | Promise<string[]>;
}

interface SqliteDb {
  prepare(sql: string): { run(...values: string[]): unknown; all(...values: string[]): { line: string }[] };
}

interface PostgresDb {
  query(sql: string, values?: string[]): Promise<{ rows: { line: string }[] }>;
}

interface MysqlDb {
  query(sql: string, values: string[]): Promise<[{ line: string }[]]>;
}

interface RedisDb {
  rpush(key: string, value: string): void;
  lrange(key: string, from: number, to: number): Promise<string[]>;
}

const DIALECTS: {
  sqlite: Dialect<SqliteDb>;
  postgres: Dialect<PostgresDb>;
  mysql: Dialect<MysqlDb>;
  redis: Dialect<RedisDb>;
} = {
  sqlite: {
    prepare: (db) => db.prepare('create table if not exists demo_lines (list text, line text)').run(),
    append: (db, list, line) => db.prepare('insert into demo_lines values (?, ?)').run(list, line),
    read: (db, list) =>
      db
        .prepare('select line from demo_lines where list = ? order by rowid')
        .all(list)
        .map(({ line }) => line),
  },
  postgres: {
    prepare: (db) => db.query('create table if not exists txwire_demo.demo_lines (n serial, list text, line text)'),
    append: (db, list, line) => db.query('insert into txwire_demo.demo_lines values (default, $1, $2)', [list, line]),
    async read(db, list) {
      const { rows } = await db.query('select line from txwire_demo.demo_lines where list = $1 order by n', [list]);
      return rows.map(({ line }) => line);
    },
  },
  mysql: {
    // DDL would commit the transaction, so it needs a connection of its own.
    async prepare(_, url) {
      // By a name that the build cannot follow, or it would check this client's version for every command.
      const client = 'mysql2';
      const connection = (await import(client)).default.createConnection(url).promise();
      const table = 'create table if not exists txwire_demo_lines (n serial, list varchar(255), line text)';
      await connection.query(table).finally(() => connection.end());
    },
    append: (db, list, line) => db.query('insert into txwire_demo_lines values (null, ?, ?)', [list, line]),
    async read(db, list) {
      const [rows] = await db.query('select line from txwire_demo_lines where list = ? order by n', [list]);
      return rows.map(({ line }) => line);
    },
  },
  redis: {
    append: (db, list, line) => db.rpush(`txwire_demo:${list}`, line),
    read: (db, list) => db.lrange(`txwire_demo:${list}`, 0, -1),
  },
};

/** On a shared server, the demo keeps apart from any real txwire data. */
const APART = {
  sqlite: {},
  postgres: { schema: 'txwire_demo' },
  mysql: { prefix: 'txwire_demo' },
  redis: { prefix: 'txwire_demo:store:' },
};

/** One service's database, with or without txwire. */
export class Database {
  readonly store: Store;
  readonly #dialect: Dialect<unknown>;
  readonly #open: OpenStore;

  static async at(url: string): Promise<Database> {
    const kind = storeKind(url);
    const store = await storeAt({ url, options: APART[kind] }, true);
    const database = new Database(store, DIALECTS[kind], await store.open({ onError() {} }));
    await database.transaction(async (db) => database.#dialect.prepare?.(db, url));
    return database;
  }

  private constructor(store: Store, dialect: Dialect<unknown>, open: OpenStore) {
    this.store = store;
    this.#dialect = dialect;
    this.#open = open;
  }

  /** A plain database transaction. */
  async transaction<T>(work: (db: unknown) => Promise<T>): Promise<T> {
    const session = await this.#open.session();
    try {
      const { db } = (await session.begin({})) as { db: unknown };
      const result = await work(db);
      await session.commit({});
      return result;
    } finally {
      session.release();
    }
  }

  async append(db: unknown, list: string, lines: readonly Line[]): Promise<void> {
    for (const line of lines) await this.#dialect.append(db, list, JSON.stringify(line));
  }

  read(list: string): Promise<Line[]> {
    return this.transaction(async (db) => (await this.#dialect.read(db, list)).map((line) => JSON.parse(line)));
  }

  close(): Promise<void> {
    return this.#open.close();
  }
}
