import { unescape as percentDecode } from 'node:querystring';
import { type Outgoing, TxwireError, type WireMessage } from '@txwire/core/adapter';
import { type MsgHdrs, MsgHdrsImpl } from 'nats';
import type { Address } from './names.ts';

const COPY_ID = 'Nats-Msg-Id';
const EXPECTED_STREAM = 'Nats-Expected-Stream';
const ID = 'Txwire-Id';
const TYPE = 'Txwire-Type';
const CONTENT_TYPE = 'Content-Type';

/** JetStream stores 65,535 bytes of headers. The rest is room for those above. */
const MAX_HEADER_BYTES = 60_000;
const BYTES_PER_HEADER_LINE = 4;

/** Older servers find their own headers by searching the whole block, so they would obey one inside a value. */
const SERVER_HEADER = /Nats-[\w-]+:/;

export function checkMessage({ headers, native }: Pick<WireMessage, 'headers' | 'native'>): void {
  let bytes = 0;
  for (const name in headers) {
    const value = headers[name] as string;
    if (name === ID || name === TYPE || name === CONTENT_TYPE || name.includes('Nats-')) {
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
  const { copyId, id, type, contentType, headers } = message;
  const record: Record<string, string[]> = { [COPY_ID]: [percentEncode(copyId)], [ID]: [percentEncode(id)] };
  if (stream) record[EXPECTED_STREAM] = [stream];
  if (type !== undefined) record[TYPE] = [percentEncode(type)];
  if (contentType !== undefined) {
    if (/\p{Cc}/u.test(contentType) || SERVER_HEADER.test(contentType)) {
      throw new TxwireError('INVALID_MESSAGE', 'The content type cannot be written as a NATS header');
    }
    record[CONTENT_TYPE] = [contentType];
  }
  for (const name in headers) record[name] = [headers[name] as string];
  // `set` would search and check every header again for each one added.
  return MsgHdrsImpl.fromRecord(record);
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
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  readonly headers: Record<string, string> = {};
  readonly #raw: RawMessage;
  readonly #position: Position | undefined;

  constructor(raw: RawMessage, position: Position | undefined, address?: Address) {
    const { data } = raw;
    let plainId: string | undefined;
    for (const [name, values] of raw.headers ?? []) {
      const value = values.length === 1 ? (values[0] as string) : values.join(', ');
      if (name === ID) this.id = percentDecode(value);
      else if (name === TYPE) this.type = percentDecode(value);
      else if (name === CONTENT_TYPE) this.contentType = value;
      else if (name === COPY_ID) plainId = value;
      else if (name !== EXPECTED_STREAM) this.headers[name] = value;
    }
    this.id ||= plainId || undefined;
    this.contentType ??= this.headers['content-type'];
    if (address?.route?.subjectFromType) this.type ??= address.type(raw.subject);
    this.body = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    this.#raw = raw;
    this.#position = position;
  }

  get native(): Record<string, unknown> {
    const { subject } = this.#raw;
    return this.#position ? { subject, stream: this.#position.stream, sequence: this.#position.sequence } : { subject };
  }
}
