import type { Envelope } from '../options.ts';
import { peekJson } from './body.ts';
import type { StoredMessage } from './fragment.ts';

/** The type that a plain producer put in the body. A message with no envelope keeps its own. */
export function typeInside(message: StoredMessage, envelope: Envelope): string | undefined {
  let value: unknown;
  try {
    value = peekJson(message);
  } catch {
    // It is no envelope. Whether it can be read at all is judged when it is decoded.
    return message.type;
  }
  return envelope.unwrap(value)?.type ?? message.type;
}

/** A body from a sender that has no envelope may look like one, so it counts as one only if it names the message's type. */
export function bodyInside(value: unknown, { type }: StoredMessage, envelope: Envelope | undefined): unknown {
  const inside = envelope?.unwrap(value);
  return inside && inside.type === type ? inside.body : value;
}
