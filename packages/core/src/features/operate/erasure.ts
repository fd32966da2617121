import type { StoredMessage } from '../../model/wire/fragment.ts';
import { HEADER } from '../../model/wire/headers.ts';
import type { Writes } from '../../ports/store-writes.ts';

/** Which of one destination's messages are to lose their content. */
export interface Erasure {
  readonly destination: string;
  /** Text that the stored form of each of them has. It spares parsing the rest. */
  readonly hint: string;
  /** Their key, if they share one. */
  readonly key?: string | undefined;
  /** What is to stand in the message's place, if it is one of them. */
  replace(message: StoredMessage): StoredMessage | undefined;
}

export interface Erased {
  /** The copies of messages, responses and records that were removed. */
  removed: number;
  /** The transactions among those that had yet to be published or handled. */
  undelivered: number;
  /** The ids of held transactions that lost some messages and have, or may yet get, others. They need an operator. */
  torn: string[];
  /** The ids of unpublished transactions that will go out with placeholders. Each receiver holds them as `unreadable`. */
  unreadable: string[];
  /** Extensions' sets of records that nothing on this bus knows how to erase, such as sagas before `inspectSagas`. */
  unreached: string[];
}

/** Gives the writes that end any requests among these messages, which may now never be published. */
export type OnUnsent = (
  unsent: readonly { readonly transaction: string; readonly message: StoredMessage }[],
) => Promise<Writes>;

/** A delivery that could not be read is kept with its headers as they came. */
export const keyOf = ({ key, headers }: StoredMessage): string | undefined => key ?? headers?.[HEADER.key];

const MARK = 'txwire-erased';

/** Keeps what order and duplicates depend on. An empty body is no JSON, so a receiver holds it and calls no handler. */
export function placeholderFor({ id, key, type, meta, after, across, place }: StoredMessage): StoredMessage {
  return { body: '', headers: { [MARK]: '1' }, id, key, type, meta, after, across, place };
}

export const isPlaceholder = ({ body, headers }: StoredMessage): boolean => body === '' && headers?.[MARK] === '1';
