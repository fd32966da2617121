import type { Bus } from '@txwire/core';
import type { Provider } from './provider.ts';

/** Takes payments from the broker to the provider, which cannot join a transaction. */
export function serveCharges(bus: Bus, provider: Provider) {
  return bus.serve('charges', {
    deadlineMs: 1000,
    dispatch: async ({ id, body }) => (await provider.charge(id, body.cents)).state,
    async query({ id }) {
      const charge = await provider.find(id);
      if (!charge) return { state: 'never-seen' };
      return charge.state === 'pending' ? { state: 'processing' } : { state: 'processed', result: charge.state };
    },
    commit: ({ id }, state, tx) => tx.send('outcomes', { id, state }),
  });
}
