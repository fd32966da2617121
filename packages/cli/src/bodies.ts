import { isUtf8 } from 'node:buffer';

/** A message as JSON. Bytes that are neither JSON nor text go in `bodyBase64`. */
export function forJson<T extends { body: unknown; bytes: Buffer }>({ body, bytes, ...rest }: T): object {
  return body instanceof Uint8Array ? { ...rest, bodyBase64: bytes.toString('base64') } : { ...rest, body };
}

/** The body as it travels, so that no number in it is rounded. */
export function bodyText({ bytes }: { bytes: Buffer }): string {
  return isUtf8(bytes) ? bytes.toString() : `(${bytes.length} bytes, in base64) ${bytes.toString('base64')}`;
}
