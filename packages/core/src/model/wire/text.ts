import { TextDecoder } from 'node:util';
import { brotliDecompressSync, gunzipSync, inflateSync } from 'node:zlib';
import { TxwireError } from '../errors.ts';
import { MAX_BODY_BYTES } from './size.ts';

const MAX_INFLATED_BYTES = Math.min(16 * 1024 * 1024, MAX_BODY_BYTES);
/** A few bytes can inflate to any size, and prefetches and batches count only what arrived. */
const MAX_INFLATION = 100;
const ALWAYS_INFLATED_BYTES = 64 * 1024;

const INFLATERS = new Map([
  ['gzip', gunzipSync],
  ['x-gzip', gunzipSync],
  ['deflate', inflateSync],
  ['br', brotliDecompressSync],
]);
const NO_ENCODING = new Set(['', 'identity', 'binary', '7bit', '8bit']);
const CHARSET = /;\s*charset\s*=\s*"?([^";\s]+)/i;

/** Reads bytes as their producer declared them. A byte-order mark is left in, for the caller to judge. */
export function readText(body: Buffer, contentType: string | undefined, encoding = ''): string {
  const limit = Math.min(Math.max(MAX_INFLATION * body.length, ALWAYS_INFLATED_BYTES), MAX_INFLATED_BYTES);
  let bytes = body;
  let charset = CHARSET.exec(contentType ?? '')?.[1]?.toLowerCase();
  for (const name of encoding.toLowerCase().split(/[,:]/).reverse()) {
    const step = name.trim();
    if (INFLATERS.has(step)) bytes = inflate(bytes, step, limit);
    else if (!NO_ENCODING.has(step)) {
      // Celery and Spring put the charset in AMQP's content encoding.
      decoderOf(step, 'content encoding');
      charset ??= step;
    }
  }
  // Plain "utf-16" leaves the byte order to the mark, and TextDecoder would take it for little-endian regardless.
  if (charset === 'utf-16' && bytes[0] === 0xfe && bytes[1] === 0xff) charset = 'utf-16be';
  const decoder = decoderOf(charset ?? 'utf-8', 'charset');
  try {
    // Without `stream`, Node 20 and 22 read windows-1252 as ISO-8859-1, and lose the euro sign.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    throw unreadable(`is not ${decoder.encoding.toUpperCase()} text`);
  }
}

function inflate(bytes: Buffer, encoding: string, limit: number): Buffer {
  try {
    return (INFLATERS.get(encoding) as typeof gunzipSync)(bytes, { maxOutputLength: limit });
  } catch (error) {
    const tooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    throw unreadable(tooLarge ? `inflates past the limit of ${limit} bytes` : `is not valid ${encoding}`);
  }
}

function decoderOf(charset: string, what: string): TextDecoder {
  try {
    return new TextDecoder(charset, { fatal: true, ignoreBOM: true });
  } catch {
    throw unreadable(`has the unknown ${what} ${JSON.stringify(charset.slice(0, 40))}`);
  }
}

export function unreadable(cause: string): TxwireError {
  return new TxwireError(
    'UNREADABLE',
    `The body ${cause}. If a plain producer means it that way, set plain.decode for the destination.`,
  );
}
