// The shop sends on one broker and billing reads on another. A replica of the bridge runs in each sender's process.
import { bridge } from '@txwire/core';
import { onceStoreIsUp } from '../../support/fleet/replica.ts';
import { openBroker, openStore, TIMING } from '../../support/fleet/service.ts';
import { type ChaosWorkload, effectsOn } from './workload.ts';

export const bridged: ChaosWorkload = {
  routes: (prefix, [from, to]) =>
    to ? [{ destination: `${prefix}bridged`, via: [from], receiveVia: [to], form: 'subscribe', maxMessages: 20 }] : [],

  async inSender({ settings, buses }, { destination, via, receiveVia }) {
    const open = async () =>
      bridge({
        from: { broker: await openBroker(settings, via[0]), destination },
        to: { broker: await openBroker(settings, receiveVia[0]) },
        store: await openStore(settings, 'bridge'),
        timing: TIMING,
      });
    buses.push(await onceStoreIsUp(open));
  },

  judge: async (route, _, history) => ({ counts: { 'messages over a bridge': effectsOn(route, history).length } }),
};
