import { createHash } from 'node:crypto';
import { type Bus, type Tx, TxwireError } from '@txwire/core';
import { hasCode, refuseUnknown } from '@txwire/core/adapter';
import { type Answer, problem } from './answer.ts';
import { type Exchange, Rollback, Turn } from './exchange.ts';
import type { Stored } from './stored.ts';

export interface IdempotencyOptions<Request> {
  /** Names the authenticated user or tenant. Each has keys of its own, so none can be given another's response. */
  caller(request: Request): string | number | Promise<string | number>;
  /** A JSON value or bytes that stands for the content, beside the method and URL. Default: the parsed body. */
  fingerprint?(request: Request): unknown;
  /** With `false`, a request with no key runs in a transaction and is not stored. By default it gets 400. */
  required?: boolean;
  /** The longest that a route may take before it is rolled back, with a 503. Default 30 s. */
  timeoutMs?: number;
  /** A larger response is rolled back, with a 500. Default 1 MiB. */
  maxResponseBytes?: number;
}

const KEY = /^[\x20-\x7e]{1,255}$/;

/** Answers each request, or rejects with nothing sent, which leaves the answer to the framework's error handler. */
export function guard<Request, Bodies, Db>(
  bus: Bus<Bodies, Db>,
  options: IdempotencyOptions<Request>,
  call: string,
): (exchange: Exchange<Request, Tx<Bodies, Db>>) => Promise<void> {
  type Current = Exchange<Request, Tx<Bodies, Db>>;
  check(bus, options, call);
  const { required = true, timeoutMs = 30_000, maxResponseBytes = 2 ** 20 } = options;

  async function decide(exchange: Current, turn: Turn<Tx<Bodies, Db>>): Promise<Answer> {
    const { request, incoming, url, headers } = exchange;
    const header = incoming.headers['idempotency-key'];
    if (header === undefined) {
      if (required) return problem(400, 'This request needs an Idempotency-Key header.', headers);
      return bus.transaction((tx) => turn.run(tx));
    }
    // The IETF draft has the key in quotes, and most clients send it bare.
    const key = String(header).replace(/^"(.*)"$/, '$1');
    if (!KEY.test(key))
      return problem(400, 'The Idempotency-Key must be 1 to 255 printable ASCII characters.', headers);
    const caller: unknown = await options.caller(request);
    if (!(typeof caller === 'string' ? caller : Number.isFinite(caller)))
      throw new TxwireError('INVALID_OPTION', `${call}: "caller" gave no name. Authenticate before this route.`);
    if (!options.fingerprint && isUnread(exchange))
      return problem(415, 'This route does not read a body of that Content-Type.', headers);
    const content = options.fingerprint ? await options.fingerprint(request) : exchange.body;
    const fingerprint = {
      method: incoming.method,
      url,
      ...(content instanceof Uint8Array ? { bytes: digest(content) } : { content }),
    };
    try {
      const id = `http:${digest(JSON.stringify([String(caller), key]))}`;
      // A repeat is told at once that the first is in progress, so `once` must not wait for it.
      const stored: Stored = await bus.once(id, { fingerprint, timeoutMs, wait: false }, (tx) => turn.runToStore(tx));
      return await turn.answerWith(stored);
    } catch (error) {
      if (hasCode(error, 'ID_REUSED'))
        return problem(422, 'This Idempotency-Key was used for a different request.', headers);
      if (!hasCode(error, 'NOT_READY')) throw error;
      const detail = 'A request with this Idempotency-Key is in progress. Try again.';
      return problem(409, detail, { ...headers, 'retry-after': '1' });
    }
  }

  return (exchange) => {
    const turn = new Turn(exchange, { timeoutMs, maxResponseBytes });
    return decide(exchange, turn).then(
      (answer) => turn.end({ answer }),
      (thrown) => turn.end(thrown instanceof Rollback ? thrown.outcome : { thrown }),
    );
  };
}

/** Content that the parsed body does not show could differ between two requests that look the same. */
function isUnread({ incoming, body }: Pick<Exchange<unknown, never>, 'incoming' | 'body'>): boolean {
  const { 'content-length': length = 0, 'content-type': type = '', 'transfer-encoding': chunked } = incoming.headers;
  if (!chunked && Number(length) === 0) return false;
  if (body instanceof Uint8Array) return false;
  return body === undefined || /^multipart\//i.test(type) || !(incoming.readableEnded || incoming.readableDidRead);
}

const digest = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('base64url');

function check(bus: unknown, options: IdempotencyOptions<never>, call: string): void {
  const demand = (holds: boolean, fault: string): void => {
    if (!holds) throw new TxwireError('INVALID_OPTION', `${call}: ${fault}.`);
  };
  demand(typeof Object(bus).once === 'function', 'give it a bus, and await txwire() first');
  refuseUnknown(options ?? {}, ['caller', 'fingerprint', 'required', 'timeoutMs', 'maxResponseBytes'], call);
  demand(typeof options?.caller === 'function', '"caller" must be a function that names the authenticated user');
  demand(['undefined', 'function'].includes(typeof options.fingerprint), '"fingerprint" must be a function');
  demand(['undefined', 'boolean'].includes(typeof options.required), '"required" must be true or false');
  for (const name of ['timeoutMs', 'maxResponseBytes'] as const) {
    const value = options[name] ?? 1;
    demand(
      Number.isInteger(value) && value >= 1 && value <= 2 ** 30,
      `"${name}" must be a whole number from 1 to 2^30`,
    );
  }
}
