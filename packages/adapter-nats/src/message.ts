import { unescape as percentDecode } from 'node:querystring';
import { type Original, type Outgoing, TxwireError, type WireMessage } from '@txwire/core/adapter';
import { type MsgHdrs, MsgHdrsImpl } from 'nats';
import type { Address } from './names.ts';

const COPY_ID = 'Nats-Msg-Id';
const EXPECTED_STREAM = 'Nats-Expected-Stream';
const ID = 'Txwire-Id';
const TYPE = 'Txwire-Type';
const CONTENT_TYPE = 'Content-Type';
const SOURCE = 'txw-source';

/** JetStream stores 65,535 bytes of headers. This leaves room for the ones that carry the ids and types. */
const MAX_HEADER_BYTES = 60_000;
const BYTES_PER_HEADER_LINE = 4;

/** Older servers find their own headers by searching the whole block, so they would obey one inside a value. */
const SERVER_HEADER = /Nats-[\w-]+:/;

function isReserved(name: string): boolean {
  return name === ID || name === TYPE || name === CONTENT_TYPE || name.includes('Nats-');
}

export function checkMessage({ headers, native }: Pick<WireMessage, 'headers' | 'native'>): void {
  let bytes = 0;
  for (const name in headers) {
    const value = headers[name] as string;
    if (isReserved(name)) {
      throw new TxwireError('INVALID_MESSAGE', `The header "${name}" is reserved on NATS`);
    }
    if (SERVER_HEADER.test(value)) {
      throw new TxwireError('INVALID_MESSAGE', `NATS would read the value of "${name}" as a header of its own`);
    }
    bytes += name.length + Buffer.byteLength(value) + BYTES_PER_HEADER_LINE;
  }
  if (bytes > MAX_HEADER_BYTES) {
    throw new TxwireError('MESSAGE_TOO_LARGE', `NATS takes ${MAX_HEADER_BYTES} bytes of headers, not ${bytes}`);
  }
  for (const field in native) {
    throw new TxwireError('INVALID_MESSAGE', `NATS has no native fields to set, so it cannot carry "${field}"`);
  }
}

export function headersOf(message: Outgoing, stream: string | undefined): MsgHdrs {
  const { copyId, id, type, contentType, headers, original } = message;
  const record: Record<string, string[]> = Object.create(null);
  record[COPY_ID] = [percentEncode(copyId)];
  record[ID] = [percentEncode(id)];
  if (stream) record[EXPECTED_STREAM] = [stream];
  if (type !== undefined) record[TYPE] = [percentEncode(type)];
  if (contentType !== undefined) {
    if (/\p{Cc}/u.test(contentType) || SERVER_HEADER.test(contentType)) {
      throw new TxwireError('INVALID_MESSAGE', 'The content type cannot be written as a NATS header');
    }
    record[CONTENT_TYPE] = [contentType];
  }
  if (original?.system === 'nats') restore(record, original);
  else for (const name in headers) record[name] = [headers[name] as string];
  // This JSON can quote the server's own headers. The escape hides them from the server, and reads the same.
  const source = headers[SOURCE];
  if (source) record[SOURCE] = [source.replaceAll('Nats-', 'Nats\\u002d')];
  // `set` would search and check every header again for each one added.
  return MsgHdrsImpl.fromRecord(record);
}

/** Adds a bridged message's headers as its producer set them, less those that the server would act on again. */
function restore(record: Record<string, string[]>, { headers, exact }: Original): void {
  const repeated = new Map(Object.entries(Object(exact?.headers)));
  for (const name in headers) {
    if (isReserved(name) || !/^[!-9;-~]+$/.test(name)) continue;
    const values = [repeated.get(name) ?? headers[name]].flat().map(String);
    if (values.every((value) => !/[\r\n]/.test(value) && !SERVER_HEADER.test(value))) record[name] = values;
  }
}

function percentEncode(text: string): string {
  return text.replace(/[^!-$&-~]+/g, encodeURIComponent).replaceAll('Nats-', 'Nats%2D');
}

/** What plain and JetStream messages have in common, in both clients. */
export interface RawMessage {
  readonly subject: string;
  readonly data: Uint8Array;
  readonly headers?: Iterable<[string, string[]]> | undefined;
}

/** Where JetStream keeps a message. */
export interface Position {
  readonly stream: string;
  readonly sequence: number;
  /** When it was stored. This tells apart the messages that get one sequence number before and after a wipe. */
  readonly timestamp: string;
  readonly deliveries: number;
}

/** Reads `$JS.ACK.[domain.account.]stream.durable.deliveries.sequence.delivery.timestamp.pending`. */
export function positionOf(ackSubject: string): Position {
  const tokens = ackSubject.split('.');
  const at = tokens.length === 9 ? 2 : 4;
  return {
    stream: tokens[at] as string,
    deliveries: Number(tokens[at + 2]),
    sequence: Number(tokens[at + 3]),
    timestamp: tokens[at + 5] as string,
  };
}

export function brokerIdOf({ stream, sequence, timestamp }: Position): string {
  return `${stream}:${sequence}:${timestamp}`;
}

export class IncomingMessage implements WireMessage {
  readonly id: string | undefined;
  readonly copyId: string | undefined;
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  readonly headers: Record<string, string> = {};
  readonly exact: { headers: Record<string, string[]> } | undefined;
  readonly #raw: RawMessage;
  readonly #position: Position | undefined;

  constructor(raw: RawMessage, position: Position | undefined, address?: Address) {
    const { data } = raw;
    let plainId: string | undefined;
    let otherCase: string | undefined;
    for (const [name, values] of raw.headers ?? []) {
      const value = values.length === 1 ? (values[0] as string) : values.join(', ');
      if (name === ID) this.id = percentDecode(value);
      else if (name === TYPE) this.type = percentDecode(value);
      else if (name === CONTENT_TYPE) this.contentType = value;
      else if (name === COPY_ID) plainId = value;
      else if (name !== EXPECTED_STREAM) {
        if (name === '__proto__') this.headers = { ...this.headers, [name]: value };
        else this.headers[name] = value;
        if (values.length > 1) this.exact = { headers: { ...this.exact?.headers, [name]: values } };
        if (name.length === CONTENT_TYPE.length && name.toLowerCase() === 'content-type') otherCase = value;
      }
    }
    if (this.id) this.copyId = percentDecode(plainId ?? '');
    this.id ||= plainId || undefined;
    this.contentType ??= otherCase;
    if (address?.route?.subjectFromType) this.type ??= address.type(raw.subject);
    this.body = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    this.#raw = raw;
    this.#position = position;
  }

  get native(): Record<string, unknown> {
    const { subject } = this.#raw;
    return this.#position ? { subject, stream: this.#position.stream, sequence: this.#position.sequence } : { subject };
  }

  /** Both clients read headers as UTF-8, and keep nothing of the bytes that are not. */
  get inexact(): string | undefined {
    for (const [name, values] of this.#raw.headers ?? []) {
      if (values.some((value) => value.includes('\ufffd'))) return `The header ${JSON.stringify(name)}`;
    }
    return undefined;
  }
}
