import type { Context } from '../environment/context.ts';
import type { Numbered } from '../model/wire/fragment.ts';
import { isPackable } from '../model/wire/packs.ts';
import { openStream } from '../model/wire/stream.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { won } from '../storage/records.ts';
import { ensure, sum } from '../support/collections.ts';
import { SKEW_MS } from '../support/wall-clock.ts';
import { isOneFragment } from './fragments.ts';
import { Heads } from './heads.ts';
import type { Repair } from './hooks.ts';
import { headKeysIn, namePredecessors } from './predecessors.ts';
import type { Publisher } from './publisher.ts';
import type { Receipts } from './receipts.ts';
import type { Routes, RouteTable } from './routes.ts';
import { type Item, itemsIn, type Run, runsOf, streamIdOf } from './runs.ts';
import {
  type Head,
  headKey,
  headsKeptMs,
  type Segment,
  type SentTransaction,
  segmentKey,
  segmentsOf,
  sendersOf,
  TURN,
  takeTurn,
  turnsOf,
} from './sent.ts';
import { takeTombstones } from './tombstones.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'retention' | 'runtime' | 'store'>;

const ROUND_ROWS = 2000;
const ROUND_BYTES = 512 * 1024;
/** Well within one pack, and just under the size at which V8 gives a string pages of its own. */
const SEGMENT_LENGTH = 120 * 1024;
/** What naming a predecessor adds to a segment, besides the stream's name. */
const PREDECESSOR_LENGTH = 90;
/** For this long after a sign of another replica, a round starts by reading the turn rather than assuming it. */
const SHARED_MS = 10_000;

export interface NumberingParts {
  readonly routes: Routes;
  readonly repair: Repair;
  readonly receipts: Receipts;
  publishersFor(destination: string): Publisher[];
  onOtherTurn(): void;
}

interface Counter {
  readonly stream: string;
  last: number;
  /** On the wall clock, and on the monotonic one. */
  readonly usedAt: { readonly now: number; readonly elapsed: number };
}

/**
 * Moves committed transactions from the outbox into numbered segments. There is no leader: any replica may take a turn,
 * and the write fails if another took one since. Counters live only in this process, in streams that it opened, so no
 * number is used twice whatever happens to the database.
 */
export class Numbering {
  readonly #context: Needs;
  readonly #parts: NumberingParts;
  readonly #heads: Heads;
  readonly #counters = new Map<string, Counter>();
  /** The version of the turn as this process last saw it, if it has. */
  #turn: string | null | undefined;
  #sharedUntil = 0;
  #listed = false;

  constructor(context: Needs, parts: NumberingParts) {
    this.#context = context;
    this.#parts = parts;
    this.#heads = new Heads(context);
  }

