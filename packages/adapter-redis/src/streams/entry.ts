import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type Outgoing, TxwireError, validate, type WireMessage } from '@txwire/core/adapter';
import * as v from 'valibot';
import type { Item } from '../shared/feed.ts';

/** An entry as Redis sends it: its id, then names and values in turn. A deleted one has no fields. */
export type RawEntry = readonly [id: Buffer, fields: readonly Buffer[] | null];

interface Layout {
  readonly key: string;
  readonly bodyField: string;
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

/** Appends the number of values in the message's entry, and then those values. */
export function appendEntry(args: (string | Buffer)[], { bodyField }: Layout, message: Outgoing): void {
  const start = args.push('');
  args.push(bodyField, message.body, ID_FIELD, message.id);
  if (message.type !== undefined) args.push(TYPE_FIELD, message.type);
  if (message.contentType !== undefined) args.push(CONTENT_TYPE_FIELD, message.contentType);
  for (const [name, value] of Object.entries(message.headers)) {
    args.push(isTaken(name, bodyField) ? ESCAPE + name : name, value);
  }
  if (message.native?.fields) args.push(...Object.entries<string>({ ...message.native.fields }).flat());
  args[start - 1] = String(args.length - start);
}

function* pairs(fields: readonly Buffer[]): Generator<[name: string, value: Buffer]> {
  for (let i = 0; i + 1 < fields.length; i += 2) yield [String(fields[i]), fields[i + 1] as Buffer];
}

class EntryMessage implements WireMessage {
  readonly id: string | undefined;
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  readonly headers: Record<string, string> = {};
  readonly #stream: string;
  readonly #entryId: string;
  readonly #fields: readonly Buffer[];
  readonly #bodyField: string;

  constructor({ key, bodyField }: Layout, entryId: string, fields: readonly Buffer[]) {
    this.#stream = key;
    this.#entryId = entryId;
    this.#fields = fields;
    this.#bodyField = bodyField;
    let body: Buffer | undefined;
    for (let i = 0; i + 1 < fields.length; i += 2) {
      const name = (fields[i] as Buffer).toString();
      const value = fields[i + 1] as Buffer;
      if (name === bodyField) body = value;
      else if (name === ID_FIELD) this.id = value.toString();
      else if (name === TYPE_FIELD) this.type = value.toString();
      else if (name === CONTENT_TYPE_FIELD) this.contentType = value.toString();
      else if (name === '__proto__') this.headers = { ...this.headers, [name]: value.toString() };
      else this.headers[name.startsWith(ESCAPE) ? name.slice(ESCAPE.length) : name] = value.toString();
    }
    if (!body) {
      body = Buffer.from(JSON.stringify(Object.fromEntries(Array.from(pairs(fields), ([n, text]) => [n, `${text}`]))));
      this.contentType = 'application/json';
      this.headers = {};
    }
    this.body = body;
  }

  /** `base64` has a plain producer's fields that text cannot hold, so that their bytes are never lost. */
  get native(): Record<string, unknown> {
    const native = { stream: this.#stream, entryId: this.#entryId };
    if (this.id !== undefined) return native;
    const binary = [...pairs(this.#fields)].filter(([name, value]) => name !== this.#bodyField && !isUtf8(value));
    const base64 = Object.fromEntries(binary.map(([name, value]) => [name, value.toString('base64')]));
    return binary.length > 0 ? { ...native, base64 } : native;
  }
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
