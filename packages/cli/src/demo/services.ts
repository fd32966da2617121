import { type Broker, type Bus, txwire } from '@txwire/core';
import type { Link } from '@txwire/core/adapter';
import { BackgroundLog } from '../session.ts';
import type { Database } from './database.ts';
import { type Life, lineIn } from './faults.ts';
import type { Line } from './orders.ts';

/** What a service is started with. `list` is where it keeps its lines. */
export interface Setting {
  readonly database: Database;
  readonly list: string;
  readonly broker: Broker;
  readonly queue: string;
  readonly life: Life;
}

export interface Service {
  /** Whether it has nothing left to send or handle. */
  isIdle(): Promise<boolean>;
  close(): Promise<void>;
}

export interface Shop extends Service {
  sell(lines: readonly Line[]): Promise<void>;
}

export interface Services {
  shop(setting: Setting): Promise<Shop>;
  billing(setting: Setting): Promise<Service>;
}

/** The shop saves and sends in one transaction, and billing's handler commits with the ledger. */
export const withTxwire: Services = {
  async shop(setting) {
    const { database, list, queue } = setting;
    const bus = await openBus(setting);
    const sell = (lines: readonly Line[]): Promise<void> =>
      bus.transaction(async (tx) => {
        await database.append(tx.db, list, lines);
        for (const line of lines) tx.send(queue, line, { key: line.customer });
      });
    return { ...serviceOf(bus, queue), sell };
  },

  async billing(setting) {
    const { database, list, queue } = setting;
    const bus = await openBus(setting);
    await bus.subscribe(queue, (message, tx) => database.append(tx.db, list, [message.body]));
    return serviceOf(bus, queue);
  },
};

/** The usual careful code: commit and then publish with confirms; commit and then acknowledge, one at a time. */
export const withoutTxwire: Services = {
  async shop(setting) {
    const { database, list, queue } = setting;
    const link = openLink(setting);
    async function sell(lines: readonly Line[]): Promise<void> {
      await database.transaction((db) => database.append(db, list, lines));
      const messages = lines.map((line) => {
        const id = `${queue}-${line.number}`;
        return { id, copyId: id, body: Buffer.from(JSON.stringify(line)), headers: {} };
      });
      await link.publish(queue, messages);
    }
    return { sell, isIdle: async () => true, close: () => link.close() };
  },

  async billing(setting) {
    const { database, list, queue, life } = setting;
    const link = openLink(setting);
    let handling = Promise.resolve();
    let inHand = 0;
    const consumer = link.consume({
      destination: queue,
      group: undefined,
      prefetch: 1,
      sole: true,
      onDelivery(delivery) {
        inHand++;
        handling = handling.then(async () => {
          if (!life.crashed) await database.transaction((db) => database.append(db, list, [lineIn(delivery.message)]));
          delivery.ack();
          inHand--;
        });
        // A failure reaches the demo through `close`.
        handling.catch(() => undefined);
      },
    });
    await consumer.ready;
    return {
      isIdle: async () => (await link.backlog(queue, undefined)) + inHand === 0,
      close: () => link.close().then(() => handling),
    };
  },
};

function openLink({ broker, list }: Setting): Link {
  return broker.open({ name: list, onError() {}, onConnect() {} });
}

function openBus({ database, list, broker }: Setting): Promise<Bus> {
  return txwire({
    name: list,
    store: database.store,
    broker,
    // Short leases, so that a restarted service takes over in a moment.
    timing: { pollMs: 50, leaseMs: 400 },
    logger: new BackgroundLog(),
  });
}

function serviceOf(bus: Bus, queue: string): Service {
  async function isIdle(): Promise<boolean> {
    const stats = (await bus.stats()).destinations[queue];
    if (!stats) return true;
    const onPaths = Object.values(stats.paths).flatMap(({ backlog, queued }) => [backlog, queued]);
    return ![stats.outbox, stats.inHand, ...onPaths, ...Object.values(stats.held)].some(Boolean);
  }
  return { isIdle, close: () => bus.close({ timeoutMs: 0 }) };
}
