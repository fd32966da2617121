import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Bus, Tx } from '@txwire/core';
import { asError } from '@txwire/core/adapter';
import { replaceHeaders } from './answer.ts';
import { guard, type IdempotencyOptions } from './guard.ts';

interface ExpressRequest extends IncomingMessage {
  originalUrl: string;
  body?: unknown;
}

/**
 * Returns a wrapper for Express routes. A wrapped route runs once for each caller and `Idempotency-Key`, in a transaction
 * that it gets as its third argument. Its response is stored in that transaction, and sent only after the commit. A throw
 * or a 5xx rolls back and is not stored.
 */
export function expressIdempotency<Caller extends ExpressRequest, Bodies, Db>(
  bus: Bus<Bodies, Db>,
  options: IdempotencyOptions<Caller>,
) {
  const answer = guard(bus, options, 'expressIdempotency');
  // biome-ignore lint/suspicious/noExplicitAny: the framework's types are not imported, so a route that names none goes unchecked.
  return <Request extends Caller, Response extends ServerResponse = any>(
    route: (request: Request, response: Response, tx: Tx<Bodies, Db>) => unknown,
  ) =>
    (request: Request, response: Response, next: (error?: unknown) => void): void => {
      const headers = structuredClone(response.getHeaders());
      answer({
        request,
        incoming: request,
        response,
        url: request.originalUrl,
        body: request.body,
        headers,
        reset: () => replaceHeaders(response, headers),
        route: (tx) => route(request, response, tx),
        // Express would take a falsy error for leave to go on to the next route.
      }).catch((error) => next(error || asError(error)));
    };
}
