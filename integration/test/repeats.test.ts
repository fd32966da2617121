// Nothing shares a ledger unknowingly, applies a torn commit again, or answers before its commit is durable.
import assert from 'node:assert/strict';
import { txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { startServer } from '@txwire/testing';
import { connect } from 'amqplib';
import { Redis } from 'ioredis';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { brokerAt, storeAt } from '../support/wiring.ts';

scenes('two services on one database', (test) => {
  test(
    'cannot share a ledger unknowingly, and each gets every event in a group',
    ['rabbitmq', 'rabbitmq+sqlite', 'rabbitmq+redis'],
    async (scene) => {
      const exchange = scene.name('events');
      const connection = await connect(scene.place.url);
      scene.defer(() => connection.close());
      const channel = await connection.createChannel();
      await channel.assertExchange(exchange, 'fanout');
      const open = async (name) => {
        const queue = scene.name(name);
        await channel.assertQueue(queue);
        await channel.bindQueue(queue, exchange, '');
        const broker = await brokerAt(scene.place, {
          routes: { orders: { exchange, queue, groups: { [name]: queue } } },
        });
        const bus = await txwire({ name, store: await storeAt(await scene.store('billing')), broker });
        scene.defer(() => bus.close());
        return { bus, handler: ({ body }, tx) => scene.note(tx, `${name} ${body}`) };
      };
      const [mail, stock] = [await open('mail'), await open('stock')];
      const first = await mail.bus.subscribe('orders', mail.handler);
      await assert.rejects(stock.bus.subscribe('orders', stock.handler), {
        code: 'INVALID_OPTION',
        message: /"mail".*"group"/,
      });
      await stock.bus.subscribe('orders', stock.handler, { group: 'stock' });
      for (let n = 0; n < 20; n++) channel.publish(exchange, '', Buffer.from(`${n}`), { messageId: `event ${n}` });
      await scene.noted(40);
      assert.equal(new Set(await scene.book()).size, 40);

      await first.close();
      await stock.bus.forget({ destination: 'orders' });
      await stock.bus.subscribe('orders', stock.handler);
    },
  );
});

scenes('a commit that tears', (test) => {
  /** The second command fails inside the commit, after the first has been applied. */
  async function tearing(scene) {
    const client = new Redis((await scene.store('billing')).url);
    scene.defer(() => client.disconnect());
    const key = scene.name('account');
    const work = (tx) => {
      tx.db.hincrby(key, 'cents', 5);
      tx.db.hincrby(key, 'cents', 0.5);
    };
    return { work, cents: async () => Number(await client.hget(key, 'cents')) };
  }

  test('is not applied again by once', ['redis+redis'], async (scene) => {
    const [billing, { work, cents }] = [await scene.bus('billing'), await tearing(scene)];
    for (let n = 0; n < 3; n++) await assert.rejects(billing.once('id', {}, work), { code: 'COMMIT_TORN' });
    assert.equal(await cents(), 5);
  });

  test('is not applied again by a retry, unless the operator says so', ['redis+redis'], async (scene) => {
    const [billing, { work, cents }] = [await scene.bus('billing'), await tearing(scene)];
    await billing.subscribe(scene.to, (_, tx) => work(tx));
    await billing.send(scene.to, 1);
    const { id } = await eventually(async () => (await billing.held.list({ reason: 'torn' }))[0]);
    await assert.rejects(billing.held.retry(id), { code: 'COMMIT_TORN', message: /"again"/ });
    assert.deepEqual([await billing.held.retry({ reason: 'torn' }, { partial: true }), await cents()], [0, 5]);
    await billing.held.retry(id, { again: true });
    await eventually(async () => (await cents()) === 10);
  });

  test('cannot happen on PostgreSQL, where BEGIN and COMMIT in one query are refused', ['nats'], async (scene) => {
    const billing = await scene.bus('billing');
    const work = (tx) => tx.db.query(`BEGIN; insert into ${billing.name}_book (line) values ('1'); COMMIT;`);
    for (let n = 0; n < 3; n++) await assert.rejects(billing.once('id', {}, work), { code: 'UNSUPPORTED' });
    assert.deepEqual(await scene.book(), []);
  });
});

scenes('a synchronous standby that is cut off', (test) => {
  test('keeps once from answering, even when the commit has become visible', ['nats'], async (scene) => {
    const server = scene.own(await startServer('postgres'));
    const { url, name } = await scene.store('billing', server.url);
    const billing = await scene.bus('billing', { store: postgres(url, { schema: name, timeoutMs: 2000 }) });
    const admin = await scene.client('billing');
    const awaitStandby = async (names) => {
      await admin.query(`alter system set synchronous_standby_names = '${names}'`);
      await admin.query('select pg_reload_conf()');
      await eventually(
        async () => (await admin.query('show synchronous_standby_names')).rows[0].synchronous_standby_names === names,
      );
    };
    const book = () => billing.once('id', { timeoutMs: 0 }, (tx) => scene.note(tx, 'order').then(() => 201));
    await awaitStandby('gone');
    await eventually(async () => !(await billing.health()).ready);
    await assert.rejects(book(), { code: 'COMMIT_UNKNOWN' });
    // A cancelled wait leaves the commit visible on the primary, and on no standby.
    await admin.query(`select pg_cancel_backend(pid) from pg_stat_activity where wait_event = 'SyncRep'`);
    await scene.noted(1);
    await assert.rejects(book(), { code: 'COMMIT_UNKNOWN' });
    await awaitStandby('');
    assert.deepEqual([await eventually(() => book().catch(() => false)), await scene.book()], [201, ['order']]);
  });
});
