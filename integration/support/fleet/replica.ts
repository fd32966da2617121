// One sender or receiver. It takes its settings as JSON, prints "ready", and closes in good order on SIGTERM.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bus, Message, Tx } from '@txwire/core';
import { hasCode } from '@txwire/core/adapter';
import { booksOn } from './books.ts';
import { Journal } from './journal.ts';
import { answerQuestions, type Inspected } from './questions.ts';
import { openBus, type ServiceSettings } from './service.ts';
import {
  bookOf,
  type Charge,
  digestOf,
  now,
  type Plan,
  type PlannedMessage,
  planOf,
  type Route,
  readersOf,
} from './workload.ts';

export interface WorkerSettings extends ServiceSettings {
  readonly name: string;
  readonly folder: string;
  readonly pauseMs: number;
}

/** How a route is sent and read, where that is not by `tx.send` and a plain subscription. */
export interface Feature {
  send?(tx: Tx, message: PlannedMessage): void;
  inSender?(replica: Replica, route: Route): Promise<unknown>;
  /** Runs in place of `subscribe`. */
  inReceiver?(replica: Replica, route: Route): Promise<unknown>;
}

type Features = Readonly<Record<string, Feature>>;
type Sql = Awaited<ReturnType<typeof booksOn>>;

const LANES = 3;
const WAIT_MS = 25;

export async function runReplica(features: Features): Promise<void> {
  const settings: WorkerSettings = JSON.parse(process.argv[2] as string);
  const stopping = new AbortController();
  process.on('SIGTERM', () => stopping.abort());
  process.on('exit', (code) => console.log(`exited with ${code}`));
  const bus = await onceStoreIsUp(() => openBus(settings));
  await new Replica(settings, bus, await booksOn(settings.databaseUrl), features, stopping.signal).run();
}

export async function onceStoreIsUp<T>(step: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN')) throw error;
      await sleep(10 * WAIT_MS);
    }
  }
}

export class Replica {
  readonly settings: WorkerSettings;
  readonly bus: Bus;
  /** Each is closed at the end. A feature adds any that it opens. */
  readonly buses: (Inspected & Pick<Bus, 'close'>)[];
  /** A feature adds any loop of its own, which must end once `stopping` aborts. */
  readonly lanes: Promise<unknown>[] = [];
  readonly stopping: AbortSignal;
  readonly journal: Journal;
  readonly #sql: Sql;
  readonly #features: Features;

  constructor(settings: WorkerSettings, bus: Bus, sql: Sql, features: Features, stopping: AbortSignal) {
    this.settings = settings;
    this.bus = bus;
    this.buses = [bus];
    this.stopping = stopping;
    this.journal = new Journal(settings.folder, settings.name);
    this.#sql = sql;
    this.#features = features;
  }

  async run(): Promise<void> {
    const { role, workload } = this.settings;
    await Promise.all(
      workload.routes.map((route) => {
        const { inSender, inReceiver = () => this.subscribe(route) } = this.#features[route.feature] ?? {};
        return (role === 'sender' ? inSender : inReceiver)?.(this, route);
      }),
    );
    answerQuestions(this.buses);
    console.log('ready');
    await Promise.all([role === 'sender' ? this.#send() : once(this.stopping, 'abort'), ...this.lanes]);
    await Promise.all(this.buses.map((bus) => bus.close()));
  }

  /** Starts each of the route's subscriptions. */
  subscribe(route: Route): Promise<unknown> {
    const { destination, form } = route;
    const concurrency = form === 'subscribeBatches' ? 2 : 4;
    const starts = readersOf(route).map((reader) => {
      const handler = (input: Message<Charge> | Message<Charge>[], tx: Tx) =>
        this.handle(tx, bookOf(route, reader), [input].flat());
      const options = { concurrency, group: reader.group, types: reader.namesThem ? reader.gets : undefined };
      return onceStoreIsUp(() => this.bus[form as 'subscribeBatches'](destination, handler, options));
    });
    return Promise.all(starts);
  }

  /** Writes the messages' effects, and then fails if one of them asks for that. */
  async handle(tx: Tx, book: string, messages: readonly Message<Charge>[]): Promise<void> {
    const entries = messages.map((message) => ({ id: message.body.id, digest: digestOf(message) }));
    await this.#sql.writeEffects(tx.db, book, entries);
    if (messages.some(({ body, attempt }) => body.flaky && attempt === 1)) throw new Error('Failed on purpose');
  }

  /** Writes one entry in a book of a feature's own. */
  note(tx: Tx, book: string, id: string, digest = ''): Promise<void> {
    return this.#sql.writeEffects(tx.db, book, [{ id, digest }]);
  }

  async #send(): Promise<void> {
    const { name, pauseMs, workload } = this.settings;
    const past = this.journal.read();
    let begun = past.length;
    let spent = past.reduce((sum, { outcome, messages }) => sum + (outcome === 'committed' ? messages : 0), 0);

    const lane = async () => {
      while (!this.stopping.aborted) {
        const allowed = spent < this.journal.allowance;
        if (allowed) {
          const id = `${name}.${begun++}`;
          const plan = planOf(workload, id);
          spent += plan.messages.length;
          if (!(await this.#transact(id, plan))) spent -= plan.messages.length;
        }
        await sleep(allowed ? pauseMs : WAIT_MS);
      }
    };
    await Promise.all(Array.from({ length: LANES }, lane));
  }

  /** Resolves to whether it is known to have committed. */
  async #transact(id: string, plan: Plan): Promise<boolean> {
    const { journal } = this;
    const entry = { id, messages: plan.messages.length, commitAt: undefined as number | undefined };
    const rollback = new Error('Rolled back on purpose');
    journal.write({ ...entry, outcome: 'aborted' });
    try {
      await this.bus.transaction(async (tx) => {
        await this.#sql.placeOrder(tx.db, id, plan);
        for (const message of plan.messages) (this.#features[message.route.feature]?.send ?? send)(tx, message);
        if (plan.lingers) await sleep(2 * WAIT_MS);
        if (plan.rollsBack) throw rollback;
        entry.commitAt = now();
        journal.write({ ...entry, outcome: 'unknown' });
      });
      journal.write({ ...entry, outcome: 'committed' });
      return true;
    } catch (error) {
      // Every other error promises that nothing was committed, and the checker holds txwire to that.
      if (!hasCode(error, 'COMMIT_UNKNOWN')) journal.write({ ...entry, outcome: 'aborted' });
      if (error !== rollback) {
        console.error(`transaction ${id}: ${error}`);
        await sleep(10 * WAIT_MS);
      }
      return false;
    }
  }
}

function send(tx: Tx, { route, body, key, type }: PlannedMessage): void {
  tx.send(route.destination, body, { key, type });
}
