// Transactions make requests with `tx.request`. Beside that, every sender calls `bus.request` with the same run of ids.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '@txwire/core/adapter';
import type { RequestCall } from '@txwire/testing';
import { Journal } from '../../support/fleet/journal.ts';
import { onceStoreIsUp, type Replica, type WorkerSettings } from '../../support/fleet/replica.ts';
import type { Route } from '../../support/fleet/workload.ts';
import { type ChaosWorkload, eachOnce, effectsOn, idsOf, without } from './workload.ts';

const CALL_EVERY_MS = 200;

const namesOf = ({ destination }: Pick<Route, 'destination'>) => ({
  calls: `${destination}-calls`,
  outcomes: `${destination}-outcomes`,
  executions: `${destination}/executions`,
});

const callsOf = ({ folder, name }: WorkerSettings) => new Journal<RequestCall>(folder, `${name}.calls`);

export const requests: ChaosWorkload = {
  routes(prefix, [kind]) {
    const destination = `${prefix}requests`;
    const { calls, outcomes } = namesOf({ destination });
    return [{ destination, sides: [calls, outcomes], via: [kind], form: 'subscribe', maxMessages: 1 }];
  },

  warmBooks: (route) => [namesOf(route).outcomes],

  send(tx, { route, body, key }) {
    tx.request(route.destination, body, { id: body.id, key, replyTo: namesOf(route).outcomes });
  },

  async inSender(replica, route) {
    const { calls, outcomes } = namesOf(route);
    const noteOutcome = ({ body }, tx) => replica.note(tx, outcomes, body.id, body.ok ? body.value : body.error.code);
    await onceStoreIsUp(() => replica.bus.subscribe(outcomes, noteOutcome, { concurrency: 4 }));
    replica.lanes.push(keepCalling(replica, calls));
  },

  async inReceiver(replica, route) {
    const { calls, executions } = namesOf(route);
    // No two executions give the same response, so a caller shows which one it heard from.
    async function execute({ body }, tx): Promise<string> {
      const response = randomUUID();
      await replica.note(tx, executions, body.id, response);
      return response;
    }
    async function charge(request, tx): Promise<string> {
      await replica.handle(tx, route.destination, [request]);
      return execute(request, tx);
    }
    await onceStoreIsUp(() => replica.bus.serve(route.destination, charge, { concurrency: 4 }));
    await onceStoreIsUp(() => replica.bus.serve(calls, execute, { concurrency: 4 }));
  },

  drain: (route, { fleet, untilNone }) =>
    untilNone('requests with no answer', async () => {
      const [served, outcomes] = [
        await fleet.books.effects(route.destination),
        await fleet.books.effects(namesOf(route).outcomes),
      ];
      const waiting = fleet.senders
        .flatMap(({ settings }) => callsOf(settings).read())
        .filter(({ response }) => !response);
      return [...without(idsOf(served), idsOf(outcomes)), ...waiting.map(({ id }) => id)];
    }),

  async judge(route, { books, senders }, history) {
    const names = namesOf(route);
    const [outcomes, executions] = [await books.effects(names.outcomes), await books.effects(names.executions)];
    const calls = senders.flatMap(({ settings }) => callsOf(settings).read());
    const served = [...new Set(idsOf(effectsOn(route, history)))];
    return {
      counts: { 'outcomes of tx.request': outcomes.length, 'calls of bus.request': calls.length },
      history: {
        requests: [
          ...calls,
          ...served.map((id) => ({ id })),
          ...outcomes.map(({ message, digest }) => ({ id: message, response: digest })),
        ],
        executions: executions.map(({ message, digest }) => ({ request: message, response: digest })),
      },
      anomalies: eachOnce(names.outcomes, served, idsOf(outcomes)),
    };
  },
};

/** Asks until it is answered, and then goes on to the next id. A new process takes up the call that was cut short. */
async function keepCalling({ bus, settings, journal, stopping }: Replica, destination: string): Promise<void> {
  const calls = callsOf(settings);
  const past = calls.read();
  let answered = past.filter(({ response }) => response).length;
  let waiting = past.length > answered;
  for (; !stopping.aborted; await sleep(CALL_EVERY_MS)) {
    if (!waiting && journal.allowance === 0) continue;
    const id = `call-${answered}`;
    calls.write({ id });
    waiting = true;
    try {
      calls.write({ id, response: await bus.request(destination, { id }, { id, timeoutMs: 1000 }) });
      answered++;
      waiting = false;
    } catch (error) {
      if (!hasCode(error, 'NOT_READY', 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN')) throw error;
    }
  }
}
