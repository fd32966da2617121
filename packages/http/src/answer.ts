import { type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from 'node:http';

/** A whole response to one request. */
export interface Answer {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer;
}

/** These describe one connection or moment, so Node writes them afresh. */
export const PASSING_HEADERS = new Set(['connection', 'content-length', 'date', 'keep-alive', 'transfer-encoding']);

/** An error of the middleware's own, as RFC 9457 problem details. */
export function problem(status: number, detail: string, headers: OutgoingHttpHeaders): Answer {
  const body = Buffer.from(JSON.stringify({ title: STATUS_CODES[status], status, detail }));
  return { status, headers: { ...headers, 'content-type': 'application/problem+json' }, body };
}

export function replaceHeaders(response: ServerResponse, headers: OutgoingHttpHeaders): void {
  for (const name of response.getHeaderNames()) if (!PASSING_HEADERS.has(name)) response.removeHeader(name);
  // Removing one of the others that was never set would stop Node from writing it.
  if (response.hasHeader('content-length')) response.removeHeader('content-length');
  for (const [name, value] of Object.entries(headers)) {
    // Node keeps the list that it is given, and appends to it.
    if (value !== undefined && name !== 'content-length')
      response.setHeader(name, Array.isArray(value) ? [...value] : value);
  }
}

export function deliver(response: ServerResponse, { status, headers, body }: Answer): void {
  const hasBody = status !== 204 && status !== 304;
  replaceHeaders(response, headers);
  if (hasBody && !response.hasHeader('transfer-encoding')) response.setHeader('content-length', body.length);
  response.statusCode = status;
  response.end(body);
}
