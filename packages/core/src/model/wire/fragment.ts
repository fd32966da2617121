import * as v from 'valibot';
import { LIMITS } from '../limits.ts';
import { isReplyDestination, labelSchema, nameSchema } from '../names.ts';

/** One message as core carries and stores it. It is plain JSON. */
export interface StoredMessage {
  /** The body's bytes, as UTF-8 text or else in base64. */
  body: string;
  base64?: true | undefined;
  /** Left out for JSON. Empty if a plain producer stated none. */
  contentType?: string | undefined;
  /** The content encoding that another program declared, such as `gzip`. */
  encoding?: string | undefined;
  /** Only an id of its own. Most messages derive theirs; see `messageId`. */
  id?: string | undefined;
  key?: string | undefined;
  type?: string | undefined;
  headers?: Record<string, string> | undefined;
  native?: Readonly<Record<string, unknown>> | undefined;
  meta?: Meta | undefined;
  /** Set by a bridge. */
  source?: Source | undefined;
  /** Predecessors of its transaction that did not fit in the commit record. */
  after?: Predecessor[] | undefined;
  /** Its key's last transactions of other types, if those did not fit in the commit record. */
  across?: Typed[] | undefined;
  /** Its position among the messages of all of its transaction's siblings, if that differs from its own. */
  place?: number | undefined;
  /** Set by the receiver. */
  fault?: Fault | undefined;
  /** Set by the receiver: a plain producer sent it. */
  plain?: true | undefined;
  /** A program other than txwire wrote its body, in txwire's wire format. */
  foreign?: true | undefined;
  /** Set by the receiver: the broker's message id, where it is known by another. */
  nativeId?: string | undefined;
  /** Set by the receiver. See `WireMessage`. */
  exact?: Readonly<Record<string, unknown>> | undefined;
  /** Set by the receiver: it is some of the bytes of a message that is too large to read. */
  portion?: true | undefined;
}

export const isFromPlain = (message: StoredMessage): boolean => message.plain || message.meta?.origin === '';

/** What a bridged message had on its first broker, besides its body and the headers that travel with it. */
export interface Source {
  system: string;
  /** Its message id there, if that is not the id that it is deduplicated by. */
  id?: string | undefined;
  native?: Readonly<Record<string, unknown>> | undefined;
  exact?: Readonly<Record<string, unknown>> | undefined;
  /** Headers that could not travel under their own names, and `null` for those that the bridge added. */
  headers?: Record<string, string | null> | undefined;
}

/** Why a transaction must not be handled as it stands. */
export interface Fault {
  reason: 'torn' | 'unreadable' | 'maybe-duplicate';
  error: string;
  /** Set if the message is a whole delivery as it came, which can be read again. This is the rest of it. */
  delivery?: { id: string | undefined; brokerId: string | undefined; copyId?: string | undefined } | undefined;
}

export interface Meta {
  /** The first sender, once a bridge has taken its place. Empty for a plain producer. */
  origin?: string | undefined;
  request?:
    | { id: string; fingerprint: string; destination: string; progress?: true | undefined; onePath?: true | undefined }
    | undefined;
  /** The way back for a response. Each bridge adds its own stop at the end. */
  replyTo?: string[] | undefined;
}

/** A transaction's place in its stream. */
export interface Numbered {
  stream: string;
  number: number;
  id: string;
}

/** A transaction of another type, which a queue may or may not be bound to. The type is empty if it has none. */
export interface Typed extends Numbered {
  type: string;
}

/** Where a route splits a destination by type, one commit's messages become a transaction for each type. These are siblings. */
export interface Sibling extends Typed {
  count: number;
}

/** A transaction that must be done first. The sender names both its id and its number; the receiver may know just one. */
export interface Predecessor extends Partial<Typed> {
  /**
   * Set by the receiver. An `earlier` sibling handles this transaction with its own. A `later` one need only be held whole.
   * A `line` is no transaction: it stands for the decision whether the subscription is bound to that type.
   */
  kind?: 'earlier' | 'later' | 'line' | undefined;
}

/** The sender's word that a numbered transaction was discarded, and will never come whole. */
export interface Tombstone extends Numbered {
  after?: Predecessor[] | undefined;
}

/** What is known of a transaction once it has committed. */
export interface CommitRecord {
  count: number;
  stream?: string | undefined;
  number?: number | undefined;
  expiresAt?: number | undefined;
  after?: Predecessor[] | undefined;
  /** Its keys' last transactions of other types. */
  across?: Typed[] | undefined;
  /** In order, itself included. */
  siblings?: Sibling[] | undefined;
  /** The sender's previous transaction to this destination, when that was in another stream. */
  follows?: Numbered | undefined;
  voids?: Tombstone[] | undefined;
  /** No message has an id of its own, so a large transaction can be claimed without reading it first. */
  derivedIds?: true | undefined;
  /** Set by the receiver. */
  fault?: Fault | undefined;
}

/** Consecutive messages of one transaction. The fragment that has `count` is its last, and has the commit record. */
export interface Fragment extends Partial<CommitRecord> {
  id: string;
  /** The position of the first message. Left out for 1. */
  from?: number | undefined;
  letters: StoredMessage[];
  uncommitted?: true | undefined;
}

/** A commit record lists at most so many predecessors, unless parts travelled ahead. One that is full may have more in its messages. */
export const RECORDED_PREDECESSORS = 16;

/** The sender of a message that no txwire sender sent. */
export const NO_SENDER = '';

export function messageId(transaction: string, position: number, count: number | undefined): string {
  return count === 1 ? transaction : `${transaction}.${position}`;
}

