import type { Context } from '../context.ts';
import { oldestDispatchAt } from '../outbox/sent.ts';
import { Job } from '../support/job.ts';
import { type Entry, won } from '../support/records.ts';
import { controlMessage } from '../wire/control.ts';
import { type Announced, announcedOf, confirmationsOf, confirmedUpTo } from './records.ts';
import { StatusReader } from './status-reader.ts';

const PAGE = 200;

/**
 * Tells receivers how far each exclusive stream goes, until they have all confirmed it. An announcement travels on the
 * destination itself, behind what it counts, so a receiver that is only slow has nothing missing when it gets there.
 */
export class Announcer {
  readonly #context: Context;
  readonly #statuses: StatusReader;
  readonly #job: Job;
  /** For each stream and path, a state of the stream that the path had not yet caught up with. */
  readonly #awaited = new Map<string, Announced>();
  #everything = false;

  constructor(context: Context, onResend: (destination: string) => void) {
    this.#context = context;
    this.#statuses = new StatusReader(context, onResend);
    this.#job = new Job(context, () => this.#run());
  }

  start(): void {
    const { shelf, scope } = announcedOf(this.#context);
    const { destinations, poller } = this.#context;
    poller.on({ when: 'due', shelf, scope, call: this.#job.wake });
    if (destinations.known.some((name) => destinations.get(name).exclusive)) this.#statuses.start();
    this.announceAll();
  }

  /** Announces every unconfirmed stream now, however long it has been quiet. */
  announceAll(): void {
    this.#everything = true;
    this.#job.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#job.stop(), this.#statuses.stop()]);
  }

  async #run(): Promise<void> {
    const { store, runtime, retention } = this.#context;
    const records = announcedOf(this.#context);
    const everything = this.#everything;
    const streams = everything ? await records.all(store) : await records.due(store, runtime.now(), PAGE);
    if (everything) this.#everything = false;
    if (streams.length > 0) this.#statuses.start();
    const confirmed = await confirmedUpTo(
      this.#context,
      streams.map(({ key }) => key),
    );
    for (const stream of streams) {
      const { byAll = 0, byAny = 0 } = confirmed.get(stream.key) ?? {};
      // Plain consumers may be reading a destination that is no longer exclusive.
      const open = byAll < stream.value.high && this.#context.destinations.get(stream.value.destination).exclusive;
      if (open) await this.#announce(stream, byAny);
      const abandoned = !open && runtime.now() >= stream.value.at + retention.sentMs;
      await this.#schedule(stream, byAll >= stream.value.high || abandoned);
    }
  }

  async #announce({ key: stream, value: latest }: Entry<Announced>, floor: number): Promise<void> {
    const { destinations, runtime } = this.#context;
    const { destination, lane } = latest;
    for (const { name, link } of destinations.get(destination).sendVia) {
      const id = `${stream} ${name}`;
      const at = runtime.now();
      const unsentSince = await oldestDispatchAt(this.#context, destination, name);
      // Under steady load the latest state is never wholly published, but an earlier one soon is.
      const published = [latest, this.#awaited.get(id)].find((state) => state && state.at < unsentSince);
      if (published === latest) this.#awaited.delete(id);
      else if (published || !this.#awaited.has(id)) this.#awaited.set(id, latest);
      // It is not awaited: a dead path must not delay the others, and the next announcement makes up for a lost one.
      if (published)
        link.publish(destination, [
          controlMessage(runtime.uuid(), { kind: 'announce', stream, high: published.high, floor, at }, lane),
        ]);
    }
  }

  async #schedule({ key, version, value }: Entry<Announced>, confirmed: boolean): Promise<void> {
    const { store, runtime, timing, retention } = this.#context;
    const records = announcedOf(this.#context);
    const now = runtime.now();
    const quietMs = now - value.at;
    // A busy stream stays due. Writing to it would only collide with the next round of numbering.
    if (quietMs < timing.pollMs) return;
    if (confirmed && quietMs >= retention.sentMs) {
      await won(store.write({ records: [records.delete(key, version), confirmationsOf(this.#context).delete(key)] }));
      return;
    }
    // The longer nobody answers, the rarer the announcements that pile up in a stopped receiver's queue.
    const dueAt = confirmed ? value.at + retention.sentMs : now + Math.ceil(Math.min(quietMs / 4, 60 * timing.pollMs));
    await won(store.write({ records: [records.touch(key, dueAt, version)] }));
  }
}
