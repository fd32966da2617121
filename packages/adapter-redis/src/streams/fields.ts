import { isUtf8 } from 'node:buffer';
import * as v from 'valibot';

/** An entry's fields, which are any bytes and may repeat: as text for handlers, and as JSON data that loses nothing. */
export type Pair = readonly [name: Buffer, value: Buffer];

export function pairsOf(fields: readonly Buffer[]): Pair[] {
  const pairs: Pair[] = [];
  for (let i = 0; i + 1 < fields.length; i += 2) pairs.push([fields[i] as Buffer, fields[i + 1] as Buffer]);
  return pairs;
}

export function asText(bytes: Buffer): string {
  const text = bytes.toString();
  return !text.includes('\ufffd') || isUtf8(bytes) ? text : `base64:${bytes.toString('base64')}`;
}

/** The body of an entry that has no field for one. A name that repeats has a list of its values. */
export function asJson(pairs: readonly Pair[]): Buffer {
  const members = new Map<string, string | string[]>();
  for (const [bytes, value] of pairs) {
    const name = asText(bytes);
    const known = members.get(name);
    if (Array.isArray(known)) known.push(asText(value));
    else members.set(name, known === undefined ? asText(value) : [known, asText(value)]);
  }
  return Buffer.from(JSON.stringify(Object.fromEntries(members)));
}

/** The fields as Redis's own protocol writes them, which takes no room in the heap. */
export function asResp(fields: readonly Buffer[]): Buffer {
  const items = fields.flatMap((field) => [Buffer.from(`$${field.length}\r\n`), field, Buffer.from('\r\n')]);
  return Buffer.concat([Buffer.from(`*${fields.length}\r\n`), ...items]);
}

const bytesSchema = v.union([v.string(), v.object({ base64: v.string() })]);
type Bytes = v.InferOutput<typeof bytesSchema>;

/** The value is `null` for the field that has the body, and is left out where the JSON body has it under that name. */
const listSchema = v.array(v.tuple([bytesSchema, v.nullish(bytesSchema)]));

const toData = (bytes: Buffer): Bytes => (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });
const fromData = (data: Bytes): string | Buffer =>
  typeof data === 'string' ? data : Buffer.from(data.base64, 'base64');

/** Lists the fields in order. `body` is the value that is the message's body, if one is. */
export function listFields(pairs: readonly Pair[], body: Buffer | undefined): unknown[] {
  const inJson = !body && new Set(pairs.map(([name]) => asText(name))).size === pairs.length;
  return pairs.map(([name, value]) => {
    if (value === body) return [toData(name), null];
    return inJson && isUtf8(name) && isUtf8(value) ? [toData(name)] : [toData(name), toData(value)];
  });
}

/** The reverse of `listFields`, with `null` still in the body's place. Nothing if the list does not fit the body. */
export function restoreFields(
  list: unknown,
  body: Buffer,
): [name: string | Buffer, value: string | Buffer | null][] | undefined {
  if (!v.is(listSchema, list)) return undefined;
  let members: Record<string, Bytes> | undefined;
  try {
    return list.map(([name, value]) => {
      if (value !== undefined) return [fromData(name), value === null ? null : fromData(value)];
      members ??= JSON.parse(body.toString()) as Record<string, Bytes>;
      return [fromData(name), fromData(members[name as string] as Bytes)];
    });
  } catch {
    return undefined;
  }
}
