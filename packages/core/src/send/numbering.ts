import type { Context } from '../environment/context.ts';
import type { Numbered } from '../model/wire/fragment.ts';
import { isPackable } from '../model/wire/packs.ts';
import { openStream } from '../model/wire/stream.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { won } from '../storage/records.ts';
import { ensure, sum } from '../support/collections.ts';
import { isOneFragment } from './fragments.ts';
import { Heads } from './heads.ts';
import type { Repair } from './hooks.ts';
import type { Publisher } from './publisher.ts';
import type { Routes, RouteTable } from './routes.ts';
import { type Run, runsOf, streamIdOf } from './runs.ts';
import {
  type Head,
  headKey,
  type Segment,
  type SentTransaction,
  segmentKey,
  segmentsOf,
  TURN,
  takeTurn,
  turnsOf,
} from './sent.ts';
import { takeTombstones } from './tombstones.ts';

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
  /** On the wall clock, and on the monotonic one. */
  readonly usedAt: { readonly now: number; readonly elapsed: number };
}

/**
 * Moves committed transactions from the outbox into numbered segments. There is no leader: any replica may take a turn,
 * and the write fails if another took one since. Counters live only in this process, in streams that it opened, so no
 * number is used twice whatever happens to the database.
 */
export class Numbering {
  readonly #context: Context;
  readonly #routes: Routes;
  readonly #repair: Repair;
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
    repair: Repair,
    publishersFor: (destination: string) => Publisher[],
    onOtherTurn: () => void,
  ) {
    this.#context = context;
    this.#routes = routes;
    this.#repair = repair;
    this.#publishersFor = publishersFor;
    this.#onOtherTurn = onOtherTurn;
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
    const runs = runsOf(rows, (destination) => destinations.get(destination).byType);
    await Promise.all(
      runs.flatMap((run) => [
        this.#loadHeads(run),
        ...this.#publishersFor(run.destination).map((publisher) => publisher.start()),
      ]),
    );

    const turn = takeTurn(this.#context, this.#turn);
    const counters = new Map<string, Counter>();
    const routes: RouteTable = [];
    const handovers: (() => void)[] = [];
    const records: RecordWrite[] = [turn];
    const ends = new Map<string, RecordWrite>();
    const starts = new Map<string, number>();
    let latestAt = 0;
    for (const run of runs) {
      const { destination, lane, exclusive } = run;
      const id = `${exclusive} ${streamIdOf(destination, lane)}`;
      const counter = ensure(counters, id, () => this.#counterFor(id, run));
      const publishers = this.#publishersFor(destination);
      routes.push([destination, publishers.map(({ path }) => path.name)]);
      // These times order the dispatches in the store, so they rise even where the clock does not.
      const start = (): number => Math.max(runtime.now(), ...publishers.map(({ numberedAfter }) => numberedAfter + 1));
      const at = ensure(starts, destination, start) + run.rank;
      latestAt = Math.max(latestAt, at);
      this.#record(run, counter, at, publishers, { records, handovers });
      if (exclusive) ends.set(id, this.#repair.numbered(counter.stream, { destination, lane, high: counter.last, at }));
    }
    const newRoutes = this.#routes.add(routes);
    const writes = {
      records: records.concat([...ends.values()], this.#heads.takeWrites(latestAt), newRoutes ?? []),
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
    } else this.#sharedUntil = runtime.elapsed() + SHARED_MS;
    if (newRoutes) await this.#routes.load();
    if (!taken) return 'lost';
    return rows.length === ROUND_ROWS || sum(rows, ({ payload }) => payload.length) * 3 >= ROUND_BYTES
      ? 'full'
      : 'done';
  }

  #counterFor(id: string, { exclusive }: Run): Counter {
    const { runtime, name, retention } = this.#context;
    const usedAt = { now: runtime.now(), elapsed: runtime.elapsed() };
    const known = this.#counters.get(id);
    // The store forgets a stream that has been quiet for the retention time, so such a stream must not go on.
    const recent = (clock: 'now' | 'elapsed', { usedAt: before }: Counter): boolean =>
      usedAt[clock] - before[clock] < retention.sentMs / 2;
    if (known && recent('now', known) && recent('elapsed', known)) return { ...known, usedAt };
    return { stream: openStream(runtime, name, exclusive), last: 0, usedAt };
  }

  async #readTurn(): Promise<void> {
    const { store, runtime } = this.#context;
    const version = (await turnsOf(this.#context).get(store, TURN))?.version ?? null;
    if (version === this.#turn) return;
    if (this.#turn !== undefined) this.#sharedUntil = runtime.elapsed() + SHARED_MS;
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
    at: number,
    publishers: Publisher[],
    { records, handovers }: { records: RecordWrite[]; handovers: (() => void)[] },
  ): void {
    const { retention } = this.#context;
    const { destination, lane } = run;
    const paths = publishers.map(({ path }) => path.name);
    for (const { transactions } of this.#number(run, counter)) {
      const pack =
        run.exclusive &&
        lane === undefined &&
        transactions.every((transaction) => isOneFragment(transaction) && transaction.letters.every(isPackable));
      const segment: Segment = { pack: pack || undefined, stream: counter.stream, lane, paths, slices: transactions };
      const last = transactions.at(-1) as SentTransaction;
      const size = sum(transactions, ({ count }) => count);
      const put = segmentsOf(this.#context, destination).put('', segment, { dueAt: at + retention.sentMs, size });
      const key = segmentKey(counter.stream, last.number as number, at, put.value.length, last.chunks?.id);
      records.push({ ...put, key });
      for (const publisher of publishers) {
        const { write, handover } = publisher.offer({ segment: key, paths }, segment, put.value, size);
        records.push(write);
        handovers.push(handover);
      }
    }
  }

  #number({ destination, lane, items }: Run, counter: Counter): { transactions: SentTransaction[]; length: number }[] {
    const { stream } = counter;
    const segments: { transactions: SentTransaction[]; length: number }[] = [];
    const latest: Head = { stream, number: counter.last + items.length, id: items.at(-1)?.transaction.id as string };
    const { voids, ...previous } = this.#heads.swap(destination, headKey(lane), latest) ?? { stream };
    const waiting = new Map(voids?.map((item) => [item.id, item]));
    for (const { transaction, keys, length: outboxLength } of items) {
      const { id, count, from, letters, expiresAt, chunks, ahead, derivedIds } = transaction;
      const sent: SentTransaction = {
        id,
        number: ++counter.last,
        count,
        from,
        letters,
        expiresAt,
        chunks,
        ahead,
        derivedIds,
      };
      if (keys.length > 0) sent.after = this.#predecessors(destination, keys, { stream, number: counter.last, id });
      if (waiting.size > 0) sent.voids = takeTombstones(waiting, sent.after);
      if (segments.length === 0 && previous.stream !== stream) sent.follows = previous as Numbered;
      const length = outboxLength + (sent.after?.length ?? 0) * (PREDECESSOR_LENGTH + stream.length);
      const open = segments.at(-1);
      // A transaction with chunks has a segment to itself, and they are pruned together.
      if (open && open.length < SEGMENT_LENGTH && !chunks && !open.transactions[0]?.chunks) {
        open.transactions.push(sent);
        open.length += length;
      } else segments.push({ transactions: [sent], length });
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
