import { complaint } from '../environment/destinations.ts';
import { traceProcess } from '../environment/telemetry.ts';
import { describeError } from '../model/errors.ts';
import type { Message } from '../model/message.ts';
import { decodeBody, toBytes } from '../model/wire/body.ts';
import { bodyInside } from '../model/wire/envelope.ts';
import type { StoredMessage } from '../model/wire/fragment.ts';
import { plainMessage } from '../model/wire/read.ts';
import type { Begun, Session } from '../ports/store.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { Writes } from '../ports/store-writes.ts';
import { OpenTransaction } from '../send/open-transaction.ts';
import { keepAlive } from '../storage/reads.ts';
import { inCleanContext, inOwnContext } from '../support/clean-context.ts';
import type { SubscriptionContext } from './context.ts';
import type { Gate } from './gate/gate.ts';
import { callOnFailure } from './giving-up.ts';
import { idOf, type Page, Selection } from './selection.ts';
import { Hold, LOAD_BYTES, type Positioned, type Transaction } from './transaction.ts';

/** A store may end a transaction that has been quiet for the timeout and this much more. */
export const IDLE_MARGIN_MS = 2000;

/** One run of a processor, inside the transaction that has the claim. */
export class Attempt {
  readonly open: OpenTransaction;
  readonly reads: Reads;
  readonly selection: Selection;
  /** When its handler's time is up. */
  deadline: number;
  readonly #context: SubscriptionContext;
  #activeAt: number;
  #inflated = 0;
  #abort: ((error: Error) => void) | undefined;
  /** Set if it was cut short. Its handler may still be running. */
  aborted: Error | undefined;

  constructor(context: SubscriptionContext, session: Session, begun: Begun, gate: Gate) {
    this.#context = context;
    this.selection = new Selection(context, session, gate);
    this.#activeAt = context.runtime.elapsed();
    this.deadline = this.#activeAt + context.subscription.timeoutMs;
    this.reads = session;
    this.open = OpenTransaction.owned(context, context.outbox, session, begun);
  }

