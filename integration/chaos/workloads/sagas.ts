// Each transaction starts an instance, in which a request's outcome and two timeouts race. Every step writes down its
// name and the count of steps in the instance's state, so a step that is lost, doubled or run on a stale state shows.
import { PermanentError } from '@txwire/core';
import { saga } from '@txwire/sagas';
import type { Anomaly } from '@txwire/testing';
import { onceStoreIsUp, type Replica } from '../../support/fleet/replica.ts';
import { type Route, transactionOf } from '../../support/fleet/workload.ts';
import { type ChaosWorkload, eachOnce, effectsOn, idsOf, without } from './workload.ts';

/** The deadline may beat the reminder, but the reminder clears it. */
const COURSES =
  /^(item )+((deadline )?reminder (charged|refunded)|(deadline )?(charged|refunded) reminder|(charged|refunded) deadline reminder)$/;

const namesOf = ({ destination }: Pick<Route, 'destination'>) => ({
  inbox: `${destination}-inbox`,
  charges: `${destination}-charges`,
  steps: `${destination}/steps`,
  completions: `${destination}/completions`,
});

export const sagas: ChaosWorkload = {
  routes(prefix, [kind]) {
    const destination = `${prefix}sagas`;
    const { inbox, charges } = namesOf({ destination });
    return [{ destination, sides: [inbox, charges], via: [kind], types: ['item'], form: 'subscribe', maxMessages: 3 }];
  },

  warmBooks: (route) => [namesOf(route).completions],

  async inReceiver(replica, route) {
    const { charges } = namesOf(route);
    const charge = ({ body }, tx) => replica.note(tx, charges, body.instance);
    await onceStoreIsUp(() => replica.bus.serve(charges, charge, { concurrency: 4 }));
    await onceStoreIsUp(() => saga(replica.bus, definition(replica, route), { concurrency: 4 }));
  },

  drain: (route, { fleet: { books }, untilNone }) =>
    untilNone('sagas that have not completed', async () => {
      const started = idsOf(await books.effects(route.destination)).map(transactionOf);
      return without(started, idsOf(await books.effects(namesOf(route).completions)));
    }),

  async judge(route, { books }, history) {
    const { steps, charges, completions } = namesOf(route);
    const started = [...new Set(idsOf(effectsOn(route, history)).map(transactionOf))];
    const courses = new Map<string, string[][]>();
    for (const { message, digest } of await books.effects(steps)) {
      courses.set(message, [...(courses.get(message) ?? []), digest.split(' ')]);
    }
    const isSound = (course: string[][]) =>
      course.every(([count], n) => Number(count) === n + 1) && COURSES.test(course.map(([, name]) => name).join(' '));
    const unsound = [...courses]
      .filter(([, course]) => !isSound(course))
      .map(
        ([subject, course]): Anomaly => ({
          kind: 'torn',
          subject,
          observer: steps,
          detail: `its steps were ${course.join(' ')}`,
        }),
      );
    const completed = idsOf(await books.effects(completions));
    return {
      counts: {
        'sagas completed': completed.length,
        'sagas compensated': [...courses.values()].flat().filter(([, name]) => name === 'refunded').length,
      },
      anomalies: [
        ...unsound,
        ...eachOnce(completions, started, completed),
        ...eachOnce(charges, started, idsOf(await books.effects(charges))),
      ],
    };
  },
};

function definition(replica: Replica, route: Route) {
  const { inbox, charges, steps, completions } = namesOf(route);

  async function step(it, name: string, tx): Promise<void> {
    const taken: string[] = it.state.steps;
    taken.push(name);
    await replica.note(tx, steps, it.id, `${taken.length} ${name}`);
    if (!taken.includes('reminder') || !(taken.includes('charged') || taken.includes('refunded'))) return;
    await replica.note(tx, completions, it.id);
    it.complete();
  }

  return {
    name: 'order',
    destination: route.destination,
    inbox,
    correlate: ({ body }) => transactionOf(body.id),
    startedBy: ['item'],
    initial: () => ({ steps: [], cents: 0 }),
    on: {
      async item(it, message, tx) {
        if (it.isNew) {
          it.request('charge', charges, { instance: it.id });
          it.setTimeout('reminder', { afterMs: 100 });
          it.setTimeout('deadline', { afterMs: 300 });
        }
        it.state.cents += message.body.cents;
        await step(it, 'item', tx);
        await replica.handle(tx, route.destination, [message]);
      },
    },
    timeouts: {
      reminder(it, tx) {
        it.clearTimeout('deadline');
        return step(it, 'reminder', tx);
      },
      deadline: (it, tx) => step(it, 'deadline', tx),
    },
    outcomes: {
      async charge(it, outcome, tx) {
        await step(it, outcome.ok ? 'charged' : outcome.error.code, tx);
        if (it.state.cents % 4 === 0) throw new PermanentError('Out of stock');
      },
    },
    onFailure: (it, { kind, error }, tx) =>
      step(it, error.message === 'Out of stock' ? 'refunded' : `failed-${kind}`, tx),
  };
}
