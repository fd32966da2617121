import { setMaxListeners } from 'node:events';
import type { Context } from '../environment/context.ts';
import type { Path } from '../environment/destinations.ts';
import { isExclusive } from '../model/wire/stream.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { sum } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { sleep } from '../support/time.ts';
import { Backlog, type Task } from './backlog.ts';
import type { Bodies } from './bodies.ts';
import { Courier, type Queue } from './courier.ts';
import type { Receipts } from './receipts.ts';
import { type Dispatch, dispatchKey, readSegmentKey, type Segment } from './sent.ts';
import type { Troubles } from './troubles.ts';

/** The most that waits in memory for one destination on one path, and for all of them. The rest waits in the store. */
const QUEUE_WEIGHT = 6 * 1024 * 1024;
const PATH_WEIGHT = 32 * 1024 * 1024;
const IN_FLIGHT_WEIGHT = 512 * 1024;
const IN_FLIGHT_TASKS = 256;
const READ_AHEAD_TASKS = 8;
const ASIDE_TASKS = 64;
const BLOCKED_MS = 50;

/** What the publishers of one path have in common. */
export interface Shared {
  readonly path: Path;
  readonly receipts: Receipts;
  readonly troubles: Troubles;
  readonly bodies: Bodies;
  /** Those that have segments in memory, or are reading some. */
  readonly busy: Set<Publisher>;
  asideWeight: number;
}

/** Publishes one destination's segments on one path, in order, whatever happens on the others. */
export class Publisher implements Queue {
  readonly path: Path;
  readonly backlog: Backlog;
  readonly #context: Context;
  readonly #destination: string;
  readonly #shared: Shared;
  readonly #ordered: boolean;
  readonly #courier: Courier;
  readonly #loader: Job;
  readonly #renewer: Job;
  readonly #stopped = new AbortController();
  readonly #queue: Task[] = [];
  readonly #inFlight = new Set<Task>();
  /** Tasks that a broker which answers does not confirm. They count towards neither weight below. */
  readonly #aside = new Set<Task>();
  /** A large transaction that is being read from the store a page at a time, and that nothing may pass. */
  #leading: Task | undefined;
  #weight = 0;
  #inFlightWeight = 0;
  /** Older dispatches may be waiting in the store, and new ones must not pass them. */
  #behind = true;
  #wakes = 0;
  #lastNumberedAt = 0;
  #looked: Promise<void> | undefined;
  #onLooked: (() => void) | undefined;

  /** An `ordered` publisher keeps its order through faults too, and across replicas. */
  constructor(context: Context, destination: string, shared: Shared, ordered: boolean) {
    const { path, receipts, troubles, bodies } = shared;
    const stopped = this.#stopped.signal;
    // Every dispatch in flight may be waiting on it.
    setMaxListeners(0, stopped);
    this.path = path;
    this.backlog = new Backlog(context, destination, path.name, receipts, ordered);
    this.#context = context;
    this.#destination = destination;
    this.#shared = shared;
    this.#ordered = ordered;
    this.#courier = new Courier({ ...context, bodies }, destination, path, { queue: this, troubles, stopped });
    this.#loader = new Job(context, () =>
      troubles.watch(this, `Messages to "${destination}" cannot be taken from the store`, this.#load()),
    );
    this.#renewer = new Job(context, () =>
      this.backlog.setDue(context.runtime.now() + context.timing.leaseMs, this.#tasks()),
    );
    context.poller.on(
      { when: 'due', rows: this.backlog.records, call: this.wake },
      { when: 'tick', call: () => this.#weight + this.#aside.size > 0 && this.#renewer.wake() },
    );
  }

  /** Looks for due dispatches in the store. */
  readonly wake = (): void => {
    this.#behind = true;
    this.#wakes++;
    this.#loader.wake();
  };

  /** Resolves once it has looked for older dispatches. What is offered before then takes the long way, through the store. */
  start(): Promise<void> {
    this.#looked ??= new Promise((resolve) => {
      if (this.#stopped.signal.aborted) return resolve();
      this.#onLooked = resolve;
      this.wake();
    });
    return this.#looked;
  }

  /** Dispatches sort by when they were numbered. While earlier ones are about, a new one must be dated after this. */
  get numberedAfter(): number {
    return this.#behind || this.#weight > 0 || this.#courier.failures > 0 ? this.#lastNumberedAt : 0;
  }

  /** The write that makes a new segment this path's to publish, and the step to take once that has committed. */
  offer(
    dispatch: Dispatch,
    segment: Segment,
    text: string,
    size: number,
  ): { write: RecordWrite; handover: () => void } {
    const key = dispatchKey(dispatch);
    const direct = !this.#behind && this.#courier.failures === 0 && this.#weight < this.#allowance;
    this.#lastNumberedAt = readSegmentKey(dispatch.segment).numberedAt;
    return {
      write: this.backlog.add(key, dispatch, size, direct),
      handover: direct ? () => this.#take({ key, dispatch, segment, text, size }) : this.wake,
    };
  }

