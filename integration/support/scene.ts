import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { type Broker, type Bus, type BusOptions, bridge, txwire } from '@txwire/core';
import { settled, sharedServer, startServer, tcpProxy, tempFolder, until } from '@txwire/testing';
import pg from 'pg';
import { type Book, openBook } from './book.ts';
import {
  type BrokerKind,
  type BrokerPlace,
  brokerAt,
  type StoreKind,
  type StorePlace,
  serverOf,
  storeAt,
  TIMING,
  writeBook,
} from './wiring.ts';

const PATIENCE = { timeoutMs: 45_000 };

export function eventually<T>(condition: () => T | Promise<T>, what = String(condition)) {
  return until(condition, { ...PATIENCE, intervalMs: 100, what });
}

/**
 * One test's services, on shared servers under names of its own. A service is known by its role, such as `shop`; buses
 * with one role are replicas. `billing` keeps a book of what it handled.
 */
export class Scene {
  readonly kind: BrokerKind;
  readonly storeKind: StoreKind;
  readonly #id = randomBytes(5).toString('hex');
  /** The destination that most tests need. */
  readonly to = this.name('invoices');
  /** Makes `to` exclusive for the buses that open from now on. */
  exclusive = false;
  place: BrokerPlace;
  broker: Broker;
  readonly events = { error: [], held: [], gap: [], busy: [], duplicate: [] };
  readonly #buses = [];
  readonly #stores = new Map<string, Promise<StorePlace>>();
  readonly #books = new Map<string, Book>();
  readonly #cleanups: (() => unknown)[] = [];

  constructor(kind: BrokerKind, storeKind: StoreKind) {
    this.kind = kind;
    this.storeKind = storeKind;
  }

  name(label: string): string {
    return `${label}_${this.#id}`;
  }

  /** Runs when the test ends, after its buses have closed, newest first. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  own<T extends AsyncDisposable>(resource: T): T {
    this.defer(() => resource[Symbol.asyncDispose]());
    return resource;
  }

  async use(url: string): Promise<void> {
    this.place = { kind: this.kind, url };
    this.broker = await brokerAt(this.place);
  }

  /** Moves the scene to a broker that it may kill. */
  async privateBroker() {
    const server = this.own(await startServer(serverOf(this.kind)));
    await this.use(server.url);
    return server;
  }

  /** A shared broker of another kind. */
  async otherBroker(): Promise<Broker> {
    const kind = this.kind === 'nats' ? 'redis' : 'nats';
    return brokerAt({ kind, url: (await sharedServer(kind)).url });
  }

  /** The scene's broker, over a network that the test can break. */
  async proxied() {
    const proxy = this.own(await tcpProxy(this.place.url));
    const place = { kind: this.kind, url: proxy.url };
    return { proxy, place, broker: await brokerAt(place) };
  }

  /** The role's store. The first call may put it on a server of the test's own. */
  store(role: string, url?: string): Promise<StorePlace> {
    if (!this.#stores.has(role)) this.#stores.set(role, this.#createStore(role, url));
    return this.#stores.get(role);
  }

  /** The app's own connection to the role's PostgreSQL. */
  async client(role: string): Promise<pg.Client> {
    const client = new pg.Client((await this.store(role)).url);
    await client.connect();
    this.defer(() => client.end());
    return client;
  }

  async bus(role: string, options: Partial<BusOptions> = {}): Promise<Bus> {
    const defaults = {
      broker: options.brokers ? undefined : this.broker,
      destinations: { [this.to]: { exclusive: this.exclusive } },
    };
    return this.#watch(await txwire({ ...defaults, ...(await this.#settings(role, options)) }));
  }

  async bridge(options) {
    return this.#watch(await bridge(await this.#settings('bridge', options)));
  }

  /** Writes in the role's book, within a transaction of one of its buses. */
  async note(tx, value: unknown, role = 'billing'): Promise<void> {
    await writeBook(await this.store(role), tx.db, value);
  }

  /** A handler that notes each body. */
  readonly noteBody = ({ body }, tx) => this.note(tx, body);

  /** A replica of `billing` that notes each body sent to `to`. */
  async billing(options?: Partial<BusOptions>): Promise<Bus> {
    const bus = await this.bus('billing', options);
    await bus.subscribe(this.to, this.noteBody);
    return bus;
  }

  async book(role = 'billing') {
    return (await this.#books.get(role).lines()).map((line) => JSON.parse(line));
  }

  async noted(count: number): Promise<void> {
    await eventually(async () => (await this.book()).length >= count);
  }

  settled(): Promise<void> {
    return settled(...this.#buses, PATIENCE);
  }

  /** Once all is quiet, the book has exactly these lines, in this order. */
  async expect(lines: unknown[]): Promise<void> {
    assert.deepEqual(await this.#finalBook(lines.length), lines);
  }

  /** The same, for lines such as `key:1`, of which only those with one key must be in order. */
  async expectByKey(lines: string[]): Promise<void> {
    const keyOf = (line: string) => line.split(':')[0];
    const byKey = (list: string[]) => list.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
    assert.deepEqual(byKey(await this.#finalBook(lines.length)), byKey(lines));
  }

  async stats(bus: Pick<Bus, 'stats'>) {
    return (await bus.stats()).destinations[this.to];
  }

  async close(): Promise<void> {
    await Promise.all(this.#buses.map((bus) => bus.close({ timeoutMs: 500 })));
    for (const cleanup of this.#cleanups.reverse()) await cleanup();
  }

  async #finalBook(length: number) {
    await this.noted(length);
    await this.settled();
    return this.book();
  }

  async #settings(role: string, options) {
    const place = await this.store(role);
    const store = options.store ?? (await storeAt(place));
    return { ...options, name: place.name, store, timing: { ...TIMING, ...options.timing } };
  }

  #watch<T extends Pick<Bus, 'on'>>(bus: T): T {
    for (const [name, seen] of Object.entries(this.events)) bus.on(name as never, (event) => seen.push(event));
    this.#buses.push(bus);
    return bus;
  }

  async #createStore(role: string, given: string | undefined): Promise<StorePlace> {
    const kind = this.storeKind;
    const url =
      given ??
      (kind === 'sqlite' ? join(this.own(await tempFolder()).path, 'store.db') : (await sharedServer(kind)).url);
    const place = { kind, url, name: this.name(role) };
    const book = await openBook(place);
    this.#books.set(role, book);
    this.defer(book.close);
    return place;
  }
}

/** `key:from` to `key:to`. */
export function lines(key: string, from: number, to: number): string[] {
  return Array.from({ length: to - from + 1 }, (_, index) => `${key}:${from + index}`);
}

/** Sends each line in a transaction of its own, under the key before its colon. */
export async function sendEach(bus: Bus, destination: string, bodies: string[]): Promise<void> {
  for (const body of bodies) await bus.send(destination, body, { key: body.split(':')[0] });
}

/** Something that one part of a test waits for, and another allows. */
export function latch(): { passed: Promise<void>; open(): void } {
  let open: () => void;
  const passed = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { passed, open };
}
