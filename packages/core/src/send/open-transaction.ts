import type { Context } from '../environment/context.ts';
import { hasCode } from '../model/errors.ts';
import type { Tx } from '../model/message.ts';
import type { SendOptions } from '../model/options.ts';
import type { Begun, Session } from '../ports/store.ts';
import type { Writes } from '../ports/store-writes.ts';
import { Draft, type DraftOptions } from './draft.ts';
import type { SendAhead } from './hooks.ts';

/** Hears of commits that put something in the outbox. */
export type OnCommit = (draft: Draft) => void;

/** What a transaction of txwire's own needs in order to send. */
export interface Outbox {
  readonly committed: OnCommit;
  readonly sendAhead: SendAhead;
}

/** One open transaction: the `tx` that a user's code gets, and what core adds to its commit. */
export class OpenTransaction {
  readonly tx: Tx;
  readonly #context: Context;
  readonly #options: DraftOptions;
  #draft: Draft | undefined;
  #aborter: AbortController | undefined;
  #ended = false;
  /** Core's own writes. */
  writes: Writes = {};
  afterCommit: (() => void) | undefined;

  /** For a transaction that txwire began, and will end. */
  static owned(context: Context, { sendAhead }: Outbox, session: Session, { db, savepoints }: Begun): OpenTransaction {
    return new OpenTransaction(context, db, {
      write: (writes) => session.write(writes),
      savepoints,
      owned: true,
      sendAhead,
    });
  }

  constructor(context: Context, db: unknown, options: DraftOptions) {
    this.#context = context;
    this.#options = options;
    this.tx = new Handle(this, db);
  }

  /** Most handlers send nothing and never look at their signal, so both are made on demand. */
  get draft(): Draft {
    this.#draft ??= new Draft(this.#context, this.#options);
    if (this.#ended) this.#draft.abandon(false);
    return this.#draft;
  }

  get aborter(): AbortController {
    this.#aborter ??= new AbortController();
    return this.#aborter;
  }

  /** Everything that must commit with the user's work. */
  finish(): Writes | Promise<Writes> {
    if (!this.#draft) {
      this.#ended = true;
      return this.writes;
    }
    return this.#draft
      .finish()
      .then(({ enqueue, records }) =>
        Object.assign({}, this.writes, { enqueue, records: records.concat(this.writes.records ?? []) }),
      );
  }

  committed(onCommit: OnCommit): void {
    if (this.#draft && !this.#draft.isEmpty) onCommit(this.#draft);
    this.afterCommit?.();
  }

  failed(error: unknown): void {
    this.#draft?.abandon(!hasCode(error, 'COMMIT_UNKNOWN'));
    this.#ended = true;
  }
}

class Handle implements Tx {
  readonly db: unknown;
  readonly send: Tx['send'];
  readonly #open: OpenTransaction;

  constructor(open: OpenTransaction, db: unknown) {
    this.#open = open;
    this.db = db;
    this.send = (destination: string, body: unknown, options?: SendOptions) =>
      open.draft.send(destination, body, options);
  }

  get signal(): AbortSignal {
    return this.#open.aborter.signal;
  }
}
