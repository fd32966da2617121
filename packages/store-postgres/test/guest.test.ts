// The user's transaction is the user's: its role, isolation level, savepoints and async context.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { memoryBroker, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import Cursor from 'pg-cursor';
import { appPool, cleanups, openStore, sql, urlWith } from './support.ts';

const range = (count) => Array.from({ length: count }, (_, index) => index);

describe('PostgreSQL store: as a guest', () => {
  const later = cleanups();
  let url = '';
  before(async () => {
    ({ url } = await sharedServer('postgres'));
  });

  async function open({ settings = {}, ...options } = {}) {
    const opened = await openStore(later, url);
    const store = postgres(urlWith(url, settings), { schema: opened.schema, ...options });
    const bus = await txwire({ name: 'shop', store, broker: memoryBroker() });
    later(() => bus.close({ timeoutMs: 1000 }));
    const errors = [];
    bus.on('error', (error) => errors.push(error)).on('held', () => {});
    /** Resolves to all that arrives before a last message, which is sent now. */
    const arrived = async () => {
      const bodies = [];
      await bus.subscribe('out', ({ body }) => bodies.push(body), { concurrency: 1 });
      await bus.send('out', 'last', { key: 'k' });
      await until(() => bodies.at(-1) === 'last');
      return bodies.slice(0, -1);
    };
    return { ...opened, bus, errors, arrived };
  }

  /** Each runs the callback in a transaction that commits. */
  const ways = {
    transaction: (bus, work) => bus.transaction(work),
    once: (bus, work) => bus.once(uniqueName('id'), {}, work),
    async handler(bus, work) {
      const destination = uniqueName('in');
      await bus.subscribe(destination, (_, tx) => work(tx), { maxAttempts: 1 });
      await bus.send(destination, 1);
      const [held] = await until(async () => {
        const found = await bus.held.list({ reason: 'failed' });
        return ((await bus.stats()).destinations[destination].handled === 1 || found.length > 0) && found;
      });
      assert.equal(held?.error, undefined);
    },
    async join(bus, work) {
      const client = await appPool(later, { connectionString: url }).connect();
      try {
        await client.query('begin');
        await bus.join(client, work);
        assert.equal((await client.query('commit')).command, 'COMMIT');
      } finally {
        client.release(true);
      }
    },
  };

  for (const [way, run] of Object.entries(ways)) {
    describe(`in ${way}`, () => {
      const changes = {
        'SET LOCAL ROLE': (role) => `set local role "${role}"`,
        set_config: (role) => `select set_config('role', '${role}', true)`,
        'SET LOCAL SESSION AUTHORIZATION': (role) => `set local session authorization "${role}"`,
      };
      for (const [change, statement] of Object.entries(changes)) {
        it(`sends after ${change}, with no grant to that role, which stays in force`, async () => {
          const { bus, arrived } = await open();
          const role = uniqueName('tenant');
          await sql(
            url,
            `create role "${role}"; create table "${role}" (who text); grant all on "${role}" to "${role}";
            create function "${role}"() returns trigger language plpgsql as
              $$ begin update "${role}" set who = who || ' ' || current_user; return null; end $$;
            create constraint trigger at_commit after insert on "${role}" initially deferred
              for each row execute function "${role}"()`,
          );
          const large = range(60).map((n) => `${n}'\\"`.padEnd(100_000, 'é'));
          await run(bus, async (tx) => {
            await tx.db.query(statement(role));
            for (const body of large) await tx.send('out', body, { key: 'k' });
            await tx.db.query(`insert into "${role}" values (current_user)`);
          });
          assert.deepEqual(await sql(url, `table "${role}"`), [{ who: `${role} ${role}` }]);
          assert.ok(JSON.stringify(await arrived()) === JSON.stringify(large));
        });
      }

      it('undoes the sends that follow a savepoint when it rolls back to it', async () => {
        const { bus, arrived } = await open();
        await run(bus, async (tx) => {
          const send = (n) => void tx.send('out', n, { key: 'k' });
          send(1);
          await tx.db.query('savepoint a');
          send(2);
          await tx.db.query('rollback to savepoint a');
          send(3);
          await tx.db.query('savepoint b');
          send(4);
          await tx.db.query('savepoint c');
          send(5);
          await tx.db.query('release c');
          await tx.db.query('savepoint d');
          send(6);
          await tx.db.query('select 1 / 0').catch(() => send(7));
          await tx.db.query('rollback to d');
          send(8);
          await tx.db.query('savepoint e');
          tx.send('out', 9, { key: 'k', delayMs: 1 });
          await tx.db.query('savepoint f');
          send(10);
          await tx.db.query('release f; rollback to e');
        });
        assert.deepEqual(await arrived(), [1, 3, 4, 5, 8]);
      });

      it('keeps the right rows of a large import that has a savepoint for each', async () => {
        const { bus, arrived } = await open();
        await run(bus, async (tx) => {
          for (const n of range(200)) {
            await tx.db.query('savepoint one');
            await tx.send('out', String(n).padEnd(10_000), { key: 'k' });
            await tx.db.query(n % 3 ? 'release one' : 'rollback to one');
          }
        });
        assert.deepEqual(
          (await arrived()).map(Number),
          range(200).filter((n) => n % 3),
        );
      });
    });
  }

  it('keeps a large send that nobody awaited when a later savepoint is rolled back', async () => {
    const { bus, arrived } = await open();
    await bus.transaction(async (tx) => {
      for (const n of range(100)) tx.send('out', String(n).padEnd(10_000), { key: 'k' });
      await tx.db.query('savepoint a');
      for (const n of range(100)) await tx.send('out', String(-n).padEnd(10_000), { key: 'k' });
      await tx.db.query('rollback to a');
    });
    assert.deepEqual((await arrived()).map(Number), range(100));
  });

  const unsure = {
    'commits the transaction': ['commit', 'TRANSACTION_CLOSED'],
    'resets all settings': ['reset all', 'COMMIT_REJECTED'],
    'rolls back to a savepoint from before it': ['rollback to a', 'COMMIT_REJECTED'],
  };
  for (const [act, [statement, code]] of Object.entries(unsure)) {
    it(`rejects a join, and does not drop its sends in silence, if its callback ${act}`, async () => {
      const { bus, arrived } = await open();
      const client = await appPool(later, { connectionString: url }).connect();
      later(() => client.release(true));
      await client.query('begin; savepoint a');
      const work = (tx) => tx.send('out', 1).then(() => client.query(statement));
      await assert.rejects(bus.join(client, work), { code });
      await client.query('commit');
      assert.deepEqual(await arrived(), []);
    });
  }

  it('does not take RESET ALL for a rollback in a transaction of its own', async () => {
    const { bus, arrived } = await open();
    const sendAround = (n, before, after) =>
      bus.transaction(async (tx) => {
        await tx.db.query(before);
        tx.send('out', n, { key: 'k' });
        await tx.db.query(after);
      });
    await sendAround(1, 'select', 'reset all; savepoint b');
    await assert.rejects(sendAround(2, 'savepoint a', 'reset all; savepoint b'), { code: 'COMMIT_REJECTED' });
    assert.deepEqual(await arrived(), [1]);
  });

  it('fails a handler that returns with a query that never ends, and goes on', async () => {
    const { bus, addNote, readNotes } = await open({ timeoutMs: 1000 });
    const handler = async ({ body }, tx) => {
      if (body === 'good') await addNote(tx.db, body);
      else tx.db.query('select pg_sleep(600)').catch(() => {});
    };
    await bus.subscribe('billing', handler, { maxAttempts: 1, concurrency: 1 });
    await Promise.all(['bad', 'good'].map((body) => bus.send('billing', body)));
    assert.match((await until(async () => (await bus.held.list({ reason: 'failed' }))[0])).error, /did not await/);
    await until(async () => (await readNotes()).length === 1);
  });

  it("holds up no other key behind one handler's slow commit", async () => {
    const { bus, schema, addNote, readNotes } = await open();
    const locker = await appPool(later, { connectionString: url }).connect();
    later(() => locker.release(true));
    await locker.query(`select pg_advisory_lock(15); create table "${schema}".slow (n int);
      create function "${schema}".wait() returns trigger language plpgsql as
        $$ begin perform pg_advisory_xact_lock(15); return null; end $$;
      create constraint trigger wait after insert on "${schema}".slow initially deferred
        for each row execute function "${schema}".wait()`);
    await Promise.all(range(200).map((n) => bus.send('billing', n)));
    await bus.subscribe('billing', ({ body }, tx) =>
      body === 50 ? tx.db.query(`insert into "${schema}".slow values (1)`) : addNote(tx.db, body),
    );
    await until(async () => (await readNotes()).length === 199);
    await locker.query('select pg_advisory_unlock(15)');
  });

  describe('under SERIALIZABLE', () => {
    const byDefault = { settings: { default_transaction_isolation: 'serializable' } };

    /** Books the only seat if it is free. The first two calls both look before either books. */
    function booker(notes) {
      let looked = 0;
      return async (tx, name) => {
        const { rowCount } = await tx.db.query(`select from ${notes}`);
        looked++;
        await until(() => looked >= 2);
        if (rowCount === 0) await tx.db.query(`insert into ${notes} (note) values ($1)`, [name]);
        return rowCount === 0;
      };
    }

    it('lets one of two once calls book the last seat', async () => {
      const { bus, notes, readNotes } = await open(byDefault);
      const book = booker(notes);
      const booked = await Promise.all(['a', 'b'].map((id) => bus.once(id, {}, (tx) => book(tx, id))));
      assert.deepEqual([booked.sort(), (await readNotes()).length], [[false, true], 1]);
    });

    for (const [source, options, own] of [
      ["the database's default", byDefault, {}],
      ["the store's option", { isolation: 'serializable' }, {}],
      ["the subscription's option", {}, { isolation: 'serializable' }],
    ]) {
      it(`lets one of two handlers book it, by ${source}, and spends no attempt`, async () => {
        const { bus, notes, readNotes, errors } = await open(options);
        const book = booker(notes);
        await bus.subscribe('seats', ({ body }, tx) => book(tx, body), { maxAttempts: 1, ...own });
        await Promise.all([bus.send('seats', 'a'), bus.send('seats', 'b')]);
        await until(async () => (await bus.stats()).destinations.seats.handled === 2);
        assert.deepEqual([(await readNotes()).length, await bus.held.list(), errors], [1, [], []]);
      });
    }

    it("makes no conflicts of its own among handlers that share nothing, and keeps each key's order", async () => {
      const { bus, addNote, readNotes, errors } = await open(byDefault);
      let calls = 0;
      await Promise.all(range(400).map((n) => bus.send('billing', n, { key: `k${n % 20}` })));
      await bus.subscribe('billing', ({ body }, tx) => ++calls && addNote(tx.db, body));
      const handled = await until(async () => (await readNotes()).length === 400 && readNotes());
      const byKey = (list) => list.map(Number).sort((a, b) => (a % 20) - (b % 20));
      assert.deepEqual([calls, byKey(handled), errors], [400, byKey(range(400)), []]);
    });
  });

  it('starts each handler and listener in a clean async context', async () => {
    const { bus } = await open();
    const tenant = new AsyncLocalStorage();
    later(() => tenant.disable());
    const seen = [];
    let broken = true;
    bus.on('held', () => seen.push(tenant.getStore()));
    const handler = async ({ body }, tx) => {
      seen.push(tenant.getStore());
      tenant.enterWith(`before ${body}`);
      await tx.db.query('select');
      tenant.enterWith(`after ${body}`);
      if (body === 0 && broken) throw new Error('not yet');
    };
    await tenant.run('subscribing', () => bus.subscribe('billing', handler, { maxAttempts: 1, concurrency: 2 }));
    await tenant.run('sending', async () => {
      for (const n of range(5)) await bus.send('billing', n);
      await bus.transaction((tx) => [5, 6, 7].map((n) => tx.send('billing', n)));
    });
    await until(async () => (await bus.held.list({ reason: 'failed' })).length === 1);
    broken = false;
    await tenant.run('operator', () => bus.held.retry({ reason: 'failed' }));
    await until(async () => (await bus.stats()).destinations.billing.handled === 8);
    assert.deepEqual(seen, Array(10).fill(undefined));
  });

  describe('holds a message as failed, with its own error, and handles its neighbours, when it', () => {
    const faults = {
      'always gets its session killed': [
        (tx) => tx.db.query('select pg_terminate_backend(pg_backend_pid())'),
        /terminating connection due to administrator command/,
      ],
      'always idles for longer than the database allows': [
        async (tx) => {
          await tx.db.query(`set local idle_in_transaction_session_timeout = 20`);
          await new Promise((resolve) => tx.db.once('error', resolve));
        },
        /keeps being cut off.*idle-in-transaction timeout/,
      ],
      'throws with a cursor open': [
        async (tx) => {
          await tx.db.query(new Cursor('select generate_series(1, 100)')).read(1);
          throw new Error('bad row');
        },
        /^bad row$/,
      ],
      'throws with a long query running': [
        (tx) => {
          tx.db.query('select pg_sleep(600)').catch(() => {});
          throw new Error('gave up');
        },
        /^gave up$/,
      ],
      'makes its transaction read-only, and sends': [
        async (tx) => {
          await tx.db.query('set transaction read only');
          tx.send('out', 1);
        },
        /read-only transaction/,
      ],
    };
    for (const [fault, [act, error]] of Object.entries(faults)) {
      it(fault, async () => {
        const { bus, addNote, readNotes } = await open();
        const handler = ({ body }, tx) => (body === 'bad' ? act(tx) : addNote(tx.db, body));
        await bus.subscribe('billing', handler, { maxAttempts: 2, backoffMs: 1 });
        for (const body of ['bad', 'good']) await bus.send('billing', body);
        const held = await until(async () => (await bus.held.list({ reason: 'failed' }))[0]);
        assert.match(held.error, error);
        assert.deepEqual(await readNotes(), ['good']);
      });
    }
  });

  it('commits a handler that returns with a cursor open', async () => {
    const { bus, addNote, readNotes } = await open();
    await ways.handler(bus, async (tx) => {
      await addNote(tx.db, 'kept');
      await tx.db.query(new Cursor('select generate_series(1, 100)')).read(1);
    });
    assert.deepEqual(await readNotes(), ['kept']);
  });

  it('lets an index be built concurrently during a backlog', async () => {
    const { bus, schema } = await open();
    await sql(url, `create table "${schema}".other (n int)`);
    await Promise.all(range(5000).map((n) => bus.send('billing', n)));
    let calls = 0;
    await bus.subscribe('billing', (_, tx) => ++calls && tx.db.query('select pg_sleep($1)', [0.02]));
    await until(() => calls > 100);
    await sql(url, `create index concurrently on "${schema}".other (n)`);
    assert.ok(calls < 4000, `${calls} calls came first`);
  });

  it("holds up no other key behind one handler's slow first query", async () => {
    const { bus, addNote, readNotes } = await open();
    const locker = await appPool(later, { connectionString: url }).connect();
    later(() => locker.release(true));
    await locker.query('select pg_advisory_lock(14)');
    await Promise.all(range(600).map((n) => bus.send('billing', n, { key: n === 300 ? 'slow' : `k${n % 40}` })));
    await bus.subscribe('billing', ({ body }, tx) =>
      body === 300 ? tx.db.query('select pg_advisory_xact_lock($1)', [14]) : addNote(tx.db, body),
    );
    await until(async () => (await readNotes()).length === 599);
    await locker.query('select pg_advisory_unlock(14)');
  });
});
