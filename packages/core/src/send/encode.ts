import type { Destination, Path } from '../environment/destinations.ts';
import { traceSend } from '../environment/telemetry.ts';
import { TxwireError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import type { SendOptions } from '../model/options.ts';
import { byteLength, encodeBody } from '../model/wire/body.ts';
import type { StoredMessage } from '../model/wire/fragment.ts';
import { HEADER_NAME, PREFIX } from '../model/wire/headers.ts';
import { writeJson } from '../model/wire/json.ts';
import { BODY_ROOM, type Room } from '../model/wire/size.ts';
import { percentEncoded } from '../model/wire/source.ts';

/** Room for txwire's own headers. */
const ENVELOPE_BYTES = 8192;

const HEADER_ROOM: Room = {
  bytes: LIMITS.headerBytes,
  refusal: (size) =>
    tooLarge(`The headers have ${size} bytes, and the limit is ${LIMITS.headerBytes}. Move some into the body.`),
};

/** Makes a message of what a user sent, or says why no broker on its way could carry it. */
export function encodeMessage(destination: Destination, body: unknown, options: SendOptions): StoredMessage {
  const room = roomFor(destination);
  const wrapped = destination.envelope ? destination.envelope.wrap(body, options.type) : body;
  const message: StoredMessage = encodeBody(wrapped, room.bytes < BODY_ROOM.bytes ? room : BODY_ROOM);
  const { id, key, type, native } = options;
  const headers = traceSend(destination, options.headers);
  if (id !== undefined) message.id = id;
  if (key !== undefined) message.key = key;
  if (type !== undefined) message.type = type;
  let besides = 0;
  if (headers) {
    besides += headerBytes(headers);
    message.headers = { ...headers };
  }
  if (native) {
    const text = writeJson(native, NATIVE_ROOM);
    besides += Buffer.byteLength(text);
    message.native = JSON.parse(text);
  }
  for (const { link } of destination.sendVia)
    link.check(destination.name, { headers: headers ?? NO_HEADERS, type, native });
  if (besides > 0 && byteLength(message) + besides > room.bytes)
    throw room.refusal(String(byteLength(message) + besides));
  return message;
}

const NO_HEADERS = {};
const NATIVE_BYTES = 1024 * 1024;
const NATIVE_ROOM: Room = {
  bytes: NATIVE_BYTES,
  refusal: (size) => tooLarge(`"native" has ${size} bytes, and the limit is ${NATIVE_BYTES}. Move some into the body.`),
};

const tooLarge = (message: string): TxwireError => new TxwireError('MESSAGE_TOO_LARGE', message);

/** That of the path that takes least. */
function roomFor({ name, sendVia }: Destination): Room {
  let narrowest: Path | undefined;
  for (const path of sendVia)
    if (!narrowest || path.link.maxMessageBytes < narrowest.link.maxMessageBytes) narrowest = path;
  if (!narrowest) return BODY_ROOM;
  const { name: path, link } = narrowest;
  const bytes = link.maxMessageBytes - Math.min(ENVELOPE_BYTES, link.maxMessageBytes >> 1);
  return {
    bytes,
    refusal: (size) =>
      tooLarge(
        `A message to "${name}" has ${size} bytes, and path "${path}" has room for ${bytes}. Send it in parts, or send a reference to it.`,
      ),
  };
}

function headerBytes(headers: Record<string, string>): number {
  // As JSON, because that is how awkward values travel.
  const bytes = Buffer.byteLength(writeJson(headers, HEADER_ROOM));
  for (const name of Object.keys(headers)) {
    if (HEADER_NAME.test(name) && !name.toLowerCase().startsWith(PREFIX)) continue;
    throw new TxwireError(
      'INVALID_MESSAGE',
      `The header name ${JSON.stringify(name.slice(0, 128))} must be an HTTP token of up to 128 characters that does not start with "${PREFIX}".`,
    );
  }
  return bytes;
}

/** One broker's header names may be illegal on another, so those are percent-encoded. */
export function carriable(headers: Record<string, string> | undefined): Record<string, string> | undefined {
  if (!headers) return undefined;
  const legal = (name: string): string => (HEADER_NAME.test(name) ? name : percentEncoded(name));
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [legal(name), value]));
}
