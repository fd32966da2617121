import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { type Bus, type SubscribeOptions, txwire } from '@txwire/core';
import { type BrokerPlace, brokerAt, type StorePlace, storeAt, TIMING, writeBook } from './wiring.ts';

export interface Script {
  readonly part: Part;
  readonly to: string;
  readonly exclusive: boolean;
  readonly broker: BrokerPlace;
  readonly store: StorePlace;
  readonly relay?: boolean;
  readonly bodies?: string[];
  readonly subscribe?: SubscribeOptions;
  readonly heapMiB?: number;
  /** For `weigh`. */
  readonly form?: 'subscribe' | 'subscribeBatches';
  readonly firstFails?: boolean;
}

export type Part = keyof typeof parts;

/** Unbuffered, since the process may be about to stop. */
const say = (line: string) => writeSync(1, `${line}\n`);

const parts = {
  /** Commits the bodies in one transaction. */
  async send(bus: Bus, { to, bodies }: Script) {
    await bus.transaction((tx) => {
      for (const body of bodies) tx.send(to, body, { key: body.split(':')[0] });
    });
    say('committed');
  },

  /** Keeps its transaction open until SIGUSR2, and dies the moment that it has committed. */
  async sendAndDie(bus: Bus, { to, bodies }: Script) {
    await bus.transaction(async (tx) => {
      for (const body of bodies) tx.send(to, body);
      await once(process, 'SIGUSR2');
    });
    process.kill(process.pid, 'SIGKILL');
  },

  /** Notes each body. With the note not yet committed, `poison` kills the process, and `freeze` stops it once. */
  async receive(bus: Bus, { to, store, subscribe }: Script) {
    let frozen = false;
    await bus.subscribe(
      to,
      async ({ body }, tx) => {
        await writeBook(store, tx.db, body);
        say(`handling ${body}`);
        if (body === 'poison') process.kill(process.pid, 'SIGKILL');
        if (body !== 'freeze' || frozen) return;
        frozen = true;
        process.kill(process.pid, 'SIGSTOP');
      },
      subscribe,
    );
    say('subscribed');
  },

  /** Notes the start of each large body. With `firstFails`, the first call fails. */
  async weigh(bus: Bus, { to, store, form = 'subscribe', firstFails, subscribe }: Script) {
    let failures = firstFails ? 1 : 0;
    const handler = async (input, tx) => {
      if (failures-- > 0) throw new Error('not yet');
      for (const { body } of [input].flat()) await writeBook(store, tx.db, body.slice(0, 20).trim());
    };
    await bus[form](to, handler, subscribe);
  },

  /** Starts handlers, and never finishes one. */
  async hang(bus: Bus, { to }: Script) {
    await bus.subscribe(to, ({ body }) => new Promise(() => say(`handling ${body}`)));
  },

  /** Each handler keeps the event loop busy for a while, before its query or after it. */
  async block(bus: Bus, { to, store, subscribe }: Script) {
    const spin = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    bus.on('held', ({ reason }) => say(`held ${reason}`));
    const handler = async ({ body }, tx) => {
      if (body.startsWith('before')) spin();
      await writeBook(store, tx.db, body);
      if (body.startsWith('after')) spin();
    };
    await bus.subscribe(to, handler, subscribe);
  },

  /** Stops the process in the middle of a run. */
  async freezeInOnce(bus: Bus, { store }: Script) {
    await bus.once('the id', { timeoutMs: 500 }, async (tx) => {
      await writeBook(store, tx.db, 'frozen');
      say('freezing');
      process.kill(process.pid, 'SIGSTOP');
    });
  },
};

const script: Script = JSON.parse(process.argv[2]);
const { part, to, exclusive, relay } = script;
const [store, broker] = await Promise.all([storeAt(script.store), brokerAt(script.broker)]);
say('started');
const bus = await txwire({
  name: script.store.name,
  store,
  broker,
  relay,
  destinations: { [to]: { exclusive } },
  timing: TIMING,
});
await parts[part](bus, script);