  /** `full` means that more is waiting; `lost`, that another replica took the turn. */
  async round(): Promise<'done' | 'full' | 'lost'> {
    const { store, runtime, name, destinations } = this.#context;
    // The turn is read before the rows. The other way round, rows that another replica took could pass for new.
    if (this.#turn === undefined || runtime.elapsed() < this.#sharedUntil) await this.#readTurn();
    const rows = await store.scan('outbox', {
      sender: name,
      dueBy: runtime.now(),
      limit: ROUND_ROWS,
      maxBytes: ROUND_BYTES,
    });
    if (rows.length === 0) return 'done';
    const items = itemsIn(rows);
    const runs = runsOf(items, (destination) => destinations.get(destination).byType);
    await Promise.all(
      runs.flatMap((run) => [
        this.#heads.load(run.destination, headKeysIn(run)),
        ...this.#parts.publishersFor(run.destination).map((publisher) => publisher.start()),
      ]),
    );
    const counters = this.#number(runs);
    const keptSince = runtime.now() - headsKeptMs(this.#context) - SKEW_MS;
    for (const item of items) namePredecessors(this.#heads, item, keptSince);

    const turn = takeTurn(this.#context, this.#turn);
    const routes: RouteTable = [];
    const handovers: (() => void)[] = [];
    const records: RecordWrite[] = this.#listed ? [turn] : [turn, sendersOf(this.#context).put(name, null)];
    const ends = new Map<string, RecordWrite>();
    const starts = new Map<string, number>();
    let latestAt = 0;
    for (const run of runs) {
      const { destination, type } = run;
      const publishers = this.#parts.publishersFor(destination);
      const paths = publishers.map(({ path }) => path.name);
      routes.push([destination, paths]);
      // These times order the dispatches in the store, so they rise even where the clock does not.
      const start = (): number => Math.max(runtime.now(), ...publishers.map(({ numberedAfter }) => numberedAfter + 1));
      const at = ensure(starts, destination, start) + run.rank;
      latestAt = Math.max(latestAt, at);
      const { stream, number: high } = this.#keep(run, at, publishers, { records, handovers });
      ends.set(stream, this.#parts.repair.numbered(stream, { destination, lane: type, high, at, paths }));
    }
    const newRoutes = this.#parts.routes.add(routes);
    const writes = {
      records: records.concat([...ends.values()], this.#heads.takeWrites(latestAt), newRoutes ?? []),
      dequeue: { sender: name, positions: rows.map(({ position }) => position) },
    };

    // Until the write is known to have gone one way or the other, these numbers may be in use. New streams avoid them.
    const before = [...counters.keys()].map((id) => [id, this.#counters.get(id)] as const);
    for (const id of counters.keys()) this.#counters.delete(id);
    this.#turn = undefined;
    const taken = await won(this.#parts.receipts.writeWith(writes));
    for (const [id, counter] of taken ? counters : before) if (counter) this.#counters.set(id, counter);
    if (taken) {
      this.#turn = turn.version;
      this.#listed = true;
      for (const handover of handovers) handover();
    } else this.#sharedUntil = runtime.elapsed() + SHARED_MS;
    if (newRoutes) await this.#parts.routes.load();
    if (!taken) return 'lost';
    return rows.length === ROUND_ROWS || sum(rows, ({ payload }) => payload.length) * 3 >= ROUND_BYTES
      ? 'full'
      : 'done';
  }

  /** Gives each transaction its stream and number, and returns the counters as they will be if the round is kept. */
  #number(runs: readonly Run[]): Map<string, Counter> {
    const counters = new Map<string, Counter>();
    for (const run of runs) {
      const id = `${run.exclusive} ${run.typed} ${streamIdOf(run.destination, run.type)}`;
      const counter = ensure(counters, id, () => this.#counterFor(id, run));
      for (const { sent } of run.items) {
        sent.stream = counter.stream;
        sent.number = ++counter.last;
      }
    }
    return counters;
  }

  #counterFor(id: string, { destination, typed, exclusive }: Run): Counter {
    const { runtime, name, retention } = this.#context;
    const usedAt = { now: runtime.now(), elapsed: runtime.elapsed() };
    const known = this.#counters.get(id);
    // The store forgets a stream that has been quiet for the retention time, so such a stream must not go on.
    const recent = (clock: 'now' | 'elapsed', { usedAt: before }: Counter): boolean =>
      usedAt[clock] - before[clock] < retention.sentMs / 2;
    if (known && recent('now', known) && recent('elapsed', known)) return { ...known, usedAt };
    return { stream: openStream(runtime, name, destination, { typed, exclusive }), last: 0, usedAt };
  }

  async #readTurn(): Promise<void> {
    const { store, runtime } = this.#context;
    const version = (await turnsOf(this.#context).get(store, TURN))?.version ?? null;
    if (version === this.#turn) return;
    if (this.#turn !== undefined) this.#sharedUntil = runtime.elapsed() + SHARED_MS;
    this.#turn = version;
    this.#heads.forget();
    this.#parts.onOtherTurn();
  }

  /** Adds the writes that keep a run and the steps that start publishing it. Returns its last transaction. */
  #keep(
    run: Run,
    at: number,
    publishers: Publisher[],
    { records, handovers }: { records: RecordWrite[]; handovers: (() => void)[] },
  ): Numbered {
    const { destination, type, items } = run;
    const { stream, number, id } = (items.at(-1) as Item).sent as Numbered;
    const paths = publishers.map(({ path }) => path.name);
    this.#follow(run, { stream, number, id });
    for (const transactions of inSegments(items)) {
      const pack =
        run.exclusive &&
        type === undefined &&
        transactions.every((each) => isOneFragment(each) && each.letters.every(isPackable));
      // A segment names its stream once. A sibling that another one carries is in that one's segment too, and keeps its own there.
      const slices = transactions.map((each) => (each.carried ? { ...each } : each));
      for (const each of slices) each.stream = undefined;
      const segment: Segment = { pack: pack || undefined, stream, lane: type, paths, slices };
      const last = transactions.at(-1) as SentTransaction;
      const size = sum(transactions, ({ count }) => count);
      const put = segmentsOf(this.#context, destination).put('', segment, {
        dueAt: at + this.#context.retention.sentMs,
        size,
      });
      const length = put.value.length + sum([last, ...(last.carries ?? [])], ({ chunks }) => chunks?.length ?? 0);
      const key = segmentKey(stream, last.number as number, at, length, last.chunks?.id);
      records.push({ ...put, key });
      for (const publisher of publishers) {
        const { write, handover } = publisher.offer({ segment: key, paths }, segment, put.value, size);
        records.push(write);
        handovers.push(handover);
      }
    }
    return { stream, number, id };
  }

  /** Ties a run to the stream before it, if that was another, and gives it the tombstones that were waiting to be sent. */
  #follow({ destination, type, items }: Run, latest: Head): void {
    const { voids, ...previous } = this.#heads.swap(destination, headKey(type), latest) ?? latest;
    const waiting = new Map(voids?.map((tombstone) => [tombstone.id, tombstone]));
    if (previous.stream !== latest.stream) (items[0] as Item).sent.follows = previous;
    for (const { sent } of items) if (waiting.size > 0) sent.voids = takeTombstones(waiting, sent.after);
    if (waiting.size > 0) latest.voids = [...waiting.values()];
  }
}

function inSegments(items: readonly Item[]): SentTransaction[][] {
  const segments: SentTransaction[][] = [];
  let length = 0;
  for (const { sent, length: ownLength } of items) {
    const open = segments.at(-1);
    // A transaction with spilled fragments has a segment to itself, and they are pruned together.
    if (open && length < SEGMENT_LENGTH && !sent.chunks && !open[0]?.chunks) open.push(sent);
    else [segments[segments.length], length] = [[sent], 0];
    const named = (sent.after?.length ?? 0) + (sent.across?.length ?? 0) + (sent.siblings?.length ?? 0);
    length += ownLength * (1 + (sent.carries?.length ?? 0)) + named * (PREDECESSOR_LENGTH + (sent.stream?.length ?? 0));
  }
  return segments;
}
