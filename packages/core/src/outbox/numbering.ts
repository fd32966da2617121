import type { Context } from '../context.ts';
import type { RecordWrite } from '../ports/store-rows.ts';
import { announcedOf } from '../repair/records.ts';
import { ensure, sum } from '../support/collections.ts';
import { won } from '../support/records.ts';
import { isPackable } from '../wire/parcels.ts';
import type { Numbered } from '../wire/slice.ts';
import { openStream } from '../wire/stream.ts';
import { Heads } from './heads.ts';
import type { Publisher } from './publisher.ts';
import type { Routes, RouteTable } from './routes.ts';
import {
  type Entry,
  type Head,
  headKey,
  type Queued,
  queuedIn,
  type Segment,
  segmentKey,
  segmentsOf,
  TURN,
  takeTurn,
  turnsOf,
} from './sent.ts';
import { isOneSlice } from './slices.ts';
import { takeVoids } from './voids.ts';

const ROUND_ROWS = 2000;
const ROUND_BYTES = 512 * 1024;
/** Well within one pack, and just under the size at which V8 gives a string pages of its own. */
const SEGMENT_LENGTH = 120 * 1024;
/** What naming a predecessor adds to a segment, besides the stream's name. */
const PREDECESSOR_LENGTH = 90;
/** For this long after a sign of another replica, a round starts by reading the turn rather than assuming it. */
const SHARED_MS = 10_000;

interface Counter {
  readonly stream: string;
  last: number;
  usedAt: number;
}

/** One round's transactions for one stream. */
interface Run {
  readonly destination: string;
  readonly lane: string | undefined;
  /** While replicas' settings differ, a round is exclusive if any of its transactions is. */
  exclusive: boolean;
  readonly items: { readonly queued: Queued; readonly keys: readonly string[]; readonly length: number }[];
}

/**
 * Moves committed transactions from the outbox into numbered segments. There is no leader: any replica may take a turn,
 * and the write fails if another took one since. Counters live only in this process, in streams that it opened, so no
 * number is used twice whatever happens to the database.
 */
export class Numbering {
  readonly #context: Context;
  readonly #routes: Routes;
  readonly #publishersFor: (destination: string) => Publisher[];
  readonly #onOtherTurn: () => void;
  readonly #heads: Heads;
  readonly #counters = new Map<string, Counter>();
  /** The version of the turn as this process last saw it, if it has. */
  #turn: string | null | undefined;
  #sharedUntil = 0;

  constructor(
    context: Context,
    routes: Routes,
    publishersFor: (destination: string) => Publisher[],
    onOtherTurn: () => void,
  ) {
    this.#context = context;
    this.#routes = routes;
    this.#publishersFor = publishersFor;
    this.#onOtherTurn = onOtherTurn;
    this.#heads = new Heads(context);
  }

