import assert from 'node:assert/strict';
import type { Broker } from '@txwire/core/adapter';
import { until } from '@txwire/testing';
import { startBus } from './bus-cases.ts';
import { startSentinel } from './sentinel.ts';
import { bareClient, cleanUp, hear, message, open, privateServer } from './support.ts';

type Adapter = (source: never, options?: object) => Broker;

/** How a broker that lives in Redis meets servers that others have set up. `keyOf` names a key that a destination needs. */
export function serverCases(adapter: Adapter, keyOf: (destination: string) => string): void {
  const start = (source: unknown, options = {}) => open(adapter(source as never, { claimAfterMs: 400, ...options }));
  afterEach(cleanUp);

  it('connects past sentinels that are down, and follows a failover', async () => {
    const { client, newPrimary, failOver } = await startSentinel();
    const bus = start(client, { timeoutMs: 2000 });
    const listener = await bus.listen('a');
    await bus.send('a', 1);
    await listener.received(1);
    const heard = hear(bus.link, 'topic');
    await heard.echo('before');
    await failOver();
    const sent = message(2);
    await until(async () => (await bus.link.publish('kept', [sent]))[0].outcome === 'confirmed');
    assert.equal(await newPrimary.exists(keyOf('kept')), 1);
    await bus.send('a', 3);
    await until(() => listener.bodies().includes(3));
    await until(() => heard.listenings > 1);
    await heard.echo('after');
  });

  it('keeps signals within their database, and does without them for a user with no channels', async () => {
    const { url, port } = await privateServer('user shop on >pw ~* resetchannels +@all');
    const [zero, one] = [0, 1].map((db) => hear(start(`redis://127.0.0.1:${port}/${db}`).link, 'topic'));
    await zero.echo('zero');
    await one.echo('one');
    const bus = start(`redis://shop:pw@127.0.0.1:${port}`);
    const [denied, listener] = [hear(bus.link, 'topic'), await bus.listen('a')];
    for (let count = 1; count <= 5; count++) {
      bus.link.signals.send('topic', 'denied');
      await bus.send('a', count);
      await listener.received(count);
    }
    const admin = bareClient(url);
    await until(async () => /cmdstat_subscribe.*rejected_calls=1/.test(await admin.info('all')));
    assert.match(await admin.info('commandstats'), /cmdstat_publish:.*rejected_calls=1,/);
    assert.deepEqual([zero.texts, one.texts, denied.listenings, bus.errors], [['zero'], ['one'], 0, []]);
  });

  for (const limit of ['proto-max-bulk-len', 'client-query-buffer-limit']) {
    it(`refuses only the message that is over a ${limit} which it may not read`, async () => {
      const { url } = await privateServer(`${limit} 2mb\nrename-command CONFIG ""`);
      // On a busy machine, a shorter lock lapses while the large message is read.
      const bus = start(url, { claimAfterMs: 10_000 });
      const sized = (id: string, bytes: number) =>
        message(0, { id, body: Buffer.alloc(bytes, 255), contentType: 'application/octet-stream' });
      const calls = [
        [sized('a', 1), sized('over', 3e6), sized('b', 1.2e6), sized('just over', 2.2e6)],
        [sized('c', 1)],
      ];
      const results = (await Promise.all(calls.map((messages) => bus.link.publish('a', messages)))).flat();
      assert.deepEqual(
        results.map((result) => ('error' in result ? `${result.outcome} ${result.error.code}` : result.outcome)),
        ['confirmed', 'refused MESSAGE_TOO_LARGE', 'confirmed', 'refused MESSAGE_TOO_LARGE', 'confirmed'],
      );
      const { deliveries } = await bus.listen('a');
      await bus.drained('a');
      assert.deepEqual([deliveries.map((delivery) => delivery.message.id), bus.errors], [['a', 'b', 'c'], []]);
    });
  }

  it('lets a bus hold the one message that is over such a limit, and deliver the next', async () => {
    const { url } = await privateServer('proto-max-bulk-len 1mb\nrename-command CONFIG ""');
    const { bus, record, effects } = await startBus(adapter(url as never));
    await bus.subscribe('a', record);
    for (const body of [1, 'x'.repeat(2e6), 2]) await bus.send('a', body);
    await until(async () => (await effects()).length === 2);
    const [held] = await until(async () => {
      const rows = await bus.held.list({ destination: 'a' });
      return rows.length > 0 && rows;
    });
    assert.deepEqual([(await effects()).sort(), held.reason], [[1, 2], 'unsendable']);
  });

  describe('a consumer’s refusal', () => {
    let server: Awaited<ReturnType<typeof privateServer>>;
    let admin: ReturnType<typeof bareClient>;
    let bus: ReturnType<typeof open>;
    const rights = (...rules: string[]) => admin.call('acl', 'setuser', 'shop', ...rules);

    beforeEach(async () => {
      server = await privateServer('user shop on >pw ~* +@all');
      [admin, bus] = [bareClient(server.url), start(`redis://shop:pw@127.0.0.1:${server.port}`)];
    });

    it('is set while the key has the wrong type or a permission is missing, and not in an outage', async () => {
      const { consumer, received } = await bus.listen('a');
      const faults = [
        [/WRONGTYPE/, () => admin.set(keyOf('a'), 'text'), () => admin.del(keyOf('a'))],
        [/NOPERM/, () => rights('resetkeys'), () => rights('~*')],
      ] as const;
      for (const [i, [cause, spoil, mend]] of faults.entries()) {
        await spoil();
        await until(() => cause.test(consumer.refusal?.message ?? ''), { what: () => `${cause}: ${consumer.refusal}` });
        await mend();
        await until(() => !consumer.refusal);
        await bus.send('a', i);
        await received(i + 1);
        await bus.drained('a');
      }
      await rights('resetkeys');
      await until(() => consumer.refusal);
      await server.stop();
      await until(() => !consumer.refusal);
    });

    it('fails the subscription if Redis would not let it take a message', async () => {
      await rights('-xreadgroup', '-rpoplpush');
      await assert.rejects(bus.listen('a'), { code: 'BROKER_REFUSED', message: /XREADGROUP|RPOPLPUSH/ });
    });
  });
}
