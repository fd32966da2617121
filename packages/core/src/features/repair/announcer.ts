import type { Context } from '../../environment/context.ts';
import { controlMessage } from '../../model/wire/control.ts';
import { isExclusive } from '../../model/wire/stream.ts';
import type { RecordWrite } from '../../ports/store-writes.ts';
import type { Repair, StreamEnd } from '../../send/hooks.ts';
import { oldestDispatchAt } from '../../send/sent.ts';
import { type Entry, won } from '../../storage/records.ts';
import { Job } from '../../support/job.ts';
import { Progress } from './progress.ts';
import { announcedOf, confirmationsOf, confirmedUpTo, signalledOf } from './records.ts';
import { BACKING_OFF, Signaller } from './signaller.ts';
import { StatusReader } from './status-reader.ts';

type Needs = Pick<
  Context,
  'destinations' | 'name' | 'poller' | 'report' | 'retention' | 'runtime' | 'store' | 'timing'
>;

const PAGE = 200;
/** Until its first poll, a process may be one of many short runs. Each does a share that is small, and more than it adds. */
const FIRST_PAGE = 8;

/**
 * Tells receivers how far each exclusive stream goes, until they have all confirmed it. An announcement travels on the
 * destination itself, behind what it counts, so a receiver that is only slow has nothing missing when it gets there. Other
 * streams are the signaller's.
 */
export class Announcer implements Repair {
  readonly #context: Needs;
  readonly #statuses: StatusReader;
  readonly #job: Job;
  readonly #signaller: Signaller;
  readonly #progress = new Progress();
  #everything = false;
  #firstRun: Promise<void> | undefined;
  #polled = false;
  #ticks = 0;
  readonly #wasSetBack: () => boolean;
  /** Whether it has found streams that other processes left. */
  #inherited = false;

  constructor(context: Needs, onResend: (destination: string) => void) {
    this.#context = context;
    this.#wasSetBack = context.poller.clock.watchSteps();
    this.#statuses = new StatusReader(context, onResend);
    this.#signaller = new Signaller(context, onResend, (stream) => this.#announceAgain(stream));
    this.#job = new Job(context, () => this.#run());
  }

