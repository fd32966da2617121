import * as v from 'valibot';
import type { Path } from '../../environment/destinations.ts';
import { type Announcement, MAX_MISSING } from '../../model/wire/control.ts';
import type { Fragment, Predecessor } from '../../model/wire/fragment.ts';
import { isExclusive, isSignalled, isTyped, openedAt, streamSchema } from '../../model/wire/stream.ts';
import { timeOf } from '../../ports/runtime.ts';
import type { Range } from '../../ports/store-rows.ts';
import type { SubscriptionContext } from '../../receive/context.ts';
import type { InHand, StreamWatcher } from '../../receive/hooks.ts';
import type { Sent } from '../../receive/types/lines.ts';
import { type Entry, type Records, won } from '../../storage/records.ts';
import { type Interval, spansOf, subtract } from '../../storage/spans.ts';
import { ensure, groupBy } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { SKEW_MS } from '../../support/wall-clock.ts';
import { historyOf } from './late-joiner.ts';
import { Listener } from './listener.ts';
import { lostUpTo, mayAsk, reportGap } from './losses.ts';
import { OwnLoop } from './own-loop.ts';
import { type StreamState, signalledHigh, streamsOf, type Watch } from './watch.ts';

const RANGES = 10 * MAX_MISSING;
/** Polls between looks, while every stream that is being watched was whole at the last. */
const RESTING_POLLS = 4;

/** Watches each stream's numbers: it records where a late joiner starts, reports gaps, and answers announcements. */
export class Watcher implements StreamWatcher {
  readonly #context: SubscriptionContext;
  readonly #inHand: () => Iterable<InHand>;
  readonly #onWaived: () => void;
  readonly #records: Records<StreamState>;
  readonly #watches = new Map<string, Watch>();
  readonly #job: Job;
  readonly #listener: Listener;
  readonly #ownLoop: OwnLoop | undefined;
  /** The ordinary streams that lacked nothing at the last look. */
  readonly #whole = new Set<string>();
  #pollsSinceLook = 0;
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
    this.#ownLoop =
      context.subscription.source === 'app' ? new OwnLoop(context, this.#hasSlow, this.#believe) : undefined;
    this.#listener = new Listener(context, {
      sent: (sent, path) => this.#hear(sent, path),
      floor: (stream, since, floor) => {
        const watch = this.#watches.get(stream);
        if (watch && since === this.#sinceFor(stream, watch.type)) watch.floor = floor;
      },
    });
    const wasSetBack = context.poller.clock.watchSteps();
    const tick = (): void => {
      if (wasSetBack()) this.#recordsDueBy = Number.MAX_SAFE_INTEGER;
      if (this.#recordsDueBy || (this.#watches.size > 0 && !this.#mayRest())) this.#job.wake();
    };
    const onDue = (): void => {
      this.#recordsDueBy ??= context.runtime.now();
    };
    this.#off = context.poller.on({ when: 'tick', call: tick }, { when: 'due', rows: this.#records, call: onDue });
  }

  notice({ stream, number, count, after, across, follows, letters }: Fragment, redelivered: boolean): void {
    if (!stream || number === undefined) return;
    const watch = this.#watch(stream);
    const type = letters[0]?.type;
    watch.type ??= type;
    // Until its last part comes, a transaction may be only slow.
    watch.high = Math.max(watch.high, count === undefined ? number - 1 : number);
    // An earlier consumer may have left this one and handled later ones, which a repair would then double.
    const leftOver = redelivered && isSignalled(stream);
    if (!leftOver && number < (watch.lowest ?? Number.POSITIVE_INFINITY)) watch.lowest = number;
    if (watch.hole?.from === number) watch.hole = undefined;
    if (follows) this.mention(follows, stream, type);
    if (after)
      for (const predecessor of after) if (predecessor.stream !== stream) this.mention(predecessor, stream, type);
    if (across) for (const predecessor of across) this.mention(predecessor, stream);
  }

