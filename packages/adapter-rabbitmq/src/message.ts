import { type Outgoing, TxwireError, validate, type WireMessage } from '@txwire/core/adapter';
import type { Message, Options } from 'amqplib';
import * as v from 'valibot';
import { MAX_NAME_BYTES, shortString } from './options.ts';

/** amqplib encodes a header table into a buffer of 64 KiB. */
const MAX_HEADER_BYTES = 65_000;
const BYTES_PER_TABLE_ENTRY = 6;

/** Headers that a quorum queue adds, and that differ between deliveries of one message. */
const DELIVERY_HEADERS = ['x-delivery-count', 'x-acquired-count'];

const NATIVE_PROPERTIES = [
  'contentEncoding',
  'deliveryMode',
  'priority',
  'correlationId',
  'replyTo',
  'expiration',
  'timestamp',
  'userId',
  'appId',
  'clusterId',
] as const;

const upTo = (max: number) => v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(max));

const nativeSchema = v.partial(
  v.strictObject({
    appId: shortString,
    contentEncoding: shortString,
    correlationId: shortString,
    expiration: v.union([upTo(2 ** 32 - 1), v.pipe(v.string(), v.regex(/^\d{1,9}$/))]),
    priority: upTo(255),
    replyTo: shortString,
    timestamp: upTo(Number.MAX_SAFE_INTEGER),
    userId: shortString,
  }),
);

export function checkMessage({ headers, type, native }: Pick<WireMessage, 'headers' | 'type' | 'native'>): void {
  checkShort('"type"', type);
  let bytes = 0;
  for (const name in headers) {
    if (name === 'CC' || name === 'BCC') {
      throw new TxwireError('INVALID_MESSAGE', `RabbitMQ reserves the header "${name}" for routing`);
    }
    checkShort("a header's name", name);
    bytes += name.length + Buffer.byteLength(headers[name] as string) + BYTES_PER_TABLE_ENTRY;
  }
  if (bytes > MAX_HEADER_BYTES) {
    throw new TxwireError('MESSAGE_TOO_LARGE', `RabbitMQ takes ${MAX_HEADER_BYTES} bytes of headers, not ${bytes}`);
  }
  if (native) validate(nativeSchema, native, 'RabbitMQ "native"', 'INVALID_MESSAGE');
}

function checkShort(what: string, text: string | undefined): void {
  // No UTF-16 unit takes more than three bytes, so most texts need no measuring.
  if (text === undefined || text.length * 3 <= MAX_NAME_BYTES || Buffer.byteLength(text) <= MAX_NAME_BYTES) return;
  throw new TxwireError('INVALID_MESSAGE', `RabbitMQ takes up to ${MAX_NAME_BYTES} bytes for ${what}`);
}

export function publishOptions({ id, contentType, type, headers, native }: Outgoing): Options.Publish {
  checkShort('"id"', id);
  checkShort('"type"', type);
  checkShort('the content type', contentType);
  const options = { persistent: true, mandatory: true, messageId: id, contentType, type, headers };
  return native ? { ...validate(nativeSchema, native, 'RabbitMQ "native"', 'INVALID_MESSAGE'), ...options } : options;
}

export class IncomingMessage implements WireMessage {
  readonly id: string | undefined;
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  readonly headers: Record<string, string>;
  readonly #raw: Message;

  constructor(raw: Message, typeFromRoutingKey: boolean) {
    const { messageId, contentType, type, headers } = raw.properties;
    this.id = messageId || undefined;
    this.body = raw.content;
    this.contentType = contentType || undefined;
    this.type = type || (typeFromRoutingKey && raw.fields.routingKey) || undefined;
    this.headers = textHeaders(headers ?? {});
    this.#raw = raw;
  }

  get native(): Record<string, unknown> {
    const { fields, properties } = this.#raw;
    const native: Record<string, unknown> = { exchange: fields.exchange, routingKey: fields.routingKey };
    for (const name of NATIVE_PROPERTIES) if (properties[name] !== undefined) native[name] = properties[name];
    return native;
  }
}

function textHeaders(table: Record<string, unknown>): Record<string, string> {
  for (const name in table) {
    if (typeof table[name] === 'string') continue;
    const entries = Object.entries(table).filter(([key]) => !DELIVERY_HEADERS.includes(key));
    return Object.fromEntries(entries.map(([key, value]) => [key, asText(value)]));
  }
  return table as Record<string, string>;
}

function asText(value: unknown): string {
  return typeof value === 'object' && !Buffer.isBuffer(value) ? JSON.stringify(value) : String(value);
}
