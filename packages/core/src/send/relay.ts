import type { Context } from '../environment/context.ts';
import type { Path } from '../environment/destinations.ts';
import { namespaces } from '../model/names.ts';
import type { Joined } from '../ports/store.ts';
import { anyDue } from '../storage/reads.ts';
import { untilWon, won } from '../storage/records.ts';
import { registrationsOf } from '../storage/registrations.ts';
import { ensure } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { Bodies } from './bodies.ts';
import { delayedOf, moveDue } from './delayed.ts';
import type { Draft } from './draft.ts';
import type { Repair } from './hooks.ts';
import { Load } from './load.ts';
import { Numbering } from './numbering.ts';
import { Publisher, type Shared } from './publisher.ts';
import { Receipts } from './receipts.ts';
import { resendingMs, resendWrites, type Selection, select } from './resend.ts';
import { Routes, type RouteTable } from './routes.ts';
import { headsOf, segmentsOf, withDispatches } from './sent.ts';
import { Troubles } from './troubles.ts';
import { settleUnsendable } from './unsendable.ts';
import { adoptDispatches, pruneSent } from './upkeep.ts';

/** How long to wait for the store's word that a transaction of the app's has ended; and without that, when to look, until polling takes over. */
const JOIN_WATCH_MS = 25;
const JOIN_LOOKS_MS = [2, 10, 30, 100, 300];
/** How long a round waits for more commits under load; and how long if a caller is waiting for a response. */
const GATHER_MS = 15;
const AWAITED_GATHER_MS = 4;

interface RelayOptions {
  readonly enabled: boolean;
  /** A destination that gets its messages in order even across replicas, which then cannot publish at once. */
  readonly ordered: string | undefined;
  /** `onResend` is to be called once a destination has new dispatches in the store. */
  repair(onResend: (destination: string) => void): Repair;
}

/** Takes what was committed to the outbox to the brokers, and keeps it for as long as it may be needed again. */
export class Relay {
  readonly #context: Context;
  #enabled: boolean;
  #watching = false;
  readonly #ordered: string | undefined;
  readonly #routes: Routes;
  readonly #numbering: Numbering;
  readonly #repair: Repair;
  readonly #troubles: Troubles;
  readonly #bodies: Bodies;
  /** By destination, and then by path. */
  readonly #publishers = new Map<string, Map<Path, Publisher>>();
  readonly #shared = new Map<Path, Shared>();
  readonly #receipts: Receipts;
  readonly #load = new Load();
  readonly #adoptAt = new Map<string, number>();
  readonly #jobs: Record<'number' | 'delayed' | 'resume' | 'unsendable' | 'upkeep', Job>;

