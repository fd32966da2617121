import type { Link } from '../../ports/broker.ts';
import { hasCode } from '../errors.ts';
import type { Source, StoredMessage } from './fragment.ts';
import { encodingIn, HEADER_NAME, PREFIX } from './headers.ts';

/** Where a message is bridged to. */
export interface Target {
  readonly name: string;
  readonly sendVia: readonly { readonly link: Link }[];
}

/**
 * A message's headers as the target can carry them, and a record of all else that it had on the broker that it came from.
 * Over several bridges, the record stays that of the first broker.
 */
export function forCrossing(message: StoredMessage, system: string, target: Target): Partial<StoredMessage> {
  const { encoding, native, exact, headers: given = {} } = message;
  const headers = new Map<string, string>();
  const changed = new Map<string, string | null>();
  const add = (name: string, value: string): void => {
    if (Object.hasOwn(given, name) || !carries(target, { [name]: value })) return;
    headers.set(name, value);
    changed.set(name, null);
  };
  for (const [name, value] of Object.entries(given)) {
    if (carries(target, { [name]: value })) headers.set(name, value);
    else {
      changed.set(name, value);
      add(percentEncoded(name), value);
    }
  }
  if (encoding && encodingIn(given) === undefined) add('Content-Encoding', encoding);
  const first: Source = message.source ?? { system, id: message.nativeId, native, exact };
  return {
    encoding,
    headers: headers.size > 0 ? Object.fromEntries(headers) : undefined,
    source: { ...first, headers: changed.size > 0 ? Object.fromEntries(changed) : undefined },
  };
}

function carries({ name: destination, sendVia }: Target, headers: Record<string, string>): boolean {
  if (!Object.keys(headers).every((name) => HEADER_NAME.test(name) && !name.startsWith(PREFIX))) return false;
  try {
    for (const { link } of sendVia) link.check(destination, { headers });
    return true;
  } catch (error) {
    // Any other fault, such as size, would be no better elsewhere in the message, and shows when that is published.
    return !hasCode(error, 'INVALID_MESSAGE');
  }
}

export function percentEncoded(name: string): string {
  return encodeURIComponent(name.toWellFormed()).replace(/[()]/g, (char) => (char === '(' ? '%28' : '%29'));
}
