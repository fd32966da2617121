import type { Context } from '../../environment/context.ts';
import { describeError, TxwireError } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { namespaces, toLabel } from '../../model/names.ts';
import { type StoredMessage, weightOf } from '../../model/wire/fragment.ts';
import { newId } from '../../ports/runtime.ts';
import type { StoredRecord } from '../../ports/store-rows.ts';
import { Draft } from '../../send/draft.ts';
import type { OnCommit } from '../../send/open-transaction.ts';
import { type Entry, Records, won } from '../../storage/records.ts';
import { upTo } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { type Times, Timetable } from './timetable.ts';

type Needs = Pick<
  Context,
  'destinations' | 'middleware' | 'name' | 'poller' | 'report' | 'retention' | 'runtime' | 'store'
>;

/** A schedule is a record under its name, which falls due at its next tick. */
export interface ScheduleRecord extends Times {
  readonly destination: string;
  readonly missed: 'all' | 'latest';
  readonly message: StoredMessage;
}

export const schedulesOf = ({ runtime, name }: Needs): Records<ScheduleRecord> =>
  new Records(runtime, 'state', namespaces.schedules(name));

/** What one round reads, and what one write sends of a schedule's missed ticks. */
const ROUND_SCHEDULES = 100;
const WRITE_TICKS = 100;
export const MOST_WEIGHT = 4 * 1024 * 1024;
/** What a tick's time takes of its id. */
const TIME_BYTES = 32;

/** Moves due ticks to the outbox. Every replica does, and the schedule's version lets one write through for each tick. */
export class Ticker {
  readonly #context: Needs;
  readonly #onCommit: OnCommit;
  readonly #records: Records<ScheduleRecord>;
  readonly #job: Job;
  /** The versions of the due schedules that this process cannot run, by name. They stay due, for a replica that can. */
  readonly #unrunnable = new Map<string, string>();

  constructor(context: Needs, onCommit: OnCommit) {
    this.#context = context;
    this.#onCommit = onCommit;
    this.#records = schedulesOf(context);
    this.#job = new Job(context, async () => (await this.round(context.runtime.now())) && this.#job.wake());
  }

  /** The question rides on the one query that an idle bus makes anyway. */
  start(): void {
    const { destinations, poller } = this.#context;
    if (destinations.paths.length > 0) poller.on({ when: 'due', rows: this.#records, call: this.#job.wake });
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  /** Sends some of the ticks that are due by then, and says whether another round may find more. */
  async round(dueBy: number): Promise<boolean> {
    const { store } = this.#context;
    const outlines = await this.due(dueBy);
    const keys = upTo(outlines, MOST_WEIGHT, ({ size }) => size).map(({ key }) => key);
    for (const schedule of (await this.#records.getMany(store, keys)).values()) await this.send(schedule, dueBy);
    return keys.length > 0;
  }

  /** A round's worth of the schedules that are due by then, less those that this process has found it cannot run. */
  async due(dueBy: number): Promise<StoredRecord[]> {
    const unrunnable = this.#unrunnable;
    const limit = ROUND_SCHEDULES + unrunnable.size;
    const outlines = await this.#records.outlines(this.#context.store, { dueBy, limit });
    return outlines.filter(({ key, version }) => unrunnable.get(key) !== version).slice(0, ROUND_SCHEDULES);
  }

  /** Sends the due ticks of one schedule, as it was read, and says whether there were any that could be. */
  async send(schedule: Entry<ScheduleRecord>, dueBy: number): Promise<boolean> {
    const { store, destinations, runtime } = this.#context;
    const { key: name, value, version, size } = schedule;
    let tick = schedule.dueAt as number;
    const timetable = tick <= dueBy && this.#timetableOf(schedule);
    if (!timetable) return false;
    if (value.missed === 'latest') tick = timetable.last(tick, dueBy);
    const draft = new Draft(this.#context);
    const most = Math.min(WRITE_TICKS, MOST_WEIGHT / weightOf(value.message));
    for (let count = 0; count < most && tick <= dueBy; count++, tick = timetable.next(tick)) {
      // Each is a transaction of its own with no key, so a run that fails holds up no other.
      draft.add(destinations.get(value.destination), this.#message(name, value, tick), { transaction: newId(runtime) });
    }
    const { enqueue } = await draft.finish();
    const advance = this.#records.put(name, value, { dueAt: tick, expect: version, size });
    if (await won(store.write({ records: [advance], enqueue }))) this.#onCommit(draft);
    return true;
  }

  /** This replica's Node may not know a time zone that another's does. The other schedules go on. */
  #timetableOf({ key, value, version }: Entry<ScheduleRecord>): Timetable | undefined {
    try {
      return new Timetable(value);
    } catch (cause) {
      const message = `The schedule "${key}" cannot run here. ${describeError(cause)}`;
      if (!this.#unrunnable.has(key)) this.#context.report(new TxwireError('INVALID_OPTION', message, { cause }));
      this.#unrunnable.set(key, version);
      return undefined;
    }
  }

  /** The id stands for the tick, so receivers refuse it even if a restored store sends it again. */
  #message(name: string, { message }: ScheduleRecord, tick: number): StoredMessage {
    const time = new Date(tick).toISOString();
    const id = `${toLabel(`${this.#context.name} ${name}`, LIMITS.idBytes - TIME_BYTES)} ${time}`;
    return { ...message, id, headers: { ...message.headers, 'txwire-schedule': name, 'txwire-tick': time } };
  }
}
