import type { DynamicModule } from '@nestjs/common';
import { type DiscoveryService, type ModuleRef, ModulesContainer } from '@nestjs/core';
import { type Bus, TxwireError } from '@txwire/core';
import { findHandlers } from './discovery.ts';
import { plan } from './plan.ts';
import type { Subscribers } from './subscribers.ts';
import type { TxwireModuleOptions } from './tokens.ts';

/** Starts and stops the app's handlers and its bus. */
export class Lifecycle {
  readonly #bus: Bus;
  readonly #options: TxwireModuleOptions;
  readonly #discovery: DiscoveryService;
  readonly #moduleRef: ModuleRef;
  readonly #subscribers: Subscribers;

  constructor(
    bus: Bus,
    options: TxwireModuleOptions,
    discovery: DiscoveryService,
    moduleRef: ModuleRef,
    subscribers: Subscribers,
  ) {
    this.#bus = bus;
    this.#options = options;
    this.#discovery = discovery;
    this.#moduleRef = moduleRef;
    this.#subscribers = subscribers;
  }

  async start(): Promise<void> {
    const all = this.#discovery.getProviders().filter(({ token }) => token === Lifecycle);
    try {
      if (all.length > 1)
        throw new TxwireError('INVALID_OPTION', 'TxwireModule is imported twice. It is global: import it once.');
      const starts = plan(findHandlers(this.#discovery, this.#moduleRef));
      if (this.#options.handlers === false) return;
      await Promise.all(starts.map((start) => start(this.#bus)));
    } catch (error) {
      // An app that fails to boot is seldom closed, and its first handlers must not run on without it.
      await Promise.all(all.map(({ instance }) => instance.close()));
      throw error;
    }
  }

  drain(): Promise<void> {
    return this.#subscribers.drain(this.#options.closeTimeoutMs);
  }

  close(): Promise<void> {
    return this.#bus.close({ timeoutMs: this.#options.closeTimeoutMs });
  }
}

class TxwireFirstModule {}
class TxwireLastModule {}

/**
 * Handlers must start after every other module has booted, and drain before any is destroyed. Nest calls a hook on
 * modules in order of their distance from the root, and has no way to ask for a place. So these two set their distances
 * to the extremes. Both stop the handlers, since NestJS 10 shuts down in the order of booting, and later releases in reverse.
 */
export function outermostModules(): DynamicModule[] {
  return [atDistance(TxwireFirstModule, Number.MAX_VALUE), atDistance(TxwireLastModule, -1)];
}

function atDistance(module: DynamicModule['module'], distance: number): DynamicModule {
  const useFactory = (modules: ModulesContainer, lifecycle: Lifecycle): object => {
    for (const each of modules.values()) if (each.metatype === module) each.distance = distance;
    return {
      onApplicationBootstrap: () => (module === TxwireLastModule ? lifecycle.start() : undefined),
      onModuleDestroy: () => lifecycle.drain(),
      // HTTP requests are served, and may send, until just before this hook.
      onApplicationShutdown: () => lifecycle.close(),
    };
  };
  return { module, providers: [{ provide: 'hooks', useFactory, inject: [ModulesContainer, Lifecycle] }] };
}
