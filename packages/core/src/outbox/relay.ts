import type { Context } from '../context.ts';
import type { Path } from '../destinations.ts';
import { scopes } from '../names.ts';
import type { RecordWrite } from '../ports/store-rows.ts';
import { Announcer } from '../repair/announcer.ts';
import { ensure, sum } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { untilWon } from '../support/records.ts';
import type { Draft } from './draft.ts';
import { Load } from './load.ts';
import { Numbering } from './numbering.ts';
import { Publisher, type Receipts } from './publisher.ts';
import { resendWrites, type Selection, select } from './resend.ts';
import { Routes, type RouteTable } from './routes.ts';
import { settleUnsendable } from './unsendable.ts';
import { adoptDispatches, pruneSent } from './upkeep.ts';

/** When to look for the commit of a transaction that the app opened, until polling takes over. */
const JOIN_LOOKS_MS = [2, 10, 30, 100, 300];
/** A long resend falls due at this pace, so that new messages get their turns in between. */
const RESENT_PER_MS = 10;
/** How long a round waits for more commits under load; and how long if a caller is waiting for a response. */
const GATHER_MS = 15;
const AWAITED_GATHER_MS = 4;
/** A crash sends this much again. It saves a durable write for each confirmation. */
const RECEIPTS_MS = 25;