  constructor(context: Context, { enabled, ordered, repair }: RelayOptions) {
    this.#ordered = ordered;
    this.#context = context;
    this.#enabled = enabled && context.destinations.paths.length > 0;
    this.#receipts = new Receipts(context);
    this.#bodies = new Bodies(context);
    this.#troubles = new Troubles(context);
    this.#routes = new Routes(context, (table) => this.#follow(table));
    this.#repair = repair((destination) => this.#wakePublishers(destination));
    this.#numbering = new Numbering(context, {
      routes: this.#routes,
      repair: this.#repair,
      receipts: this.#receipts,
      publishersFor: (name) => context.destinations.get(name).sendVia.map((path) => this.#publisher(name, path)),
      onOtherTurn: () => ordered !== undefined && this.#wakePublishers(ordered),
    });
    this.#jobs = {
      number: new Job(context, () => this.#number()),
      delayed: new Job(context, () => this.#moveDelayed()),
      resume: new Job(context, () => this.#resume()),
      unsendable: new Job(context, () => this.#settleUnsendable()),
      upkeep: new Job(context, () => this.#upkeep()),
    };
  }

  async start(): Promise<void> {
    const { store, destinations, poller, name } = this.#context;
    if (destinations.paths.length === 0) return;
    const [subscriptions] = await Promise.all([registrationsOf(this.#context).all(store), this.#routes.load()]);
    destinations.admit(subscriptions.map(({ value }) => value.destination));
    if (!this.#enabled) return;
    const { number, delayed, resume, upkeep } = this.#jobs;
    poller.on(
      { when: 'due', rows: { table: 'outbox', namespace: name }, call: number.wake },
      { when: 'due', rows: { table: 'held', namespace: namespaces.unsendable(name) }, call: this.wakeUnsendable },
      { when: 'due', rows: delayedOf(this.#context), call: delayed.wake },
      { when: 'tick', call: () => this.#lookAhead() },
    );
    this.#repair.start();
    for (const job of [delayed, number, resume, upkeep]) job.wake();
  }

  /** Why committed messages are not being published, unless that is only because a broker is away. */
  stuck(): string | undefined {
    return this.#troubles.first();
  }

  readonly committed = ({ dueTimes, awaited, bodies }: Draft): void => {
    if (!this.#enabled) return;
    this.#bodies.remember(bodies);
    const { runtime, timing } = this.#context;
    // Under load, a round for every few commits would cost more than the commits themselves.
    if (this.#load.count(runtime.elapsed())) this.#jobs.number.gather(awaited ? AWAITED_GATHER_MS : GATHER_MS);
    else this.#jobs.number.wake();
    for (const dueAt of dueTimes) {
      if (dueAt - runtime.now() < 60 * timing.pollMs) this.#jobs.delayed.wakeIn(dueAt - runtime.now());
    }
  };

  /** For a transaction of the app's, which may commit at any moment. */
  expectCommit({ bodies }: Draft, { ended }: Pick<Joined, 'ended'>): void {
    if (!this.#enabled) return;
    const { number } = this.#jobs;
    const now = this.#context.runtime.elapsed();
    const look = (delays: readonly number[], afterMs = 0): void => {
      for (const delayMs of delays) number.wakeIn(afterMs + delayMs);
    };
    this.#bodies.remember(bodies);
    if (this.#load.count(now)) {
      // Under load the next commit makes the look, so only the last of a window needs its own.
      number.gather(GATHER_MS);
      look(JOIN_LOOKS_MS.slice(-3), this.#load.windowEnd - now);
    } else if (!ended || this.#watching) look(JOIN_LOOKS_MS);
    else {
      // One at a time, since it takes a connection.
      this.#watching = true;
      void ended(JOIN_WATCH_MS).then((over) => {
        this.#watching = false;
        if (over) number.wake();
        else look(JOIN_LOOKS_MS);
      });
    }
  }

  /** Looks in the outbox now. */
  wake(): void {
    if (this.#enabled) this.#jobs.number.wake();
  }

  readonly wakeUnsendable = (): void => {
    if (this.#enabled) this.#jobs.unsendable.wake();
  };

  /** A broker that was away may have lost data, and can now take what waited for it. */
  reconnected(): void {
    if (!this.#enabled) return;
    this.#jobs.resume.wake();
    this.#repair.reconnected();
  }

  async resend(destination: string, via: readonly Path[], selection: Selection): Promise<void> {
    const { store } = this.#context;
    let dueAt = this.#context.runtime.now();
    for await (const segments of select(this.#context, destination, selection)) {
      const records = resendWrites(this.#context, destination, via, segments, { only: selection.missing, dueAt });
      dueAt += resendingMs(segments);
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
    const { number, delayed, resume } = this.#jobs;
    if (delayed.running) await delayed.drain();
    await Promise.all([number.drain(), resume.running && resume.drain()]);
    await Promise.all([...this.#all().map((publisher) => publisher.drain()), this.#repair.drain()]);
  }

  async stop(): Promise<void> {
    const stopPublishers = (): Promise<unknown> => Promise.allSettled(this.#all().map((publisher) => publisher.stop()));
    this.#enabled = false;
    await Promise.all([
      this.#routes.stop(),
      this.#repair.stop(),
      ...Object.values(this.#jobs).map((job) => job.stop()),
      stopPublishers(),
    ]);
    // A round that was under way may have made more.
    await stopPublishers();
    await this.#receipts.stop();
  }

  #publisher(destination: string, path: Path): Publisher {
    const byPath = ensure(this.#publishers, destination, () => new Map());
    return ensure(byPath, path, () => {
      const common = { path, receipts: this.#receipts, troubles: this.#troubles, bodies: this.#bodies };
      const shared = ensure(this.#shared, path, () => ({ ...common, busy: new Set<Publisher>(), asideWeight: 0 }));
      return new Publisher(this.#context, destination, shared, destination === this.#ordered);
    });
  }

  #all(): Publisher[] {
    return [...this.#publishers.values()].flatMap((byPath) => [...byPath.values()]);
  }

  #follow(table: RouteTable): void {
    if (!this.#enabled) return;
    for (const [destination, names] of table) {
      for (const path of this.#context.destinations.paths)
        if (names.includes(path.name)) this.#publisher(destination, path);
    }
  }

  #wakePublishers(destination: string): void {
    for (const publisher of this.#publishers.get(destination)?.values() ?? []) publisher.wake();
  }

  #backlogged(): Promise<Publisher[]> {
    return withDispatches(this.#context.store, this.#all(), ({ backlog }) => backlog.records);
  }

  async #resume(): Promise<void> {
    for (const publisher of await this.#backlogged()) publisher.wake();
  }

  /** What was stored as due just before the clock was set back is not due by the clock, so no poll finds it. */
  #lookAhead(): void {
    if (this.#context.poller.clock.setBackMs() === 0) return;
    this.#jobs.delayed.wake();
    this.#jobs.unsendable.wake();
  }

  async #moveDelayed(): Promise<void> {
    const moving = moveDue(this.#context, this.#context.poller.clock.setBackMs());
    if (!(await this.#troubles.watch(this.#jobs.delayed, 'Delayed messages cannot be moved to the outbox', moving)))
      return;
    this.#jobs.number.wake();
    this.#jobs.delayed.wake();
  }

  async #number(): Promise<void> {
    const outcome = await this.#troubles.watch(
      this,
      'Messages cannot be taken from the outbox',
      this.#numbering.round(),
    );
    if (outcome === 'full') this.#jobs.number.wake();
    // The replica that won may have these rows already. Stepping back keeps both from reading the same backlog.
    if (outcome === 'lost') this.#jobs.number.wakeIn(1 + 20 * this.#context.runtime.random());
  }

  async #settleUnsendable(): Promise<void> {
    if (!(await settleUnsendable(this.#context))) return;
    this.#jobs.unsendable.wake();
    this.#jobs.resume.wake();
  }

  async #upkeep(): Promise<void> {
    const { store, runtime, destinations, timing } = this.#context;
    const { table } = this.#routes;
    const kept = table.flatMap(([destination]) => [
      segmentsOf(this.#context, destination),
      headsOf(this.#context, destination),
    ]);
    const due = await anyDue(store, kept, runtime.now());
    let more = false;
    for (const [index, [destination, paths]] of table.entries()) {
      const { sendVia } = destinations.get(destination);
      const stale = paths.filter((path) => !sendVia.some((current) => current.name === path));
      if (stale.length > 0 && runtime.elapsed() >= (this.#adoptAt.get(destination) ?? 0))
        await this.#adopt(destination, stale);
      if (due[2 * index] || due[2 * index + 1])
        more = (await pruneSent(this.#context, this.#repair, destination, paths)) || more;
    }
    for (const publisher of await this.#backlogged()) await publisher.recallStranded();
    await this.#troubles.review();
    this.#jobs.upkeep.wakeIn(more ? 10 : 5 * timing.pollMs);
  }

  async #adopt(destination: string, stale: readonly string[]): Promise<void> {
    const current = this.#context.destinations.get(destination).sendVia.map(({ name }) => name);
    const newRoutes = this.#routes.add([[destination, current]]);
    // If another replica has changed the table meanwhile, the next upkeep goes by that.
    if (
      newRoutes &&
      !(await won(this.#context.store.write({ records: [newRoutes] }).finally(() => this.#routes.load())))
    )
      return;
    let read = 0;
    for (const path of stale) read += await adoptDispatches(this.#context, destination, path);
    // The more that a dead path has left, the more rarely it is read through.
    this.#adoptAt.set(destination, this.#context.runtime.elapsed() + 10 * read);
  }
}
