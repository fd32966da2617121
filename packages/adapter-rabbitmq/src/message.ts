import { type Original, type Outgoing, TxwireError, validate, type WireMessage } from '@txwire/core/adapter';
import type { Message, Options } from 'amqplib';
import * as v from 'valibot';
import { MAX_NAME_BYTES, shortString } from './options.ts';
import { asText, encodedBytes, fromData, mayHaveChanged, type Table, toData } from './table.ts';

/** amqplib encodes a header table into a buffer of 64 KiB. */
const MAX_HEADER_BYTES = 65_000;
const BYTES_PER_TABLE_ENTRY = 6;

/** Headers that a quorum queue adds, and that differ between deliveries of one message. */
const DELIVERY_HEADERS = ['x-delivery-count', 'x-acquired-count'];

/** The server sends a message to each queue that these name. */
const ROUTING_HEADERS = ['CC', 'BCC'];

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

const READ_PROPERTIES = ['messageId', 'contentType', 'type', ...NATIVE_PROPERTIES] as const;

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
    if (ROUTING_HEADERS.includes(name)) {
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

export function publishOptions(message: Outgoing): Options.Publish {
  const { id, contentType, type, headers, native, original } = message;
  checkShort('"id"', id);
  checkShort('"type"', type);
  checkShort('the content type', contentType);
  const options = { persistent: true, mandatory: true, messageId: id, contentType, type, headers };
  if (original) return checkSize(original.system === 'rabbitmq' ? { ...options, ...restored(original) } : options);
  return native ? { ...validate(nativeSchema, native, 'RabbitMQ "native"', 'INVALID_MESSAGE'), ...options } : options;
}

/** A bridged message's properties and headers as its producer set them, less those that the server would act on again. */
function restored({ native = {}, exact, headers: text }: Original): Options.Publish {
  // The server refuses any `userId` but that of the connection.
  const { userId: _, ...settable } = nativeSchema.entries;
  const properties = Object.entries(settable)
    .filter(([name, schema]) => native[name] !== undefined && v.is(schema, native[name]))
    .map(([name]) => [name, native[name]]);
  const typed = Object.entries(Object(exact?.headers)).map(([name, data]) => [name, fromData(data)]);
  const headers: Table = { ...text, ...Object.fromEntries(typed) };
  for (const name of ROUTING_HEADERS) delete headers[name];
  // `txw-source` only repeats the headers that were just restored, so it is left out if there is no room for both.
  if (encodedBytes(headers) > MAX_HEADER_BYTES) delete headers['txw-source'];
  return { ...Object.fromEntries(properties), headers };
}

/** Nothing has checked the headers of a bridged message, and amqplib 0.10 would cut off those that do not fit. */
function checkSize(options: Options.Publish): Options.Publish {
  const bytes = encodedBytes(options.headers);
  if (bytes <= MAX_HEADER_BYTES) return options;
  throw new TxwireError('MESSAGE_TOO_LARGE', `RabbitMQ takes ${MAX_HEADER_BYTES} bytes of headers, not ${bytes}`);
}

export class IncomingMessage implements WireMessage {
  readonly id: string | undefined;
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly contentEncoding: string | undefined;
  readonly type: string | undefined;
  readonly headers: Record<string, string>;
  readonly #raw: Message;

  constructor(raw: Message, typeFromRoutingKey: boolean) {
    const { messageId, contentType, contentEncoding, type, headers } = raw.properties;
    this.id = messageId || undefined;
    this.body = raw.content;
    this.contentType = contentType || undefined;
    this.contentEncoding = contentEncoding || undefined;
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

  get exact(): Record<string, unknown> | undefined {
    const table: Table = this.#raw.properties.headers ?? {};
    if (table === this.headers) return undefined;
    const typed = Object.keys(this.headers).filter((name) => typeof table[name] !== 'string');
    if (typed.length === 0) return undefined;
    return { headers: Object.fromEntries(typed.map((name) => [name, toData(table[name])])) };
  }

  get inexact(): string | undefined {
    const { properties } = this.#raw;
    for (const name of READ_PROPERTIES) if (mayHaveChanged(properties[name])) return `The property ${name}`;
    for (const name in this.headers) {
      if (mayHaveChanged(name) || mayHaveChanged(properties.headers?.[name]))
        return `The header ${JSON.stringify(name)}`;
    }
    return undefined;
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
