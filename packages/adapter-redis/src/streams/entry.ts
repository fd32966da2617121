import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type Outgoing, TxwireError, validate, type WireMessage } from '@txwire/core/adapter';
import * as v from 'valibot';
import type { Item } from '../shared/feed.ts';
import { asJson, asResp, asText, listFields, pairsOf, restoreFields } from './fields.ts';

/** An entry as Redis sends it: its id, then names and values in turn. A deleted one has no fields. */
export type RawEntry = readonly [id: Buffer, fields: readonly Buffer[] | null];

interface Layout {
  readonly key: string;
  readonly bodyField: string;
  /** Set if a client gave the fields as text, and may have replaced some of their bytes. */
  readonly inexact?: string | undefined;
}

export const BODY_FIELD = 'body';
// Not `id`: plain producers use that for an entity's id, and a second event about the entity would be dropped.
const ID_FIELD = 'txwire-id';
const TYPE_FIELD = 'type';
const CONTENT_TYPE_FIELD = 'content-type';
/** Goes before a header whose name is taken. No header name has a colon. */
const ESCAPE = 'header:';
/** Lua passes at most 8,000 values to a command. */
const MAX_FIELDS = 3900;
/** The most that the fields besides the body may have in all. They are read as text, which must fit in the heap. */
const MAX_TEXT_BYTES = 8 * 1024 * 1024;

export const bodyFieldSchema = v.pipe(
  v.string(),
  v.nonEmpty(),
  v.notValues([ID_FIELD, TYPE_FIELD, CONTENT_TYPE_FIELD]),
);

const nativeSchema = v.strictObject({ fields: v.optional(v.record(v.string(), v.string())) });

function isTaken(name: string, bodyField: string): boolean {
  return name === bodyField || name === ID_FIELD || name === TYPE_FIELD || name === CONTENT_TYPE_FIELD;
}

export function checkEntry({ bodyField }: Layout, message: Pick<WireMessage, 'headers' | 'native'>): void {
  const { fields = {} } = message.native ? validate(nativeSchema, message.native, 'native', 'INVALID_MESSAGE') : {};
  const names = Object.keys(fields);
  const clash = names.find(
    (name) => isTaken(name, bodyField) || Object.hasOwn(message.headers, name) || /^(txw-|header:)/.test(name),
  );
  if (clash !== undefined) throw new TxwireError('INVALID_MESSAGE', `native: the field "${clash}" is already in use`);
  if (names.length + Object.keys(message.headers).length > MAX_FIELDS) {
    throw new TxwireError('INVALID_MESSAGE', `A Redis entry can have at most ${MAX_FIELDS} headers and fields`);
  }
}

type Value = string | Buffer;

/** Appends the number of values in the message's entry, and then those values. */
export function appendEntry(args: Value[], { bodyField }: Layout, message: Outgoing): void {
  const start = args.push('');
  const original = message.original?.system === 'redis' ? message.original : undefined;
  const fields = original && restoreFields(original.exact?.fields, message.body);
  if (fields && fields.length <= MAX_FIELDS) appendRestored(args, bodyField, message, fields);
  else {
    args.push(bodyField, message.body, ID_FIELD, message.id);
    if (message.type !== undefined) args.push(TYPE_FIELD, message.type);
    if (message.contentType !== undefined) args.push(CONTENT_TYPE_FIELD, message.contentType);
    for (const [name, value] of Object.entries((original ?? message).headers)) {
      args.push(isTaken(name, bodyField) ? ESCAPE + name : name, value);
    }
    if (message.native?.fields) args.push(...Object.entries<string>({ ...message.native.fields }).flat());
  }
  args[start - 1] = String(args.length - start);
}

/** A bridged entry has its producer's fields in their order, and then those that a txwire receiver needs. */
function appendRestored(args: Value[], bodyField: string, message: Outgoing, fields: [Value, Value | null][]): void {
  const { id, body, type, contentType, original } = message;
  for (const [name, value] of fields) {
    if (value === null) args.push(bodyField, body);
    else if (name !== ID_FIELD && !name.toString().startsWith('txw-')) args.push(name, value);
  }
  // A reader takes the last field of each name.
  const last = new Map(fields.map(([name, value]) => [value === null ? bodyField : name, value]));
  if (last.get(bodyField) !== null) args.push(bodyField, body);
  args.push(ID_FIELD, id);
  if (type !== undefined && !last.has(TYPE_FIELD)) args.push(TYPE_FIELD, type);
  if (contentType !== undefined && last.get(CONTENT_TYPE_FIELD) !== contentType)
    args.push(CONTENT_TYPE_FIELD, contentType);
  for (const [name, value] of Object.entries(original?.headers ?? {}))
    if (name.startsWith('txw-')) args.push(name, value);
}