  start(): void {
    const { destinations, poller } = this.#context;
    poller.on(
      { when: 'due', rows: announcedOf(this.#context), call: this.#job.wake },
      { when: 'tick', call: () => this.#tick() },
    );
    if (destinations.known.some((name) => destinations.get(name).exclusive)) this.#statuses.start();
    this.#signaller.start();
    this.#everything = true;
    this.#firstRun = this.#job.drain();
  }

  numbered(stream: string, end: StreamEnd): RecordWrite {
    return (isExclusive(stream) ? announcedOf : signalledOf)(this.#context).put(stream, end, {
      dueAt: this.#context.runtime.now(),
    });
  }

  async keepAfter(streams: readonly string[]): Promise<Map<string, number>> {
    const confirmed = await confirmedUpTo(this.#context, streams.filter(isExclusive));
    return new Map([...confirmed].map(([stream, { byAll }]) => [stream, byAll]));
  }

  /** Announces the unconfirmed streams now, however long they have been quiet. Any past a page come in their own time. */
  reconnected(): void {
    this.#everything = true;
    if (this.#polled) this.#job.wake();
  }

  /** Without this, a sender that only ever runs briefly would never learn what is confirmed, and so never prune. */
  async drain(): Promise<void> {
    if (this.#polled) return;
    await this.#firstRun;
    if (this.#inherited) await this.#statuses.drain();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#job.stop(), this.#statuses.stop(), this.#signaller.stop()]);
  }

  #tick(): void {
    // For as long as the clock is behind, what was numbered before its step is not due.
    if (this.#wasSetBack() || (++this.#ticks % 10 === 0 && this.#context.poller.clock.setBackMs() > 0))
      this.#everything = true;
    this.#polled = true;
    if (this.#everything) this.#job.wake();
  }

  async #run(): Promise<void> {
    const everything = this.#everything && this.#polled;
    if (everything) this.#everything = false;
    try {
      await this.#review(everything);
    } catch (error) {
      // What was due before the clock was set back does not fall due again, so the retry too must look at everything.
      this.#everything ||= everything;
      throw error;
    }
  }

  async #review(everything: boolean): Promise<void> {
    const { store, runtime, retention, poller } = this.#context;
    // Confirmed streams fall due far more rarely, so they tend to come last.
    const dueBy = everything ? Number.MAX_SAFE_INTEGER : runtime.now();
    const streams = await announcedOf(this.#context).due(store, dueBy, this.#polled ? PAGE : FIRST_PAGE);
    this.#inherited ||= streams.length > 0;
    if (streams.length > 0) this.#statuses.start();
    const confirmed = await confirmedUpTo(
      this.#context,
      streams.map(({ key }) => key),
    );
    const done = streams.filter(({ key, value }) => (confirmed.get(key)?.byAll ?? 0) >= value.high);
    if (this.#polled && !everything) await this.#signaller.signalExclusive(done);
    for (const stream of streams) {
      const { byAll = 0, byAny = 0 } = confirmed.get(stream.key) ?? {};
      // Plain consumers may be reading a destination that is no longer exclusive.
      const open = byAll < stream.value.high && this.#context.destinations.get(stream.value.destination).exclusive;
      if (open) await this.#announce(stream, byAny);
      const abandoned = !open && poller.clock.unhurried(retention.sentMs) >= stream.value.at + retention.sentMs;
      await this.#schedule(stream, byAll >= stream.value.high || abandoned);
    }
  }

  async #announceAgain(stream: Entry<StreamEnd>): Promise<void> {
    if (!this.#context.destinations.get(stream.value.destination).exclusive) return;
    this.#statuses.start();
    await this.#announce(stream, (await confirmedUpTo(this.#context, [stream.key])).get(stream.key)?.byAny ?? 0);
  }

  async #announce({ key: stream, value: latest }: Entry<StreamEnd>, floor: number): Promise<void> {
    const { destinations, runtime } = this.#context;
    const { destination, lane: type } = latest;
    for (const { name, link } of destinations.get(destination).sendVia) {
      const at = runtime.now();
      const unsentSince = await oldestDispatchAt(this.#context, destination, name);
      const published = this.#progress.published(stream, latest, name, unsentSince);
      // It is not awaited: a dead path must not delay the others, and the next announcement makes up for a lost one.
      if (published)
        link.publish(destination, [
          controlMessage(runtime.uuid(), { kind: 'announce', stream, high: published.high, floor, at }, type),
        ]);
    }
  }

  async #schedule({ key, version, value, dueAt }: Entry<StreamEnd>, confirmed: boolean): Promise<void> {
    const { store, runtime, timing, retention, poller } = this.#context;
    const records = announcedOf(this.#context);
    const now = runtime.now();
    const quietMs = now - value.at;
    // A busy stream stays due. Writing to it would only collide with the next round of numbering.
    if (this.#polled && Math.abs(quietMs) < timing.pollMs) return;
    const skippedMs = poller.clock.skippedMs(retention.sentMs);
    if (confirmed && quietMs - skippedMs >= retention.sentMs) {
      await won(store.write({ records: [records.delete(key, version), confirmationsOf(this.#context).delete(key)] }));
      return;
    }
    // The longer nobody answers, the rarer the announcements that pile up in a stopped receiver's queue. Once the clock
    // has been set back, how long that has been is unknown.
    const pauseMs = quietMs < 0 ? 5 * timing.pollMs : Math.ceil(Math.min(quietMs / 4, 60 * timing.pollMs));
    const endsAt = value.at + retention.sentMs + skippedMs;
    // A confirmed stream is signalled ever more rarely, by a process that stays long enough to poll.
    const signalAt = this.#polled ? now + BACKING_OFF * Math.max(timing.pollMs, quietMs) : endsAt;
    const next = confirmed ? Math.min(endsAt, signalAt) : now + pauseMs;
    if (confirmed && dueAt !== null && dueAt > now + pauseMs && dueAt <= endsAt) return;
    if (next !== dueAt) await won(store.write({ records: [records.touch(key, next, version)] }));
  }
}
