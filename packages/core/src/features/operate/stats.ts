import type { Context } from '../../environment/context.ts';
import { Counters, type Counts, type DestinationCounts, type PathCounts } from '../../environment/counters.ts';
import type { Gap } from '../../environment/events.ts';
import { namespaces } from '../../model/names.ts';
import { HELD_REASONS, type HeldReason } from '../../model/reasons.ts';
import { senderOf } from '../../model/wire/stream.ts';
import type { Subscriptions } from '../../receive/subscriptions.ts';
import { readRoutes } from '../../send/routes.ts';
import { dispatchesOf, oldestDispatchAt, withDispatches } from '../../send/sent.ts';
import { Records, untilWon } from '../../storage/records.ts';
import { registrationsOf } from '../../storage/registrations.ts';
import { ensure, sum } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { within } from '../../support/time.ts';
import { streamsWithGaps } from '../repair/watch.ts';
import { countDelayed } from './delayed.ts';

export interface PathStats extends PathCounts {
  /** Messages that this bus has committed and the path has not yet confirmed. */
  backlog: number;
  oldestAgeMs: number;
  /** Messages that the broker keeps for this store's subscriptions. Left out if there are none, or it did not answer. */
  queued?: number | undefined;
}

export interface DestinationStats extends Omit<DestinationCounts, 'paths'> {
  /** Messages that are committed and due, and that the relay has not yet taken. */
  outbox: number;
  oldestAgeMs: number;
  /** Delayed messages that have not moved to the outbox yet. */
  delayed: number;
  /** Transactions that this process has in memory. */
  inHand: number;
  /** Transactions, by reason. */
  held: Record<HeldReason, number>;
  oldestHeldAgeMs: number;
  /** Discarded transactions that have yet to take their turn. */
  discarding: number;
  staged: { transactions: number; messages: number; bytes: number };
  paths: Record<string, PathStats>;
}

export interface Stats {
  readonly name: string;
  /** Counts add up the replicas of the last retention time. Other replicas' are a few seconds old. */
  readonly destinations: Record<string, DestinationStats>;
  readonly gaps: readonly Gap[];
  /** This process's counts alone, since it started. */
  readonly process: Counts;
}

const SHARE_TICKS = 5;
const BROKER_PATIENCE_MS = 500;
/** How many records hold the counts of all the short runs of one retention time. */
const BRIEF_RECORDS = 24;

/** Gathers `stats()`, and shares this process's counts with the other replicas. */
export class Statistician {
  readonly #context: Context;
  readonly #subscriptions: Subscriptions;
  readonly #records: Records<Counts>;
  readonly #sharer: Job;
  #shared = '{}';
  #ticks = 0;

