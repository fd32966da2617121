import type { Predecessor } from '../../model/wire/fragment.ts';
import { lineOf } from '../../model/wire/stream.ts';
import { ensure } from '../../support/collections.ts';
import type { SubscriptionBasics } from '../context.ts';
import type { Feeds } from '../feeds.ts';
import type { Inquiry } from '../inquiry.ts';
import type { Line } from './type-record.ts';
import { MOST_LINES, PATIENCE } from './verdicts.ts';

type Needs = Pick<SubscriptionBasics, 'runtime' | 'timing'>;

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
  confirmed?: boolean | undefined;
  /** When it last said anything on that path, on the monotonic clock. */
  answeredAt?: number;
  inquiry?: Inquiry;
}

/** What is already known of a line. */
export interface Standing {
  readonly state: Line['state'] | undefined;
  /** Whether the link states that its type is bound. */
  readonly stated: boolean;
  readonly ruledOut: boolean;
}

export interface Decided {
  readonly line: string;
  readonly type: string;
  readonly verdict: Line['state'];
}

/** The lines of which it is not yet known whether they come, and the evidence that will decide each. */
export class Doubts {
  readonly #context: Needs;
  readonly #feeds: Feeds;
  readonly #authority: string | undefined;
  readonly #open = new Map<string, Doubt>();

  constructor(context: Needs, feeds: Feeds, authority: string | undefined) {
    this.#context = context;
    this.#feeds = feeds;
    this.#authority = authority;
  }

  get any(): boolean {
    return this.#open.size > 0;
  }

  raise({ stream = '', number = 0, type = '', kind }: Predecessor): void {
    if (this.#open.size >= MOST_LINES) return;
    const first = (): Doubt => ({ stream, number, type, since: this.#context.runtime.elapsed() });
    const doubt = ensure(this.#open, lineOf(stream, type), first);
    if (kind === 'line') doubt.copied = true;
  }

  /** Its sender says that the path which counts has confirmed the stream up to `high`. */
  confirm(line: string, stream: string, high: number): void {
    const doubt = this.#open.get(line);
    if (doubt?.stream === stream) doubt.confirmed ||= high >= doubt.number;
  }

  /** Its sender has spoken of it. One that now speaks only on other paths will never confirm it on the one that counts. */
  answered(line: string, counts: boolean): void {
    const { runtime, timing } = this.#context;
    const doubt = this.#open.get(line);
    if (!doubt || doubt.confirmed) return;
    if (counts) doubt.answeredAt = runtime.elapsed();
    else if (runtime.elapsed() - (doubt.answeredAt ?? doubt.since) >= PATIENCE * timing.settleMs)
      doubt.confirmed = undefined;
  }

  /** The streams whose senders should be asked how far they have come. */
  unconfirmed(): string[] {
    return [...this.#open.values()].flatMap(({ stream, confirmed }) => (confirmed ? [] : stream));
  }

  /** Gives those that can now be decided, and then forgets them. */
  async *decide(standingOf: (line: string, type: string) => Standing): AsyncGenerator<Decided> {
    for (const [line, doubt] of this.#open) {
      const verdict = await this.#judge(doubt, standingOf(line, doubt.type));
      if (!verdict) continue;
      yield { line, type: doubt.type, verdict };
      this.#open.delete(line);
    }
  }

  /** Nothing while it is too early to say. */
  async #judge(doubt: Doubt, { state, stated, ruledOut }: Standing): Promise<Line['state'] | undefined> {
    const { runtime, timing } = this.#context;
    if (ruledOut) {
      if (state !== 'seen') return 'unbound';
      // Other replicas may still have some from when it was bound.
      doubt.inquiry ??= this.#feeds.inquire(this.#authority);
      return (await doubt.inquiry.isOver()) ? 'unbound' : undefined;
    }
    if (stated) return 'seen';
    if (state === 'seen' || state === 'unbound') return state;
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
