import { digest } from '../names.ts';
import type { PlainMessage, PlainOptions } from '../options.ts';
import { peekJson } from './body.ts';
import type { StoredMessage } from './fragment.ts';

/** What a plain producer calls its message, if anything. Throws rather than give two messages one id. */
export function plainId(
  message: StoredMessage,
  view: PlainMessage,
  plain: PlainOptions,
  isCopy: boolean,
): string | undefined {
  if (plain.id) return exactName(plain.id(view), 'What plain.id gave');
  const event = cloudEventId(message);
  // A service that copied txwire's headers may have copied a CloudEvent's too.
  return exactName(event && isCopy ? withContent(event, message) : (event ?? view.id), 'The message id');
}

/** For an id that came with copied headers, and so may be on several different messages. */
export function withContent(id: string, { body, type }: Pick<StoredMessage, 'body' | 'type'>): string {
  return `${id}#${digest(JSON.stringify([body, type])).slice(0, 22)}`;
}

/** An id or origin as text. Refuses one that may have been two different values before it was read. */
export function exactName(value: unknown, what: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'object') throw new Error(`${what} is an object. Give a string.`);
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER))
    throw new Error(`${what} is not a number that JavaScript holds exactly. Read it as a string.`);
  const text = String(value);
  if (text.includes('\ufffd'))
    throw new Error(`${what} has U+FFFD, which stands for any bytes that are not UTF-8. Set plain.id to read another.`);
  return text || undefined;
}

const ATTRIBUTE = /^(ce[-_]|cloudevents[_:])(id|source)$/i;
const PREFIXES = ['ce-', 'ce_', 'cloudevents_', 'cloudevents:'];

/** A CloudEvent's identity is its source and id together, in headers or in a structured body. */
function cloudEventId(message: StoredMessage): string | undefined {
  if (/^application\/cloudevents\+json/i.test(message.contentType ?? ''))
    return identityOf(peekJson(message)) ?? inHeaders(message.headers);
  return inHeaders(message.headers) ?? inUntypedBody(message);
}

function identityOf(event: unknown): string | undefined {
  const { source, id } = Object(event);
  return source && id && typeof source === 'string' && typeof id === 'string'
    ? JSON.stringify([source, id])
    : undefined;
}

function inHeaders(headers: StoredMessage['headers']): string | undefined {
  const found = new Map<string, string>();
  for (const name in headers) if (ATTRIBUTE.test(name)) found.set(name.toLowerCase(), headers[name] as string);
  if (found.size < 2) return undefined;
  for (const prefix of PREFIXES) {
    const [source, id] = ['source', 'id'].map((attribute) => {
      const value = found.get(prefix + attribute);
      return value && prefix === 'ce-' ? unescaped(value) : value;
    });
    const identity = identityOf({ source, id });
    if (identity) return identity;
  }
  return undefined;
}

/** The bindings that use `ce-` percent-encode values. One that does not decode was not encoded. */
function unescaped(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    return value;
  }
}

/** The NATS binding sends a structured event with no content type. */
function inUntypedBody(message: StoredMessage): string | undefined {
  if (message.contentType !== '' || !message.body.includes('"specversion"')) return undefined;
  try {
    const event = Object(peekJson(message));
    return typeof event.specversion === 'string' && typeof event.type === 'string' ? identityOf(event) : undefined;
  } catch {
    return undefined;
  }
}
