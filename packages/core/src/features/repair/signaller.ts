import type { Context } from '../../environment/context.ts';
import type { Path } from '../../environment/destinations.ts';
import { readSignal, type Signal, topics } from '../../model/wire/signals.ts';
import { isExclusive } from '../../model/wire/stream.ts';
import type { RecordWrite } from '../../ports/store-writes.ts';
import type { StreamEnd } from '../../send/hooks.ts';
import { resendingMs, resendWrites, select } from '../../send/resend.ts';
import {
  dispatchesOf,
  firstNumberSince,
  oldestDispatchAt,
  readSegmentKey,
  segmentsFrom,
  segmentsOf,
  withDispatches,
} from '../../send/sent.ts';
import { type Entry, type Records, won } from '../../storage/records.ts';
import { ensure, groupBy, paged } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { Progress } from './progress.ts';
import { announcedOf, signalledOf } from './records.ts';

type Needs = Pick<
  Context,
  'destinations' | 'name' | 'poller' | 'report' | 'retention' | 'runtime' | 'store' | 'timing'
>;

interface Request {
  readonly path: Path;
  readonly signal: Signal;
  readonly text: string;
}

/** As many streams as fit in one signal. */
const PAGE = 100;
/** Until its first poll, a process may be one of many short runs. Each prunes a few streams, which is more than it adds. */
const FIRST_PAGE = 8;
/** The most segments that one request has sent again. The receiver asks for the rest once those have come. */
const MAX_RESENT_SEGMENTS = 5000;
/** Requests past these wait for the receiver to ask again. */
const MAX_WAITING = 1000;
/** A quiet stream's next announcement comes after this many times as long as it has been quiet. */
export const BACKING_OFF = 12;

/**
 * Repair on ordinary destinations, where nothing but the user's messages may enter the queue. It tells receivers by signal how
 * far each stream is confirmed, ever more rarely once it is quiet, and resends what one lacks to that one's own inbox.
 * It signals exclusive streams too, so that a receiver which has lost what it once confirmed can ask for an announcement.
 */
export class Signaller {
  readonly #context: Needs;
  readonly #onResend: (destination: string) => void;
  readonly #onAsk: (stream: Entry<StreamEnd>) => Promise<void>;
  readonly #records: Records<StreamEnd>;
  readonly #progress = new Progress();
  readonly #announcer: Job;
  readonly #answerer: Job;
  /** By path and topic, the functions that stop listening. */
  readonly #listening = new Map<string, () => void>();
  /** The first is being answered. */
  readonly #requests: Request[] = [];
  /** Every stream is to be announced, whether or not it is due. */
  #everything = false;
  #polled = false;

  /** `onAsk` is given an exclusive stream that a receiver wants announced. */
  constructor(
    context: Needs,
    onResend: (destination: string) => void,
    onAsk: (stream: Entry<StreamEnd>) => Promise<void>,
  ) {
    this.#context = context;
    this.#onAsk = onAsk;
    this.#onResend = onResend;
    this.#records = signalledOf(context);
    this.#announcer = new Job(context, () => (this.#polled ? this.#review() : this.#prune()));
    this.#answerer = new Job(context, () => this.#answerAll());
  }

