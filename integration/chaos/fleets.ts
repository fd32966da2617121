// The fleets of a run: one on each database, and one to upgrade. They share the brokers.
import { bundled } from '../support/bundled.ts';
import type { DatabaseKind } from '../support/fleet/books.ts';
import { Fleet } from '../support/fleet/fleet.ts';
import type { BrokerKind } from '../support/fleet/service.ts';
import { draw, type Route } from '../support/fleet/workload.ts';
import type { ChaosOptions } from './options.ts';
import { doorOf, type Site, throughDoor } from './site.ts';
import { releasedWorker } from './upgrade.ts';
import { WORKLOADS } from './workloads/index.ts';

export interface FleetPlan {
  readonly name: DatabaseKind | 'upgrade';
  readonly store: DatabaseKind;
  readonly routes: readonly Route[];
  readonly receivers: number;
  /** How many messages it may have sent when this part of the run, from 0 to 1, has passed. */
  allowance(part: number): number;
}

/** How the messages are shared among the fleets that run. */
const WEIGHTS = { postgres: 78, mysql: 18, upgrade: 4 };
const SHORT_TRANSACTION = 40;

export function planFleets({ seed, messages, stores, brokers, workloads }: ChaosOptions): FleetPlan[] {
  /** Each workload sees the brokers in an order of its own. */
  function routesOf(fleet: string, feature: string): Route[] {
    const first = draw(brokers.length, seed, fleet, feature);
    const order: BrokerKind[] = [...brokers.slice(first), ...brokers.slice(0, first)];
    return WORKLOADS[feature].routes(`${fleet}-`, order).map((route) => ({ ...route, feature }));
  }
  const chosen = workloads.filter((name) => name !== 'upgrade');
  const fleets = stores
    .map((store) => ({ name: store, store, routes: chosen.flatMap((feature) => routesOf(store, feature)) }))
    .filter(({ routes }) => routes.length > 0);
  if (workloads.includes('upgrade')) {
    const shorten = (route: Route) => ({ ...route, maxMessages: Math.min(route.maxMessages, SHORT_TRANSACTION) });
    fleets.push({ name: 'upgrade', store: 'postgres', routes: routesOf('upgrade', 'transactions').map(shorten) });
  }
  const total = fleets.reduce((sum, { name }) => sum + WEIGHTS[name], 0);
  return fleets.map((fleet) => ({
    ...fleet,
    receivers: fleet.name === 'postgres' ? 3 : 2,
    // The upgrade comes early in the run, and so does much of its fleet's work.
    allowance: (part) => ((fleet.name === 'upgrade' ? Math.sqrt(part) : part) * messages * WEIGHTS[fleet.name]) / total,
  }));
}

/** Resolves to the file that the fleet's processes start on. */
export function programOf({ name }: FleetPlan): Promise<string> {
  return name === 'upgrade' ? releasedWorker() : bundled(new URL('worker.ts', import.meta.url));
}

export function startFleet(
  plan: FleetPlan,
  program: string,
  sites: readonly Site[],
  options: ChaosOptions,
): Promise<Fleet> {
  const urlOf = (name: Site['name']) => sites.find((site) => site.name === name).url('harness');
  return Fleet.start({
    program,
    serverUrl: urlOf(plan.store),
    brokers: Object.fromEntries(options.brokers.map((kind) => [kind, { kind, url: urlOf(kind) }])),
    workload: { seed: options.seed, prefix: `${plan.name}-`, routes: plan.routes },
    senders: 2,
    receivers: plan.receivers,
    detour: (url, role, index) => throughDoor(url, doorOf(role, index), sites),
  });
}
