import { type Envelope, TxwireError } from '@txwire/core';
import { sortedJson } from '@txwire/core/extension';

/**
 * The events of @nestjs/microservices, as a destination's `envelope`. A packet's `pattern` is the message's type, and its
 * `data` is the body.
 */
export const nestPackets: Envelope = {
  wrap(data, pattern) {
    // Nest parses a pattern that is JSON, so the type of an object pattern can go as it is.
    if (pattern !== undefined && data !== undefined) return { pattern, data };
    throw new TxwireError('INVALID_MESSAGE', 'A NestJS packet needs a body, and a "type" to be its pattern.');
  },

  unwrap(value) {
    const { pattern, data, id } = Object(value);
    if (pattern === undefined || pattern === null) return undefined;
    // Handling it would leave its caller to time out, and to ask again for what was done.
    if (id !== undefined)
      throw new Error('It is a request from ClientProxy.send, which txwire cannot answer. Use emit, or bus.request.');
    return { type: patternType(pattern), body: data };
  },
};

/** The type that stands for a pattern. That of `{ cmd: 'sum' }` is its JSON, whatever the order of its keys. */
export function patternType(pattern: string | number | object): string {
  return typeof pattern === 'string' ? pattern : sortedJson(pattern);
}
