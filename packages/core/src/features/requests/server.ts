import type { Context } from '../../environment/context.ts';
import { PermanentError } from '../../model/errors.ts';
import type { Message, Tx } from '../../model/message.ts';
import type { Attempt } from '../../receive/attempt.ts';
import type { Processor } from '../../receive/context.ts';
import { Detour, Hold, type Positioned, type Transaction } from '../../receive/transaction.ts';
import type { Entry, Records } from '../../storage/records.ts';
import { SharedReader } from '../../storage/shared-reader.ts';
import { hasCaller, type Incoming, incomingOf, reply, requestId } from './incoming.ts';
import type { Reporter } from './progress.ts';
import { keepUntil, type RequestRecord, type Response, refusalOf, responseOf, reused, servedOf } from './record.ts';

type Needs = Pick<Context, 'destinations' | 'retention' | 'runtime' | 'store'>;

/** One request in the middle of an attempt. */
export interface Serving {
  readonly request: Message;
  readonly incoming: Incoming;
  /** Stage two's record of it, which has no response yet. */
  readonly record: Entry<RequestRecord> | undefined;
  readonly expired: boolean;
  readonly transaction: Transaction;
  readonly attempt: Attempt;
  readonly reporter: Reporter;
}

/** Gives the response, or throws `Hold` or `Detour` to come back for it. */
export type Responder = (serving: Serving) => Promise<Response>;

export const EXPIRED: Response = {
  error: { code: 'EXPIRED', message: 'The request expired before it ran, and never will.' },
};

/** A handler that joins the transaction: its writes, the response and the ledger are one commit. */
export function inTransaction(handler: (request: Message, tx: Tx) => unknown): Responder {
  return async ({ request, incoming, expired, transaction, attempt, reporter }) => {
    // The memo may be that of triggers which had this request before.
    const { refusal } = (transaction.notes.memo ?? {}) as { refusal?: Response };
    if (refusal) return refusal;
    if (expired) return EXPIRED;
    try {
      const run = (): unknown => attempt.invoke([request], () => handler(request, attempt.open.tx));
      return responseOf(await reporter.during(incoming, 'running', run));
    } catch (error) {
      if (!(error instanceof PermanentError && hasCaller(incoming))) throw error;
      // The refusal is the response, but what the handler wrote before it must first be rolled back.
      throw new Detour(async () => {
        transaction.notes.memo = { refusal: refusalOf(error) };
      });
    }
  };
}

/** Stage two: answers from its own records where it can, so the responder runs once whatever became of stage one. */
export class Server implements Processor {
  readonly takesExpired = (): boolean => true;
  readonly #context: Needs;
  readonly #destination: string;
  readonly #respond: Responder;
  readonly #reporter: Reporter;
  readonly #records: Records<RequestRecord>;
  readonly #reader: SharedReader<RequestRecord>;

  constructor(context: Needs, destination: string, respond: Responder, reporter: Reporter) {
    this.#context = context;
    this.#destination = destination;
    this.#respond = respond;
    this.#reporter = reporter;
    this.#records = servedOf(context);
    this.#reader = new SharedReader(context, this.#records);
    reporter.follow(destination);
  }

  locks(transaction: Transaction): string[] {
    const [first] = transaction.messages ?? [];
    return first ? [`request:${requestId(transaction.id, first.message)}`] : [];
  }

  async run(transactions: readonly Transaction[], attempt: Attempt): Promise<void> {
    const [transaction] = transactions as [Transaction];
    if (transaction.commitRecord.count > 1)
      throw new Hold({
        reason: 'failed',
        error: 'A request must be a transaction of one message. Use request, not tx.send.',
      });
    for await (const [positioned] of attempt.pages(transaction))
      if (positioned) await this.#serve(transaction, positioned, attempt);
  }

  async #serve(transaction: Transaction, positioned: Positioned, attempt: Attempt): Promise<void> {
    const incoming = incomingOf(this.#destination, transaction.id, positioned.message);
    const { id, key, fingerprint, keyLabel } = incoming;
    const record = await this.#reader.get(attempt.reads, key);
    let response = record && record.value.fingerprint !== fingerprint ? reused(id) : record?.value.response;
    if (!response) {
      const expired = transaction.isExpired(this.#context.runtime.now());
      const reporter = this.#reporter;
      // It ends even if its body cannot be read. A memo may be a refusal, which says more.
      if (expired && !record && !transaction.notes.memo) response = EXPIRED;
      else {
        const [message] = (await attempt.decode(transaction, [positioned])) as [Message];
        const request = { ...message, id };
        response = await this.#respond({ request, incoming, record, expired, transaction, attempt, reporter });
      }
      const dueAt = keepUntil(this.#context, transaction.commitRecord.expiresAt);
      attempt.open.add({ records: [this.#records.replace(key, record, { fingerprint, keyLabel, response }, dueAt)] });
    }
    if (response.error && !hasCaller(incoming)) {
      // Nobody would hear of this error, so it is held as any other message's is. An operator's retry starts afresh.
      const { code, message: error } = response.error;
      transaction.notes.memo = undefined;
      throw code === 'EXPIRED' ? new Hold({ reason: 'expired', error }) : new PermanentError(error);
    }
    reply(this.#context, attempt.open.draft, incoming, { response });
  }
}
