import type { IncomingMessage } from 'node:http';
import type { Bus, Tx } from '@txwire/core';
import { type FastifyReply, HandlerHeaders, headersOf, resetHeaders, throughHooks } from './fastify-hooks.ts';
import { guard, type IdempotencyOptions } from './guard.ts';

interface FastifyRequest {
  readonly raw: IncomingMessage;
  readonly url: string;
  readonly body: unknown;
}

/**
 * Returns a wrapper for Fastify handlers. A wrapped handler runs once for each caller and `Idempotency-Key`, in a
 * transaction that it gets as its third argument. Its response is stored in that transaction, with the body as the
 * serializer and hooks left it, and sent only after the commit. A throw or a 5xx rolls back and is not stored.
 */
export function fastifyIdempotency<Caller extends FastifyRequest, Bodies, Db>(
  bus: Bus<Bodies, Db>,
  options: IdempotencyOptions<Caller>,
) {
  const answer = guard(bus, options, 'fastifyIdempotency');
  // biome-ignore lint/suspicious/noExplicitAny: the framework's types are not imported, so a route that names none goes unchecked.
  return <Request extends Caller, Reply extends FastifyReply = any>(
    handler: (request: Request, reply: Reply, tx: Tx<Bodies, Db>) => unknown,
  ) =>
    async function (this: unknown, request: Request, reply: Reply): Promise<void> {
      const headers = headersOf(reply);
      let own: HandlerHeaders | undefined;
      const route = async (tx: Tx<Bodies, Db>): Promise<void> => {
        own = new HandlerHeaders(reply, headers);
        const result = handler.call(this, request, reply, tx);
        // As in Fastify itself, a handler that returns nothing, not even a promise, will send by itself.
        if (result === undefined) return;
        const payload = await result;
        if (!reply.sent) reply.send(payload as never);
      };
      const { raw: incoming, url, body } = request;
      await answer({
        request,
        incoming,
        response: reply.raw,
        url,
        body,
        headers,
        route,
        reset() {
          own?.stop();
          resetHeaders(reply, headers);
        },
        hooks: {
          without: (finished) => own?.within(finished) ?? finished,
          apply: (replay, written) => throughHooks(reply, replay, written),
        },
      });
    };
}