  async recallStranded(): Promise<void> {
    if (await this.backlog.recallStranded(this.#tasks())) this.wake();
  }

  /** Resolves when nothing is left to publish, or the path is failing. */
  async drain(): Promise<void> {
    const { signal } = this.#stopped;
    while (this.#courier.failures === 0 && !signal.aborted && (this.#weight > 0 || this.#loader.running)) {
      await sleep(5, signal, this.#context.runtime);
    }
  }

  /** Gives what is unconfirmed back, so that another replica need not wait for the lease. */
  async stop(): Promise<void> {
    this.#stopped.abort();
    this.#onLooked?.();
    await Promise.all([this.#loader.stop(), this.#renewer.stop()]);
    const unconfirmed = this.#tasks();
    this.#inFlight.clear();
    this.#aside.clear();
    this.#queue.length = 0;
    await this.backlog.setDue(0, unconfirmed);
  }

  handedOver(task: Task): void {
    if (this.#leading !== task) return;
    this.#leading = undefined;
    this.#next();
  }

  setAside(task: Task): void {
    if (this.#ordered || this.#stopped.signal.aborted) return;
    if (this.#aside.size >= ASIDE_TASKS || this.#shared.asideWeight >= PATH_WEIGHT) return;
    this.#remove(task);
    this.#aside.add(task);
    this.#shared.asideWeight += weightOf(task);
    this.#courier.failures = 0;
    this.#goOn();
  }

  isAside(task: Task): boolean {
    return this.#aside.has(task);
  }

  /** Each has a share, so that destinations which are stuck cannot take the memory of those which are not. */
  get #allowance(): number {
    return Math.min(QUEUE_WEIGHT, PATH_WEIGHT / this.#shared.busy.size);
  }

  #tasks(): Task[] {
    return [...this.#aside, ...this.#inFlight, ...this.#queue];
  }

  async #load(): Promise<void> {
    this.#shared.busy.add(this);
    try {
      if (this.#weight >= this.#allowance / 2) return;
      if (this.#courier.failures > 0 && (this.#weight > 0 || !(await this.#courier.reachable()))) return;
      const wakes = this.#wakes;
      const { due, blocked } = await this.backlog.findDue(this.#tasks());
      if (due.length > 0) {
        this.#loader.wake();
        for (const task of await this.backlog.take(due, this.#allowance / 2, this.#tasks())) this.#take(task);
        return;
      }
      // A dispatch that was written during the read is not in it.
      this.#behind = blocked || wakes !== this.#wakes;
      if (blocked && (await this.backlog.anyDue())) this.#loader.gather(BLOCKED_MS);
    } finally {
      if (this.#weight === 0) this.#shared.busy.delete(this);
      this.#onLooked?.();
    }
  }

  #take(task: Task): void {
    this.#queue.push(task);
    this.#weight += weightOf(task);
    this.#shared.busy.add(this);
    this.#next();
    task.segment = undefined;
  }

  #next(): void {
    while (
      this.#inFlightWeight < IN_FLIGHT_WEIGHT &&
      this.#inFlight.size < IN_FLIGHT_TASKS &&
      !this.#leading &&
      !this.#stopped.signal.aborted
    ) {
      if (this.#courier.failures > 0 && this.#inFlight.size > 0) return;
      const task = this.#queue.shift();
      if (!task) return;
      this.#inFlightWeight += weightOf(task);
      this.#inFlight.add(task);
      if (this.#mustLead(task)) this.#leading = task;
      this.#run(task);
      // Otherwise each would wait for its own read, one after another.
      if (task.whole) for (const next of this.#queue.slice(0, READ_AHEAD_TASKS)) void this.#courier.readAhead(next);
    }
  }

  /** Only txwire reads an exclusive destination, and it restores the order by itself. A resend has lost its place. */
  #mustLead({ dispatch }: Task): boolean {
    const { stream, spillId } = readSegmentKey(dispatch.segment);
    return spillId !== undefined && !dispatch.resend && (this.#ordered || !isExclusive(stream));
  }

  async #run(task: Task): Promise<void> {
    const { troubles } = this.#shared;
    const what = `Messages to "${this.#destination}" cannot be published`;
    const outcome = await troubles.watch(`${this.path.name} ${task.key}`, what, this.#courier.publish(task)).then(
      (confirmed) => (confirmed ? 'confirmed' : 'out of reach'),
      (error) => void (this.#stopped.signal.aborted || this.#context.report(error)),
    );
    if (outcome === 'confirmed') this.backlog.confirm(task.key);
    else if (this.#stopped.signal.aborted) return;
    // What is not confirmed is left for its lease to lapse, since another replica may still reach the broker.
    const givenUp = outcome === 'out of reach' || (outcome !== 'confirmed' && this.#ordered);
    if (givenUp) this.#weight -= sum(this.#queue.splice(0), weightOf);
    this.#remove(task);
    if (!givenUp) this.#goOn();
    // What was given up is now waiting in the store, where new dispatches must queue behind it.
    else if (this.#ordered) this.wake();
  }

  #remove(task: Task): void {
    if (this.#leading === task) this.#leading = undefined;
    if (this.#aside.delete(task)) this.#shared.asideWeight -= weightOf(task);
    if (this.#inFlight.delete(task)) {
      this.#inFlightWeight -= weightOf(task);
      this.#weight -= weightOf(task);
    }
    if (this.#weight === 0) this.#shared.busy.delete(this);
  }

  #goOn(): void {
    if (this.#behind) this.#loader.wake();
    this.#next();
  }
}

/** Roughly its bytes in memory, with any bodies that are kept apart. */
function weightOf({ text, dispatch }: Task): number {
  const { spillId, length } = readSegmentKey(dispatch.segment);
  return spillId ? length : text.length;
}
