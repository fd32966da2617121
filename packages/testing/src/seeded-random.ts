import { createCipheriv, createHash } from 'node:crypto';
import { type Runtime, TxwireError } from '@txwire/core/adapter';

export type Seed = number | string;

const ZEROS = Buffer.alloc(4096);

/** Randomness that is the same for one seed on every machine: the key stream of a cipher. */
export function seededRandom(seed: Seed): Pick<Runtime, 'random' | 'uuid'> {
  if (typeof seed !== 'string' && !Number.isFinite(seed)) {
    throw new TxwireError('INVALID_OPTION', '"seed" must be a number or a string');
  }
  const cipher = createCipheriv('aes-256-ctr', createHash('sha256').update(String(seed)).digest(), Buffer.alloc(16));
  let pool = Buffer.alloc(0);
  let used = 0;

  /** The offset in `pool` of so many fresh bytes. */
  function draw(bytes: number): number {
    if (used + bytes > pool.length) [pool, used] = [cipher.update(ZEROS), 0];
    used += bytes;
    return used - bytes;
  }

  return {
    random() {
      const at = draw(6);
      return pool.readUIntBE(at, 6) / 2 ** 48;
    },
    uuid() {
      const at = draw(16);
      const hex = pool.toString('hex', at, at + 16);
      const variant = (8 + (pool.readUInt8(at + 8) >> 6)).toString(16);
      return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20)}`;
    },
  };
}
