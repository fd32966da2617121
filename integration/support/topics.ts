import { connect as connectAmqp } from 'amqplib';
import { AckPolicy, connect as connectNats } from 'nats';
import type { Scene } from './scene.ts';
import { brokerAt } from './wiring.ts';

/**
 * Routes `to` by type, over a topic exchange or NATS subjects. The subscription gets only `order.*`. Something else takes
 * `stock.*`, and any other type has nowhere to go.
 */
export async function routeByType(scene: Scene, unwanted = 'hold'): Promise<void> {
  const route = await (scene.kind === 'nats'
    ? subjects(scene, scene.name('events'))
    : declareTopicExchange(scene.place.url, (label) => scene.name(label)));
  scene.broker = await brokerAt(scene.place, { routes: { [scene.to]: { ...route, unwanted } } });
}

/** Changes which types the subscription of `routeByType` gets. On NATS that is by the stream's subjects. */
export async function rebind(scene: Scene, from: string, to: string): Promise<void> {
  const events = scene.name('events');
  if (scene.kind === 'nats') {
    const connection = await connectNats({ servers: scene.place.url });
    const { streams } = await connection.jetstreamManager();
    const { subjects } = (await streams.info(events)).config;
    await streams.update(events, { subjects: subjects.with(subjects.indexOf(`${events}.${from}`), `${events}.${to}`) });
    return connection.close();
  }
  const connection = await connectAmqp(scene.place.url);
  const channel = await connection.createChannel();
  await channel.bindQueue(scene.name('order'), events, to);
  await channel.unbindQueue(scene.name('order'), events, from);
  await connection.close();
}

/** Empties the queue of `routeByType`. */
export async function purgeOrders(scene: Scene): Promise<void> {
  const onNats = scene.kind === 'nats';
  const connection = await (onNats ? connectNats({ servers: scene.place.url }) : connectAmqp(scene.place.url));
  if (onNats) await (await connection.jetstreamManager()).streams.purge(scene.name('events'));
  else await (await connection.createChannel()).purgeQueue(scene.name('order'));
  await connection.close();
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
