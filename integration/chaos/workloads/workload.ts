import type { Bus } from '@txwire/core';
import type { Anomaly, Effect, History } from '@txwire/testing';
import type { Fleet } from '../../support/fleet/fleet.ts';
import type { FleetHistory } from '../../support/fleet/history.ts';
import type { Feature } from '../../support/fleet/replica.ts';
import type { BrokerKind } from '../../support/fleet/service.ts';
import type { Route } from '../../support/fleet/workload.ts';

/**
 * One use of txwire: what the processes do for it, and how it is judged. The checker holds every route's subscriptions
 * to the promises on transactions and order, so `judge` has only what the workload adds to those.
 */
export interface ChaosWorkload extends Feature {
  /** None, if it cannot run on these brokers. One that needs only some of them takes the first. */
  routes(prefix: string, brokers: readonly BrokerKind[]): Route[];
  /** The books that must have an entry before the first fault, to show that the subscriptions behind them have run. */
  warmBooks?(route: Route): string[];
  /** Once the load has stopped, waits for the work that the route's messages lead to. */
  drain?(route: Route, ending: Ending): Promise<unknown>;
  judge(route: Route, fleet: Fleet, history: FleetHistory): Promise<Verdict>;
}

export interface Ending {
  readonly fleet: Fleet;
  /** A bus of the senders' name, which does not relay. */
  readonly shop: Bus;
  /** When the load stopped. */
  readonly stoppedAt: number;
  /** Waits until the list of unfinished things is empty. */
  untilNone(what: string, list: () => Promise<readonly string[]>): Promise<unknown>;
}

export interface Verdict {
  /** What was done. The run fails if one of these adds up to 0. */
  readonly counts: Readonly<Record<string, number>>;
  /** For the checker. */
  readonly history?: Pick<History, 'requests' | 'executions' | 'triggers'>;
  readonly anomalies?: readonly Anomaly[];
}

export const idsOf = (effects: readonly Effect[]) => effects.map(({ message }) => message);

export function without(ids: Iterable<string>, others: Iterable<string>): string[] {
  const known = new Set(others);
  return [...ids].filter((id) => !known.has(id));
}

export function effectsOn({ destination }: Route, { subscriptions }: FleetHistory): Effect[] {
  return subscriptions.filter((each) => each.destination === destination).flatMap(({ effects }) => effects);
}

/** `found` must have each of the `expected` once, and nothing else. */
export function eachOnce(observer: string, expected: readonly string[], found: readonly string[]): Anomaly[] {
  const seen = new Set<string>();
  const repeats = found.filter((id) => seen.has(id) || !seen.add(id));
  const anomalies = (kind: Anomaly['kind'], detail: string, ids: string[]) =>
    ids.map((subject) => ({ kind, subject, observer, detail }));
  return [
    ...anomalies('lost', 'it has no entry', without(expected, found)),
    ...anomalies('duplicated', 'it has a second entry', repeats),
    ...anomalies('invented', 'it should have no entry', without(found, expected)),
  ];
}

/** No subscription to the route may have handled a message of a type that it does not get. */
export function strays({ destination }: Route, { subscriptions, excuses }: FleetHistory): Anomaly[] {
  const filtered = new Set(excuses.map(({ subscription, message }) => `${subscription} ${message}`));
  return subscriptions
    .filter((each) => each.destination === destination)
    .flatMap(({ name: observer, effects }) =>
      idsOf(effects)
        .filter((id) => filtered.has(`${observer} ${id}`))
        .map((subject) => ({ kind: 'invented', subject, observer, detail: 'its type is not meant to get there' })),
    );
}
