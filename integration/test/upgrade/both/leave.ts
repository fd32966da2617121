import { leftovers, TOPICS } from './leftovers.ts';
import { brokerOf, Service, type Site } from './service.ts';

/** A broker whose publishes and deliveries can be meddled with, one destination at a time. */
function meddled(broker) {
  const outcomes = new Map();
  const disguises = new Map();

  function open(context) {
    const link = broker.open(context);
    const overrides = {
      async publish(destination, messages) {
        const forced = messages.map((message) => outcomes.get(destination)?.(message));
        const passed = messages.filter((_, index) => !forced[index]);
        const results = passed.length > 0 ? await link.publish(destination, passed) : [];
        return forced.map((outcome) => (outcome ? { outcome, error: new Error('Meddled with') } : results.shift()));
      },
      consume(options) {
        const disguise = disguises.get(options.destination) ?? ((delivery) => delivery);
        return link.consume({ ...options, onDelivery: (delivery) => options.onDelivery(disguise(delivery)) });
      },
    };
    return new Proxy(link, {
      get: (_, name) => overrides[name] ?? (typeof link[name] === 'function' ? link[name].bind(link) : link[name]),
    });
  }

  return { broker: { system: broker.system, open }, outcomes, disguises };
}

/** Runs on the release, which is then killed. */
export async function leaveEverything(site: Site): Promise<void> {
  const { broker, outcomes, disguises } = meddled(brokerOf(site));
  const open = (role, options = {}) => Service.open(site, role, { broker, topics: TOPICS, ...options });
  const [shop, billing] = [await open('shop'), await open('billing')];
  const each = (step, world) =>
    Promise.all(
      Object.entries(leftovers).map(([topic, leftover]) =>
        leftover[step]?.({
          ...world,
          topic,
          force: (outcome) => outcomes.set(shop.to(topic), outcome),
          disguise: (change) => disguises.set(shop.to(topic), change),
        }),
      ),
    );
  await each('leave', { shop, billing, open });
  await shop.bus.close({ timeoutMs: 200 });
  await each('leaveLast', { shop: await open('shop', { relay: false }), billing });
}
