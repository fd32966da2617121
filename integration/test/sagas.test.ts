import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { PermanentError } from '@txwire/core';
import { inspectSagas, saga } from '@txwire/sagas';
import { testbed, until } from '@txwire/testing';
import pg from 'pg';
import { TABLES } from '../../examples/orders/shapes.ts';
import { bundled } from '../support/bundled.ts';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { storeAt, TIMING } from '../support/wiring.ts';
import { Replica } from './requests/replica.ts';

const range = (length: number) => Array.from({ length }, (_, index) => index);

scenes('a saga', (test) => {
  test('races, waits, times out, asks and compensates', ['nats', 'bullmq+sqlite', 'redis+redis'], async (scene) => {
    const charges = scene.name('charges');
    const definition = {
      name: 'order',
      destination: scene.to,
      correlate: ({ body }) => body,
      startedBy: ['placed'],
      initial: () => ({ items: 0 }),
      on: {
        placed: (it, _, tx) => it.isNew && scene.note(tx, 'placed'),
        async item(it, _, tx) {
          await scene.note(tx, ++it.state.items);
          if (it.state.items === 20) it.setTimeout('due', { afterMs: 50 });
        },
      },
      timeouts: { due: (it) => it.request('charged', charges, it.state.items) },
      outcomes: {
        async charged(_, __, tx) {
          await scene.note(tx, 'never committed');
          throw new PermanentError('It cannot be shipped.');
        },
      },
      async onFailure(it, { outcome }, tx) {
        await scene.note(tx, `refunded ${outcome.value}`);
        it.complete();
      },
    };
    const replicas = [await scene.bus('billing'), await scene.bus('billing')];
    for (const bus of replicas) await saga(bus, definition, { maxAttempts: 1 });
    await replicas[0].serve(charges, ({ body }) => 10 * body);
    const inspector = inspectSagas(replicas[1]);
    const shop = await scene.bus('shop');
    const send = (type, count) => range(count).map(() => shop.send(scene.to, 'a', { type }));
    await Promise.all(send('item', 3));
    await eventually(async () => (await inspector.list('order', { waitedMs: 0 }))[0]?.early.length === 3);
    await Promise.all([...send('placed', 4), ...send('item', 16)]);
    await scene.expect(['placed', ...range(19).map((n) => n + 1)]);
    await Promise.all(send('item', 1));
    await scene.expect(['placed', ...range(20).map((n) => n + 1), 'refunded 200']);
    assert.equal((await inspector.get('order', 'a')).status, 'completed');
    assert.deepEqual(await inspector.list('order', { waitedMs: 0 }), []);
  });
});

// SQLite runs one step at a time, so none can lose a race there.
describe('a slow step of a saga', function () {
  this.timeout(120_000);

  for (const store of ['postgres', 'mysql', 'redis'] as const) {
    it(`gets a turn among quick ones [${store}]`, async () => {
      await using bed = await testbed({ store, shared: true });
      const open = (name) => bed.bus(name, { timing: TIMING });
      const [shop, ...replicas] = [await open('shop'), await open('billing'), await open('billing')];
      const steps = async () => (await inspectSagas(replicas[0]).get('order', 'a'))?.state ?? [];
      let [runs, putOff] = [0, false];
      const definition = {
        name: 'order',
        destination: 'orders',
        correlate: () => 'a',
        startedBy: ['slow', 'quick'],
        initial: () => [],
        on: {
          quick: (it) => it.state.push('quick'),
          async slow(it) {
            const run = ++runs;
            await shop.send('orders', 0, { type: 'quick' });
            await eventually(async () => putOff || (await steps()).length === run);
            it.state.push('slow');
          },
        },
      };
      for (const bus of replicas) {
        bus.on('held', ({ error }) => {
          putOff ||= /kept losing races/.test(error);
        });
        await saga(bus, definition, { maxAttempts: 1 });
      }
      await shop.send('orders', 0, { type: 'slow' });
      await eventually(async () => (await steps()).length >= 7);
      assert.deepEqual(await steps(), [...range(5).map(() => 'quick'), 'slow', 'quick']);
    });
  }
});

/** It charges again for an id that it has seen, loses a request in twenty, and loses an answer in twenty. */
async function flakyProvider() {
  const charges: string[] = [];
  const declined = new Set<string>();
  const askedAt = new Map<string, number>();
  let calls = 0;
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://provider');
    const id = searchParams.get('id');
    const luck = ++calls % 20;
    if (pathname === '/find') askedAt.set(id, Date.now());
    // What it has said it never saw must not arrive after all.
    const overtaken = pathname === '/charge' && Number(searchParams.get('sentAt')) <= askedAt.get(id);
    if (luck === 0 || overtaken) return request.socket.destroy();
    if (pathname === '/charge' && searchParams.get('card') === 'expired') declined.add(id);
    else if (pathname === '/charge') charges.push(id);
    if (luck === 10) return request.socket.destroy();
    response.end(declined.has(id) ? 'declined' : charges.includes(id) ? 'paid' : 'unknown');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, charges, [Symbol.dispose]: close };
}

