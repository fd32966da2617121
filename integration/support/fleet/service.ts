import { type Broker, type Bus, type BusOptions, type Store, txwire } from '@txwire/core';
import { databaseKindOf } from './books.ts';
import type { Workload } from './workload.ts';

export type Role = 'sender' | 'receiver';

const SERVICE_NAMES = { sender: 'shop', receiver: 'billing' } as const;

export const serviceName = ({ prefix = '' }: Workload, role: Role) => prefix + SERVICE_NAMES[role];

/** Shorter than the defaults, so that a fault of a few seconds outlasts them. */
export const TIMEOUT_MS = 3000;
export const TAKEOVER_MS = 2000;
export const TIMING = { pollMs: 500, leaseMs: 1500, settleMs: 1000 };

// Loaded on demand, because workers start many times and most need one adapter.
const adapters = {
  rabbitmq: async (url, routes) =>
    (await import('@txwire/adapter-rabbitmq')).rabbitmq(url, { routes, timeoutMs: TIMEOUT_MS }),
  nats: async (url, routes) =>
    (await import('@txwire/adapter-nats')).nats(url, { routes, timeoutMs: TIMEOUT_MS, ackWaitMs: TAKEOVER_MS }),
  redis: async (url, routes) =>
    (await import('@txwire/adapter-redis')).redis(url, { routes, timeoutMs: TIMEOUT_MS, claimAfterMs: TAKEOVER_MS }),
  bullmq: async (url, routes) =>
    (await import('@txwire/adapter-bullmq')).bullmq(url, { routes, timeoutMs: TIMEOUT_MS, claimAfterMs: TAKEOVER_MS }),
} satisfies Record<string, (url: string, routes: object) => Promise<Broker>>;

const stores = {
  postgres: async (url, schema) =>
    (await import('@txwire/store-postgres')).postgres(url, { schema, timeoutMs: TIMEOUT_MS }),
  mysql: async (url, prefix) => (await import('@txwire/store-mysql')).mysql(url, { prefix, timeoutMs: TIMEOUT_MS }),
};

export type BrokerKind = keyof typeof adapters;
export const BROKER_KINDS = Object.keys(adapters) as BrokerKind[];

export const serverKindOf = (kind: BrokerKind) => (kind === 'bullmq' ? 'redis' : kind);

/** The part of a process's settings that a deployment can change. */
export interface Wiring {
  readonly brokers: Readonly<Record<string, { kind: BrokerKind; url: string }>>;
  readonly sendVia?: readonly string[];
}

export interface ServiceSettings extends Wiring {
  readonly role: Role;
  readonly databaseUrl: string;
  readonly workload: Workload;
}

export function openBroker({ brokers, workload }: ServiceSettings, path: string): Promise<Broker> {
  const mapped = workload.routes.filter(({ mapping, via }) => mapping && via?.includes(path));
  const routes = Object.fromEntries(mapped.map(({ destination, mapping }) => [destination, mapping]));
  return adapters[brokers[path].kind](brokers[path].url, routes);
}

export function openStore({ databaseUrl }: ServiceSettings, owner: string): Promise<Store> {
  return stores[databaseKindOf(databaseUrl)](databaseUrl, `txwire_${owner}`);
}

export async function openBus(
  settings: ServiceSettings,
  extra: Pick<BusOptions, 'relay' | 'logger'> = {},
): Promise<Bus> {
  const { role, workload, sendVia } = settings;
  const brokers: Record<string, Broker> = {};
  for (const path of Object.keys(settings.brokers)) brokers[path] = await openBroker(settings, path);
  const destinations = Object.fromEntries(
    workload.routes.flatMap(({ destination, sides = [], exclusive, via, receiveVia = via }) =>
      [destination, ...sides].map((name) => [name, { exclusive, sendVia: sendVia ?? via, receiveVia }]),
    ),
  );
  const store = await openStore(settings, SERVICE_NAMES[role]);
  return txwire({ name: serviceName(workload, role), store, brokers, destinations, timing: TIMING, ...extra });
}
