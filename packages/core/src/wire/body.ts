import { isUtf8 } from 'node:buffer';
import { describeError, TxwireError } from '../errors.ts';
import type { Letter } from './slice.ts';

export const JSON_TYPE = 'application/json';
const TEXT_TYPE = 'text/plain; charset=utf-8';
const BYTES_TYPE = 'application/octet-stream';

export type Body = Pick<Letter, 'body' | 'base64' | 'contentType'>;

/** Refuses a value that would not come back as it went in. `toJSON` is honoured, and `undefined` properties are left out. */
export function encodeBody(value: unknown): Body {
  if (value instanceof Uint8Array) {
    return { ...fromBytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength)), contentType: BYTES_TYPE };
  }
  if (typeof value === 'string') {
    if (!value.isWellFormed()) throw unserialisable('the text has half of a surrogate pair, which UTF-8 cannot carry');
    return { body: value, contentType: TEXT_TYPE };
  }
  let body: string;
  try {
    body = JSON.stringify(value);
  } catch (error) {
    throw unserialisable(describeError(error));
  }
  const loss = lossIn(value);
  if (loss) throw unserialisable(`body${loss}, which JSON cannot carry`);
  return { body };
}

function unserialisable(cause: string): TxwireError {
  return new TxwireError('INVALID_MESSAGE', `A body must be a JSON value, a string or bytes: ${cause}.`);
}

/** Finds what `JSON.stringify` drops or changes without a word. */
function lossIn(value: unknown, converted = false): string | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return undefined;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : ` is ${value}`;
  if (typeof value !== 'object') return value === undefined ? ' is undefined' : ` is a ${typeof value}`;
  if (ArrayBuffer.isView(value)) return ' is bytes inside JSON';
  if (value instanceof Date && Number.isNaN(value.valueOf())) return ' is an invalid Date';
  if (!converted && 'toJSON' in value && typeof value.toJSON === 'function') return lossIn(value.toJSON(), true);
  const isArray = Array.isArray(value);
  const tag = Object.prototype.toString.call(value);
  if (!isArray && tag !== '[object Object]') return ` is of type ${tag.slice(8, -1)}`;
  for (const name of isArray ? value.keys() : Object.keys(value)) {
    const item = (value as Record<string, unknown>)[name];
    const loss = item === undefined && !isArray ? undefined : lossIn(item);
    if (loss) return `.${name}${loss}`;
  }
  return undefined;
}

export function fromBytes(bytes: Buffer): Body {
  return isUtf8(bytes) ? { body: bytes.toString() } : { body: bytes.toString('base64'), base64: true };
}

export function toBytes({ body, base64 }: Body): Buffer {
  return Buffer.from(body, base64 ? 'base64' : 'utf8');
}

export function byteLength({ body, base64 }: Body): number {
  return Buffer.byteLength(body, base64 ? 'base64' : 'utf8');
}

export type BodyFormat = 'json' | 'text' | 'bytes';

/** A body with no stated type is read as JSON, so that one which is not fails loudly rather than passing for bytes. */
function formatOf(contentType: string | undefined): BodyFormat {
  if (!contentType || /^[^;]*[/+]json\s*(;|$)/i.test(contentType)) return 'json';
  return /^text\//i.test(contentType) ? 'text' : 'bytes';
}

export function decodeBody(letter: Body, format: BodyFormat = formatOf(letter.contentType)): unknown {
  if (format === 'bytes') return toBytes(letter);
  if (letter.base64) throw unreadable('is not UTF-8 text');
  if (format === 'text') return letter.body;
  try {
    // Programs on Windows often start their JSON with a byte-order mark.
    return JSON.parse(letter.body.startsWith('\ufeff') ? letter.body.slice(1) : letter.body);
  } catch {
    throw unreadable('is not valid JSON');
  }
}

function unreadable(cause: string): TxwireError {
  return new TxwireError(
    'UNREADABLE',
    `The body ${cause}. If a plain producer means it that way, set plain.decode for the destination.`,
  );
}
