import type { Link } from '../ports/broker.ts';
import type { SubscriptionBasics } from './context.ts';
import type { Feed } from './feed.ts';
import type { Heartbeat, Presence } from './replicas.ts';

type Needs = Pick<SubscriptionBasics, 'replicas' | 'runtime' | 'subscription' | 'timing'>;

/** Polls that a replica needs to tell the others what it has in hand. */
const REPORTING_POLLS = 2;

/** How many consumers a queue surely has. */
export async function fewestConsumers(link: Link, destination: string, group: string | undefined): Promise<number> {
  return link.consumers?.(destination, group) ?? ((await link.isShared?.(destination, group)) ? 2 : 0);
}

/**
 * Finds out when a message that was on its way at the start must have come, so that one which has not is lost and not slow.
 * That is so once the queues have given out all that they had, and each other replica has then checked in, or has been silent
 * for so long that the broker has taken its deliveries back.
 */
export class Inquiry {
  readonly #context: Needs;
  readonly #feeds: readonly Feed[];
  readonly #endOf: (feed: Feed) => Promise<number | undefined>;
  /** For each feed, how many deliveries it must have read. */
  readonly #marks = new Map<Feed, number>();
  #startedAt: number;
  /** When the queues were found to have given it all out. */
  #passedAt: number | undefined;
  #repeated = false;
  #over = false;
  /** How many replicas have not checked in since. */
  #silent = 0;
  /** None of its paths answered when they were last asked. */
  stalled = false;

  /** `endOf` resolves to nothing if the feed's broker is out of reach. */
  constructor(context: Needs, feeds: readonly Feed[], endOf: (feed: Feed) => Promise<number | undefined>) {
    this.#context = context;
    this.#feeds = feeds;
    this.#endOf = endOf;
    this.#startedAt = context.runtime.now();
  }

  /** Call this at each poll. Whatever was read from the store after the previous call is recent enough to judge by. */
  async isOver(): Promise<boolean> {
    const { runtime } = this.#context;
    if (this.#over) return true;
    if (this.#passedAt === undefined) {
      if (await this.#queuesHavePassed()) this.#passedAt = runtime.now();
      return false;
    }
    const peers = await this.#peers(this.#passedAt);
    if (peers === 'died' && !this.#repeated) {
      // What the dead one had is back in the queue.
      [this.#repeated, this.#passedAt, this.#startedAt] = [true, undefined, runtime.now()];
      this.#marks.clear();
      return this.isOver();
    }
    this.#over = peers !== 'awaited';
    return this.#over;
  }

  /**
   * Whether consumers that are not replicas may have read a queue since that time, as far as its broker says. Nothing while
   * there is a consumer that may be either a stranger or a replica that has gone silent.
   */
  async hasStrangers(since: number): Promise<boolean | undefined> {
    const { destination, group, source } = this.#context.subscription;
    const withinMs = this.#context.runtime.now() - since;
    // To a link, the app's own loop is a stranger too, so then only a count of consumers tells.
    const links = destination.receiveVia
      .map(({ link }) => link)
      .filter((link) => source === 'broker' || link.consumers);
    const hasSeen = (link: Link) => link.hasStrangers?.(destination.name, group, withinMs).catch(() => false);
    if (source === 'broker' && (await Promise.all(links.map(hasSeen))).includes(true)) return true;
    const before = await this.#receivers();
    const counts = links.map((link) => fewestConsumers(link, destination.name, group).catch(() => 0));
    const most = Math.max(0, ...(await Promise.all(counts)));
    if (most <= 1) return false;
    // A replica may have started or stopped meanwhile.
    const length = Math.max(before.length, (await this.#receivers()).length);
    if (most > length) return true;
    return most > length - this.#silent ? undefined : false;
  }

  async #receivers(): Promise<(Heartbeat & Pick<Presence, 'behind'>)[]> {
    const { replicas, subscription } = this.#context;
    return (await replicas.all()).flatMap((heartbeat) =>
      heartbeat.subscriptions
        .filter(({ namespace, consuming }) => namespace === subscription.namespace && consuming)
        .map(({ behind }) => ({ ...heartbeat, behind })),
    );
  }

  /** A path that is out of reach is left out, so long as another answers. */
  async #queuesHavePassed(): Promise<boolean> {
    const ends = await Promise.all(this.#feeds.map(this.#endOf));
    const passed = this.#feeds.flatMap((feed, index) => {
      const end = ends[index];
      if (end === undefined) return [];
      // Other replicas take their share, so the end may also come nearer.
      const mark = Math.min(end, this.#marks.get(feed) ?? end);
      this.#marks.set(feed, mark);
      return feed.read >= mark;
    });
    this.stalled = this.#feeds.length > 0 && passed.length === 0;
    return this.#feeds.length === 0 || (passed.length > 0 && passed.every(Boolean));
  }

  async #peers(passedAt: number): Promise<'heard' | 'awaited' | 'died'> {
    const { runtime, timing, subscription } = this.#context;
    const { destination, group, source } = subscription;
    const receivers = await this.#receivers();
    if (receivers.length <= 1) return 'heard';
    const reportedBy = passedAt + REPORTING_POLLS * timing.pollMs;
    // After a clock is set back, heartbeats would take long to get there.
    if (runtime.now() < passedAt) return 'died';
    const unheard = receivers.filter(({ at, behind }) => at < reportedBy || behind);
    this.#silent = unheard.filter(({ at }) => at < reportedBy).length;
    let verdict: 'heard' | 'died' = 'heard';
    const links = source === 'broker' ? destination.receiveVia.map(({ link }) => link) : [];
    for (const link of links.length > 0 ? links : [undefined]) {
      const returnedBy = ({ at, everyMs }: Heartbeat): number =>
        at + everyMs + (link?.redeliveryMs ?? 0) + REPORTING_POLLS * timing.pollMs;
      const suspects = unheard.filter((receiver) => returnedBy(receiver) > this.#startedAt);
      if (suspects.length === 0) continue;
      verdict = 'died';
      if (suspects.every((receiver) => returnedBy(receiver) <= runtime.now())) continue;
      const consumers = await link?.consumers?.(destination.name, group).catch(() => undefined);
      if (consumers === undefined || consumers > receivers.length - unheard.length) return 'awaited';
    }
    return verdict;
  }
}