/** Takes what was committed to the outbox to the brokers, and keeps it for as long as it may be needed again. */
export class Relay {
  readonly #context: Context;
  #enabled: boolean;
  readonly #ordered: string | undefined;
  readonly #routes: Routes;
  readonly #numbering: Numbering;
  readonly #announcer: Announcer;
  readonly #publishers = new Map<string, Publisher>();
  readonly #confirmed = new Map<string, RecordWrite>();
  readonly #receipts: Receipts = {
    confirmed: (write) => {
      this.#jobs.receipts.gather(RECEIPTS_MS);
      this.#confirmed.set(`${write.scope} ${write.key}`, write);
    },
    pending: ({ scope, key }) => this.#confirmed.has(`${scope} ${key}`),
  };
  readonly #load = new Load();
  readonly #adoptAt = new Map<string, number>();
  readonly #jobs: Record<'number' | 'receipts' | 'unsendable' | 'upkeep', Job>;

  /** The `ordered` destination gets its messages in order even across replicas, which then cannot publish at once. */
  constructor(context: Context, enabled: boolean, ordered?: string) {
    this.#ordered = ordered;
    this.#context = context;
    this.#enabled = enabled && context.destinations.paths.length > 0;
    this.#routes = new Routes(context, (table) => this.#follow(table));
    this.#numbering = new Numbering(
      context,
      this.#routes,
      (name) => context.destinations.get(name).sendVia.map((path) => this.#publisher(name, path)),
      () => ordered !== undefined && this.#wakePublishers(ordered),
    );
    this.#announcer = new Announcer(context, (destination) => this.#wakePublishers(destination));
    this.#jobs = {
      number: new Job(context, () => this.#number()),
      receipts: new Job(context, () => this.#writeReceipts()),
      unsendable: new Job(context, () => this.#settleUnsendable()),
      upkeep: new Job(context, () => this.#upkeep()),
    };
  }

  async start(): Promise<void> {
    if (!this.#enabled) return;
    const { number, upkeep } = this.#jobs;
    await this.#routes.load();
    this.#context.poller.on(
      { when: 'outbox', call: number.wake },
      { when: 'held', scope: scopes.unsendable(this.#context.name), call: this.wakeUnsendable },
    );
    this.#announcer.start();
    number.wake();
    upkeep.wake();
  }

  readonly committed = ({ dueTimes, awaited }: Draft): void => {
    if (!this.#enabled) return;
    const { runtime, timing } = this.#context;
    // Under load, a round for every few commits would cost more than the commits themselves.
    if (this.#load.count(runtime.now())) this.#jobs.number.gather(awaited ? AWAITED_GATHER_MS : GATHER_MS);
    else this.#jobs.number.wake();
    for (const dueAt of dueTimes) {
      if (dueAt - runtime.now() < 60 * timing.pollMs) this.#jobs.number.wakeIn(dueAt - runtime.now());
    }
  };

  readonly expectCommit = (): void => {
    if (!this.#enabled) return;
    const now = this.#context.runtime.now();
    const busy = this.#load.count(now);
    if (busy) this.#jobs.number.gather(GATHER_MS);
    // Under load the next commit makes the look, so only the last of a window needs its own.
    const delays = busy
      ? JOIN_LOOKS_MS.slice(-3).map((delayMs) => this.#load.windowEnd - now + delayMs)
      : JOIN_LOOKS_MS;
    for (const delayMs of delays) this.#jobs.number.wakeIn(delayMs);
  };

  readonly wakeUnsendable = (): void => {
    if (this.#enabled) this.#jobs.unsendable.wake();
  };

  /** A broker that was away may have lost data, and can now take what waited for it. */
  reconnected(): void {
    if (!this.#enabled) return;
    this.#wakePublishers();
    this.#announcer.announceAll();
  }

  async resend(destination: string, via: readonly Path[], selection: Selection): Promise<void> {
    const { store } = this.#context;
    let dueAt = this.#context.runtime.now();
    for await (const segments of select(this.#context, destination, selection)) {
      const records = resendWrites(this.#context, destination, via, segments, { only: selection.missing, dueAt });
      dueAt += Math.floor(sum(segments, ({ size }) => size) / RESENT_PER_MS);
      await untilWon(async () => {
        await this.#routes.load();
        await store.write({
          records: records.concat(this.#routes.add([[destination, via.map(({ name }) => name)]]) ?? []),
        });
      });
    }
    await this.#routes.load();
    this.#wakePublishers(destination);
  }

  /** Publishes what can be published now. */
  async drain(): Promise<void> {
    if (!this.#enabled) return;
    await this.#jobs.number.drain();
    await Promise.all([...this.#publishers.values()].map((publisher) => publisher.drain()));
  }

  async stop(): Promise<void> {
    const stopPublishers = (): Promise<unknown> =>
      Promise.allSettled([...this.#publishers.values()].map((publisher) => publisher.stop()));
    this.#enabled = false;
    await Promise.all([
      this.#routes.stop(),
      this.#announcer.stop(),
      ...Object.values(this.#jobs).map((job) => job.stop()),
      stopPublishers(),
    ]);
    // A round that was under way may have made more.
    await stopPublishers();
    await this.#writeReceipts();
  }

  #publisher(destination: string, path: Path): Publisher {
    return ensure(
      this.#publishers,
      `${destination} ${path.name}`,
      () => new Publisher(this.#context, destination, path, this.#receipts, destination === this.#ordered),
    );
  }

  #follow(table: RouteTable): void {
    if (!this.#enabled) return;
    for (const [destination, names] of table) {
      for (const path of this.#context.destinations.paths)
        if (names.includes(path.name)) this.#publisher(destination, path);
    }
  }

  #wakePublishers(destination?: string): void {
    for (const [id, publisher] of this.#publishers)
      if (destination === undefined || id.startsWith(`${destination} `)) publisher.wake();
  }

  async #number(): Promise<void> {
    const outcome = await this.#numbering.round();
    if (outcome === 'full') this.#jobs.number.wake();
    // The replica that won may have these rows already. Stepping back keeps both from reading the same backlog.
    if (outcome === 'lost') this.#jobs.number.wakeIn(1 + 20 * this.#context.runtime.random());
  }

  async #writeReceipts(): Promise<void> {
    const entries = [...this.#confirmed];
    if (entries.length === 0) return;
    await this.#context.store.write({ records: entries.map(([, write]) => write) });
    for (const [id] of entries) this.#confirmed.delete(id);
  }

  async #settleUnsendable(): Promise<void> {
    if (!(await settleUnsendable(this.#context))) return;
    this.#jobs.unsendable.wake();
    this.#wakePublishers();
  }

  async #upkeep(): Promise<void> {
    const { store, runtime, name, destinations, timing } = this.#context;
    const { table } = this.#routes;
    const recordScopes = table.flatMap(([destination]) =>
      (['sent', 'keys'] as const).map((shelf) => ({ shelf, scope: scopes.sent(name, destination) })),
    );
    const due =
      table.length > 0
        ? (await store.poll({ now: runtime.now(), sender: name, heldScopes: [], recordScopes, watch: [] })).recordScopes
        : [];
    let more = false;
    for (const [index, [destination, paths]] of table.entries()) {
      const { sendVia } = destinations.get(destination);
      const stale = paths.filter((path) => !sendVia.some((current) => current.name === path));
      if (stale.length > 0 && runtime.now() >= (this.#adoptAt.get(destination) ?? 0))
        await this.#adopt(destination, stale);
      if (due[2 * index] || due[2 * index + 1]) more = (await pruneSent(this.#context, destination, paths)) || more;
    }
    this.#jobs.upkeep.wakeIn(more ? 10 : 5 * timing.pollMs);
  }

  async #adopt(destination: string, stale: readonly string[]): Promise<void> {
    const current = this.#context.destinations.get(destination).sendVia.map(({ name }) => name);
    const newRoutes = this.#routes.add([[destination, current]]);
    if (newRoutes) {
      await this.#context.store.write({ records: [newRoutes] }).finally(() => this.#routes.load());
    }
    let read = 0;
    for (const path of stale) read += await adoptDispatches(this.#context, destination, path);
    // The more that a dead path has left, the more rarely it is read through.
    this.#adoptAt.set(destination, this.#context.runtime.now() + 10 * read);
  }
}
