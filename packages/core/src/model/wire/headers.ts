import { crc32 } from 'node:zlib';
import * as v from 'valibot';
import type { Outgoing, WireMessage } from '../../ports/broker.ts';
import { TxwireError } from '../errors.ts';
import { AWKWARD } from '../names.ts';
import { fromBytes, JSON_TYPE, toBytes } from './body.ts';
import {
  type Fragment,
  fragmentSchema,
  isFromPlain,
  messageId,
  type Source,
  type StoredMessage,
  sourceSchema,
} from './fragment.ts';
import { exactName } from './identity.ts';
import { isOpenedByTxwire, streamSchema } from './stream.ts';

export const PREFIX = 'txw-';

/** docs/wire-format.md specifies these. */
export const HEADER = {
  id: 'txw-id',
  check: 'txw-check',
  transaction: 'txw-transaction',
  stream: 'txw-stream',
  counter: 'txw-counter',
  position: 'txw-position',
  first: 'txw-first',
  last: 'txw-last',
  expires: 'txw-expires',
  key: 'txw-key',
  after: 'txw-after',
  across: 'txw-across',
  siblings: 'txw-siblings',
  place: 'txw-place',
  follows: 'txw-follows',
  voids: 'txw-voids',
  meta: 'txw-meta',
  source: 'txw-source',
  foreign: 'txw-foreign',
  escaped: 'txw-escaped',
  kind: 'txw-kind',
} as const;

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]{1,128}$/;

type Headers = Record<string, string>;

/** A fragment of one message as a message that any consumer can read: the body untouched, plus headers. */
export function toPlain(fragment: Fragment): Omit<Outgoing, 'copyId'> {
  const message = fragment.letters[0] as StoredMessage;
  const { source, type, native, contentType = JSON_TYPE } = message;
  const id = message.id ?? messageId(fragment.id, fragment.from ?? 1, fragment.count);
  const body = toBytes(message);
  const check = checkOf(id, body);
  return {
    id: source?.id ?? id,
    body,
    contentType: contentType || undefined,
    type,
    headers: writeHeaders(fragment, id, check, message.headers),
    native,
    original: source && {
      system: source.system,
      native: source.native,
      exact: source.exact,
      headers: { ...headersAtSource(message), ...writeHeaders(fragment, id, check) },
    },
  };
}

/** Ties txwire's headers to one body. */
export function checkOf(id: string, body: Buffer): string {
  // Node's crc32 forgets its starting value for some empty buffers.
  return String(body.length === 0 ? crc32(id) : crc32(body, crc32(id)));
}

function writeHeaders(fragment: Fragment, id: string, check: string, given?: Headers): Headers {
  const message = fragment.letters[0] as StoredMessage;
  const position = fragment.from ?? 1;
  const headers = escapeValues(message.key === undefined ? given : { ...given, [HEADER.key]: message.key });
  headers[HEADER.id] = id;
  headers[HEADER.check] = check;
  if (id !== fragment.id) headers[HEADER.transaction] = fragment.id;
  if (fragment.stream) headers[HEADER.stream] = fragment.stream;
  if (fragment.number) headers[HEADER.counter] = String(fragment.number);
  if (position === 1) headers[HEADER.first] = '1';
  else headers[HEADER.position] = String(position);
  if (fragment.count) headers[HEADER.last] = String(fragment.count);
  if (fragment.expiresAt) headers[HEADER.expires] = String(fragment.expiresAt);
  if (fragment.after || message.after)
    headers[HEADER.after] = JSON.stringify([...(fragment.after ?? []), ...(message.after ?? [])]);
  if (fragment.across || message.across)
    headers[HEADER.across] = JSON.stringify([...(fragment.across ?? []), ...(message.across ?? [])]);
  if (fragment.siblings) headers[HEADER.siblings] = JSON.stringify(fragment.siblings);
  if (message.place) headers[HEADER.place] = String(message.place);
  if (fragment.follows) headers[HEADER.follows] = JSON.stringify(fragment.follows);
  if (fragment.voids) headers[HEADER.voids] = JSON.stringify(fragment.voids);
  if (message.meta) headers[HEADER.meta] = JSON.stringify(message.meta);
  if (message.source) headers[HEADER.source] = jsonValue(message.source);
  if (message.foreign) headers[HEADER.foreign] = '1';
  return headers;
}

