import 'reflect-metadata';
import { createRequire } from 'node:module';
import type { Bus, BusOptions, Message } from '@txwire/core';
import { CurrentTransaction, Subscribe, TxwireBus, TxwireModule } from '@txwire/nestjs';
import { handlers } from '../handlers.ts';
import type { Body } from '../trial.ts';
import type { Buses } from './buses.ts';

// tsx gives `import` and `require` a copy each of NestJS 12, and the built package requires it.
const { NestFactory }: typeof import('@nestjs/core') = createRequire(import.meta.url)('@nestjs/core');

/** The receiving bus as a NestJS app, whose handler finds its transaction through `CurrentTransaction`. */
export async function bootApp(buses: Buses, options?: Partial<BusOptions>): Promise<Bus> {
  const { one } = handlers(buses.run, buses.storage.writer);

  class Billing {
    readonly #current: CurrentTransaction;

    constructor(current: CurrentTransaction) {
      this.#current = current;
    }

    handle({ body }: Message<Body>) {
      return one(this.#current.db, body);
    }
  }
  for (const name of buses.incoming) Subscribe(name)(Billing.prototype, 'handle', { value: Billing.prototype.handle });

  const app = await NestFactory.createApplicationContext(
    {
      module: class App {},
      imports: [TxwireModule.forRoot(buses.options('billing', options))],
      providers: [{ provide: Billing, inject: [CurrentTransaction], useFactory: (current) => new Billing(current) }],
    },
    { logger: ['error', 'warn'] },
  );
  buses.run.defer(() => app.close());
  return app.get(TxwireBus);
}
