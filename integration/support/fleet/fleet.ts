import { setTimeout as sleep } from 'node:timers/promises';
import type { Bus } from '@txwire/core';
import { describeError } from '@txwire/core/adapter';
import { type History, settled, type TempFolder, tempFolder, uniqueName, until } from '@txwire/testing';
import { bundled } from '../bundled.ts';
import { type Books, booksOn, type Progress } from './books.ts';
import { describeFleet } from './describe.ts';
import { type FleetHistory, historyOf } from './history.ts';
import { Journal } from './journal.ts';
import { Member } from './member.ts';
import { openBus, type Role, serviceName, type Wiring } from './service.ts';
import { bookOf, readersOf, type Workload } from './workload.ts';

export interface FleetOptions extends Wiring {
  /** A PostgreSQL or MySQL server, on which the fleet makes a database of its own. */
  readonly serverUrl: string;
  readonly workload: Workload;
  readonly senders: number;
  readonly receivers: number;
  /** How long each of a sender's lanes rests between transactions. Default 0. */
  readonly pauseMs?: number;
  /** The file that the processes run. Default: `WORKER`, as today's sources build it. */
  readonly program?: string;
  /** The URL by which a member reaches a server, for putting a proxy between them. */
  readonly detour?: (url: string, role: Role, index: number) => string;
}

export interface DrainOptions {
  /** How long work may stand still. Default 60,000. */
  readonly timeoutMs?: number;
  readonly brokers?: Wiring['brokers'];
  /** What `settled` is shown of each service. */
  readonly watch?: (bus: Bus) => Pick<Bus, 'name' | 'stats' | 'health' | 'held'>;
  /** Waits for the work that the messages lead to, given a bus of the senders' name. */
  readonly also?: (shop: Bus, timeoutMs: number) => Promise<unknown>;
}

export const WORKER = new URL('worker.ts', import.meta.url);

const LOOK_MS = 250;
const SILENT = { warn() {}, error() {} };

/** Replicas of a shop that send and of a billing service that receive, each a process, and the history that they make. */
export class Fleet {
  readonly senders: readonly Member[];
  readonly receivers: readonly Member[];
  readonly members: readonly Member[];
  readonly workload: Workload;
  readonly books: Books;
  readonly #options: FleetOptions;
  readonly #databaseUrl: string;
  readonly #folder: TempFolder;
  readonly #journals: readonly Journal[];
  #allowed = 0;

  /** Resolves once every process runs. Nothing is sent before `allow`. */
  static async start(options: FleetOptions): Promise<Fleet> {
    const { createDatabase, openBooks } = await booksOn(options.serverUrl);
    const name = uniqueName('fleet');
    await createDatabase(options.serverUrl, name);
    const databaseUrl = new URL(`/${name}`, options.serverUrl).href;
    const program = options.program ?? (await bundled(WORKER));
    const fleet = new Fleet({ ...options, program }, databaseUrl, openBooks(databaseUrl), await tempFolder());
    await fleet.books.create();
    const starts = await Promise.allSettled(fleet.members.map((member) => member.start()));
    const failure = starts.find((start) => start.status === 'rejected');
    if (!failure) return fleet;
    await fleet.close();
    throw failure.reason;
  }

  private constructor(options: FleetOptions, databaseUrl: string, books: Books, folder: TempFolder) {
    const { workload, program, sendVia, pauseMs = 0, detour = (url) => url } = options;
    const replicas = (role: Role, length: number) =>
      Array.from({ length }, (_, index) => {
        const brokers = Object.fromEntries(
          Object.entries(options.brokers).map(([path, { kind, url }]) => [
            path,
            { kind, url: detour(url, role, index) },
          ]),
        );
        const name = `${workload.prefix ?? ''}${role}-${index}`;
        const common = { role, workload, sendVia, pauseMs, folder: folder.path };
        return new Member(program, { ...common, name, brokers, databaseUrl: detour(databaseUrl, role, index) });
      });
    this.senders = replicas('sender', options.senders);
    this.receivers = replicas('receiver', options.receivers);
    this.members = [...this.senders, ...this.receivers];
    this.workload = workload;
    this.#options = options;
    this.#databaseUrl = databaseUrl;
    this.#folder = folder;
    this.books = books;
    this.#journals = this.senders.map(({ name }) => new Journal(folder.path, name));
  }

