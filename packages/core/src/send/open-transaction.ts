import type { Context } from '../environment/context.ts';
import { hasCode, TxwireError } from '../model/errors.ts';
import type { Tx } from '../model/message.ts';
import { namespaces } from '../model/names.ts';
import type { SendOptions } from '../model/options.ts';
import type { Begun, Session } from '../ports/store.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { RecordWrite, Writes } from '../ports/store-writes.ts';
import { Draft, type DraftOptions } from './draft.ts';
import type { Ask, SendAhead } from './hooks.ts';

type Needs = Pick<Context, 'destinations' | 'middleware' | 'name' | 'report' | 'retention' | 'runtime' | 'store'>;

/** Hears of commits that put something in the outbox. */
export type OnCommit = (draft: Draft) => void;

/** What a transaction of txwire's own needs in order to send. */
export interface Outbox {
  readonly committed: OnCommit;
  readonly sendAhead: SendAhead;
  readonly ask: Ask;
}

export interface KeptRecord {
  /** The version that the transaction found, if it looked. */
  readonly expect: string | null | undefined;
  /** As the transaction now has it. */
  text: string | undefined;
  write?: RecordWrite;
}

/** One open transaction: the `tx` that a user's code gets, and what core adds to its commit. */
export class OpenTransaction {
  readonly tx: Tx;
  readonly reads: Reads;
  readonly ask: Ask;
  readonly #context: Needs;
  readonly #options: DraftOptions;
  #draft: Draft | undefined;
  #aborter: AbortController | undefined;
  #ended = false;
  /** Records that extensions have read or written in this transaction, by key. */
  #records: Map<string, KeptRecord> | undefined;
  /** Core's own writes. */
  #writes: Writes = {};
  #onCommit: (() => void)[] | undefined;
  /** Called after it has rolled back, if another transaction has changed a record that it read. */
  onOvertaken: (() => Promise<void>) | undefined;

  /** For a transaction that txwire began, and will end. */
  static owned(
    context: Needs,
    { sendAhead, ask }: Outbox,
    session: Session,
    { db, savepoints }: Begun,
  ): OpenTransaction {
    return new OpenTransaction(context, db, session, {
      write: (writes) => session.write(writes),
      savepoints,
      owned: true,
      sendAhead,
      ask,
    });
  }

  static of(tx: object): OpenTransaction {
    return Handle.open(tx);
  }

  constructor(context: Needs, db: unknown, reads: Reads, options: DraftOptions & { ask: Ask }) {
    this.ask = options.ask;
    this.reads = reads;
    this.#context = context;
    this.#options = options;
    this.tx = new Handle(this, db);
  }

  /** Most handlers send nothing and never look at their signal, so both are made on demand. */
  get draft(): Draft {
    this.#draft ??= new Draft(this.#context, { ...this.#options, keepsApart: true });
    if (this.#ended) this.#draft.abandon(false);
    return this.#draft;
  }

  get records(): Map<string, KeptRecord> {
    if (this.#ended) throw new TxwireError('TRANSACTION_CLOSED', 'A record was used after its transaction ended.');
    this.#records ??= new Map();
    return this.#records;
  }

  get aborter(): AbortController {
    this.#aborter ??= new AbortController();
    return this.#aborter;
  }

  add(writes: Writes): void {
    const records = [...(this.#writes.records ?? []), ...(writes.records ?? [])];
    this.#writes = { ...this.#writes, ...writes, records };
  }

  /** Calls back as soon as it has committed, which may be before that is durable. */
  onCommit(callback: () => void): void {
    this.#onCommit = [...(this.#onCommit ?? []), callback];
  }

  /** Everything that must commit with the user's work. */
  finish(): Writes | Promise<Writes> {
    const records = [...(this.#records?.values() ?? [])].flatMap(({ write }) => write ?? []);
    if (records.length > 0) this.add({ records });
    if (!this.#draft) {
      this.#ended = true;
      return this.#writes;
    }
    return this.#draft
      .finish()
      .then(({ enqueue, records }) =>
        Object.assign({}, this.#writes, { enqueue, records: records.concat(this.#writes.records ?? []) }),
      );
  }

  committed(onCommit: OnCommit): void {
    if (this.#draft && !this.#draft.isEmpty) onCommit(this.#draft);
    for (const callback of this.#onCommit ?? []) callback();
  }

  /** After it has failed: whether another transaction has since changed a record that this one read. In doubt, yes. */
  async wasOvertaken(): Promise<boolean> {
    const { store } = this.#context;
    const read = [...(this.#records ?? [])].filter(([, { expect }]) => expect !== undefined);
    // A store with one session runs one transaction at a time, and its next one may already be open.
    if (read.length === 0 || store.maxSessions === 1) return false;
    const keys = read.map(([key]) => key);
    const found = await store.get('requests', namespaces.extensions, keys).catch(() => undefined);
    const versions = new Map(found?.map(({ key, version }) => [key, version]));
    if (!found) return true;
    const overtaken = read.some(([key, { expect }]) => expect !== (versions.get(key) ?? null));
    if (overtaken) await this.onOvertaken?.().catch(this.#context.report);
    return overtaken;
  }

  durable(): void {
    for (const callback of this.#draft?.callbacks ?? []) (async () => callback())().catch(this.#context.report);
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

  static open(tx: object): OpenTransaction {
    if (#open in tx) return tx.#open;
    throw new TxwireError('INVALID_OPTION', 'Pass the tx that a handler or a transaction was given.');
  }

  get cancel(): Tx['cancel'] {
    return (destination, id) => this.#open.draft.cancel(destination, id);
  }

  get request(): Tx['request'] {
    return (destination, body, options) => this.#open.ask(this.#open, destination, body, options);
  }

  get afterCommit(): Tx['afterCommit'] {
    return (callback) => this.#open.draft.afterCommit(callback);
  }

  get signal(): AbortSignal {
    return this.#open.aborter.signal;
  }
}
