import { complaint } from '../environment/destinations.ts';
import { traceProcess } from '../environment/telemetry.ts';
import { describeError } from '../model/errors.ts';
import type { Message } from '../model/message.ts';
import { decodeBody, toBytes } from '../model/wire/body.ts';
import { plainMessage } from '../model/wire/read.ts';
import { type Letter, messageId } from '../model/wire/slice.ts';
import type { Begun, Reads, Session } from '../ports/store.ts';
import type { Writes } from '../ports/store-rows.ts';
import { Scope } from '../send/scope.ts';
import { inCleanContext, inOwnContext } from '../support/clean-context.ts';
import { verifiedPages } from './boundaries/verify.ts';
import { type Gate, ownId } from './gate/gate.ts';
import { countDuplicate, Hold, LOAD_BYTES, type Placed, type Site, type Work } from './work.ts';

/** A store may end a transaction that has been quiet for the timeout and this much more. */
export const IDLE_MARGIN_MS = 2000;

/** One run of a processor, inside the transaction that has the claim. */
export class Call {
  readonly scope: Scope;
  readonly reads: Reads;
  /** How many messages were given out. */
  handled = 0;
  /** When its handler's time is up. */
  deadline: number;
  readonly #site: Site;
  readonly #gate: Gate;
  #activeAt: number;
  #inflated = 0;
  #abort: ((error: Error) => void) | undefined;
  /** Set if it was cut short. Its handler may still be running. */
  aborted: Error | undefined;

  constructor(site: Site, session: Session, begun: Begun, gate: Gate) {
    this.#site = site;
    this.#gate = gate;
    this.#activeAt = site.context.runtime.elapsed();
    this.deadline = this.#activeAt + site.plan.timeoutMs;
    this.reads = session;
    this.scope = Scope.owned(site.context, site.outbox, session, begun);
  }

  /** Resolves to the writes that must commit with the handler's work. */
  run(works: readonly Work[]): Promise<Writes> {
    const { context, plan } = this.#site;
    const handle = (): Promise<void> => context.nesting.inside(() => plan.processor.run(works, this));
    return new Promise((resolve, reject) => {
      this.#abort = reject;
      (works.length > 0 ? inCleanContext(handle) : Promise.resolve())
        .then(() => (this.aborted ? {} : this.scope.finish()))
        .then(resolve, reject);
    });
  }

  abort(error: Error): void {
    this.aborted ??= error;
    this.#abort?.(error);
    this.scope.aborter.abort(error);
  }

  /** Restarts the timeout, for the next of several handler calls. */
  extend(): Promise<unknown> | undefined {
    if (this.aborted) throw this.aborted;
    const { context, plan } = this.#site;
    const now = context.runtime.elapsed();
    this.deadline = now + plan.timeoutMs;
    if (now - this.#activeAt < IDLE_MARGIN_MS / 2) return undefined;
    // Handlers that never use the store would otherwise look to it like a frozen process.
    this.#activeAt = now;
    return this.reads.recorded(plan.scope, ['']);
  }

  /** A transaction's letters, less duplicates and other types, in portions that fit in memory. Read them once. */
  letters(work: Work): Placed[][] | AsyncIterable<Placed[]> {
    return work.letters ? [this.#admit(work, work.letters)] : this.#storedLetters(work);
  }

  /** All of the messages of these transactions. */
  async messages(works: readonly Work[]): Promise<Message[]> {
    const messages: Message[] = [];
    for (const work of works) {
      // A batch is made up by the bytes that arrived. One that fails is split, which spends no attempts.
      if (this.#inflated > LOAD_BYTES) throw new Error('The batch is too large once it is inflated.');
      if (work.letters)
        for (const placed of this.#admit(work, work.letters)) messages.push(this.#message(work, placed));
      else
        for await (const page of this.#storedLetters(work))
          for (const placed of page) messages.push(this.#message(work, placed));
    }
    return this.#validate(messages);
  }

  /** Decodes afresh for each attempt, since a handler may change what it is given. */
  decode(work: Work, letters: readonly Placed[]): Message[] | Promise<Message[]> {
    return this.#validate(letters.map((placed) => this.#message(work, placed)));
  }

  /** Calls a user's handler for these messages. */
  invoke<T>(messages: readonly Message[], handler: () => T): T | Promise<Awaited<T>> {
    const { destination, group } = this.#site.plan;
    // In a context of its own, so that what it enters does not reach the transaction's next message.
    return inOwnContext(() => traceProcess(destination, group, messages, handler));
  }

  async *#storedLetters(work: Work): AsyncGenerator<Placed[]> {
    for await (const page of verifiedPages(this.reads, work)) {
      await this.extend();
      yield this.#admit(work, page);
    }
  }

  #admit(work: Work, letters: readonly Placed[]): Placed[] {
    const { types } = this.#site.plan;
    const admitted = letters.filter(({ letter, position }) => {
      const id = ownId(this.#site, work, letter.id, position);
      if (!this.#gate.coveredByParent(work) && (id === undefined || this.#gate.admits(id)))
        return !types || types.has(letter.type ?? '');
      countDuplicate(this.#site, work, 1);
      return false;
    });
    this.handled += admitted.length;
    return admitted;
  }

  #message(work: Work, { letter, position }: Placed): Message {
    const { count } = work.seal;
    const id = letter.id ?? messageId(work.id, position, count);
    return {
      id,
      body: this.#body(letter, id),
      key: letter.key,
      type: letter.type,
      headers: letter.headers ? { ...letter.headers } : {},
      sender: (letter.meta?.origin ?? work.sender) || undefined,
      attempt: (work.notes.attempts ?? 0) + 1,
      native: letter.native,
      transaction: { id: work.id, position, count },
    };
  }

  #body(letter: Letter, id: string): unknown {
    const { decode } = letter.plain || letter.meta?.origin === '' ? this.#site.plan.destination.plain : NOT_PLAIN;
    try {
      return typeof decode === 'function'
        ? decode(plainMessage(letter, toBytes(letter), id))
        : decodeBody(letter, decode, this.#countInflated);
    } catch (error) {
      throw new Hold({ reason: 'unreadable', error: describeError(error) });
    }
  }

  readonly #countInflated = (length: number): void => {
    this.#inflated += length;
  };

  #validate(messages: Message[]): Message[] | Promise<Message[]> {
    const { schema } = this.#site.plan.destination;
    if (!schema) return messages;
    return Promise.all(
      messages.map(async (message) => {
        const result = await schema['~standard'].validate(message.body);
        if (result.issues)
          throw new Hold({ reason: 'unreadable', error: describeError(`The schema refuses ${complaint(result)}`) });
        return { ...message, body: result.value };
      }),
    );
  }
}

const NOT_PLAIN = { decode: undefined };