/** Cuts a fragment in two before the message at `index`. The second half keeps the commit record. */
export function cut(fragment: Fragment, index: number): [Fragment, Fragment] {
  const { id, stream, number, expiresAt, uncommitted, from = 1, letters } = fragment;
  return [
    { id, stream, number, expiresAt, uncommitted, from, letters: letters.slice(0, index) },
    { ...fragment, from: from + index, letters: letters.slice(index) },
  ];
}

export function commitRecordOf(fragment: Fragment): CommitRecord | undefined {
  const { count, stream, number, expiresAt, after, across, siblings, follows, derivedIds, fault } = fragment;
  return count === undefined
    ? undefined
    : { count, stream, number, expiresAt, after, across, siblings, follows, derivedIds, fault };
}

/** One fragment for each message. */
export function singles(fragment: Fragment): Fragment[] {
  const { letters, from = 1 } = fragment;
  if (letters.length <= 1) return [fragment];
  const [rest, last] = cut(fragment, letters.length - 1);
  return [...rest.letters.map((message, index) => ({ ...rest, from: from + index, letters: [message] })), last];
}

export const idSchema = labelSchema(LIMITS.idBytes);
/** One step rather than a pipe of four, because every message on the wire has several. */
function between(least: number, most: number): v.GenericSchema<number> {
  const fits = (value: unknown): boolean =>
    Number.isInteger(value) && (value as number) >= least && (value as number) <= most;
  return v.custom<number>(fits, `must be a whole number from ${least} to ${most}`);
}

export const wholeNumberSchema = between(0, Number.MAX_SAFE_INTEGER);
const numberedSchema = v.object({ stream: idSchema, number: wholeNumberSchema, id: idSchema });
const afterSchema = v.optional(v.pipe(v.array(numberedSchema), v.maxLength(1000)));

const typedSchema = v.object({ ...numberedSchema.entries, type: v.union([v.literal(''), idSchema]) });
const acrossSchema = v.optional(v.pipe(v.array(typedSchema), v.maxLength(1000)));
const positionSchema = between(1, LIMITS.transactionMessages);
const siblingSchema = v.object({ ...typedSchema.entries, count: positionSchema });

const replyToSchema = v.pipe(
  v.string(),
  v.check((name) => isReplyDestination(name) && v.is(nameSchema, name.split('.').slice(2).join('.'))),
);

const objectSchema = v.custom<Record<string, unknown>>(isObject);

export const sourceSchema: v.GenericSchema<unknown, Source> = v.object({
  system: v.string(),
  id: v.optional(v.string()),
  native: v.optional(objectSchema),
  exact: v.optional(objectSchema),
  headers: v.optional(
    v.custom<Record<string, string | null>>(
      (value) => isObject(value) && Object.values(value).every((item) => item === null || typeof item === 'string'),
    ),
  ),
});

const messageSchema = v.object({
  body: v.string(),
  base64: v.optional(v.literal(true)),
  contentType: v.optional(v.string()),
  encoding: v.optional(v.string()),
  foreign: v.optional(v.literal(true)),
  source: v.optional(sourceSchema),
  id: v.optional(idSchema),
  key: v.optional(v.string()),
  type: v.optional(v.string()),
  headers: v.optional(v.custom<Record<string, string>>(isHeaders)),
  after: afterSchema,
  across: acrossSchema,
  place: v.optional(positionSchema),
  meta: v.optional(
    v.object({
      origin: v.optional(v.string()),
      request: v.optional(
        v.object({
          id: idSchema,
          fingerprint: idSchema,
          destination: idSchema,
          progress: v.optional(v.literal(true)),
          onePath: v.optional(v.literal(true)),
        }),
      ),
      replyTo: v.optional(v.pipe(v.array(replyToSchema), v.maxLength(16))),
    }),
  ),
});

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isHeaders(value: unknown): boolean {
  return isObject(value) && Object.values(value).every((item) => typeof item === 'string');
}

/** What a fragment from the wire must look like. It drops the fields that only a receiver may set. */
export const fragmentSchema: v.GenericSchema<unknown, Fragment> = v.pipe(
  v.object({
    id: idSchema,
    from: v.optional(between(1, LIMITS.transactionMessages + 1)),
    letters: v.array(messageSchema),
    uncommitted: v.optional(v.literal(true)),
    derivedIds: v.optional(v.literal(true)),
    count: v.optional(positionSchema),
    number: v.optional(between(1, Number.MAX_SAFE_INTEGER)),
    expiresAt: v.optional(wholeNumberSchema),
    after: afterSchema,
    across: acrossSchema,
    siblings: v.optional(v.pipe(v.array(siblingSchema), v.maxLength(100))),
    follows: v.optional(numberedSchema),
    voids: v.optional(v.pipe(v.array(v.object({ ...numberedSchema.entries, after: afterSchema })), v.maxLength(100))),
  }),
  v.check((fragment) => !(fragment.uncommitted && fragment.count), 'an uncommitted part cannot end its transaction'),
  v.check(
    (fragment) => fragment.letters.length > 0 || fragment.count !== undefined || fragment.voids !== undefined,
    'it has no messages',
  ),
);

/** Roughly what a message weighs in memory and in the store. */
export function weightOf({ body, headers, key, native, source }: StoredMessage): number {
  let weight = body.length + (key?.length ?? 0) + 40;
  for (const name in headers) weight += name.length + (headers[name] as string).length;
  return native || source ? weight + JSON.stringify([native, source]).length : weight;
}

/** The commit record names a predecessor for each key that travelled ahead, and must fit in one message. */
export const AHEAD_KEYS = 500;
/** The same where each key has one for each type. */
export const AHEAD_TYPED_KEYS = 50;