  /** Lets the senders go on until they have committed this many messages in all, or a transaction or so more. */
  allow(messages: number): void {
    this.#allowed = messages;
    for (const journal of this.#journals) journal.allowance = Math.ceil(messages / this.#journals.length);
  }

  get allowed(): number {
    return this.#allowed;
  }

  /** Waits for the counts in the services' own tables, through any outage of the database. */
  async reach(goal: (progress: Progress) => boolean, timeoutMs = 60_000): Promise<void> {
    let last: Progress | undefined;
    const reached = async () => {
      last = await this.progress();
      return goal(last);
    };
    const what = () =>
      `${serviceName(this.workload, 'sender')}'s work to go on from ${last?.committed} messages, with ${last?.handled} of ${last?.owed} effects`;
    await until(reached, { timeoutMs, intervalMs: LOOK_MS, what });
  }

  /** The same, for as long as it takes, unless the counts stand still for `patienceMs`. */
  async reachUnlessStalled(goal: (progress: Progress) => boolean, patienceMs: number): Promise<void> {
    let reached = false;
    let last = -1;
    const moved = (progress: Progress) => {
      const before = last;
      last = progress.committed + progress.handled;
      reached = goal(progress);
      return reached || last !== before;
    };
    await this.reach(moved, patienceMs);
    while (!reached) await sleep(LOOK_MS).then(() => this.reach(moved, patienceMs));
  }

  async progress(): Promise<Progress> {
    const counts = await this.books.progress();
    const subscriptions = this.workload.routes.flatMap((route) =>
      readersOf(route).map((reader) => bookOf(route, reader)),
    );
    return { ...counts, handled: subscriptions.reduce((sum, book) => sum + (counts.books.get(book) ?? 0), 0) };
  }

  /** A bus that only looks at a service's store and brokers, as an operator's would. The caller closes it. */
  observe(role: Role, brokers = this.#options.brokers): Promise<Bus> {
    const settings = { role, brokers, databaseUrl: this.#databaseUrl, workload: this.workload };
    return openBus(settings, { relay: false, logger: SILENT });
  }

  /** Stops the load, waits for all work to finish, and stops the processes. What is left by the timeout is stuck. */
  async finish(options: DrainOptions = {}): Promise<History> {
    const stuck = await this.drain(options);
    if (stuck.length > 0) stuck.push(await describeFleet(this));
    const history = await this.stop();
    return { ...history, stuck: [...stuck, ...history.stuck] };
  }

  /** Stops the load and waits for all work to finish. Resolves to what is stuck. */
  async drain({ timeoutMs = 60_000, brokers, watch = (bus) => bus, also }: DrainOptions = {}): Promise<string[]> {
    this.allow(0);
    const stuck: string[] = [];
    // Once something is stuck, the other waits only describe what is left.
    const leftMs = () => (stuck.length > 0 ? 3000 : timeoutMs);
    const note = (error: unknown) => stuck.push(describeError(error));
    const caughtUp = () => this.reachUnlessStalled(({ owed, handled }) => handled >= owed, leftMs());
    const buses = await Promise.all([this.observe('sender', brokers), this.observe('receiver', brokers)]);
    try {
      await caughtUp().catch(note);
      await also?.(buses[0], leftMs()).catch(note);
      // Copies that are still in a broker could yet be handled a second time.
      await settled(...buses.map(watch), { timeoutMs: leftMs() }).catch(note);
      // The last transactions may have been open until now.
      if (stuck.length === 0) await caughtUp().catch(note);
      if (stuck.length === 0) await also?.(buses[0], leftMs()).catch(note);
    } finally {
      await Promise.all(buses.map((bus) => bus.close()));
    }
    return stuck;
  }

  /** Stops the processes, and reads what they did. */
  async stop(): Promise<FleetHistory> {
    await Promise.all(this.members.map((member) => member.stop()));
    const entries = this.#journals.flatMap((journal) => journal.read());
    const history = await historyOf(this.workload, entries, this.books);
    return { ...history, stuck: this.members.flatMap(({ crashes }) => crashes) };
  }

  async close(): Promise<void> {
    await Promise.all([...this.members.map((member) => member.kill()), this.books.close()]);
    await this.#folder.remove();
  }
}
