import { type Bus, type BusOptions, txwire } from '@txwire/core';
import { type Broker, refuseUnknown, TxwireError } from '@txwire/core/adapter';
import { recipes } from '../servers/recipes.ts';
import type { Server, ServerKind } from '../servers/types.ts';
import { type SettledOptions, settled } from '../settled.ts';
import { type BrokerKind, type BrokerPlace, brokers } from './brokers.ts';
import type { Ground } from './ground.ts';
import { type DbOf, type StoreKind, type StoreOf, type StorePlace, stores } from './stores.ts';

export interface TestbedOptions<S extends StoreKind = StoreKind> {
  /** Default `memory`. */
  readonly broker?: BrokerKind;
  /** Default `memory`. */
  readonly store?: S;
  /** Uses a virtual host on the process's one RabbitMQ, and databases on its one PostgreSQL or MySQL, which start slowly. */
  readonly shared?: boolean;
  /** Docker images, in place of the defaults. */
  readonly images?: Partial<Record<ServerKind, string>>;
  /** Passed to the adapter, such as `rabbitmq(url, brokerOptions)`. */
  readonly brokerOptions?: object;
  /** Passed to each store. */
  readonly storeOptions?: object;
}

export interface Testbed<S extends StoreKind = StoreKind> extends AsyncDisposable {
  readonly broker: Broker;
  /** For a plain client. The memory broker has none. */
  readonly brokerUrl: string | undefined;
  /** The servers that are this testbed's own, to kill, freeze or restart. */
  readonly brokerServer: Server | undefined;
  readonly storeServer: Server | undefined;
  /** A running bus. Each name has a store of its own, so a second call with one name gives a replica. */
  bus<Bodies = Record<string, unknown>>(
    name: string,
    options?: Partial<Omit<BusOptions<Bodies, DbOf<S>>, 'name'>>,
  ): Promise<Bus<Bodies, DbOf<S>>>;
  /** The store of the buses with this name. */
  store(name: string): Promise<StoreOf<S>>;
  /** That store's URL, or its path on SQLite. The memory store has none. */
  storeUrl(name: string): Promise<string | undefined>;
  /** `settled`, for all of this testbed's buses that are still open. */
  settled(options?: SettledOptions): Promise<void>;
  /** Closes the buses, and removes the servers and their data. */
  close(): Promise<void>;
}

const CLOSE_TIMEOUT_MS = 2000;

/** Starts a broker and a store that no other test can see, and hands out buses on them. */
export async function testbed<S extends StoreKind = 'memory'>(options: TestbedOptions<S> = {}): Promise<Testbed<S>> {
  refuseUnknown(options, ['broker', 'store', 'shared', 'images', 'brokerOptions', 'storeOptions'], 'testbed()');
  const { shared = false, images = {}, brokerOptions = {}, storeOptions = {} } = options;
  refuseUnknown(images, Object.keys(recipes), 'testbed(): images');
  const startBroker = choose(brokers, options.broker, 'broker');
  const startStore = choose(stores, options.store, 'store');

  const cleanups: (() => Promise<unknown>)[] = [];
  const ground: Ground = { shared, images, defer: (cleanup) => void cleanups.push(cleanup) };
  const starting = [
    startBroker(ground, brokerOptions) as Promise<BrokerPlace>,
    startStore(ground, storeOptions) as Promise<StorePlace<StoreOf<S>>>,
  ] as const;
  const opening: Promise<unknown>[] = [...starting];
  const buses = new Set<Bus<never, never>>();
  const named = new Map<string, ReturnType<StorePlace<StoreOf<S>>['create']>>();
  let closing: Promise<void> | undefined;

  async function tearDown(): Promise<void> {
    await Promise.allSettled(opening);
    const results = await Promise.allSettled([...buses].map((bus) => bus.close({ timeoutMs: CLOSE_TIMEOUT_MS })));
    for (const cleanup of cleanups.reverse()) results.push(...(await Promise.allSettled([cleanup().then(() => {})])));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  function close(): Promise<void> {
    closing ??= tearDown();
    return closing;
  }

  /** Starts something that `close` must wait for, or it would be left running. */
  function open<T>(start: () => Promise<T>): Promise<T> {
    if (closing) return Promise.reject(new TxwireError('CLOSED', 'This testbed is closed'));
    const started = start();
    opening.push(started);
    return started;
  }

  const [brokerPlace, storePlace] = await Promise.all(starting).catch(async (error) => {
    await close();
    throw error;
  });

  function storeOf(name: string) {
    const created = named.get(name) ?? open(storePlace.create);
    named.set(name, created);
    return created;
  }

  return {
    broker: brokerPlace.broker,
    brokerUrl: brokerPlace.url,
    brokerServer: brokerPlace.server,
    storeServer: storePlace.server,
    bus: <Bodies>(name: string, busOptions: Partial<BusOptions<Bodies, DbOf<S>>> = {}) =>
      open(async () => {
        const store = busOptions.store ?? ((await storeOf(name)).store as BusOptions<Bodies, DbOf<S>>['store']);
        const path = busOptions.brokers ? {} : { broker: brokerPlace.broker };
        const bus = await txwire<Bodies, DbOf<S>>({ ...path, ...busOptions, name, store });
        buses.add(bus as never);
        return bus;
      }),
    store: async (name) => (await storeOf(name)).store,
    storeUrl: async (name) => (await storeOf(name)).url,
    settled: (options = {}) => settled(...buses, options),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function choose<T extends object>(table: T, kind: keyof T | 'memory' = 'memory', option: string): T[keyof T] {
  if (Object.hasOwn(table, kind)) return table[kind as keyof T];
  const kinds = Object.keys(table).join(', ');
  throw new TxwireError('INVALID_OPTION', `testbed(): "${option}" must be one of ${kinds}, not "${String(kind)}"`);
}
