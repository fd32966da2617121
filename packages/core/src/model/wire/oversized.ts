import type { Fragment, StoredMessage } from './fragment.ts';
import { BODY_LIMIT } from './size.ts';

/** Node keeps a base64 string of this size outside the heap. */
const PORTION_BYTES = 1024 * 1024;

/** A message that is too large to read, as a transaction of portions that the store can take a few at a time. */
export function inPortions(id: string, body: Buffer, rest: StoredMessage, cause?: string): Fragment[] {
  const count = Math.ceil(body.length / PORTION_BYTES);
  const error = `${cause ?? `The body has ${body.length} bytes, and ${BODY_LIMIT}.`} Its bytes are held in ${count} parts.`;
  return Array.from({ length: count }, (_, index) => {
    const start = index * PORTION_BYTES;
    const message: StoredMessage = {
      ...(index === 0 ? rest : undefined),
      body: body.toString('base64', start, start + PORTION_BYTES),
      base64: true,
      portion: true,
      fault: { reason: 'unreadable', error },
    };
    return { id, from: index + 1, letters: [message], count: index + 1 === count ? count : undefined };
  });
}
