import type { Broker, Store } from '@txwire/core';

export const BROKERS = ['rabbitmq', 'redis', 'nats', 'bullmq'] as const;
/** Setups for a test in which the broker only carries messages. It is played on one of them. */
export const ANY_BROKER = [BROKERS] as const;

/** `quorum` is RabbitMQ with quorum queues, and `rabbitmq` has classic ones. */
export type BrokerKind = (typeof BROKERS)[number] | 'quorum';
export type StoreKind = 'postgres' | 'sqlite' | 'redis';

/** Places are plain data, so that a child process can be told of them. */
export interface BrokerPlace {
  readonly kind: BrokerKind;
  readonly url: string;
}

export interface StorePlace {
  readonly kind: StoreKind;
  /** On SQLite, a path. */
  readonly url: string;
  /** The bus's name, which also keeps its data apart on a shared server. */
  readonly name: string;
}

export const TIMING = { pollMs: 200, leaseMs: 1500, settleMs: 1000 };
const TAKEOVER_MS = 2000;

export function serverOf(kind: BrokerKind) {
  return ({ rabbitmq: 'rabbitmq', quorum: 'rabbitmq', redis: 'redis', bullmq: 'redis', nats: 'nats' } as const)[kind];
}

export function queueTypeOf(kind: BrokerKind) {
  return kind === 'quorum' ? 'quorum' : 'classic';
}

// Packages load on demand, because a child process needs only one of each sort.
export async function brokerAt({ kind, url }: BrokerPlace, options: object = {}): Promise<Broker> {
  switch (kind) {
    case 'rabbitmq':
    case 'quorum':
      return (await import('@txwire/adapter-rabbitmq')).rabbitmq(url, { queueType: queueTypeOf(kind), ...options });
    case 'redis':
      return (await import('@txwire/adapter-redis')).redis(url, { claimAfterMs: TAKEOVER_MS, ...options });
    case 'nats':
      return (await import('@txwire/adapter-nats')).nats(url, { ackWaitMs: TAKEOVER_MS, ...options });
    case 'bullmq':
      return (await import('@txwire/adapter-bullmq')).bullmq(url, { claimAfterMs: TAKEOVER_MS, ...options });
  }
}

export async function storeAt({ kind, url, name }: StorePlace): Promise<Store> {
  switch (kind) {
    case 'postgres':
      return (await import('@txwire/store-postgres')).postgres(url, { schema: name });
    case 'sqlite':
      return (await import('@txwire/store-sqlite')).sqlite(url);
    case 'redis':
      return (await import('@txwire/adapter-redis')).redisStore(url, { prefix: `${name}:txwire:` });
  }
}

/** Adds a line to the service's book, within the transaction. */
export async function writeBook({ kind, name }: StorePlace, db, value: unknown): Promise<void> {
  const line = JSON.stringify(value);
  if (kind === 'postgres') await db.query(`insert into ${name}_book (line) values ($1)`, [line]);
  else if (kind === 'sqlite') db.prepare('insert into book (line) values (?)').run(line);
  else db.rpush(`${name}:book`, line);
}
