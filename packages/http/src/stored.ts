import type { OutgoingHttpHeader, OutgoingHttpHeaders } from 'node:http';
import { type Answer, PASSING_HEADERS } from './answer.ts';

/**
 * The route's part of a response, as plain JSON. What middleware set, such as a session cookie, a request id or CORS,
 * belongs to one request, so it is never in here, not even as a piece of a header that the route added to.
 */
export interface Stored {
  readonly status: number;
  /** The route's values; `null` for a header that it removed. */
  readonly headers: Record<string, OutgoingHttpHeader | null>;
  /** For the headers that the route added to. Its values for the others replace the middleware's. */
  readonly joins?: Record<string, Join>;
  /** In base64. */
  readonly body: string;
}

/** Either the route's lines follow the middleware's, less those that it took out, or its text surrounds theirs. */
type Join = { readonly without: string[] } | { readonly prefix: string; readonly suffix: string };

export const COOKIE = 'set-cookie';

export const linesOf = (value: OutgoingHttpHeader | null | undefined): string[] => [value ?? []].flat().map(String);

/** What tells a header's lines apart. A cookie keeps its name from one request to the next, and not its value. */
export const nameOf = (line: string): string => (line.split('=', 1)[0] as string).trim();

/** Whether a header says how to read the body's bytes, and so must go with them whole. */
export const describesBody = (name: string): boolean =>
  /^(content-(type|encoding|language|range|digest)|etag|(repr-)?digest)$/.test(name);

/** `before` has the headers as the route found them. */
export function toStored(before: OutgoingHttpHeaders, { status, headers: after, body }: Answer): Stored {
  const headers: Stored['headers'] = {};
  const joins: Record<string, Join> = {};
  for (const name of Object.keys({ ...before, ...after })) {
    const [was, is] = [linesOf(before[name]), linesOf(after[name])];
    if (PASSING_HEADERS.has(name) || String(was) === String(is)) continue;
    // Cookies always join: middleware that set none for this request may set one for a repeat.
    if (name === COOKIE || is.some((line) => was.includes(line))) {
      headers[name] = is.filter((line) => !was.includes(line));
      joins[name] = { without: was.filter((line) => !is.includes(line)).map(nameOf) };
      continue;
    }
    const around = describesBody(name) ? undefined : surroundings(was, is.join(', '));
    if (around) joins[name] = around;
    else headers[name] = after[name] ?? null;
  }
  return { status, headers, joins, body: body.toString('base64') };
}

/** Finds the middleware's value as whole items of a list, as in `Vary: Origin, Accept`. */
function surroundings(was: string[], text: string): Join | undefined {
  for (const inner of [was.join(', '), was.join(',')]) {
    for (let at = inner ? text.indexOf(inner) : -1; at >= 0; at = text.indexOf(inner, at + 1)) {
      const [prefix, suffix] = [text.slice(0, at), text.slice(at + inner.length)];
      const isWhole = /(^|[,;])$/.test(prefix.trimEnd()) && (/^\s*([,;]|$)/.test(suffix) || /[,;]\s*$/.test(inner));
      if (isWhole) return { prefix, suffix };
    }
  }
  return undefined;
}

/** The response to a repeat, whose own middleware has set `before`. */
export function fromStored(before: OutgoingHttpHeaders, { status, headers: own, joins = {}, body }: Stored): Answer {
  const headers: OutgoingHttpHeaders = { ...before, 'idempotent-replayed': 'true' };
  for (const [name, value] of Object.entries(own)) headers[name] = value ?? undefined;
  for (const [name, join] of Object.entries(joins)) {
    const theirs = linesOf(before[name]);
    if ('without' in join) {
      headers[name] = [...theirs.filter((line) => !join.without.includes(nameOf(line))), ...linesOf(own[name])];
    } else if (theirs.length > 0) headers[name] = join.prefix + theirs.join(', ') + join.suffix;
    else headers[name] = (join.prefix + join.suffix.replace(/^[,;\s]+/, '')).replace(/[,;]\s*$/, '');
  }
  return { status, headers, body: Buffer.from(body, 'base64') };
}
