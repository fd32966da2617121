import { type DynamicModule, type FactoryProvider, Logger, type ModuleMetadata, type Provider } from '@nestjs/common';
import { DiscoveryModule, DiscoveryService, ModuleRef } from '@nestjs/core';
import { type Bus, type Logger as BusLogger, TxwireError, txwire } from '@txwire/core';
import { introduce } from './cls.ts';
import { CurrentTransaction } from './current-transaction.ts';
import { hasTransactionHost } from './discovery.ts';
import { enterEachTransaction, refuseSendsBeside } from './enter.ts';
import { TxwireHealthIndicator } from './health.ts';
import { Lifecycle, outermostModules } from './lifecycle.ts';
import { Subscribers } from './subscribers.ts';
import { GIVEN_OPTIONS, OPTIONS, OVERRIDE, type Override, TxwireBus, type TxwireModuleOptions } from './tokens.ts';

// biome-ignore lint/suspicious/noExplicitAny: a module's type does not carry the bodies.
type AnyOptions = TxwireModuleOptions<any>;

export interface TxwireModuleAsyncOptions {
  imports?: ModuleMetadata['imports'];
  inject?: FactoryProvider['inject'];
  // biome-ignore lint/suspicious/noExplicitAny: it takes whatever `inject` names.
  useFactory(...injected: any[]): AnyOptions | Promise<AnyOptions>;
}

/** Opens a bus, and runs the app's decorated methods on it. It is global: import it once. */
// biome-ignore lint/complexity/noStaticOnlyClass: Nest's modules are classes.
export class TxwireModule {
  static forRoot(options: AnyOptions): DynamicModule {
    return TxwireModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync({ imports = [], inject = [], useFactory }: TxwireModuleAsyncOptions): DynamicModule {
    if (typeof useFactory !== 'function') throw invalid('forRootAsync needs "useFactory".');
    return {
      module: TxwireModule,
      global: true,
      imports: [...imports, DiscoveryModule, ...outermostModules()],
      providers: [{ provide: GIVEN_OPTIONS, useFactory, inject }, ...PROVIDERS],
      exports: [TxwireBus, CurrentTransaction, TxwireHealthIndicator, Lifecycle, OPTIONS],
    };
  }
}

const PROVIDERS: Provider[] = [
  {
    provide: OPTIONS,
    inject: [GIVEN_OPTIONS, DiscoveryService, { token: OVERRIDE, optional: true }],
    useFactory(options: TxwireModuleOptions, discovery: DiscoveryService, override?: Override) {
      check(options, discovery);
      return override ? override(options) : options;
    },
  },
  Subscribers,
  { provide: TxwireBus, inject: [OPTIONS, Subscribers], useFactory: open },
  {
    provide: CurrentTransaction,
    inject: [TxwireBus, OPTIONS],
    useFactory: (bus: Bus, { transactionHost }: TxwireModuleOptions) =>
      new CurrentTransaction(bus, transactionHost || undefined),
  },
  { provide: TxwireHealthIndicator, inject: [TxwireBus], useFactory: (bus: Bus) => new TxwireHealthIndicator(bus) },
  {
    provide: Lifecycle,
    inject: [TxwireBus, OPTIONS, DiscoveryService, ModuleRef, Subscribers],
    useFactory: (...parts: ConstructorParameters<typeof Lifecycle>) => new Lifecycle(...parts),
  },
];

/** The module's own options. `txwire()` checks the rest. */
function check(options: TxwireModuleOptions, discovery: DiscoveryService): void {
  if (typeof options !== 'object' || options === null) throw invalid('the options must be an object.');
  const { handlers = true, closeTimeoutMs = 0, transactionHost } = options;
  if (typeof handlers !== 'boolean') throw invalid('"handlers" must be true or false.');
  if (typeof closeTimeoutMs !== 'number' || !(closeTimeoutMs >= 0 && closeTimeoutMs <= 2 ** 30))
    throw invalid('"closeTimeoutMs" must be a number from 0 to 2^30.');
  if (transactionHost === undefined && hasTransactionHost(discovery)) {
    throw invalid(
      'the app uses @nestjs-cls/transactional, so a service that a handler calls would write outside its transaction. ' +
        `Pass the TransactionHost as "transactionHost", or false if it is not for the store's database.`,
    );
  }
}

async function open(
  { handlers, closeTimeoutMs, transactionHost, ...options }: TxwireModuleOptions,
  subscribers: Subscribers,
): Promise<Bus> {
  const bus = await txwire({ ...options, logger: options.logger ?? nestLogger() });
  try {
    if (transactionHost) await introduce(transactionHost, bus);
    // Here, since a provider's factory may use the bus as soon as it is injected.
    enterEachTransaction(bus, transactionHost || undefined);
    refuseSendsBeside(bus, transactionHost || undefined);
    subscribers.watch(bus);
    return bus;
  } catch (error) {
    await bus.close();
    throw error;
  }
}

function nestLogger(): BusLogger {
  const logger = new Logger('txwire');
  return {
    warn: (_fields, message) => logger.warn(message),
    error: (fields, message) => logger.error(message, Object(fields).err?.stack),
  };
}

const invalid = (message: string): TxwireError => new TxwireError('INVALID_OPTION', `TxwireModule: ${message}`);
