import { isUtf8 } from 'node:buffer';
import { isUint8Array } from 'node:util/types';
import { TxwireError } from '../errors.ts';
import { isFromPlain, type StoredMessage } from './fragment.ts';
import { hasInexactNumber, LONG_ESCAPE, unserialisable, writeJson } from './json.ts';
import { BODY_ROOM, type Room, requireRoom } from './size.ts';
import { readText, unreadable } from './text.ts';

export const JSON_TYPE = 'application/json';
const TEXT_TYPE = 'text/plain; charset=utf-8';
const BYTES_TYPE = 'application/octet-stream';
const LARGE_BYTES = 1024 * 1024;

export type Body = Pick<StoredMessage, 'body' | 'base64' | 'contentType'>;

/**
 * Refuses a value that is too large or would not come back as it went in. `toJSON` is honoured, and `undefined`
 * properties are left out.
 */
export function encodeBody(value: unknown, room: Room = BODY_ROOM): Body {
  if (typeof value === 'string') {
    requireRoom(value, room);
    if (!value.isWellFormed()) throw unserialisable('the text has half of a surrogate pair, which UTF-8 cannot carry');
    return { body: value, contentType: TEXT_TYPE };
  }
  if (!isUint8Array(value)) return { body: writeJson(value, room) };
  requireRoom(value, room);
  return { ...fromBytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength)), contentType: BYTES_TYPE };
}

export function fromBytes(bytes: Buffer): Body {
  const text = isUtf8(bytes) ? bytes.toString() : undefined;
  // A buffer of zeros is valid UTF-8, and would be stored at six times its size.
  if (text !== undefined && (bytes.length < LARGE_BYTES || text.search(LONG_ESCAPE) < 0)) return { body: text };
  return { body: bytes.toString('base64'), base64: true };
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

/** Bytes come as they arrived. Text and JSON are read as their producer declared them, exactly or not at all. */
export function decodeBody(
  message: StoredMessage,
  format: BodyFormat = formatOf(message.contentType),
  onInflated?: (length: number) => void,
): unknown {
  if (message.portion) throw new TxwireError('UNREADABLE', message.fault?.error ?? 'The message is too large to read.');
  if (format === 'bytes') return toBytes(message);
  const marked = textOf(message);
  if (message.encoding) onInflated?.(marked.length);
  // A string that was given to `send` comes back as it went, even if it starts with a byte-order mark.
  if (format === 'text' && message.contentType === TEXT_TYPE && !isForeign(message)) return marked;
  const text = withoutMark(marked);
  if (format === 'text') return text;
  const value = parseBody(text);
  if (isForeign(message) && hasInexactNumber(text))
    throw unreadable('has a number that JavaScript cannot hold exactly');
  return value;
}

/** A JSON body, for a caller that wants only its strings. Its numbers may be rounded. */
export function peekJson(message: StoredMessage): unknown {
  return parseBody(withoutMark(textOf(message)));
}

const isForeign = (message: StoredMessage): boolean => message.foreign || isFromPlain(message);

function textOf(message: StoredMessage): string {
  const { base64, encoding, contentType } = message;
  const isUtf8Text = !base64 && !encoding && (!contentType || contentType === TEXT_TYPE || !contentType.includes(';'));
  return isUtf8Text ? message.body : readText(toBytes(message), contentType, encoding);
}

const withoutMark = (text: string): string => (text.startsWith('\ufeff') ? text.slice(1) : text);

function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw unreadable('is not valid JSON');
  }
}

/** JSON that is equal for equal values, whatever the order of their properties. */
export const sortedJson = (value: unknown): string => JSON.stringify(value, sortKeys);

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
