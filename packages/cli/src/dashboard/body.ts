import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { Refusal } from './guard.ts';

const MAX_BYTES = 1024 * 1024;

/**
 * The page sends text under a type of its own, which an app's body parsers leave alone. One that takes every type may
 * have read it all the same.
 */
export async function textOf(request: IncomingMessage & { body?: unknown }): Promise<string> {
  const bytes = request.readableEnded ? keptBy(request.body) : await read(request);
  if (!isUtf8(bytes)) throw new Refusal(400, 'The body must be UTF-8 text.');
  return bytes.toString();
}

function keptBy(parsed: unknown): Buffer {
  if (typeof parsed === 'string' || Buffer.isBuffer(parsed)) return Buffer.from(parsed);
  throw new Refusal(500, "One of the app's body parsers has taken the text. Mount the dashboard before it.");
}

async function read(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  // The connection must outlive a refusal, to carry it.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Refusal(413, 'The dashboard takes a body of at most 1 MiB. Use txwire held edit.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
