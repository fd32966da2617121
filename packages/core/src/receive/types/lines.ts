import type { Path } from '../../environment/destinations.ts';
import type { Fragment, Predecessor } from '../../model/wire/fragment.ts';
import { isSignalled, isTyped, lineOf } from '../../model/wire/stream.ts';
import { ensure } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { SKEW_MS } from '../../support/wall-clock.ts';
import type { SubscriptionBasics } from '../context.ts';
import type { Feeds } from '../feeds.ts';
import type { Inquiry } from '../inquiry.ts';
import type { Transaction } from '../transaction.ts';
import { isWanted } from './takers.ts';
import type { KnownTypes, Line } from './type-record.ts';

type Needs = Pick<SubscriptionBasics, 'poller' | 'report' | 'runtime' | 'subscription' | 'timing' | 'typeRecord'>;

/** A line that something waits to have decided. */
interface Doubt {
  readonly type: string;
  /** A message of it that was sent. */
  readonly stream: string;
  readonly number: number;
  /** On the monotonic clock. */
  readonly since: number;
  /** A copy of it has come by another path than the authority, and will be ignored if it is not bound. */
  copied?: true;
  /** What its sender last said of whether the path that counts has confirmed it. */
  confirmed?: boolean;
  inquiry?: Inquiry;
}

/** The oldest are forgotten past this many, and learned again if they are still in use. */
const MOST_LINES = 5000;
/** How many `settleMs` to wait for word from a sender, and how far back a new line is taken to have been bound. */
export const PATIENCE = 6;

/**
 * Learns which types a subscription gets from each sender. No broker tells a consumer its queue's bindings, so a line counts
 * as bound once a message of it has come, or if a declaration names its type in full. It is absent once a message of it was
 * sent, and has not come by the end of an inquiry.
 *
 * Where one of several paths routes by type, that path is the authority: the others' copies count only if it delivers their line.
 */
export class Lines {
  readonly #context: Needs;
  readonly #feeds: Feeds;
  readonly #authority: string | undefined;
  /** Whether there is a route in the way, so that only senders which have been seen can be taken to send here. */
  readonly #routed: boolean;
  readonly #job: Job;
  readonly #off: () => void;
  /** Seen, and not yet in the record. */
  readonly #fresh = new Map<string, string>();
  readonly #doubts = new Map<string, Doubt>();
  /** The last stream with all types to have been admitted since the last poll. Nearly every message is of that one. */
  #ordinary: string | undefined;