/** Values that a broker would trim or refuse travel as JSON strings, and one header lists their names. */
function escapeValues(values: Headers | undefined): Headers {
  const headers: Headers = {};
  let escaped: string[] | undefined;
  for (const name in values) {
    let value = values[name] as string;
    if (AWKWARD.test(value)) {
      value = jsonValue(value);
      escaped = [...(escaped ?? []), name];
    }
    if (name !== '__proto__') headers[name] = value;
    else Object.defineProperty(headers, name, { value, enumerable: true, writable: true, configurable: true });
  }
  if (escaped) headers[HEADER.escaped] = escaped.join(',');
  return headers;
}

function jsonValue(value: unknown): string {
  return JSON.stringify(value).replace(/\p{Cc}/gu, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** Undoes what a bridge did to a message's headers. */
function headersAtSource({ headers, source }: StoredMessage): Headers | undefined {
  if (!source?.headers) return headers;
  const kept = Object.entries({ ...headers, ...source.headers }).filter(
    (entry): entry is [string, string] => entry[1] !== null && !entry[0].startsWith(PREFIX),
  );
  return Object.fromEntries(kept);
}

/** The message as it came, whoever sent it. Unless `everyHeader` is set, txwire's own headers are left out. */
export function storedFrom(message: WireMessage, everyHeader = false): StoredMessage {
  let headers: [string, string][] | undefined;
  for (const name in message.headers) {
    if (!everyHeader && name.startsWith(PREFIX)) continue;
    headers ??= [];
    headers.push([name, message.headers[name] as string]);
  }
  const { body, base64 } = fromBytes(message.body);
  const { type, native, exact } = message;
  const contentType = message.contentType === JSON_TYPE ? undefined : (message.contentType ?? '');
  const given = headers && Object.fromEntries(headers);
  const encoding = message.contentEncoding ?? encodingIn(given);
  return { body, base64, contentType, encoding, type, headers: given, native, exact };
}

export function encodingIn(headers: Headers | undefined): string | undefined {
  for (const name in headers) if (name.length === 16 && name.toLowerCase() === 'content-encoding') return headers[name];
  return undefined;
}

export function sourceIn(headers: WireMessage['headers']): Source | undefined {
  return HEADER.source in headers ? readAs(sourceSchema, jsonIn(headers, HEADER.source)) : undefined;
}

export function isSet(flag: string | undefined): boolean {
  return flag !== undefined && flag !== '0' && flag.toLowerCase() !== 'false';
}

/** The reverse of `toPlain`. Throws `UNREADABLE` for headers that make no sense. */
export function fromPlain(message: WireMessage): Fragment {
  const { headers } = message;
  const id = headers[HEADER.id];
  const transaction = headers[HEADER.transaction] ?? id;
  const first = isSet(headers[HEADER.first]);
  const position = numberIn(headers, HEADER.position) ?? 1;
  // An id alone is a whole transaction of one message.
  const alone = !first && !(HEADER.transaction in headers || HEADER.position in headers || HEADER.last in headers);
  const count = alone ? 1 : numberIn(headers, HEADER.last);
  const after = jsonIn(headers, HEADER.after);
  const read = storedFrom(message);
  read.id = id === messageId(transaction as string, position, count) ? undefined : id;
  read.key = headers[HEADER.key];
  unescapeValues(headers, read);
  read.meta = jsonIn(headers, HEADER.meta) as StoredMessage['meta'];
  read.source = jsonIn(headers, HEADER.source) as StoredMessage['source'];
  read.foreign = HEADER.foreign in headers || undefined;
  read.after = count ? undefined : (after as StoredMessage['after']);
  read.place = numberIn(headers, HEADER.place);
  const across = jsonIn(headers, HEADER.across);
  read.across = count ? undefined : (across as StoredMessage['across']);
  const fragment = readFragment(headers[HEADER.stream], {
    id: transaction,
    from: position,
    letters: [read],
    count,
    number: numberIn(headers, HEADER.counter),
    expiresAt: numberIn(headers, HEADER.expires),
    after: count ? after : undefined,
    across: count ? across : undefined,
    siblings: jsonIn(headers, HEADER.siblings),
    follows: jsonIn(headers, HEADER.follows),
    voids: jsonIn(headers, HEADER.voids),
  });
  const stored = fragment.letters[0] as StoredMessage;
  stored.native = stored.native ? { ...read.native, ...stored.native } : read.native;
  if (read.exact) stored.exact = read.exact;
  // txwire compresses nothing, so on its text an encoding is one that the app copied from a message that it had read.
  if (!stored.base64 && !stored.foreign && !isFromPlain(stored)) stored.encoding = undefined;
  if (stored.foreign && !(HEADER.check in headers)) exactName(`${id} ${transaction}`, `Its ${HEADER.id}`);
  const error = alone ? undefined : boundaryFault(first, position, count);
  if (error) stored.fault = { reason: 'torn', error };
  return fragment;
}

function boundaryFault(first: boolean, position: number, count: number | undefined): string | undefined {
  if (first && position !== 1) return `Message ${position} has the first flag.`;
  if (!first && position === 1) return 'No message has the first flag.';
  return count && count !== position ? `Message ${position} has the last flag, with a count of ${count}.` : undefined;
}

function unescapeValues(headers: WireMessage['headers'], message: StoredMessage): void {
  for (const name of headers[HEADER.escaped]?.split(',') ?? []) {
    const value = jsonIn(headers, name) as string;
    if (name === HEADER.key) message.key = value;
    else message.headers = { ...message.headers, [name]: value };
  }
}

let lastStream: unknown;
let lastIsForeign = true;

/** Checks a fragment from the wire, and places it in its stream. */
export function readFragment(stream: unknown, input: unknown): Fragment {
  const fragment = readAs(fragmentSchema, input);
  // Messages come in long runs of one stream, so this saves checking it each time.
  if (stream !== lastStream) {
    lastIsForeign = !isOpenedByTxwire(readAs(v.optional(streamSchema), stream));
    lastStream = stream;
  }
  for (const message of fragment.letters) {
    if (lastIsForeign && !fragment.uncommitted) message.foreign = true;
    if (!message.source) continue;
    message.headers = headersAtSource(message);
    message.native = { source: { system: message.source.system, ...message.source.native } };
  }
  if (stream === undefined || fragment.uncommitted) fragment.number = undefined;
  else if (fragment.number === undefined) throw malformed('it names a stream and has no counter');
  else fragment.stream = stream as string;
  return fragment;
}

export function readAs<T>(schema: v.GenericSchema<unknown, T>, input: unknown): T {
  const result = v.safeParse(schema, input, ABORT_EARLY);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = v.getDotPath(issue);
  throw malformed(path ? `${path} is not valid` : issue.type === 'check' ? issue.message : 'it has the wrong shape');
}

const ABORT_EARLY = { abortEarly: true };

export function numberIn(headers: WireMessage['headers'], name: string): number | undefined {
  const text = headers[name];
  if (text === undefined) return undefined;
  if (!/^\d{1,15}$/.test(text)) throw malformed(`${name} is not a whole number`);
  return Number(text);
}

function jsonIn(headers: WireMessage['headers'], name: string): unknown {
  const text = headers[name];
  return text === undefined ? undefined : readJson(text, name);
}

export function readJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw malformed(`${what} is not JSON`);
  }
}

export function malformed(cause: string): TxwireError {
  return new TxwireError('UNREADABLE', `The message does not follow txwire's wire format: ${cause}.`);
}
