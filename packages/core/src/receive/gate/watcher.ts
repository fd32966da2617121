import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import type { Path } from '../../environment/destinations.ts';
import { controlDestination, namespaces } from '../../model/names.ts';
import { type Announcement, controlMessage, MAX_MISSING, type Status } from '../../model/wire/control.ts';
import type { Fragment, Predecessor } from '../../model/wire/fragment.ts';
import { isExclusive, isSignalled, isTyped, openedAt, senderOf, streamSchema } from '../../model/wire/stream.ts';
import { timeOf } from '../../ports/runtime.ts';
import type { Range } from '../../ports/store-rows.ts';
import { type Entry, Records, won } from '../../storage/records.ts';
import { type Interval, spansOf, subtract } from '../../storage/spans.ts';
import { ensure, groupBy } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { SKEW_MS } from '../../support/wall-clock.ts';
import type { SubscriptionContext } from '../context.ts';
import type { Inquiry } from '../inquiry.ts';
import { PATIENCE } from '../types/lines.ts';
import { Listener } from './listener.ts';

/** What the replicas of a subscription tell each other about a stream. */
export interface StreamState {
  /** The subscription's `since` when this was written. */
  since: number;
  seenAt: number;
  /** The type that it carries, if it has just one. */
  type?: string | undefined;
  high: number;
  /** For a late joiner: the lowest number that it was sent, and the most that the sender says it can do without. */
  lowest?: number | undefined;
  floor?: number | undefined;
  settled?: boolean | undefined;
  missing?: Interval[] | undefined;
  /** When a replica last asked for those by signal, and how often in a row the first has been the same. */
  asked?: { at: number; from: number; times: number } | undefined;
  /** Numbers that replicas have had in hand for a while, and until when to believe them. */
  hands?: { replica: string; spans: Interval[]; until: number }[] | undefined;
}

interface Hole {
  readonly from: number;
  readonly since: number;
  readonly high: number;
  /** The `at` of the announcement. */
  readonly at: number | undefined;
  inquiry?: Inquiry;
  /** The paths that had confirmed it when the inquiry began, and how far. */
  confirmed?: [Path, number][];
}

/** What this process has lately seen of a stream. */
interface Watch {
  high: number;
  lowest?: number;
  lane?: string | undefined;
  floor?: number;
  announcement?: Announcement;
  unanswered?: boolean;
  askedAt?: number;
  draining?: Inquiry;
  /** The lowest missing number, and how things stood when it was first found missing. */
  hole?: Hole | undefined;
  /** For each path, how far its sender has signalled that it is confirmed there. */
  signalled?: Map<Path, number>;
  /** Something has come since the last look. */
  fresh: boolean;
}

export interface InHand {
  readonly stream?: string | undefined;
  readonly number?: number | undefined;
  readonly arrivedAt?: number | undefined;
}

const RANGES = 10 * MAX_MISSING;

const signalledHigh = ({ signalled }: Watch): number => Math.max(0, ...(signalled?.values() ?? []));

export const streamsOf = ({ runtime }: Context, namespace: string): Records<StreamState> =>
  new Records(runtime, 'state', namespaces.streams(namespace));

/** Watches each stream's numbers: it records where a late joiner starts, reports gaps, and answers announcements. */
export class Watcher {
  readonly #context: SubscriptionContext;
  readonly #inHand: () => Iterable<InHand>;
  readonly #onWaived: () => void;
  readonly #records: Records<StreamState>;
  readonly #watches = new Map<string, Watch>();
  readonly #job: Job;
  readonly #listener: Listener;
  /** Its name among the replicas. One bus may subscribe twice. */
  readonly #id: string;
  readonly #off: () => void;
  /** Records that are due by then are to be read. Whatever was stored before the clock was set back is due far ahead. */
  #recordsDueBy: number | undefined = Number.MAX_SAFE_INTEGER;