  start(): void {
    const { poller } = this.#context;
    const wasSetBack = poller.clock.watchSteps();
    const tick = (): void => {
      this.#everything ||= !this.#polled || wasSetBack();
      this.#polled = true;
      if (this.#everything) this.#announcer.wake();
    };
    poller.on({ when: 'tick', call: tick }, { when: 'due', rows: this.#records, call: this.#announcer.wake });
    this.#announcer.wake();
  }

  /** Those whose destination is no longer exclusive are left out, since they cannot be announced. */
  async signalExclusive(streams: readonly Entry<StreamEnd>[]): Promise<void> {
    await this.#announce(streams.filter(({ value }) => this.#context.destinations.get(value.destination).exclusive));
  }

  async stop(): Promise<void> {
    await Promise.all([this.#announcer.stop(), this.#answerer.stop()]);
    for (const stop of this.#listening.values()) stop();
  }

  async #review(): Promise<void> {
    const { store, runtime, timing } = this.#context;
    const due = await this.#records.due(store, runtime.now(), PAGE);
    const unconfirmed = await this.#announce(due);
    // A receiver that starts or reconnects asks, so these only make up for a lost signal, once all is confirmed.
    const putOff = await this.#putOff(due, (quietMs, stream) =>
      unconfirmed.has(stream) ? Math.min(quietMs, 5 * timing.pollMs) : BACKING_OFF * quietMs,
    );
    if (due.length === PAGE && putOff) this.#announcer.wakeIn(10);
    if (!this.#everything) return;
    this.#everything = false;
    try {
      const pagesOf = (records: Records<StreamEnd>): AsyncIterable<Entry<StreamEnd>[]> =>
        paged<Entry<StreamEnd>>(PAGE, (last, limit) => records.page(store, last?.key, limit));
      for await (const page of pagesOf(this.#records)) {
        const behind = await this.#announce(page);
        // Once the clock has been set back, these would not fall due again for as long.
        const farOff = page.filter(
          ({ key, dueAt }) => behind.has(key) && (dueAt ?? 0) > runtime.now() + 5 * timing.pollMs,
        );
        await this.#putOff(farOff, () => timing.pollMs);
      }
      for await (const page of pagesOf(announcedOf(this.#context))) await this.signalExclusive(page);
    } catch (error) {
      this.#everything = true;
      throw error;
    }
  }

  /** A process that stays long enough to poll announces every stream, so this puts the old ones off until they expire. */
  async #prune(): Promise<void> {
    const { store, runtime, timing } = this.#context;
    const old = await this.#records.due(store, runtime.now() - 60 * timing.pollMs, FIRST_PAGE);
    await this.#putOff(old, () => Number.POSITIVE_INFINITY);
  }

  /** Sets when each quiet stream is next announced, or deletes it with its segments' time. Says whether there was any. */
  async #putOff(
    streams: readonly Entry<StreamEnd>[],
    pauseMs: (quietMs: number, stream: string) => number,
  ): Promise<boolean> {
    const { store, runtime, timing, retention, poller } = this.#context;
    const now = runtime.now();
    // A busy stream stays due. Writing to it would only collide with the next round of numbering.
    const quiet = streams.filter(({ value }) => Math.abs(now - value.at) >= timing.pollMs);
    const records = quiet.map(({ key, version, value }) => {
      const leftMs = value.at + retention.sentMs - poller.clock.unhurried(retention.sentMs);
      if (leftMs <= 0) return this.#records.delete(key, version);
      return this.#records.touch(
        key,
        now + Math.min(leftMs, pauseMs(Math.max(timing.pollMs, now - value.at), key)),
        version,
      );
    });
    return records.length > 0 && won(store.write({ records }));
  }

  /** Resolves to those that some path has yet to confirm in full. */
  async #announce(streams: readonly Entry<StreamEnd>[]): Promise<Set<string>> {
    const unconfirmed = new Set<string>();
    const { store, destinations, runtime, name } = this.#context;
    const routes = [...groupBy(streams, ({ value }) => value.destination)].flatMap(([destination, ends]) =>
      destinations.get(destination).sendVia.flatMap((path) => {
        return path.link.signals ? { destination, path, signals: path.link.signals, ends } : [];
      }),
    );
    const behind = await withDispatches(store, routes, ({ destination, path }) =>
      dispatchesOf(this.#context, destination, path.name),
    );
    for (const route of routes) {
      const { destination, path, signals, ends } = route;
      const unsentSince = behind.includes(route)
        ? await oldestDispatchAt(this.#context, destination, path.name)
        : Number.POSITIVE_INFINITY;
      const streams = ends.map(({ key: stream, value }) => {
        const { high = 0, at = 0 } = this.#progress.published(stream, value, path.name, unsentSince) ?? {};
        if (high < value.high) unconfirmed.add(stream);
        return { stream, type: value.lane, high, at, elsewhere: !value.paths?.includes(path.name) || undefined };
      });
      const text = JSON.stringify({ kind: 'sent', now: runtime.now(), streams } satisfies Signal);
      this.#listen(path, topics.toSender(name));
      signals.send(topics.fromSender(name), text);
      // Behind a route, the same name may mean another place to a receiver.
      if (path.link.isRouted(destination)) continue;
      this.#listen(path, topics.toSendersTo(destination));
      signals.send(topics.fromSendersTo(destination), text);
    }
    return unconfirmed;
  }

  #listen(path: Path, topic: string): void {
    const onSignal = (text: string): void => {
      const signal = readSignal(text);
      const isSame = (other: Request, index: number): boolean =>
        index > 0 && other.path === path && other.text === text;
      if (signal?.kind === 'ask' && !signal.stream) this.#everything = true;
      // Replicas ask at every look, and the repeats would crowd out the requests for a resend.
      else if (signal && this.#requests.length < MAX_WAITING && !this.#requests.some(isSame))
        this.#requests.push({ path, signal, text });
      this.#answerer.wake();
    };
    const onListening = (): void => {
      this.#everything = true;
    };
    ensure(
      this.#listening,
      `${path.name} ${topic}`,
      () => path.link.signals?.listen(topic, { onSignal, onListening }) as () => void,
    );
  }

  async #answerAll(): Promise<void> {
    const { store, name } = this.#context;
    for (let request = this.#requests[0]; request; request = this.#requests[0]) {
      const { path, signal } = request;
      // The destination comes from this sender's own record, never from the signal.
      const stream = signal.kind === 'sent' ? undefined : signal.stream;
      const exclusive = stream && isExclusive(stream) && (await announcedOf(this.#context).get(store, stream));
      if (exclusive && signal.kind === 'ask') await this.#onAsk(exclusive);
      const end = stream && !exclusive ? await this.#records.get(store, stream) : undefined;
      if (end && signal.kind === 'ask') await this.#announce([end]);
      if (end && signal.kind === 'lack') await this.#resend(path, end.value.destination, signal);
      if (end && signal.kind === 'joined') {
        const answer: Signal = { ...signal, kind: 'floor', floor: await this.#lastBefore(end, signal.since) };
        path.link.signals?.send(topics.fromSender(name), JSON.stringify(answer));
      }
      this.#requests.shift();
    }
  }

  /** Every replica hears the request. The dispatches have its id, so only the first to write them does. */
  async #resend(
    path: Path,
    destination: string,
    { id, stream, missing, inbox }: Extract<Signal, { kind: 'lack' }>,
  ): Promise<void> {
    const { store, runtime, destinations } = this.#context;
    if (!destinations.get(destination).sendVia.includes(path)) return;
    const records: RecordWrite[] = [];
    let dueAt = runtime.now();
    for await (const segments of select(this.#context, destination, { stream, missing })) {
      const writes = resendWrites(this.#context, destination, [path], segments, { id, only: missing, inbox, dueAt });
      records.push(...writes.map((write) => ({ ...write, expect: null })));
      dueAt += resendingMs(segments);
      if (records.length >= MAX_RESENT_SEGMENTS) break;
    }
    if (records.length > 0 && (await won(store.write({ records })))) this.#onResend(destination);
  }

  /** The stream's last number that was given before that time, or is no longer kept. */
  async #lastBefore({ key: stream, value: { destination, high } }: Entry<StreamEnd>, time: number): Promise<number> {
    const [oldest] = await segmentsFrom(this.#context, destination, stream, 0, 1);
    if (!oldest) return high;
    const first = readSegmentKey(oldest.key);
    if (first.numberedAt < time) return (await firstNumberSince(this.#context, destination, first, time)) - 1;
    const segment = await segmentsOf(this.#context, destination).get(this.#context.store, oldest.key);
    return (segment?.value.slices[0]?.number ?? first.last + 1) - 1;
  }
}
