import type { OutgoingHttpHeader, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { type Answer, problem } from './answer.ts';

export interface Capture {
  /** Resolves when the route has ended its response. */
  readonly answer: Promise<Answer>;
  /** Gives the response its own methods back. Nothing has been sent. */
  release(): void;
}

const ENDINGS = ['finish', 'close'] as const;

/** Keeps all that is written to a response in memory. To the route it looks as if it had been sent. */
export function capture(response: ServerResponse, before: OutgoingHttpHeaders, maxBytes: number): Capture {
  const chunks: Buffer[] = [];
  const earlier = new Set(ENDINGS.flatMap((event) => response.rawListeners(event)));
  let bytes = 0;
  let started = false;
  let ended = false;
  let resolve: (answer: Answer) => void;
  const answer = new Promise<Answer>((settle) => {
    resolve = settle;
  });

  function take([chunk, encoding, ...rest]: unknown[]): void {
    started = true;
    const callback = [chunk, encoding, ...rest].find((argument) => typeof argument === 'function');
    if (callback) process.nextTick(callback);
    if (ended || !chunk || chunk === callback) return;
    const copy = Buffer.from(chunk as string, typeof encoding === 'string' ? (encoding as BufferEncoding) : undefined);
    bytes += copy.length;
    if (bytes <= maxBytes) chunks.push(copy);
    else resolve(problem(500, `The response is over maxResponseBytes, which is ${maxBytes}.`, before));
  }

  // A route that waits for its response to finish would otherwise wait for the commit, which waits for the route.
  function tellRoute(): void {
    for (const event of ENDINGS) {
      for (const listener of response.rawListeners(event) as (() => void)[]) {
        if (earlier.has(listener)) continue;
        response.off(event, listener);
        listener.call(response);
      }
    }
  }

  const standIns = {
    writeHead(status: number, ...rest: unknown[]): ServerResponse {
      started = true;
      response.statusCode = status;
      setHeaders(response, rest.find((argument) => typeof argument === 'object') ?? {});
      return response;
    },
    flushHeaders: (): void => take([]),
    write(...args: unknown[]): boolean {
      take(args);
      return true;
    },
    end(...args: unknown[]): ServerResponse {
      take(args);
      ended = true;
      const headers = structuredClone(response.getHeaders());
      const status = Number(response.statusCode);
      // Node would refuse it only when it is sent, by which time it would be stored.
      if (status >= 200 && status <= 999) resolve({ status, headers, body: Buffer.concat(chunks) });
      else resolve(problem(500, `The route's status, ${status}, cannot end a response.`, before));
      process.nextTick(tellRoute);
      return response;
    },
    get headersSent(): boolean {
      return started;
    },
    get writableEnded(): boolean {
      return ended;
    },
  };
  // Earlier middleware, such as compression, may have put its own methods on this very object.
  const own = Object.keys(standIns).map((name) => [name, Object.getOwnPropertyDescriptor(response, name)] as const);
  Object.defineProperties(response, Object.getOwnPropertyDescriptors(standIns));

  function release(): void {
    // What a route that was given up writes after the end is an error event, which must not end the process.
    response.on('error', () => undefined);
    for (const [name, descriptor] of own) {
      if (descriptor) Object.defineProperty(response, name, descriptor);
      else Reflect.deleteProperty(response, name);
    }
  }
  return { answer, release };
}

/** `writeHead` takes an object, or a flat list of names and values in which a name may repeat. */
function setHeaders(response: ServerResponse, headers: object): void {
  if (!Array.isArray(headers)) {
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value as OutgoingHttpHeader);
    return;
  }
  const list: string[] = Array.isArray(headers[0]) ? headers.flat() : headers;
  for (let index = 0; index < list.length; index += 2) response.removeHeader(list[index] as string);
  for (let index = 0; index < list.length; index += 2)
    response.appendHeader(list[index] as string, list[index + 1] as string);
}
