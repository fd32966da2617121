import { isUtf8 } from 'node:buffer';

/** AMQP's typed header values, in amqplib's form: as text for handlers, and as JSON data that keeps their types. */
export type Table = Record<string, unknown>;

export function asText(value: unknown): string {
  if (Buffer.isBuffer(value)) return isUtf8(value) ? value.toString() : `base64:${value.toString('base64')}`;
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Extends amqplib's notation for explicit types to the values that JSON lacks. */
export function toData(value: unknown): unknown {
  if (Buffer.isBuffer(value)) return { '!': 'base64', value: value.toString('base64') };
  if (Object.is(value, -0)) return { '!': 'number', value: '-0' };
  if (typeof value === 'number' && !Number.isFinite(value)) return { '!': 'number', value: String(value) };
  return mapItems(value, toData);
}

export function fromData(data: unknown): unknown {
  const { '!': type, value } = Object(data);
  if (type === 'base64') return Buffer.from(String(value), 'base64');
  if (type === 'number') return { '!': 'double', value: Number(value) };
  return mapItems(data, fromData);
}

function mapItems(value: unknown, convert: (item: unknown) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => convert(item));
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, convert(item)]));
}

/** amqplib reads every string as UTF-8 and every 64-bit integer as a number, and keeps nothing of what that changes. */
export function mayHaveChanged(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('\ufffd');
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64;
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return false;
  return Object.entries(value).some(([name, item]) => mayHaveChanged(name) || mayHaveChanged(item));
}

/** At least as many bytes as a value takes on the wire. */
export function encodedBytes(value: unknown): number {
  if (typeof value === 'string' || Buffer.isBuffer(value)) return 5 + Buffer.byteLength(value);
  if (typeof value !== 'object' || value === null) return 9;
  let bytes = 5;
  for (const name in value) bytes += 1 + Buffer.byteLength(name) + encodedBytes(value[name as keyof object]);
  return bytes;
}
