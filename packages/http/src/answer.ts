import { type OutgoingHttpHeader, type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from 'node:http';

/** A response as it is stored. It is plain JSON. */
export interface Answer {
  readonly status: number;
  /** Only what the route changed; `null` for a header that it removed. */
  readonly headers: Record<string, OutgoingHttpHeader | null>;
  /** In base64. */
  readonly body: string;
}

/** These describe one connection or moment, so Node writes them afresh. */
const UNSTORED = new Set(['connection', 'content-length', 'date', 'keep-alive', 'transfer-encoding']);

/** What earlier middleware set, such as a request id or CORS, belongs to each request, and is not replayed. */
export function changedHeaders(before: OutgoingHttpHeaders, after: OutgoingHttpHeaders): Answer['headers'] {
  const names = Object.keys({ ...before, ...after }).filter(
    (name) => !UNSTORED.has(name) && String(before[name]) !== String(after[name]),
  );
  return Object.fromEntries(names.map((name) => [name, after[name] ?? null]));
}

/** An error of the middleware's own, as RFC 9457 problem details. */
export function problem(status: number, detail: string, headers: Answer['headers'] = {}): Answer {
  const body = Buffer.from(JSON.stringify({ title: STATUS_CODES[status], status, detail })).toString('base64');
  return { status, headers: { 'content-type': 'application/problem+json', ...headers }, body };
}

export function replaceHeaders(response: ServerResponse, headers: OutgoingHttpHeaders | Answer['headers']): void {
  for (const name of response.getHeaderNames()) if (!UNSTORED.has(name)) response.removeHeader(name);
  // Removing one of the others that was never set would stop Node from writing it.
  if (response.hasHeader('content-length')) response.removeHeader('content-length');
  for (const [name, value] of Object.entries(headers)) if (value != null) response.setHeader(name, value);
}

export function deliver(response: ServerResponse, before: OutgoingHttpHeaders, answer: Answer): void {
  const body = Buffer.from(answer.body, 'base64');
  const hasBody = answer.status !== 204 && answer.status !== 304;
  replaceHeaders(response, { ...before, ...answer.headers } as Answer['headers']);
  if (hasBody && !response.hasHeader('transfer-encoding')) response.setHeader('content-length', body.length);
  response.statusCode = answer.status;
  response.end(body);
}