  mention(predecessor: Predecessor, by: string | undefined, typeOfBy?: string): void {
    const { stream, number, id, type = typeOfBy } = predecessor;
    if (!stream || number === undefined) return;
    if (!this.#watches.has(stream) && !(this.#sinceFor(stream, type) !== undefined && v.is(streamSchema, stream)))
      return;
    const watch = this.#watch(stream);
    watch.type ??= type;
    watch.high = Math.max(watch.high, number);
    // The destination is no longer exclusive, so its sender will not say where this stream starts.
    if (by && !isExclusive(by) && isExclusive(stream)) watch.floor ??= Number.MAX_SAFE_INTEGER;
    const sentSinceJoining = (timeOf(id ?? '') ?? 0) >= (this.#sinceFor(stream, type) ?? Number.POSITIVE_INFINITY);
    if (sentSinceJoining) watch.lowest = Math.min(watch.lowest ?? number, number);
  }

  announced(announcement: Announcement, type: string | undefined): void {
    const watch = this.#watch(announcement.stream);
    watch.type ??= type;
    watch.floor ??= announcement.floor;
    // With no time, it only answers a question about the floor.
    if (announcement.at === 0) return;
    // One that is a little older was overtaken. One that is far older comes after its sender's clock was set back.
    const olderMs = (watch.announcement?.at ?? 0) - announcement.at;
    if (olderMs > 0 && olderMs < SKEW_MS) return;
    watch.announcement = announcement;
    watch.unanswered = true;
  }

  async stop(): Promise<void> {
    this.#off();
    this.#listener.stop();
    await Promise.all([this.#job.stop(), this.#ownLoop?.stop()]);
  }

  #hear(sent: Sent, path: Path): void {
    if (!this.#ownLoop || isExclusive(sent.stream)) {
      this.#believe(sent, path);
      return;
    }
    this.#ownLoop.keep(sent, path);
    // The loop has already come past a hole that is known.
    const hole = this.#watches.get(sent.stream)?.hole;
    if (hole) this.#believe({ ...sent, high: Math.min(sent.high, hole.high) }, path);
  }

  readonly #believe = (sent: Sent, path: Path): void => {
    const watch = this.#watch(sent.stream);
    watch.type ??= sent.type;
    if (isExclusive(sent.stream)) watch.claimed = sent.high;
    else if (sent.high > (watch.signalled?.get(path)?.high ?? -1))
      watch.signalled = (watch.signalled ?? new Map()).set(path, sent);
  };

  /** Whether anything has been in hand for so long that the other replicas must be told. */
  readonly #hasSlow = (): boolean => {
    const before = this.#context.runtime.elapsed() - this.#context.timing.pollMs;
    return [...this.#inHand()].some(({ arrivedAt }) => arrivedAt !== undefined && arrivedAt <= before);
  };

  /** Call this once a poll. */
  #mayRest(): boolean {
    const whole = [...this.#watches.keys()].every((stream) => this.#whole.has(stream));
    return whole && ++this.#pollsSinceLook < RESTING_POLLS && !this.#hasSlow();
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
    this.#whole.clear();
    this.#pollsSinceLook = 0;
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
      watch.type ??= record?.value.type;
      const since = this.#sinceFor(stream, watch.type);
      if (since === undefined) {
        // A line that has just been seen is about to be in the record.
        if (!lines.isNew(stream, watch.type)) this.#watches.delete(stream);
        if (record?.dueAt) await won(store.write({ records: [this.#records.delete(stream, record.version)] }));
        continue;
      }
      const type = isTyped(stream) ? watch.type : undefined;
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
    // A subscription that never read the stream's own path is not owed it: another consumer there may have handled it.
    if (this.#context.feeds.paths < 2 && !ranges.some(({ kind }) => kind === 'taken'))
      for (const [path, { elsewhere }] of watch.signalled ?? []) if (elsewhere) watch.signalled?.delete(path);
    const late = openedAt(stream) < state.since && !state.settled;
    const history = late ? await historyOf(this.#context, this.#listener, stream, watch, state) : 0;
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
    const lost = lasting && (await lostUpTo(this.#context, this.#listener, stream, watch, lasting));
    const gap = lost ? holesUpTo(lost) : undefined;
    for (const [path, sent] of lasting?.confirmed ?? []) {
      const isLatest = sent.high === lost && lost === gap?.at(-1)?.to;
      if (isLatest && !(await this.#context.lines.missed(sent, path))) return false;
    }
    const found = hole && { from: hole.from, since: elapsed, high, at: watch.announcement?.at };
    if (!lasting) watch.hole = found;
    if (lasting || history === undefined) state.high = high;
    const reported = state.missing?.at(-1)?.to ?? 0;
    const missing = gap ?? holesUpTo(reported);
    if (missing[0]?.from !== state.missing?.[0]?.from) state.missingSince = missing[0] && now;
    state.missing = missing.length > 0 ? missing : undefined;
    const askOn = lost && lasting ? await mayAsk(this.#context, stream, state, lasting, lost) : [];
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
    const lacking = gap?.flatMap((span) => subtract(span, [{ from: 0, to: state.shared ?? 0 }])) ?? [];
    const asked = lacking.length > 0 && (await this.#listener.request(stream, lacking, askOn));
    // Behind a backlog an inquiry takes long, so its verdict is kept until it has been acted on.
    if (gap && watch.hole === lasting) watch.hole = found;
    if (gap && (gap.at(-1)?.to ?? 0) > reported) reportGap(this.#context, stream, gap, asked || isExclusive(stream));
    if (watch.announcement && (watch.unanswered || gap || upTo >= high)) {
      this.#listener.report(stream, watch, {
        upTo,
        missing: gap ?? [],
        answers: (gap && lasting?.at) || watch.announcement.at,
      });
      watch.unanswered = false;
    }
    // Its sender may take it for confirmed, if this subscription's database has been restored.
    if ((watch.claimed ?? 0) > Math.max(upTo, watch.announcement?.high ?? 0))
      this.#listener.tell({ kind: 'ask', stream });
    watch.claimed = 0;
    if (!open && !state.hands && !isExclusive(stream)) this.#whole.add(stream);
    return (
      history !== undefined &&
      (upTo >= Math.max(high, watch.high) || gap !== undefined || (inHand.length === 0 && !hole && !watch.announcement))
    );
  }
}
