import type { Runtime, Tx } from '@txwire/core';
import type { Timer } from './instances.ts';
import type { KeptMessage } from './kept-message.ts';

/** The types of the messages that come to a saga's inbox, beside outcomes. */
export const TIMER = 'saga.timer';
export const STRAY = 'saga.stray';

/** The header by which an outcome finds its instance. It has an `Address`, as JSON. */
export const ADDRESS = 'saga-address';

/** The body of a timer, whose `name` is only for operators. */
export interface Address {
  readonly instance: string;
  readonly token: string;
  readonly name?: string;
}

/** A message that came before its instance's start and waits for that no longer, or one that follows such a message. */
export interface Stray {
  readonly instance: string;
  readonly message: KeptMessage;
  /** Set if it keeps its place in its key's order. */
  readonly token?: string | undefined;
}

/** What a saga sends to itself. The users' destination would not do: its schema, bindings and other readers know nothing of these. */
export class Inbox {
  readonly name: string;
  readonly #runtime: Runtime;

  constructor(name: string, runtime: Runtime) {
    this.name = name;
    this.#runtime = runtime;
  }

  setTimer(tx: Tx, instance: string, name: string, dueAt: number): Timer {
    const token = this.#runtime.uuid();
    tx.send(this.name, { instance, token, name } satisfies Address, { id: token, type: TIMER, at: new Date(dueAt) });
    return { token, dueAt };
  }

  cancelTimer(tx: Tx, { token }: Timer): void {
    tx.cancel(this.name, token);
  }

  sendStray(tx: Tx, stray: Stray): void {
    tx.send(this.name, stray, { type: STRAY, key: stray.token && stray.instance });
  }
}
