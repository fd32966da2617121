import type { Bus, Handler, Intake, Message, SubscribeOptions } from '@txwire/core';
import { TxwireError, validate } from '@txwire/core/adapter';
import * as v from 'valibot';
import { BODY_FIELD, bodyFieldSchema, Entry } from './entry.ts';

export interface WrapEntriesOptions extends SubscribeOptions {
  /** The field that holds the body. Default `body`. */
  bodyField?: string;
  /** Hears of pending entries that were trimmed or deleted. Default: emits a process warning. */
  onLoss?(error: TxwireError): void;
}

export interface EntriesHandler extends Pick<Intake, 'close'> {
  /**
   * Takes the reply of XREADGROUP for one stream, or a list of entries. Resolves to their ids once all are durably
   * handled or held, and may be acknowledged. Rejects with `CLOSED` if the bus closes first.
   */
  (read: readonly unknown[] | null): Promise<string[]>;
}

const CLOCK_SKEW_MS = 1000;
const READ_AS_TEXT = 'An entry with U+FFFD that came from xreadgroup, and not from xreadgroupBuffer,';

const optionsSchema = v.looseObject({
  bodyField: v.optional(bodyFieldSchema, BODY_FIELD),
  onLoss: v.optional(v.function(), () => (error: unknown) => process.emitWarning(error as Error)),
});

const bytes = v.union([v.string(), v.instance(Buffer)]);
const entriesSchema = v.array(v.tuple([bytes, v.nullable(v.pipe(v.array(bytes), v.nonEmpty()))]));
const replySchema = v.strictTuple([v.tuple([bytes, entriesSchema])]);

/** Gives an XREADGROUP loop that the app already runs the guarantees of `subscribe`. The loop still does the XACK. */
export async function wrapEntries<Bodies, Db, D extends keyof Bodies & string>(
  bus: Bus<Bodies, Db>,
  destination: D,
  handler: Handler<Message<Bodies[D]>, Bodies, Db>,
  options: WrapEntriesOptions = {},
): Promise<EntriesHandler> {
  const { bodyField, onLoss, ...rest } = validate(optionsSchema, options, 'wrapEntries');
  const intake = await bus.intake(destination, handler, rest);
  const openedAt = Date.now();

  async function handle(read: readonly unknown[] | null): Promise<string[]> {
    const [key, entries] = unpack(read ?? [], destination);
    const lost = entries.filter(([, fields]) => !fields).map(([id]) => id);
    if (lost.length > 0) {
      const what = `${lost.length} unacknowledged entries (${lost[0]} to ${lost.at(-1)}) were trimmed or deleted`;
      onLoss(new TxwireError('BROKER_LOST_DATA', `Redis lost data in the stream "${key}": ${what}`));
    }
    return Promise.all(
      entries.map(async ([id, fields]) => {
        if (fields) {
          const inexact = fields.some(mayHaveChanged) ? READ_AS_TEXT : undefined;
          const entry = new Entry(
            { key, bodyField, inexact },
            id.toString(),
            fields.map(asBytes),
            !isNewSince(openedAt, id.toString()),
          );
          const { message, redelivered, brokerId } = entry;
          await intake.accept({ message, redelivered, brokerId });
        }
        return id.toString();
      }),
    );
  }
  return Object.assign(handle, { close: intake.close });
}

type Field = string | Buffer;

const mayHaveChanged = (field: Field): boolean => typeof field === 'string' && field.includes('\ufffd');
const asBytes = (field: Field): Buffer => (typeof field === 'string' ? Buffer.from(field) : field);

/**
 * A reply does not say whether an entry was delivered before, which matters only if it kills its process. Such an entry
 * is older than the process that takes that one's place.
 */
function isNewSince(openedAt: number, id: string): boolean {
  const addedAt = Number.parseInt(id, 10);
  return addedAt > openedAt && addedAt < Date.now() + CLOCK_SKEW_MS;
}

function unpack(read: unknown, destination: string): [stream: string, entries: v.InferOutput<typeof entriesSchema>] {
  const reply = v.safeParse(replySchema, read);
  if (reply.success) return [reply.output[0][0].toString(), reply.output[0][1]];
  const list = v.safeParse(entriesSchema, read);
  if (list.success) return [destination, list.output];
  throw new TxwireError('INVALID_MESSAGE', 'wrapEntries: expected the reply for one stream, or a list of its entries');
}
