import * as v from 'valibot';
import { TxwireError } from '../../model/errors.ts';
import type { Name } from '../../model/message.ts';
import { nameSchema } from '../../model/names.ts';
import { countSchema, sendSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import { type StoredMessage, weightOf } from '../../model/wire/fragment.ts';
import { Draft } from '../../send/draft.ts';
import { transactionsIn } from '../../send/sent.ts';
import { type Records, won } from '../../storage/records.ts';
import { upTo } from '../../support/collections.ts';
import type { Host } from '../host.ts';
import { bodyOrBytes } from '../operate/held-view.ts';
import { MOST_WEIGHT, type ScheduleRecord, schedulesOf, type Ticker } from './ticker.ts';
import { Timetable } from './timetable.ts';

export interface Schedule<Destination extends string = string, Body = unknown> {
  /** Its name within this bus. */
  name: string;
  /** Five fields, or six with seconds first, or a name such as `@daily`. */
  cron: string;
  /** An IANA name. Default `UTC`, whatever the machine's is. */
  timeZone?: string;
  destination: Destination;
  body: Body;
  type?: string | undefined;
  headers?: Record<string, string>;
  /** Which to send when several ticks are due at once, as after downtime. Default `all`. */
  missed?: 'all' | 'latest';
}

export interface StoredSchedule extends Readonly<Required<Omit<Schedule, 'type'>>> {
  readonly type: string | undefined;
  /** The first tick that has not been sent. */
  readonly nextAt: number;
}

const textSchema = v.pipe(v.string(), v.maxLength(1000));
const scheduleSchema = v.strictObject({
  name: nameSchema,
  cron: textSchema,
  timeZone: v.optional(textSchema, 'UTC'),
  destination: v.string(),
  body: v.unknown(),
  ...v.pick(sendSchema, ['type', 'headers']).entries,
  missed: v.optional(v.picklist(['all', 'latest']), 'all'),
  key: v.optional(v.undefined('cannot be given, since a run that failed would hold up all later ones')),
});
const listSchema = v.strictObject({
  limit: v.optional(v.pipe(countSchema, v.maxValue(10_000)), 100),
  after: v.optional(nameSchema),
});

/** The stored cron schedules of a bus, which all of its replicas share. */
export class Schedules<Bodies = Record<string, unknown>> {
  readonly #host: Host;
  readonly #ticker: Ticker;
  readonly #records: Records<ScheduleRecord>;

  /** @internal */
  constructor(host: Host, ticker: Ticker) {
    this.#ticker = ticker;
    this.#host = host;
    this.#records = schedulesOf(host.context);
  }

  /** Adds a schedule, or replaces the one of that name. Putting it again at every start loses no tick and repeats none. */
  put<D extends Name<Bodies>>(schedule: Schedule<D, Bodies[D]>): Promise<void> {
    return this.#host.track('schedules.put', async () => {
      const { store, runtime } = this.#host.context;
      const { name, cron, timeZone, missed, ...content } = validate(scheduleSchema, schedule, 'schedules.put');
      const now = runtime.now();
      const timetable = new Timetable({ cron, timeZone });
      const first = timetable.next(now);
      const value = { cron, timeZone, missed, ...(await this.#encode(content)) };
      for (;;) {
        const before = await this.#records.get(store, name);
        const unchanged = before?.value.cron === cron && before.value.timeZone === timeZone;
        // The ticks that the old times still owe go first.
        if (before && !unchanged && (await this.#ticker.send(before, now))) continue;
        const dueAt = unchanged ? before.dueAt : first;
        const options = { dueAt, expect: before?.version ?? null, size: weightOf(value.message) };
        if (await won(store.write({ records: [this.#records.put(name, value, options)] }))) return;
      }
    });
  }

  /** By name. Pass the last one's `name` as `after` for the next page. A page ends early at 4 MiB of bodies. */
  list(options: { limit?: number; after?: string } = {}): Promise<StoredSchedule[]> {
    return this.#host.track('schedules.list', async () => {
      const { store } = this.#host.context;
      const outlines = await this.#records.outlines(store, validate(listSchema, options, 'schedules.list'));
      const names = upTo(outlines, MOST_WEIGHT, ({ size }) => size).map(({ key }) => key);
      const found = await this.#records.getMany(store, names);
      return names
        .flatMap((name) => found.get(name) ?? [])
        .map(({ key: name, dueAt, value: { message, ...rest } }) => {
          const { type, headers = {} } = message;
          return { name, ...rest, body: bodyOrBytes(message), type, headers, nextAt: dueAt as number };
        });
    });
  }

  /** Resolves to whether there was one. Ticks that have reached the outbox are still delivered. */
  remove(name: string): Promise<boolean> {
    return this.#host.track('schedules.remove', async () => {
      const { store } = this.#host.context;
      const found = await this.#records.get(store, validate(nameSchema, name, 'schedules.remove: the name'));
      await store.write({ records: [this.#records.delete(name)] });
      return found !== undefined;
    });
  }

  /** Takes the message through all that `send` would: middleware, the schema and each broker's limits. */
  async #encode({
    destination,
    body,
    type,
    headers,
  }: Pick<v.InferOutput<typeof scheduleSchema>, 'destination' | 'body' | 'type' | 'headers'>) {
    const draft = new Draft(this.#host.context);
    draft.send(destination, body, { ...(type && { type }), ...(headers && { headers }) });
    const { enqueue } = await draft.finish();
    const [row] = enqueue;
    const [message, ...more] = enqueue
      .flatMap(({ payload }) => transactionsIn(payload))
      .flatMap(({ letters }) => letters);
    if (!row || !message || more.length > 0)
      throw new TxwireError(
        'INVALID_OPTION',
        "schedules.put: a middleware must not delay or repeat a schedule's message.",
      );
    // Ticks belong neither to the trace of this call nor to any key.
    const { traceparent: _, tracestate: __, ...kept } = message.headers ?? {};
    const stored: StoredMessage = { ...message, key: undefined, headers: kept };
    return { destination: row.destination, message: stored };
  }
}
