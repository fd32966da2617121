import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Broker, Store } from '@txwire/core';
import { Failure } from './failure.ts';

/** A server's URL, and the options of its adapter or store. */
export interface Endpoint {
  readonly url: string;
  readonly options: Readonly<Record<string, unknown>>;
}

export type StoreKind = 'postgres' | 'mysql' | 'redis' | 'sqlite';
type BrokerKind = 'rabbitmq' | 'redis' | 'nats' | 'bullmq';

const STORE_SCHEMES = new Map<string, StoreKind>([
  ['postgres', 'postgres'],
  ['postgresql', 'postgres'],
  ['mysql', 'mysql'],
  ['mariadb', 'mysql'],
  ['redis', 'redis'],
  ['rediss', 'redis'],
]);
const BROKER_SCHEMES = new Map<string, { kind: BrokerKind; port: number }>([
  ['amqp', { kind: 'rabbitmq', port: 5672 }],
  ['amqps', { kind: 'rabbitmq', port: 5671 }],
  ['redis', { kind: 'redis', port: 6379 }],
  ['rediss', { kind: 'redis', port: 6379 }],
  ['nats', { kind: 'nats', port: 4222 }],
  ['tls', { kind: 'nats', port: 4222 }],
  ['bullmq', { kind: 'bullmq', port: 6379 }],
  ['bullmqs', { kind: 'bullmq', port: 6379 }],
]);

/** Each is a peer, loaded only when a URL asks for it. */
export const load = {
  rabbitmq: () => optional(import('@txwire/adapter-rabbitmq'), '@txwire/adapter-rabbitmq amqplib'),
  redis: () => optional(import('@txwire/adapter-redis'), '@txwire/adapter-redis ioredis'),
  nats: () => optional(import('@txwire/adapter-nats'), '@txwire/adapter-nats nats'),
  bullmq: () => optional(import('@txwire/adapter-bullmq'), '@txwire/adapter-bullmq bullmq ioredis'),
  postgres: () => optional(import('@txwire/store-postgres'), '@txwire/store-postgres pg'),
  mysql: () => optional(import('@txwire/store-mysql'), '@txwire/store-mysql mysql2'),
  sqlite: () => optional(import('@txwire/store-sqlite'), '@txwire/store-sqlite better-sqlite3'),
};

async function optional<T>(loading: Promise<T>, packages: string): Promise<T> {
  try {
    return await loading;
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.endsWith('MODULE_NOT_FOUND')) throw error;
    throw new Failure(`A package is not installed. Add it with: npm install ${packages}`);
  }
}

const schemeOf = (url: string): string => /^([a-z]+):\/\//.exec(url)?.[1] ?? '';

/** The file that `sqlite:PATH`, a `file:` URL or a bare path with a usual ending names. */
export function sqlitePath(url: string): string | undefined {
  if (url.startsWith('file://')) return fileURLToPath(url);
  if (url.startsWith('sqlite:')) return url.replace(/^sqlite:(\/\/)?/, '');
  return !url.includes('://') && /\.(db|sqlite3?)$/.test(url) ? url : undefined;
}

export function storeKind(url: string): StoreKind {
  const kind = sqlitePath(url) ? 'sqlite' : STORE_SCHEMES.get(schemeOf(url));
  if (kind) return kind;
  throw new Failure(
    "The store's URL is of no known kind. Use postgres://HOST/DATABASE, mysql://HOST/DATABASE, redis://HOST or sqlite:FILE.",
  );
}

/** Unless `create` is set, a store that does not exist yet is an error: its URL is probably mistyped. */
export async function storeAt({ url, options }: Endpoint, create: boolean): Promise<Store> {
  switch (storeKind(url)) {
    case 'postgres':
      return (await load.postgres()).postgres(url, create ? options : { ...options, migrate: 'verify' });
    case 'mysql':
      return (await load.mysql()).mysql(url, create ? options : { ...options, migrate: 'verify' });
    case 'redis':
      return (await load.redis()).redisStore(url, options);
    case 'sqlite': {
      const path = sqlitePath(url) as string;
      if (!create && !existsSync(path)) throw new Failure(`There is no SQLite file ${path}. Check --store.`);
      return (await load.sqlite()).sqlite(path, options);
    }
  }
}

/** For a command that needs a bus, and keeps nothing. */
export async function scratchStore(): Promise<Store> {
  return (await import('./scratch-store.ts')).scratchStore();
}

function brokerScheme(url: string): { kind: BrokerKind; port: number } {
  const scheme = BROKER_SCHEMES.get(schemeOf(url));
  if (scheme) return scheme;
  throw new Failure("A broker's URL is of no known kind. Use amqp://HOST, redis://HOST, nats://HOST or bullmq://HOST.");
}

export async function brokerAt({ url, options }: Endpoint): Promise<Broker> {
  switch (brokerScheme(url).kind) {
    case 'rabbitmq':
      return (await load.rabbitmq()).rabbitmq(url, options);
    case 'redis':
      return (await load.redis()).redis(url, options);
    case 'nats':
      return (await load.nats()).nats(url, options);
    case 'bullmq':
      return (await load.bullmq()).bullmq(url.replace('bullmq', 'redis'), options);
  }
}

/** Whether two brokers' URLs name one place, however they spell it and whoever they log in as. */
export function isSameBroker(a: Endpoint, b: Endpoint): boolean {
  const places = placesOf(a);
  return placesOf(b).some((place) => places.includes(place));
}

function placesOf({ url, options }: Endpoint): string[] {
  const { kind, port: defaultPort } = brokerScheme(url);
  return url.split(/,\s*(?=\w+:\/\/)/).map((text) => {
    if (!URL.canParse(text)) return text;
    const { hostname, port, pathname } = new URL(text);
    const host = hostname.toLowerCase().replace(/^(127\.0\.0\.1|\[::1\])$/, 'localhost');
    // The default virtual host, and the default database.
    const part = pathname.replace(kind === 'rabbitmq' ? /^\/(%2f|\/)?$/i : /^\/0?$/, '');
    return JSON.stringify([kind, host, Number(port || defaultPort), part, options.prefix]);
  });
}
