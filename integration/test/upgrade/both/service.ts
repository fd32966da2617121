import { join } from 'node:path';
import { bullmq } from '@txwire/adapter-bullmq';
import { nats } from '@txwire/adapter-nats';
import { type RabbitmqOptions, rabbitmq } from '@txwire/adapter-rabbitmq';
import { redis, redisStore } from '@txwire/adapter-redis';
import { type Bus, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sqlite } from '@txwire/store-sqlite';
import { until } from '@txwire/testing';

/** Where some services live. Every name there ends in `id`, so sites can share servers. */
export interface Site {
  readonly id: string;
  readonly broker: keyof typeof brokers;
  readonly brokerUrl: string;
  /** On RabbitMQ. */
  readonly routes?: RabbitmqOptions['routes'];
  readonly store: keyof typeof stores;
  /** On SQLite, a folder. */
  readonly storeUrl: string;
}

export const TIMING = { pollMs: 200, leaseMs: 2000, settleMs: 1000 };
const TAKEOVER_MS = 2000;

const brokers = {
  rabbitmq: (url, routes) => rabbitmq(url, { routes }),
  redis: (url) => redis(url, { claimAfterMs: TAKEOVER_MS }),
  nats: (url) => nats(url, { ackWaitMs: TAKEOVER_MS }),
  bullmq: (url) => bullmq(url, { claimAfterMs: TAKEOVER_MS }),
};

/** Each service has a book in its store, which shows what committed. */
const stores = {
  postgres: {
    open: (url, name) => postgres(url, { schema: name }),
    create: (db, book) => db.query(`create table if not exists ${book} (serial serial, line text)`),
    write: (db, book, line) => db.query(`insert into ${book} (line) values ($1)`, [line]),
    read: async (db, book) => (await db.query(`select line from ${book} order by serial`)).rows.map(({ line }) => line),
  },
  sqlite: {
    open: (folder, name) => sqlite(join(folder, `${name}.db`)),
    create: (db, book) => void db.exec(`create table if not exists ${book} (serial integer primary key, line text)`),
    write: (db, book, line) => db.prepare(`insert into ${book} (line) values (?)`).run(line),
    read: (db, book) => db.prepare(`select line from ${book} order by serial`).pluck().all(),
  },
  redis: {
    open: (url, name) => redisStore(url, { prefix: `${name}:` }),
    create() {},
    write: (db, book, line) => db.rpush(book, line),
    read: (db, book) => db.lrange(book, 0, -1),
  },
};

export const brokerOf = (site: Site) => brokers[site.broker](site.brokerUrl, site.routes);

export function eventually<T>(condition: () => T | Promise<T>, what: string) {
  return until(condition, { timeoutMs: 45_000, intervalMs: 150, what });
}

/** A bus and its book. A topic is a destination's name without the site's id. */
export class Service {
  bus: Bus;
  readonly #errors: string[] = [];
  readonly #site: Site;
  readonly #book: string;

  constructor(site: Site, role: string) {
    this.#site = site;
    this.#book = `book_${role}_${site.id}`;
  }

  static async open(site: Site, role: string, { topics = {}, ...options } = {}): Promise<Service> {
    const service = new Service(site, role);
    const name = `${role}_${site.id}`;
    service.bus = await txwire({
      name,
      store: stores[site.store].open(site.storeUrl, name),
      broker: brokerOf(site),
      destinations: Object.fromEntries(Object.entries(topics).map(([topic, value]) => [service.to(topic), value])),
      timing: TIMING,
      logger: { warn() {}, error() {} },
      ...options,
    });
    service.bus.on('error', (error) => service.#errors.push(error.message));
    await service.bus.transaction((tx) => stores[site.store].create(tx.db, service.#book));
    return service;
  }

  to(topic: string): string {
    return `${topic}_${this.#site.id}`;
  }

  async write(tx, topic: string, entry: unknown): Promise<void> {
    await stores[this.#site.store].write(tx.db, this.#book, JSON.stringify({ topic, entry }));
  }

  async entries(topic: string): Promise<unknown[]> {
    const lines = await this.bus.transaction((tx) => stores[this.#site.store].read(tx.db, this.#book));
    return lines.map((line) => JSON.parse(line)).flatMap((line) => (line.topic === topic ? [line.entry] : []));
  }

  hasEntries(topic: string, count: number) {
    return eventually(async () => (await this.entries(topic)).length >= count, `${count} entries of ${topic}`);
  }

  /** Sends one transaction. All have one key, unless the options say otherwise. */
  async send(topic: string, bodies: unknown[], options = {}): Promise<void> {
    await this.bus.transaction(async (tx) => {
      for (const body of bodies) await tx.send(this.to(topic), body, { key: 'account', ...options });
    });
  }

  /** Sends one transaction under one key, with a message of each type. Each body is the type and the round. */
  async sendTypes(topic: string, types: string[], round: number): Promise<void> {
    await this.bus.transaction((tx) => {
      for (const type of types) tx.send(this.to(topic), `${type} ${round}`, { key: 'account', type });
    });
  }

  /** Writes each transaction's bodies as one entry, unless `before` throws. */
  subscribe(topic: string, { before = (_bodies): unknown => undefined, ...options } = {}) {
    const handler = async (messages, tx) => {
      const bodies = messages.map(({ body }) => body);
      await before(bodies);
      await this.write(tx, topic, bodies);
    };
    return this.bus.subscribeTransactions(this.to(topic), handler, options);
  }

  /** Writes all that a handler can see of each message. */
  async subscribeInDetail(topic: string): Promise<void> {
    await this.bus.subscribeTransactions(this.to(topic), (messages, tx) => {
      const details = messages.map(({ body, key, type, headers, sender, transaction: { position, count } }) => {
        return { body, key, type, headers, sender, position, count };
      });
      return this.write(tx, topic, details);
    });
  }

  /** Sends a transaction that has each kind of body, and each option that travels. */
  async sendAssorted(topic: string, round: number): Promise<void> {
    await this.bus.transaction((tx) => {
      tx.send(this.to(topic), { round }, { key: 'account', type: 'paid', headers: { note: ' é\n' }, ttlMs: 600_000 });
      tx.send(this.to(topic), 'naïve', { key: 'other', id: `own-${round}` });
      tx.send(this.to(topic), Buffer.from([0, 255]));
    });
  }

  /** Writes each request's body, and answers with it and `by`. */
  serve(topic: string, by: string) {
    return this.bus.serve(this.to(topic), async ({ body }, tx) => {
      await this.write(tx, topic, [body]);
      return { body, by };
    });
  }

  request(topic: string, body: string, options = {}) {
    return this.bus.request(this.to(topic), body, { id: body, ...options });
  }

  /** Resolves to the code of the request's error, or else to its response. */
  ending(topic: string, body: string, options = {}) {
    return this.request(topic, body, options).catch(({ code }) => code);
  }

  async stats(topic: string) {
    return (await this.bus.stats()).destinations[this.to(topic)];
  }

  /** Resolves to the topic's rows that are held for this reason, once there are so many. */
  held(topic: string, reason: string, count = 1) {
    return eventually(async () => {
      const rows = await this.bus.held.list({ destination: this.to(topic), reason });
      return rows.length === count && rows;
    }, `${count} of ${topic} to be held as ${reason}`);
  }

  errors(): string[] {
    return this.#errors;
  }

  close(): Promise<void> {
    return this.bus.close({ timeoutMs: 2000 });
  }
}
