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
