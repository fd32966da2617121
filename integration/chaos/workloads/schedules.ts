// Transactions send delayed messages, and every sender puts one schedule, which ticks each second.
import { onceStoreIsUp } from '../../support/fleet/replica.ts';
import type { Route } from '../../support/fleet/workload.ts';
import { type ChaosWorkload, eachOnce, effectsOn, idsOf, without } from './workload.ts';

const LONGEST_DELAY_MS = 3000;

const namesOf = ({ destination }: Pick<Route, 'destination'>) => ({
  ticks: `${destination}-ticks`,
  early: `${destination}/early`,
});

export const schedules: ChaosWorkload = {
  routes(prefix, [kind]) {
    const destination = `${prefix}delayed`;
    const sides = [namesOf({ destination }).ticks];
    // A delayed message is a transaction of its own, and takes its place in a key's order only when it falls due.
    return [{ destination, sides, via: [kind], form: 'subscribe', maxMessages: 1, keyless: true }];
  },

  warmBooks: (route) => [namesOf(route).ticks],

  send(tx, { route, body }) {
    const at = new Date(Date.now() + (body.cents % LONGEST_DELAY_MS));
    tx.send(route.destination, body, { id: body.id, at, headers: { due: at.toISOString() } });
  },

  async inSender(replica, route) {
    const { ticks } = namesOf(route);
    const schedule = { name: ticks, cron: '* * * * * *', destination: ticks, body: {} };
    await onceStoreIsUp(() => replica.bus.schedules.put(schedule));
  },

  async inReceiver(replica, route) {
    const { ticks, early } = namesOf(route);
    async function noteIfEarly(tx, id: string, due: string): Promise<void> {
      if (Date.now() < Date.parse(due)) await replica.note(tx, early, id, due);
    }
    async function onMessage(message, tx): Promise<void> {
      await noteIfEarly(tx, message.id, message.headers.due);
      await replica.handle(tx, route.destination, [message]);
    }
    async function onTick({ headers: { 'txwire-tick': tick } }, tx): Promise<void> {
      await noteIfEarly(tx, tick, tick);
      await replica.note(tx, ticks, new Date(tick).toISOString());
    }
    await onceStoreIsUp(() => replica.bus.subscribe(route.destination, onMessage, { concurrency: 4 }));
    await onceStoreIsUp(() => replica.bus.subscribe(ticks, onTick, { concurrency: 4 }));
  },

  async drain(route, { fleet, shop, stoppedAt, untilNone }) {
    const { ticks } = namesOf(route);
    await untilNone('ticks that have not come', async () => {
      const found = idsOf(await fleet.books.effects(ticks));
      return without(ticksUpTo(stoppedAt, found), found);
    });
    await shop.schedules.remove(ticks);
  },

  async judge(route, { books }, history) {
    const { ticks, early } = namesOf(route);
    const found = idsOf(await books.effects(ticks));
    return {
      counts: { 'delayed messages': effectsOn(route, history).length, 'ticks of a schedule': found.length },
      anomalies: [
        ...eachOnce(ticks, ticksUpTo(Math.max(...found.map(Date.parse)), found), found),
        ...(await books.effects(early)).map(({ message, digest }) => ({
          kind: 'released-early' as const,
          subject: message,
          observer: route.destination,
          detail: `it was due at ${digest}`,
        })),
      ],
    };
  },
};

/** Every second from the first of the ticks that were found. */
function ticksUpTo(end: number, found: readonly string[]): string[] {
  const first = Math.min(...found.map(Date.parse));
  return Array.from({ length: Math.floor((end - first) / 1000) + 1 }, (_, n) =>
    new Date(first + n * 1000).toISOString(),
  );
}
