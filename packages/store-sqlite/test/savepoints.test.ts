import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import Sqlite from 'better-sqlite3';
import { until } from '../../testing/src/until.ts';
import { sqlite } from '../src/index.ts';
import { temporaryFile } from './support.ts';

const undone = (db, work) =>
  assert.throws(
    db.transaction(() => {
      work();
      throw new Error('undo');
    }),
    /undo/,
  );

/** Each sends 1 and 3, and whatever else it sends is rolled back. */
const cases = {
  'a script'(db, send) {
    send(1);
    db.exec('savepoint a');
    send(2);
    db.exec('rollback to savepoint a');
    send(3);
  },
  'prepared statements, with a rollback as the last thing'(db, send) {
    const [save, back] = [db.prepare('/* first */ SAVEPOINT a'), db.prepare('ROLLBACK TO a')];
    send(1);
    send(3);
    save.run();
    for (const body of [2, 4]) {
      send(body);
      back.run();
    }
  },
  'nested db.transaction() calls'(db, send) {
    db.transaction(() => {
      send(1);
      undone(db, () => {
        send(2);
        db.transaction(() => void send(4))();
      });
    })();
    send(3);
  },
  'sends from a loop over an iterator'(db, send) {
    const each = (list) => {
      for (const body of db.prepare('select value from json_each(?)').pluck().iterate(list)) send(body);
    };
    db.transaction(each)('[1]');
    undone(db, () => each('[2, 4]'));
    each('[3]');
  },
  async 'a savepoint with 2 MB sent after it'(db, send) {
    send(1);
    db.exec('savepoint a');
    for (let count = 0; count < 20; count++) await send('x'.repeat(100_000));
    db.exec('rollback to a');
    send(3);
  },
};

describe('sqlite: sends and savepoints', () => {
  let file;
  let app;
  let bus;
  let seen;

  beforeEach(async () => {
    file = temporaryFile();
    app = new Sqlite(file.path);
    seen = [];
    bus = await txwire({ name: 'shop', store: sqlite(file.path), broker: memoryBroker() });
    await bus.subscribeTransactions('billing', (messages) => seen.push(messages.map(({ body }) => body)));
  });
  afterEach(async () => {
    await bus.close();
    app.close();
    file.remove();
  });

  const received = async () => until(() => seen.length > 0 && seen);
  const ways = {
    'a transaction': (work) => bus.transaction(work),
    async 'a handler'(work) {
      await bus.subscribe('orders', (_, tx) => work(tx));
      await bus.send('orders', 0);
    },
    async join(work) {
      await bus.join(app.exec('begin immediate'), work);
      app.exec('commit');
    },
  };

  for (const [way, run] of Object.entries(ways)) {
    for (const [name, work] of Object.entries(cases)) {
      it(`undoes sends in ${way}: ${name}`, async () => {
        await run((tx) => work(tx.db, (body) => tx.send('billing', body)));
        assert.deepEqual(await received(), [[1, 3]]);
      });
    }

    it(`keeps a large send from ${way}, made in a loop over an iterator and before a savepoint`, async () => {
      await run((tx) => {
        const rows = tx.db.prepare('select key from json_each(?)').iterate(JSON.stringify(Array(60).fill(0)));
        for (const _ of rows) tx.send('billing', 'x'.repeat(50_000));
        undone(tx.db, () => tx.send('billing', 'undone'));
      });
      assert.deepEqual(new Set((await received())[0].map(({ length }) => length)), new Set([50_000]));
      assert.equal(seen[0].length, 60);
    });
  }

  it('undoes the sends of a join that rolls back to before it began, and leaves no mark behind', async () => {
    await bus.join(app.exec('begin immediate; savepoint a'), (tx) => {
      tx.send('billing', 2);
      app.exec('rollback to a');
      tx.send('billing', 3);
    });
    app.exec('commit');
    assert.deepEqual(await received(), [[3]]);
    assert.deepEqual(app.prepare('select * from txwire_marks').all(), []);
  });

  it('refuses a send from inside a statement, when it cannot place it', async () => {
    const joining = bus.join(app.exec('begin immediate'), (tx) => {
      app.function('send', () => void tx.send('billing', 1)).exec('select send()');
    });
    await assert.rejects(joining, { code: 'UNSUPPORTED', message: /inside a running SQL statement/ });
    app.exec('rollback');
  });
});
