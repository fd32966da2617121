import assert from 'node:assert/strict';
import { memoryBroker } from '@txwire/core';
import { brokerConformance, until } from '@txwire/testing';

const message = (text) => ({ id: text, copyId: text, body: Buffer.from(text), headers: {} });
const open = (broker, onConnect = () => {}) => broker.open({ name: 'test', onError: assert.fail, onConnect });

function consume(link, options = {}) {
  const deliveries = [];
  const onDelivery = (delivery) => deliveries.push(delivery);
  link.consume({ destination: 'q', group: undefined, prefetch: 10, sole: false, onDelivery, ...options });
  return deliveries;
}

describe('memoryBroker', () => {
  const broker = memoryBroker();
  brokerConformance({ describe, it, broker: () => broker, fanOut: () => broker, brokerIds: true });

  it('loses everything in a wipe, says so, and reuses no brokerId', async () => {
    const broker = memoryBroker();
    let connects = 0;
    const link = open(broker, () => connects++);
    const deliveries = consume(link, { prefetch: 1 });
    await link.publish('q', [message('delivered'), message('waiting')]);
    const before = await until(() => deliveries[0]);
    broker.wipe();
    assert.deepEqual([connects, before.revoked, await link.backlog('q', undefined)], [2, true, 0]);
    await link.publish('q', [message('after')]);
    const after = await until(() => deliveries[1]);
    assert.equal(after.message.id, 'after');
    assert.notEqual(after.brokerId, before.brokerId);
  });

  it('starts a new group with what the destination still keeps', async () => {
    const link = open(memoryBroker());
    await link.publish('q', ['done', 'delivered', 'waiting'].map(message));
    const own = consume(link, { prefetch: 1 });
    (await until(() => own[0])).ack();
    await until(() => own[1]);
    const audit = consume(link, { group: 'audit' });
    await until(() => audit.length === 2);
    assert.deepEqual(
      audit.map((delivery) => delivery.message.id),
      ['delivered', 'waiting'],
    );
  });

  it('shares no bytes between the publisher and its consumers', async () => {
    const link = open(memoryBroker());
    const sent = message('abc');
    await link.publish('q', [sent]);
    sent.body.fill(0);
    const own = consume(link);
    (await until(() => own[0])).message.body.fill(1);
    const audit = consume(link, { group: 'audit' });
    assert.equal((await until(() => audit[0])).message.body.toString(), 'abc');
  });

  it('counts headers towards maxMessageBytes', async () => {
    const link = open(memoryBroker({ maxMessageBytes: 10 }));
    const results = await link.publish('q', [message('12345'), { ...message('12345'), headers: { a: 'b' } }]);
    assert.deepEqual(
      results.map((result) => result.error?.code),
      [undefined, 'MESSAGE_TOO_LARGE'],
    );
  });

  it('names a bad option', () => {
    assert.throws(() => memoryBroker({ maxBytes: 1 }), /"maxBytes" is not a known option/);
    assert.throws(() => memoryBroker({ maxMessageBytes: 0 }), /"maxMessageBytes" must be >=1/);
  });
});