  constructor(context: SubscriptionContext, inHand: () => Iterable<InHand>, onWaived: () => void) {
    this.#onWaived = onWaived;
    this.#context = context;
    this.#inHand = inHand;
    this.#records = streamsOf(context, context.subscription.namespace);
    this.#job = new Job(context, () => this.#run());
    this.#id = context.runtime.uuid();
    this.#listener = new Listener(context, {
      sent: (stream, type, high, path) => {
        const watch = this.#watch(stream);
        watch.lane ??= type;
        watch.signalled ??= new Map();
        watch.signalled.set(path, Math.max(high, watch.signalled.get(path) ?? 0));
      },
      floor: (stream, since, floor) => {
        const watch = this.#watches.get(stream);
        if (watch && since === this.#sinceFor(stream, watch.lane)) watch.floor = floor;
      },
    });
    const wasSetBack = context.poller.clock.watchSteps();
    const tick = (): void => {
      if (wasSetBack()) this.#recordsDueBy = Number.MAX_SAFE_INTEGER;
      if (this.#watches.size > 0 || this.#recordsDueBy) this.#job.wake();
    };
    const onDue = (): void => {
      this.#recordsDueBy ??= context.runtime.now();
    };
    this.#off = context.poller.on({ when: 'tick', call: tick }, { when: 'due', rows: this.#records, call: onDue });
  }

  notice({ stream, number, count, after, across, follows, letters }: Fragment): void {
    if (!stream || number === undefined) return;
    const watch = this.#watch(stream);
    const type = letters[0]?.type;
    watch.lane ??= type;
    // Until its last part comes, a transaction may be only slow.
    watch.high = Math.max(watch.high, count === undefined ? number - 1 : number);
    if (number < (watch.lowest ?? Number.POSITIVE_INFINITY)) watch.lowest = number;
    if (watch.hole?.from === number) watch.hole = undefined;
    if (follows) this.mention(follows, stream, type);
    if (after)
      for (const predecessor of after) if (predecessor.stream !== stream) this.mention(predecessor, stream, type);
    if (across) for (const predecessor of across) this.mention(predecessor, stream);
  }

