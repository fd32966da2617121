import type { Context } from '../../environment/context.ts';
import type { Path } from '../../environment/destinations.ts';
import { controlDestination } from '../../model/names.ts';
import { controlMessage, readControl, type Status } from '../../model/wire/control.ts';
import { senderOf } from '../../model/wire/stream.ts';
import type { Consumer, Delivery } from '../../ports/broker.ts';
import type { RecordWrite } from '../../ports/store-writes.ts';
import type { StreamEnd } from '../../send/hooks.ts';
import { resendWrites, select } from '../../send/resend.ts';
import { readRoutes } from '../../send/routes.ts';
import { untilWon } from '../../storage/records.ts';
import { Job } from '../../support/job.ts';
import { sleep, within } from '../../support/time.ts';
import { SKEW_MS } from '../../support/wall-clock.ts';
import { announcedOf, confirmationsOf, confirmedUpTo, groupsKey, groupsOf } from './records.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'poller' | 'report' | 'retention' | 'runtime' | 'store'>;

/** The most that one status can have sent again. The receiver asks for the rest after the next announcement. */
const MAX_RESEND_WRITES = 5000;
const MAX_GROUPS = 200;
/** More than a round of announcements, so that a stream's next status comes while its last still waits. */
const PREFETCH = 256;
const DRAIN_MS = 250;

/** Reads what receivers answer on this sender's control destination: it records their progress, and resends what they lack. */
export class StatusReader {
  readonly #context: Needs;
  readonly #onResend: (destination: string) => void;
  readonly #waiting: { delivery: Delivery; status: Status | undefined }[] = [];
  readonly #job: Job;
  #consumers: Consumer[] | undefined;

  constructor(context: Needs, onResend: (destination: string) => void) {
    this.#context = context;
    this.#onResend = onResend;
    this.#job = new Job(context, () => this.#run());
  }

  start(): void {
    const onDelivery = (delivery: Delivery): void => {
      this.#add(delivery);
      this.#job.wake();
    };
    const destination = controlDestination(this.#context.name);
    this.#consumers ??= this.#context.destinations.paths.map(({ link }) => {
      const consumer = link.consume({ destination, group: undefined, prefetch: PREFETCH, sole: false, onDelivery });
      consumer.ready.catch(this.#context.report);
      return consumer;
    });
  }

  /** Reads the answers that are waiting at the brokers, for a moment at most. */
  async drain(): Promise<void> {
    if (!this.#consumers) return;
    const { runtime, destinations, name } = this.#context;
    const endsAt = runtime.elapsed() + DRAIN_MS;
    const waiting = async ({ link }: Path): Promise<number> =>
      within(endsAt - runtime.elapsed(), link.backlog(controlDestination(name), undefined), () => 0, runtime);
    await Promise.allSettled(
      destinations.paths.map(async (path) => {
        while (runtime.elapsed() < endsAt && (await waiting(path)) > 0) await sleep(10, undefined, runtime);
      }),
    );
    await this.#job.drain();
  }

  async stop(): Promise<void> {
    this.#consumers ??= [];
    await this.#job.stop();
    await Promise.all(this.#consumers.map((consumer) => consumer.close()));
  }

  /**
   * Until a stream's status is read it is announced again, so reading every one of a backlog would only lengthen it. A later
   * status takes the place of the one that it outdates, unless that is the first, which is being read.
   */
  #add(delivery: Delivery): void {
    const status = this.#statusIn(delivery);
    const index = this.#waiting.findLastIndex(
      (other) => other.status?.stream === status?.stream && other.status?.group === status?.group,
    );
    const last = index > 0 ? this.#waiting[index] : undefined;
    if (status && last?.status && outdates(status, last.status)) {
      last.delivery.ack();
      this.#waiting[index] = { delivery, status };
    } else this.#waiting.push({ delivery, status });
  }

