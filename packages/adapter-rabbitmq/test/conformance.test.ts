import { brokerConformance } from '@txwire/testing';
import { connect } from 'amqplib';
import { rabbitmq } from '../src/index.ts';

async function deleteDestination(url: string, destination: string): Promise<void> {
  const connection = await connect(`${url}?frameMax=131072`);
  await (await connection.createChannel()).deleteQueue(destination);
  await connection.close();
}

describe('rabbitmq, default queues', function () {
  // One check starts the server three times.
  this.timeout(180_000);
  const broker = (url: string) => rabbitmq(url);
  const isOldest = import.meta.resolve('amqplib').includes('/amqplib@0.10.');
  const skip = isOldest ? { 'named __proto__': 'amqplib 0.10.0 drops it while it decodes' } : {};
  brokerConformance({ describe, it, server: 'rabbitmq', broker, fanOut: broker, deleteDestination, skip });
});

// Each new quorum queue costs a second, so this run keeps to the checks in which the queue's type plays a part.
describe('rabbitmq, quorum queues', () => {
  const chosen = /resizes|on stop|on close|sole consumer|deleted destination/;
  const some = (title: string, body: () => Promise<void>) =>
    chosen.test(title) ? it(title, body) : it.skip(`${title} (run on default queues only)`, body);
  const broker = (url: string) => rabbitmq(url, { queueType: 'quorum' });
  brokerConformance({
    describe,
    it: Object.assign(some, { skip: it.skip }),
    server: 'rabbitmq',
    broker,
    deleteDestination,
  });
});