  /** Notes a transaction that another one says came before it. */
  mention(predecessor: Predecessor, by: string | undefined, typeOfBy?: string): void {
    const { stream, number, id, type = typeOfBy } = predecessor;
    if (!stream || number === undefined) return;
    if (!this.#watches.has(stream) && !(this.#sinceFor(stream, type) !== undefined && v.is(streamSchema, stream)))
      return;
    const watch = this.#watch(stream);
    watch.lane ??= type;
    watch.high = Math.max(watch.high, number);
    // The destination is no longer exclusive, so its sender will not say where this stream starts.
    if (by && !isExclusive(by) && isExclusive(stream)) watch.floor ??= Number.MAX_SAFE_INTEGER;
    const sentSinceJoining = (timeOf(id ?? '') ?? 0) >= (this.#sinceFor(stream, type) ?? Number.POSITIVE_INFINITY);
    if (sentSinceJoining) watch.lowest = Math.min(watch.lowest ?? number, number);
  }

  announced(announcement: Announcement): void {
    const watch = this.#watch(announcement.stream);
    watch.floor ??= announcement.floor;
    // With no time, it only answers a question about the floor.
    if (announcement.at === 0) return;
    // One that is a little older was overtaken. One that is far older comes after its sender's clock was set back.
    const olderMs = (watch.announcement?.at ?? 0) - announcement.at;
    if (olderMs > 0 && olderMs < SKEW_MS) return;
    watch.announcement = announcement;
    watch.unanswered = true;
  }

  stop(): Promise<void> {
    this.#off();
    this.#listener.stop();
    return this.#job.stop();
  }

  /** From when the stream's messages are owed to this subscription, if they are. */
  #sinceFor(stream: string, type: string | undefined): number | undefined {
    const { registration, lines } = this.#context;
    const since = lines.since(stream, type);
    return since === undefined ? undefined : Math.max(since, registration.since ?? Number.POSITIVE_INFINITY);
  }

  #watch(stream: string): Watch {
    const watch = ensure(this.#watches, stream, (): Watch => ({ high: 0, fresh: true }));
    watch.fresh = true;
    return watch;
  }

  async #run(): Promise<void> {
    const { store, runtime, subscription, registration, lines } = this.#context;
    if (registration.since === undefined) return;
    const dueBy = this.#recordsDueBy;
    if (dueBy) for (const { key } of await this.#records.due(store, dueBy, 100)) this.#watch(key);
    if (dueBy === this.#recordsDueBy) this.#recordsDueBy = undefined;
    const watches = [...this.#watches];
    if (watches.length === 0) return;
    for (const [, watch] of watches) watch.fresh = false;
    // Before the ranges are read, so that what finishes in between is in one or the other.
    const inHand = groupBy(this.#inHand(), ({ stream }) => stream);
    const records = await this.#records.getMany(
      store,
      watches.map(([stream]) => stream),
    );
    const spans = watches.map(([stream]) => ({ stream, from: 0, to: Number.MAX_SAFE_INTEGER }));
    const ranges = groupBy(await store.ranges(subscription.namespace, spans, RANGES), ({ stream }) => stream);
    for (const [stream, watch] of watches) {
      const record = records.get(stream);
      watch.lane ??= record?.value.type;
      const since = this.#sinceFor(stream, watch.lane);
      if (since === undefined) {
        // A line that has just been seen is about to be in the record.
        if (!lines.isNew(stream, watch.lane)) this.#watches.delete(stream);
        if (record?.dueAt) await won(store.write({ records: [this.#records.delete(stream, record.version)] }));
        continue;
      }
      const type = isTyped(stream) ? watch.lane : undefined;
      const state: StreamState =
        record?.value.since === since ? structuredClone(record.value) : { since, seenAt: runtime.now(), type, high: 0 };
      const finished = await this.#look(
        stream,
        watch,
        state,
        record,
        ranges.get(stream) ?? [],
        inHand.get(stream) ?? [],
      );
      if (finished && !watch.fresh) this.#watches.delete(stream);
    }
  }

  /** Says whether this process can stop watching the stream. */
  async #look(
    stream: string,
    watch: Watch,
    state: StreamState,
    record: Entry<StreamState> | undefined,
    ranges: Range[],
    inHand: InHand[],
  ): Promise<boolean> {
    const { store, runtime, timing, subscription } = this.#context;
    const replica = this.#id;
    const now = runtime.now();
    const elapsed = runtime.elapsed();
    const before = JSON.stringify(state);
    const late = openedAt(stream) < state.since && !state.settled;
    const history = late ? await this.#history(stream, watch, state) : 0;
    const waived = history ? [{ stream, kind: 'waived' as const, from: 1, to: history }] : [];
    const accounted = [...ranges, ...waived];

    // On an exclusive destination only an announcement proves that the queue has passed a number.
    const high = isExclusive(stream)
      ? (watch.announcement?.high ?? state.high)
      : Math.max(state.high, watch.high, signalledHigh(watch));
    const readUpTo =
      ranges.length >= RANGES
        ? Math.min(
            ...[...groupBy(ranges, ({ kind }) => kind).values()].map((list) => Math.max(...list.map(({ to }) => to))),
          )
        : high;
    const upTo =
      (subtract({ from: 1, to: Number.MAX_SAFE_INTEGER }, accounted)[0]?.from ?? Number.MAX_SAFE_INTEGER) - 1;
    // One that lasts far longer than a lease is from before the clock was set back, and its replica may be dead.
    const current = (until: number): boolean => until > now && until <= now + timing.leaseMs + SKEW_MS;
    const others = state.hands?.filter((hand) => hand.replica !== replica && current(hand.until)) ?? [];
    const slow = spansOf(inHand.filter(({ arrivedAt = elapsed }) => arrivedAt <= elapsed - timing.pollMs)).slice(
      0,
      RANGES,
    );
    const mine =
      slow.length > 0
        ? [{ replica, spans: slow.map(({ from, to }) => ({ from, to })), until: now + timing.leaseMs }]
        : [];
    state.hands = others.length + mine.length > 0 ? [...others, ...mine] : undefined;
    const present = [...accounted, ...spansOf(inHand), ...others.flatMap(({ spans }) => spans)];
    const holesUpTo = (to: number): Interval[] =>
      history === undefined ? [] : subtract({ from: 1, to: Math.min(to, readUpTo) }, present).slice(0, MAX_MISSING);

    const [hole] = holesUpTo(high);
    const lasting = hole !== undefined && watch.hole?.from === hole.from ? watch.hole : undefined;
    const lostUpTo = lasting && (await this.#lostUpTo(stream, watch, lasting));
    const gap = lostUpTo ? holesUpTo(lostUpTo) : undefined;
    if (!lasting || gap) watch.hole = hole && { from: hole.from, since: elapsed, high, at: watch.announcement?.at };
    if (lasting || history === undefined) state.high = high;
    const reported = state.missing?.at(-1)?.to ?? 0;
    const missing = gap ?? holesUpTo(reported);
    state.missing = missing.length > 0 ? missing : undefined;
    const askOn = gap && lasting ? this.#mayAsk(state, lasting) : [];
    if (!hole) state.asked = undefined;

    const open = hole !== undefined || history === undefined;
    const dueAt = open && (lasting || record?.dueAt || history === undefined) ? now + timing.settleMs : null;
    const rescheduled = record !== undefined && record.dueAt !== null && (dueAt === null || record.dueAt <= now);
    const newlyWaived = waived
      .filter((range) => subtract(range, ranges).length > 0)
      .map((range) => ({ ...range, namespace: subscription.namespace }));
    if (
      JSON.stringify(state) !== before ||
      rescheduled ||
      newlyWaived.length > 0 ||
      (late && record?.value.since !== state.since)
    ) {
      const records = [this.#records.replace(stream, record, state, dueAt)];
      if (!(await won(store.write({ records, ranges: newlyWaived })))) {
        // A replica whose polls come just after another's would otherwise lose every time, and never say what it has.
        this.#job.wake();
        return false;
      }
    }
    if (newlyWaived.length > 0) this.#onWaived();
    const asked = gap !== undefined && (await this.#listener.request(stream, gap, askOn));
    if (gap && (gap.at(-1)?.to ?? 0) > reported) this.#reportGap(stream, gap, asked || isExclusive(stream));
    if (watch.announcement && (watch.unanswered || gap || upTo >= high)) {
      this.#tell(stream, watch, { upTo, missing: gap ?? [], answers: (gap && lasting?.at) || watch.announcement.at });
      watch.unanswered = false;
    }
    return (
      history !== undefined &&
      (upTo >= Math.max(high, watch.high) || gap !== undefined || (inHand.length === 0 && !hole && !watch.announcement))
    );
  }

  /** Once a hole is known to be a loss: the highest number of which that is known. */
  async #lostUpTo(stream: string, watch: Watch, hole: Hole): Promise<number | undefined> {
    const { runtime, timing, feeds } = this.#context;
    const lastedMs = runtime.elapsed() - hole.since;
    if (!hole.inquiry) {
      hole.confirmed = [...(watch.signalled ?? [])].filter(([, high]) => high >= hole.from);
      if (isSignalled(stream) && hole.confirmed.length === 0) {
        this.#listener.follow(senderOf(stream));
        this.#listener.tell({ kind: 'ask', stream });
        // Its sender may still be trying to publish it.
        if (this.#listener.works && lastedMs < PATIENCE * timing.settleMs) return undefined;
      }
      hole.inquiry = feeds.inquire();
    }
    if (!(await hole.inquiry.isOver()) || lastedMs < timing.settleMs) return undefined;
    return hole.confirmed?.length ? Math.max(...hole.confirmed.map(([, high]) => high)) : hole.high;
  }

  /** The paths on which to ask for a resend now, noted in `state` for the other replicas. Repeats come ever more slowly. */
  #mayAsk(state: StreamState, { from, confirmed = [] }: Hole): Path[] {
    const { runtime, timing } = this.#context;
    const now = runtime.now();
    const { at = 0, times = 0 } = state.asked?.from === from ? state.asked : {};
    if (confirmed.length === 0 || Math.abs(now - at) < timing.settleMs * Math.min(times, PATIENCE)) return [];
    state.asked = { at: now, from, times: times + 1 };
    return confirmed.map(([path]) => path);
  }

  /**
   * For a stream that opened before the subscription existed: the highest number that it does not wait for, or nothing
   * while that is still settling. Other replicas may yet report a lower first number.
   */
  async #history(stream: string, watch: Watch, state: StreamState): Promise<number | undefined> {
    const { runtime, timing, feeds } = this.#context;
    if (watch.lowest !== undefined) state.lowest = Math.min(state.lowest ?? watch.lowest, watch.lowest);
    state.floor ??= watch.floor;
    if (state.floor === 0 || (state.lowest ?? 2) <= 1) {
      state.settled = true;
      return 0;
    }
    if (state.floor === undefined) this.#askForFloor(stream, watch, state.since);
    // A time of first sight that lies far ahead shows that the clock has stepped back.
    if (Math.abs(runtime.now() - state.seenAt) < timing.settleMs) return undefined;
    const heardOnly = state.lowest === undefined && watch.signalled !== undefined;
    if (state.floor === undefined && (isExclusive(stream) || heardOnly)) return undefined;
    // What was sent before the subscription existed may be waiting in its queue all the same.
    if (heardOnly) watch.draining ??= feeds.inquire();
    if (heardOnly && !(await watch.draining?.isOver())) return undefined;
    const floor = state.floor ?? Number.MAX_SAFE_INTEGER;
    const known = Math.max(watch.high, state.high, watch.announcement?.high ?? 0, signalledHigh(watch));
    state.settled = state.lowest !== undefined || floor <= known;
    return Math.min(floor, state.lowest === undefined ? known : state.lowest - 1);
  }

  #askForFloor(stream: string, watch: Watch, since: number): void {
    const { runtime, timing } = this.#context;
    if (isSignalled(stream)) {
      this.#listener.follow(senderOf(stream));
      this.#listener.tell({ kind: 'joined', stream, since });
    } else if (
      isExclusive(stream) &&
      runtime.elapsed() >= (watch.askedAt ?? Number.NEGATIVE_INFINITY) + timing.settleMs
    ) {
      watch.askedAt = runtime.elapsed();
      this.#tell(stream, watch, { upTo: 0, missing: [] });
    }
  }

  #reportGap(stream: string, missing: Interval[], asked: boolean): void {
    const { events, subscription } = this.#context;
    const gap = {
      destination: subscription.destination.name,
      group: subscription.group,
      sender: senderOf(stream),
      stream,
      missing,
    };
    const numbers = missing
      .slice(0, 5)
      .map(({ from, to }) => (from === to ? from : `${from} to ${to}`))
      .join(', ');
    const unbound = isTyped(stream) ? ' If the queue is no longer bound to that type, call bus.forget.' : '';
    const next = asked ? 'Its sender has been asked for them.' : 'Have the sender resend them, or skip them.';
    events.alert(
      'gap',
      gap,
      `"${gap.destination}" is missing transactions ${numbers} of stream ${stream}. ${next}${unbound}`,
      `gap ${stream}`,
    );
  }

  #tell(stream: string, watch: Watch, progress: Pick<Status, 'upTo' | 'missing' | 'answers'>): void {
    const { runtime, subscription } = this.#context;
    const { destination, group } = subscription;
    const status: Status = {
      kind: 'status',
      stream,
      destination: destination.name,
      lane: destination.byType ? watch.lane : undefined,
      group,
      ...progress,
    };
    const message = controlMessage(runtime.uuid(), status);
    // It is not awaited: a status that is lost is sent again after the next announcement.
    for (const { link } of destination.receiveVia) link.publish(controlDestination(senderOf(stream)), [message]);
  }
}
