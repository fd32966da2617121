import type { Path } from '../../environment/destinations.ts';
import type { Fragment, Predecessor } from '../../model/wire/fragment.ts';
import { isExclusive, isTagged, isTyped, lineOf, senderOf } from '../../model/wire/stream.ts';
import { Job } from '../../support/job.ts';
import { SKEW_MS } from '../../support/wall-clock.ts';
import type { SubscriptionBasics } from '../context.ts';
import type { Feeds } from '../feeds.ts';
import type { Receipt } from '../receipt.ts';
import type { Transaction } from '../transaction.ts';
import { Bindings } from './bindings.ts';
import { Doubts, type Standing } from './doubts.ts';
import { isWanted } from './takers.ts';
import type { KnownTypes, Line } from './type-record.ts';
import {
  forgetOldest,
  GROUNDS,
  groundsOf,
  namedSince,
  recordHeard,
  recordMissed,
  recordSeen,
  type Sighting,
  sourceOf,
} from './verdicts.ts';

type Needs = Pick<
  SubscriptionBasics,
  'events' | 'poller' | 'report' | 'runtime' | 'subscription' | 'timing' | 'typeRecord'
>;

/** What a sender has signalled of one stream. */
export interface Sent {
  readonly stream: string;
  readonly type: string | undefined;
  readonly high: number;
  readonly sentAt: number;
  /** It was sent on other paths than the one that says so. */
  readonly elsewhere?: boolean | undefined;
}

/**
 * Learns which types a subscription gets from each sender. Where the link states the bindings, they decide. Elsewhere a line counts
 * as bound once a message of it has come, or if a declaration names its type in full. It is absent once a message of it was
 * sent, and has not come by the end of an inquiry; or, if it counted as bound, once its messages keep missing an attended queue.
 *
 * Where one of several paths routes by type, that path is the authority: the others' copies count only if it delivers their line.
 */
export class Lines {
  readonly #context: Needs;
  readonly #feeds: Feeds;
  readonly #authority: string | undefined;
  readonly #bindings: Bindings;
  /** Whether a route or the app's own loop is in the way, so that only senders which have been seen can be taken to send here. */
  readonly #routed: boolean;
  readonly #job: Job;
  readonly #off: () => void;
  /** Seen, and not yet in the record. */
  readonly #fresh = new Map<string, Sighting>();
  /** The same for lines that senders have signalled: whether each is passing an attended queue. */
  readonly #heard = new Map<string, boolean>();
  readonly #doubts: Doubts;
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
    this.#doubts = new Doubts(context, feeds, this.#authority);
    this.#bindings = new Bindings(context, byType?.link);
    this.#routed = routed.length > 0 || source === 'app';
    this.#job = new Job(context, () => this.#run());
    const tick = (): void => {
      this.#ordinary = undefined;
      void this.#bindings.refresh().then(() => this.#seeNewlyBound());
      if (this.#doubts.any) this.#job.wake();
    };
    this.#off = context.poller.on({ when: 'tick', call: tick });
  }

