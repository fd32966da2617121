// What the app does with txwire, whichever way it is loaded: by Jest, by Vitest or from a bundle.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { createServer } = require('node:http');
const { bullmq } = require('@txwire/adapter-bullmq');
const { rabbitmq } = require('@txwire/adapter-rabbitmq');
const { dashboard } = require('@txwire/cli');
const { PermanentError, txwire } = require('@txwire/core');
const { postgres } = require('@txwire/store-postgres');
const { faulty, freePort, settled, testbed, uniqueName, until } = require('@txwire/testing');
const { Pool } = require('pg');

const { AMQP_URL, DATABASE_URL, REDIS_URL } = process.env;
const ORDERS = 20;
const LINES = [1, 2, 3];

/** Every message crosses the broker twice, one transaction rolls back, and one handler fails after it has written. */
async function billsEachLineOnce(broker) {
  const [queue, table] = [uniqueName('billing'), uniqueName('bills')];
  const pool = new Pool({ connectionString: DATABASE_URL });
  await pool.query(`create table ${table} (n serial, id int, line int)`);
  const doubling = faulty(broker);
  doubling.duplicate(1);
  const open = (name, broker) => txwire({ name, broker, store: postgres(pool, { schema: uniqueName(name) }) });
  const [shop, billing] = [await open('shop', doubling), await open('billing', broker)];
  try {
    await billing.subscribe(queue, async ({ body, attempt }, tx) => {
      await tx.db.query(`insert into ${table} (id, line) values ($1, $2)`, [body.id, body.line]);
      if (body.id === 5 && body.line === 2 && attempt === 1) throw new Error('Not yet');
    });
    const order = (tx, id) => {
      for (const line of LINES) tx.send(queue, { id, line }, { key: 'customer' });
    };
    const abandoned = shop.transaction((tx) => {
      order(tx, -1);
      throw new Error('Out of stock');
    });
    await assert.rejects(abandoned, /Out of stock/);
    const expected = [];
    for (let id = 0; id < ORDERS; id++) {
      await shop.transaction((tx) => order(tx, id));
      expected.push(...LINES.map((line) => `${id}.${line}`));
    }
    await settled(shop, billing);
    const { rows } = await pool.query(`select id || '.' || line as bill from ${table} order by n`);
    assert.equal(rows.map(({ bill }) => bill).join(), expected.join());
    assert.ok(doubling.published.filter(({ fault }) => fault === 'duplicate').length >= ORDERS);
  } finally {
    await Promise.all([shop.close(), billing.close()]);
    await pool.end();
  }
}

async function inMemory(work) {
  const bed = await testbed();
  await work(await bed.bus('shop'), bed).finally(() => bed.close());
}

module.exports = {
  'moves transactions exactly once through RabbitMQ into PostgreSQL': () => billsEachLineOnce(rabbitmq(AMQP_URL)),
  'moves transactions exactly once through BullMQ into PostgreSQL': () => billsEachLineOnce(bullmq(REDIS_URL)),

  'holds a message at its first PermanentError': () =>
    inMemory(async (bus) => {
      await bus.subscribe('billing', () => {
        throw new PermanentError('No such account');
      });
      await bus.send('billing', {});
      const [held] = await until(() => bus.held.list({ reason: 'failed' }).then((rows) => rows.length > 0 && rows));
      assert.deepEqual([held.attempts, held.error], [1, 'No such account']);
    }),

  'carries bytes and nested objects': () =>
    inMemory(async (bus, bed) => {
      const bodies = [];
      await bus.subscribe('files', ({ body }) => void bodies.push(body));
      await bus.send('files', Buffer.from('c8ff', 'hex'), { key: 'a' });
      await bus.send('files', { lines: [{ cents: 1 }] }, { key: 'a' });
      await bed.settled();
      assert.deepEqual(bodies, [Buffer.from('c8ff', 'hex'), { lines: [{ cents: 1 }] }]);
    }),

  'runs CEL rules from a YAML file': () =>
    inMemory(async (bus, bed) => {
      const reviewed = [];
      await bus.triggers.load('triggers.yaml');
      await bus.triggers.start({ modules: { review: ({ body }) => void reviewed.push(body.cents) } });
      for (const cents of [5, 500]) await bus.send('orders', { cents, lines: [{ sku: 'tea-1' }] });
      await bed.settled();
      assert.deepEqual(reviewed, [500]);
    }),

  'names the cause when a server refuses the connection': async () => {
    const opening = txwire({ name: 'shop', store: postgres(`postgres://localhost:${await freePort()}/shop`) });
    await assert.rejects(opening, ({ code, message }) => {
      assert.equal(code, 'STORE_UNAVAILABLE');
      assert.match(message, /ECONNREFUSED/);
      assert.doesNotMatch(message, / at .*:\d+:\d+/);
      return true;
    });
  },

  'serves the dashboard': () =>
    inMemory(async (bus) => {
      const server = createServer(dashboard(bus, { token: 'sixteen-letters-long' })).listen(0, '127.0.0.1');
      await once(server, 'listening');
      try {
        const page = await fetch(`http://127.0.0.1:${server.address().port}/`);
        assert.match(await page.text(), /<title>txwire/);
      } finally {
        server.close().closeAllConnections();
      }
    }),
};