describe('the orders example', function () {
  this.timeout(300_000);

  it('runs as its README says', async () => {
    await using bed = await testbed({ store: 'postgres', shared: true });
    const env = { ...process.env, DATABASE_URL: await bed.storeUrl('shop'), AMQP_URL: '' };
    const main = await bundled(new URL('../../examples/orders/main.ts', import.meta.url));
    const { stdout } = await promisify(execFile)(process.execPath, [main], { env, timeout: 60_000 });
    assert.deepEqual(stdout.replace(/-\d+/g, '').trim().split('\n').sort(), [
      'emails: declined, declined',
      'emails: good, shipped',
      'emails: nowhere, failed',
      'emails: rare, sold out',
      'emails: unpaid, timed out',
      'refunds: nowhere',
      'shipping: good, lamp, Main Street 1',
    ]);
  });

  it('ends 1,000 orders once each, through kills, a flaky provider and timeouts that race with payments', async () => {
    const [ORDERS, ITEMS, UNITS, KILLS] = [1000, 50, 100, 4];
    await using bed = await testbed({ broker: 'redis', store: 'postgres', shared: true });
    using provider = await flakyProvider();
    const store = { kind: 'postgres', url: await bed.storeUrl('shop'), name: 'shop' } as const;
    const client = new pg.Client(store.url);
    await client.connect();
    await using _ = { [Symbol.asyncDispose]: () => client.end() };
    const rows = async (text: string) => (await client.query({ text, rowMode: 'array' })).rows;
    await client.query(`${TABLES}; create table effects (kind text, id text);
      insert into stock select 'item' || n, ${UNITS} from generate_series(0, ${ITEMS - 1}) n`);

    const main = await bundled(new URL('sagas/main.ts', import.meta.url));
    const script = { store, broker: { kind: 'redis', url: bed.brokerUrl }, provider: provider.url };
    await using first = new Replica(main, script);
    await using second = new Replica(main, script);
    await Promise.all([once(first, 'ready'), once(second, 'ready')]);
    const site = await bed.bus('site', { timing: TIMING });

    /** Of ten orders, four have time to pay, five time out at about when they do, and one never pays. Some cards come first. */
    async function place(n: number) {
      const order = `o${n}`;
      const send = (type, body) => site.send('orders', { order, ...body }, { type, key: order });
      const card = { card: n % 13 === 0 ? 'expired' : 'valid' };
      const address = n % 17 === 0 ? '' : 'Main Street';
      const payWithinMs = n % 10 < 4 ? 900_000 : (n * 37) % 3000;
      if (n % 5 === 0) await send('card', card);
      await send('placed', { item: `item${n % ITEMS}`, cents: 900, address, payWithinMs });
      if (n % 5 !== 0 && n % 10 !== 9) await send('card', card);
    }
    const ended = async () => Number(await rows('select count(*) from orders'));
    async function kill() {
      for (const turn of range(KILLS)) {
        await eventually(async () => (await ended()) >= ((turn + 0.5) * ORDERS) / (KILLS + 1));
        const replica = turn % 2 ? first : second;
        replica.child.kill('SIGKILL');
        await once(replica, 'ready');
      }
    }
    // Paced by the orders that have ended, so that every kill finds some at each step.
    async function placeAll() {
      for (let from = 0; from < ORDERS; from += 50) {
        await until(async () => (await ended()) >= from - 300, { timeoutMs: 60_000, intervalMs: 50 });
        await Promise.all(range(50).map((n) => place(from + n)));
      }
    }
    await Promise.all([placeAll(), kill()]);

    const shop = await bed.bus('shop', { store: await storeAt(store), brokers: {}, relay: false });
    const inspector = inspectSagas(shop);
    const effects = async (kind) => (await rows(`select id from effects where kind = '${kind}'`)).flat().sort();
    // A slow machine may take long, and only a standstill fails.
    for (let count = await ended(); count < ORDERS; count = await ended()) {
      await eventually(async () => (await ended()) > count).catch(async () =>
        assert.fail(`Stuck at ${count} orders. Held: ${JSON.stringify(await shop.held.list({ limit: 5 }))}`),
      );
    }
    await eventually(async () => (await inspector.list('order', { waitedMs: 0, limit: 1 })).length === 0);
    const states = await rows('select id, state from orders');
    const endedAs = (...wanted) => states.filter(([, state]) => wanted.includes(state)).map(([id]) => id);
    const shipped = endedAs('shipped').sort();
    const owed = provider.charges.filter((id) => !shipped.includes(id)).sort();
    await eventually(async () => (await rows('select from effects')).length >= ORDERS + provider.charges.length);
    await eventually(async () => (await shop.held.list()).length === 0);

    assert.equal(new Set(provider.charges).size, provider.charges.length, 'none is charged twice');
    assert.ok(shipped.every((id) => provider.charges.includes(id)));
    assert.deepEqual(await effects('shipping'), shipped);
    assert.deepEqual(await effects('refunds'), owed);
    assert.deepEqual(await effects('emails'), states.map(([id]) => id).sort());
    assert.equal(Number(await rows('select sum(units) from stock')), ITEMS * UNITS - shipped.length);
    const ways = ['shipped', 'declined', 'failed', 'timed out'].map((state) => endedAs(state).length);
    const raced = endedAs('timed out').filter((id) => owed.includes(id)).length;
    assert.ok(Math.min(...ways, raced) > 0, `Every way to end happened: ${ways}, and ${raced} paid too late`);
  });
});
