import type { Link } from '../../ports/broker.ts';
import { hasCode } from '../errors.ts';
import { encodingIn, HEADER_NAME, PREFIX } from './headers.ts';
import type { Letter, Source } from './slice.ts';

/** Where a letter is bridged to. */
export interface Target {
  readonly name: string;
  readonly sendVia: readonly { readonly link: Link }[];
}

/**
 * A letter's headers as the target can carry them, and a record of all else that it had on the broker that it came from.
 * Over several bridges, the record stays that of the first broker.
 */
export function forCrossing(letter: Letter, system: string, target: Target): Partial<Letter> {
  const { encoding, native, exact, headers: given = {} } = letter;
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
  const first: Source = letter.source ?? { system, id: letter.nativeId, native, exact };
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
