import * as v from 'valibot';
import type { Delivery, WireMessage } from '../../ports/broker.ts';
import { newId, type Runtime } from '../../ports/runtime.ts';
import { describeError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { digest, nameSchema, toLabel } from '../names.ts';
import type { Envelope, PlainMessage, PlainOptions } from '../options.ts';
import { JSON_TYPE, toBytes } from './body.ts';
import { type Control, readControl } from './control.ts';
import { asCopy } from './copies.ts';
import { typeInside } from './envelope.ts';
import {
  type Fault,
  type Fragment,
  isFromPlain,
  NO_SENDER,
  type StoredMessage,
  wholeNumberSchema,
} from './fragment.ts';
import { fromPlain, HEADER, malformed, numberIn, readAs, readFragment, readJson, storedFrom } from './headers.ts';
import { exactName, plainId } from './identity.ts';
import { inPortions } from './oversized.ts';
import { MAX_BODY_BYTES } from './size.ts';
import { originStream, senderOf } from './stream.ts';

/** A fragment, and what the receiver knows about how it came. */
export interface ReadFragment {
  readonly fragment: Fragment;
  readonly sender: string;
  /** For a message with no id at all: what stands for its content. Its fragment has an id made up on arrival. */
  readonly content?: string | undefined;
  /** For a message that a partial subscription takes by itself: its transaction, which may have been handled whole. */
  readonly parent?: string | undefined;
}

export type Reading = { readonly reads: ReadFragment[] } | { readonly control: Control };

/** How a destination reads plain producers' messages. */
export type PlainReading = PlainOptions & { readonly envelope?: Envelope | undefined };

export type Received = Pick<Delivery, 'message' | 'brokerId'>;

const packSchema = v.object({
  stream: v.nullish(v.string()),
  sender: v.nullish(nameSchema),
  slices: v.pipe(v.array(v.unknown()), v.minLength(1), v.maxLength(10_000)),
});

/** Makes sense of any delivery, and never throws: what cannot be read comes back as a message with a fault. */
export function readDelivery(delivery: Received, plain: PlainReading, runtime: Runtime): Reading {
  const { message } = delivery;
  const { headers } = message;
  if (isOversized(message)) return { reads: oversized(message, runtime) };
  try {
    const kind = headers[HEADER.kind];
    if (kind === 'control') return { control: readControl(message) };
    if (kind === 'pack') return { reads: readPack(message, plain, runtime) };
    if (kind !== undefined) throw malformed(`${HEADER.kind} is not one that this version knows`);
    const copy = asCopy(message);
    if (copy) return { reads: [readPlain(delivery, plain, runtime, copy)] };
    if (HEADER.id in headers || HEADER.transaction in headers) {
      if (!(HEADER.check in headers)) requireWholeBody(message);
      return { reads: [withSender(typed(fromPlain(message), plain))] };
    }
    if (hasFlags(message))
      throw malformed(`it has boundary flags and no ${HEADER.id}; set boundaries: 'flags' for the destination`);
    return { reads: [readPlain(delivery, plain, runtime)] };
  } catch (error) {
    return { reads: [unreadableDelivery(delivery, error, runtime)] };
  }
}

/** Whether a minimal producer sent it: one that sets the first flag, last flag and counter, and nothing else. */
export function hasFlags({ headers }: WireMessage): boolean {
  if (HEADER.id in headers || HEADER.transaction in headers) return false;
  return HEADER.counter in headers || HEADER.first in headers || HEADER.last in headers;
}

export const isOversized = ({ body, tooLarge }: WireMessage): boolean => body.length > MAX_BODY_BYTES || !!tooLarge;

export function oversized(message: WireMessage, runtime: Runtime): ReadFragment[] {
  const { id, body, contentType, contentEncoding, type, headers, native } = message;
  const rest = storedFrom({ body: Buffer.alloc(0), contentType, contentEncoding, type, headers, native }, true);
  return inPortions(newId(runtime), body, { ...rest, nativeId: id }, message.tooLarge).map((fragment) => ({
    fragment,
    sender: NO_SENDER,
  }));
}

function withSender(fragment: Fragment, sender?: string | null): ReadFragment {
  return { fragment, sender: fragment.stream ? senderOf(fragment.stream) : (sender ?? NO_SENDER) };
}

/** A bridge passes a plain producer's message on as it came, with its type still inside. */
function typed(fragment: Fragment, { envelope }: PlainReading): Fragment {
  if (envelope) for (const each of fragment.letters) if (isFromPlain(each)) each.type = typeInside(each, envelope);
  return fragment;
}

function readPack(message: WireMessage, plain: PlainReading, runtime: Runtime): ReadFragment[] {
  const { stream, sender, slices } = readAs(packSchema, readJson(message.body.toString(), 'the pack'));
  return slices.map((fragment) => {
    try {
      return withSender(typed(readFragment(stream ?? undefined, fragment), plain), sender);
    } catch (error) {
      return unreadable({ body: JSON.stringify(fragment) }, error, runtime);
    }
  });
}

/** Its own ids cannot be trusted, so it is kept under a new one. */
function unreadable(
  message: StoredMessage,
  error: unknown,
  runtime: Runtime,
  delivery?: Fault['delivery'],
): ReadFragment {
  const fault: Fault = { reason: 'unreadable', error: describeError(error), delivery };
  return { fragment: { id: newId(runtime), count: 1, letters: [{ ...message, fault }] }, sender: NO_SENDER };
}

export function unreadableDelivery({ message, brokerId }: Received, error: unknown, runtime: Runtime): ReadFragment {
  return unreadable(storedFrom(message, true), error, runtime, { id: message.id, brokerId, copyId: message.copyId });
}

/** The delivery that an unreadable message was made from. `name` stands in for an id if it had none. */
export function restoreDelivery(message: StoredMessage, name: string): Received | undefined {
  const { fault, contentType = JSON_TYPE, encoding, type, headers = {}, native, exact } = message;
  if (!fault?.delivery) return undefined;
  const { id, copyId, brokerId = name } = fault.delivery;
  const declared = { contentType: contentType || undefined, contentEncoding: encoding };
  // `inexact` is left out: an operator's retry accepts the message as it was read.
  return { message: { id, copyId, body: toBytes(message), ...declared, type, headers, native, exact }, brokerId };
}

export function plainMessage(message: StoredMessage, bytes: Buffer, id: string | undefined): PlainMessage {
  const { type, headers = {}, native } = message;
  return { id, bytes, type, headers, native, contentType: message.contentType ?? JSON_TYPE };
}

/** `copy` is for a message with headers that were copied from one of txwire's. */
export function readPlain(
  { message, brokerId }: Received,
  plain: PlainReading,
  runtime: Runtime,
  copy?: { id: string | undefined },
): ReadFragment {
  requireWholeBody(message);
  if (!plain.decode && message.inexact) {
    throw new Error(
      `${message.inexact} cannot be read exactly. Retry to take it as it was read, or set plain.decode for the destination to take all such.`,
    );
  }
  const stored = storedFrom(message);
  stored.plain = true;
  if (plain.envelope) stored.type = typeInside(stored, plain.envelope);
  const view = plainMessage(stored, message.body, copy ? copy.id : message.id);
  const ownId = plainId(stored, view, plain, copy !== undefined);
  const id = ownId && toLabel(ownId, LIMITS.idBytes);
  // A longer one could not be another broker's message id.
  if (view.id && view.id !== id && Buffer.byteLength(view.id) <= 255) stored.nativeId = view.id;
  const fragment: Fragment = {
    id: id ?? '',
    count: 1,
    letters: [stored],
    expiresAt: copy ? undefined : numberIn(message.headers, HEADER.expires),
  };
  const sequence = plain.sequence?.(view);
  if (sequence !== undefined) {
    const sender = toLabel(originOf(plain.origin?.(view)), LIMITS.nameBytes);
    const number = /^\d+$/.test(String(sequence)) ? Number(sequence) : Number.NaN;
    if (!v.is(wholeNumberSchema, number)) throw new Error('plain.sequence did not give a whole number of 0 or more.');
    const stream = originStream(sender);
    const after = number > 0 ? [{ stream, number: number - 1, id: `${stream}${number - 1}` }] : undefined;
    stored.id = id;
    return { fragment: { ...fragment, id: `${stream}${number}`, stream, number, after }, sender };
  }
  if (id) return { fragment, sender: NO_SENDER };
  if (brokerId) return { fragment: { ...fragment, id: toLabel(brokerId, LIMITS.idBytes) }, sender: NO_SENDER };
  // Brokers add headers of their own to a redelivery, so those cannot count as content.
  const content = `content:${digest(JSON.stringify([stored.body, stored.type]))}`;
  return { fragment: { ...fragment, id: newId(runtime) }, sender: NO_SENDER, content };
}

const REPLACEMENT = Buffer.from('\ufffd');

/** A client that reads bodies as text replaces the bytes that are not, and no `plain.decode` could get them back. */
function requireWholeBody(message: WireMessage): void {
  if (message.body.includes(REPLACEMENT) && message.inexact)
    throw new Error(`${message.inexact} cannot be read exactly. Retry to take it as it was read.`);
}

const originOf = (given: unknown): string => exactName(given ?? 'plain', 'What plain.origin gave') ?? '';
