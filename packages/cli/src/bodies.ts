import { isUtf8 } from 'node:buffer';
import { clipped } from './output.ts';

/** A message as JSON. Bytes that are neither JSON nor text go in `bodyBase64`. */
export function forJson<T extends { body: unknown; bytes: Buffer }>({ body, bytes, ...rest }: T): object {
  return body instanceof Uint8Array ? { ...rest, bodyBase64: bytes.toString('base64') } : { ...rest, body };
}

/** The body as it travels, so that no number in it is rounded. */
export function bodyText({ bytes }: { bytes: Buffer }): string {
  return isUtf8(bytes) ? bytes.toString() : `(${bytes.length} bytes, in base64) ${bytes.toString('base64')}`;
}

/** As `forJson`, where only the decoded body is at hand. */
export function bodyJson<T extends { body: unknown }>(message: T): object {
  return message.body instanceof Uint8Array ? forJson({ ...message, bytes: Buffer.from(message.body) }) : message;
}

/** The start of a decoded body, for a table. */
export function bodySummary(body: unknown): string | undefined {
  if (body instanceof Uint8Array) return `(${body.length} bytes)`;
  return body === undefined ? undefined : clipped(JSON.stringify(body), 80);
}
