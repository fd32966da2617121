import type { Destination } from '../destinations.ts';
import { TxwireError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import type { SendOptions } from '../options.ts';
import { traceSend } from '../telemetry.ts';
import { byteLength, encodeBody } from '../wire/body.ts';
import { PREFIX } from '../wire/headers.ts';
import type { Letter } from '../wire/slice.ts';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]{1,128}$/;
/** Room for txwire's own headers. */
const ENVELOPE_BYTES = 8192;

/** Makes a letter of what a user sent, or says why no broker on its way could carry it. */
export function writeLetter(destination: Destination, body: unknown, options: SendOptions): Letter {
  const letter: Letter = encodeBody(body);
  const { id, key, type, native } = options;
  const headers = traceSend(destination, options.headers);
  if (id !== undefined) letter.id = id;
  if (key !== undefined) letter.key = key;
  if (type !== undefined) letter.type = type;
  if (headers) letter.headers = { ...headers };
  if (native) letter.native = JSON.parse(encodeBody(native).body);
  const bytes = byteLength(letter) + (headers ? headerBytes(headers) : 0);
  for (const { name, link } of destination.sendVia) {
    link.check(destination.name, { headers: headers ?? NO_HEADERS, type, native });
    const room = link.maxMessageBytes - Math.min(ENVELOPE_BYTES, link.maxMessageBytes >> 1);
    if (bytes <= room) continue;
    throw new TxwireError(
      'MESSAGE_TOO_LARGE',
      `A message to "${destination.name}" has ${bytes} bytes, and path "${name}" has room for ${room}. Send it in parts, or send a reference to it.`,
    );
  }
  return letter;
}

const NO_HEADERS = {};

function headerBytes(headers: Record<string, string>): number {
  for (const name of Object.keys(headers)) {
    if (HEADER_NAME.test(name) && !name.toLowerCase().startsWith(PREFIX)) continue;
    throw new TxwireError(
      'INVALID_MESSAGE',
      `The header name ${JSON.stringify(name.slice(0, 128))} must be an HTTP token of up to 128 characters that does not start with "${PREFIX}".`,
    );
  }
  // As JSON, because that is how awkward values travel.
  const bytes = Buffer.byteLength(JSON.stringify(headers));
  if (bytes <= LIMITS.headerBytes) return bytes;
  throw new TxwireError(
    'MESSAGE_TOO_LARGE',
    `The headers have ${bytes} bytes, and the limit is ${LIMITS.headerBytes}. Move some into the body.`,
  );
}

/** One broker's header names may be illegal on another, so those are percent-encoded. */
export function carriable(headers: Record<string, string> | undefined): Record<string, string> | undefined {
  if (!headers) return undefined;
  const legal = (name: string): string =>
    HEADER_NAME.test(name)
      ? name
      : encodeURIComponent(name.toWellFormed()).replace(/[()]/g, (char) => (char === '(' ? '%28' : '%29'));
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [legal(name), value]));
}

/** Roughly what a letter weighs in memory and in the store. */
export function weightOf({ body, headers, key }: Letter): number {
  let weight = body.length + (key?.length ?? 0) + 40;
  for (const name in headers) weight += name.length + (headers[name] as string).length;
  return weight;
}
