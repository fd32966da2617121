import { randomBytes } from 'node:crypto';

/** The prefix and a random suffix, valid as a queue, stream, schema or database name if the prefix is. */
export function uniqueName(prefix = 'test'): string {
  return `${prefix}_${randomBytes(6).toString('hex')}`;
}
