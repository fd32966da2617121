import type { Context } from '../environment/context.ts';
import { TxwireError } from '../model/errors.ts';
import { namespaces } from '../model/names.ts';
import type { StoredMessage } from '../model/wire/fragment.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import type { Segment, SentTransaction } from './sent.ts';

/**
 * A large body is written once, by the commit that sends it, as a record of its own. The outbox row and the segment have only
 * the rest of its message, so numbering neither reads nor copies it. Small ones are cheaper to copy, many to a segment.
 */

export type BodyWrite = RecordWrite & { op: 'put' };

const APART_LENGTH = 32 * 1024;
const RECENT_LENGTH = 16 * 1024 * 1024;

/** A store's text has no NUL. */
export const belongsApart = ({ body }: StoredMessage): boolean => body.length >= APART_LENGTH && !body.includes('\0');

export const isApart = (message: StoredMessage): boolean => !('body' in message);

/** Where the body of the message at `index` of a transaction's `letters` is kept, beside any of its spilled fragments. */
export const bodyRecord = (spillId: string, index: number): Pick<RecordWrite, 'table' | 'namespace' | 'key'> => ({
  table: 'sent',
  namespace: namespaces.chunks(spillId),
  key: `body ${index}`,
});

/** Takes the large bodies out of the messages, and returns the writes that keep them. */
export function setApart(messages: StoredMessage[], spillId: string): BodyWrite[] {
  return messages.flatMap((message, index) => {
    if (!belongsApart(message)) return [];
    const { body, ...rest } = message;
    messages[index] = rest as StoredMessage;
    return { op: 'put', ...bodyRecord(spillId, index), value: body, version: spillId, dueAt: null };
  });
}

export const bodyDeletions = ({ chunks, letters }: SentTransaction): RecordWrite[] =>
  letters.flatMap((message, index) =>
    chunks && isApart(message) ? { op: 'delete', ...bodyRecord(chunks.id, index) } : [],
  );

/** A transaction's `letters`, each with its body unless that is missing. `remembered` is asked before the store. */
export async function withBodies(
  store: Reads,
  { chunks, letters }: SentTransaction,
  remembered: (id: string) => string | undefined = () => undefined,
): Promise<StoredMessage[]> {
  if (!chunks) return letters;
  const { table, namespace } = bodyRecord(chunks.id, 0);
  const keys = letters.map((message, index) => (isApart(message) ? bodyRecord(chunks.id, index).key : undefined));
  const bodies = new Map(keys.flatMap((key) => (key ? [[key, remembered(`${namespace} ${key}`)]] : [])));
  const unknown = [...bodies].flatMap(([key, body]) => (body === undefined ? key : []));
  if (unknown.length > 0)
    for (const { key, value } of await store.get(table, namespace, unknown)) bodies.set(key, value);
  return letters.map((message, index) => {
    const body = bodies.get(keys[index] ?? '');
    return body === undefined ? message : { ...message, body };
  });
}

/** The large bodies that this process has just committed, which it publishes without reading them. */
export class Bodies {
  readonly #context: Pick<Context, 'store'>;
  readonly #recent = new Map<string, string>();
  #length = 0;

  constructor(context: Pick<Context, 'poller' | 'store'>) {
    this.#context = context;
    const forget = (): void => {
      this.#recent.clear();
      this.#length = 0;
    };
    context.poller.on({ when: 'tick', call: forget });
  }

  remember(writes: readonly BodyWrite[]): void {
    for (const { namespace, key, value } of writes) {
      if (this.#length + value.length > RECENT_LENGTH) return;
      this.#recent.set(`${namespace} ${key}`, value);
      this.#length += value.length;
    }
  }

  /** Gives a segment's messages their bodies. */
  async restore({ slices }: Segment): Promise<void> {
    for (const transaction of slices.flatMap((each) => [each, ...(each.carries ?? [])])) {
      transaction.letters = await withBodies(this.#context.store, transaction, (id) => this.#take(id));
      if (transaction.letters.some(isApart)) throw missingPart(transaction.chunks?.id);
    }
  }

  #take(id: string): string | undefined {
    const body = this.#recent.get(id);
    this.#recent.delete(id);
    this.#length -= body?.length ?? 0;
    return body;
  }
}

export const missingPart = (spillId: string | undefined): TxwireError =>
  new TxwireError('INTERNAL', `Part of a large transaction is missing from the store (${spillId}).`);
