import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { controlDestination, namespaces } from '../../model/names.ts';
import { type Announcement, controlMessage, MAX_MISSING, type Status } from '../../model/wire/control.ts';
import type { Fragment, Predecessor } from '../../model/wire/fragment.ts';
import { isRepaired, openedAt, senderOf, streamSchema } from '../../model/wire/stream.ts';
import { timeOf } from '../../ports/runtime.ts';
import type { Range } from '../../ports/store-rows.ts';
import { type Entry, Records, won } from '../../storage/records.ts';
import { type Interval, spansOf, subtract } from '../../storage/spans.ts';
import { ensure, groupBy } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { SKEW_MS } from '../../support/wall-clock.ts';
import type { SubscriptionContext } from '../context.ts';

/** What the replicas of a subscription tell each other about a stream. */
export interface StreamState {
  /** The subscription's `since` when this was written. */
  since: number;
  seenAt: number;
  high: number;
  /** For a late joiner: the lowest number that it was sent, and the most that the sender says it can do without. */
  lowest?: number | undefined;
  floor?: number | undefined;
  settled?: boolean | undefined;
  missing?: Interval[] | undefined;
  /** Numbers that replicas have had in hand for a while, and until when to believe them. */
  hands?: { replica: string; spans: Interval[]; until: number }[] | undefined;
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
  /** The lowest missing number, and how things stood when it was first found missing. */
  hole?: { from: number; since: number; high: number; at: number | undefined } | undefined;
  /** Something has come since the last look. */
  fresh: boolean;
}

export interface InHand {
  readonly stream?: string | undefined;
  readonly number?: number | undefined;
  readonly arrivedAt?: number | undefined;
}

const RANGES = 10 * MAX_MISSING;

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
  readonly #off: () => void;
  /** Records that are due by then are to be read. Whatever was stored before the clock was set back is due far ahead. */
  #recordsDueBy: number | undefined = Number.MAX_SAFE_INTEGER;

  constructor(context: SubscriptionContext, inHand: () => Iterable<InHand>, onWaived: () => void) {
    this.#onWaived = onWaived;
    this.#context = context;
    this.#inHand = inHand;
    this.#records = streamsOf(context, context.subscription.namespace);
    this.#job = new Job(context, () => this.#run());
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

  notice({ stream, number, count, after, follows, letters }: Fragment): void {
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
  }

  /** Notes a transaction that another one says came before it. */
  mention({ stream, number, id }: Predecessor, by: string | undefined, type?: string): void {
    if (!stream || number === undefined || !(this.#watches.has(stream) || v.is(streamSchema, stream))) return;
    const watch = this.#watch(stream);
    watch.lane ??= type;
    watch.high = Math.max(watch.high, number);
    // The destination is no longer exclusive, so its sender will not say where this stream starts.
    if (by && !isRepaired(by)) watch.floor ??= Number.MAX_SAFE_INTEGER;
    const sentSinceJoining = (timeOf(id ?? '') ?? 0) >= (this.#context.registration.since ?? Number.POSITIVE_INFINITY);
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
    return this.#job.stop();
  }

  #watch(stream: string): Watch {
    const watch = ensure(this.#watches, stream, (): Watch => ({ high: 0, fresh: true }));
    watch.fresh = true;
    return watch;
  }

  async #run(): Promise<void> {
    const { store, runtime, subscription, registration } = this.#context;
    const { since } = registration;
    if (since === undefined) return;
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
      const state: StreamState =
        record?.value.since === since ? structuredClone(record.value) : { since, seenAt: runtime.now(), high: 0 };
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
    const { store, runtime, timing, replica, subscription } = this.#context;
    const now = runtime.now();
    const elapsed = runtime.elapsed();
    const before = JSON.stringify(state);
    const late = openedAt(stream) < state.since && !state.settled;
    const history = late ? this.#history(stream, watch, state) : 0;
    const waived = history ? [{ stream, kind: 'waived' as const, from: 1, to: history }] : [];
    const accounted = [...ranges, ...waived];

    // On an exclusive destination only an announcement proves that the queue has passed a number.
    const high = isRepaired(stream) ? (watch.announcement?.high ?? state.high) : Math.max(state.high, watch.high);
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
    const gap = lasting && elapsed - lasting.since >= timing.settleMs ? holesUpTo(lasting.high) : undefined;
    if (!lasting || gap) watch.hole = hole && { from: hole.from, since: elapsed, high, at: watch.announcement?.at };
    if (lasting || history === undefined) state.high = high;
    const reported = state.missing?.at(-1)?.to ?? 0;
    const missing = gap ?? holesUpTo(reported);
    state.missing = missing.length > 0 ? missing : undefined;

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
    if (gap && (gap.at(-1)?.to ?? 0) > reported) this.#reportGap(stream, gap);
    if (watch.announcement && (watch.unanswered || gap || upTo >= high)) {
      this.#tell(stream, watch, { upTo, missing: gap ?? [], answers: (gap && lasting?.at) || watch.announcement.at });
      watch.unanswered = false;
    }
    return (
      history !== undefined &&
      (upTo >= Math.max(high, watch.high) || gap !== undefined || (inHand.length === 0 && !hole && !watch.announcement))
    );
  }

  /**
   * For a stream that opened before the subscription existed: the highest number that it does not wait for, or nothing
   * while that is still settling. Other replicas may yet report a lower first number.
   */
  #history(stream: string, watch: Watch, state: StreamState): number | undefined {
    const { runtime, timing } = this.#context;
    const now = runtime.now();
    if (watch.lowest !== undefined) state.lowest = Math.min(state.lowest ?? watch.lowest, watch.lowest);
    state.floor ??= watch.floor;
    const floor = isRepaired(stream) ? state.floor : Number.MAX_SAFE_INTEGER;
    if (floor === 0 || (state.lowest ?? 2) <= 1) {
      state.settled = true;
      return 0;
    }
    if (floor === undefined && runtime.elapsed() >= (watch.askedAt ?? Number.NEGATIVE_INFINITY) + timing.settleMs) {
      watch.askedAt = runtime.elapsed();
      this.#tell(stream, watch, { upTo: 0, missing: [] });
    }
    // A time of first sight that lies far ahead shows that the clock has stepped back.
    if (floor === undefined || Math.abs(now - state.seenAt) < timing.settleMs) return undefined;
    const known = Math.max(watch.high, state.high, watch.announcement?.high ?? 0);
    state.settled = state.lowest !== undefined || floor <= known;
    return Math.min(floor, state.lowest === undefined ? known : state.lowest - 1);
  }

  #reportGap(stream: string, missing: Interval[]): void {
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
    const next = isRepaired(stream)
      ? 'Its sender has been asked for them.'
      : 'Have the sender resend them, or skip them.';
    events.alert(
      'gap',
      gap,
      `"${gap.destination}" is missing transactions ${numbers} of stream ${stream}. ${next}`,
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
