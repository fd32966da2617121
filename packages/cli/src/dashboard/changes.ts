import type { Bus } from '@txwire/core';
import { Refusal } from './guard.ts';
import { choiceIn, numberIn, type Route, required, skipIn } from './route.ts';

/** The routes that a read-only dashboard refuses. */
export function changesTo(bus: Bus): Record<string, Route> {
  return {
    retry: ({ partial, again, ...choice }, { signal, progress }) =>
      bus.held.retryAndWait(choiceIn(choice), {
        partial: partial === 'true',
        again: again === 'true',
        signal,
        onProgress: progress,
      }),
    discard: (query, { signal, progress }) => bus.held.discard(choiceIn(query), { signal, onProgress: progress }),
    skip: (query) => bus.held.skip(skipIn(query)),
    async edit(query, { text }) {
      const correction = { position: numberIn(query.position) ?? 1, text: await text() };
      // The page asks for the retry, so that it can say how that went.
      const edited = await bus.held.edit(required(query, 'id'), correction, { retry: false });
      if (!edited) throw new Refusal(404, 'It is no longer held.');
    },
    async erase(query) {
      const options = { destination: required(query, 'destination'), key: required(query, 'key') };
      // Under another name it would miss the service's sagas, and report that all is gone.
      if (!(await bus.replicas()).nameKnown)
        throw new Refusal(409, `Nothing was erased: the store has no trace of a service named "${bus.name}".`);
      return bus.erase(options);
    },
    enable: (query) => bus.triggers.enable(required(query, 'name')),
    disable: (query) => bus.triggers.disable(required(query, 'name')),
  };
}
