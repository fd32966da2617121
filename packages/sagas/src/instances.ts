import { LIMITS, type Message, PermanentError, type Tx, TxwireError } from '@txwire/core';
import { type Extension, labelSchema, type RecordSet } from '@txwire/core/extension';
import * as v from 'valibot';

/** A whole number is the same id as its digits. */
export const idSchema = v.pipe(
  v.unknown(),
  v.transform((id) => (Number.isSafeInteger(id) ? String(id) : id) as string),
  labelSchema(LIMITS.idBytes),
);

/** A delayed message counts only while its instance has its token, since cancelling it races with its delivery. */
export interface Timer {
  readonly token: string;
  readonly dueAt: number;
}

/** One instance, as the store has it. */
export interface Stored {
  /** An unstarted one has only the messages that came before its start. */
  status: 'unstarted' | 'running' | 'completed';
  state?: unknown;
  version?: number;
  /** Of the message that started it. */
  key?: string | undefined;
  /** It has lost its state, so no step can run for it. */
  erased?: true;
  readonly createdAt: number;
  updatedAt: number;
  timeouts: (Timer & { readonly name: string })[];
  /** Those whose outcomes have yet to be handled. */
  requests: {
    readonly token: string;
    readonly name: string;
    readonly destination: string;
    readonly id: string;
    readonly sentAt: number;
    /** The instance was aborted. The outcome's step still runs, but nothing waits for it. */
    readonly abandoned?: true;
  }[];
  /** Each message is kept under its token. The timer ends their wait. */
  early?: Timer & { readonly messages: { readonly token: string; readonly id: string; readonly type?: string }[] };
  /** The keys that have messages at the inbox, each with the token of its last one there. Newer ones go the same way. */
  astray?: { readonly key: string; readonly token: string }[] | undefined;
  /** The last step that `onFailure` stood in for. */
  failure?: { readonly kind: string; readonly name: string; readonly error: string; readonly at: number };
}

/** An instance in the course of one transaction. */
export interface Loaded {
  readonly id: string;
  readonly stored: Stored;
  /** Its key in the index, as last read or saved. */
  place: string | undefined;
}

export const isWaiting = ({ status, requests }: Stored): boolean =>
  status !== 'completed' || requests.some(({ abandoned }) => !abandoned);

/** Sorts by time. It is coarse, so that steps in quick succession need not move an instance in the index. */
export const placeOf = (id: string, updatedAt: number): string =>
  `${String(Math.floor(updatedAt / 1000)).padStart(12, '0')} ${id}`;

/** One saga's records. It needs only the saga's name. */
export class Instances {
  readonly byId: RecordSet<Stored>;
  /** An index of those that wait for something, longest first. */
  readonly waiting: RecordSet<{ id: string; updatedAt: number }>;
  readonly #extension: Extension;

  constructor(extension: Extension, name: string) {
    this.#extension = extension;
    this.byId = extension.records(`saga/${name}`);
    this.waiting = extension.records(`saga.waiting/${name}`);
  }

  /** From here on, a change to it commits only if no other transaction has changed it. A step gives its `message`. */
  async load(tx: Tx, id: string, message?: Message): Promise<Loaded> {
    const stored = await (message ? this.byId.getInTurn(id, tx, message) : this.byId.get(id, tx));
    if (stored) return { id, stored, place: isWaiting(stored) ? placeOf(id, stored.updatedAt) : undefined };
    const now = this.#extension.runtime.now();
    const blank: Stored = { status: 'unstarted', createdAt: now, updatedAt: now, timeouts: [], requests: [] };
    return { id, stored: blank, place: undefined };
  }

  /** One that waits for nothing more stays for the retention time, so that a late start does not make it again. */
  async save(tx: Tx, loaded: Loaded): Promise<void> {
    const { id, stored } = loaded;
    const { runtime, retention } = this.#extension;
    stored.updatedAt = runtime.now();
    const waiting = isWaiting(stored);
    await this.byId.put(tx, id, stored, waiting ? {} : { keepMs: retention.idsMs }).catch((cause) => {
      if (!(cause instanceof TxwireError && ['INVALID_MESSAGE', 'MESSAGE_TOO_LARGE'].includes(cause.code))) throw cause;
      throw new PermanentError(`The state of "${id}" cannot be stored. It has the limits of a body. ${cause.message}`, {
        cause,
      });
    });
    await this.#move(tx, loaded, waiting ? placeOf(id, stored.updatedAt) : undefined);
  }

  async delete(tx: Tx, loaded: Loaded): Promise<void> {
    await this.byId.delete(tx, loaded.id);
    await this.#move(tx, loaded, undefined);
  }

  async #move(tx: Tx, loaded: Loaded, place: string | undefined): Promise<void> {
    if (place === loaded.place) return;
    if (loaded.place) await this.waiting.delete(tx, loaded.place);
    if (place) await this.waiting.put(tx, place, { id: loaded.id, updatedAt: loaded.stored.updatedAt });
    loaded.place = place;
  }
}