  /** Call this before passing over a predecessor: its type may just have been bound, and another replica may have it. */
  async refresh(): Promise<void> {
    const mayTell = this.#bindings.known || this.#bindings.pending;
    await Promise.all([this.#context.typeRecord.refresh(), mayTell && this.#bindings.refresh()]);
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
  admit(fragment: Fragment, { path, repaired }: Receipt): boolean {
    const { stream, number, count, letters } = fragment;
    if (!stream || number === undefined || stream === this.#ordinary) return true;
    const typed = isTyped(stream);
    if (!typed) this.#ordinary = stream;
    if (!typed && this.#routed && isTagged(stream)) this.#see(lineOf(stream), '');
    if (!typed || !letters[0]) return true;
    const type = letters[0].type ?? '';
    const line = lineOf(stream, type);
    // The earlier messages of its own type may be from before this subscription got that type.
    fragment.after &&= fragment.after.map((predecessor) => withType(predecessor, type));
    if (repaired) return true;
    const guessed = path !== this.#authority && !this.#applyBindings(stream, type) && !this.#bindings.pending;
    const state = this.#stateOf(line);
    if (path === this.#authority) this.#see(line, type);
    else if (state === 'unbound' || this.#isRuledOut(line, type)) return false;
    else if (!this.#authority || (guessed && this.#isNamed(stream, type))) this.#see(line, type);
    else if (state !== 'seen') {
      this.#doubts.raise({ stream, number, type, kind: 'line' });
      if (count !== undefined) fragment.after = [...(fragment.after ?? []), { kind: 'line', stream, number, type }];
    }
    return true;
  }

  /** Learns from a sender's word that a path has confirmed a stream up to `high`, which was sent at `sentAt` on the monotonic clock. */
  announced({ stream, type, high, sentAt }: Sent, path: Path): void {
    if (!isTyped(stream)) return;
    const line = lineOf(stream, type);
    const counts = this.#hasBindings(path.name);
    if (counts) this.#doubts.confirm(line, stream, high);
    // The sender's other lines to the same destination show that this one is meant for here too.
    const source = sourceOf(line);
    const { lines, heardSince, passedBy } = this.#context.typeRecord.value;
    if (!(source in heardSince || Object.keys(lines).some((other) => other.startsWith(source)))) return;
    this.#expect(stream, type);
    const passing = counts && high > 0 && this.#stateOf(line) !== 'seen' && this.#feeds.attended(sentAt);
    if (source in heardSince && (!passing || passedBy.includes(line))) return;
    this.#heard.set(line, passing || this.#heard.get(line) === true);
    this.#job.wake();
  }

  /** Call this for whatever a sender signals. */
  answered(stream: string, type: string | undefined, path: Path): void {
    if (this.#doubts.any) this.#doubts.answered(lineOf(stream, type), this.#hasBindings(path.name));
  }

  /** An exclusive stream's announcement has come through the queue, as its messages would. */
  reached(stream: string, type: string | undefined, path: string): void {
    if (isTyped(stream) && this.#hasBindings(path)) this.#see(lineOf(stream, type), type ?? '');
  }

  /** Learns that a stream's latest message has not come, though the path confirmed it. Says whether it is still owed. */
  async missed({ stream, type, sentAt }: Sent, path: Path): Promise<boolean> {
    const { events, runtime, subscription, typeRecord } = this.#context;
    const line = lineOf(stream, type);
    if (!isTyped(stream) || !this.#hasBindings(path.name)) return true;
    if (this.#fresh.has(line) || this.#bindings.has(type) || !this.#feeds.hadRoom(sentAt)) return true;
    const [now, state] = [runtime.now(), this.#authority ? ('unbound' as const) : ('absent' as const)];
    await typeRecord.change((known) => recordMissed(known, line, state, now - (runtime.elapsed() - sentAt), now));
    if (this.#stateOf(line) === 'seen') return true;
    const [destination, sender] = [subscription.destination.name, senderOf(stream)];
    events.warn(
      { destination, group: subscription.group, sender, type },
      `The queue of "${destination}" does not get the type "${type}" that ${sender} sends, so it is taken not to be bound to it.`,
    );
    return false;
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
    if (line?.state !== 'seen' || !this.#matters(type) || this.#isRuledOut(lineOf(stream, type), type))
      return undefined;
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
    this.#expect(stream, type);
    const state = this.#stateOf(lineOf(stream, type));
    if (kind === 'line' ? !this.#authority || state === 'seen' || state === 'unbound' : !this.#matters(type))
      return false;
    if (kind !== 'line' && state !== 'seen' && this.#bindings.has(type) === false) return false;
    if (state === undefined || kind === 'line') this.#doubts.raise(predecessor);
    return state === undefined || state === 'seen' || kind === 'line';
  }

  /** Whether a message is only here because a path that has no bindings brought it. */
  ignores({ commitRecord: { stream }, notes }: Transaction, type: string | undefined): boolean {
    if (!this.#context.typeRecord.anyUnbound || !stream) return false;
    // A stream with all types passes no binding: it comes by the authority only as a repair.
    if (this.#authority && notes.path === this.#authority && isTyped(stream)) return false;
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
    if (!known || known.state === 'seen') return known?.state;
    // A deploy that names a type is likely to bind it too.
    return (namedSince(this.#context.typeRecord.value, known.type) ?? 0) > known.at ? undefined : known.state;
  }

  /** Whether what comes by this path, and what does not, tells of the queue's bindings. */
  #hasBindings(path: string): boolean {
    return path === (this.#authority ?? path);
  }

  /** Only signals can correct this guess. An exclusive stream needs none, since its announcements come wherever its messages do. */
  #isNamed(stream: string, type: string | undefined): boolean {
    const { subscription, typeRecord } = this.#context;
    return subscription.repairs && !isExclusive(stream) && namedSince(typeRecord.value, type) !== undefined;
  }

  /** Unless the link says, a type that is named in full counts as bound until it shows otherwise. */
  #expect(stream: string, type: string | undefined): void {
    if (this.#applyBindings(stream, type)) return;
    const line = lineOf(stream, type);
    if (this.#stateOf(line) === undefined && this.#isNamed(stream, type))
      this.#see(line, type as string, GROUNDS.named);
  }

  /** Brings a line into step with what the link states, and says whether it states anything. */
  #applyBindings(stream: string, type = ''): boolean {
    const line = lineOf(stream, type);
    if (this.#bindings.has(type)) this.#see(line, type);
    else if (this.#stateOf(line) !== 'unbound' && this.#isRuledOut(line, type)) this.#doubts.raise({ stream, type });
    return this.#bindings.known;
  }

  /** Without waiting for traffic, since the link may be out of reach when that comes by another path. */
  #seeNewlyBound(): void {
    if (!this.#bindings.known) return;
    for (const [line, { state, type }] of Object.entries(this.#known))
      if (state !== 'seen' && this.#bindings.has(type)) this.#see(line, type);
  }

  /** A line that has come, though the link has never stated its type, has a way here that the link does not know. */
  #isRuledOut(line: string, type: string | undefined): boolean {
    if (this.#bindings.has(type) !== false) return false;
    return Math.max(groundsOf(this.#known[line]), this.#fresh.get(line)?.grounds ?? 0) !== GROUNDS.came;
  }

  /** A type that would only be ignored is in no key's order. */
  #matters(type: string | undefined): boolean {
    return isWanted(this.#context.typeRecord.value.declarations, type);
  }

  #see(line: string, type: string, grounds: number = this.#bindings.has(type) ? GROUNDS.stated : GROUNDS.came): void {
    const known = this.#known[line];
    const recorded = known?.state === 'seen' && !known.missed ? groundsOf(known) : 0;
    if (grounds <= Math.max(recorded, this.#fresh.get(line)?.grounds ?? 0)) return;
    this.#fresh.set(line, { type, grounds });
    this.#job.wake();
  }

  /** The streams whose senders should be asked how far they have come. */
  doubted(): string[] {
    return this.#doubts.unconfirmed();
  }

  async #run(): Promise<void> {
    const { runtime, timing, typeRecord } = this.#context;
    const missing = new Map<string, Line>();
    const standingOf = (line: string, type: string): Standing => ({
      state: this.#stateOf(line),
      stated: this.#bindings.has(type) === true,
      ruledOut: this.#isRuledOut(line, type),
    });
    for await (const { line, type, verdict } of this.#doubts.decide(standingOf)) {
      if (verdict !== 'seen') missing.set(line, { state: verdict, type, at: runtime.now() });
      else if (this.#stateOf(line) !== 'seen') this.#see(line, type);
    }
    const [fresh, heard] = [[...this.#fresh], [...this.#heard]];
    if (fresh.length + heard.length + missing.size === 0) return;
    await typeRecord.change((known) => {
      const now = runtime.now();
      for (const [line, sighting] of fresh) recordSeen(known, line, sighting, now, timing);
      for (const [line, passing] of heard) recordHeard(known, line, passing, now);
      for (const [line, verdict] of missing) {
        const ruledOut = this.#isRuledOut(line, verdict.type);
        if (ruledOut) recordHeard(known, line, true, now);
        if (ruledOut || known.lines[line]?.state !== 'seen') known.lines[line] = verdict;
      }
      forgetOldest(known);
    });
    for (const [line, sighting] of fresh) if (this.#fresh.get(line) === sighting) this.#fresh.delete(line);
    for (const [line, passing] of heard) if (this.#heard.get(line) === passing) this.#heard.delete(line);
  }
}

export const withType = (predecessor: Predecessor, type: string | undefined = ''): Predecessor =>
  predecessor.stream && isTyped(predecessor.stream) ? { type, ...predecessor } : predecessor;