  /** `full` means that more is waiting; `lost`, that another replica took the turn. */
  async round(): Promise<'done' | 'full' | 'lost'> {
    const { store, runtime, name } = this.#context;
    // The turn is read before the rows. The other way round, rows that another replica took could pass for new.
    if (this.#turn === undefined || runtime.now() < this.#sharedUntil) await this.#readTurn();
    const rows = await store.outbox(name, runtime.now(), ROUND_ROWS, ROUND_BYTES);
    if (rows.length === 0) return 'done';
    const runs = runsOf(rows);
    await Promise.all(
      [...runs.values()].flatMap((run) => [
        this.#loadHeads(run),
        ...this.#publishersFor(run.destination).map(({ started }) => started),
      ]),
    );

    const turn = takeTurn(this.#context, this.#turn);
    const counters = new Map<string, Counter>();
    const routes: RouteTable = [];
    const handovers: (() => void)[] = [];
    const records: RecordWrite[] = [turn];
    for (const [lane, run] of runs) {
      const id = `${run.exclusive} ${lane}`;
      const counter = this.#counterFor(id, run);
      counters.set(id, counter);
      const publishers = this.#publishersFor(run.destination);
      routes.push([run.destination, publishers.map(({ path }) => path.name)]);
      this.#record(run, counter, publishers, records, handovers);
    }
    const newRoutes = this.#routes.add(routes);
    const writes = {
      records: records.concat(this.#heads.takeWrites(), newRoutes ?? []),
      dequeue: { sender: name, positions: rows.map(({ position }) => position) },
    };

    // Until the write is known to have gone one way or the other, these numbers may be in use. New streams avoid them.
    const before = [...counters.keys()].map((id) => [id, this.#counters.get(id)] as const);
    for (const id of counters.keys()) this.#counters.delete(id);
    this.#turn = undefined;
    const taken = await won(store.write(writes));
    for (const [id, counter] of taken ? counters : before) if (counter) this.#counters.set(id, counter);
    if (taken) {
      this.#turn = turn.version;
      for (const handover of handovers) handover();
    } else this.#sharedUntil = runtime.now() + SHARED_MS;
    if (newRoutes) await this.#routes.load();
    if (!taken) return 'lost';
    return rows.length === ROUND_ROWS || sum(rows, ({ payload }) => payload.length) * 3 >= ROUND_BYTES
      ? 'full'
      : 'done';
  }

  #counterFor(id: string, { exclusive }: Run): Counter {
    const { runtime, name, retention } = this.#context;
    const usedAt = runtime.now();
    const known = this.#counters.get(id);
    // The store forgets a stream that has been quiet for the retention time, so such a stream must not go on.
    if (known && usedAt - known.usedAt < retention.sentMs / 2) return { ...known, usedAt };
    return { stream: openStream(runtime, name, exclusive), last: 0, usedAt };
  }

  async #readTurn(): Promise<void> {
    const { store, runtime } = this.#context;
    const version = (await turnsOf(this.#context).get(store, TURN))?.version ?? null;
    if (version === this.#turn) return;
    if (this.#turn !== undefined) this.#sharedUntil = runtime.now() + SHARED_MS;
    this.#turn = version;
    this.#heads.forget();
    this.#onOtherTurn();
  }

  #loadHeads({ destination, lane, items }: Run): Promise<void> {
    const wanted = new Set([headKey(lane)]);
    for (const { keys } of items) for (const key of keys) wanted.add(key);
    return this.#heads.load(destination, wanted);
  }

  /** Numbers a run, and adds the writes that keep it and the steps that start publishing it. */
  #record(
    run: Run,
    counter: Counter,
    publishers: Publisher[],
    records: RecordWrite[],
    handovers: (() => void)[],
  ): void {
    const { runtime, retention } = this.#context;
    const { destination, lane } = run;
    const now = runtime.now();
    const paths = publishers.map(({ path }) => path.name);
    for (const { entries } of this.#number(run, counter)) {
      const pack =
        run.exclusive &&
        lane === undefined &&
        entries.every((entry) => isOneSlice(entry) && entry.letters.every(isPackable));
      const segment: Segment = { pack: pack || undefined, stream: counter.stream, lane, paths, slices: entries };
      const last = entries.at(-1) as Entry;
      const key = segmentKey(counter.stream, last.number as number, now, last.chunks?.id);
      const size = sum(entries, ({ count }) => count);
      const put = segmentsOf(this.#context, destination).put(key, segment, { dueAt: now + retention.sentMs, size });
      records.push(put);
      for (const publisher of publishers) {
        const { write, handover } = publisher.offer({ segment: key, paths }, segment, put.value, size);
        records.push(write);
        handovers.push(handover);
      }
    }
    if (!run.exclusive) return;
    records.push(
      announcedOf(this.#context).put(
        counter.stream,
        { destination, lane, high: counter.last, at: now },
        { dueAt: now },
      ),
    );
  }

  #number({ destination, lane, items }: Run, counter: Counter): { entries: Entry[]; length: number }[] {
    const { stream } = counter;
    const segments: { entries: Entry[]; length: number }[] = [];
    const latest: Head = { stream, number: counter.last + items.length, id: items.at(-1)?.queued.id as string };
    const { voids, ...previous } = this.#heads.swap(destination, headKey(lane), latest) ?? { stream };
    const waiting = new Map(voids?.map((item) => [item.id, item]));
    for (const { queued, keys, length: queuedLength } of items) {
      const { id, count, from, letters, expiresAt, chunks, ahead, derivedIds } = queued;
      const entry: Entry = { id, number: ++counter.last, count, from, letters, expiresAt, chunks, ahead, derivedIds };
      if (keys.length > 0) entry.after = this.#predecessors(destination, keys, { stream, number: counter.last, id });
      if (waiting.size > 0) entry.voids = takeVoids(waiting, entry.after);
      if (segments.length === 0 && previous.stream !== stream) entry.follows = previous as Numbered;
      const length = queuedLength + (entry.after?.length ?? 0) * (PREDECESSOR_LENGTH + stream.length);
      const open = segments.at(-1);
      // A transaction with chunks has a segment to itself, and they are pruned together.
      if (open && open.length < SEGMENT_LENGTH && !chunks && !open.entries[0]?.chunks) {
        open.entries.push(entry);
        open.length += length;
      } else segments.push({ entries: [entry], length });
    }
    if (waiting.size > 0) latest.voids = [...waiting.values()];
    return segments;
  }

  #predecessors(destination: string, keys: readonly string[], head: Numbered): Numbered[] | undefined {
    const distinct = new Map<string, Numbered>();
    for (const key of keys) {
      const previous = this.#heads.swap(destination, key, head);
      if (previous && previous.id !== head.id) distinct.set(previous.id, previous);
    }
    return distinct.size > 0 ? [...distinct.values()] : undefined;
  }
}

function runsOf(rows: readonly { destination: string; payload: string }[]): Map<string, Run> {
  const runs = new Map<string, Run>();
  for (const { destination, payload } of rows) {
    const entries = queuedIn(payload);
    const length = payload.length / entries.length;
    for (const queued of entries) {
      const { lane } = queued;
      const run = ensure(runs, lane === undefined ? destination : `${destination} ${lane}`, () => ({
        destination,
        lane,
        exclusive: false,
        items: [],
      }));
      run.exclusive ||= queued.exclusive === true;
      run.items.push({ queued, keys: keysOf(queued), length });
    }
  }
  return runs;
}

function keysOf({ keys: chunked, letters, lane }: Queued): string[] {
  if (!chunked && letters.every(({ key }) => key === undefined)) return [];
  const keys = new Set(chunked);
  for (const { key } of letters) if (key !== undefined) keys.add(key);
  return [...keys].map((key) => headKey(lane, key));
}
