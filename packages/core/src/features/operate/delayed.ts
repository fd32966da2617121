import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { nameSchema } from '../../model/names.ts';
import { countSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import { idSchema, type StoredMessage } from '../../model/wire/fragment.ts';
import type { StoredRecord } from '../../ports/store-rows.ts';
import { delayedKey, delayedOf, destinationIn } from '../../send/delayed.ts';
import type { OutboxTransaction } from '../../send/sent.ts';
import type { Entry } from '../../storage/records.ts';
import { paged, sum, upTo } from '../../support/collections.ts';
import { bodyOrBytes } from './held-view.ts';

type Needs = Pick<Context, 'name' | 'runtime' | 'store'>;

export interface DelayedMessage {
  /** For `tx.cancel`. */
  readonly id: string;
  readonly destination: string;
  readonly dueAt: number;
  readonly key: string | undefined;
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: unknown;
}

export interface DelayedFilter {
  destination?: string;
  /** Default 100. */
  limit?: number;
  /** The last message of the page before. */
  after?: Pick<DelayedMessage, 'destination' | 'id'>;
}

const filterSchema = v.strictObject({
  destination: v.optional(nameSchema),
  limit: v.optional(v.pipe(countSchema, v.maxValue(10_000)), 100),
  after: v.optional(v.object({ destination: nameSchema, id: idSchema })),
});

const PAGE = 2000;
const SHOWN_LENGTH = 16 * 1024 * 1024;

/** By destination and then id. A page ends early at the message that brings it to 16 MiB. */
export async function listDelayed(context: Needs, filter: DelayedFilter): Promise<DelayedMessage[]> {
  const { destination, limit, after } = validate(filterSchema, filter, 'delayed.list');
  const records = delayedOf(context);
  const start = after ? delayedKey(after.destination, after.id) : destination && delayedKey(destination, '');
  const outlines = await records.outlines(context.store, { after: start, limit });
  const wanted = outlines.filter(({ key }) => (destination ?? destinationIn(key)) === destinationIn(key));
  const keys = upTo(wanted, SHOWN_LENGTH, ({ size }) => size).map(({ key }) => key);
  const found = await records.getMany(context.store, keys);
  return keys
    .flatMap((key) => found.get(key) ?? [])
    .map(({ key, dueAt, value: { id, letters } }) => {
      const message = letters[0] as StoredMessage;
      const { type, headers = {} } = message;
      const where = { id: message.id ?? id, destination: destinationIn(key), dueAt: dueAt ?? 0 };
      return { ...where, key: message.key, type, headers, body: bodyOrBytes(message) };
    });
}

/** The destinations that have delayed messages. */
async function* destinations(context: Needs): AsyncGenerator<string> {
  for (let after: string | undefined; ; ) {
    const [first] = await delayedOf(context).outlines(context.store, { after, limit: 1 });
    if (!first) return;
    yield destinationIn(first.key);
    // A destination's keys go on with a space, and "!" is the next character.
    after = `${destinationIn(first.key)}!`;
  }
}

export async function findDelayed(context: Needs, id: string): Promise<Entry<OutboxTransaction> | undefined> {
  for await (const destination of destinations(context)) {
    const found = await delayedOf(context).get(context.store, delayedKey(destination, id));
    if (found) return found;
  }
  return undefined;
}

/** By destination. The store counts them all at once, so the first destination that has many gets what the others leave. */
export async function countDelayed(context: Needs): Promise<Map<string, number>> {
  const { store } = context;
  const records = delayedOf(context);
  const counts = new Map<string, number>();
  let large: string | undefined;
  for await (const destination of destinations(context)) {
    let count = 0;
    const start = delayedKey(destination, '');
    for await (const page of paged<StoredRecord>(PAGE, (last, limit) =>
      records.outlines(store, { after: last?.key ?? start, limit }),
    )) {
      const own = page.filter(({ key }) => key.startsWith(start)).length;
      count += own;
      if (own === PAGE) large ??= destination;
      if (own < PAGE || large === destination) break;
    }
    if (large !== destination) counts.set(destination, count);
  }
  if (large === undefined) return counts;
  const total = sum(await store.count(records.table, { namespace: records.namespace }), ({ rows }) => rows);
  return counts.set(large, Math.max(0, total - sum(counts.values(), (count) => count)));
}
