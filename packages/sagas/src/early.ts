import type { Message, Tx } from '@txwire/core';
import type { Extension, RecordSet } from '@txwire/core/extension';
import { Refusal } from './blame.ts';
import type { Definition } from './definition.ts';
import type { Inbox } from './inbox.ts';
import type { Loaded } from './instances.ts';
import { type KeptMessage, keep } from './kept-message.ts';

const MOST_MESSAGES = 1000;

export const earlyOf = (extension: Extension, saga: string): RecordSet<KeptMessage> =>
  extension.records(`saga.early/${saga}`);

/** Messages that came before their instance's start. They wait with it: held, they would block their key ahead of the start. */
export class EarlyMessages {
  readonly #extension: Extension;
  readonly #definition: Definition;
  readonly #inbox: Inbox;
  readonly #records: RecordSet<KeptMessage>;

  constructor(extension: Extension, definition: Definition, inbox: Inbox) {
    this.#extension = extension;
    this.#definition = definition;
    this.#inbox = inbox;
    this.#records = earlyOf(extension, definition.name);
  }

  async add(tx: Tx, { id, stored }: Loaded, message: Message): Promise<void> {
    const { runtime } = this.#extension;
    const { name, startWithinMs } = this.#definition;
    stored.early ??= { ...this.#inbox.setTimer(tx, id, 'start', runtime.now() + startWithinMs), messages: [] };
    if (stored.early.messages.length >= MOST_MESSAGES)
      throw new Refusal(
        `Saga "${name}" already has 1,000 messages that wait for the start of "${id}". Retry this one after the start.`,
      );
    const token = runtime.uuid();
    await this.#records.put(tx, token, keep(message));
    stored.early.messages.push({ token, id: message.id, ...(message.type && { type: message.type }) });
  }

  /** Takes them from the instance, which the caller must then save or delete. Returns their tokens, oldest first. */
  detach(tx: Tx, { stored }: Loaded): string[] {
    const { early } = stored;
    if (!early) return [];
    delete stored.early;
    this.#inbox.cancelTimer(tx, early);
    return early.messages.map(({ token }) => token);
  }

  async take(tx: Tx, token: string): Promise<KeptMessage> {
    const kept = await this.#records.get(token, tx);
    // Another transaction has taken it, and so has changed the instance. This one will run again.
    if (!kept) throw new Error('A message that waited for the start of its saga is gone.');
    await this.#records.delete(tx, token);
    return kept;
  }
}
