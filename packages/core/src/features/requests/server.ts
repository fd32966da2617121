import type { Context } from '../../environment/context.ts';
import { PermanentError } from '../../model/errors.ts';
import type { Message, Tx } from '../../model/message.ts';
import { namespaces } from '../../model/names.ts';
import { messageId } from '../../model/wire/fragment.ts';
import type { Attempt } from '../../receive/attempt.ts';
import type { Processor } from '../../receive/context.ts';
import { Detour, Hold, type Positioned, type Transaction } from '../../receive/transaction.ts';
import { encodeMessage } from '../../send/encode.ts';
import type { Entry, Records } from '../../storage/records.ts';
import {
  fingerprintOf,
  keepUntil,
  type Reply,
  type RequestRecord,
  type Response,
  refusalOf,
  requestKey,
  requestsOf,
  responseOf,
  reused,
} from './record.ts';

/** One request in the middle of an attempt. */
export interface Serving {
  readonly request: Message;
  readonly key: string;
  readonly fingerprint: string;
  /** Stage two's record of it, which has no response yet. */
  readonly record: Entry<RequestRecord> | undefined;
  readonly expired: boolean;
  readonly transaction: Transaction;
  readonly attempt: Attempt;
}

/** Gives the response, or throws `Hold` or `Detour` to come back for it. */
export type Responder = (serving: Serving) => Promise<Response>;

export const EXPIRED: Response = {
  error: { code: 'EXPIRED', message: 'The request expired before it ran, and never will.' },
};

/** A handler that joins the transaction: its writes, the response and the ledger are one commit. */
export function inTransaction(handler: (request: Message, tx: Tx) => unknown): Responder {
  return async ({ request, expired, transaction, attempt }) => {
    // The memo may be that of triggers which had this request before.
    const { refusal } = (transaction.notes.memo ?? {}) as { refusal?: Response };
    if (refusal) return refusal;
    if (expired) return EXPIRED;
    try {
      return responseOf(await attempt.invoke([request], () => handler(request, attempt.open.tx)));
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      // The refusal is the response, but what the handler wrote before it must first be rolled back.
      throw new Detour(async () => {
        transaction.notes.memo = { refusal: refusalOf(error) };
      });
    }
  };
}

/** Stage two: answers from its own records where it can, so the responder runs once whatever became of stage one. */
export class Server implements Processor {
  readonly takesExpired = true;
  readonly #context: Context;
  readonly #destination: string;
  readonly #respond: Responder;
  readonly #records: Records<RequestRecord>;

  constructor(context: Context, destination: string, respond: Responder) {
    this.#context = context;
    this.#destination = destination;
    this.#respond = respond;
    this.#records = requestsOf(context, namespaces.served);
  }

  locks(transaction: Transaction): string[] {
    const [first] = transaction.messages ?? [];
    return first ? [`request:${requestId(transaction, first)}`] : [];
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
    const { message: stored } = positioned;
    const id = requestId(transaction, positioned);
    const [message] = (await attempt.decode(transaction, [positioned])) as [Message];
    const fingerprint = stored.meta?.request?.fingerprint ?? fingerprintOf(stored, stored.type);
    const key = requestKey(this.#destination, id);
    const record = await this.#records.get(attempt.reads, key);
    let response = record && record.value.fingerprint !== fingerprint ? reused(id) : record?.value.response;
    if (!response) {
      const expired = transaction.isExpired(this.#context.runtime.now());
      response = await this.#respond({
        request: { ...message, id },
        key,
        fingerprint,
        record,
        expired,
        transaction,
        attempt,
      });
      const dueAt = keepUntil(this.#context, transaction.commitRecord.expiresAt);
      attempt.open.add({ records: [this.#records.replace(key, record, { fingerprint, response }, dueAt)] });
    }
    const way = stored.meta?.replyTo ?? [];
    const next = way.at(-1);
    if (next === undefined) return;
    const destination = this.#context.destinations.get(next);
    const reply: Reply = {
      destination: stored.meta?.request?.destination ?? this.#destination,
      id,
      fingerprint,
      response,
    };
    const meta = way.length > 1 ? { replyTo: way.slice(0, -1) } : undefined;
    attempt.open.draft.add(destination, { ...encodeMessage(destination, reply, {}), meta });
  }
}

/** A message that was not sent by `request` is served too, under its own id, with nobody to answer. */
function requestId(transaction: Transaction, { message }: Positioned): string {
  return message.meta?.request?.id ?? message.id ?? messageId(transaction.id, 1, 1);
}
