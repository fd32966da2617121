import { type Broker, type Bus, type BusOptions, type SendOptions, type Subscription, txwire } from '@txwire/core';
import type { Run } from '../run.ts';
import { type BrokerName, range } from '../trial.ts';
import { openStorage, type Storage } from './stores.ts';

const adapters: Record<BrokerName, (url: string) => Promise<Broker>> = {
  rabbitmq: async (url) => (await import('@txwire/adapter-rabbitmq')).rabbitmq(url, { queueType: 'classic' }),
  redis: async (url) => (await import('@txwire/adapter-redis')).redis(url),
  nats: async (url) => (await import('@txwire/adapter-nats')).nats(url),
  bullmq: async (url) => (await import('@txwire/adapter-bullmq')).bullmq(url),
};

/** Opens one run's buses, which all have default settings but for what the trial names. */
export class Buses {
  readonly run: Run;
  readonly storage: Storage;
  readonly brokers: Record<string, Broker>;
  /** Where senders send, and where subscribers read. They differ only across a bridge. */
  readonly outgoing: string[];
  readonly incoming: string[];
  /** Those of this process's receiving bus, in the `subscribe` form. */
  readonly subscriptions: Subscription[] = [];

  static async open(run: Run): Promise<Buses> {
    const { secondPath } = run.trial;
    const brokers: Record<string, Broker> = { default: await adapters[run.job.broker](run.url()) };
    if (secondPath) brokers.second = await adapters[secondPath](run.url(secondPath));
    return new Buses(run, await openStorage(run), brokers);
  }

  private constructor(run: Run, storage: Storage, brokers: Record<string, Broker>) {
    this.run = run;
    this.storage = storage;
    this.brokers = brokers;
    this.outgoing = range(run.trial.destinations ?? 1).map((index) => `${run.job.name}_${index}`);
    this.incoming = this.outgoing.map((name) => (run.trial.bridge ? `${name}_far` : name));
  }

  /** The bus closes with the run. */
  async bus(name: string, options?: Partial<BusOptions>): Promise<Bus> {
    const bus = await txwire(this.options(name, options));
    this.run.defer(() => bus.close());
    return bus;
  }

  options(name: string, options?: Partial<BusOptions>): BusOptions {
    const { exclusive, retentionMs } = this.run.trial;
    return {
      name,
      store: this.storage.store,
      brokers: this.brokers,
      destinations: Object.fromEntries([...this.outgoing, ...this.incoming].map((one) => [one, { exclusive }])),
      retention: retentionMs ? { sentMs: retentionMs, idsMs: retentionMs } : {},
      ...options,
    };
  }

  /** The arguments of `send` for message `n`. A transaction's messages share a destination and a key. */
  message(n: number): [string, unknown, SendOptions | undefined] {
    const { keys, perTransaction = 1 } = this.run.trial;
    const transaction = Math.floor(n / perTransaction);
    const destination = this.outgoing[transaction % this.outgoing.length] as string;
    return [destination, this.run.body(n), keys ? { key: `key-${transaction % keys}` } : undefined];
  }
}
