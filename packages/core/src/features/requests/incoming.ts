import type { Context } from '../../environment/context.ts';
import { replyDestination } from '../../model/names.ts';
import { type Meta, messageId, type StoredMessage } from '../../model/wire/fragment.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { LOAD_BYTES, type Transaction } from '../../receive/transaction.ts';
import type { Draft } from '../../send/draft.ts';
import { encodeMessage } from '../../send/encode.ts';
import { allParts, readPart } from '../../storage/parts.ts';
import { upTo } from '../../support/collections.ts';
import { fingerprintOf, labelOfKey, type Reply, requestKey } from './record.ts';

/** What stage two needs of a request in order to record it and answer it. */
export interface Incoming {
  readonly destination: string;
  readonly id: string;
  /** Of its records. */
  readonly key: string;
  readonly fingerprint: string;
  readonly keyLabel?: string | undefined;
  readonly meta: Meta | undefined;
}

/** A message that was not sent by `request` is served too, under its own id, with nobody to answer. */
export const requestId = (transaction: string, message: StoredMessage): string =>
  message.meta?.request?.id ?? message.id ?? messageId(transaction, 1, 1);

export function incomingOf(destination: string, transaction: string, message: StoredMessage): Incoming {
  const { meta, type } = message;
  const id = requestId(transaction, message);
  const fingerprint = meta?.request?.fingerprint ?? fingerprintOf(message, type);
  return { destination, id, key: requestKey(destination, id), fingerprint, keyLabel: labelOfKey(message.key), meta };
}

export const hasCaller = ({ meta }: Pick<StoredMessage, 'meta'>): boolean => Boolean(meta?.replyTo?.length);

/** Whether it is a request that a caller is waiting for. */
export const isAwaited = ({ messages = [] }: Transaction): boolean =>
  messages.length === 1 && messages.every(({ message }) => hasCaller(message));

/** The rows that have one message, each with it. Bodies are read a few megabytes at a time. */
export async function* soleMessages(reads: Reads, rows: readonly HeldRow[]): AsyncGenerator<[HeldRow, StoredMessage]> {
  for (const left = rows.filter(({ parts }) => parts === 1); left.length > 0; ) {
    const group = left.splice(0, upTo(left, LOAD_BYTES, ({ bytes }) => bytes).length);
    const byId = new Map(group.map((row) => [row.id, row]));
    for (const part of await allParts(reads, group)) {
      const [message] = readPart(part).fragment.letters;
      if (message) yield [byId.get(part.heldId) as HeldRow, message];
    }
  }
}

/**
 * How to answer a request that this bus has yet to send on. A bridge has added itself to the way back, and listens for that only
 * on the far side, so its own answer skips that step.
 */
export function wayBack({ name }: Pick<Context, 'name'>, { meta }: Pick<StoredMessage, 'meta'>): string[] {
  const way = meta?.replyTo ?? [];
  return way.length > 1 && way.at(-1) === replyDestination(name) ? way.slice(0, -1) : way;
}

/** Sends it the way that the request came, if anyone asked. */
export function reply(
  context: Pick<Context, 'destinations'>,
  draft: Draft,
  incoming: Omit<Incoming, 'key'>,
  news: Partial<Reply>,
): void {
  const { id, fingerprint, meta } = incoming;
  const way = meta?.replyTo ?? [];
  const next = way.at(-1);
  if (next === undefined) return;
  const destination = context.destinations.get(next);
  const body = { destination: meta?.request?.destination ?? incoming.destination, id, fingerprint, ...news };
  draft.add(destination, {
    ...encodeMessage(destination, body, {}),
    meta: way.length > 1 ? { replyTo: way.slice(0, -1) } : undefined,
  });
}
