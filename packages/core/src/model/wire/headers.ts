import { crc32 } from 'node:zlib';
import * as v from 'valibot';
import type { Outgoing, WireMessage } from '../../ports/broker.ts';
import { TxwireError } from '../errors.ts';
import { AWKWARD } from '../names.ts';
import { fromBytes, JSON_TYPE, toBytes } from './body.ts';
import { exactName } from './identity.ts';
import { isFromPlain, type Letter, messageId, type Slice, type Source, sliceSchema, sourceSchema } from './slice.ts';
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

/** A slice of one letter as a message that any consumer can read: the body untouched, plus headers. */
export function toPlain(slice: Slice): Omit<Outgoing, 'copyId'> {
  const letter = slice.letters[0] as Letter;
  const { source, type, native, contentType = JSON_TYPE } = letter;
  const id = letter.id ?? messageId(slice.id, slice.from ?? 1, slice.count);
  const body = toBytes(letter);
  const check = checkOf(id, body);
  return {
    id: source?.id ?? id,
    body,
    contentType: contentType || undefined,
    type,
    headers: writeHeaders(slice, id, check, letter.headers),
    native,
    original: source && {
      system: source.system,
      native: source.native,
      exact: source.exact,
      headers: { ...headersAtSource(letter), ...writeHeaders(slice, id, check) },
    },
  };
}

/** Ties txwire's headers to one body. */
export function checkOf(id: string, body: Buffer): string {
  // Node's crc32 forgets its starting value for some empty buffers.
  return String(body.length === 0 ? crc32(id) : crc32(body, crc32(id)));
}

function writeHeaders(slice: Slice, id: string, check: string, given?: Headers): Headers {
  const letter = slice.letters[0] as Letter;
  const position = slice.from ?? 1;
  const headers = escapeValues(letter.key === undefined ? given : { ...given, [HEADER.key]: letter.key });
  headers[HEADER.id] = id;
  headers[HEADER.check] = check;
  if (id !== slice.id) headers[HEADER.transaction] = slice.id;
  if (slice.stream) headers[HEADER.stream] = slice.stream;
  if (slice.number) headers[HEADER.counter] = String(slice.number);
  if (position === 1) headers[HEADER.first] = '1';
  else headers[HEADER.position] = String(position);
  if (slice.count) headers[HEADER.last] = String(slice.count);
  if (slice.expiresAt) headers[HEADER.expires] = String(slice.expiresAt);
  if (slice.after || letter.after)
    headers[HEADER.after] = JSON.stringify([...(slice.after ?? []), ...(letter.after ?? [])]);
  if (slice.follows) headers[HEADER.follows] = JSON.stringify(slice.follows);
  if (slice.voids) headers[HEADER.voids] = JSON.stringify(slice.voids);
  if (letter.meta) headers[HEADER.meta] = JSON.stringify(letter.meta);
  if (letter.source) headers[HEADER.source] = jsonValue(letter.source);
  if (letter.foreign) headers[HEADER.foreign] = '1';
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

/** Undoes what a bridge did to a letter's headers. */
function headersAtSource({ headers, source }: Letter): Headers | undefined {
  if (!source?.headers) return headers;
  const kept = Object.entries({ ...headers, ...source.headers }).filter(
    (entry): entry is [string, string] => entry[1] !== null && !entry[0].startsWith(PREFIX),
  );
  return Object.fromEntries(kept);
}

/** The message as it came, whoever sent it. Unless `everyHeader` is set, txwire's own headers are left out. */
export function letterOf(message: WireMessage, everyHeader = false): Letter {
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
export function fromPlain(message: WireMessage): Slice {
  const { headers } = message;
  const id = headers[HEADER.id];
  const transaction = headers[HEADER.transaction] ?? id;
  const first = isSet(headers[HEADER.first]);
  const position = numberIn(headers, HEADER.position) ?? 1;
  // An id alone is a whole transaction of one message.
  const alone = !first && !(HEADER.transaction in headers || HEADER.position in headers || HEADER.last in headers);
  const count = alone ? 1 : numberIn(headers, HEADER.last);
  const after = jsonIn(headers, HEADER.after);
  const read = letterOf(message);
  read.id = id === messageId(transaction as string, position, count) ? undefined : id;
  read.key = headers[HEADER.key];
  unescapeValues(headers, read);
  read.meta = jsonIn(headers, HEADER.meta) as Letter['meta'];
  read.source = jsonIn(headers, HEADER.source) as Letter['source'];
  read.foreign = HEADER.foreign in headers || undefined;
  read.after = count ? undefined : (after as Letter['after']);
  const slice = readSlice(headers[HEADER.stream], {
    id: transaction,
    from: position,
    letters: [read],
    count,
    number: numberIn(headers, HEADER.counter),
    expiresAt: numberIn(headers, HEADER.expires),
    after: count ? after : undefined,
    follows: jsonIn(headers, HEADER.follows),
    voids: jsonIn(headers, HEADER.voids),
  });
  const letter = slice.letters[0] as Letter;
  letter.native = letter.native ? { ...read.native, ...letter.native } : read.native;
  if (read.exact) letter.exact = read.exact;
  // txwire compresses nothing, so on its text an encoding is one that the app copied from a message that it had read.
  if (!letter.base64 && !letter.foreign && !isFromPlain(letter)) letter.encoding = undefined;
  if (letter.foreign && !(HEADER.check in headers)) exactName(`${id} ${transaction}`, `Its ${HEADER.id}`);
  const error = alone ? undefined : boundaryFault(first, position, count);
  if (error) letter.fault = { reason: 'torn', error };
  return slice;
}

function boundaryFault(first: boolean, position: number, count: number | undefined): string | undefined {
  if (first && position !== 1) return `Message ${position} has the first flag.`;
  if (!first && position === 1) return 'No message has the first flag.';
  return count && count !== position ? `Message ${position} has the last flag, with a count of ${count}.` : undefined;
}

function unescapeValues(headers: WireMessage['headers'], letter: Letter): void {
  for (const name of headers[HEADER.escaped]?.split(',') ?? []) {
    const value = jsonIn(headers, name) as string;
    if (name === HEADER.key) letter.key = value;
    else letter.headers = { ...letter.headers, [name]: value };
  }
}

let lastStream: unknown;
let lastIsForeign = true;

/** Checks a slice from the wire, and places it in its stream. */
export function readSlice(stream: unknown, input: unknown): Slice {
  const slice = readAs(sliceSchema, input);
  // Messages come in long runs of one stream, so this saves checking it each time.
  if (stream !== lastStream) {
    lastIsForeign = !isOpenedByTxwire(readAs(v.optional(streamSchema), stream));
    lastStream = stream;
  }
  for (const letter of slice.letters) {
    if (lastIsForeign && !slice.uncommitted) letter.foreign = true;
    if (!letter.source) continue;
    letter.headers = headersAtSource(letter);
    letter.native = { source: { system: letter.source.system, ...letter.source.native } };
  }
  if (stream === undefined || slice.uncommitted) slice.number = undefined;
  else if (slice.number === undefined) throw malformed('it names a stream and has no counter');
  else slice.stream = stream as string;
  return slice;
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