  async #run(): Promise<void> {
    for (let first = this.#waiting[0]; first; first = this.#waiting[0]) {
      const { status } = first;
      if (status) await untilWon(() => this.#apply(status));
      this.#waiting.shift()?.delivery.ack();
    }
  }

  #statusIn({ message }: Delivery): Status | undefined {
    try {
      const control = readControl(message);
      return control.kind === 'status' && senderOf(control.stream) === this.#context.name ? control : undefined;
    } catch (error) {
      this.#context.report(error);
      return undefined;
    }
  }

  async #apply(status: Status): Promise<void> {
    const { store, runtime, destinations } = this.#context;
    const { stream, group = '', answers } = status;
    const announced = (await announcedOf(this.#context).get(store, stream))?.value;
    if (answers === undefined) await this.#tellFloor(status, announced);
    if (!announced || answers === undefined) return;

    const [groups, confirmations] = [groupsOf(this.#context), confirmationsOf(this.#context)];
    const known = await groups.get(store, groupsKey(announced));
    const said = await confirmations.get(store, stream);
    const records: RecordWrite[] = [];
    if (!known?.value.includes(group)) {
      if ((known?.value.length ?? 0) >= MAX_GROUPS) return;
      records.push(groups.replace(groupsKey(announced), known, [...(known?.value ?? []), group]));
    }
    const before = said?.value.find((item) => item.group === group);
    const after = {
      group,
      upTo: Math.min(announced.high, Math.max(status.upTo, before?.upTo ?? 0)),
      // A time that is far ahead is from before the clock was set back.
      resentAt: before && before.resentAt <= runtime.now() + SKEW_MS ? before.resentAt : 0,
    };
    // An announcement from before the last resend is ahead of that resend in the queue, and its answer is out of date.
    const resending = status.missing.length > 0 && answers > after.resentAt && answers <= runtime.now();
    if (resending) {
      after.resentAt = runtime.now();
      // The destination comes from this sender's own record, never from the message.
      const { name, sendVia } = destinations.get(announced.destination);
      for await (const segments of select(this.#context, name, { stream, missing: status.missing })) {
        records.push(...resendWrites(this.#context, name, sendVia, segments, { only: status.missing }));
        if (records.length >= MAX_RESEND_WRITES) break;
      }
      // It has lost what it had confirmed, so the stream must be announced until it has that again.
      if (records.length > 0 && status.upTo < after.upTo) {
        after.upTo = status.upTo;
        records.push(announcedOf(this.#context).touch(stream, runtime.now()));
      }
    }
    if (records.length === 0 && after.upTo === before?.upTo) return;
    records.push(
      confirmations.replace(stream, said, [...(said?.value.filter((item) => item !== before) ?? []), after]),
    );
    await store.write({ records });
    if (resending) this.#onResend(announced.destination);
  }

  /** A late joiner waits for history in a stream that is not being announced, and asks how much of it to expect. */
  async #tellFloor(status: Status, announced: StreamEnd | undefined): Promise<void> {
    const { destinations, runtime } = this.#context;
    const { stream } = status;
    const { destination, lane: type } = announced ?? status;
    const [name] = (await readRoutes(this.#context)).find(([used]) => used === destination) ?? [];
    if (name === undefined || !destinations.get(name).exclusive) return;
    const floor = (await confirmedUpTo(this.#context, [stream])).get(stream)?.byAny ?? Number.MAX_SAFE_INTEGER;
    const message = controlMessage(runtime.uuid(), { kind: 'announce', stream, high: 0, floor, at: 0 }, type);
    for (const { link } of destinations.get(name).sendVia) link.publish(name, [message]);
  }
}

/** A receiver lists what it lacks only now and then, so a status that lists nothing does not take that back. */
function outdates(next: Status, { answers, upTo, missing }: Status): boolean {
  if (next.upTo < upTo || (missing.length > 0 && next.missing.length === 0)) return false;
  return answers === undefined || next.answers === undefined ? answers === next.answers : next.answers >= answers;
}
