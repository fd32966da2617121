import assert from 'node:assert/strict';
import { memoryBroker } from '@txwire/core';
import { brokerConformance, faulty, virtualClock } from '@txwire/testing';

const is = (id) => (_destination, message) => message.id === id;

function setUp({ seed = 1, ack = true } = {}) {
  const clock = virtualClock({ seed });
  const broker = faulty(memoryBroker({ runtime: clock }), { seed, runtime: clock });
  const events = [];
  const open = (name) =>
    broker.open({
      name,
      onError: (error) => events.push(`${name} ${error.code}`),
      onConnect: () => events.push(`${name} up`),
    });
  const [sender, receiver] = [open('sender'), open('receiver')];
  const deliveries = [];
  const onDelivery = (delivery) => deliveries.push(delivery) && ack && delivery.ack();
  receiver.consume({ destination: 'q', group: undefined, prefetch: 1000, sole: false, onDelivery });
  async function send(ids) {
    const results = await sender.publish(
      'q',
      [...ids].map((id) => ({ id, copyId: id, body: Buffer.from(id), headers: {} })),
    );
    return results.map((result) => result.outcome);
  }
  async function receivedAfter(ms) {
    await clock.advance(ms);
    return deliveries.map((delivery) => delivery.message.id).join('');
  }
  return { clock, broker, sender, receiver, events, deliveries, send, receivedAfter };
}

describe('faulty', () => {
  describe('while calm', () => {
    const broker = faulty(memoryBroker());
    brokerConformance({ describe, it, broker: () => broker, fanOut: () => broker, brokerIds: true });
  });

  for (const [fault, outcome, received] of [
    ['drop', 'confirmed', 'ac'],
    ['duplicate', 'confirmed', 'abbc'],
    ['reorder', 'confirmed', 'acb'],
    ['unconfirm', 'unknown', 'abc'],
  ]) {
    it(`${fault} turns abc into ${received}, and logs it`, async () => {
      const { broker, send, receivedAfter } = setUp();
      broker[fault](is('b'));
      assert.deepEqual(await send('abc'), ['confirmed', outcome, 'confirmed']);
      assert.equal(await receivedAfter(0), received);
      assert.deepEqual(
        broker.published.map((entry) => entry.fault),
        [undefined, fault, undefined],
      );
    });
  }

  it('lets a reordered message go when nothing follows it', async () => {
    const { broker, send, receivedAfter } = setUp();
    broker.reorder(1);
    await send('a');
    assert.deepEqual([await receivedAfter(99), await receivedAfter(1)], ['', 'a']);
  });

  it('counts a delayed message in the backlog until it arrives', async () => {
    const { broker, receiver, send, receivedAfter } = setUp();
    broker.delay(is('a'), { delayMs: 500 });
    await send('ab');
    assert.equal(await receivedAfter(499), 'b');
    assert.equal(await receiver.backlog('q', undefined), 1);
    assert.equal(await receivedAfter(1), 'ba');
  });

  it('loses no delayed message when its link closes, and leaves no timer', async () => {
    const { clock, broker, sender, send, receivedAfter } = setUp();
    broker.delay(1, { delayMs: 500 });
    await send('a');
    await sender.close();
    assert.equal(await receivedAfter(0), 'a');
    assert.equal(clock.timers, 0);
  });

  it('ends a fault after so many times, when told to, or on calm', async () => {
    const { broker, send, receivedAfter } = setUp();
    broker.drop(1, { times: 2 });
    await send('abc');
    broker.drop(1)();
    await send('d');
    broker.delay(1, { delayMs: 500 });
    await send('e');
    broker.cut();
    await broker.calm();
    await send('f');
    assert.equal(await receivedAfter(0), 'cdef');
  });

  it('cuts one bus off, takes its deliveries back, and restores it', async () => {
    const { broker, receiver, events, deliveries, send, receivedAfter } = setUp({ ack: false });
    await send('a');
    await receivedAfter(0);
    broker.cut('receiver');
    deliveries[0].ack();
    assert.equal(deliveries[0].revoked, true);
    await assert.rejects(receiver.ping(), { code: 'BROKER_UNAVAILABLE' });
    assert.deepEqual(await send('b'), ['confirmed']);
    assert.equal(await receivedAfter(1000), 'a');
    broker.restore('receiver');
    assert.equal(await receivedAfter(0), 'aab');
    assert.equal(deliveries[1].redelivered, true);
    assert.deepEqual(events.slice(2), ['receiver BROKER_UNAVAILABLE', 'receiver up']);
  });

  it('confirms nothing during a cut, not even a publish that was under way', async () => {
    const { broker, send, receivedAfter } = setUp();
    const underWay = send('a');
    broker.cut();
    assert.deepEqual([await underWay, await send('b')], [['unknown'], ['unknown']]);
    broker.restore();
    assert.equal(await receivedAfter(0), 'a');
  });

  it('repeats a run exactly from its seed', async () => {
    async function run(seed) {
      const { broker, send, receivedAfter } = setUp({ seed });
      for (const fault of ['drop', 'duplicate', 'reorder', 'delay']) broker[fault](0.2);
      for (const id of 'abcdefghijklmnopqrstuvwxyz') await send(id);
      return receivedAfter(2000);
    }
    assert.equal(await run(1), await run(1));
    assert.notEqual(await run(1), await run(2));
  });

  it('refuses bad input', () => {
    const { broker } = setUp();
    assert.throws(() => broker.drop(20), /rate from 0 to 1/);
    assert.throws(() => broker.drop(1, { delayMs: 1 }), /"delayMs" is not a known option/);
    assert.throws(() => faulty('amqp://localhost'), /give a broker/);
  });
});
