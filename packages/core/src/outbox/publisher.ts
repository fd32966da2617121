import { setMaxListeners } from 'node:events';
import type { Context } from '../context.ts';
import type { Path } from '../destinations.ts';
import { describeError, TxwireError } from '../errors.ts';
import { digest } from '../names.ts';
import type { RecordWrite } from '../ports/store-rows.ts';
import { sum } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { type Entry, type Records, won } from '../support/records.ts';
import { backoff, sleep } from '../support/time.ts';
import { type Packing, type Parcel, packedParcels, plainParcels, readyPack } from '../wire/parcels.ts';
import type { Slice } from '../wire/slice.ts';
import { isRepaired } from '../wire/stream.ts';
import {
  type Dispatch,
  dispatchesInOrder,
  dispatchesOf,
  dispatchKey,
  isPackText,
  type Segment,
  segmentsOf,
} from './sent.ts';
import { chunkSlices, slicesOf } from './slices.ts';
import { holdUnsendable, type Refusal } from './unsendable.ts';

/** A dispatch that this process has leased. */
interface Task {
  readonly key: string;
  readonly dispatch: Dispatch;
  /** While it waits, it is kept as text, which costs the garbage collector next to nothing. */
  readonly text: string;
  /** In messages. */
  readonly size: number;
  segment?: Segment | undefined;
  /** Roughly its bytes in memory. */
  readonly weight: number;
}

/** The most that waits in memory for one path. The rest waits in the store. */
const QUEUE_WEIGHT = 6 * 1024 * 1024;
const IN_FLIGHT_WEIGHT = 512 * 1024;
const IN_FLIGHT_TASKS = 256;
const LOAD_MESSAGES = 4000;
const LOAD_DISPATCHES = 200;
const BLOCKED_MS = 50;

export interface Receipts {
  /** Deletes a confirmed dispatch, soon. */
  confirmed(write: RecordWrite): void;
  /** Whether that has yet to happen. */
  pending(dispatch: Pick<RecordWrite, 'scope' | 'key'>): boolean;
}

/** Publishes one destination's segments on one path, whatever happens on the others. */
export class Publisher {
  readonly path: Path;
  /** Resolves once it has looked for older dispatches. What is offered before then takes the long way, through the store. */
  readonly started: Promise<void>;
  readonly #context: Context;
  readonly #destination: string;
  readonly #dispatches: Records<Dispatch>;
  readonly #receipts: Receipts;
  /** It lets nothing pass what another replica is publishing, or died publishing. */
  readonly #ordered: boolean;
  readonly #loader: Job;
  readonly #renewer: Job;
  readonly #stopped = new AbortController();
  readonly #queue: Task[] = [];
  readonly #inFlight = new Set<Task>();
  #weight = 0;
  #inFlightWeight = 0;
  /** Older dispatches may be waiting in the store, and new ones must not pass them. */
  #behind = true;
  #wakes = 0;
  #failures = 0;
  #loadCount = 4;

