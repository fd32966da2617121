import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { extname } from 'node:path';
import type { Bus, MetricsOptions } from '@txwire/core';
import { describeError, hasCode, validate } from '@txwire/core/adapter';
import * as v from 'valibot';
import { ASSETS } from './assets.ts';
import { textOf } from './body.ts';
import { changesTo } from './changes.ts';
import { admit, Refusal } from './guard.ts';
import { looksAt } from './looks.ts';
import type { Call, Route } from './route.ts';

export interface DashboardOptions extends MetricsOptions {
  /** At least 16 characters. Whoever has it can read held messages, and retry, edit, discard or erase them. */
  token: string;
  /** Where it is mounted, such as `/txwire`. Leave it out under a router that takes the prefix off, as Express does. */
  basePath?: string | undefined;
  /** Refuses every change. */
  readOnly?: boolean | undefined;
}

/** Answers every request that it is given, and never throws. */
export type DashboardHandler = (request: IncomingMessage, response: ServerResponse) => void;

interface Reply {
  readonly status?: number;
  readonly body?: string | Buffer;
  readonly headers: OutgoingHttpHeaders;
}

const optionsSchema = v.strictObject({
  token: v.pipe(v.string(), v.regex(/^[!-~]{16,}$/, 'must be 16 or more ASCII characters, with no spaces')),
  basePath: v.optional(v.pipe(v.string(), v.regex(/^(\/[\w.~-]+)*\/?$/, 'must be a path, such as /txwire')), ''),
  readOnly: v.optional(v.boolean(), false),
  counters: v.optional(v.picklist(['process', 'replicas'])),
});

const PROGRESS_MS = 100;

const ASSET_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const ALWAYS: OutgoingHttpHeaders = {
  'cache-control': 'no-store',
  'content-security-policy':
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

/** The last two keep compression and nginx from holding lines back. */
const IN_LINES: OutgoingHttpHeaders = {
  ...ALWAYS,
  'content-type': 'application/x-ndjson',
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
};

/**
 * The dashboard, its API and `/metrics`, as a handler for `node:http` or any router built on it. The page itself has no
 * data and is open to all. Everything else needs `Authorization: Bearer` and the token.
 */
// biome-ignore lint/suspicious/noExplicitAny: it shows any bus, whatever its bodies and its store.
export function dashboard(bus: Bus<any, any>, options: DashboardOptions): DashboardHandler {
  const { token, readOnly, counters, ...given } = validate(optionsSchema, options, 'dashboard');
  const basePath = given.basePath.replace(/\/$/, '');
  const routes = routesOf(bus, readOnly);

  async function answer(request: IncomingMessage & { originalUrl?: string }, call: Call): Promise<Reply> {
    const [whole = '', query] = (request.url ?? '').split(/\?(.*)/s);
    if (!`${whole}/`.startsWith(`${basePath}/`)) throw notFound();
    const path = whole.slice(basePath.length);
    if (request.method === 'GET' && (path === '' || path === '/')) {
      // The page's links are relative, so its address must end in a slash.
      const last = (request.originalUrl ?? whole).split('?')[0]?.split('/').at(-1);
      return last ? { status: 308, headers: { location: `./${last}/` } } : asset('index.html');
    }
    if (request.method === 'GET' && /^\/[a-z]+\.(js|css|svg)$/.test(path)) return asset(path.slice(1));
    admit(request, token);
    if (request.method === 'GET' && path === '/metrics') {
      const headers = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' };
      return { headers, body: await bus.metrics({ counters }) };
    }
    const route = routes.get(`${request.method} ${path}`);
    if (!route) throw notFound();
    return json(await route(Object.fromEntries(new URLSearchParams(query)), call));
  }

  return (request, response) => {
    answer(request, callOf(request, response))
      .catch(replyTo)
      .then(({ status = 200, headers, body }) => {
        if (!response.headersSent) response.writeHead(status, { ...ALWAYS, ...headers }).end(body);
        else response.end(status === 200 ? `{"answer":${body}}\n` : `${body}\n`);
      })
      .catch(() => response.destroy());
  };
}

/** By method and path. */
function routesOf(bus: Bus, readOnly: boolean): Map<string, Route> {
  const refuse: Route = () => Promise.reject(new Refusal(403, 'This dashboard is read-only.'));
  return new Map([
    ...Object.entries(looksAt(bus, readOnly)).map(([name, route]) => [`GET /api/${name}`, route] as const),
    ...Object.entries(changesTo(bus)).map(([name, route]) => [`POST /api/${name}`, readOnly ? refuse : route] as const),
  ]);
}

/** Once a route reports progress, the reply is JSON Lines: each has `progress`, and the last has `answer` or `error`. */
function callOf(request: IncomingMessage, response: ServerResponse): Call {
  const gone = new AbortController();
  response.once('close', () => gone.abort());
  let quietUntil = 0;
  return {
    signal: gone.signal,
    text: () => textOf(request),
    progress(soFar) {
      if (response.writableEnded || performance.now() < quietUntil) return;
      quietUntil = performance.now() + PROGRESS_MS;
      if (!response.headersSent) response.writeHead(200, IN_LINES);
      response.write(`${JSON.stringify({ progress: soFar })}\n`);
    },
  };
}

const notFound = (): Refusal => new Refusal(404, 'There is nothing at this address.');

function asset(name: string): Reply {
  const body = ASSETS.get(name);
  if (body === undefined) throw notFound();
  return { body, headers: { 'content-type': ASSET_TYPES[extname(name)] } };
}

function json(value: unknown, status = 200, headers: OutgoingHttpHeaders = {}): Reply {
  return { status, body: JSON.stringify(value ?? null), headers: { ...headers, 'content-type': 'application/json' } };
}

function replyTo(error: unknown): Reply {
  const status = statusOf(error);
  return json({ error: describeError(error) }, status, status === 401 ? { 'www-authenticate': 'Bearer' } : {});
}

function statusOf(error: unknown): number {
  if (error instanceof Refusal) return error.status;
  if (
    hasCode(
      error,
      'INVALID_OPTION',
      'INVALID_NAME',
      'INVALID_TRIGGER',
      'INVALID_MESSAGE',
      'MESSAGE_TOO_LARGE',
      'UNSUPPORTED',
    )
  )
    return 400;
  if (hasCode(error, 'NOT_READY')) return 409;
  return hasCode(error, 'STORE_UNAVAILABLE', 'CLOSED') ? 503 : 500;
}
