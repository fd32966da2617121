import { getHeapStatistics } from 'node:v8';
import { TxwireError } from '../errors.ts';

/**
 * The largest body that this process sends or reads: a sixteenth of its heap. A body exists several times over on its way
 * between a handler and the store, and running out of memory would stop every other message too.
 */
export const MAX_BODY_BYTES = Math.min(Math.floor(getHeapStatistics().heap_size_limit / 16), 2 ** 28);

export const BODY_LIMIT = `the limit is ${MAX_BODY_BYTES} (a sixteenth of this process's heap, and at most 256 MiB)`;

/** How many bytes a value may have, and how to say that it has more. */
export interface Room {
  readonly bytes: number;
  refusal(size: string): TxwireError;
}

export const BODY_ROOM: Room = {
  bytes: MAX_BODY_BYTES,
  refusal: (size) =>
    new TxwireError(
      'MESSAGE_TOO_LARGE',
      `A body has ${size} bytes, and ${BODY_LIMIT}. Send it in parts, or send a reference to it.`,
    ),
};

/** Measuring a string copies it if it was built by joining, so one that is plainly too long is refused by its length. */
export function requireRoom(content: string | Uint8Array, room: Room): void {
  if (typeof content === 'string') {
    if (content.length * 3 <= room.bytes) return;
    if (content.length > room.bytes) throw room.refusal(`${content.length} or more`);
  }
  const bytes = Buffer.byteLength(content);
  if (bytes > room.bytes) throw room.refusal(String(bytes));
}
