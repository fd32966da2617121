// Keyed transactions: to an ordinary and an exclusive destination on each broker, and to one that all of them carry.
import type { Route } from '../../support/fleet/workload.ts';
import { type ChaosWorkload, effectsOn } from './workload.ts';

export const transactions: ChaosWorkload = {
  routes: (prefix, brokers) => [
    ...brokers.flatMap((kind): Route[] => [
      { destination: `${prefix}${kind}-plain`, via: [kind], form: 'subscribe', maxMessages: 50 },
      {
        destination: `${prefix}${kind}-exclusive`,
        via: [kind],
        form: 'subscribeBatches',
        maxMessages: 800,
        exclusive: true,
      },
    ]),
    { destination: `${prefix}every-path`, form: 'subscribeTransactions', maxMessages: 50, exclusive: true },
  ],

  async judge(route, _, history) {
    const kind = route.exclusive ? 'exclusive' : 'ordinary';
    return { counts: { [`messages on ${kind} destinations`]: effectsOn(route, history).length } };
  },
};
