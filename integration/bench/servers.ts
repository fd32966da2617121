import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { type Server, type ServerKind, startServer, uniqueName, until } from '@txwire/testing';
import { Redis } from 'ioredis';
import pg from 'pg';
import { childPids } from './proc.ts';
import type { BrokerName, Job, Trial } from './trial.ts';

/** A server that has run for a while reuses its log files. A new one would make each of them during the first runs. */
const KEEP_WAL = 'min_wal_size = 1GB';
const MAKE_WAL = `do $$ begin
  for i in 1 .. 40 loop perform pg_logical_emit_message(false, 'bench', ''), pg_switch_wal(); end loop;
end $$`;

/** Logical decoding is for one peer alone: it would make every other side write more WAL. */
const SERVERS = {
  postgres: { kind: 'postgres', config: KEEP_WAL },
  logical: { kind: 'postgres', config: `${KEEP_WAL}\nwal_level = logical` },
  rabbitmq: { kind: 'rabbitmq' },
  redis: { kind: 'redis' },
  nats: { kind: 'nats' },
  redisStore: { kind: 'redis' },
  mysql: { kind: 'mysql', config: 'innodb-log-file-size = 512M\ninnodb-buffer-pool-size = 512M' },
} as const;
type Role = keyof typeof SERVERS;

const roleOf = (broker: BrokerName): Role => (broker === 'bullmq' ? 'redis' : broker);

/** Private servers, each started when a run first needs it. */
export class Servers {
  readonly #running = new Map<Role, { server: Server; pids: number[] }>();

  /** Gives `use` a new database and new names, and clears up after it. */
  async withJob<T>(trial: Trial, broker: BrokerName, use: (job: Job) => Promise<T>): Promise<T> {
    const name = uniqueName('bench');
    const database = await this.#get(trial.side === 'pg-transactional-outbox' ? 'logical' : 'postgres');
    const proxies: (() => void)[] = [];
    const reach = (url: string) => (trial.delayMs ? delayed(url, trial.delayMs, proxies) : url);
    const urls: Job['urls'] = { postgres: await reach(new URL(name, database.server.url).href) };
    const pids = { postgres: database.pids, broker: [] as number[] };
    for (const one of [broker, trial.secondPath, trial.store === 'redis' && ('redisStore' as const)]) {
      if (!one) continue;
      const { server, pids: own } = await this.#get(one === 'redisStore' ? one : roleOf(one));
      urls[one] = await reach(server.url);
      pids.broker.push(...own);
      if (server.kind === 'redis') await flush(server.url);
    }
    if (trial.store === 'mysql') urls.mysql = await reach((await this.#get('mysql')).server.url);

    await administer(database.server.url, `create database ${name}`);
    try {
      return await use({ trial, broker, name, urls, pids });
    } finally {
      for (const close of proxies) close();
      // This forces a checkpoint, so no run pays for the one before. It fails until replication slots are free.
      const drop = (how: string) => administer(database.server.url, `drop database ${name} ${how}`);
      // A pool's `end` resolves before its sockets close, and force would make them fail. Without it, the server waits.
      await until(() => drop('').catch(() => drop('with (force)')));
    }
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ server }) => server.stop()));
    this.#running.clear();
  }

  async #get(role: Role) {
    let running = this.#running.get(role);
    if (!running) {
      const { kind, ...options } = SERVERS[role];
      const others = childPids();
      const server = await startServer<ServerKind>(kind, options);
      const pids = server.backend === 'process' ? childPids().filter((pid) => !others.includes(pid)) : [];
      if (kind === 'postgres') await administer(server.url, MAKE_WAL).then(() => administer(server.url, 'checkpoint'));
      running = { server, pids };
      this.#running.set(role, running);
    }
    return running;
  }
}

async function administer(url: string, sql: string): Promise<unknown> {
  const client = new pg.Client({ connectionString: url, query_timeout: 60_000 });
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

async function flush(url: string): Promise<void> {
  const redis = new Redis(url, { commandTimeout: 60_000 });
  await redis.flushall().finally(() => redis.disconnect());
}

/** A loopback proxy that holds each reply back, without making later ones wait their turn. */
async function delayed(url: string, delayMs: number, closers: (() => void)[]): Promise<string> {
  const target = new URL(url);
  const upstream = { host: target.hostname, port: Number(target.port), noDelay: true };
  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect(upstream);
    client.on('error', () => server.destroy()).pipe(server);
    server.on('error', () => {}).on('close', () => setTimeout(() => client.destroySoon(), delayMs));
    server.on('data', (chunk) => setTimeout(() => client.write(chunk), delayMs));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => proxy.close());
  target.port = String((proxy.address() as AddressInfo).port);
  return target.href;
}
