import { createHash } from 'node:crypto';
import type { HeldRow } from '../ports/store-rows.ts';

const COMPARED_LENGTH = 300;
/** A status code says what went wrong. Any other word with a digit or an @ says which message it went wrong for. */
const WORDS = /\b(?:status|code|http)\W{1,2}\d{3}\b|[\p{L}\p{N}_@+-]+(?:[.,:/][\p{L}\p{N}_@+-]+)*/giu;
const PARTICULAR = /^(?!(?:status|code|http)\W{1,2}\d{3}$).*[\d@]/i;

/**
 * What the rows of one namespace have in common if one act of an operator would release them all: their error, less what
 * differs from message to message; or for those that wait, their key.
 */
export function causeOf(
  row: Pick<HeldRow, 'namespace' | 'destination' | 'reason' | 'sender' | 'keys' | 'error'>,
): string {
  const { namespace, destination, reason, sender, keys, error } = row;
  const text =
    reason === 'waiting'
      ? `${sender}\n${keys[0] ?? ''}`
      : (error ?? '')
          .replace(WORDS, (word) => (PARTICULAR.test(word) || keys.includes(word) ? '#' : word))
          .slice(0, COMPARED_LENGTH);
  return createHash('sha256').update(`${namespace}\n${destination}\n${reason}\n${text}`).digest('hex').slice(0, 16);
}
