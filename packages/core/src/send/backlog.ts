import type { Context } from '../environment/context.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { type Entry, type Records, won } from '../storage/records.ts';
import { paged, upTo } from '../support/collections.ts';
import { SKEW_MS } from '../support/wall-clock.ts';
import type { Receipts } from './receipts.ts';
import { type Dispatch, dispatchesInOrder, dispatchesOf, fitting, type Segment, segmentsOf } from './sent.ts';

type Needs = Pick<Context, 'name' | 'poller' | 'retention' | 'runtime' | 'store' | 'timing'>;

/** A dispatch that this process has leased. */
export interface Task {
  readonly key: string;
  readonly dispatch: Dispatch;
  /** While it waits, it is kept as text, which costs the garbage collector next to nothing. */
  readonly text: string;
  /** In messages. */
  readonly size: number;
  segment?: Segment | undefined;
  /** Its segment with any bodies that are kept apart, once those have been asked for. */
  whole?: Promise<Segment>;
}

const PAGE = 200;
const LOAD_MESSAGES = 4000;

/** One destination's dispatches for one path, as the store has them. One that is not due is under a lease. */
export class Backlog {
  readonly records: Records<Dispatch>;
  readonly #context: Needs;
  readonly #destination: string;
  readonly #receipts: Receipts;
  /** It lets nothing pass what another replica is publishing, or died publishing. */
  readonly #ordered: boolean;
  /** The latest due time of the dispatches that this process has left waiting. */
  #waitingSince = 0;
  /** The clock was set back from that time, and those dispatches are no longer due. */
  #setBackFrom = 0;

  constructor(context: Needs, destination: string, path: string, receipts: Receipts, ordered: boolean) {
    this.records = dispatchesOf(context, destination, path);
    this.#context = context;
    this.#destination = destination;
    this.#receipts = receipts;
    this.#ordered = ordered;
  }

  /** The write that adds a dispatch, leased to this process or else waiting behind the others. */
  add(key: string, dispatch: Dispatch, size: number, leased: boolean): RecordWrite {
    const now = this.#now();
    if (!leased) this.#waitingSince = now;
    return this.records.put(key, dispatch, { dueAt: leased ? now + this.#context.timing.leaseMs : now, size });
  }

  confirm(key: string): void {
    this.#receipts.confirmed(this.records.delete(key));
  }

  async setDue(dueAt: number, tasks: readonly Task[]): Promise<void> {
    if (tasks.length > 0)
      await this.#context.store.write({ records: tasks.map(({ key }) => this.records.touch(key, dueAt)) });
  }

  /** The due dispatches, oldest first. `blocked` says that others may be waiting, which cannot be taken yet. */
  async findDue(inHand: readonly Task[]): Promise<{ due: Entry<Dispatch>[]; blocked: boolean }> {
    const { store, timing, poller } = this.#context;
    const isOwn = this.#ownOf(inHand);
    for (this.#now(); this.#setBackFrom > 0; ) {
      const from = this.#setBackFrom;
      await this.#recall((dueAt, key) => dueAt <= from && !isOwn(key));
      if (this.#setBackFrom === from) this.#setBackFrom = 0;
    }
    // A step forward ends every lease at once, so their holders get time to renew them.
    const skippedMs = poller.clock.skippedMs(2 * timing.pollMs);
    const now = this.#now() - skippedMs;
    const { due, blocked } = this.#ordered
      ? await dispatchesInOrder(store, this.records, isOwn, now, PAGE)
      : { due: await this.records.due(store, now, PAGE), blocked: false };
    this.#now();
    return this.#setBackFrom > 0 ? { due: [], blocked: true } : { due, blocked: blocked || skippedMs > 0 };
  }

  /** Whether any is due, or soon will be again. */
  async anyDue(): Promise<boolean> {
    return this.#setBackFrom > 0 || (await this.records.due(this.#context.store, this.#now(), 1)).length > 0;
  }

  /** Leases the first of these dispatches, up to about `length` of text, and reads their segments. */
  async take(due: readonly Entry<Dispatch>[], length: number, inHand: readonly Task[]): Promise<Task[]> {
    const { store, runtime, timing } = this.#context;
    const leased = upTo(
      fitting(due, ({ value }) => value.segment, length),
      LOAD_MESSAGES,
      ({ size }) => size,
    );
    // A process that was too busy to renew its lease finds its own dispatches due.
    const isOwn = this.#ownOf(inHand);
    const wanted = leased.filter(({ key }) => !isOwn(key));
    const until = runtime.now() + timing.leaseMs;
    const records = leased.map(({ key, version }) => this.records.touch(key, until, version));
    if (!(await won(store.write({ records }))) || wanted.length === 0) return [];
    const { table, namespace } = segmentsOf(this.#context, this.#destination);
    const found = await store.get(table, namespace, [...new Set(wanted.map(({ value }) => value.segment))]);
    const texts = new Map(found.map(({ key, value }) => [key, value]));
    return wanted.flatMap(({ key, value: dispatch, size }) => {
      const text = texts.get(dispatch.segment);
      // Only a resend can outlive its segment.
      if (text === undefined) this.confirm(key);
      return text === undefined ? [] : { key, dispatch, text, size };
    });
  }

  /** Frees dispatches whose due time is further off than any lease, since it is from before the clock was set back. */
  async recallStranded(inHand: readonly Task[]): Promise<boolean> {
    const { store, runtime, timing } = this.#context;
    const isOwn = this.#ownOf(inHand);
    const [oldest] = await this.records.page(store, undefined, 1);
    const horizon = runtime.now() + timing.leaseMs + SKEW_MS;
    if ((oldest?.dueAt ?? 0) <= horizon) return false;
    await this.#recall((dueAt, key) => dueAt > horizon && !isOwn(key), (oldest?.dueAt ?? 0) - runtime.now());
    return true;
  }

  /** Makes the chosen dispatches due, ahead of all others. Resends keep their pace, and only come `soonerMs` sooner. */
  async #recall(chosen: (dueAt: number, key: string) => boolean, soonerMs = 0): Promise<void> {
    const { store } = this.#context;
    for await (const page of paged<Entry<Dispatch>>(PAGE, (last) => this.records.page(store, last?.key, PAGE))) {
      const records = page.flatMap(({ key, dueAt, value, version }) =>
        dueAt && chosen(dueAt, key)
          ? this.records.touch(key, value.resend ? Math.max(0, dueAt - soonerMs) : 0, version)
          : [],
      );
      if (records.length > 0) await won(store.write({ records }));
    }
  }

  #ownOf(inHand: readonly Task[]): (key: string) => boolean {
    const { namespace } = this.records;
    const keys = new Set(inHand.map(({ key }) => key));
    return (key) => keys.has(key) || this.#receipts.pending({ namespace, key });
  }

  /** The time, noting whether it has gone back past dispatches that are waiting. */
  #now(): number {
    const now = this.#context.runtime.now();
    if (now < this.#waitingSince) {
      this.#setBackFrom = Math.max(this.#setBackFrom, this.#waitingSince);
      this.#waitingSince = 0;
    }
    return now;
  }
}
