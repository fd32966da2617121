import type { Bus } from '@txwire/core';
import { describeError } from '@txwire/core/adapter';
import {
  type History,
  type SentTransaction,
  settled,
  type TempFolder,
  tempFolder,
  uniqueName,
  until,
} from '@txwire/testing';
import { type Books, booksOn, type Progress } from './books.ts';
import { Journal } from './journal.ts';
import { Member } from './member.ts';
import { openBus, type Role, SERVICE_NAMES, type Wiring } from './service.ts';
import { digestOf, planOf, type Workload } from './workload.ts';

export interface FleetOptions extends Wiring {
  /** A PostgreSQL or MySQL server, on which the fleet makes a database of its own. */
  readonly serverUrl: string;
  readonly workload: Workload;
  readonly senders: number;
  readonly receivers: number;
  /** How long each of a sender's lanes rests between transactions. Default 0. */
  readonly pauseMs?: number;
  /** The URL by which the member with this index reaches a server, for putting a proxy between them. */
  readonly detour?: (url: string, index: number) => string;
}

const SILENT = { warn() {}, error() {} };

/** Replicas of a shop that send and of a billing service that receive, each a process, and the history that they make. */
export class Fleet {
  readonly senders: readonly Member[];
  readonly receivers: readonly Member[];
  readonly members: readonly Member[];
  readonly #options: FleetOptions;
  readonly #databaseUrl: string;
  readonly #folder: TempFolder;
  readonly #books: Books;
  readonly #journals: readonly Journal[];

  /** Resolves once every process runs. Nothing is sent before `allow`. */
  static async start(options: FleetOptions): Promise<Fleet> {
    const { createDatabase, openBooks } = await booksOn(options.serverUrl);
    const name = uniqueName('fleet');
    await createDatabase(options.serverUrl, name);
    const databaseUrl = new URL(`/${name}`, options.serverUrl).href;
    const fleet = new Fleet(options, databaseUrl, openBooks(databaseUrl), await tempFolder());
    await fleet.#books.create();
    const starts = await Promise.allSettled(fleet.members.map((member) => member.start()));
    const failure = starts.find((start) => start.status === 'rejected');
    if (!failure) return fleet;
    await fleet.close();
    throw failure.reason;
  }

  private constructor(options: FleetOptions, databaseUrl: string, books: Books, folder: TempFolder) {
    const { workload, sendVia, pauseMs = 0, detour = (url) => url } = options;
    const replicas = (role: Role, length: number) =>
      Array.from({ length }, (_, index) => {
        const brokers = Object.fromEntries(
          Object.entries(options.brokers).map(([path, { kind, url }]) => [path, { kind, url: detour(url, index) }]),
        );
        const common = { role, workload, sendVia, pauseMs, folder: folder.path };
        return new Member({ ...common, name: `${role}-${index}`, brokers, databaseUrl: detour(databaseUrl, index) });
      });
    this.senders = replicas('sender', options.senders);
    this.receivers = replicas('receiver', options.receivers);
    this.members = [...this.senders, ...this.receivers];
    this.#options = options;
    this.#databaseUrl = databaseUrl;
    this.#folder = folder;
    this.#books = books;
    this.#journals = this.senders.map(({ name }) => new Journal(folder.path, name));
  }

  /** Lets the senders go on until they have committed this many messages in all, or a transaction or so more. */
  allow(messages: number): void {
    for (const journal of this.#journals) journal.allowance = Math.ceil(messages / this.#journals.length);
  }

  /** Waits for the counts in the services' own tables, through any outage of the database. */
  async reach(goal: (progress: Progress) => boolean, timeoutMs = 60_000): Promise<void> {
    let last: Progress | undefined;
    const reached = async () => {
      last = await this.progress();
      return goal(last);
    };
    const what = () => `the work to go on from ${last?.committed} messages committed and ${last?.handled} handled`;
    await until(reached, { timeoutMs, intervalMs: 100, what });
  }

  progress(): Promise<Progress> {
    return this.#books.progress();
  }

  /** A bus that only looks at a service's store and brokers, as an operator's would. The caller closes it. */
  observe(role: Role, brokers = this.#options.brokers): Promise<Bus> {
    const settings = { role, brokers, databaseUrl: this.#databaseUrl, workload: this.#options.workload };
    return openBus(settings, { relay: false, logger: SILENT });
  }

  /** Stops the load, waits for all work to finish, and stops the processes. What is left by the timeout is stuck. */
  async finish({ timeoutMs = 60_000, brokers = this.#options.brokers } = {}): Promise<History> {
    this.allow(0);
    const stuck = await this.#drain(timeoutMs, brokers);
    await Promise.all(this.members.map((member) => member.stop()));
    const subscriptions = await Promise.all(
      this.#options.workload.routes.map(async ({ destination }) => ({
        name: destination,
        destination,
        effects: await this.#books.effects(destination),
      })),
    );
    stuck.push(...this.members.flatMap(({ crashes }) => crashes));
    return { transactions: await this.#transactions(), subscriptions, stuck };
  }

  async close(): Promise<void> {
    await Promise.all([...this.members.map((member) => member.kill()), this.#books.close()]);
    await this.#folder.remove();
  }

  async #drain(timeoutMs: number, brokers: Wiring['brokers']): Promise<string[]> {
    const deadline = Date.now() + timeoutMs;
    const leftMs = () => Math.max(2000, deadline - Date.now());
    const stuck: string[] = [];
    const note = (error: unknown) => stuck.push(describeError(error));
    const caughtUp = () => this.reach(({ committed, handled }) => handled >= committed, leftMs());
    const buses = await Promise.all([this.observe('sender', brokers), this.observe('receiver', brokers)]);
    try {
      await caughtUp().catch(note);
      // Copies that are still in a broker could yet be handled a second time.
      await settled(...buses, { timeoutMs: leftMs() }).catch(note);
      // The last transactions may have been open until now.
      if (stuck.length === 0) await caughtUp().catch(note);
      for (const bus of buses) {
        const held = await bus.held.list({ limit: 5 });
        if (stuck.length > 0) stuck.push(...held.map((row) => `${bus.name} holds ${JSON.stringify(row)}`));
      }
    } finally {
      await Promise.all(buses.map((bus) => bus.close()));
    }
    if (stuck.length > 0) stuck.push(...this.members.map((m) => `${m.name} printed:\n${m.logs().slice(-1000)}`));
    return stuck;
  }

  async #transactions(): Promise<SentTransaction[]> {
    const orders = await this.#books.orders();
    return this.#journals
      .flatMap((journal) => journal.read())
      .map((entry) => ({
        ...entry,
        sender: SERVICE_NAMES.sender,
        stateCommitted: orders.has(entry.id),
        order: orders.get(entry.id),
        messages: planOf(this.#options.workload, entry.id).messages.map((message) => ({
          id: message.body.id,
          destination: message.destination,
          key: message.key,
          digest: digestOf(message),
        })),
      }));
  }
}