  /** Resolves to the writes that must commit with the handler's work. */
  run(transactions: readonly Transaction[]): Promise<Writes> {
    const { nesting } = this.#context;
    const live = transactions.filter(({ discarded }) => !discarded);
    for (const transaction of transactions) if (transaction.discarded) this.selection.discard(transaction);
    return new Promise((resolve, reject) => {
      this.#abort = reject;
      (live.length > 0 ? inCleanContext(() => nesting.inside(() => this.#process(live))) : Promise.resolve())
        .then(() => (this.aborted ? {} : this.#finish()))
        .then(resolve, reject);
    });
  }

  abort(error: Error): void {
    this.aborted ??= error;
    this.#abort?.(error);
    this.open.aborter.abort(error);
  }

  /** Restarts the timeout, for the next of several handler calls. */
  extend(): Promise<unknown> | undefined {
    if (this.aborted) throw this.aborted;
    const { runtime, subscription } = this.#context;
    const now = runtime.elapsed();
    // A call that blocked the event loop past its deadline has yet to be noticed.
    if (now <= this.deadline) this.deadline = now + subscription.timeoutMs;
    if (now - this.#activeAt < IDLE_MARGIN_MS / 2) return undefined;
    // Handlers that never use the store would otherwise look to it like a frozen process.
    this.#activeAt = now;
    return keepAlive(this.reads);
  }

  /** A transaction's messages, less duplicates and other types, in portions that fit in memory. Read them once. */
  pages(transaction: Transaction): Page[] | AsyncIterable<Page> {
    const pages = this.selection.pages(transaction);
    return Array.isArray(pages) ? pages : this.#keptAlive(pages);
  }

  /** All of the messages of these transactions. */
  async messages(transactions: readonly Transaction[]): Promise<Message[]> {
    const messages: Message[] = [];
    for (const transaction of transactions) {
      // A batch is made up by the bytes that arrived. One that fails is split, which spends no attempts.
      if (this.#inflated > LOAD_BYTES) throw new Error('The batch is too large once it is inflated.');
      const pages = this.pages(transaction);
      if (Array.isArray(pages)) for (const page of pages) this.#addTo(messages, transaction, page);
      else for await (const page of pages) this.#addTo(messages, transaction, page);
    }
    return this.#validate(messages);
  }

  /** Decodes afresh for each attempt, since a handler may change what it is given. */
  decode(transaction: Transaction, messages: readonly Positioned[]): Message[] | Promise<Message[]> {
    return this.#validate(messages.map((positioned) => this.#message(transaction, positioned)));
  }

  /** A batch as one call; or, under middleware, as a call for each run of messages that have the same headers. */
  callsFor(messages: Message[]): Message[][] {
    const { middleware, subscription } = this.#context;
    if (!middleware.wrapsHandlers || subscription.batchSize === 0) return messages.length > 0 ? [messages] : [];
    const calls: Message[][] = [];
    const carried = ({ headers: { traceparent: _, tracestate: __, ...rest } }: Message): string => JSON.stringify(rest);
    for (const message of messages) {
      const call = calls.at(-1) ?? [];
      if (call[0] && carried(call[0]) === carried(message)) call.push(message);
      else calls.push([message]);
    }
    return calls;
  }

  /** Calls a user's handler for these messages. */
  invoke<T>(messages: readonly Message[], handler: () => T): T | Promise<Awaited<T>> {
    const { middleware, subscription } = this.#context;
    const { destination, group } = subscription;
    const call = middleware.wrapsHandlers ? () => middleware.handle(messages, this.open.tx, handler) : handler;
    // In a context of its own, so that what it enters does not reach the transaction's next message.
    return inOwnContext(() => traceProcess(destination, group, messages, call as () => T));
  }

  #process(transactions: readonly Transaction[]): Promise<void> {
    const [first] = transactions as [Transaction];
    const run = (): Promise<void> =>
      first.notes.givingUp
        ? callOnFailure(this.#context, first, this)
        : this.#context.subscription.processor.run(transactions, this);
    return this.selection.prepare(transactions)?.then(run) ?? run();
  }

  #finish(): Writes | Promise<Writes> {
    const writes = this.selection.writes();
    if (writes) this.open.add(writes);
    return this.open.finish();
  }

  async *#keptAlive(pages: AsyncIterable<Page>): AsyncGenerator<Page> {
    for await (const page of pages) {
      await this.extend();
      yield page;
    }
  }

  #addTo(messages: Message[], transaction: Transaction, page: Page): void {
    for (const positioned of page) messages.push(this.#message(transaction, positioned));
  }

  #message(transaction: Transaction, positioned: Positioned): Message {
    const { message, position } = positioned;
    const { count } = transaction;
    const id = idOf(transaction, positioned);
    return {
      id,
      body: this.#body(message, id),
      key: message.key,
      type: message.type,
      headers: message.headers ? { ...message.headers } : {},
      sender: (message.meta?.origin ?? transaction.sender) || undefined,
      attempt: (transaction.notes.attempts ?? 0) + 1,
      native: message.native,
      transaction: { id: transaction.id, position, count },
    };
  }

  #body(message: StoredMessage, id: string): unknown {
    const { decode } =
      message.plain || message.meta?.origin === '' ? this.#context.subscription.destination.plain : NOT_PLAIN;
    try {
      const value =
        typeof decode === 'function'
          ? decode(plainMessage(message, toBytes(message), id))
          : decodeBody(message, decode, this.#countInflated);
      return bodyInside(value, message, this.#context.subscription.destination.envelope);
    } catch (error) {
      throw new Hold({ reason: 'unreadable', error: describeError(error) });
    }
  }

  readonly #countInflated = (length: number): void => {
    this.#inflated += length;
  };

  #validate(messages: Message[]): Message[] | Promise<Message[]> {
    const { validates, schemaFor } = this.#context.subscription.destination;
    if (!validates) return messages;
    return Promise.all(
      messages.map(async (message) => {
        const result = await schemaFor(message.type)?.['~standard'].validate(message.body);
        if (!result) return message;
        if (result.issues)
          throw new Hold({ reason: 'unreadable', error: describeError(`The schema refuses ${complaint(result)}`) });
        return { ...message, body: result.value };
      }),
    );
  }
}

const NOT_PLAIN = { decode: undefined };
