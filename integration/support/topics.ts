import { connect as connectAmqp } from 'amqplib';
import { AckPolicy, connect as connectNats } from 'nats';
import type { Scene } from './scene.ts';
import { brokerAt } from './wiring.ts';

/**
 * Routes `to` by type, over a topic exchange or NATS subjects. The subscription gets only `order.*`. Something else takes
 * `stock.*`, and any other type has nowhere to go.
 */
export async function routeByType(scene: Scene): Promise<void> {
  const route = await (scene.kind === 'nats'
    ? subjects(scene, scene.name('events'))
    : declareTopicExchange(scene.place.url, (label) => scene.name(label)));
  scene.broker = await brokerAt(scene.place, { routes: { [scene.to]: route } });
}

/** Resolves to the route. */
export async function declareTopicExchange(url: string, name: (label: string) => string) {
  const exchange = name('events');
  const connection = await connectAmqp(url);
  const channel = await connection.createChannel();
  await channel.assertExchange(exchange, 'topic');
  for (const topic of ['order', 'stock']) {
    await channel.assertQueue(name(topic));
    await channel.bindQueue(name(topic), exchange, `${topic}.*`);
  }
  await connection.close();
  return { exchange, routingKeyFromType: true, queue: name('order') };
}

async function subjects(scene: Scene, stream: string) {
  const connection = await connectNats({ servers: scene.place.url });
  const { streams, consumers } = await connection.jetstreamManager();
  const [orders, stock] = [`${stream}.order.*`, `${stream}.stock.*`];
  await streams.add({ name: stream, subjects: [orders, stock] });
  await consumers.add(stream, { durable_name: 'orders', filter_subject: orders, ack_policy: AckPolicy.Explicit });
  await connection.close();
  return { subject: stream, subjectFromType: true, stream, durable: 'orders' };
}
