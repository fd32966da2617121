// One sender or receiver. It takes its settings as JSON, prints "ready", and closes in good order on SIGTERM.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bus, Message, Tx } from '@txwire/core';
import { hasCode } from '@txwire/core/adapter';
import { booksOn } from './books.ts';
import { Journal } from './journal.ts';
import { openBus, type ServiceSettings } from './service.ts';
import { type Charge, now, planOf, type Route } from './workload.ts';

export interface WorkerSettings extends ServiceSettings {
  readonly name: string;
  readonly folder: string;
  readonly pauseMs: number;
}

const LANES = 3;
const WAIT_MS = 25;

const settings: WorkerSettings = JSON.parse(process.argv[2] as string);
const { placeOrder, writeEffects } = await booksOn(settings.databaseUrl);
const stopping = new AbortController();
process.on('SIGTERM', () => stopping.abort());
process.on('exit', (code) => console.log(`exited with ${code}`));

async function onceStoreIsUp<T>(step: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN')) throw error;
      await sleep(10 * WAIT_MS);
    }
  }
}

async function send(bus: Bus): Promise<void> {
  const journal = new Journal(settings.folder, settings.name);
  const past = journal.read();
  let begun = past.length;
  let spent = past.reduce((sum, { outcome, messages }) => sum + (outcome === 'committed' ? messages : 0), 0);

  async function transact(id: string): Promise<void> {
    const plan = planOf(settings.workload, id);
    const entry = { id, messages: plan.messages.length, commitAt: undefined as number | undefined };
    const rollback = new Error('Rolled back on purpose');
    journal.write({ ...entry, outcome: 'aborted' });
    spent += entry.messages;
    try {
      await bus.transaction(async (tx) => {
        await placeOrder(tx.db, id, plan);
        for (const { destination, body, key } of plan.messages) tx.send(destination, body, { key });
        if (plan.lingers) await sleep(2 * WAIT_MS);
        if (plan.rollsBack) throw rollback;
        entry.commitAt = now();
        journal.write({ ...entry, outcome: 'unknown' });
      });
      journal.write({ ...entry, outcome: 'committed' });
    } catch (error) {
      spent -= entry.messages;
      // Every other error promises that nothing was committed, and the checker holds txwire to that.
      if (!hasCode(error, 'COMMIT_UNKNOWN')) journal.write({ ...entry, outcome: 'aborted' });
      if (error === rollback) return;
      console.error(`transaction ${id}: ${error}`);
      await sleep(10 * WAIT_MS);
    }
  }

  async function lane(): Promise<void> {
    while (!stopping.signal.aborted) {
      const allowed = spent < journal.allowance;
      if (allowed) await transact(`${settings.name}.${begun++}`);
      await sleep(allowed ? settings.pauseMs : WAIT_MS);
    }
  }
  await Promise.all(Array.from({ length: LANES }, lane));
}

function subscribe(bus: Bus, { destination, form }: Route): Promise<unknown> {
  return bus[form as 'subscribeBatches'](
    destination,
    async (input: Message<Charge> | Message<Charge>[], tx: Tx) => {
      const messages = [input].flat();
      await writeEffects(tx.db, destination, messages);
      if (messages.some(({ body, attempt }) => body.flaky && attempt === 1)) throw new Error('Failed on purpose');
    },
    { concurrency: form === 'subscribeBatches' ? 2 : 4 },
  );
}

const bus = await onceStoreIsUp(() => openBus(settings));
if (settings.role === 'receiver') {
  await Promise.all(settings.workload.routes.map((route) => onceStoreIsUp(() => subscribe(bus, route))));
}
console.log('ready');
await (settings.role === 'sender' ? send(bus) : once(stopping.signal, 'abort'));
await bus.close();
