import assert from 'node:assert/strict';
import { jetstream } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { AckPolicy } from 'nats';
import { nats, wrapMessages } from '../src/index.ts';
import { afterTest, bareConnection, cleanUp, Gate, networkFieldCases, openBus } from './support.ts';

describe('a bus on nats', () => {
  afterEach(cleanUp);
  networkFieldCases('nats', (url) => nats(url, { ackWaitMs: 2000 }));

  describe('wrapMessages', () => {
    async function setUp() {
      const { url } = await sharedServer('nats');
      const name = uniqueName('wrapped');
      const client = await bareConnection(url);
      const { streams, consumers } = await client.jetstreamManager();
      await streams.add({ name });
      await consumers.add(name, { durable_name: 'app', ack_policy: AckPolicy.Explicit });
      const consumer = await client.jetstream().consumers.get(name, 'app');
      const unacknowledged = async () => (await consumer.info()).num_ack_pending;
      return { url, name, client, consumer, unacknowledged, ...(await openBus('receiver')) };
    }

    it('handles a whole transaction from a loop that awaits each message', async () => {
      const { url, name, consumer, unacknowledged, bus, record, handled } = await setUp();
      const sender = await openBus('sender', nats(url));
      await sender.bus.transaction((tx) => Promise.all([1, 2, 3].map((body) => tx.send(name, body))));
      const handle = await wrapMessages(bus, name, record);
      for await (const raw of await consumer.fetch({ max_messages: 3 })) await handle(raw);
      assert.deepEqual(await handled(3), [1, 2, 3]);
      await until(async () => (await unacknowledged()) === 0);
    });

    it('knows a redelivery with no id, whichever client read it', async () => {
      const { url, name, client, consumer, bus, record, handled, duplicates } = await setUp();
      await client.jetstream().publish(name, '1');
      const successor = await connect({ servers: url });
      afterTest(() => successor.close());
      const handle = await wrapMessages(bus, name, record);
      const first = await consumer.next();
      first?.nak();
      const again = await (await jetstream(successor).consumers.get(name, 'app')).next();
      assert.ok(first && again);
      await handle(again);
      await handle(first);
      assert.deepEqual([await handled(1), duplicates.length], [[1], 1]);
    });

    it('keeps a slow message alive, and acknowledges nothing once the bus has closed', async () => {
      const { name, client, consumer, unacknowledged, bus } = await setUp();
      for (const body of ['1', '2']) await client.jetstream().publish(name, body);
      const [slow, late] = [await consumer.next(), await consumer.next()];
      assert.ok(slow && late);
      const gate = new Gate();
      const handle = await wrapMessages(bus, name, () => gate.pass());
      await assert.rejects(handle({} as never), { code: 'INVALID_MESSAGE' });
      const signs = client.subscribe(`$JS.ACK.${name}.>`, { max: 1 });
      const handling = handle(slow);
      for await (const sign of signs) assert.equal(sign.string(), '+WPI');
      gate.open();
      await handling;
      await bus.close();
      await assert.rejects(handle(late), { code: 'CLOSED' });
      await until(async () => (await unacknowledged()) === 1);
    });
  });
});