  constructor(context: Context, subscriptions: Subscriptions) {
    this.#context = context;
    this.#subscriptions = subscriptions;
    this.#records = new Records(context.runtime, 'state', namespaces.counters(context.name));
    this.#sharer = new Job(context, () => this.#share());
    context.poller.on({ when: 'tick', call: () => ++this.#ticks % SHARE_TICKS === 0 && this.#sharer.wake() });
  }

  async stop(): Promise<void> {
    await this.#sharer.stop();
    await (this.#ticks < SHARE_TICKS ? this.#shareBriefRun() : this.#share());
  }

  /** Reads in the direction that messages move, so that one in motion is counted twice rather than not at all. */
  async gather(): Promise<Stats> {
    const { store, runtime, name, replica, counters, destinations } = this.#context;
    const now = runtime.now();
    const age = (since: number): number => Math.max(0, now - since);
    const totals = new Counters();
    const all = new Map<string, DestinationStats>();
    const of = (destination: string): DestinationStats => ensure(all, destination, () => blank(totals.of(destination)));
    const pathOf = (destination: string, path: string): PathStats => {
      const { paths } = of(destination);
      paths[path] ??= { ...totals.path(destination, path), backlog: 0, oldestAgeMs: 0 };
      return paths[path];
    };
    const process = counters.snapshot();
    totals.add(process);
    for (const { key, value } of await this.#records.all(store)) if (key !== replica) totals.add(value);
    for (const [destination, { paths }] of Object.entries(totals.snapshot())) {
      of(destination);
      for (const path of Object.keys(paths)) pathOf(destination, path);
    }
    for (const destination of destinations.known) of(destination);

    for (const [destination, count] of await countDelayed(this.#context)) of(destination).delayed = count;
    for (const { destination, delayed, size, oldestAt } of await store.count('outbox', { sender: name, now })) {
      if (delayed) of(destination).delayed += size;
      else Object.assign(of(destination), { outbox: size, oldestAgeMs: age(oldestAt) });
    }
    const routes = (await readRoutes(this.#context)).flatMap(([destination, paths]) =>
      paths.map((path) => ({ destination, path, stats: pathOf(destination, path) })),
    );
    const dispatchesIn = ({ destination, path }: (typeof routes)[number]) =>
      dispatchesOf(this.#context, destination, path);
    for (const route of await withDispatches(store, routes, dispatchesIn)) {
      const { table, namespace } = dispatchesIn(route);
      const size = sum(await store.count(table, { namespace }), (tally) => tally.size);
      route.stats.backlog = size;
      route.stats.oldestAgeMs = size && age(await oldestDispatchAt(this.#context, route.destination, route.path));
    }

    const gaps: Gap[] = [];
    const subscriptions = await registrationsOf(this.#context).all(store);
    await Promise.all(
      subscriptions.map(async ({ key: namespace, value: { destination, group } }) => {
        await Promise.all(
          destinations.get(destination).receiveVia.map(async ({ name: path, link }) => {
            const queued = await within(
              BROKER_PATIENCE_MS,
              link.backlog(destination, group),
              () => undefined,
              runtime,
            ).catch(() => undefined);
            const stats = pathOf(destination, path);
            if (queued !== undefined) stats.queued = (stats.queued ?? 0) + queued;
          }),
        );
        of(destination).inHand += this.#subscriptions.inHand(destination, group);
        for (const { key: stream, value } of await streamsWithGaps(this.#context, namespace))
          gaps.push({ destination, group, sender: senderOf(stream), stream, missing: value.missing ?? [] });
      }),
    );

    for (const { destination, reason, rows, size, bytes, oldestAt } of await store.count('held', {})) {
      const stats = of(destination);
      const { staged } = stats;
      if (reason === 'discarded') stats.discarding += rows;
      else if (reason === 'staged')
        stats.staged = {
          transactions: staged.transactions + rows,
          messages: staged.messages + size,
          bytes: staged.bytes + bytes,
        };
      else {
        stats.held[reason as HeldReason] += rows;
        stats.oldestHeldAgeMs = Math.max(stats.oldestHeldAgeMs, age(oldestAt));
      }
    }
    return { name, destinations: Object.fromEntries(all), gaps, process };
  }

  async #share(): Promise<void> {
    const { store, runtime, retention, replica, counters } = this.#context;
    const counts = counters.snapshot();
    const text = JSON.stringify(counts);
    if (text === this.#shared) return;
    await store.write({ records: [this.#records.put(replica, counts, { dueAt: runtime.now() + retention.sentMs })] });
    this.#shared = text;
  }

  /** Runs that end before they first share their counts add them up, or `stats` would read a record for each. */
  async #shareBriefRun(): Promise<void> {
    const { store, runtime, retention, counters } = this.#context;
    const counts = counters.snapshot();
    if (Object.keys(counts).length === 0) return;
    const periodMs = Math.ceil(retention.sentMs / BRIEF_RECORDS);
    const endsAt = Math.ceil(runtime.now() / periodMs) * periodMs;
    const key = `brief-${endsAt}`;
    await untilWon(async () => {
      const known = await this.#records.get(store, key);
      const totals = new Counters();
      totals.add(known?.value ?? {});
      totals.add(counts);
      await store.write({ records: [this.#records.replace(key, known, totals.snapshot(), endsAt + retention.sentMs)] });
    });
  }
}

function blank(counts: DestinationCounts): DestinationStats {
  const held = Object.fromEntries(HELD_REASONS.map((reason) => [reason, 0])) as Record<HeldReason, number>;
  const staged = { transactions: 0, messages: 0, bytes: 0 };
  return {
    ...counts,
    outbox: 0,
    oldestAgeMs: 0,
    delayed: 0,
    inHand: 0,
    held,
    oldestHeldAgeMs: 0,
    discarding: 0,
    staged,
    paths: {},
  };
}
