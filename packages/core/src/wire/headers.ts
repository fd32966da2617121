import * as v from 'valibot';
import { TxwireError } from '../errors.ts';
import { AWKWARD } from '../names.ts';
import type { WireMessage } from '../ports/broker.ts';
import { fromBytes, JSON_TYPE, toBytes } from './body.ts';
import { type Letter, messageId, type Slice, sliceSchema } from './slice.ts';
import { streamSchema } from './stream.ts';

export const PREFIX = 'txw-';

/** docs/wire-format.md specifies these. */
export const HEADER = {
  id: 'txw-id',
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
  escaped: 'txw-escaped',
  kind: 'txw-kind',
} as const;

/** A slice of one letter as a message that any consumer can read: the body untouched, plus headers. */
export function toPlain(slice: Slice): WireMessage & { id: string } {
  const letter = slice.letters[0] as Letter;
  const position = slice.from ?? 1;
  const id = letter.id ?? messageId(slice.id, position, slice.count);
  const headers = escapeValues(
    letter.key === undefined ? letter.headers : { ...letter.headers, [HEADER.key]: letter.key },
  );
  headers[HEADER.id] = id;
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
  const contentType = letter.contentType ?? JSON_TYPE;
  return {
    id,
    body: toBytes(letter),
    contentType: contentType || undefined,
    type: letter.type,
    headers,
    native: letter.native,
  };
}

/** Values that a broker would trim or refuse travel as JSON strings, and one header lists their names. */
function escapeValues(values: Record<string, string> | undefined): Record<string, string> {
  const headers: Record<string, string> = values ? Object.assign({}, values) : {};
  let escaped: string[] | undefined;
  for (const name in values) {
    if (!AWKWARD.test(values[name] as string)) continue;
    headers[name] = JSON.stringify(values[name]).replace(
      /\p{Cc}/gu,
      (char) => `\\u00${char.charCodeAt(0).toString(16)}`,
    );
    escaped = [...(escaped ?? []), name];
  }
  if (escaped) headers[HEADER.escaped] = escaped.join(',');
  return headers;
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
  const { type, native } = message;
  const contentType = message.contentType === JSON_TYPE ? undefined : (message.contentType ?? '');
  return { body, base64, contentType, type, headers: headers && Object.fromEntries(headers), native };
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
  letter.native = read.native;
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

/** Checks a slice from the wire, and places it in its stream. */
export function readSlice(stream: unknown, input: unknown): Slice {
  const slice = readAs(sliceSchema, input);
  // Messages come in long runs of one stream, so this saves checking it each time.
  if (stream !== lastStream) lastStream = readAs(v.optional(streamSchema), stream);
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
