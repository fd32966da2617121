import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { testbed, uniqueName, until } from '@txwire/testing';
import { frameworks } from './frameworks.ts';

const urlOf = (server) => `http://127.0.0.1:${server.address().port}/pay`;

for (const [name, { idempotency, serve, respond, append }] of Object.entries(frameworks)) {
  describe(`Idempotency-Key on ${name} and PostgreSQL`, () => {
    let bed;
    let bus;
    let server;
    let table;
    const query = (sql) => bus.transaction(async ({ db }) => (await db.query(sql)).rows);

    beforeEach(async () => {
      bed = await testbed({ store: 'postgres' });
      bus = await bed.bus('shop');
      table = `"${uniqueName('payments')}"`;
      await query(`create table ${table} (id serial)`);
    });
    afterEach(async () => {
      server.close().closeAllConnections();
      await bed.close();
    });

    async function start(route, options = {}) {
      server = await serve(idempotency(bus, { caller: () => 'ann', ...options })(route));
      return (headers = { 'idempotency-key': 'k' }) => fetch(urlOf(server), { method: 'POST', headers });
    }

    for (const [kind, headers] of Object.entries({ 'a key': undefined, 'no key': {} })) {
      it(`answers 503 at timeoutMs, and cancels the query, for a request with ${kind}`, async () => {
        const sleeps = [6, 0];
        const route = async (_, response, { db }) => {
          await db.query(`insert into ${table} default values`);
          await db.query(`select pg_sleep(${sleeps.shift()}) as ${table}`);
          return respond(response, 201, {});
        };
        const post = await start(route, { timeoutMs: 500, required: false });
        const started = performance.now();
        assert.equal((await post(headers)).status, 503);
        const sleeping = `select from pg_stat_activity where wait_event = 'PgSleep' and query like '%${table}%'`;
        await until(async () => (await query(sleeping)).length === 0);
        assert.ok(performance.now() - started < 4000);
        await until(async () => (await post(headers)).status === 201);
        assert.equal((await query(`select from ${table}`)).length, 1);
      });
    }

    it("answers 503 after a serialization failure, if the route has read the request's stream", async () => {
      const bodies = [];
      const route = async (request, _, { db }) => {
        bodies.push(await text(request.raw ?? request));
        await db.query(`do $$ begin raise serialization_failure; end $$`);
      };
      await start(route, { fingerprint: () => null });
      const headers = { 'idempotency-key': 'k', 'content-type': 'application/xml' };
      const { status } = await fetch(urlOf(server), { method: 'POST', headers, body: '<a/>' });
      assert.deepEqual([status, bodies], [503, ['<a/>']]);
    });

    it('runs a route again after a serialization failure, with nothing left of its first response', async () => {
      let runs = 0;
      const post = await start(async (_, response, { db }) => {
        const run = ++runs;
        await db.query(`insert into ${table} default values`);
        append(response, 'set-cookie', `run${run}=yes`);
        respond(response, 201, { run });
        if (run === 1) await db.query(`do $$ begin raise serialization_failure; end $$`);
      });
      for (const request of [1, 2]) {
        const response = await post();
        assert.deepEqual([response.status, await response.json()], [201, { run: 2 }]);
        assert.deepEqual(response.headers.getSetCookie().sort(), [`late=${request}`, 'run2=yes', `session=${request}`]);
      }
      assert.equal((await query(`select from ${table}`)).length, 1);
    });
  });

  describe(`Idempotency-Key on ${name} and the Redis store`, () => {
    it('never runs a route again whose commit tore', async () => {
      const bed = await testbed({ store: 'redis' });
      const key = uniqueName('balance');
      let runs = 0;
      const route = (_, response, { db }) => {
        runs++;
        db.hincrby(key, 'cents', 1);
        db.hincrby(key, 'cents', 0.5);
        respond(response, 201, {});
      };
      const server = await serve(idempotency(await bed.bus('shop'), { caller: () => 'ann' })(route));
      try {
        for (let request = 0; request < 3; request++) {
          const response = await fetch(urlOf(server), { method: 'POST', headers: { 'idempotency-key': 'k' } });
          assert.deepEqual([response.status, runs], [500, 1]);
        }
      } finally {
        server.close().closeAllConnections();
        await bed.close();
      }
    });
  });
}
