// A trigger stands before a subscription. One rule consumes messages, and another lets them go on.
import type { FleetMessage } from '../../support/fleet/history.ts';
import { onceStoreIsUp } from '../../support/fleet/replica.ts';
import { type ChaosWorkload, idsOf, strays } from './workload.ts';

/** Each rule runs the module of its own name. `fires` says the same as the rules, for the checker. */
const RULES = [
  { name: 'drop', when: 'type == "probe"', consume: true, fires: ({ type }: FleetMessage) => type === 'probe' },
  {
    name: 'review',
    when: 'body.cents >= 50000',
    fires: ({ type, cents }: FleetMessage) => type !== 'probe' && cents >= 50_000,
  },
];

export const triggers: ChaosWorkload = {
  routes: (prefix, [kind]) => [
    {
      destination: `${prefix}triggered`,
      via: [kind],
      types: ['paid', 'probe', 'shipped'],
      readers: [{ gets: ['paid', 'shipped'] }],
      form: 'subscribe',
      maxMessages: 10,
    },
  ],

  async inReceiver(replica, route) {
    const { destination } = route;
    const rules = RULES.map(({ fires, ...rule }) => ({ ...rule, run: { module: rule.name } }));
    const modules = Object.fromEntries(
      RULES.map(({ name }) => [name, (message, tx) => replica.handle(tx, `${destination}/${name}`, [message])]),
    );
    await onceStoreIsUp(() => replica.bus.triggers.put({ name: destination, destination, rules, concurrency: 4 }));
    await onceStoreIsUp(() => replica.bus.triggers.start({ modules }));
    await replica.subscribe(route);
  },

  async judge(route, { books }, history) {
    const sent = history.transactions.flatMap(({ messages }) =>
      messages.filter(({ destination }) => destination === route.destination),
    );
    const [drop, review] = await Promise.all(
      RULES.map(async (rule) => {
        const name = `${route.destination}/${rule.name}`;
        return {
          name,
          matches: sent.filter(rule.fires).map(({ id }) => id),
          firings: idsOf(await books.effects(name)),
        };
      }),
    );
    return {
      counts: { 'trigger firings that consumed': drop.firings.length, 'other trigger firings': review.firings.length },
      history: { triggers: [drop, review] },
      anomalies: strays(route, history),
    };
  },
};
