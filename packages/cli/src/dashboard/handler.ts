import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { extname } from 'node:path';
import type { Bus, MetricsOptions } from '@txwire/core';
import { describeError, hasCode, validate } from '@txwire/core/adapter';
import * as v from 'valibot';
import { routesOf } from './api.ts';
import { ASSETS } from './assets.ts';
import { admit, Refusal } from './guard.ts';

export interface DashboardOptions extends MetricsOptions {
  /** At least 16 characters. Whoever has it can read held messages, and retry or discard them. */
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

/**
 * The dashboard, its API and `/metrics`, as a handler for `node:http` or any router built on it. The page itself has no
 * data and is open to all. Everything else needs `Authorization: Bearer` and the token.
 */
// biome-ignore lint/suspicious/noExplicitAny: it shows any bus, whatever its bodies and its store.
export function dashboard(bus: Bus<any, any>, options: DashboardOptions): DashboardHandler {
  const { token, readOnly, counters, ...given } = validate(optionsSchema, options, 'dashboard');
  const basePath = given.basePath.replace(/\/$/, '');
  const routes = routesOf(bus, readOnly);

  async function answer(request: IncomingMessage & { originalUrl?: string }): Promise<Reply> {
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
    return json(await route(Object.fromEntries(new URLSearchParams(query))));
  }

  return (request, response) => {
    answer(request)
      .catch(replyTo)
      .then(({ status = 200, headers, body }) => response.writeHead(status, { ...ALWAYS, ...headers }).end(body))
      .catch(() => response.destroy());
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
  if (hasCode(error, 'INVALID_OPTION', 'INVALID_NAME', 'INVALID_TRIGGER')) return 400;
  return hasCode(error, 'STORE_UNAVAILABLE', 'CLOSED') ? 503 : 500;
}
