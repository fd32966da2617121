import Sqlite, { type Database } from 'better-sqlite3';
import { storeConformance } from '../../testing/src/conformance/store.ts';
import { sqlite } from '../src/index.ts';
import { temporaryFile } from './support.ts';

const TABLES = `create table if not exists notes (id integer primary key, value text);
  create table if not exists links (note integer references notes deferrable initially deferred)`;
const cannot = { concurrency: 'SQLite has one writer', takeover: 'SQLite cannot take a lock from a live process' };
const hooks = {
  append: (db: Database, value: string) => db.prepare('insert into notes (value) values (?)').run(value),
  spoil: (db: Database) => db.exec('insert into links values (-1)'),
};

storeConformance<Database>({
  describe,
  it,
  name: 'sqlite(path)',
  cannot,
  create() {
    const { path, remove } = temporaryFile();
    const app = new Sqlite(path).exec(TABLES);
    return {
      ...hooks,
      store: sqlite(path),
      committed: () => app.prepare<[], string>('select value from notes order by id').pluck().all(),
      async appTransaction() {
        const handle = app.exec('begin immediate');
        return { handle, commit: () => app.exec('commit'), rollback: () => app.exec('rollback') };
      },
      idleHandle: () => app,
      dispose() {
        app.close();
        remove();
      },
    };
  },
});

storeConformance<Database>({
  describe,
  it,
  name: "sqlite(':memory:')",
  cannot: { ...cannot, join: 'no other connection can reach it' },
  largeList: 100,
  async create() {
    const store = sqlite(':memory:');
    async function use<T>(work: (db: Database) => T): Promise<T> {
      const open = await store.open({ onError() {} });
      const session = await open.session();
      const begun = await session.begin({});
      if (begun === 'busy') throw new Error('SQLite never answers busy');
      const result = work(begun.db);
      await session.commit({});
      await open.close();
      return result;
    }
    await use((db) => db.exec(TABLES));
    const committed = () => use((db) => db.prepare<[], string>('select value from notes order by id').pluck().all());
    return { ...hooks, store, committed };
  },
});
