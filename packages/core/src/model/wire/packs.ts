import type { Outgoing } from '../../ports/broker.ts';
import { digest } from '../names.ts';
import { JSON_TYPE } from './body.ts';
import { cut, type Fragment, type StoredMessage, singles } from './fragment.ts';
import { HEADER, toPlain } from './headers.ts';

/** One broker message, and what it carries. */
export interface Pack {
  readonly message: Outgoing;
  readonly slices: readonly Fragment[];
}

const PACK_BYTES = 256 * 1024;
const packLimit = (maxMessageBytes: number): number => Math.min(PACK_BYTES, maxMessageBytes / 2);
/** Packing saves the broker's cost for each message, which stops mattering at about this size. */
const PACKED_BODY_LENGTH = 32 * 1024;

/** A broker message for each message. A fragment with none, which only an exclusive destination has, is a pack. */
export function unpacked(fragment: Fragment, packing: Packing): Pack[] {
  return singles(fragment).map((single) => {
    if (single.letters.length === 0) return packOf([single], [encode(single)], packing);
    const message = toPlain(single) as Outgoing & { copyId: string };
    message.copyId = `${packing.copy}:${single.id}:${single.from ?? 1}`;
    return { message, slices: [single] };
  });
}

export function isPackable(message: StoredMessage): boolean {
  return message.native === undefined && message.body.length <= PACKED_BODY_LENGTH;
}

export interface Packing {
  /** Sets this publication apart from any other of the same messages. */
  readonly copy: string;
  /** The type that routes these messages, where one does. */
  readonly type?: string | undefined;
  /** Names the sender of uncommitted parts, which have no stream yet. */
  readonly sender?: string | undefined;
}

/** Fragments of one stream, in as few broker messages as fit. What gains nothing from a pack travels plain. */
export function packed(fragments: readonly Fragment[], maxMessageBytes: number, packing: Packing): Pack[] {
  const limit = packLimit(maxMessageBytes);
  const packs: Pack[] = [];
  let open: Fragment[] = [];
  let texts: string[] = [];
  let bytes = 0;
  const close = (): void => {
    if (open.length > 0) packs.push(packOf(open, texts, packing));
    [open, texts, bytes] = [[], [], 0];
  };
  const add = (fragment: Fragment): void => {
    const text = fragment.uncommitted || fragment.letters.every(isPackable) ? encode(fragment) : undefined;
    const size = text === undefined ? Number.POSITIVE_INFINITY : Buffer.byteLength(text) + 1;
    if (size > limit && fragment.letters.length > 1) {
      cut(fragment, fragment.letters.length >> 1).forEach(add);
      return;
    }
    if (bytes + size > limit) close();
    // An uncommitted message never travels plain, where it would look committed.
    if (text === undefined || (size > limit && !fragment.uncommitted)) {
      packs.push(...unpacked(fragment, packing));
      return;
    }
    open.push(fragment);
    texts.push(text);
    bytes += size;
  };
  fragments.forEach(add);
  close();
  return packs;
}

/** Leaves out the stream, which the pack names once, and what only the sender's store needs. */
function encode(fragment: Fragment): string {
  const { id, number, from, count, letters, expiresAt, uncommitted } = fragment;
  const { after, across, siblings, follows, voids, derivedIds } = fragment;
  return JSON.stringify({
    id,
    number,
    from,
    count,
    letters,
    expiresAt,
    after,
    across,
    siblings,
    follows,
    voids,
    derivedIds,
    uncommitted,
  });
}

function packOf(slices: Fragment[], texts: string[], { copy, type, sender }: Packing): Pack {
  const first = slices[0] as Fragment;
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