class EntryMessage implements WireMessage {
  readonly id: string | undefined;
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  readonly inexact: string | undefined;
  readonly tooLarge: string | undefined;
  headers: Record<string, string> = {};
  readonly #stream: string;
  readonly #entryId: string;
  readonly #fields: readonly Buffer[];
  /** The value of the field that has the body. */
  readonly #body: Buffer | undefined;
  #repeats = false;

  constructor({ key, bodyField, inexact }: Layout, entryId: string, fields: readonly Buffer[]) {
    this.inexact = inexact;
    this.#stream = key;
    this.#entryId = entryId;
    this.#fields = fields;
    const bodyNameBytes = Buffer.byteLength(bodyField);
    let textBytes = 0;
    for (let i = 0; i + 1 < fields.length; i += 2) {
      const [name, value] = [fields[i] as Buffer, fields[i + 1] as Buffer];
      textBytes += name.length + value.length;
      if (name.length === bodyNameBytes && name.toString() === bodyField) this.#body = value;
    }
    if (textBytes - (this.#body?.length ?? 0) > MAX_TEXT_BYTES) {
      this.tooLarge =
        `The entry has more than ${MAX_TEXT_BYTES} bytes outside its "${bodyField}" field, so it was kept whole, as a ` +
        `RESP array. Put the payload in "${bodyField}", or name its field as the route's bodyField.`;
      this.body = asResp(fields);
      this.#fields = [];
      return;
    }
    for (let i = 0; i + 1 < fields.length; i += 2) {
      if (fields[i + 1] === this.#body) continue;
      const [name, value] = [asText(fields[i] as Buffer), asText(fields[i + 1] as Buffer)];
      if (name === ID_FIELD) this.id = value;
      else if (name === TYPE_FIELD) this.type = value;
      else if (name === CONTENT_TYPE_FIELD) this.contentType = value;
      else if (this.#body) this.#addHeader(isEscaped(name, bodyField) ? name.slice(ESCAPE.length) : name, value);
    }
    this.body = this.#body ?? asJson(pairsOf(fields));
    if (!this.#body) this.contentType = 'application/json';
  }

  #addHeader(name: string, value: string): void {
    if (Object.hasOwn(this.headers, name)) {
      this.headers[name] += `, ${value}`;
      this.#repeats = true;
    } else if (name === '__proto__') this.headers = { ...this.headers, [name]: value };
    else this.headers[name] = value;
  }

  /** `base64` has a plain producer's fields that are not text. */
  get native(): Record<string, unknown> {
    const native = { stream: this.#stream, entryId: this.#entryId };
    if (this.#isRegular) return native;
    const binary = pairsOf(this.#fields).filter(([, value]) => value !== this.#body && !isUtf8(value));
    const base64 = Object.fromEntries(binary.map(([name, value]) => [asText(name), value.toString('base64')]));
    return binary.length > 0 ? { ...native, base64 } : native;
  }

  get exact(): Record<string, unknown> | undefined {
    if (this.#isRegular || this.#fields.length === 0) return undefined;
    return { fields: listFields(pairsOf(this.#fields), this.#body) };
  }

  /** Whether it is as txwire writes entries, so that its body and headers say everything. */
  get #isRegular(): boolean {
    return this.id !== undefined && this.id === this.headers['txw-id'] && !this.#repeats;
  }
}

function isEscaped(name: string, bodyField: string): boolean {
  return name.startsWith(ESCAPE) && isTaken(name.slice(ESCAPE.length), bodyField);
}

export class Entry implements Item {
  readonly id: string;
  readonly message: WireMessage;
  readonly redelivered: boolean;
  readonly #fields: readonly Buffer[];

  constructor(layout: Layout, id: string, fields: readonly Buffer[], redelivered: boolean) {
    this.id = id;
    this.message = new EntryMessage(layout, id, fields);
    this.redelivered = redelivered;
    this.#fields = fields;
  }

  /** The entry id alone is not enough: a producer that numbers its own entries starts again after a wipe. */
  get brokerId(): string {
    const hash = createHash('sha256');
    for (const field of this.#fields) hash.update(`${field.length}:`).update(field);
    return `${this.id}/${hash.digest('base64url').slice(0, 22)}`;
  }
}
