import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { rabbitmq, wrapConsume } from '../src/index.ts';
import { bareConnection, cleanUp, Gate, networkFieldCases, openBus } from './support.ts';

describe('a bus on rabbitmq', () => {
  afterEach(cleanUp);
  networkFieldCases('rabbitmq', rabbitmq);

  describe('wrapConsume', () => {
    async function setUp() {
      const { url } = await sharedServer('rabbitmq');
      const name = uniqueName('wrapped');
      const connection = await bareConnection(url);
      const channel = await connection.createChannel();
      await channel.assertQueue(name);
      await channel.prefetch(1);
      return { url, name, connection, channel, ...(await openBus('receiver')) };
    }

    it("handles whole transactions beyond the app's prefetch, and a plain producer's repeat once", async () => {
      const { url, name, channel, bus, record, handled, duplicates } = await setUp();
      await channel.consume(name, await wrapConsume(bus, channel, name, record));
      const sender = await openBus('sender', rabbitmq(url));
      await sender.bus.transaction((tx) => Promise.all([1, 2, 3].map((body) => tx.send(name, body))));
      await handled(3);
      const plain = { messageId: 'p', contentType: 'application/json' };
      for (const body of ['4', '4']) channel.sendToQueue(name, Buffer.from(body), plain);
      await until(() => duplicates.length > 0);
      assert.deepEqual(await handled(4), [1, 2, 3, 4]);
    });

    it('finishes a handler whose channel closes, and knows the redelivery on the next channel', async () => {
      const { name, connection, channel, bus, record, handled, duplicates } = await setUp();
      const gate = new Gate();
      await channel.consume(
        name,
        await wrapConsume(bus, channel, name, (got, tx) => gate.pass().then(() => record(got, tx))),
      );
      channel.sendToQueue(name, Buffer.from('1'), { messageId: 'p', contentType: 'application/json' });
      await until(() => gate.reached);
      await channel.close();
      gate.open();
      await handled(1);
      const next = await connection.createChannel();
      await next.consume(name, await wrapConsume(bus, next, name, record));
      await until(() => duplicates.length > 0);
      assert.deepEqual(await handled(1), [1]);
    });

    it('leaves a message at the broker once the bus has closed', async () => {
      const { name, connection, channel, bus, record } = await setUp();
      await assert.rejects(wrapConsume(bus, name as never, name, record), { code: 'INVALID_OPTION' });
      const callback = await wrapConsume(bus, channel, name, record);
      await callback(null);
      await bus.close();
      channel.sendToQueue(name, Buffer.from('1'));
      await new Promise((resolve) => channel.consume(name, (raw) => resolve(callback(raw))));
      await channel.close();
      const next = await connection.createChannel();
      assert.equal(String((await until(() => next.get(name))).content), '1');
    });
  });
});
