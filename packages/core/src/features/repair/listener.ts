import type { Path } from '../../environment/destinations.ts';
import { controlDestination } from '../../model/names.ts';
import { controlMessage, type Status } from '../../model/wire/control.ts';
import { readSignal, type Signal, topics } from '../../model/wire/signals.ts';
import { isExclusive, isSignalled, senderOf } from '../../model/wire/stream.ts';
import type { Signals } from '../../ports/broker.ts';
import type { SubscriptionContext } from '../../receive/context.ts';
import type { Sent } from '../../receive/types/lines.ts';
import type { KnownTypes } from '../../receive/types/type-record.ts';
import type { Interval } from '../../storage/spans.ts';
import { ensure } from '../../support/collections.ts';
import type { Watch } from './watch.ts';

type Needs = Pick<
  SubscriptionContext,
  'feeds' | 'lines' | 'poller' | 'runtime' | 'subscription' | 'timing' | 'typeRecord'
>;

/** A round of numbering may be dated a little ahead of the clock. */
const AHEAD_MS = 100;

/** What a subscription hears from its senders. */
export interface Hearing {
  sent(sent: Sent, path: Path): void;
  /** The stream's numbers up to `floor` were given before `since`. */
  floor(stream: string, since: number, floor: number): void;
}

/** The receiver's side of repair: what it hears from senders, and says to them. On ordinary destinations that goes by signal. */
export class Listener {
  readonly #context: Needs;
  readonly #hearing: Hearing;
  readonly #paths: readonly Path[];
  /** By path and topic, the functions that stop listening. */
  readonly #listening = new Map<string, () => void>();
  readonly #off: () => void;
  /** The record from which the senders were last taken. */
  #known: KnownTypes | undefined;
  /** Whether any path has let it listen. */
  works = false;

  constructor(context: Needs, hearing: Hearing) {
    const { destination, repairs } = context.subscription;
    this.#context = context;
    this.#hearing = hearing;
    this.#paths = repairs ? destination.receiveVia.filter(({ link }) => link.signals) : [];
    // Not before the first poll, so that a process which is gone by then has set nothing up.
    this.#off = context.poller.on({ when: 'tick', call: () => this.#tick() });
  }

  /** On every path, unless some are given. */
  tell(signal: Signal & { stream: string }, paths: Iterable<Path> = this.#paths): void {
    for (const { link } of paths) link.signals?.send(topics.toSender(senderOf(signal.stream)), JSON.stringify(signal));
  }

  /** Has the sender publish these numbers again, to this subscription alone. Says whether it could ask. */
  async request(stream: string, missing: Interval[], paths: Iterable<Path>): Promise<boolean> {
    const { runtime, feeds } = this.#context;
    const id = runtime.uuid().slice(-12);
    let asked = false;
    for (const path of paths) {
      const inbox = await feeds.openInbox(path);
      if (inbox) this.tell({ kind: 'lack', id, stream, missing, inbox }, [path]);
      asked ||= inbox !== undefined;
    }
    return asked;
  }

  /** Asks a stream's sender which of its numbers are from before this subscription's time. */
  askForFloor(stream: string, watch: Watch, since: number): void {
    const { runtime, timing } = this.#context;
    if (isSignalled(stream)) {
      this.follow(senderOf(stream));
      this.tell({ kind: 'joined', stream, since });
    } else if (
      isExclusive(stream) &&
      runtime.elapsed() >= (watch.askedAt ?? Number.NEGATIVE_INFINITY) + timing.settleMs
    ) {
      watch.askedAt = runtime.elapsed();
      this.report(stream, watch, { upTo: 0, missing: [] });
    }
  }

  /** On an exclusive destination: tells the sender what the subscription has, and what it lacks. */
  report(stream: string, watch: Watch, progress: Pick<Status, 'upTo' | 'missing' | 'answers'>): void {
    const { runtime, subscription } = this.#context;
    const { destination, group } = subscription;
    const status: Status = {
      kind: 'status',
      stream,
      destination: destination.name,
      lane: destination.byType ? watch.type : undefined,
      group,
      ...progress,
    };
    const message = controlMessage(runtime.uuid(), status);
    // It is not awaited: a status that is lost is sent again after the next announcement.
    for (const { link } of destination.receiveVia) link.publish(controlDestination(senderOf(stream)), [message]);
  }

  stop(): void {
    this.#off();
    for (const stop of this.#listening.values()) stop();
  }

  #tick(): void {
    const { lines, typeRecord, subscription } = this.#context;
    const { name } = subscription.destination;
    for (const stream of lines.doubted()) {
      this.follow(senderOf(stream));
      this.tell({ kind: 'ask', stream });
    }
    if (this.#known === typeRecord.value) return;
    this.#known = typeRecord.value;
    for (const path of this.#paths) {
      // Behind a route or the app's own loop, the same name may mean another place to a sender.
      if (subscription.source === 'broker' && !path.link.isRouted(name))
        this.#listen(path, topics.fromSendersTo(name), topics.toSendersTo(name), true);
      for (const sender of lines.senders()) this.follow(sender, path);
    }
  }

  /** Listens to all that a sender says, and takes from it what is about the lines that have been seen. */
  follow(sender: string, only?: Path): void {
    for (const path of only ? [only] : this.#paths)
      this.#listen(path, topics.fromSender(sender), topics.toSender(sender), false);
  }

  #listen(path: Path, topic: string, askOn: string, direct: boolean): void {
    const signals = path.link.signals as Signals;
    const onListening = (): void => {
      this.works = true;
      signals.send(askOn, JSON.stringify({ kind: 'ask' } satisfies Signal));
    };
    const onSignal = (text: string): void => this.#hear(readSignal(text), path, direct);
    ensure(this.#listening, `${path.name} ${topic}`, () => signals.listen(topic, { onSignal, onListening }));
  }

  #hear(signal: Signal | undefined, path: Path, direct: boolean): void {
    const { lines, runtime } = this.#context;
    if (signal?.kind === 'floor') this.#hearing.floor(signal.stream, signal.since, signal.floor);
    if (signal?.kind !== 'sent') return;
    for (const { stream, type, high, at, elsewhere } of signal.streams) {
      lines.answered(stream, type, path);
      // Neither of these says anything of this path's bindings.
      if (elsewhere || isExclusive(stream)) {
        const sent = { stream, type, high, sentAt: Number.NEGATIVE_INFINITY, elsewhere };
        if (direct || lines.hasSeen(stream, type)) this.#hearing.sent(sent, path);
        continue;
      }
      // By its age, since the two clocks differ. That is unknown if the sender's has been set back.
      const sentAt = at <= signal.now + AHEAD_MS ? runtime.elapsed() - (signal.now - at) : Number.NEGATIVE_INFINITY;
      const sent = { stream, type, high, sentAt };
      if (direct) lines.direct(stream, type);
      lines.announced(sent, path);
      if (direct || lines.hasSeen(stream, type)) this.#hearing.sent(sent, path);
    }
  }
}