  constructor(context: Context, destination: string, path: Path, receipts: Receipts, ordered: boolean) {
    // Every dispatch in flight may be waiting on it.
    setMaxListeners(0, this.#stopped.signal);
    this.path = path;
    this.#ordered = ordered;
    this.#context = context;
    this.#destination = destination;
    this.#receipts = receipts;
    this.#dispatches = dispatchesOf(context, destination, path.name);
    let onLooked: () => void;
    this.started = new Promise((resolve) => {
      onLooked = resolve;
    });
    this.#loader = new Job(context, () => this.#load().finally(onLooked));
    this.#stopped.signal.addEventListener('abort', () => onLooked());
    this.#renewer = new Job(context, () => this.#setDue(context.runtime.now() + context.timing.leaseMs, this.#tasks()));
    const { shelf, scope } = this.#dispatches;
    context.poller.on(
      { when: 'due', shelf, scope, call: this.wake },
      { when: 'tick', call: () => this.#weight > 0 && this.#renewer.wake() },
    );
    this.wake();
  }

  /** Looks for due dispatches in the store. */
  readonly wake = (): void => {
    this.#behind = true;
    this.#wakes++;
    this.#loader.wake();
  };

  /** The write that makes a new segment this path's to publish, and the step to take once that has committed. */
  offer(
    dispatch: Dispatch,
    segment: Segment,
    text: string,
    size: number,
  ): { write: RecordWrite; handover: () => void } {
    const { runtime, timing } = this.#context;
    const key = dispatchKey(dispatch);
    const direct = !this.#behind && this.#failures === 0 && this.#weight < QUEUE_WEIGHT;
    const write = this.#dispatches.put(key, dispatch, { dueAt: runtime.now() + (direct ? timing.leaseMs : 0), size });
    return {
      write,
      handover: direct ? () => this.#take({ key, dispatch, segment, text, size, weight: text.length }) : this.wake,
    };
  }

  /** Resolves when nothing is left to publish, or the path is failing. */
  async drain(): Promise<void> {
    while (this.#failures === 0 && !this.#stopped.signal.aborted && (this.#weight > 0 || this.#loader.running)) {
      await sleep(5, this.#stopped.signal, this.#context.runtime);
    }
  }

  /** Gives what is unconfirmed back, so that another replica need not wait for the lease. */
  async stop(): Promise<void> {
    this.#stopped.abort();
    await Promise.all([this.#loader.stop(), this.#renewer.stop()]);
    const unconfirmed = this.#tasks();
    this.#inFlight.clear();
    this.#queue.length = 0;
    await this.#setDue(0, unconfirmed);
  }

  #tasks(): Task[] {
    return [...this.#inFlight, ...this.#queue];
  }

  async #setDue(dueAt: number, tasks: readonly Task[]): Promise<void> {
    if (tasks.length > 0)
      await this.#context.store.write({ records: tasks.map(({ key }) => this.#dispatches.touch(key, dueAt)) });
  }

  async #load(): Promise<void> {
    const { store, runtime, timing } = this.#context;
    if (this.#weight >= QUEUE_WEIGHT / 2) return;
    if (this.#failures > 0 && (this.#weight > 0 || !(await this.#reachable()))) return;
    const wakes = this.#wakes;
    const { due, blocked } = await this.#findDue();
    if (due.length === 0) {
      // A dispatch that was written during the read is not in it.
      this.#behind = blocked || wakes !== this.#wakes;
      if (blocked && (await this.#dispatches.due(store, runtime.now(), 1)).length > 0) this.#loader.gather(BLOCKED_MS);
      return;
    }
    this.#loader.wake();
    // Sizes are in messages, and bytes are unknown until read, so large segments are taken a few at a time.
    const chosen = due.slice(0, this.#loadCount);
    let messages = 0;
    const leased = chosen.filter(({ size }) => {
      messages += size;
      return messages - size < LOAD_MESSAGES;
    });
    const until = runtime.now() + timing.leaseMs;
    if (
      !(await won(
        store.write({ records: leased.map(({ key, version }) => this.#dispatches.touch(key, until, version)) }),
      ))
    )
      return;
    const { shelf, scope } = segmentsOf(this.#context, this.#destination);
    const found = await store.get(
      shelf,
      scope,
      leased.map(({ value }) => value.segment),
    );
    const texts = new Map(found.map(({ key, value }) => [key, value]));
    const average = sum(found, ({ value }) => value.length) / leased.length;
    this.#loadCount = Math.max(
      1,
      Math.min(2 * this.#loadCount, LOAD_DISPATCHES, Math.floor(QUEUE_WEIGHT / 2 / average)),
    );
    const mine = new Set(this.#tasks().map(({ key }) => key));
    for (const { key, value: dispatch, size } of leased) {
      const text = texts.get(dispatch.segment);
      // Only a resend can outlive its segment.
      if (text === undefined) this.#receipts.confirmed(this.#dispatches.delete(key));
      else if (!mine.has(key)) this.#take({ key, dispatch, text, size, weight: text.length });
    }
  }

  async #findDue(): Promise<{ due: Entry<Dispatch>[]; blocked: boolean }> {
    const { store, runtime } = this.#context;
    if (!this.#ordered)
      return { due: await this.#dispatches.due(store, runtime.now(), LOAD_DISPATCHES), blocked: false };
    const { scope } = this.#dispatches;
    const inHand = new Set(this.#tasks().map(({ key }) => key));
    const isOwn = (key: string): boolean => inHand.has(key) || this.#receipts.pending({ scope, key });
    return dispatchesInOrder(this.#context, this.#dispatches, isOwn, LOAD_DISPATCHES);
  }

  #take(task: Task): void {
    this.#queue.push(task);
    this.#weight += task.weight;
    this.#next();
    task.segment = undefined;
  }

  #next(): void {
    while (
      this.#inFlightWeight < IN_FLIGHT_WEIGHT &&
      this.#inFlight.size < IN_FLIGHT_TASKS &&
      !this.#stopped.signal.aborted
    ) {
      if (this.#failures > 0 && this.#inFlight.size > 0) return;
      const task = this.#queue.shift();
      if (!task) return;
      this.#inFlightWeight += task.weight;
      this.#inFlight.add(task);
      this.#run(task);
    }
  }

  async #run(task: Task): Promise<void> {
    let confirmed = false;
    try {
      confirmed = await this.#publish(task);
    } catch (error) {
      if (!this.#stopped.signal.aborted) this.#context.report(error);
    }
    if (confirmed) this.#receipts.confirmed(this.#dispatches.delete(task.key));
    else if (this.#stopped.signal.aborted) return;
    this.#inFlight.delete(task);
    this.#inFlightWeight -= task.weight;
    this.#weight -= task.weight;
    // What is not confirmed is left for its lease to lapse, since another replica may still reach the broker.
    if (!confirmed) this.#weight -= sum(this.#queue.splice(0), ({ weight }) => weight);
    else if (this.#behind) this.#loader.wake();
    this.#next();
  }

  async #publish({ dispatch, text, size, segment: parsed }: Task): Promise<boolean> {
    const { link, name } = this.path;
    const pack =
      !dispatch.resend && isPackText(text) && readyPack(digest(dispatch.segment), text, link.maxMessageBytes);
    // If this fails, the long way below finds out why.
    if (pack && this.#failures === 0 && (await link.publish(this.#destination, [pack]))[0]?.outcome === 'confirmed') {
      this.#context.counters.path(this.#destination, name).confirmed += size;
      return true;
    }
    const segment: Segment = parsed ?? JSON.parse(text);
    const chunks = chunkSlices(this.#context, segment, dispatch);
    // Nothing else is awaited before the publish, so segments reach the broker in order whichever way they take.
    if (chunks) for await (const slice of chunks) if (!(await this.#send([slice], segment, dispatch))) return false;
    return this.#send(slicesOf(segment, dispatch), segment, dispatch);
  }

  /** Says whether each message is now confirmed, or held as unsendable. */
  async #send(slices: readonly Slice[], { stream, lane }: Segment, { resend }: Dispatch): Promise<boolean> {
    const packing = { copy: `${stream.slice(-14)}${resend?.id ?? ''}`, type: lane };
    const parcels = isRepaired(stream)
      ? packedParcels(slices, this.path.link.maxMessageBytes, packing)
      : slices.flatMap((slice) => plainParcels(slice, packing));
    const refusals = await this.#deliver(parcels, packing);
    if (!refusals) return false;
    if (refusals.length > 0) await holdUnsendable(this.#context, this.#destination, lane, refusals);
    if (resend) this.#context.counters.of(this.#destination).resent += sum(slices, lettersIn);
    return true;
  }

  /** Publishes until each parcel is confirmed or refused. Gives up, with `undefined`, once the broker is out of reach. */
  async #deliver(parcels: readonly Parcel[], packing: Packing): Promise<Refusal[] | undefined> {
    const { runtime, counters } = this.#context;
    const counts = counters.path(this.#destination, this.path.name);
    const refusals: Refusal[] = [];
    for (let pending = parcels; pending.length > 0; ) {
      const results = await this.path.link.publish(
        this.#destination,
        pending.map(({ message }) => message),
      );
      const again: Parcel[] = [];
      let trouble: Error | undefined;
      for (const [index, result] of results.entries()) {
        const { slices } = pending[index] as Parcel;
        const letters = sum(slices, lettersIn);
        if (result.outcome === 'confirmed') counts.confirmed += letters;
        else if (result.outcome === 'unknown') {
          again.push(pending[index] as Parcel);
          trouble = result.error;
          // A refused pack is taken apart, so that only the messages at fault are held.
        } else if (letters > 1) again.push(...slices.flatMap((slice) => plainParcels(slice, packing)));
        else
          refusals.push(
            ...slices.map((slice) => ({ slice, error: `Path "${this.path.name}": ${describeError(result.error)}` })),
          );
      }
      pending = again;
      if (this.#stopped.signal.aborted && pending.length > 0) return undefined;
      this.#failures = trouble ? this.#failures + 1 : 0;
      if (!trouble) continue;
      const message = `Path "${this.path.name}" has not confirmed messages to "${this.#destination}"; they stay in the store: ${describeError(trouble)}`;
      this.#context.report(new TxwireError('BROKER_UNAVAILABLE', message, { cause: trouble }));
      await sleep(backoff(this.#failures, 50, 1000, runtime), this.#stopped.signal, runtime);
      if (this.#stopped.signal.aborted || (this.#failures > 3 && !(await this.#reachable()))) return undefined;
    }
    return refusals;
  }

  #reachable(): Promise<boolean> {
    return this.path.link.ping().then(
      () => true,
      () => false,
    );
  }
}

const lettersIn = ({ letters }: Slice): number => letters.length;
