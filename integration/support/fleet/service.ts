import { type Broker, type Bus, type BusOptions, txwire } from '@txwire/core';
import { databaseKindOf } from './books.ts';
import type { Workload } from './workload.ts';

export type Role = 'sender' | 'receiver';

export const SERVICE_NAMES = { sender: 'shop', receiver: 'billing' } as const;

/** Shorter than the defaults, so that a fault of a few seconds outlasts them. */
export const TIMEOUT_MS = 3000;
const TAKEOVER_MS = 2000;
const TIMING = { pollMs: 250, leaseMs: 1500, settleMs: 1000 };

// Loaded on demand, because workers start many times and most need one adapter.
const adapters = {
  rabbitmq: async (url) => (await import('@txwire/adapter-rabbitmq')).rabbitmq(url, { timeoutMs: TIMEOUT_MS }),
  nats: async (url) =>
    (await import('@txwire/adapter-nats')).nats(url, { timeoutMs: TIMEOUT_MS, ackWaitMs: TAKEOVER_MS }),
  redis: async (url) =>
    (await import('@txwire/adapter-redis')).redis(url, { timeoutMs: TIMEOUT_MS, claimAfterMs: TAKEOVER_MS }),
  bullmq: async (url) =>
    (await import('@txwire/adapter-bullmq')).bullmq(url, { timeoutMs: TIMEOUT_MS, claimAfterMs: TAKEOVER_MS }),
} satisfies Record<string, (url: string) => Promise<Broker>>;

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

export async function openBus(
  settings: ServiceSettings,
  extra: Pick<BusOptions, 'relay' | 'logger'> = {},
): Promise<Bus> {
  const name = SERVICE_NAMES[settings.role];
  const brokers: Record<string, Broker> = {};
  for (const [path, { kind, url }] of Object.entries(settings.brokers)) brokers[path] = await adapters[kind](url);
  const destinations = Object.fromEntries(
    settings.workload.routes.map(({ destination, exclusive, via }) => [
      destination,
      { exclusive, sendVia: settings.sendVia ?? via, receiveVia: via },
    ]),
  );
  const store = await stores[databaseKindOf(settings.databaseUrl)](settings.databaseUrl, `txwire_${name}`);
  return txwire({ name, store, brokers, destinations, timing: TIMING, ...extra });
}
