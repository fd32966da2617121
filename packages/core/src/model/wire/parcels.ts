import type { Outgoing } from '../../ports/broker.ts';
import { digest } from '../names.ts';
import { JSON_TYPE } from './body.ts';
import { HEADER, toPlain } from './headers.ts';
import { cut, type Letter, type Slice, singles } from './slice.ts';

/** One broker message, and what it carries. */
export interface Parcel {
  readonly message: Outgoing;
  readonly slices: readonly Slice[];
}

const PACK_BYTES = 256 * 1024;
const packLimit = (maxMessageBytes: number): number => Math.min(PACK_BYTES, maxMessageBytes / 2);
/** Packing saves the broker's cost for each message, which stops mattering at about this size. */
const PACKED_BODY_LENGTH = 32 * 1024;

/** A broker message for each letter. A slice with none, which only an exclusive destination has, is a pack. */
export function plainParcels(slice: Slice, packing: Packing): Parcel[] {
  return singles(slice).map((single) => {
    if (single.letters.length === 0) return packOf([single], [encode(single)], packing);
    const message = toPlain(single) as Outgoing & { copyId: string };
    message.copyId = `${packing.copy}:${single.id}:${single.from ?? 1}`;
    return { message, slices: [single] };
  });
}

export function isPackable(letter: Letter): boolean {
  return letter.native === undefined && letter.body.length <= PACKED_BODY_LENGTH;
}

export interface Packing {
  /** Sets this publication apart from any other of the same messages. */
  readonly copy: string;
  /** The type that routes these messages, where one does. */
  readonly type?: string | undefined;
  /** Names the sender of uncommitted parts, which have no stream yet. */
  readonly sender?: string | undefined;
}

/** Slices of one stream, in as few broker messages as fit. What gains nothing from a pack travels plain. */
export function packedParcels(slices: readonly Slice[], maxMessageBytes: number, packing: Packing): Parcel[] {
  const limit = packLimit(maxMessageBytes);
  const parcels: Parcel[] = [];
  let open: Slice[] = [];
  let texts: string[] = [];
  let bytes = 0;
  const close = (): void => {
    if (open.length > 0) parcels.push(packOf(open, texts, packing));
    [open, texts, bytes] = [[], [], 0];
  };
  const add = (slice: Slice): void => {
    const text = slice.uncommitted || slice.letters.every(isPackable) ? encode(slice) : undefined;
    const size = text === undefined ? Number.POSITIVE_INFINITY : Buffer.byteLength(text) + 1;
    if (size > limit && slice.letters.length > 1) {
      cut(slice, slice.letters.length >> 1).forEach(add);
      return;
    }
    if (bytes + size > limit) close();
    // An uncommitted message never travels plain, where it would look committed.
    if (text === undefined || (size > limit && !slice.uncommitted)) {
      parcels.push(...plainParcels(slice, packing));
      return;
    }
    open.push(slice);
    texts.push(text);
    bytes += size;
  };
  slices.forEach(add);
  close();
  return parcels;
}

/** Leaves out the stream, which the pack names once, and what only the sender's store needs. */
function encode(slice: Slice): string {
  const { id, number, from, count, letters, expiresAt, after, follows, voids, derivedIds, uncommitted } = slice;
  return JSON.stringify({
    id,
    number,
    from,
    count,
    letters,
    expiresAt,
    after,
    follows,
    voids,
    derivedIds,
    uncommitted,
  });
}

function packOf(slices: Slice[], texts: string[], { copy, type, sender }: Packing): Parcel {
  const first = slices[0] as Slice;
  const body = Buffer.from(
    `{"stream":${JSON.stringify(first.stream ?? null)},"sender":${JSON.stringify(sender ?? null)},"slices":[${texts.join()}]}`,
  );
  return { message: packMessage(digest(`${copy}:${first.id}:${first.from ?? 1}`), body, type), slices };
}

function packMessage(id: string, body: Buffer, type?: string): Outgoing {
  return { id, copyId: id, body, contentType: JSON_TYPE, type, headers: { [HEADER.kind]: 'pack' } };
}

/** The message for text that is a pack already, if it is not too large for one. */
export function readyPack(id: string, text: string, maxMessageBytes: number): Outgoing | undefined {
  const body = Buffer.from(text);
  return body.length <= packLimit(maxMessageBytes) ? packMessage(id, body) : undefined;
}
