// biome-ignore-all lint/suspicious/noExplicitAny: the same defaults as txwire().
import type { DynamicModule } from '@nestjs/common';
import { type Bus, type Message, memoryBroker, txwire } from '@txwire/core';
import { OPTIONS, OVERRIDE, type Override, TxwireBus, type TxwireModuleOptions } from './tokens.ts';

/** Loaded on demand: both entry points share one file, and an app in production need not have this package. */
const testing = (): Promise<typeof import('@txwire/testing')> => import('@txwire/testing');

/** Plays the other services, on the app's in-memory broker. */
export class TxwireTester {
  /** A bus named `tester`, with a store of its own. Send, request and serve with it. */
  readonly bus: Bus;
  readonly #app: Bus;

  /** @internal Get it from the testing module. */
  constructor(bus: Bus, app: Bus) {
    this.bus = bus;
    this.#app = app;
  }

  /** Resolves to a list that gains each message committed to the destination from now on. The app's handlers still get them. */
  async collect<Body = any>(destination: string): Promise<Message<Body>[]> {
    const messages: Message<Body>[] = [];
    await this.bus.subscribe(destination, (message) => void messages.push(message), { group: 'tester' });
    return messages;
  }

  /** Resolves once the app and the tester have nothing left to do by themselves. */
  async settled(options: { timeoutMs?: number } = {}): Promise<void> {
    await (await testing()).settled(this.#app, this.bus, options);
  }

  /** @internal */
  onApplicationShutdown(): Promise<void> {
    return this.bus.close();
  }
}

/** Import it beside the app's module. It puts an in-memory broker in the place of each of the app's, and provides a `TxwireTester`. */
// biome-ignore lint/complexity/noStaticOnlyClass: Nest's modules are classes.
export class TxwireTestingModule {
  /** `overrides` replace the app's options, such as its `store`. */
  static register(overrides: Partial<TxwireModuleOptions> = {}): DynamicModule {
    const override: Override = ({ broker, brokers = broker ? { default: broker } : {}, ...options }) => {
      const inMemory = Object.fromEntries(Object.keys(brokers).map((path) => [path, memoryBroker()]));
      return { ...options, ...(overrides.broker ? {} : { brokers: inMemory }), ...overrides };
    };
    return {
      module: TxwireTestingModule,
      global: true,
      providers: [
        { provide: OVERRIDE, useValue: override },
        { provide: TxwireTester, inject: [TxwireBus, OPTIONS], useFactory: openTester },
      ],
      exports: [OVERRIDE, TxwireTester],
    };
  }
}

async function openTester(app: Bus, options: TxwireModuleOptions): Promise<TxwireTester> {
  const { broker, brokers, runtime, timing } = options;
  // No schemas, so that a test can send what the app must refuse.
  const destinations = Object.fromEntries(
    Object.entries(options.destinations ?? {}).map(([name, given]) => [name, { envelope: given?.envelope }]),
  );
  const store = (await testing()).memoryStore({ runtime });
  return new TxwireTester(await txwire({ name: 'tester', store, broker, brokers, destinations, runtime, timing }), app);
}
