import { type Broker, type Bus, bridge, type Tx } from '@txwire/core';
import type { PoolClient } from 'pg';
import { inTransaction, placeOrder } from '../handlers.ts';
import type { Run } from '../run.ts';
import { inParallel, range } from '../trial.ts';
import { Buses } from './buses.ts';
import { holdFailures } from './held.ts';
import type { LiveSide } from './side.ts';
import { subscribe, subscribeElsewhere } from './subscribe.ts';

const FILL_BYTES = 8 << 20;

export interface TxwireSide extends LiveSide {
  readonly buses: Buses;
  /** The sending bus, which relays once `relay` has been called. */
  sender(index?: number): Bus;
  request(n: number): Promise<void>;
}

export async function open(run: Run): Promise<TxwireSide> {
  const { count, bytes = 256, perTransaction = 1, replicas, held, exclusive, via } = run.trial;
  const buses = await Buses.open(run);
  if (held) await holdFailures(buses, held);
  await (replicas ? subscribeElsewhere(run, replicas) : subscribe(buses));
  if (run.trial.bridge) {
    const broker = buses.brokers.default as Broker;
    const crossing = await bridge({
      store: buses.storage.store,
      from: { broker, destination: buses.outgoing[0] as string },
      to: { broker, destination: buses.incoming[0], exclusive },
    });
    run.defer(() => crossing.close());
  }

  const openSenders = (relay: boolean) =>
    Promise.all(range(run.trial.senders ?? 1).map((index) => buses.bus(`shop${index}`, { relay })));
  let senders = await openSenders(false);
  const sender = (n = 0) => senders[n % senders.length] as Bus;

  /** Commits the `index`th transaction. */
  function send(index: number): Promise<unknown> {
    if (perTransaction === 1 && via !== 'transaction') return sender(index).send(...buses.message(index));
    const from = index * perTransaction;
    return sender(index).transaction((tx) => {
      for (const n of range(Math.min(perTransaction, count - from), from)) tx.send(...buses.message(n));
    });
  }

  const app = via === 'join' && run.pool(20);

  async function order(tx: Tx, n: number): Promise<void> {
    await (buses.storage.placeOrder ?? placeOrder)(tx.db as PoolClient, n);
    tx.send(...buses.message(n));
  }

  return {
    buses,
    sender,
    send,
    async fill() {
      await inParallel(Math.ceil(count / perTransaction), Math.min(1000, Math.ceil(FILL_BYTES / bytes)), send);
      await Promise.all(senders.map((bus) => bus.close()));
    },
    async request(n) {
      const [destination, body] = buses.message(n);
      const response = await sender().request(destination, body, { id: `request-${n}` });
      if (response.n !== n) throw new Error(`Request ${n} got the response to ${response.n}`);
    },
    async relay() {
      const idle = senders;
      senders = await openSenders(true);
      await Promise.all(idle.map((bus) => bus.close()));
    },
    order: (n) =>
      app
        ? inTransaction(app, async (client) => {
            await placeOrder(client, n);
            await sender().join(client, (tx) => tx.send(...buses.message(n)));
          })
        : sender().transaction((tx) => order(tx, n)),
  };
}
