// Events of four types on a topic exchange, or on NATS subjects. Two subscriptions are bound to some of them each.
import { type ChaosWorkload, effectsOn, strays } from './workload.ts';

const TYPES = ['order.created', 'order.paid', 'stock.moved', 'refund.paid'];

/** The pattern that each queue or durable is bound to. Nothing is bound to `stock.moved`. */
export const BINDINGS = { orders: 'order.*', audit: '*.paid' };

/** The first names its types, and the second has to learn them. */
const READERS = [
  { gets: ['order.created', 'order.paid'], namesThem: true },
  { gets: ['order.paid', 'refund.paid'], group: 'audit' },
];

const MAPPINGS = {
  rabbitmq: (name: string) => ({
    exchange: name,
    routingKeyFromType: true,
    queue: `${name}-orders`,
    groups: { audit: `${name}-audit` },
    unwanted: 'drop',
  }),
  nats: (name: string) => ({
    subject: name,
    subjectFromType: true,
    stream: name,
    durable: `${name}-orders`,
    groups: { audit: `${name}-audit` },
  }),
};

export const topics: ChaosWorkload = {
  routes: (prefix, brokers) =>
    brokers
      .filter((kind) => kind in MAPPINGS)
      .map((kind) => {
        const destination = `${prefix}${kind}-events`;
        const mapping = MAPPINGS[kind](destination);
        return { destination, via: [kind], mapping, types: TYPES, readers: READERS, form: 'subscribe', maxMessages: 8 };
      }),

  judge: async (route, _, history) => ({
    counts: { 'events through selective bindings': effectsOn(route, history).length },
    anomalies: strays(route, history),
  }),
};
