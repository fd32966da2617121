import { isUtf8 } from 'node:buffer';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { type Answer, replaceHeaders } from './answer.ts';
import { COOKIE, describesBody, linesOf, nameOf } from './stored.ts';

export interface FastifyReply {
  readonly raw: ServerResponse;
  readonly sent: boolean;
  code(status: never): unknown;
  header(name: never, value: never): unknown;
  send(payload?: never): unknown;
  getHeaders(): object;
  removeHeader(name: string): unknown;
}

/** From @fastify/cookie, which keeps all cookies aside until its `onSend` hook. Each takes the cookie's name first. */
const COOKIE_METHODS = ['setCookie', 'cookie', 'clearCookie'];

export const headersOf = (reply: FastifyReply) => structuredClone(reply.getHeaders()) as OutgoingHttpHeaders;

/** Fastify keeps a list of its own beside Node's. */
export function resetHeaders(reply: FastifyReply, headers: OutgoingHttpHeaders): void {
  for (const name of Object.keys(reply.getHeaders())) reply.removeHeader(name);
  replaceHeaders(reply.raw, {});
  for (const [name, value] of Object.entries(headers)) {
    if (value !== undefined) reply.header(name as never, structuredClone(value) as never);
  }
}

/** Tells what a handler set from what `onSend` hooks, such as a session's, add once it has called `send`. */
export class HandlerHeaders {
  readonly #reply: FastifyReply;
  readonly #before: OutgoingHttpHeaders;
  readonly #cookies = new Set<string>();
  readonly #restore: (() => void)[] = [];
  #atSend: OutgoingHttpHeaders | undefined;

  constructor(reply: FastifyReply, before: OutgoingHttpHeaders) {
    this.#reply = reply;
    this.#before = before;
    this.#watch('send', (payload) => {
      this.#atSend = headersOf(reply);
      // Fastify copies the headers of a fetch Response only after the hooks.
      for (const [name, value] of payload instanceof Response ? payload.headers : []) {
        if (name === COOKIE) this.#cookies.add(nameOf(value));
        else this.#atSend[name] = value;
      }
    });
    for (const method of COOKIE_METHODS) this.#watch(method, (name) => this.#atSend ?? this.#cookies.add(String(name)));
  }

  /** The finished response's headers, less the hooks' own. What they say of the body stays, since they may compress it. */
  within(finished: OutgoingHttpHeaders): OutgoingHttpHeaders {
    if (!this.#atSend) return finished;
    const [found, sent] = [linesOf(this.#before[COOKIE]), linesOf(this.#atSend[COOKIE])];
    const names = new Set([...this.#cookies, ...sent.filter((line) => !found.includes(line)).map(nameOf)]);
    const cookies = [
      ...sent.filter((line) => !names.has(nameOf(line))),
      ...linesOf(finished[COOKIE]).filter((line) => names.has(nameOf(line))),
    ];
    const vary = finished['content-encoding'] ? { vary: finished.vary } : {};
    return { ...withBodyHeaders(this.#atSend, finished), ...vary, [COOKIE]: cookies };
  }

  stop(): void {
    for (const restore of this.#restore.splice(0)) restore();
  }

  #watch(name: string, listener: (first: unknown) => unknown): void {
    const reply = Object(this.#reply);
    const method = reply[name];
    if (typeof method !== 'function') return;
    reply[name] = (...args: unknown[]) => {
      listener(args[0]);
      return method.apply(reply, args);
    };
    this.#restore.push(() => {
      reply[name] = method;
    });
  }
}

/**
 * Sends a replay through the `onSend` hooks, so that they give this request the headers that are its own. `written`
 * resolves to what they made of it. Their body is dropped, because the stored one has been through them already.
 */
export async function throughHooks(reply: FastifyReply, replay: Answer, written: Promise<Answer>): Promise<Answer> {
  const { status, headers, body } = replay;
  resetHeaders(reply, headers);
  reply.code(status as never);
  // Hooks expect the text that the serializer makes.
  reply.send((isUtf8(body) ? body.toString() : body) as never);
  const hooked = await written;
  if (hooked.status !== status) return replay;
  // A browser keeps the last cookie of a name, and the handler's overrode the hooks' in the first response.
  const own = linesOf(headers[COOKIE]);
  const [last, first] = [true, false].map((isOwn) =>
    linesOf(hooked.headers[COOKIE]).filter((line) => own.includes(line) === isOwn),
  ) as [string[], string[]];
  return { status, body, headers: { ...withBodyHeaders(hooked.headers, headers), [COOKIE]: [...first, ...last] } };
}

function withBodyHeaders(headers: OutgoingHttpHeaders, source: OutgoingHttpHeaders): OutgoingHttpHeaders {
  return Object.fromEntries([
    ...Object.entries(headers).filter(([name]) => !describesBody(name)),
    ...Object.entries(source).filter(([name]) => describesBody(name)),
  ]);
}