  constructor(context: Needs, feeds: Feeds) {
    const { destination, source } = context.subscription;
    const paths = source === 'broker' ? destination.receiveVia : [];
    const routed = paths.filter(({ link }) => link.isRouted(destination.name));
    const byType = paths.find(({ link }) => link.routesByType(destination.name));
    this.#context = context;
    this.#feeds = feeds;
    this.#authority = (byType ?? (paths.length > 1 && routed.length === 1 ? routed[0] : undefined))?.name;
    this.#routed = routed.length > 0;
    this.#job = new Job(context, () => this.#run());
    const tick = (): void => {
      this.#ordinary = undefined;
      if (this.#doubts.size > 0) this.#job.wake();
    };
    this.#off = context.poller.on({ when: 'tick', call: tick });
  }

  /** The senders that have been seen. */
  senders(): Set<string> {
    const seen = Object.entries(this.#known).filter(([, { state }]) => state === 'seen');
    return new Set(seen.map(([line]) => line.slice(0, line.indexOf(' '))));
  }

  /**
   * Learns from a fragment that has just come, and has it wait if it is not yet known to be wanted. Says whether to take it:
   * a copy that the authority's bindings would have kept out is left as if it had never come.
   */
  admit(fragment: Fragment, path: string): boolean {
    const { stream, number, count, letters } = fragment;
    if (!stream || number === undefined || stream === this.#ordinary) return true;
    const typed = isTyped(stream);
    if (!typed) this.#ordinary = stream;
    if (!typed && this.#routed && isSignalled(stream)) this.#see(lineOf(stream), '');
    if (!typed || !letters[0]) return true;
    const type = letters[0].type ?? '';
    const line = lineOf(stream, type);
    // The earlier messages of its own type may be from before this subscription got that type.
    fragment.after &&= fragment.after.map((predecessor) => withType(predecessor, type));
    const state = this.#stateOf(line);
    if (path === this.#authority || this.#namedSince(type) !== undefined) this.#see(line, type);
    else if (state === 'unbound') return false;
    else if (!this.#authority) this.#see(line, type);
    else if (state !== 'seen') {
      this.#doubt({ stream, number, type, kind: 'line' });
      if (count !== undefined) fragment.after = [...(fragment.after ?? []), { kind: 'line', stream, number, type }];
    }
    return true;
  }

  /** Learns from a sender's word that a path has confirmed a stream up to `high`. */
  announced(stream: string, type: string | undefined, high: number, path: Path): void {
    if (!isTyped(stream)) return;
    const line = lineOf(stream, type);
    const doubt = this.#doubts.get(line);
    if (doubt?.stream === stream && path.name === (this.#authority ?? path.name))
      doubt.confirmed ||= high >= doubt.number;
    if (this.#stateOf(line) === 'seen' || this.#namedSince(type) === undefined) return;
    // The sender's other lines to the same destination show that this one is meant for here too.
    const source = lineOf(stream);
    if (Object.keys(this.#known).some((other) => other.startsWith(source))) this.#see(line, type as string);
  }

  /** Notes a stream that its sender publishes straight to this subscription's queue, where no binding can be in the way. */
  direct(stream: string, type: string | undefined): void {
    const line = lineOf(stream, isTyped(stream) ? type : '');
    if (isTyped(stream) ? !this.#authority && this.#stateOf(line) !== 'unbound' : this.#routed)
      this.#see(line, isTyped(stream) ? (type ?? '') : '');
  }

  /** From when a stream's messages are owed to the subscription. Nothing if they are not, or that is not known. */
  since(stream: string, type: string | undefined): number | undefined {
    if (!isTyped(stream)) return 0;
    const line = this.#known[lineOf(stream, type)];
    if (line?.state !== 'seen' || !this.#matters(type)) return undefined;
    // After the clock is set back, new streams would look older than the line, and their losses like history.
    return line.since > this.#context.runtime.now() + SKEW_MS ? 0 : line.since;
  }

  isNew(stream: string, type: string | undefined): boolean {
    return this.#fresh.has(lineOf(stream, type));
  }

  hasSeen(stream: string, type: string | undefined): boolean {
    return this.#stateOf(lineOf(stream, isTyped(stream) ? type : '')) === 'seen';
  }

  /** Whether a predecessor with a type, of which the store knows nothing, may still come and must be waited for. */
  awaits(predecessor: Predecessor): boolean {
    const { stream = '', type, kind } = predecessor;
    // It is from before the destination had a route by type.
    if (!isTyped(stream)) return true;
    if (this.#namedSince(type) !== undefined) this.#see(lineOf(stream, type), type as string);
    const state = this.#stateOf(lineOf(stream, type));
    if (kind === 'line' ? !this.#authority || state === 'seen' || state === 'unbound' : !this.#matters(type))
      return false;
    if (state === undefined || kind === 'line') this.#doubt(predecessor);
    return state === undefined || state === 'seen' || kind === 'line';
  }

  /** Whether a message is only here because a path that has no bindings brought it. */
  ignores({ commitRecord: { stream }, notes }: Transaction, type: string | undefined): boolean {
    if (!this.#context.typeRecord.anyUnbound || !stream || notes.path === this.#authority) return false;
    return this.#stateOf(lineOf(stream, type)) === 'unbound';
  }

  /** Whether nothing is repaired on a stream, so that a transaction of it which has come in part may stay so. */
  isUnwanted(stream: string | null | undefined, type: string | undefined): boolean {
    if (!stream || type === undefined || !isTyped(stream)) return false;
    return this.#stateOf(lineOf(stream, type)) === 'unbound' || !this.#matters(type);
  }

  async stop(): Promise<void> {
    this.#off();
    await this.#job.stop();
  }

  get #known(): KnownTypes['lines'] {
    return this.#context.typeRecord.value.lines;
  }

  #stateOf(line: string): Line['state'] | undefined {
    if (this.#fresh.has(line)) return 'seen';
    const known = this.#known[line];
    return known && known.state !== 'seen' && this.#namedSince(known.type) !== undefined ? undefined : known?.state;
  }

  /** Since when a declaration has named the type in full, if one does. */
  #namedSince(type: string | undefined): number | undefined {
    const naming = this.#context.typeRecord.value.declarations.filter(({ types }) => type && types.includes(type));
    return naming.length > 0 ? Math.min(...naming.map(({ declaredAt }) => declaredAt)) : undefined;
  }

  /** A type that would only be ignored is in no key's order. */
  #matters(type: string | undefined): boolean {
    return isWanted(this.#context.typeRecord.value.declarations, type);
  }

  #see(line: string, type: string): void {
    if (this.#known[line]?.state === 'seen' || this.#fresh.has(line)) return;
    this.#fresh.set(line, type);
    this.#job.wake();
  }

  #doubt({ stream = '', number = 0, type = '', kind }: Predecessor): void {
    if (this.#doubts.size >= MOST_LINES) return;
    const first = (): Doubt => ({ stream, number, type, since: this.#context.runtime.elapsed() });
    const doubt = ensure(this.#doubts, lineOf(stream, type), first);
    if (kind === 'line') doubt.copied = true;
  }

  /** The streams whose senders should be asked how far they have come. */
  doubted(): string[] {
    return [...this.#doubts.values()].flatMap(({ stream, confirmed }) => (confirmed ? [] : stream));
  }

  async #run(): Promise<void> {
    const { runtime, timing, typeRecord } = this.#context;
    const missing = new Map<string, Line>();
    for (const [line, doubt] of this.#doubts) {
      const state = this.#stateOf(line);
      const verdict = state === 'seen' || state === 'unbound' ? state : await this.#judge(doubt);
      if (verdict === 'seen') this.#see(line, doubt.type);
      else if (verdict) missing.set(line, { state: verdict, type: doubt.type });
      if (verdict) this.#doubts.delete(line);
    }
    const fresh = [...this.#fresh];
    if (fresh.length + missing.size === 0) return;
    await typeRecord.change(({ lines }) => {
      const now = runtime.now();
      // A line that is new beside others may just have been bound, or its first messages may just have been lost.
      const newSince = Object.keys(lines).length === 0 ? 0 : now - PATIENCE * timing.settleMs;
      for (const [line, type] of fresh) {
        const since = this.#namedSince(type) ?? (lines[line] ? now : newSince);
        if (lines[line]?.state !== 'seen') lines[line] = { state: 'seen', type, since };
      }
      for (const [line, verdict] of missing) if (lines[line]?.state !== 'seen') lines[line] = verdict;
      for (const line of Object.keys(lines).slice(0, -MOST_LINES)) delete lines[line];
    });
    for (const [line] of fresh) this.#fresh.delete(line);
  }

  /** Nothing while it is too early to say. */
  async #judge(doubt: Doubt): Promise<Line['state'] | undefined> {
    const { runtime, timing } = this.#context;
    const waitedMs = runtime.elapsed() - doubt.since;
    // With no word from its sender, it is taken to have been published with what named it. That is too weak to ignore a copy by.
    const presumed = doubt.confirmed === undefined && !doubt.copied && waitedMs >= timing.settleMs;
    if (doubt.confirmed || presumed) doubt.inquiry ??= this.#feeds.inquire(this.#authority);
    if (doubt.copied && !doubt.confirmed) doubt.inquiry = undefined;
    if (await doubt.inquiry?.isOver())
      return this.#authority && (doubt.confirmed || this.#feeds.paths === 1) ? 'unbound' : 'absent';
    // The authority will not tell, so what the other paths bring is taken.
    const silent = doubt.inquiry?.stalled ?? true;
    return silent && doubt.copied && waitedMs >= PATIENCE * timing.settleMs ? 'seen' : undefined;
  }
}

export const withType = (predecessor: Predecessor, type: string | undefined = ''): Predecessor =>
  predecessor.stream && isTyped(predecessor.stream) ? { type, ...predecessor } : predecessor;
